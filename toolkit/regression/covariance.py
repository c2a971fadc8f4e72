"""Variances that allow for dependence within groups of rows, one way or two (Cameron, Gelbach and Miller 2011)."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse


def effective_number(variances: np.ndarray) -> np.ndarray:
    """(groups, columns) to (columns,): how many equal groups would give a total's variance as reliably."""
    return variances.sum(axis=0) ** 2 / (variances**2).sum(axis=0)


class Grouping:
    """A division of the rows into groups numbered 0, 1, ..."""

    def __init__(self, codes: np.ndarray) -> None:
        self.codes = codes.astype(np.int32)
        self.count = int(codes.max()) + 1
        self._indicator = sparse.csc_array(
            (np.ones(len(codes)), self.codes, np.arange(len(codes) + 1, dtype=np.int32)), (self.count, len(codes))
        )

    def sums(self, values: np.ndarray) -> np.ndarray:
        """(rows, ...) to (groups, ...)."""
        return self._indicator @ values

    def products(self, values: np.ndarray) -> np.ndarray:
        """(columns, columns): the variance of the column totals if groups are independent, with G / (G - 1)."""
        sums = self.sums(values)
        return sums.T @ sums * (self.count / max(self.count - 1, 1))


class Dependence:
    """Rows may be correlated if they share a group of either grouping. With no grouping, each row stands alone."""

    def __init__(self, groups: Sequence[np.ndarray], rows: int) -> None:
        ways = sorted(map(Grouping, groups or [np.arange(rows)]), key=lambda way: way.count)
        self.coarse = ways[0]  # the grouping with fewer groups, which limits what can be known: the firms
        self.crossed = None
        if len(ways) == 2:
            cells = ways[0].codes.astype(np.int64) * ways[1].count + ways[1].codes
            self.crossed = ways[1], Grouping(np.unique(cells, return_inverse=True)[1])

    def across(self, values: np.ndarray) -> np.ndarray:
        """(columns, columns): what the second grouping adds, by linking rows in different coarse groups."""
        if self.crossed is None:
            return np.zeros((values.shape[1],) * 2)
        fine, cells = self.crossed
        return fine.products(values) - cells.products(values)

    def variances(self, influence: np.ndarray) -> np.ndarray:
        """(columns,) variances of the column totals. Where the two-way sum is not positive, the one-way sum."""
        one_way = np.diag(self.coarse.products(influence))
        two_way = one_way + np.diag(self.across(influence))
        return np.where(two_way > 0, two_way, one_way)
