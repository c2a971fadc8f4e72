"""The k-means kernels: greedy k-means++ seeds, then Hartigan's moves on weighted rows.

Moving a row of weight w from cluster A to cluster B changes the sum of squares by
w (|x - b|² / (1 + w / B) - |x - a|² / (1 - w / A)). A repeated row moves whole. The gain per copy grows with the
number of copies moved, so where no whole row can gain, no single copy can, and nor can a step of Lloyd's algorithm.
"""

import numpy as np

from toolkit.cluster.centroid.restarts import draw_seeds
from toolkit.cluster.geometry import squared_distances
from toolkit.core.kernels import kernel

_WATCHED = 2.0  # a row is watched while its second-best cluster costs less than this many times its own
_GAIN = 1 - 1e-11  # a move must gain more than rounding could
_PASSES = 6  # over the watched rows, before all rows are looked at again
_MOST_ROUNDS = 10_000  # only rows that differ by rounding alone could go on for so long


@kernel()
def run_start(
    points: np.ndarray, columns: np.ndarray, weights: np.ndarray, ks: np.ndarray, draws: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """The sum of squares that one start reaches for each of the rising `ks`; fills `labels` (ks, rows) from 0.

    `draws` holds (largest k, candidates) uniform numbers. Each k starts from the first k seeds of one sequence.
    """
    n = len(points)
    nearest, owner, sse = np.full(n, np.inf), np.zeros(n, np.uint32), np.empty(len(ks))
    is_seed, done = np.zeros(n, np.bool_), 0
    for centre in range(ks[-1]):
        seed = _best_seed(points, columns, weights, nearest, draw_seeds(weights, nearest, is_seed, draws[centre]))
        _claim(columns, points[seed], centre, owner, nearest)
        owner[seed], is_seed[seed] = centre, True
        if centre + 1 == ks[done]:
            for i in range(n):
                labels[done, i] = owner[i]
            sse[done] = _descend(points, columns, weights, labels[done], centre + 1)
            done += 1
    return sse


def relocate(
    points: np.ndarray, columns: np.ndarray, weights: np.ndarray, labels: np.ndarray, sse: float, draws: np.ndarray
) -> tuple[np.ndarray, float]:
    """Improve a partition by trials that each move one centre to a new seed and descend again.

    Moving rows cannot carry a spare centre to where one is lacking, and with many clusters few starts need no such
    move (Fränti and Kivijärvi 2000). `draws` is (trials, 1 + candidates) uniform numbers.
    """
    k, labels = int(labels.max()) + 1, labels.astype(np.uint32)
    for draw in draws:
        trial, nearest = np.empty_like(labels), np.empty(len(labels))
        spare = int(draw[0] * k)
        _assign_without(points, columns, weights, labels, k, spare, trial, nearest)
        candidates = draw_seeds(weights, nearest, np.zeros(len(labels), np.bool_), draw[1:])
        _claim(columns, points[_best_seed(points, columns, weights, nearest, candidates)], spare, trial, nearest)
        if np.bincount(trial, minlength=k).all() and (found := _descend(points, columns, weights, trial, k)) < sse:
            labels, sse = trial, found
    return labels, sse


@kernel()
def _assign_without(
    points: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    k: int,
    spare: int,
    owner: np.ndarray,
    nearest: np.ndarray,
) -> None:
    """Fill in each row's nearest centre other than that of cluster `spare`, and its squared distance."""
    centres = _centres(points, weights, labels, k)[0]
    for i in range(len(points)):
        nearest[i] = np.inf
    for cluster in range(k):
        if cluster != spare:
            _claim(columns, centres[cluster], cluster, owner, nearest)


@kernel()
def _claim(columns: np.ndarray, centre: np.ndarray, cluster: int, owner: np.ndarray, nearest: np.ndarray) -> None:
    """Give `cluster` the rows that are nearer to its centre than to their own."""
    distances = np.empty(len(owner))
    squared_distances(columns, centre, len(owner), distances)
    for i in range(len(owner)):
        owner[i] = cluster if distances[i] < nearest[i] else owner[i]
        nearest[i] = min(distances[i], nearest[i])


@kernel(error_model="numpy")
def _centres(points: np.ndarray, weights: np.ndarray, labels: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    centres, mass = np.zeros((k, points.shape[1])), np.zeros(k)
    for i in range(len(points)):
        mass[labels[i]] += weights[i]
        for j in range(points.shape[1]):
            centres[labels[i], j] += weights[i] * points[i, j]
    for cluster in range(k):
        for j in range(points.shape[1]):
            centres[cluster, j] /= mass[cluster]
    return centres, mass


@kernel(fastmath={"reassoc", "contract"})
def _best_seed(
    points: np.ndarray, columns: np.ndarray, weights: np.ndarray, nearest: np.ndarray, candidates: np.ndarray
) -> int:
    """The candidate that leaves the least sum of squares."""
    n, distances = len(points), np.empty(len(points))
    best, least = 0, np.inf
    for row in candidates:
        squared_distances(columns, points[row], n, distances)
        left = 0.0
        for i in range(n):
            left += weights[i] * min(distances[i], nearest[i])
        if left < least:
            best, least = row, left
    return best


@kernel(error_model="numpy", fastmath={"reassoc", "contract"})
def _descend(points: np.ndarray, columns: np.ndarray, weights: np.ndarray, labels: np.ndarray, k: int) -> float:
    """Move rows until none can gain, and return the sum of squares.

    As in Hartigan and Wong (1979), a look at every row and cluster alternates with cheap passes that try only each
    row's second-best cluster. Here those passes also skip the rows that are far from any border.
    """
    n = len(points)
    centres, mass = _centres(points, weights, labels, k)
    own, rival_cost, rival, watched = np.empty(n), np.empty(n), np.zeros(n, np.uint32), np.empty(n, np.uint32)
    for _ in range(_MOST_ROUNDS):
        _find_rivals(columns, weights, labels, centres, mass, own, rival, rival_cost)
        count, can_gain = 0, False
        for i in range(n):
            cost = rival_cost[i] * (mass[labels[i]] - weights[i])
            saving = own[i] * mass[labels[i]]
            watched[count] = i
            count += cost < _WATCHED * saving
            can_gain |= cost < _GAIN * saving
        if not can_gain or not _transfer(points, weights, labels, centres, mass, rival, watched[:count]):
            break
    sse = 0.0
    for i in range(n):
        sse += weights[i] * own[i]
    return sse


@kernel(error_model="numpy", fastmath={"contract"})
def _find_rivals(
    columns: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    centres: np.ndarray,
    mass: np.ndarray,
    own: np.ndarray,
    rival: np.ndarray,
    rival_cost: np.ndarray,
) -> None:
    """Fill in each row's squared distance to its own centre, the cheapest other cluster to join, and that cost."""
    n = len(weights)
    distances = np.empty(n)
    for i in range(n):
        rival_cost[i] = np.inf
    for cluster in range(len(centres)):
        squared_distances(columns, centres[cluster], n, distances)
        inverse_mass = 1 / mass[cluster]
        for i in range(n):
            cost = distances[i] / (1 + weights[i] * inverse_mass)
            if labels[i] == cluster:
                own[i] = distances[i]
            elif cost < rival_cost[i]:
                rival_cost[i], rival[i] = cost, cluster


@kernel(error_model="numpy", fastmath={"reassoc", "contract"})
def _transfer(
    points: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    centres: np.ndarray,
    mass: np.ndarray,
    rival: np.ndarray,
    watched: np.ndarray,
) -> bool:
    """Move watched rows between their cluster and its rival while that gains. Says whether any row moved."""
    for done in range(_PASSES):
        moved = False
        for i in watched:
            a, b, w = labels[i], rival[i], weights[i]
            to_a = to_b = 0.0
            for j in range(points.shape[1]):
                to_a += (points[i, j] - centres[a, j]) ** 2
                to_b += (points[i, j] - centres[b, j]) ** 2
            if to_b * mass[b] * (mass[a] - w) < _GAIN * to_a * mass[a] * (mass[b] + w) and mass[a] > w:
                mass[a] -= w
                mass[b] += w
                pull_a, pull_b = w / mass[a], w / mass[b]
                for j in range(points.shape[1]):
                    centres[a, j] -= pull_a * (points[i, j] - centres[a, j])
                    centres[b, j] += pull_b * (points[i, j] - centres[b, j])
                labels[i], rival[i], moved = b, a, True
        if not moved:
            return done > 0
    return True
