"""The agglomeration kernel: nearest-neighbour chains on weighted rows, watching for ties.

Ward's method and the single, complete and average linkages can all merge any two clusters that are each other's
nearest, in any order, and arrive at the tree that always merging the closest pair gives (Murtagh 1983).
A tie goes to the cluster with the earliest row, as it does in a scan of the whole matrix. The usual chain gives it to
the link before, and then some trees, the best included, come from no row order at all.
"""

import numpy as np

from toolkit.cluster.geometry import squared_distances
from toolkit.core.kernels import kernel

METHODS = ("ward", "single", "complete", "average")
TIE = 1e-9  # costs this close, relatively, differ only by rounding

_WARD, _SINGLE, _COMPLETE = range(3)
_NONE = 1 << 62
_PAIRS_PER_CALL = 100_000_000


def agglomerate(state: np.ndarray, weights: np.ndarray, order: np.ndarray, method: str) -> tuple[np.ndarray, bool]:
    """The (rows - 1, 3) merges in the order found, and whether any of them was a choice between equals.

    `state` is the (columns, rows) coordinates for Ward and the distance matrix otherwise. `order` settles ties.
    A merge holds two nodes and its cost, which for Ward is the rise in the sum of squares. Merge i makes node rows + i.
    """
    n = len(weights)
    state, mass, nodes, ranks = state.copy(order="C"), weights.copy(), np.arange(n), np.argsort(order)
    merges, tied = np.empty((n - 1, 3)), False
    step = max(1, _PAIRS_PER_CALL // n)  # coming back to Python now and then lets Ctrl-C through
    for done in range(0, n - 1, step):
        tied |= _merge(state, mass, nodes, ranks, METHODS.index(method), merges, done, min(done + step, n - 1))
    return merges, tied


@kernel(error_model="numpy")
def _merge(
    state: np.ndarray,
    mass: np.ndarray,
    nodes: np.ndarray,
    ranks: np.ndarray,
    method: int,
    merges: np.ndarray,
    start: int,
    stop: int,
) -> bool:
    """Make merges `start` to `stop`. The clusters that remain are kept together at the front of each array.

    A cluster's rank is the position of its earliest row.
    """
    n = len(mass)
    costs, centre, chain = np.empty(n), np.empty(len(state)), np.zeros(n + 1, np.int64)
    inverse_mass, had_choice = np.empty(n), np.zeros(n, np.bool_)
    for i in range(n):
        inverse_mass[i] = 1 / mass[i]
    length, tied = 0, False
    for step in range(start, stop):
        active, length = n - step, max(length, 1)
        while True:
            tip = chain[length - 1]
            if method == _WARD:
                for j in range(len(state)):
                    centre[j] = state[j, tip]
                squared_distances(state, centre, active, costs)
                own = inverse_mass[tip]
                for i in range(active):
                    costs[i] /= inverse_mass[i] + own
            else:
                for i in range(active):
                    costs[i] = state[tip, i]
            costs[tip] = np.inf
            nearest, equals = _nearest(costs, ranks, active)
            had_choice[length - 1] = equals > 1
            for link in range(length - 2):
                if chain[link] == nearest:  # ties have led round in a circle, so this pair is as close as any
                    chain[0], chain[1], length, tied = nearest, tip, 2, True
                    break
            if length > 1 and nearest == chain[length - 2]:
                break
            chain[length] = nearest
            length += 1
        keep, drop = min(tip, nearest), max(tip, nearest)
        merges[step, 0], merges[step, 1], merges[step, 2] = nodes[keep], nodes[drop], costs[nearest]
        tied |= had_choice[length - 1] | had_choice[length - 2]
        length -= 2
        last = active - 1
        _join(state, method, keep, drop, last, mass[drop] / (mass[keep] + mass[drop]))
        mass[keep] += mass[drop]
        nodes[keep], inverse_mass[keep], ranks[keep] = n + step, 1 / mass[keep], min(ranks[keep], ranks[drop])
        mass[drop], nodes[drop], inverse_mass[drop], ranks[drop] = (
            mass[last],
            nodes[last],
            inverse_mass[last],
            ranks[last],
        )
        for link in range(length):
            if chain[link] == last:
                chain[link] = drop
        if length == 0:
            chain[0] = 0
    return tied


@kernel()
def _nearest(costs: np.ndarray, ranks: np.ndarray, count: int) -> tuple[int, int]:
    """The place of the earliest cluster among those of least cost, and how many those are."""
    # Floats that are not negative sort as their bits do, and the compiler vectorises a minimum only of integers.
    bits = costs.view(np.int64)
    least = bits[0]
    for i in range(count):
        least = min(least, bits[i])
    limit = np.int64(least).view(np.float64) * (1 + TIE)
    first, equals = _NONE, 0
    for i in range(count):
        rank_and_place = ranks[i] << 32 | i
        equals += costs[i] <= limit
        first = min(first, rank_and_place if costs[i] <= limit else _NONE)
    return first & 0xFFFFFFFF, equals


@kernel()
def _join(state: np.ndarray, method: int, keep: int, drop: int, last: int, share: float) -> None:
    """Put the merged cluster in place `keep`, and the last cluster in place `drop`, whose `share` it takes in."""
    if method == _WARD:
        for j in range(len(state)):
            state[j, keep] += share * (state[j, drop] - state[j, keep])
            state[j, drop] = state[j, last]
        return
    for i in range(last + 1):
        a, b = state[keep, i], state[drop, i]
        state[keep, i] = min(a, b) if method == _SINGLE else max(a, b) if method == _COMPLETE else a + share * (b - a)
    state[last, keep] = state[keep, last]
    for i in range(last + 1):
        state[drop, i] = state[last, i]
    state[keep, drop] = state[keep, last]
    for i in range(last):
        state[i, keep], state[i, drop] = state[keep, i], state[drop, i]
