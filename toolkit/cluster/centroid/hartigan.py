"""Hartigan's moves on weighted rows, which finish a k-means start in double precision.

Moving a row of weight w from cluster A to cluster B changes the sum of squares by
w (|x - b|² / (1 + w / B) - |x - a|² / (1 - w / A)). A repeated row moves whole. The gain per copy grows with the
number of copies moved, so where no whole row can gain, no single copy can, and nor can a step of Lloyd's algorithm.
"""

import numpy as np

from toolkit.cluster.geometry import squared_distances
from toolkit.core.kernels import kernel

_WATCHED = 2.0  # a row is watched while its second-best cluster costs less than this many times its own
_GAIN = 1 - 1e-11  # a move must gain more than rounding could
_PASSES = 6  # over the watched rows, before all rows are looked at again
_MOST_ROUNDS = 10_000  # only rows that differ by rounding alone could go on for so long


@kernel(error_model="numpy", fastmath={"reassoc", "contract"})
def descend(
    points: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    centres: np.ndarray,
    mass: np.ndarray,
    own: np.ndarray,
) -> None:
    """Move rows until none can gain. Updates `labels`, and fills the zeroed `centres` and `mass`, and `own` errors.

    As in Hartigan and Wong (1979), a look at every row and cluster alternates with cheap passes that try only each
    row's second-best cluster. Here those passes also skip the rows that are far from any border.
    """
    n = len(points)
    rival_cost, rival, watched = np.empty(n), np.empty(n, np.uint32), np.empty(n, np.uint32)
    for i in range(n):
        mass[labels[i]] += weights[i]
        for j in range(points.shape[1]):
            centres[labels[i], j] += weights[i] * points[i, j]
    for cluster in range(len(mass)):
        for j in range(points.shape[1]):
            centres[cluster, j] /= mass[cluster]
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
        rival_cost[i], rival[i] = np.inf, 0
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
