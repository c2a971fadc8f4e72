"""A fitted model as the gap test and the placebos see it. They read this, and never the regressors themselves.

``fit.solution()`` gives one. Arrays have a row for each row of the fit, and `columns` is any (rows, c) array, such as
the indicators of c clusters. With weights w, fitted means m and residuals e:

    counts, weights, mean, residuals, precision    (rows,); counts and means are less the model's shift
    unexplained(columns)       what the regressors and effects leave of the columns
    influence(columns)         each row's influence on sum(w column e), by its own residual and through the parameters
    mean_influence(columns)    each row's influence on sum(w column m), through the parameters alone
    leverage(groups)           how far the fit leans towards each group
    regressors(names)          the values behind some rows of the table of coefficients
    linear_parts()             what each term adds to the log rate;  mean_at(log_rate) turns their sum into means
    firm_variables(firms)      the variables that describe the firm, whether in terms, interactions or effects
    refit(...)                 a new Solution, warm-started: with extra columns, other counts, or variables moved
    without(variables)         a new Solution that lacks some variables, which is a good start for placebo draws
    extra_coefficients()       the estimates of a refit's extra columns, and each row's influence on them

An influence sums to about zero, and the clustered sum of its products is a variance: see `covariance.Dependence`.
All of these mean the same in every family, and whether an effect is absorbed or entered as dummies.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from toolkit.regression.covariance import Grouping
from toolkit.regression.design import Design
from toolkit.regression.families import likelihood
from toolkit.regression.identify import gram
from toolkit.regression.solver import TOLERANCE, Point, maximise


class Solution:
    """The maximum of a likelihood. Check `converged` after a refit, before reading anything else."""

    def __init__(self, design: Design, point: Point, extra: int = 0) -> None:
        self._design, self._point, self._extra = design, point, extra
        self.converged = point.estimate.converged
        self.counts, self.weights = point.problem.counts, point.problem.weights

    @property
    def mean(self) -> np.ndarray:
        return self._point.mean

    @cached_property
    def residuals(self) -> np.ndarray:
        return self.counts - self.mean

    @cached_property
    def precision(self) -> np.ndarray:
        """w dm/d(log rate): how much a row can say. It is w m for Poisson, and 0 for a separated row."""
        return self._point.weights * self._point.rows.slope

    @property
    def log_likelihood(self) -> float:
        """Less a constant, so only differences between refits of the same counts have a meaning."""
        return self._point.value

    def unexplained(self, columns: np.ndarray) -> np.ndarray:
        """(rows, c): the residuals of a regression on the regressors and effects, weighted by `precision`."""
        matrix = self._point.matrix
        return columns - matrix @ (self._inverse_gram @ (matrix.T @ (columns * self.precision[:, None])))

    def influence(self, columns: np.ndarray, unexplained: np.ndarray | None = None) -> np.ndarray:
        """(rows, c). Passing ``unexplained(columns)``, if it is at hand, saves working it out again."""
        weighted = (self.weights * self.residuals)[:, None]
        if self._point.estimate.alpha == 0:  # then the score is x e, and the information the weighted Gram matrix
            return (self.unexplained(columns) if unexplained is None else unexplained) * weighted
        return columns * weighted - self.mean_influence(columns)

    def mean_influence(self, columns: np.ndarray) -> np.ndarray:
        """(rows, c): w D' H^-1 s, for a row's score s, the information H and D = sum(w column dm/dparameters)."""
        point = self._point
        shifts = point.matrix.T @ (columns * self.precision[:, None])
        if point.dispersed is not None:
            shifts = np.vstack([shifts, (point.weights * point.dispersed.slope) @ columns])
        return point.influence(np.linalg.solve(point.information, shifts))

    def leverage(self, groups: Grouping) -> np.ndarray:
        """(groups,): the share of each group's indicator that the regressors and effects explain."""
        pull = groups.sums(self._point.matrix * self.precision[:, None])
        return ((pull @ self._inverse_gram) * pull).sum(axis=1) / np.maximum(groups.sums(self.precision), 1e-300)

    def regressors(self, names: Sequence[str]) -> np.ndarray:
        """(rows, names), in the data's own units."""
        design = self._design
        chosen = [design.names.index(name) for name in names]
        scales = np.where(np.isinf(design.scales), 0, design.scales)
        return self._point.problem.matrix[:, chosen] * scales[chosen] + design.centres[chosen]

    def linear_parts(self) -> dict[str, np.ndarray]:
        """(rows,) for each row of the table of coefficients, then each absorbed effect and offset.

        They add up to the log rate of every row that is not separated. Each is fixed only up to a constant.
        """
        matrix, coefficients = self._point.problem.matrix, self._point.estimate.coefficients
        return {name: matrix[:, j] * coefficients[j] for j, name in enumerate(self._design.names)}

    def mean_at(self, log_rate: np.ndarray) -> np.ndarray:
        """(rows,): the means that the model's family gives to other log rates."""
        return likelihood(self.counts, log_rate, self._point.estimate.alpha, self._point.problem.truncated).mean

    def firm_variables(self, firms: np.ndarray, periods: np.ndarray | None = None) -> list[str]:
        """The variables that never vary within a firm (in one period), other than those that only mark the period."""
        return self._design.firm_variables(firms, periods)

    def refit(
        self,
        *,
        extra: np.ndarray | None = None,
        counts: np.ndarray | None = None,
        moved: Collection[str] = (),
        donors: np.ndarray | None = None,
        start: "Solution | None" = None,
        tolerance: float = TOLERANCE,
    ) -> "Solution":
        """The same model fitted again, from the estimate of `start` or else from this one.

        `extra` (rows, c) joins the regressors, in place of any earlier extra columns. `counts` replaces the outcome.
        Row i takes the variables named in `moved` from row ``donors[i]``, and its interactions and effects follow.
        """
        design, problem = self._design, self._point.problem
        width = len(design.names)
        matrix = problem.matrix[:, :width]
        if donors is not None and moved:
            design = design.moved(moved, donors)
            matrix = design.matrix()
        if extra is not None:
            matrix = np.hstack([matrix, extra])
        first = (start or self)._point.estimate
        first = replace(first, coefficients=np.pad(first.coefficients[:width], (0, matrix.shape[1] - width)))
        problem = replace(problem, matrix=matrix, counts=self.counts if counts is None else counts)
        return Solution(design, maximise(problem, first, tolerance), matrix.shape[1] - width)

    def without(self, variables: Collection[str]) -> "Solution":
        """The fit in which every term that holds one of `variables` has no effect."""
        problem, kept = self._point.problem, [name not in variables for name in self._design.names]
        return Solution(self._design, maximise(replace(problem, matrix=problem.matrix[:, : len(kept)] * kept)))

    def extra_coefficients(self) -> tuple[np.ndarray, np.ndarray]:
        """(c,) estimates and (rows, c) influences. Both are NaN for a column that is collinear or separates."""
        point, width = self._point, len(self._design.names)
        exists = point.estimate.used[width:] & ~point.unidentified()[width:].any(axis=1)
        estimates, influence = np.full(self._extra, np.nan), np.full((len(self.counts), self._extra), np.nan)
        positions = (np.cumsum(point.estimate.used) - 1)[width:][exists]
        estimates[exists] = point.estimate.coefficients[width:][exists]
        influence[:, exists] = point.influence(np.linalg.inv(point.information)[:, positions])
        return estimates, influence

    @cached_property
    def _inverse_gram(self) -> np.ndarray:
        point = self._point
        return np.linalg.inv(point.information if point.estimate.alpha == 0 else gram(point.matrix, self.precision))
