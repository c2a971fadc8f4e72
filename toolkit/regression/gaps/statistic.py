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

Any other column may take the place of g. That gives the tests of contrasts, of single periods and of equal slopes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit

from toolkit.regression.covariance import LEVEL as LEVEL
from toolkit.regression.covariance import Dependence, Grouping
from toolkit.regression.gaps.sums import firm_moments
from toolkit.regression.solution import Solution

LEAST_FIRMS = 6  # five firms all fall on one side of their prediction once in 16 times, which is more than 5%
LEAST_EFFECTIVE_FIRMS = 3.0
# Counts are skewed, so a few firms with no busy director show a low mean and a low variance together. Against that,
# the market's variance counts as this many firms. More would mislead where a cluster's spread differs from the rest.
_POOLED_FIRMS = 3.0
_SPANNED = 1e-9  # a column is absorbed if the model leaves less than this share of it


@dataclass(frozen=True, eq=False)
class Tests:
    """Totals, each tested against zero. Every field is (columns,), and the last two are NaN where there is no test."""

    total: np.ndarray
    firms: np.ndarray
    absorbed: np.ndarray  # flags: the model spans the column
    se: np.ndarray
    df: np.ndarray

    @classmethod
    def joined(cls, blocks: Sequence["Tests"]) -> "Tests":
        return cls(*(np.concatenate([getattr(block, field.name) for block in blocks]) for field in fields(cls)))

    @cached_property
    def p(self) -> np.ndarray:
        return np.maximum(2 * stdtr(self.df, -np.abs(self.total) / self.se), 0.5 ** (self.firms - 1.0))

    @property
    def testable(self) -> np.ndarray:
        return ~np.isnan(self.df)

    @property
    def margin(self) -> np.ndarray:
        """Half the width of the 95% interval."""
        return stdtrit(self.df, 1 - LEVEL / 2) * self.se


class Noise:
    """How a fit's weighted residuals vary, within firms and across them.

    A shuffle passes its own (rows,) `firms`. It moves whole spells, so what people add is summed as before, and only
    over the `linked` rows, of people with several spells. Its `dependence` is then of those rows.
    """

    def __init__(
        self,
        residuals: np.ndarray,
        precision: np.ndarray,
        leverage: np.ndarray,
        dependence: Dependence,
        firms: np.ndarray | None = None,
        linked: np.ndarray | None = None,
    ) -> None:
        self.precision, self.dependence, self._leverage = precision, dependence, leverage
        self._firms, self._scale = dependence.firms.codes if firms is None else firms, np.sqrt(precision)
        self._linked = np.arange(len(precision)) if linked is None else linked
        squares, information = residuals @ residuals, precision.sum()
        scales, totals = (np.bincount(self._firms, values) for values in (self._scale, residuals))
        pairs = scales @ scales - information
        shared = (totals @ totals - squares) / pairs if pairs > 1e-9 * information else 0.0
        self._shared = float(min(max(shared, 0), squares / information))
        self._apart = float(squares / information - self._shared)

    @classmethod
    def of(cls, solution: Solution, dependence: Dependence) -> "Noise":
        leverage = solution.leverage(dependence.firms)
        # People's own effects lean far towards their firms, but the sum by person already gives back what they take.
        if dependence.people is not None and leverage.mean() > 0.1 and _spans(solution, dependence.people):
            leverage = np.zeros(len(leverage))
        return cls(solution.weights * solution.residuals, solution.precision, leverage, dependence)

    def test(self, unexplained: np.ndarray, influence: np.ndarray, sizes: np.ndarray, counts: np.ndarray) -> Tests:
        """The totals of `influence`. Each column has `sizes`, its sum(precision g^2), and `counts`, its firms."""
        moments, centred = firm_moments(
            *map(np.ascontiguousarray, (unexplained.T, influence.T)),
            *(self._scale, self._firms, self._leverage, self._linked, self._apart, self._shared),
        )
        total, information, own, expected, expected_squares = moments
        absorbed = information <= _SPANNED * sizes + 1e-300
        with np.errstate(invalid="ignore", divide="ignore"):  # an absorbed column gives 0 / 0
            effective = expected**2 / expected_squares  # how many equal firms would give the variance as reliably
            testable = ~absorbed & (counts >= LEAST_FIRMS) & (effective >= LEAST_EFFECTIVE_FIRMS)
            df = np.where(testable & (own > 1e-16 * sizes), effective - 1 + _POOLED_FIRMS, np.nan)
            variance = ((effective - 1) * own + _POOLED_FIRMS * expected) / df
            # The directors' part is a difference, which chance can make so negative that it cancels the firms'.
            se = np.sqrt(np.maximum(variance + np.diag(self.dependence.across(centred)), variance / 2))
        return Tests(total, counts, absorbed, se, df)


class ResidualTotals:
    """sum(w column e) for each of some (rows, c) columns, and for any combination of them."""

    def __init__(self, solution: Solution, columns: np.ndarray, noise: Noise) -> None:
        self._noise = noise
        self._unexplained = solution.unexplained(columns)  # a
        self._influence = solution.influence(columns, self._unexplained)  # u, before division by the cluster's weight
        self._sizes = solution.precision @ columns**2
        counts = np.count_nonzero(noise.dependence.firms.sums(np.abs(columns)), axis=0)
        self.each = noise.test(self._unexplained, self._influence, self._sizes, counts)

    @cached_property
    def response(self) -> np.ndarray:
        """(c, c): how each total moves when the true log rate shifts along each column."""
        return (self._unexplained * self._noise.precision[:, None]).T @ self._unexplained

    def combined(self, weights: np.ndarray, counts: np.ndarray, shifts: np.ndarray | None = None) -> Tests:
        """`weights` is (c, combinations). The residuals first lose what (c,) `shifts` of the log rate explain."""
        unexplained, influence = self._unexplained @ weights, self._influence @ weights
        if shifts is not None:
            influence -= unexplained * (self._noise.precision * (self._unexplained @ shifts))[:, None]
        return self._noise.test(unexplained, influence, self._sizes @ weights**2, counts)


def _spans(solution: Solution, groups: Grouping) -> bool:
    """Whether the model has a level for each group: it then explains any values that are dealt out to them."""
    values = np.sin(groups.codes + 1.0)[:, None]
    return bool(solution.precision @ solution.unexplained(values)[:, 0] ** 2 <= _SPANNED * solution.precision.sum())


def indicators(clusters: Grouping) -> np.ndarray:
    """(rows, clusters) of 0 and 1."""
    return np.eye(clusters.count)[clusters.codes]


def cluster_totals(solution: Solution, clusters: Grouping, dependence: Dependence) -> ResidualTotals:
    return ResidualTotals(solution, indicators(clusters), Noise.of(solution, dependence))


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjustment over the tests that exist. NaN stays NaN."""
    adjusted, order = np.full(len(p), np.nan), np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
