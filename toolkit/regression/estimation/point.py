"""The likelihood at one estimate, and how the estimate answers to each row."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from toolkit.regression.estimation.identify import independent_columns, null_space
from toolkit.regression.estimation.problem import EXACT, CountProblem, Within
from toolkit.regression.families import likelihood

# Beyond these the negative binomial cannot be told from its limits: Poisson, and when truncated the log series.
LEAST_ALPHA, MOST_ALPHA = 1e-5, 1e6


@dataclass(frozen=True, eq=False)
class Estimate:
    coefficients: np.ndarray  # (columns,) of the standardised matrix; 0 where not used
    levels: np.ndarray  # (levels,) of the absorbed effects
    alpha: float  # 0 for Poisson
    used: np.ndarray  # (columns,) flags
    separated: np.ndarray  # positions of the rows that are predicted perfectly, and so carry no information
    converged: bool = False

    @property
    def alpha_is_free(self) -> bool:
        return 0 < self.alpha < MOST_ALPHA


class Response(NamedTuple):
    """H^-1 D, for the information H and the derivatives D of c statistics in the parameters."""

    rows: np.ndarray  # (rows, c): as a change in each row's log rate
    alpha: np.ndarray  # (c,): the change in log alpha
    covariance: np.ndarray  # (c, c): D' H^-1 D, the statistics' covariance if the model is right


class Point:
    """The likelihood at an estimate. Its parameters are the coefficients, then log alpha if that is free."""

    def __init__(self, problem: CountProblem, estimate: Estimate, eta: np.ndarray | None = None) -> None:
        self.problem, self.estimate, self.weights = problem, estimate, problem.weights
        if eta is None:
            eta = problem.linear(estimate.coefficients, estimate.levels)
            if problem.offset is not None:
                eta += problem.offset
        self.eta = eta
        if len(estimate.separated):
            self.weights = problem.weights.copy()
            self.weights[estimate.separated] = eta[estimate.separated] = 0
        with np.errstate(all="ignore"):  # a trial step may overflow, and is then halved
            self.rows = likelihood(problem.counts, eta, estimate.alpha, problem.truncated)
            self.value = float(self.weights @ self.rows.value)
        self.dispersed = self.rows.dispersed if estimate.alpha_is_free else None
        self.free = estimate.used if self.dispersed is None else np.append(estimate.used, True)

    @cached_property
    def mean(self) -> np.ndarray:
        mean = self.rows.mean.copy()
        mean[self.estimate.separated] = self.problem.truncated
        return mean

    @cached_property
    def scores(self) -> np.ndarray:
        """(rows,): the weighted derivative in each row's log rate."""
        return self.weights * self.rows.score

    @cached_property
    def within(self) -> Within:
        """Minus the Hessian, with the absorbed effects profiled out."""
        return self.curvature(EXACT)

    def curvature(self, precision: float, previous: Within | None = None, upturned: bool = False) -> Within:
        """`upturned` drops the sign of a row's curvature, which a truncated negative binomial can make negative."""
        weights, border = self.weights * self.rows.curvature, None
        if self.dispersed is not None:
            border = self.weights * self.dispersed.cross_curvature, float(self.weights @ self.dispersed.curvature)
        return Within(self.problem, np.abs(weights) if upturned else weights, precision, previous, border)

    def response(self, loads: np.ndarray | None = None, direct: np.ndarray | None = None) -> Response:
        """For statistics with derivatives `loads` (rows, c) in the log rates, and `direct` in the parameters.

        `direct` is (columns + 1, c), with log alpha last.
        """
        return respond(self.problem, self.within, self.free, loads, direct)

    def influence(self, response: Response) -> np.ndarray:
        """(rows, c): how far each row moves the statistics."""
        influence = response.rows * self.scores[:, None]
        if self.dispersed is not None:
            influence += np.outer(self.weights * self.dispersed.score, response.alpha)
        return influence

    @cached_property
    def present(self) -> np.ndarray:
        """(columns,) flags: those that are not constant or collinear on all rows, the separated included."""
        used = self.estimate.used
        if not len(self.estimate.separated) or used[1:].all():
            return used
        return independent_columns(Within(self.problem, np.ones(len(self.weights))), self.problem.rounding) | used

    def unidentified(self) -> np.ndarray:
        """(columns, directions): the combinations of columns that move only separated rows."""
        present, used = self.present, self.estimate.used
        loose = np.zeros((len(present), (present & ~used).sum()))
        if loose.size:
            products = Within(self.problem, (self.weights > 0).astype(float)).products
            loose[present] = null_space(products[np.ix_(present, present)], used[present])
        return np.where(np.abs(loose) > 1e-6, loose, 0)


def respond(
    problem: CountProblem, within: Within, free: np.ndarray, loads: np.ndarray | None, direct: np.ndarray | None
) -> Response:
    width = problem.matrix.shape[1]
    count = next(each.shape[1] for each in (loads, direct) if each is not None)
    shifts = np.zeros((len(free), count)) if direct is None else direct[: len(free)].copy()
    sums = levels = np.zeros((len(within.projection), count))
    if loads is not None:
        sums, levels = within.solve_levels(loads)
        shifts[:width] += problem.matrix.T @ loads
        shifts -= within.projection.T @ sums + within.residual.T @ levels
    change = np.zeros((width + 1, count))
    change[: len(free)][free] = np.linalg.solve(within.products[np.ix_(free, free)], shifts[free])
    rows = problem.linear(change[:width], levels - within.projection @ change[: len(free)])
    return Response(rows, change[-1], shifts.T @ change[: len(free)] + sums.T @ levels)
