"""The table of coefficients, with a blank and a reason wherever an estimate does not exist."""

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from toolkit.core.errors import listed
from toolkit.regression.covariance import effective_number
from toolkit.regression.design import INTERCEPT, Design
from toolkit.regression.observations import Observations
from toolkit.regression.solver import MOST_ALPHA, Point

# why a term has no estimate: how a sentence says so
REASONS = {
    "constant": "constant in this sample",
    "collinear": "collinear with earlier terms",
    "separated": "the estimate is infinite, since rows at the lowest count are predicted perfectly",
    "unbounded": "the dispersion grows without limit (the log-series distribution); the other terms are unaffected",
}
# Effective groups behind a coefficient: below the first its clustered error is void, and from the second z is normal.
_LEAST_GROUPS, _AMPLE_GROUPS = 2.5, 30


def missing_terms(point: Point, design: Design) -> dict[str, str]:
    """The terms that have no estimate, each with a key of REASONS."""
    estimate, present, loose = point.estimate, point.present, point.unidentified()
    infinite = (np.abs(loose) > 1e-6).any(axis=1)
    # Centring mixes every column into the intercept, so judge that one in the data's own units.
    to_intercept = design.to_raw_units()[0]
    infinite[0] = (np.abs(to_intercept @ loose) > 1e-6 * (np.abs(to_intercept) @ np.abs(loose))).any()
    reasons = {INTERCEPT: "unbounded"} if estimate.alpha >= MOST_ALPHA and point.problem.truncated else {}
    for j, name in enumerate(design.names):
        if not present[j]:
            reasons[name] = "constant" if np.isinf(design.scales[j]) else "collinear"
        elif infinite[j]:
            reasons[name] = "separated"
    return reasons


def coefficient_table(
    point: Point, observations: Observations, missing: dict[str, str]
) -> tuple[pd.DataFrame, list[str]]:
    """The table, and notes on the terms that rest on few groups."""
    names = pd.Index(observations.design.names, name="term")
    coef, variance, groups = np.full((3, len(names)), np.nan)
    if point.estimate.converged:
        change = observations.design.to_raw_units()
        exists = ~names.isin(missing)
        coef[exists] = (change @ point.estimate.coefficients)[exists]
        variance[exists], groups[exists] = _variances(point, observations, change[exists][:, point.estimate.used])
    lone, few = groups < _LEAST_GROUPS, (groups >= _LEAST_GROUPS) & (groups < _AMPLE_GROUPS)
    with np.errstate(all="ignore"):
        se = np.where(lone, np.nan, np.sqrt(variance))
        df = np.where(few, groups - 1, np.inf)
        widened = se * np.sqrt(1 + 1 / df)  # G / (G - 1), for the groups that count
        margin = stdtrit(df, 0.975) * widened
        columns = {"coef": coef, "se": se, "z": coef / se, "p": 2 * stdtr(df, -np.abs(coef) / widened)}
        table = pd.DataFrame(columns | {"low": coef - margin, "high": coef + margin, "rate_ratio": np.exp(coef)}, names)
    notes = [
        (lone, f"No standard error for {listed(names[lone])}: the estimate rests on one or two groups."),
        (few, f"Student's t gives p for {listed(names[few])}, since few independent units bear on it."),
    ]
    return table, [note for flags, note in notes if flags.any()]


def _variances(point: Point, observations: Observations, change: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of `change`, a combination of the used coefficients: its variance and effective number of groups."""
    used = change.shape[1]
    response = np.linalg.inv(point.information)[:, :used] @ change.T
    if not observations.groups:
        return np.diag(change @ response[:used]), np.full(len(change), np.inf)
    # The grouping with fewer groups limits what can be known, whatever its role.
    dependence = observations.dependence(min(observations.groups, key=lambda name: observations.groups[name].max()))
    evidence = (point.matrix @ response[:used]) ** 2 * (point.weights * point.rows.slope)[:, None]
    return dependence.variances(point.influence(response)), effective_number(dependence.firms.sums(evidence))
