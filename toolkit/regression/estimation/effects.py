"""Absorbed effects: weighted least squares on dummies that are never formed.

With dummies Z and weights W, everything rests on solving Z'WZ x = b. The block of the effect with the most levels is
diagonal, so that effect is eliminated exactly. What is left, a Schur complement with a row for each level of the other
effects, is solved by conjugate gradients. Its steps read one number for each pair of levels that meet, not the rows.

When few people move between firms, the steps are many. But the Schur complement is then sparse, so it is formed; and if
the steps go on, it is close to a forest or a chain, so it is factorised, and the factor guides the steps.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import solve

from toolkit.regression.covariance import Grouping, crossed

# Effects overlap (each spans the intercept), so the system is singular. This share of the diagonal keeps rounding
# error from growing in the directions that change no row.
_RIDGE = 1e-12
_MOST_STEPS = 50_000
_FORM_AFTER, _FACTORISE_AFTER, _RENEW_AFTER = 20, 100, 40  # steps
_MOST_PRODUCTS = 100  # for each row, in forming the Schur complement
_MOST_FILL = 10  # the size of its factor over its own
_BLOCK = 32_768  # rows
_MOST_EXACT = 1_500  # levels for which it is inverted whole


class Effects:
    """The dummies of one or more effects, side by side, the effect with the most levels first."""

    def __init__(self, codes: Sequence[np.ndarray]) -> None:
        groupings = [Grouping(each) for each in codes]
        self.order = sorted(range(len(codes)), key=lambda j: -groupings[j].count)  # positions in `codes`
        self.groupings = [groupings[j] for j in self.order]
        self.starts = np.cumsum([0, *(each.count for each in self.groupings)], dtype=np.int32)
        self.count, self.rows = int(self.starts[-1]), len(codes[0])
        self.positions = np.column_stack([each.codes for each in self.groupings]) + self.starts[:-1]  # (rows, effects)
        self._dummies = self._weighted(np.ones(self.rows))

    def sums(self, values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Z'W values: (rows, ...) to (levels, ...)."""
        return (self._dummies if weights is None else self._weighted(weights)).T @ values

    def spread(self, coefficients: np.ndarray) -> np.ndarray:
        """Z coefficients: (levels, ...) to (rows, ...)."""
        return self._dummies @ coefficients

    def add_spread(self, values: np.ndarray, coefficients: np.ndarray) -> None:
        """`values += spread(coefficients)`, with no second array of that size."""
        if values.ndim == 1 or self.rows <= _BLOCK:
            values += self.spread(coefficients)
            return
        for start in range(0, self.rows, _BLOCK):
            values[start : start + _BLOCK] += self._dummies[start : start + _BLOCK] @ coefficients

    def singletons(self, live: np.ndarray) -> np.ndarray:
        """(rows,) flags: the live rows that are alone in a level, once other such rows are set aside."""
        alone = np.zeros(self.rows, dtype=bool)
        sizes = self.sums(live.astype(float))
        # Where a level has one row left, the sum of its rows' numbers says which.
        numbers = self.sums(np.arange(self.rows) * live.astype(float))
        levels = np.flatnonzero(sizes == 1)
        while len(levels):
            rows = np.unique(numbers[levels].astype(np.intp))
            alone[rows], touched = True, self.positions[rows]
            np.subtract.at(sizes, touched, 1)
            np.subtract.at(numbers, touched, np.broadcast_to(rows[:, None], touched.shape))
            levels = touched[sizes[touched] == 1]
        return alone

    def separated(self, above_floor: np.ndarray) -> np.ndarray:
        """(rows,) flags for the rows that one effect, or the two largest together, can push down alone."""
        separated = self.spread((self.sums(above_floor.astype(float)) == 0).astype(float)) > 0
        if len(self.groupings) == 1 or (above_floor | separated).all():
            return separated
        from scipy.sparse.csgraph import connected_components

        # Raise a level of one effect by u and lower one of the other by v. Every row asks for u <= v, and a row above
        # the floor for v <= u too. Only a cycle of such demands keeps a row from falling.
        demands = [self.meetings(0, 1, rows.astype(float)) > 0 for rows in (~separated, above_floor)]
        graph = sparse.block_array([[None, demands[0]], [demands[1].T, None]], format="csr")
        cycles = connected_components(graph, connection="strong")[1]
        return separated | (cycles[self.positions[:, 0]] != cycles[self.positions[:, 1]])

    def meetings(self, first: int, second: int, weights: np.ndarray) -> sparse.csr_array:
        """The weight of the rows in each pair of levels of two effects."""
        cells, indices, pointers = self._cells[first, second]
        shape = self.groupings[first].count, self.groupings[second].count
        return sparse.csr_array((cells.sums(weights), indices, pointers), shape)

    @cached_property
    def _cells(self) -> dict[tuple[int, int], tuple[Grouping, np.ndarray, np.ndarray]]:
        found = {}
        for (i, first), (j, second) in combinations(enumerate(self.groupings), 2):
            cells = Grouping(crossed(first.codes, second.codes))
            row = np.empty(cells.count, dtype=np.intp)
            row[cells.codes] = np.arange(self.rows)
            pointers = np.cumsum(np.bincount(first.codes[row] + 1, minlength=first.count + 1), dtype=np.int32)
            found[i, j] = cells, second.codes[row], pointers
        return found

    def _weighted(self, weights: np.ndarray) -> sparse.csr_array:
        width = len(self.groupings)
        pointers = np.arange(0, self.rows * width + 1, width, dtype=np.int32)
        return sparse.csr_array((np.repeat(weights, width), self.positions.ravel(), pointers), (self.rows, self.count))


