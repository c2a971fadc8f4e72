"""The table of coefficients, with a blank and a reason wherever an estimate does not exist."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from toolkit.counts.design import INTERCEPT, Design
from toolkit.counts.identify import gram, independent_columns, null_space
from toolkit.counts.newton import MOST_ALPHA, Point
from toolkit.counts.sample import Sample

# why a term has no estimate: how a sentence says so
REASONS = {
    "constant": "constant in this sample",
    "collinear": "collinear with earlier terms",
    "separated": "the estimate is infinite, since rows at the lowest count are predicted perfectly",
    "unbounded": "the dispersion grows without limit (the log-series distribution); the other terms are unaffected",
}


def missing_terms(point: Point, design: Design) -> dict[str, str]:
    """The terms that have no estimate, each with a key of REASONS."""
    estimate, matrix = point.estimate, point.problem.matrix
    present, infinite = estimate.used, np.zeros(len(design.names), dtype=bool)
    if len(estimate.separated):
        present = independent_columns(gram(matrix, np.ones(len(matrix))))
        products = gram(matrix, (point.weights > 0).astype(float))[np.ix_(present, present)]
        loose = np.zeros((len(present), (present & ~estimate.used).sum()))
        loose[present] = null_space(products, estimate.used[present])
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


def coefficient_table(point: Point, sample: Sample, missing: dict[str, str]) -> pd.DataFrame:
    names = pd.Index(sample.design.names, name="term")
    coef, se = np.full((2, len(names)), np.nan)
    if point.estimate.converged:
        change = sample.design.to_raw_units()
        exists = ~names.isin(missing)
        coef[exists] = (change @ point.estimate.coefficients)[exists]
        se[exists] = np.sqrt(_variances(point, sample, change[exists][:, point.estimate.used]))
    margin = ndtri(0.975) * se
    with np.errstate(all="ignore"):
        z = coef / se
        columns = {"coef": coef, "se": se, "z": z, "p": 2 * ndtr(-np.abs(z))}
        return pd.DataFrame(columns | {"low": coef - margin, "high": coef + margin, "rate_ratio": np.exp(coef)}, names)


def _variances(point: Point, sample: Sample, change: np.ndarray) -> np.ndarray:
    """Of the combinations of used coefficients that the rows of `change` hold."""
    used = change.shape[1]
    response = np.linalg.inv(point.information)[:, :used] @ change.T
    if not sample.groups:
        return np.diag(change @ response[:used])
    influence = point.matrix @ response[:used]
    influence *= (point.weights * point.rows.score)[:, None]
    if point.dispersed is not None:
        influence += np.outer(point.weights * point.dispersed.score, response[-1])
    return sample.dependence().variances(influence)
