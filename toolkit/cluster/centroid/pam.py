"""The k-medoids kernel: PAM's swaps on weighted rows, priced as in FasterPAM (Schubert and Rousseeuw 2021).

One pass over the rows prices a candidate's swap with every medoid. Here a block of candidates shares the pass, which
vectorises, and the block's best swap is made at once. A start ends, as PAM does, when no single swap gains.
"""

import numpy as np

from toolkit.cluster.centroid.restarts import draw_seeds
from toolkit.core.kernels import kernel

_BLOCK = 32
_GAIN = 1e-12  # of the cost: a swap must gain more than rounding could


@kernel()
def run_start(
    distances: np.ndarray, weights: np.ndarray, ks: np.ndarray, draws: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """The cost that one start reaches for each of the rising `ks`; fills `labels` (ks, rows) with each row's medoid."""
    n = len(weights)
    nearest, is_seed, seeds = np.full(n, np.inf), np.zeros(n, np.bool_), np.empty(ks[-1], np.int64)
    for centre in range(ks[-1]):
        seed = draw_seeds(weights, nearest, is_seed, draws[centre])[0]
        seeds[centre], is_seed[seed] = seed, True
        for i in range(n):
            nearest[i] = min(nearest[i], distances[seed, i])
    costs = np.empty(len(ks))
    for position, k in enumerate(ks):
        costs[position] = _swap(distances, weights, seeds[:k].copy(), labels[position])
    return costs


@kernel()
def _swap(distances: np.ndarray, weights: np.ndarray, medoids: np.ndarray, labels: np.ndarray) -> float:
    n = len(weights)
    owner, nearest, second = np.zeros(n, np.int64), np.empty(n), np.empty(n)
    cost = _assign(distances, weights, medoids, owner, nearest, second)
    blocks = -(-n // _BLOCK)
    block, idle = medoids[0] // _BLOCK, 0
    while idle < blocks:
        change, leaving, entering = _best_swap(distances, weights, len(medoids), owner, nearest, second, block * _BLOCK)
        block, idle = (block + 1) % blocks, idle + 1
        if change < -_GAIN * cost:
            medoids[leaving], idle = entering, 0
            cost = _assign(distances, weights, medoids, owner, nearest, second)
    for i in range(n):
        labels[i] = medoids[owner[i]]
    for medoid in medoids:
        labels[medoid] = medoid  # even where a measure puts two medoids in one place
    return cost


@kernel(fastmath={"reassoc"})
def _assign(
    distances: np.ndarray,
    weights: np.ndarray,
    medoids: np.ndarray,
    owner: np.ndarray,
    nearest: np.ndarray,
    second: np.ndarray,
) -> float:
    """Fill in each row's medoid and its distances to the nearest two, and return the total cost."""
    n, cost = len(weights), 0.0
    for i in range(n):
        nearest[i] = second[i] = np.inf
    for position, medoid in enumerate(medoids):
        for i in range(n):
            distance = distances[medoid, i]
            owner[i] = position if distance < nearest[i] else owner[i]
            second[i] = min(second[i], max(nearest[i], distance))
            nearest[i] = min(nearest[i], distance)
    for i in range(n):
        cost += weights[i] * nearest[i]
    return cost


@kernel(fastmath={"contract"})
def _best_swap(
    distances: np.ndarray,
    weights: np.ndarray,
    k: int,
    owner: np.ndarray,
    nearest: np.ndarray,
    second: np.ndarray,
    start: int,
) -> tuple[float, int, int]:
    """The change in cost, the medoid's position and the row, for the best swap with the block from `start`."""
    width = min(_BLOCK, len(weights) - start)
    on_entering, on_leaving = np.zeros(width), np.zeros((k, width))
    for i in range(len(weights)):
        weight, home, near, far = weights[i], owner[i], nearest[i], second[i]
        for j in range(width):
            distance = distances[i, np.uint64(start + j)]  # unsigned: a check for negative indices stops vectorising
            with_both = min(distance, near)
            on_entering[j] += weight * (with_both - near)
            on_leaving[home, j] += weight * (min(distance, far) - with_both)
    lowest, leaving, entering = 0.0, 0, 0
    for position in range(k):
        for j in range(width):
            change = on_entering[j] + on_leaving[position, j]
            if change < lowest:
                lowest, leaving, entering = change, position, start + j
    return lowest, leaving, entering
