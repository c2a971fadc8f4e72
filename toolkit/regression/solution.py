"""A fitted model as the gap test and the placebos see it. They read this, and never the regressors themselves.

``fit.solution()`` gives one. Arrays have a row for each row of the fit, and `columns` is any (rows, c) array, such as
the indicators of c clusters. With weights w, fitted means m and residuals e:

    counts, weights, mean, residuals, precision    (rows,); counts and means are less the model's shift
    unexplained(columns)       what the regressors and effects leave of the columns
    influence(columns)         each row's influence on sum(w column e), by its own residual and through the parameters
    mean_influence(columns)    each row's influence on sum(w column m), through the parameters alone
    leverage(groups)           how far the fit leans towards each group
    regressors(names)          the values behind some rows of the table of coefficients
    linear_parts()             what each term adds to the log rate
    firm_variables(firms)      the variables that describe the firm, whether in terms, interactions or effects
    parts_with(variables)      the terms, effects and offsets that hold any of those variables
    effects                    each row's level in each absorbed effect
    refit(...)                 a new Solution, warm-started: with extra columns, other counts, or variables moved
    without(variables)         a new Solution that lacks some variables, which is a good start for placebo draws
    among(rows)                a new Solution on some of the rows
    coefficients(names)        the estimates of some rows of the table, and each row's influence on them
    extra_coefficients()       the estimates of a refit's extra columns, and each row's influence on them

An influence sums to about zero, and the clustered sum of its products is a variance: see `covariance.Dependence`.
All of these mean the same in every family, and whether an effect is absorbed or entered as dummies.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from toolkit.regression.covariance import Grouping
from toolkit.regression.design import Design, constant_within
from toolkit.regression.estimation.effects import Effects
from toolkit.regression.estimation.point import Point, respond
from toolkit.regression.estimation.problem import Within
from toolkit.regression.estimation.solver import TOLERANCE, maximise


class Solution:
    """The maximum of a likelihood. Check `converged` after a refit, before reading anything else."""

    def __init__(self, design: Design, point: Point, extra_scales: np.ndarray | None = None) -> None:
        self._design, self._point = design, point
        self._extra_scales = np.ones(0) if extra_scales is None else extra_scales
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

    @cached_property
    def effects(self) -> dict[str, np.ndarray]:
        """(rows,) codes for each absorbed effect, as it was typed."""
        return dict(zip(self._design.effects, self._design.levels(), strict=True))

    def unexplained(self, columns: np.ndarray) -> np.ndarray:
        """(rows, c): the residuals of a regression on the regressors and effects, weighted by `precision`."""
        point, loads = self._point, columns * self.precision[:, None]
        return columns - respond(point.problem, self._within, point.estimate.used, loads, None).rows

    def influence(self, columns: np.ndarray, unexplained: np.ndarray | None = None) -> np.ndarray:
        """(rows, c). Passing ``unexplained(columns)``, if it is at hand, saves working it out again."""
        weighted = (self.weights * self.residuals)[:, None]
        if self._point.estimate.alpha == 0:  # then the score is x e, and the information the weighted Gram matrix
            return (self.unexplained(columns) if unexplained is None else unexplained) * weighted
        return columns * weighted - self.mean_influence(columns)

    def mean_influence(self, columns: np.ndarray) -> np.ndarray:
        """(rows, c): w D' H^-1 s, for a row's score s, the information H and D = sum(w column dm/dparameters)."""
        point = self._point
        direct = np.zeros((len(point.estimate.used) + 1, columns.shape[1]))
        if point.dispersed is not None:
            direct[-1] = (point.weights * point.dispersed.slope) @ columns
        return point.influence(point.response(columns * self.precision[:, None], direct))

    def leverage(self, groups: Grouping) -> np.ndarray:
        """(groups,): the share of each group's indicator that the regressors and effects explain.

        A group that the model marks out whole, as firm effects do, gets 0: nothing that is tested lies that way.
        """
        problem, used, within = self._point.problem, self._point.estimate.used, self._within
        if problem.effects and any(constant_within(groups.codes, each.codes) for each in problem.effects.groupings):
            return np.zeros(groups.count)
        matrix = (
            problem.matrix if problem.effects is None else problem.matrix - problem.effects.spread(within.projection)
        )
        pull = groups.sums(matrix, self.precision)[:, used]
        explained = ((pull @ np.linalg.inv(within.products[np.ix_(used, used)])) * pull).sum(axis=1)
        if within.absorber is not None:
            explained += within.absorber.explained(groups)
        leverage = explained / np.maximum(groups.sums(self.precision), 1e-300)
        return np.where(leverage > 1 - 1e-6, 0, leverage)

    def regressors(self, names: Sequence[str]) -> np.ndarray:
        """(rows, names), in the data's own units."""
        design = self._design
        chosen = [design.names.index(name) for name in names]
        scales = np.where(np.isinf(design.scales), 0, design.scales)
        return self._point.problem.matrix[:, chosen] * scales[chosen] + design.centres[chosen]

    def linear_parts(self) -> dict[str, np.ndarray]:
        """(rows,) for each row of the table of coefficients, each effect ("| year") and each offset ("offset(x)").

        They add up to the log rate of every row that is not separated. Each is fixed only up to a constant.
        """
        design, problem, estimate = self._design, self._point.problem, self._point.estimate
        parts = {name: problem.matrix[:, j] * estimate.coefficients[j] for j, name in enumerate(design.names)}
        if problem.effects is not None:
            for own, j in enumerate(problem.effects.order):
                parts[f"| {list(design.effects)[j]}"] = estimate.levels[problem.effects.positions[:, own]]
        return parts | {f"offset({key})": design.variables[key].values.astype(float) for key in design.offsets}

    def firm_variables(self, firms: np.ndarray, periods: np.ndarray | None = None) -> list[str]:
        """The variables that never vary within a firm (in one period), other than those that only mark the period."""
        return self._design.firm_variables(firms, periods)

    def parts_with(self, variables: Collection[str]) -> list[str]:
        """The keys of `linear_parts` that hold one of `variables`."""
        design, wanted = self._design, set(variables)
        return [
            *(regressor.name for regressor in design.regressors if wanted.intersection(regressor.variables)),
            *(f"| {name}" for name, keys in design.effects.items() if wanted.intersection(keys)),
            *(f"offset({key})" for key in design.offsets if key in wanted),
        ]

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
        design, problem, start = self._design, self._point.problem, start or self
        first = start._point.estimate
        width = len(design.names)
        matrix = problem.matrix[:, :width]
        if donors is not None and moved:
            design = design.moved(moved, donors)
            matrix, problem = design.matrix(), replace(problem, offset=design.offset())
            if any(key in moved for keys in design.effects.values() for key in keys):
                problem, first = replace(problem, effects=Effects(design.levels())), replace(first, levels=np.zeros(0))
        scales = np.ones(0)
        if extra is not None:
            scales = np.sqrt(np.square(extra, dtype=float).mean(axis=0))
            matrix = np.hstack([matrix, extra / np.where(scales > 0, scales, 1)])
        known = dict(zip(start._design.names, first.coefficients, strict=False))
        first = replace(first, coefficients=np.pad([known.get(name, 0.0) for name in design.names], (0, len(scales))))
        rounding, counts = np.pad(design.rounding, (0, len(scales))), self.counts if counts is None else counts
        problem = replace(problem, matrix=matrix, counts=counts, rounding=rounding)
        return Solution(design, maximise(problem, first, tolerance), scales)

    def without(self, variables: Collection[str]) -> "Solution":
        """The fit in which every regressor that holds one of `variables` is left out. Effects and offsets stay."""
        design = self._design.subset(set(self._design.names) - set(self.parts_with(variables)))
        return Solution(
            design, maximise(replace(self._point.problem, matrix=design.matrix(), rounding=design.rounding))
        )

    def among(self, rows: np.ndarray) -> "Solution":
        """The same model fitted to the flagged rows alone."""
        design, problem = self._design.among(rows), self._point.problem
        problem = design.problem(self.counts[rows], self.weights[rows], problem.truncated, problem.dispersed)
        return Solution(design, maximise(problem))

    def coefficients(self, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """(c,) estimates of slopes in the data's own units, and (rows, c) influences. NaN where there is none."""
        chosen = [self._design.names.index(name) for name in names]
        return self._estimates(chosen, self._design.scales[chosen])

    def extra_coefficients(self) -> tuple[np.ndarray, np.ndarray]:
        """The same for the extra columns of a refit."""
        width = len(self._design.names)
        return self._estimates(list(range(width, width + len(self._extra_scales))), self._extra_scales)

    def _estimates(self, chosen: list[int], scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        point = self._point
        scales = np.where((point.estimate.used & ~point.unidentified().any(axis=1))[chosen], scales, np.nan)
        response = point.response(direct=np.eye(len(point.estimate.used) + 1)[:, chosen])
        return point.estimate.coefficients[chosen] / scales, point.influence(response) / scales

    @cached_property
    def _within(self) -> Within:
        point = self._point
        return point.within if point.estimate.alpha == 0 else Within(point.problem, self.precision)
