"""Variances that allow for dependence within groups of rows, one way or two (Cameron, Gelbach and Miller 2011)."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

LEVEL = 0.05


def effective_number(variances: np.ndarray) -> np.ndarray:
    """(groups, columns) to (columns,): how many equal groups would give a total's variance as reliably."""
    return variances.sum(axis=0) ** 2 / np.einsum("gc,gc->c", variances, variances)


def gram(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """X' diag(weights) X, in blocks that stay in cache."""
    total = np.zeros((matrix.shape[1],) * 2)
    for start in range(0, len(matrix), 2048):
        block = matrix[start : start + 2048]
        total += (block.T * weights[start : start + 2048]) @ block
    return total


def crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Codes 0, 1, ... for the pairs of codes that occur, in sorted order."""
    keys = first.astype(np.int64) * (int(second.max()) + 1) + second
    possible, bits = int(keys.max()) + 1, len(keys).bit_length()
    if possible <= 4 * len(keys):
        occurs = np.zeros(possible, dtype=np.int32)
        occurs[keys] = 1
        return np.cumsum(occurs, dtype=np.int32).take(keys) - 1
    if possible.bit_length() + bits > 63:
        return np.unique(keys, return_inverse=True)[1]
    # Sorting keys that carry their row is several times faster than an argsort.
    packed = np.sort(keys << bits | np.arange(len(keys)))
    codes = np.empty(len(keys), dtype=np.int32)
    codes[packed & ((1 << bits) - 1)] = np.cumsum(np.diff(packed >> bits, prepend=-1) > 0, dtype=np.int32) - 1
    return codes


class Grouping:
    """A division of the rows into groups numbered 0, 1, ..."""

    def __init__(self, codes: np.ndarray) -> None:
        self.codes = codes.astype(np.int32)
        self.count = int(codes.max()) + 1

    @cached_property
    def _indicator(self) -> sparse.csc_array:
        rows = len(self.codes)
        return sparse.csc_array((np.ones(rows), self.codes, np.arange(rows + 1, dtype=np.int32)), (self.count, rows))

    def sums(self, values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """(rows, ...) to (groups, ...)."""
        indicator = self._indicator
        if weights is not None:
            indicator = sparse.csc_array((weights, indicator.indices, indicator.indptr), indicator.shape)
        return indicator @ values

    def count_among(self, rows: np.ndarray | None) -> int:
        """The groups that have one of the flagged rows; with None, all."""
        return self.count if rows is None else int(np.count_nonzero(np.bincount(self.codes[rows])))

    def products(
        self, values: np.ndarray, counted: np.ndarray | None = None, weights: np.ndarray | None = None
    ) -> np.ndarray:
        """(columns, columns): the variance of the column totals if groups are independent, with G / (G - 1)."""
        count = self.count_among(counted)
        if self.count == len(values):
            return gram(values, np.ones(len(values)) if weights is None else weights**2) * (count / max(count - 1, 1))
        sums = self.sums(values, weights)
        return sums.T @ sums * (count / max(count - 1, 1))


class Dependence:
    """Rows may be correlated if they share a firm or a person. With no grouping, each row is its own firm.

    A group counts towards G if it has one of the rows flagged in `counted`.
    """

    def __init__(self, groups: Sequence[np.ndarray], rows: int, counted: np.ndarray | None = None) -> None:
        self.firms = Grouping(groups[0] if groups else np.arange(rows))
        self.people = Grouping(groups[1]) if groups[1:] else None
        self._counted = counted

    @cached_property
    def _pairs(self) -> Grouping:
        """The rows of one person at one firm."""
        assert self.people is not None
        return Grouping(crossed(self.people.codes, self.firms.codes))

    def across(self, values: np.ndarray) -> np.ndarray:
        """(columns, columns): what people add, by linking rows at different firms."""
        if self.people is None:
            return np.zeros((values.shape[1],) * 2)
        return self.people.products(values, self._counted) - self._pairs.products(values, self._counted)

    def sandwiches(
        self, influence: np.ndarray, weights: np.ndarray | None = None
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """The clustered covariance of the column totals, which two ways can make negative; and each one-way one.

        `weights` (rows,) multiply the rows of `influence`.
        """
        one_way = [way.products(influence, self._counted, weights) for way in (self.firms, self.people) if way]
        if self.people is None:
            return one_way[0], one_way
        return one_way[0] + one_way[1] - self._pairs.products(influence, self._counted, weights), one_way

    def covariance(self, influence: np.ndarray) -> np.ndarray:
        """(columns, columns), with no negative variance."""
        return valid_covariance(*self.sandwiches(influence))


def valid_covariance(clustered: np.ndarray, one_way: Sequence[np.ndarray]) -> np.ndarray:
    """A variance that is not positive becomes the larger one-way variance, and the rest stay as they are.

    If some combination of the columns still has a negative variance, the correlations are drawn in until none has.
    """
    variances = np.diag(clustered)
    variances = np.where(variances > 0, variances, np.max([np.diag(each) for each in one_way], axis=0))
    spreads = np.sqrt(variances)
    scale = np.outer(spreads, spreads)
    correlations = np.divide(clustered, scale, out=np.zeros_like(scale), where=scale > 0)
    np.fill_diagonal(correlations, 1)
    sizes, axes = np.linalg.eigh(correlations)
    if sizes.min(initial=0) < -1e-12:
        correlations = (axes * np.maximum(sizes, 0)) @ axes.T
        correlations /= np.sqrt(np.outer(np.diag(correlations), np.diag(correlations)))
    return correlations * scale
