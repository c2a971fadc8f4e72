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


@kernel()
def average_explained(merges: np.ndarray, weights: np.ndarray) -> float:
    """`linkage_explained` for average linkage. Its heights are the mean distances, so no pair need be read."""
    n = len(weights)
    mass, explained = np.empty(2 * n - 1), 0.0
    for row in range(n):
        mass[row] = weights[row]
    for step in range(n - 1):
        a, b = int(merges[step, 0]), int(merges[step, 1])
        mass[n + step] = mass[a] + mass[b]
        explained += mass[a] * mass[b] * merges[step, 2] ** 2
    return explained


def linkage_explained(merges: np.ndarray, weights: np.ndarray, distances: np.ndarray) -> float:
    """The sum over pairs of d² - (d - c)², where d is the distance and c the height of the pair's merge."""
    return float(2 * _products(merges, weights, distances, *_laid_out(merges)) - average_explained(merges, weights))


def leaf_order(merges: np.ndarray) -> np.ndarray:
    return np.asarray(_laid_out(merges)[0])


@kernel()
def _laid_out(merges: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The rows with those of each node side by side, its larger part first; and each node's start, size and parent."""
    n = len(merges) + 1
    size, start, parent = np.ones(2 * n - 1, np.int64), np.zeros(2 * n - 1, np.int64), np.zeros(2 * n - 1, np.int64)
    for step in range(n - 1):
        size[n + step] = size[int(merges[step, 0])] + size[int(merges[step, 1])]
    for step in range(n - 2, -1, -1):
        a, b = int(merges[step, 0]), int(merges[step, 1])
        a, b = (b, a) if size[a] < size[b] else (a, b)
        start[a], start[b], parent[a], parent[b] = start[n + step], start[n + step] + size[a], n + step, n + step
    rows = np.zeros(n, np.int64)
    for row in range(n):
        rows[start[row]] = row
    return rows, start, size, parent


@kernel(fastmath={"contract"})
def _products(
    merges: np.ndarray,
    weights: np.ndarray,
    distances: np.ndarray,
    rows: np.ndarray,
    start: np.ndarray,
    size: np.ndarray,
    parent: np.ndarray,
) -> float:
    """The sum over pairs of d c, reading each line of the matrix once and in one piece.

    The lines are added up in the order of the leaves. What a row's sum gains between the start of a merge's first
    part and that of its second is the row's distance to the first.
    """
    n = len(weights)
    running, products = np.zeros(n), 0.0
    for place in range(n):
        row = node = rows[place]
        while node < 2 * n - 2 and start[node] == place:
            above, across = parent[node], 0.0
            is_first = start[above] == place
            for other in range(place + is_first * size[node], start[above] + size[above]):
                across += weights[rows[other]] * running[rows[other]]
            products += merges[above - n, 2] * (-across if is_first else across)
            node = above
        weight = weights[row]
        for other in range(n):
            running[other] += weight * distances[row, other]
    return products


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
