"""Euclidean arithmetic on weighted rows, shared by Ward, k-means and the indices."""

import numpy as np

from toolkit.core.errors import InputError
from toolkit.core.kernels import kernel

_UNROLL = 4  # columns that `squared_distances` takes in one pass


def centred(values: np.ndarray) -> np.ndarray:
    """(rows, columns) coordinates near the origin, with columns of zeros added to suit `squared_distances`."""
    if np.abs(values).max() > 1e60:
        raise InputError("The data holds values beyond 1e60, too large to square and sum. Rescale it with zscore.")
    rows, columns = values.shape
    points = np.zeros((rows, -(-columns // _UNROLL) * _UNROLL))
    # An outlier would drag the mean, and the other rows' last digits with it.
    points[:, :columns] = values - np.partition(values, rows // 2, axis=0)[rows // 2]
    return points


@kernel(fastmath={"contract"})
def squared_distances(columns: np.ndarray, point: np.ndarray, count: int, out: np.ndarray) -> None:
    """Fill `out[:count]` with the distances from `point` to the first rows of `columns`, a transposed `centred`.

    Differences are taken directly: expanding the square into a matrix product would lose the ties.
    """
    for j in range(0, len(columns), _UNROLL):
        p, q, r, s = point[j], point[j + 1], point[j + 2], point[j + 3]
        for i in range(count):
            a, b, c, d = columns[j, i] - p, columns[j + 1, i] - q, columns[j + 2, i] - r, columns[j + 3, i] - s
            out[i] = (out[i] if j else 0.0) + a * a + b * b + c * c + d * d


def cluster_means(values: np.ndarray, weights: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The (clusters, columns) weighted means, for `codes` that run 0, 1, ... without a gap."""
    # Taken about one of its members, the mean of a cluster of equal rows is exact, and its sum of squares is 0.
    members = np.empty(codes.max() + 1, np.intp)
    members[codes] = np.arange(len(codes))
    offsets = values - values[members[codes]]
    sums = np.column_stack([np.bincount(codes, weights * column) for column in offsets.T])
    return values[members] + sums / np.bincount(codes, weights)[:, None]


def squared_errors(values: np.ndarray, weights: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each row's squared distance from the mean of its cluster."""
    return np.square(values - cluster_means(values, weights, codes)[codes]).sum(axis=1)


def sum_of_squares(values: np.ndarray, weights: np.ndarray, codes: np.ndarray | None = None) -> float:
    """The sum of squares within clusters; without `codes`, about the mean of all rows."""
    codes = np.zeros(len(values), np.intp) if codes is None else codes
    return float((weights * squared_errors(values, weights, codes)).sum())


def coreset(
    points: np.ndarray, weights: np.ndarray, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """At most `size` rows, and the weights with which they stand for all (Bachem, Lucic and Krause 2018).

    Half are drawn by weight, and half by weight times squared distance from the mean, so that far rows are not missed.
    """
    spread = weights * np.square(points - np.average(points, axis=0, weights=weights)).sum(axis=1)
    share = weights / weights.sum() + spread / (spread.sum() or 1)
    certain = share * size >= share.sum()
    for _ in range(3):  # what the certain rows cannot use goes to the others
        probability = np.where(certain, 1, np.minimum(share * (size - certain.sum()) / share[~certain].sum(), 1))
        certain = probability == 1
    # Even steps along the sorted rows cover them better than independent draws.
    rows = np.flatnonzero(np.diff(np.floor(np.cumsum(probability) + rng.random()), prepend=0))
    return rows, weights[rows] / probability[rows]
