"""The k-medoids search: PAM's swaps on weighted rows, priced as in FasterPAM (Schubert and Rousseeuw 2021).

One pass over a candidate's distances prices its swap with every medoid. Nearly all swaps that gain bring in a row
near a medoid, so a start tries only those and a few at random. The winner then tries every row, and so ends as PAM
does, when no single swap gains.
"""

import numpy as np

from toolkit.cluster.centroid.restarts import SAME, BestStarts, seed_draws
from toolkit.core.kernels import kernel
from toolkit.core.parallel import run_tasks
from toolkit.core.streams import stream

_GAIN = 1e-12  # of the cost: a swap must gain more than rounding could
_ROUGH = 2e-2  # of the cost: what a short list must gain in the first round
_PROMISING = 1.002  # a trial goes on if it comes this near the best
_NEAR = 8  # candidates nearest to each medoid
_FAR = 20  # candidates drawn from anywhere, besides one for each medoid


def best_medoids(distances: np.ndarray, weights: np.ndarray, ks: list[int], restarts: int, seed: int) -> BestStarts:
    """The search alone, on a distance matrix. A row's label is its medoid."""
    seeds = np.array([_seeds(distances, weights, draws) for draws in seed_draws(seed, "k-medoids", restarts, ks[-1])])
    races = run_tasks(_race, [(distances, weights, seeds[:, :k], seed) for k in reversed(ks)], "k-medoids")
    cost, labels, reached = map(np.array, zip(*reversed(races), strict=True))
    return BestStarts(labels, cost, reached, restarts)


def _seeds(distances: np.ndarray, weights: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """A different row for each of `draws`, by weight times distance from the rows before."""
    seeds: list[int] = []
    nearest = np.ones(len(weights))
    for draw in draws[:, 0]:
        need = np.cumsum(weights * nearest)
        row = int(np.searchsorted(need, draw * need[-1]))
        while row in seeds:  # every row lies on a seed: a measure can put distinct rows in one place
            row = (row + 1) % len(weights)
        nearest = np.minimum(nearest, distances[row]) if seeds else distances[row]
        seeds.append(row)
    return np.array(seeds)


def _race(distances: np.ndarray, weights: np.ndarray, seeds: np.ndarray, seed: int) -> tuple[float, np.ndarray, int]:
    """The lowest cost from (starts, k) seeds, each row's medoid, and the starts that reached that cost."""
    restarts, k = seeds.shape
    ends, rng = seeds.copy(), stream(seed, "swaps", k)
    costs = np.array([_climb(distances, weights, medoids, rng, _ROUGH) for medoids in ends])
    leaders = np.argsort(costs, kind="stable")[: 1 + restarts // 3]
    costs[leaders] = [_climb(distances, weights, ends[start], rng, _GAIN) for start in leaders]
    cost, medoids = costs.min(), ends[costs.argmin()].copy()
    for rival in ends if k > 1 else ():
        # Each start lends the winner its medoids for one region.
        trial, middle, count = medoids.copy(), rng.choice(rival), 1 + rng.integers(k // 2)
        out, into = (np.argsort(distances[middle, each], kind="stable")[:count] for each in (trial, rival))
        trial[out] = rival[into]
        if len(set(trial)) == k and set(trial) != set(medoids):
            found = _swap(distances, weights, trial, np.union1d(medoids, ends[leaders]), False)
            if found < cost * _PROMISING and set(trial) != set(medoids):
                found = _climb(distances, weights, trial, rng, _GAIN)
            if found < cost:
                cost, medoids = found, trial
    cost = _swap(distances, weights, medoids, np.arange(len(weights)), True)
    labels = medoids[distances[medoids].argmin(axis=0)]
    labels[medoids] = medoids  # even where a measure puts two medoids in one place
    return cost, labels, max(1, np.sum(costs <= cost * (1 + SAME)))


def _climb(
    distances: np.ndarray, weights: np.ndarray, medoids: np.ndarray, rng: np.random.Generator, tolerance: float
) -> float:
    """Swap among a short list of candidates, drawn up afresh until it gains less than `tolerance` of the cost."""
    near, cost = min(_NEAR, len(weights) - 1), np.inf
    while True:
        from_medoids = distances[medoids]
        need = np.cumsum(weights * from_medoids.min(axis=0))
        far = np.searchsorted(need, rng.random(len(medoids) + _FAR) * need[-1])
        # By distance and not by place in a partial sort, whose order among equals follows the processor.
        reach = np.partition(from_medoids, near, axis=1)[:, near, None]
        candidates = np.append(far, np.flatnonzero((from_medoids <= reach).any(axis=0)))
        before, cost = cost, _swap(distances, weights, medoids, candidates, False)
        if cost >= before * (1 - tolerance):
            return cost


@kernel(fastmath={"reassoc", "contract", "nnan", "nsz"})
def _swap(
    distances: np.ndarray, weights: np.ndarray, medoids: np.ndarray, candidates: np.ndarray, repeat: bool
) -> float:
    """Swap `candidates` into `medoids`, in one pass or else until none gains, and return the cost."""
    n, k = len(weights), len(medoids)
    owner, nearest, second = np.empty(n, np.uint32), np.empty(n), np.empty(n)
    # The rows by cluster, so that those of one medoid are summed together.
    rows, ends, extra = np.empty(n, np.uint32), np.empty(k, np.int64), np.empty(n)
    cost, place, idle, swapped = 0.0, 0, 0, True
    while True:
        if swapped:
            for i in range(n):
                owner[i], nearest[i], second[i] = 0, 1e300, 1e300
            for position in range(k):
                ends[position], medoid = 0, medoids[position]
                for i in range(n):
                    distance = distances[medoid, i]
                    owner[i] = position if distance < nearest[i] else owner[i]
                    second[i] = min(second[i], max(nearest[i], distance))
                    nearest[i] = min(nearest[i], distance)
            cost, filled = 0.0, 0
            for i in range(n):
                ends[owner[i]] += 1
                cost += weights[i] * nearest[i]
            for position in range(k):
                ends[position], filled = filled, filled + ends[position]
            for i in range(n):
                rows[np.uint64(ends[owner[i]])] = i
                ends[owner[i]] += 1
        if idle == len(candidates):
            return cost
        entering, leaving, least, on_entering = candidates[place], 0, 1e300, 0.0
        for i in range(n):
            with_both = min(distances[entering, i], nearest[i])
            on_entering += weights[i] * (with_both - nearest[i])
            extra[i] = weights[i] * (min(distances[entering, i], second[i]) - with_both)  # if its own medoid leaves
        for position in range(k):
            on_leaving = 0.0
            for j in range(np.uint64(ends[position - 1] if position else 0), np.uint64(ends[position])):
                on_leaving += extra[rows[j]]
            if on_leaving < least:
                least, leaving = on_leaving, position
        swapped = on_entering + least < -_GAIN * cost
        if swapped:
            medoids[leaving] = entering
        place, idle = (place + 1) % len(candidates), 0 if swapped and repeat else idle + 1
