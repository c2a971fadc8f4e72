"""Checks on a count model: its dispersion, its fitted frequencies, and the overlap between its terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import gammaln, ndtr

from toolkit.core.display import number, p_clause
from toolkit.core.results import Result
from toolkit.regression.covariance import LEVEL, Dependence
from toolkit.regression.design import constant_within
from toolkit.regression.estimation.identify import independent_columns
from toolkit.regression.estimation.point import Point
from toolkit.regression.estimation.problem import CountProblem, Within
from toolkit.regression.estimation.solver import maximise
from toolkit.regression.families import likelihood, log_factorials
from toolkit.regression.observations import Observations
from toolkit.regression.specification import Specification

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SURPRISING_ZEROS = 5.0  # with this many zeros expected, finding none has a chance below 1%


@dataclass(frozen=True, eq=False, repr=False)
class Dispersion(Result):
    """Whether counts vary more than a Poisson model allows.

    Attributes
    ----------
    table : DataFrame
        One row: ratio, se, z and p.
    tested : str
        The counts that were tested, such as "directorships − 1".
    against : str
        The distribution that they were tested against.
    ratio, se : float
        Their variance over that distribution's, and its standard error. 1 means no overdispersion.
    z, p : float
        The test, which is one-sided: for overdispersion.
    notes : tuple of str
        How to read it.
    """

    tested: str
    against: str
    ratio: float
    se: float
    z: float
    p: float
    notes: tuple[str, ...]

    def summary(self) -> str:
        if np.isnan(self.p):
            return " ".join([f"The dispersion of {self.tested} cannot be tested on this data.", *self.notes])
        verdict = "overdispersed" if self.p < LEVEL else "no sign of overdispersion"
        finding = (
            f"The variance of {self.tested} is {number(self.ratio, 2)} times that of {self.against} counts "
            f"(z = {number(self.z, 1)}, one-sided {p_clause(self.p)}): {verdict}."
        )
        return " ".join([finding, *self.notes])

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame({"ratio": self.ratio, "se": self.se, "z": self.z, "p": self.p}, [self.tested])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.counts import dispersion_plot

        return dispersion_plot(self.ratio, self.se, self.tested, self.against, ax)


@dataclass(frozen=True, eq=False, repr=False)
class Frequencies(Result):
    """How many rows have each count, beside how many the model expects.

    Attributes
    ----------
    table : DataFrame
        By count: observed and fitted. The last row holds that count or more.
    outcome : str
        What was counted.
    unit : str
        What the table counts: "rows", "weighted rows" or, say, "directors".
    notes : tuple of str
        How to read it.
    """

    table: pd.DataFrame
    outcome: str
    unit: str
    notes: tuple[str, ...]

    def summary(self) -> str:
        miss = self.table["fitted"] - self.table["observed"]
        worst = self.overview().iloc[int(miss.abs().argmax())]
        finding = (
            f"The model misplaces {miss.abs().sum() / 2 / self.table['observed'].sum():.1%} of the {self.unit}. "
            f"It is furthest off at {self.outcome} = {worst.name}, "
            f"where it expects {worst['fitted']:,.0f} and finds {worst['observed']:,.0f}."
        )
        return " ".join([finding, *self.notes])

    def overview(self) -> pd.DataFrame:
        counts = [*map(str, self.table.index[:-1]), f"{self.table.index[-1]}+"]
        return self.table.round().set_axis(pd.Index(counts, name=self.outcome))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.counts import frequency_plot

        return frequency_plot(self.table.set_axis(self.overview().index), self.unit, ax)


def dispersion_test(observations: Observations, outcome: str, truncated: bool, shift: int | None) -> Dispersion:
    """Cameron and Trivedi's (1990) regression test, with the fit's weights and clustered errors.

    With no `shift` given, counts that lack the zeros which Poisson expects are tested less one.

    The ratio is unbiased. Squared residuals are skewed, so z has a mean a little below 0, and the test is cautious.
    """
    family, notes = "truncated_poisson" if truncated else "poisson", []
    point = maximise(observations.problem(family, shift or 0))
    if shift is None and not truncated and observations.outcome.min() > 0 and observations.outcome.max() > 1:
        weights = point.weights / max(1.0, point.weights.min())
        if (zeros := float(weights @ np.exp(-point.mean))) > _SURPRISING_ZEROS:
            shift, point = 1, maximise(observations.problem(family, 1))
            notes.append(f"One is subtracted because no row is 0, where Poisson expects {zeros:,.0f}.")
    if truncated:
        notes += _repeats(observations)
    excess, se = _excess_variance(point, observations) if point.estimate.converged else (np.nan, np.nan)
    z = excess / se
    tested = f"{outcome} − {shift}" if shift else outcome
    against = "zero-truncated Poisson" if truncated else "Poisson"
    return Dispersion(tested, against, 1 + excess, se, z, float(ndtr(-z)), tuple(notes))


def fitted_frequencies(point: Point, observations: Observations, outcome: str, shift: int, most: int) -> Frequencies:
    problem, estimate = point.problem, point.estimate
    floor = shift + problem.truncated
    top = max(min(most, int(observations.outcome.max())), floor + 1)
    eta = np.delete(point.eta, estimate.separated)
    weights = np.delete(problem.weights, estimate.separated)
    fitted = np.zeros(top + 1)
    fitted[floor] = problem.weights[estimate.separated].sum()
    for count in range(problem.truncated, top - shift):
        rows = likelihood(np.full(len(eta), float(count)), eta, estimate.alpha, problem.truncated)
        fitted[count + shift] += weights @ np.exp(rows.value - gammaln(count + 1))
    fitted[top] = max(problem.weights.sum() - fitted.sum(), 0)
    observed = np.bincount(np.minimum(observations.outcome.astype(np.intp), top), problem.weights, top + 1)
    table = pd.DataFrame({"observed": observed, "fitted": fitted}).rename_axis("count").iloc[floor:]
    return Frequencies(table, outcome, _unit(observations), tuple(_repeats(observations)))


def null_log_likelihood(observations: Observations, specification: Specification, rows: np.ndarray) -> float:
    """Of the model with only an intercept and any offset, on the flagged rows."""
    counts, weights = observations.outcome[rows] - float(specification.shift), observations.row_weights()[rows]
    if not (counts > specification.truncated).any():
        return np.nan
    offset = None if (whole := observations.design.offset()) is None else whole[rows]
    families = specification.truncated, specification.dispersed
    point = maximise(CountProblem(np.ones((len(counts), 1)), counts, weights, *families, np.zeros(1), offset))
    return point.value - float(weights @ log_factorials(counts)) if point.estimate.converged else np.nan


def inflation_factors(observations: Observations) -> pd.DataFrame:
    within = Within(observations.problem("poisson", 0), observations.row_weights())
    products, kept = within.products, independent_columns(within, observations.design.rounding)
    spread = np.diag(products) - (products[0] ** 2 / products[0, 0] if kept[0] else 0)
    factors = np.full(len(kept), np.nan)
    factors[kept] = np.diag(np.linalg.inv(products[np.ix_(kept, kept)])) * spread[kept]
    return pd.DataFrame({"vif": factors}, pd.Index(observations.design.names, name="term")).iloc[1:]


def _excess_variance(point: Point, observations: Observations) -> tuple[float, float]:
    """By what share the variance exceeds the model's, and the standard error of that share."""
    live = (point.weights > 0) & (point.rows.slope > 1e-8)  # a count that is as good as certain shows nothing
    mean, variance = point.mean[live], point.rows.slope[live]
    residuals = point.problem.counts[live] - mean
    # Taking off the residual times dvariance/dmean makes the statistic insensitive to error in the fitted means.
    growth = np.ones(len(mean))
    if point.problem.truncated:
        rate = np.exp(point.eta[live])
        growth = variance / mean + mean * (rate - variance) / variance
    excess = (residuals**2 - growth * residuals) / variance - 1
    groups = [pd.factorize(codes[live])[0] for codes in observations.groups.values()]
    effects = point.problem.effects
    levels = sum(each.count_among(live) - 1 for each in effects.groupings) if effects else 0
    if live.sum() <= point.estimate.used.sum() + levels or any(codes.max() == 0 for codes in groups):
        return np.nan, np.nan
    shares = point.weights[live] / point.weights[live].sum()
    average = float(shares @ excess)
    sampling = float(Dependence(groups, len(shares)).covariance((shares * (excess - average))[:, None])[0, 0])
    # Each absorbed level uses up one row's worth of variance, which among thousands of levels would hide any excess.
    left = 1 - levels / live.sum()
    return (1 + average) / left - 1, np.sqrt(sampling) / left if sampling > 1e-20 else np.nan


def _unit(observations: Observations) -> str:
    if observations.weights is None:
        return observations.plural(None)
    for column, codes in observations.groups.items():
        if np.allclose(np.bincount(codes, observations.weights), 1):
            return observations.plural(column)
    return f"weighted {observations.plural(None)}"


def _repeats(observations: Observations) -> list[str]:
    """A note if the outcome belongs to a group, such as a director, who counts once for each of its rows."""
    for column, codes in observations.groups.items() if observations.weights is None else ():
        if int(codes.max()) + 1 < len(codes) and constant_within(observations.outcome, codes):
            return [
                f"A {column} with n rows counts n times here, which favours high counts; "
                "to count each once, fit with weights of 1 / n."
            ]
    return []
