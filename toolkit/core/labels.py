"""Numbering, comparing and matching cluster labels."""

from math import comb
from typing import Any

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError
from toolkit.core.rows import aligned_codes, paired

_LEAST_OVERLAP = 0.25  # clusters that share less are different clusters, even if each is the other's nearest


def number_by_size(labels: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The same partition numbered from 1, heaviest cluster first. Equal clusters go in order of appearance."""
    codes = pd.factorize(labels)[0]
    order = np.argsort(-np.bincount(codes, weights), kind="stable")
    return np.argsort(order)[codes] + 1


def contingency(first: np.ndarray, second: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The weight of rows at each pair of non-negative integer labels."""
    shape = int(first.max()) + 1, int(second.max()) + 1
    cells = first.astype(np.intp) * shape[1] + second
    return np.bincount(cells, weights, minlength=shape[0] * shape[1]).reshape(shape).astype(float)


def table_nmi(table: np.ndarray) -> float:
    """Mutual information over the geometric mean of the entropies (Strehl and Ghosh 2002)."""
    first, second, joint = _entropy(table.sum(axis=1)), _entropy(table.sum(axis=0)), _entropy(table)
    if first == 0 or second == 0:
        return float(first == second)
    return float(np.clip((first + second - joint) / np.sqrt(first * second), 0, 1))


def nmi(first: Any, second: Any) -> float:
    """Normalised mutual information of two labellings: 0 if unrelated, 1 if they are the same partition.

    Parameters
    ----------
    first, second : Series or array
        A label for each row. Two Series are matched by their index.

    Returns
    -------
    float

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.nmi([1, 1, 2, 2], ["b", "b", "a", "a"])
    1.0
    """
    return table_nmi(contingency(*_paired_codes(first, second)))


def adjusted_rand(first: Any, second: Any) -> float:
    """Hubert and Arabie's adjusted Rand index: about 0 by chance, 1 for the same partition.

    Parameters
    ----------
    first, second : Series or array
        A label for each row. Two Series are matched by their index.

    Returns
    -------
    float

    Examples
    --------
    >>> import toolkit as tk
    >>> round(tk.adjusted_rand([1, 1, 2, 2], [1, 1, 2, 3]), 2)
    0.57
    """
    # scikit-learn has this, but importing it would take a tenth of a quick run.
    ours, theirs = _paired_codes(first, second)
    in_first, in_second, in_both = map(_pairs_within, (ours, theirs, ours * (theirs.max() + 1) + theirs))
    pairs = comb(len(ours), 2)
    reach = pairs * (in_first + in_second) - 2 * in_first * in_second
    return 2 * (pairs * in_both - in_first * in_second) / reach if reach else 1.0


def jaccard_table(first: np.ndarray, second: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """For each pair of non-negative integer labels, the rows in both clusters over the rows in either."""
    shared = contingency(first, second, weights)
    return shared / np.maximum(shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared, 1)


def match_clusters(labels: np.ndarray, reference: np.ndarray) -> dict[int, int]:
    """Each cluster's partner in `reference`, if it has one, under the greatest total Jaccard overlap."""
    from scipy.optimize import linear_sum_assignment

    overlap = jaccard_table(labels, reference)
    overlap[overlap < _LEAST_OVERLAP] = 0
    own, partner = linear_sum_assignment(overlap, maximize=True)
    return {int(a): int(b) for a, b in zip(own, partner, strict=True) if overlap[a, b] > 0}


def _paired_codes(first: Any, second: Any) -> tuple[np.ndarray, np.ndarray]:
    index = first.index if isinstance(first, pd.Series | pd.DataFrame) else pd.RangeIndex(np.size(first))
    if index.empty:
        raise InputError("The labellings are empty. Give a label for each row.")
    return (
        aligned_codes(first, index, "the first labelling"),
        aligned_codes(paired(second, first), index, "the second labelling"),
    )


def _pairs_within(codes: np.ndarray) -> int:
    sizes = np.unique(codes, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2


def _entropy(weights: np.ndarray) -> float:
    shares = weights[weights > 0]
    shares = shares / shares.sum()
    return float(-(shares * np.log(shares)).sum())
