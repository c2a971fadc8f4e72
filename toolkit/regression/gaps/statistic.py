"""The test of actual against predicted counts by cluster, on plain arrays.

A cluster's gap is sum(w g e) / sum(w g), for weights w, its indicator g and residuals e. The parameters were fitted
to the same rows, so a row moves the gap twice: by its own residual, and through the parameters. With s its score, H
the information and D = sum(w g dmean/dparameters), its influence is

    u = w (g e - D' H^-1 s) / sum(w g)

in any family. For Poisson s = x e, which makes u = w a e / sum(w g), with a the part of g that the regressors leave.

The variance is the two-way clustered sum of u. Four corrections, which vanish as a cluster grows, keep it honest in a
small one: the gap itself is taken out of the residuals, and each firm's sum is raised for its leverage; the variance
is drawn a little towards the whole market's; the reference is Student's t on the effective number of firms; and p is
never below what a sign test on the cluster's firms could give.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from toolkit.regression.covariance import LEVEL as LEVEL
from toolkit.regression.covariance import Dependence, Grouping, effective_number
from toolkit.regression.solution import Solution

LEAST_FIRMS = 6  # five firms all fall on one side of their prediction once in 16 times, which is more than 5%
LEAST_EFFECTIVE_FIRMS = 3.0
# Counts are skewed, so a few firms with no busy director show a low mean and a low variance together. Against that,
# the market's variance counts as this many firms. More would mislead where a cluster's spread differs from the rest.
_POOLED_FIRMS = 3.0


@dataclass(frozen=True, eq=False)
class Gaps:
    """Each is (clusters,). The last three are NaN where there is no test."""

    gap: np.ndarray
    firms: np.ndarray
    absorbed: np.ndarray  # flags: the regressors span the cluster's indicator
    se: np.ndarray
    df: np.ndarray
    p: np.ndarray


def gap_test(solution: Solution, clusters: Grouping, dependence: Dependence) -> Gaps:
    precision, firms = solution.precision, dependence.firms
    member = np.eye(clusters.count)[clusters.codes]
    total = clusters.sums(solution.weights)
    residuals = solution.weights * solution.residuals
    gap = clusters.sums(residuals) / total

    unexplained = solution.unexplained(member)  # a
    influence = solution.influence(member, unexplained)  # u, before division by the cluster's weight
    evidence = precision[:, None] * unexplained**2  # what each row can say about each gap
    absorbed = evidence.sum(axis=0) <= 1e-9 * clusters.sums(precision) + 1e-300

    with np.errstate(invalid="ignore", divide="ignore"):  # an absorbed cluster gives 0 / 0
        shares = evidence / evidence.sum(axis=0)
        influence -= shares * influence.sum(axis=0)
        # A fit leans towards each firm and shrinks its residuals, by its leverage (Bell and McCaffrey 2002).
        leverage = solution.leverage(firms)
        own = (firms.sums(influence) ** 2 / np.maximum(1 - leverage[:, None] - firms.sums(shares), 0.1)).sum(axis=0)

        expected = _expected_variances(unexplained, residuals, np.sqrt(precision), firms)
        effective, firm_counts = effective_number(expected), np.count_nonzero(firms.sums(member), axis=0)
        testable = ~absorbed & (firm_counts >= LEAST_FIRMS) & (effective >= LEAST_EFFECTIVE_FIRMS)
        df = np.where(testable & (own > 1e-20 * total**2), effective - 1 + _POOLED_FIRMS, np.nan)
        by_firm = ((effective - 1) * own + _POOLED_FIRMS * expected.sum(axis=0)) / df
        # The directors' part is a difference, which chance can make so negative that it cancels the firms'.
        se = np.sqrt(np.maximum(by_firm + np.diag(dependence.across(influence)), by_firm / 2)) / total
        p = np.maximum(2 * stdtr(df, -np.abs(gap) / se), 0.5 ** (firm_counts - 1.0))
    return Gaps(gap, firm_counts, absorbed, se, df, p)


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
    from statsmodels.stats.multitest import multipletests

    adjusted, exists = np.full(len(p), np.nan), ~np.isnan(p)
    if exists.any():
        adjusted[exists] = multipletests(p[exists], method="holm")[1]
    return adjusted
