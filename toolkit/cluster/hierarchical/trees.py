"""Merges as a tree: its identity, its fit to the distances, its standard order and its cuts."""

import numpy as np

from toolkit.cluster.hierarchical.blocks import TIE
from toolkit.cluster.lanes import inner
from toolkit.core.kernels import kernel


def fingerprint(merges: np.ndarray) -> int:
    """A hash of the tree's clusters, the same for any order of finding them."""
    return int(_describe(merges)[2].sum())


def standard_order(merges: np.ndarray) -> np.ndarray:
    """The merges in SciPy's linkage format: by rising cost, with the number of distinct rows in a fourth column.

    Merges of equal cost go smallest first, which keeps each after its parts, and then in an order fixed by their rows.
    """
    n = len(merges) + 1
    costs, sizes, keys = _describe(merges)
    rising = np.sort(costs)
    levels = np.cumsum(np.append(False, rising[1:] > rising[:-1] * (1 + TIE)))
    order = np.lexsort((keys, sizes, levels[np.searchsorted(rising, costs)]))
    renumbered = np.concatenate([np.arange(n), n + np.argsort(order)])
    parts = np.sort(renumbered[merges[order, :2].astype(np.intp)], axis=1)
    return np.column_stack([parts, rising, sizes[order]])


def cut(tree: np.ndarray, k: int) -> np.ndarray:
    """The node above each distinct row once k clusters are left. It counts merges, so tied heights still give k."""
    return cuts(tree, [k])[0]


def cuts(tree: np.ndarray, ks: list[int]) -> list[np.ndarray]:
    """The same for each of the rising `ks`."""
    n = len(tree) + 1
    nodes, above = np.unique(roots(tree[: n - ks[-1]], n), return_inverse=True)
    found = {ks[-1]: nodes}
    for k in range(ks[-1] - 1, ks[0] - 1, -1):
        a, b = tree[n - k - 1, :2]
        found[k] = nodes = np.where((nodes == a) | (nodes == b), 2 * n - k - 1, nodes)
    return [found[k][above] for k in ks]


def roots(merges: np.ndarray, n: int) -> np.ndarray:
    """The highest node above each of n rows, after these first merges."""
    above = np.arange(n + len(merges))
    above[merges[:, :2].astype(np.intp)] = n + np.arange(len(merges))[:, None]
    while not np.array_equal(higher := above[above], above):
        above = higher
    return above[:n]


def cut_is_tied(tree: np.ndarray, k: int) -> bool:
    """Whether the last merge made at k clusters costs the same as the first one not made."""
    return 1 < k <= len(tree) and bool(tree[1 - k, 2] <= tree[-k, 2] * (1 + TIE))


def ward_squares(points: np.ndarray, weights: np.ndarray) -> float:
    """The sum over pairs of rows of the squared distance, squared. It follows from moments, without the pairs."""
    deviations = points - np.average(points, axis=0, weights=weights)
    lengths = np.square(deviations).sum(axis=1)
    scatter = np.einsum("ij,ik->jk", deviations * weights[:, None], deviations)
    moments = weights.sum() * (weights * lengths**2).sum() + (weights * lengths).sum() ** 2
    return float(moments + 2 * np.square(scatter).sum())


@kernel()
def ward_explained(merges: np.ndarray, weights: np.ndarray) -> float:
    """The sum over pairs of d² - (d - c)², where d is the squared distance and c twice the cost of the pair's merge."""
    n = len(weights)
    mass, sse, explained = np.empty(2 * n - 1), np.zeros(2 * n - 1), 0.0
    for row in range(n):
        mass[row] = weights[row]
    for step in range(n - 1):
        a, b, rise = int(merges[step, 0]), int(merges[step, 1]), merges[step, 2]
        mass[n + step], sse[n + step] = mass[a] + mass[b], sse[a] + sse[b] + rise
        across = mass[b] * sse[a] + mass[a] * sse[b] + mass[n + step] * rise
        explained += 2 * rise * (2 * across - 2 * rise * mass[a] * mass[b])
    return explained


def average_explained(merges: np.ndarray, weights: np.ndarray) -> float:
    """`linkage_explained` for average linkage. Its heights are the mean distances, so no pair need be read."""
    mass, explained = weights.tolist(), 0.0
    for a, b, height in merges.tolist():
        mass.append(mass[int(a)] + mass[int(b)])
        explained += mass[int(a)] * mass[int(b)] * height**2
    return explained


@kernel()
def linkage_explained(merges: np.ndarray, weights: np.ndarray, distances: np.ndarray) -> float:
    """The sum over pairs of d² - (d - c)², where d is the distance and c the height of the pair's merge."""
    n = len(weights)
    # Lay the rows out so that those of each node are side by side.
    size, start, rows = np.ones(2 * n - 1, np.int64), np.zeros(2 * n - 1, np.int64), np.empty(n, np.int64)
    for step in range(n - 1):
        size[n + step] = size[int(merges[step, 0])] + size[int(merges[step, 1])]
    for step in range(n - 2, -1, -1):
        a, b = int(merges[step, 0]), int(merges[step, 1])
        start[a], start[b] = start[n + step], start[n + step] + size[a]
    for row in range(n):
        rows[start[row]] = row
    explained = 0.0
    for step in range(n - 1):
        a, b, height = int(merges[step, 0]), int(merges[step, 1]), merges[step, 2]
        if size[a] > size[b]:
            a, b = b, a
        for i in rows[start[a] : start[a] + size[a]]:
            across = 0.0
            for j in rows[start[b] : start[b] + size[b]]:
                across += weights[j] * (2 * distances[i, j] - height)
            explained += weights[i] * height * across
    return explained


@kernel()
def _describe(merges: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each merge's cost, never below that of its parts; its number of distinct rows; and a hash of those rows."""
    n = len(merges) + 1
    costs, sizes, keys = np.zeros(2 * n - 1), np.ones(2 * n - 1, np.int64), np.empty(2 * n - 1, np.uint64)
    for row in range(n):
        keys[row] = _scrambled(np.uint64(row + 1))
    for step in range(n - 1):
        a, b = int(merges[step, 0]), int(merges[step, 1])
        costs[n + step] = max(merges[step, 2], costs[a], costs[b])
        sizes[n + step], keys[n + step] = sizes[a] + sizes[b], keys[a] + keys[b]
    for node in range(n, 2 * n - 1):
        keys[node] = _scrambled(keys[node])
    return costs[n:], sizes[n:], keys[n:]


@inner
def _scrambled(key: np.uint64) -> np.uint64:
    """The mixing step of the SplitMix64 generator."""
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(31))
