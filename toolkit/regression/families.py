"""The likelihood of the four families, and its derivatives, from one set of formulas.

With rate mu = exp(eta) and dispersion alpha, let L = -log P(0) = log(1 + alpha mu) / alpha. Then

    log P(y) = sum_{j < y} log(1 + alpha j) - log y! + y eta - y log(1 + alpha mu) - L

Poisson is the limit alpha = 0, where L = mu, and truncation at zero adds -log(1 - exp(-L)).
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import gammaln

from toolkit.core.errors import InputError, listed

Family: TypeAlias = Literal["poisson", "negbin", "truncated_poisson", "truncated_negbin"]

FAMILIES = {
    "poisson": "Poisson",
    "negbin": "negative binomial",
    "truncated_poisson": "zero-truncated Poisson",
    "truncated_negbin": "zero-truncated negative binomial",
}
LARGEST_NEGBIN_COUNT = 10_000_000  # the sum over j < y is read from a table of that length
_LEAST_ETA = -100.0  # an outlying regressor can push a rate so low that its reciprocal overflows


@dataclass(frozen=True, eq=False)
class Dispersed:
    """Derivatives in log alpha, each (rows,)."""

    score: np.ndarray
    curvature: np.ndarray  # minus the second derivative
    cross_curvature: np.ndarray  # minus the derivative of the score in eta
    slope: np.ndarray  # of the mean


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Each row's log-likelihood, without its constant -log y!, and derivatives in eta. Each is (rows,)."""

    value: np.ndarray
    score: np.ndarray
    curvature: np.ndarray  # minus the second derivative
    mean: np.ndarray
    slope: np.ndarray  # of the mean
    dispersed: Dispersed | None = None


def check_range(counts: pd.Series, family: str, shift: int) -> None:
    truncated = family.startswith("truncated")
    floor = shift + truncated
    if (low := counts < floor).any():
        remedy = "Use a smaller shift."
        if truncated:
            remedy = (
                "Truncation and a shift both account for absent zeros: use one"
                if shift
                else "Use an untruncated family"
            )
            remedy += f", or keep only the rows with at least {floor}."
        raise InputError(
            f"{family} with shift={shift} needs {counts.name!r} to be at least {floor}, "
            f"but it is less in row {listed(counts.index[low])}. {remedy}"
        )
    if (counts == floor).all():
        raise InputError(
            f"{counts.name!r} is {floor} in every row, the least that this model allows, so there is nothing to fit. "
            "Check the outcome and the sample."
        )
    if family.endswith("negbin") and counts.max() > LARGEST_NEGBIN_COUNT:
        raise InputError(f"{family} takes counts up to {LARGEST_NEGBIN_COUNT:,}. Use poisson with clustered errors.")


def log_factorials(counts: np.ndarray) -> np.ndarray:
    if counts.max() >= len(counts):
        return gammaln(counts + 1)
    return gammaln(np.arange(counts.max() + 1) + 1).take(counts.astype(np.intp))


def likelihood(counts: np.ndarray, eta: np.ndarray, alpha: float, truncated: bool) -> Likelihood:
    mu = np.exp(np.maximum(eta, _LEAST_ETA))
    if alpha == 0 and not truncated:
        return Likelihood(counts * eta - mu, counts - mu, mu, mu, mu)

    x = alpha * mu
    log_spread, share, rest = np.log1p(x), x / (1 + x), 1 / (1 + x)
    zero = log_spread / alpha if alpha else mu  # L
    zero_eta = mu * rest
    seen = -np.expm1(-zero) if truncated else 1.0  # the chance that a count is observed at all
    odds = np.exp(-zero) / seen if truncated else 0.0
    first, second = 1 + odds, odds * (1 + odds)  # minus the first, and the second, derivative of log P in L

    # Truncated, a 1 at a vanishing rate is certain only if both terms below use the same rate.
    log_mu = np.where(counts == truncated, np.maximum(eta, _LEAST_ETA), eta)
    value = counts * (log_mu - log_spread) - zero - np.log(seen)
    score = counts * rest - first * zero_eta
    curvature = (counts * share + first * zero_eta) * rest - second * zero_eta**2
    mean = mu * first
    slope = np.maximum(mean - mu * second * zero_eta, mu / 4)  # at least mu / 2, but for rounding at tiny rates
    if alpha == 0:
        return Likelihood(value, score, curvature, mean, slope)

    whole = counts.astype(np.intp)
    steps = alpha * np.arange(whole.max())
    rising, rising_1, rising_2 = (
        np.concatenate([[0.0], np.cumsum(terms)])[whole]
        for terms in (np.log1p(steps), steps / (1 + steps), steps / (1 + steps) ** 2)
    )
    zero_alpha, zero_cross, both = zero_eta - zero, -zero_eta * share, counts * share * rest
    dispersed = Dispersed(
        score=rising_1 - counts * share - first * zero_alpha,
        curvature=both - rising_2 + first * (zero_cross - zero_alpha) - second * zero_alpha**2,
        cross_curvature=both + first * zero_cross - second * zero_eta * zero_alpha,
        slope=-mu * second * zero_alpha,
    )
    return Likelihood(value + rising, score, curvature, mean, slope, dispersed)
