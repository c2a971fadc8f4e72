"""The p-values of one placebo draw, by a whole fit or by one Newton step.

Shuffled, the firms' variables have no effect, so one step from the fit without them lands next to the maximum. They
and the clusters are the same for all rows of a firm in a period, so that step needs only sums over such cells.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr

from toolkit.regression.covariance import Dependence, Grouping, crossed
from toolkit.regression.design import constant_within
from toolkit.regression.gaps.shuffles import Arrangement
from toolkit.regression.gaps.statistic import Noise, ResidualTotals, indicators
from toolkit.regression.gaps.sums import group_sums
from toolkit.regression.solution import Solution

_MOST_LEVELS = 80  # of absorbed effects, which the step holds as dummies
_FIRMS_FOR_A_TERM = 15  # with fewer, chance gives the firms' variables effects too large for one step


@dataclass(frozen=True, eq=False)
class Refits:
    seats: Arrangement
    clusters: int

    def p_values(self, donors: np.ndarray) -> np.ndarray:
        """(2, clusters): of the gap test and of the plain t-test. NaN where there is no gap test."""
        return self.tested(*self.seats.fitted(donors), self.seats.clusters[donors], self.clusters)

    @staticmethod
    def tested(solution: Solution, dependence: Dependence, labels: np.ndarray, clusters: int) -> np.ndarray:
        if not solution.converged:
            return np.full((2, clusters), np.nan)
        members = np.eye(clusters)[labels]
        p = ResidualTotals(solution, members, Noise.of(solution, dependence)).each.p
        return _with_t_test(p, solution.weights, solution.residuals, labels)


class Steps:
    """For a Poisson model whose table has the rows `regressors`, where `one_step_will_do`."""

    def __init__(self, seats: Arrangement, clusters: int, regressors: list[str]) -> None:
        self.seats, self.clusters, start = seats, clusters, seats.start
        solution, moving = seats.solution, seats.solution.parts_with(seats.firm_variables)
        theirs = _standardised(solution.regressors([name for name in regressors if name in moving]))
        own = _standardised(solution.regressors([name for name in regressors if name not in moving]))
        fixed = np.hstack([np.ones((len(own), 1)), own, *map(_dummies, start.effects.values())])
        self._weights, self._precision = start.weights, start.precision
        self._scores = start.weights * start.residuals
        products = (fixed * self._precision[:, None]).T @ fixed
        basis = fixed @ _inverse_root(products, float(self._precision.sum()))  # orthonormal, by precision
        self._loads = np.column_stack([self._precision[:, None] * basis, self._precision, self._scores])
        self._basis = basis.T.copy()  # arrays with a row for each column are several times faster to scale
        self._cells = crossed(crossed(seats.firms, seats.periods), seats.clusters).astype(np.intp)
        rows = np.unique(self._cells, return_index=True)[1]
        self._labels, self._firms = seats.clusters[rows], seats.firms[rows]
        effects = [_dummies(codes[rows]) for name, codes in solution.effects.items() if f"| {name}" in moving]
        self._columns = np.hstack([theirs[rows], *effects, np.eye(clusters)[self._labels]])
        self._linked, self._dependence = _links(seats)

    def p_values(self, donors: np.ndarray) -> np.ndarray:
        """As `Refits.p_values`."""
        cells, columns, precision = self._cells.take(donors), self._columns, self._precision
        moved, sums = columns.shape[1] - self.clusters, group_sums(self._loads, cells, len(columns))
        pull, weighted = sums[:, :-2], columns * sums[:, -2:-1]
        on_basis = pull.T @ columns
        products = weighted.T @ columns - on_basis.T @ on_basis  # of what the fixed regressors leave of the columns

        # Each cluster's indicator less its regression on the firm's variables, and then the step in the log rate.
        root = _inverse_root(products[:moved, :moved], float(precision.sum()))
        targets = np.column_stack([-products[:moved, moved:], sums[:, -1] @ columns[:, :moved]])
        combinations = np.vstack([root @ (root.T @ targets), np.eye(self.clusters, self.clusters + 1)]).T
        left = (combinations @ columns.T).take(cells, axis=1)
        left -= (combinations @ on_basis.T) @ self._basis
        unexplained, scores = left[:-1], self._scores - precision * left[-1]

        leaning = (weighted[:, :moved] - pull @ on_basis[:, :moved]) @ root
        by_firm = group_sums(np.hstack([pull, leaning, weighted[:, moved:]]), self._firms, self._firms[-1] + 1).T
        explained, inside = by_firm[: -self.clusters], np.ascontiguousarray(by_firm[-self.clusters :])
        leverage = np.einsum("jf,jf->f", explained, explained) / np.maximum(inside.sum(axis=0), 1e-300)

        firms = self._firms.astype(np.int32).take(cells)
        noise = Noise(scores, precision, leverage, self._dependence, firms, self._linked)
        p = noise.test(unexplained.T, (unexplained * scores).T, inside.sum(axis=1), (inside > 0).sum(axis=1)).p
        return _with_t_test(p, self._weights, scores / self._weights, self._labels.take(cells))


def one_step_will_do(seats: Arrangement, regressors: list[str]) -> bool:
    """For a Poisson model whose table has these rows. An offset that moves needs a whole fit."""
    solution = seats.solution
    moving, cells = solution.parts_with(seats.firm_variables), crossed(seats.firms, seats.periods)
    effects = {f"| {name}": codes for name, codes in solution.effects.items()}
    levels = {name: int(codes.max()) + 1 for name, codes in effects.items()}
    columns = (effects[name] if name in effects else solution.regressors([name])[:, 0] for name in moving)
    return (
        set(moving) <= {*regressors, *effects}
        and sum(levels.values()) <= _MOST_LEVELS
        and _FIRMS_FOR_A_TERM * sum(levels.get(name, 1) for name in moving) <= seats.firms.max() + 1
        and all(constant_within(column, cells) for column in columns)  # none is crossed with a person's trait
        and seats.start is not solution
    )


def _links(seats: Arrangement) -> tuple[np.ndarray, Dependence]:
    """The rows of people who have spells at several firms, and their dependence."""
    spells = np.unique(crossed(seats.people, seats.firms), return_index=True)[1]
    linked = np.flatnonzero(np.bincount(seats.people[spells])[seats.people] > 1)
    if not len(linked):
        return linked, Dependence([seats.firms], len(seats.firms))
    return linked, Dependence([seats.firms[linked], pd.factorize(seats.people[linked])[0]], len(linked))


def _dummies(codes: np.ndarray) -> np.ndarray:
    return indicators(Grouping(pd.factorize(codes)[0]))


def _standardised(columns: np.ndarray) -> np.ndarray:
    varying = columns[:, np.ptp(columns, axis=0) > 0]
    return (varying - varying.mean(axis=0)) / varying.std(axis=0)


def _inverse_root(products: np.ndarray, size: float) -> np.ndarray:
    """R with R R' the inverse of `products`, but for the directions that are nothing beside `size`."""
    values, axes = np.linalg.eigh(products)
    kept = values > 1e-11 * size
    return axes[:, kept] / np.sqrt(values[kept])


def _with_t_test(p: np.ndarray, weights: np.ndarray, residuals: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The one-sample test on each cluster's residuals ignores the fit, and every dependence between rows."""
    scores = weights * residuals
    count, total, squares = (np.bincount(labels, values, len(p)) for values in (weights, scores, scores * residuals))
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = total / count
        t_p = 2 * stdtr(count - 1, -np.abs(mean) / np.sqrt((squares / count - mean**2) / (count - 1)))
    return np.array([p, np.where(np.isnan(p), np.nan, t_p)])
