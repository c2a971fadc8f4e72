"""The test of actual against predicted counts by cluster, on plain arrays.

A cluster's gap is sum(w g e) / sum(w g), for weights w, its indicator g and residuals e. The parameters were fitted
to the same rows, so a row moves the gap twice: by its own residual, and through the parameters. With s its score, H
the information and D = sum(w g dmean/dparameters), its influence is

    u = w (g e - D' H^-1 s) / sum(w g)

in any family. For Poisson s = x e, which makes u = w a e / sum(w g), with a the part of g that the regressors leave.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from toolkit.counts.identify import gram
from toolkit.counts.newton import Point
from toolkit.counts.sandwich import Dependence, Grouping

LEVEL = 0.05
LEAST_FIRMS = 5
LEAST_EFFECTIVE_FIRMS = 3.0
_POOLED_FIRMS = 10.0  # the variance of the whole market counts as much as that of this many of the cluster's firms


@dataclass(frozen=True, eq=False)
class Gaps:
    """Each is (clusters,). The last four are NaN where there is no test."""

    gap: np.ndarray
    firms: np.ndarray
    absorbed: np.ndarray  # flags: the regressors span the cluster's indicator
    effective_firms: np.ndarray
    se: np.ndarray
    df: np.ndarray
    p: np.ndarray


def gap_test(point: Point, clusters: Grouping, dependence: Dependence) -> Gaps:
    weights, matrix, firms = point.weights, point.matrix, dependence.coarse
    member = np.eye(clusters.count)[clusters.codes]
    total = clusters.sums(point.problem.weights)
    residuals = weights * (point.problem.counts - point.mean)
    gap = clusters.sums(residuals) / total

    precision = weights * point.rows.slope
    weighted = matrix * precision[:, None]
    shifts = clusters.sums(weighted).T  # D
    canonical = point.estimate.alpha == 0  # then the score is x e, and H the weighted Gram matrix
    inverse = np.linalg.inv(point.information if canonical else gram(matrix, precision))
    unexplained = member - matrix @ (inverse @ shifts)  # a
    influence = unexplained * residuals[:, None] if canonical else _influence(point, clusters, member, shifts)
    absorbed = precision @ unexplained**2 <= 1e-9 * clusters.sums(precision) + 1e-300

    # The fit leans towards each firm and shrinks its residuals, by its leverage (Bell and McCaffrey 2002).
    pull = firms.sums(weighted)
    leverage = ((pull @ inverse) * pull).sum(axis=1) / np.maximum(firms.sums(precision), 1e-300)
    own = (1 / np.maximum(1 - leverage, 0.1)) @ firms.sums(influence) ** 2

    expected = _expected_variances(unexplained, residuals, np.sqrt(precision), firms)
    pooled = expected.sum(axis=0)
    firm_counts = np.count_nonzero(firms.sums(member), axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        effective = np.where(absorbed, np.nan, pooled**2 / (expected**2).sum(axis=0))
        testable = (firm_counts >= LEAST_FIRMS) & (effective >= LEAST_EFFECTIVE_FIRMS) & (own > 1e-20 * total**2)
        df = np.where(testable, effective + _POOLED_FIRMS, np.nan)
        variance = (effective * own + _POOLED_FIRMS * pooled) / df
        se = np.sqrt(variance + np.maximum(np.diag(dependence.across(influence)), 0)) / total
        return Gaps(gap, firm_counts, absorbed, effective, se, df, 2 * stdtr(df, -np.abs(gap) / se))


def _influence(point: Point, clusters: Grouping, member: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """(rows, clusters): u, before division by the cluster's weight."""
    influence = member * (point.problem.counts - point.mean)[:, None]
    if point.dispersed is not None:
        shifts = np.vstack([shifts, clusters.sums(point.weights * point.dispersed.slope)])
    response = np.linalg.solve(point.information, shifts)
    influence -= point.rows.score[:, None] * (point.matrix @ response[: point.matrix.shape[1]])
    if point.dispersed is not None:
        influence -= point.dispersed.score[:, None] * response[-1]
    return influence * point.weights[:, None]


def _expected_variances(
    unexplained: np.ndarray, residuals: np.ndarray, scale: np.ndarray, firms: Grouping
) -> np.ndarray:
    """(firms, clusters): each firm's part of the variance, if all firms' residuals were as spread and as correlated."""
    on_seats = (residuals @ residuals) / (scale @ scale)
    pairs = (firms.sums(scale) ** 2).sum() - scale @ scale
    shared = ((firms.sums(residuals) ** 2).sum() - residuals @ residuals) / pairs if firms.count < len(scale) else 0.0
    shared = float(np.clip(shared, 0, on_seats))
    loads = unexplained * scale[:, None]
    return (on_seats - shared) * firms.sums(loads**2) + shared * firms.sums(loads) ** 2


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjustment over the tests that exist. NaN stays NaN."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
