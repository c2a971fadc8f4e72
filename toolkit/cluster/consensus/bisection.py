"""Balanced cuts of a small dense graph, by the recursive bisection of METIS (Karypis and Kumar 1998).

Each bisection grows one side from a random vertex and refines it by Fiduccia and Mattheyses' moves. METIS itself
draws different random numbers in its 32-bit and 64-bit builds, so its cuts follow the install. Here the draws are
given and the arithmetic is on whole numbers, so the cuts are the same everywhere.
"""

import numpy as np

from toolkit.cluster.lanes import inner
from toolkit.core.kernels import kernel

_RESOLUTION = 2**30  # of an edge's weight, as a share of the heaviest
_PATIENCE = 25  # moves past the best cut so far, before a pass of refinement gives up


def balanced_cuts(
    similarity: np.ndarray, sizes: np.ndarray, k: int, draws: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (starts, vertices) parts, numbered in order of appearance, and the weight that each start cuts.

    `sizes` is (starts, vertices), what each start balances. `draws` is (starts, k - 1, vertices + 1) uniform numbers.
    """
    edges = np.where(np.eye(len(similarity), dtype=bool), 0, similarity)
    edges = np.ceil(edges * (_RESOLUTION / (edges.max() or 1))).astype(np.int64)
    parts, cut = np.zeros(sizes.shape, np.int64), np.zeros(len(sizes), np.int64)
    _recurse(edges, sizes, draws, parts, cut, np.empty((5, len(edges)), np.int64))
    first = (parts[:, :, None] == np.arange(k)).argmax(axis=1)
    return np.take_along_axis(first.argsort(axis=1).argsort(axis=1), parts, axis=1), cut


@kernel()
def _recurse(
    edges: np.ndarray, sizes: np.ndarray, draws: np.ndarray, parts: np.ndarray, cut: np.ndarray, work: np.ndarray
) -> None:
    k, members, side = draws.shape[1] + 1, work[0], work[1]
    span = work[4]  # how many of the final parts each present one stands for
    for start in range(len(parts)):
        span[0], split = k, 0
        for part in range(k):
            while span[part] > 1:
                count = 0
                for vertex in range(len(edges)):
                    members[count] = vertex
                    count += parts[start, vertex] == part
                left, right = span[part] // 2, span[part] - span[part] // 2
                greedy = start % 4 < 2
                cut[start] += _bisect(edges, sizes[start], count, left, right, draws[start, split], greedy, work)
                for i in range(count):
                    parts[start, members[i]] += left * side[i]
                span[part], span[part + left], split = left, right, split + 1


@inner
def _bisect(
    edges: np.ndarray,
    sizes: np.ndarray,
    count: int,
    left: int,
    right: int,
    draws: np.ndarray,
    greedy: bool,
    work: np.ndarray,
) -> int:
    """Give the first `count` members a side, 0 or 1, in the ratio of `left` to `right`. Returns the weight cut."""
    members, side, gain, moved_at = work[0], work[1], work[2], work[3]
    total = 0
    for i in range(count):
        side[i], gain[i], total = 1, 0, total + sizes[members[i]]
        for j in range(count):
            gain[i] -= edges[members[i], members[j]]
    # How much heavier side 0 is than it should be, times the number of parts.
    excess, on_left, cut, parts = -total * left, 0, 0, left + right

    while on_left < count - right:
        chosen, highest = 0, -np.inf
        for i in range(count):
            appeal = gain[i] + draws[members[i]] if greedy and on_left > 0 else draws[members[i]]
            if side[i] == 1 and appeal > highest:
                chosen, highest = i, appeal
        step = parts * sizes[members[chosen]]
        if on_left >= left and 2 * excess + step > 0:
            break
        excess, on_left, cut = excess + step, on_left + 1, cut - _move(edges, count, chosen, work)

    # METIS lets a lighter cut add a twentieth of the weight, or two vertices, to the imbalance. Here that varies,
    # from nothing in a third of the bisections to twice as much.
    allowed = abs(excess) + int(max(0, 3 * draws[-1] - 1) * parts * min(total / 20, 2 * total / count))
    improved = True
    while improved:
        for i in range(count):
            moved_at[i] = count
        kept, best = 0, (cut, excess, on_left)
        for move in range(count):
            heavier, chosen = 0 if excess > 0 else 1, -1
            for i in range(count):
                if side[i] == heavier and moved_at[i] == count and (chosen < 0 or gain[i] > gain[chosen]):
                    chosen = i
            if chosen < 0 or move - kept > _PATIENCE:
                break
            direction, moved_at[chosen] = 2 * heavier - 1, move
            excess, on_left = excess + direction * parts * sizes[members[chosen]], on_left + direction
            cut -= _move(edges, count, chosen, work)
            lighter = cut < best[0] and abs(excess) <= allowed
            if (lighter or (cut == best[0] and abs(excess) < abs(best[1]))) and left <= on_left <= count - right:
                kept, best = move + 1, (cut, excess, on_left)
        for i in range(count):
            if kept <= moved_at[i] < count:
                _move(edges, count, i, work)
        (cut, excess, on_left), improved = best, kept > 0
    return cut


@inner
def _move(edges: np.ndarray, count: int, chosen: int, work: np.ndarray) -> int:
    """Put a member on the other side, and return by how much that lightens the cut."""
    gained, side, vertex = work[2, chosen], 1 - work[1, chosen], work[0, chosen]
    for i in range(count):
        edge = 2 * edges[vertex, work[0, i]]
        work[2, i] += -edge if work[1, i] == side else edge
    work[1, chosen], work[2, chosen] = side, -gained
    return gained
