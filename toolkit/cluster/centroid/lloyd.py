"""Seeds and Lloyd's steps for many starts, at the precision of their table. A start is just its centres."""

import numpy as np

from toolkit.cluster.centroid.seeds import choose_centres
from toolkit.cluster.lanes import (
    TILE,
    WIDTH,
    add_product,
    below,
    if_below,
    load,
    lowest_bit,
    smaller,
    spread,
    store,
    total,
)
from toolkit.core.kernels import kernel

_MOST_PASSES = 300


@kernel(error_model="numpy")
def seed_rows(table: np.ndarray, columns: int, draws: np.ndarray, work: np.ndarray, rows: np.ndarray) -> None:
    """Fill `rows` (starts, k) by greedy k-means++. `work` is two lines like the table's."""
    for start in range(len(rows)):
        choose_centres(table, columns, columns, 1.0, start >= 0, draws[start], work, rows[start])


@kernel(error_model="numpy")
def lloyd(
    table: np.ndarray, starts: np.ndarray, tolerance: float, work: np.ndarray, sums: np.ndarray, errors: np.ndarray
) -> None:
    """Move each of `starts` (starts, k, columns) until a step gains less than `tolerance`; fill in its mean error.

    `work` ends with the last start's labels and squared errors as its two lines. `sums` is (k, 1 + columns).
    """
    _, k, d = starts.shape
    weights, zero = len(table) - 1, spread(0, table)
    for start in range(len(starts)):
        for i in range(work.shape[1]):
            work[0, i] = -1
        for c in range(k):
            for j in range(1 + d):
                sums[c, j] = 0
        errors[start] = np.inf
        for _ in range(_MOST_PASSES):
            error, moved = 0.0, False
            for first in range(0, table.shape[1] - WIDTH, TILE):
                least_a = least_b = spread(np.inf, table)
                label_a = label_b = zero
                for c in range(k):
                    a = b = zero
                    for j in range(d):
                        centre = spread(starts[start, c, j], table)
                        gap_a, gap_b = load(table, 1 + j, first) - centre, load(table, 1 + j, first + WIDTH) - centre
                        a, b = add_product(a, gap_a, gap_a), add_product(b, gap_b, gap_b)
                    label = spread(c, table)
                    label_a, label_b = if_below(a, least_a, label, label_a), if_below(b, least_b, label, label_b)
                    least_a, least_b = smaller(a, least_a), smaller(b, least_b)
                error += total(least_a * load(table, weights, first) + least_b * load(table, weights, first + WIDTH))
                was_a, was_b = load(work, 0, first), load(work, 0, first + WIDTH)
                changed = below(was_a, label_a) | below(label_a, was_a)
                changed |= (below(was_b, label_b) | below(label_b, was_b)) << WIDTH
                store(work, 1, first, label_a)
                store(work, 1, first + WIDTH, label_b)
                while changed:  # only the rows that move are added to the sums
                    row = np.uint64(first + lowest_bit(changed))
                    old, new, weight = int(work[0, row]), np.uint64(work[1, row]), np.float64(table[weights, row])
                    for j in range(1 + d):
                        sums[new, j] += weight * table[j, row]
                    if old >= 0:
                        for j in range(1 + d):
                            sums[old, j] -= weight * table[j, row]
                    work[0, row], changed, moved = new, changed & (changed - 1), True
                store(work, 1, first, least_a)
                store(work, 1, first + WIDTH, least_b)
            gain, errors[start] = errors[start] - error, error
            for c in range(k):
                if sums[c, 0] > 1e-12:  # a cluster that has emptied stays where it was
                    for j in range(d):
                        starts[start, c, j] = sums[c, 1 + j] / sums[c, 0]
            if not moved or gain <= tolerance * error:
                break
