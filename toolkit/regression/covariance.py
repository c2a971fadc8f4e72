"""Variances that allow for dependence within groups of rows, one way or two (Cameron, Gelbach and Miller 2011)."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

LEVEL = 0.05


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
    """Rows may be correlated if they share a firm or a person. With no grouping, each row is its own firm."""

    def __init__(self, groups: Sequence[np.ndarray], rows: int) -> None:
        self.firms = Grouping(groups[0] if groups else np.arange(rows))
        self.people = Grouping(groups[1]) if groups[1:] else None

    @cached_property
    def _pairs(self) -> Grouping:
        """The rows of one person at one firm."""
        assert self.people is not None
        cells = self.firms.codes.astype(np.int64) * self.people.count + self.people.codes
        return Grouping(np.unique(cells, return_inverse=True)[1])

    def across(self, values: np.ndarray) -> np.ndarray:
        """(columns, columns): what people add, by linking rows at different firms."""
        if self.people is None:
            return np.zeros((values.shape[1],) * 2)
        return self.people.products(values) - self._pairs.products(values)

    def variances(self, influence: np.ndarray) -> np.ndarray:
        """(columns,) variances of the column totals. Where the two-way sum is not positive, the one-way sum."""
        one_way = np.diag(self.firms.products(influence))
        two_way = one_way + np.diag(self.across(influence))
        return np.where(two_way > 0, two_way, one_way)