class Absorber:
    """Solves Z'WZ x = b for one set of weights. A level of no weight gets 0.

    `sound` turns false once the system has proved not to be positive, or a solution has not been reached. An absorber
    that follows a `previous` one, for similar weights, starts with what that one learnt and with its factor.
    """

    def __init__(self, effects: Effects, weights: np.ndarray, previous: "Absorber | None" = None) -> None:
        self.effects, self.weights = effects, weights
        self._slow: bool = previous is not None and previous._slow
        self._factor: Any = previous and previous._factor
        self._may_factorise: bool = previous is None or previous._may_factorise or previous._factor is not None
        totals, self._split = effects.sums(weights), effects.starts[1]
        self.sound = bool(totals.min() >= 0)
        self._first, self._totals = _inverse(totals[: self._split])[:, None], totals[self._split :]
        others = range(1, len(effects.groupings))
        if not others:
            return
        self._cross = sparse.hstack([effects.meetings(0, j, weights) for j in others], format="csr")
        self._among = sparse.diags_array(self._totals * (1 + _RIDGE), format="csr")
        if len(others) > 1:
            pairs = {(i, j): effects.meetings(i, j, weights) for i, j in combinations(others, 2)}
            pairs |= {(j, i): block.T for (i, j), block in pairs.items()}
            self._among += sparse.block_array([[pairs.get((i, j)) for j in others] for i in others], format="csr")
        squares = sparse.csr_array((self._cross.data**2, self._cross.indices, self._cross.indptr), self._cross.shape)
        diagonal = self._totals - squares.T @ self._first[:, 0]
        self._jacobi = _inverse(np.maximum(diagonal, 1e-6 * self._totals))[:, None]

    def size(self, sums: np.ndarray) -> np.ndarray:
        """(c,): the square of each column of `sums`, on the scale on which `solve` measures its residual."""
        return np.append(self._first, _inverse(self._totals)) @ np.square(sums)

    def solve(
        self, sums: np.ndarray, enough: np.ndarray, start: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """x for each column of `sums` (levels, c), and b - Z'WZ x. `enough` (c,) bounds that residual's square."""
        first, left = sums[: self._split] * self._first, np.zeros(sums.shape)
        if not len(self._totals):
            return first, left
        residual = sums[self._split :] - self._cross.T @ first
        others = np.zeros(residual.shape) if start is None else start[self._split :].copy()
        if start is not None:
            residual -= self._reduced(others)
        self._descend(others, residual, enough)
        left[self._split :] = residual + _RIDGE * self._totals[:, None] * others
        return np.vstack([first - self._cross @ others * self._first, others]), left

    def explained(self, groups: Grouping) -> np.ndarray:
        """(groups,): the weighted sum of squares of each group's indicator that the effects explain.

        It is exact for the largest effect, and for the rest if they have up to _MOST_EXACT levels. Beyond that, their
        levels are taken one at a time.
        """
        effects, width = self.effects, len(self.effects.groupings)
        places = np.repeat(groups.codes, width), effects.positions.ravel()
        shared = sparse.csr_array((np.repeat(self.weights, width), places), (groups.count, effects.count))
        first = shared[:, : self._split]
        explained = first.power(2) @ self._first[:, 0]
        if not len(self._totals):
            return explained
        others = shared[:, self._split :] - first.multiply(self._first.T).tocsr() @ self._cross
        if len(self._totals) > _MOST_EXACT:
            return explained + others.power(2) @ self._jacobi[:, 0]
        reduced = self._schur_complement().toarray() + np.diag(1e-10 * self._totals + (self._totals == 0))
        scale = np.sqrt(self._totals + (self._totals == 0))
        pull = others.toarray() / scale
        return explained + (solve(reduced / np.outer(scale, scale), pull.T, assume_a="sym").T * pull).sum(axis=1)

    def _descend(self, solution: np.ndarray, residual: np.ndarray, enough: np.ndarray) -> None:
        """Preconditioned conjugate gradients, in place, on the columns that are not yet solved."""
        active = np.arange(solution.shape[1])
        x, r, direction = solution, residual, self._preconditioned(residual)
        size = np.einsum("lc,lc->c", r, direction)
        for step in range(_MOST_STEPS):
            if not (going := size > enough[active]).all():
                solution[:, active], residual[:, active] = x, r
                x, r, direction = (np.compress(going, each, axis=1) for each in (x, r, direction))
                active, size = active[going], size[going]
                if not len(active):
                    return
            self._slow |= step == _FORM_AFTER
            if step == (_FACTORISE_AFTER if self._factor is None else _RENEW_AFTER) and self._factorise():
                direction = self._preconditioned(r)
                size = np.einsum("lc,lc->c", r, direction)
            moved = self._reduced(direction)
            if ((curvature := np.einsum("lc,lc->c", direction, moved)) <= 0).any():
                break
            x += size / curvature * direction
            r -= size / curvature * moved
            scaled, before = self._preconditioned(r), size
            size = np.einsum("lc,lc->c", r, scaled)
            direction *= size / before
            direction += scaled
        solution[:, active], residual[:, active], self.sound = x, r, False

    def _preconditioned(self, residual: np.ndarray) -> np.ndarray:
        return residual * self._jacobi if self._factor is None else np.ascontiguousarray(self._factor.solve(residual))

    def _factorise(self) -> bool:
        """Try once. An incomplete factorisation bounds the work, and is kept only if it turns out to be complete."""
        if not self._may_factorise or self._formed is None:
            return False
        from scipy.sparse.linalg import spilu

        self._may_factorise = False
        matrix = (self._formed + sparse.diags_array(1e-9 * self._totals + (self._totals == 0))).tocsc()
        symmetric = {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
        try:
            factor = spilu(matrix, drop_tol=0, fill_factor=_MOST_FILL, **symmetric)
        except RuntimeError:  # a pivot of zero
            return False
        trial = matrix @ np.cos(np.arange(matrix.shape[0]))
        if complete := bool(np.abs(matrix @ factor.solve(trial) - trial).max() < 1e-8 * np.abs(trial).max()):
            self._factor = factor
        return complete

    def _reduced(self, values: np.ndarray) -> np.ndarray:
        """The Schur complement times `values`."""
        if self._slow and self._formed is not None:
            return self._formed @ values
        return self._among @ values - self._cross.T @ (self._cross @ values * self._first)

    @cached_property
    def _formed(self) -> sparse.csr_array | None:
        """The Schur complement, if it is cheaper to apply than its factors."""
        if np.square(np.diff(self._cross.indptr), dtype=float).sum() > _MOST_PRODUCTS * self.effects.rows:
            return None
        formed = self._schur_complement()
        return formed if formed.nnz < 2 * self._cross.nnz + self._among.nnz else None

    def _schur_complement(self) -> sparse.csr_array:
        cross = self._cross
        scaled = cross.data * np.repeat(self._first[:, 0], np.diff(cross.indptr))
        return self._among - cross.T.tocsr() @ sparse.csr_array((scaled, cross.indices, cross.indptr), cross.shape)


def _inverse(values: np.ndarray) -> np.ndarray:
    return np.divide(1, values, out=np.zeros(len(values)), where=values > 1e-300)
