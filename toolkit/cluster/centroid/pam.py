"""The k-medoids search: PAM's swaps on weighted rows, priced as in FasterPAM (Schubert and Rousseeuw 2021).

One pass over a candidate's distances prices its swap with every medoid. Nearly all swaps that gain bring in a row
near a medoid, so a start tries only those and a few at random. The winner then tries every row, and so ends as PAM
does, when no single swap gains.
"""

from dataclasses import dataclass

import numpy as np

from toolkit.cluster.centroid.restarts import SAME, BestStarts, seed_draws
from toolkit.cluster.lanes import WIDTH, below, inner, load, lowest_bit
from toolkit.core.kernels import kernel
from toolkit.core.parallel import run_tasks
from toolkit.core.streams import stream

_GAIN = 1e-12  # of the cost: a swap must gain more than rounding could
_TRUSTED = 100  # times the cost: the rounding of a sum up to this size is well within that
_ROUGH = 2e-2  # of the cost: what a short list must gain in the first round
_PROMISING = 1.002  # a trial goes on if it comes this near the best
_NEAR, _MOST_TIED = 8, 64  # candidates nearest to each medoid, and how many with those that tie
_FAR = 20  # candidates drawn from anywhere, besides one for each medoid
_NEAREST, _SECOND = range(2)  # the lines that hold each row's distances to the medoids


@dataclass(frozen=True, eq=False)
class _Points:
    distances: np.ndarray
    weights: np.ndarray
    near: list[np.ndarray]  # the rows nearest to each
    farthest: float

    def swap(self, medoids: np.ndarray, candidates: np.ndarray, *, repeat: bool = False) -> tuple[float, np.ndarray]:
        """Swap `candidates` into `medoids`, in one pass or until none gains. Returns the cost, and each row's part."""
        gaps = np.empty((2, len(self.weights)))
        cost = _swap(self.distances, self.weights, self.farthest, medoids, candidates, repeat, gaps)
        return cost, self.weights * gaps[_NEAREST]

    def climb(self, medoids: np.ndarray, rng: np.random.Generator, tolerance: float) -> float:
        """Swap among a short list of candidates, drawn up afresh until it gains less than `tolerance` of the cost."""
        cost, parts = np.inf, self.weights * self.distances[medoids].min(axis=0)
        while True:
            need = np.cumsum(parts)
            far = np.searchsorted(need, rng.random(len(medoids) + _FAR) * need[-1])
            near = np.unique(np.concatenate([self.near[medoid] for medoid in medoids.tolist()]))
            before, (cost, parts) = cost, self.swap(medoids, np.concatenate([far, near]))
            if cost >= before * (1 - tolerance):
                return cost


def best_medoids(distances: np.ndarray, weights: np.ndarray, ks: list[int], restarts: int, seed: int) -> BestStarts:
    """The search alone, on a distance matrix. A row's label is its medoid."""
    seeds = np.array([_seeds(distances, weights, draws) for draws in seed_draws(seed, "k-medoids", restarts, ks[-1])])
    points = _Points(distances, weights, [_near(row) for row in distances], float(distances.max()))
    races = run_tasks(_race, [(points, seeds[:, :k], seed) for k in reversed(ks)], "k-medoids")
    cost, labels, reached = map(np.array, zip(*reversed(races), strict=True))
    return BestStarts(labels, cost, reached, restarts)


def _near(distances: np.ndarray) -> np.ndarray:
    """By distance and not by place in a partial sort, whose order among equals follows the processor."""
    last = min(_NEAR, len(distances) - 1)
    near = np.flatnonzero(distances <= np.partition(distances, last)[last])
    return near if len(near) <= _MOST_TIED else near[np.argsort(distances[near], kind="stable")[:_MOST_TIED]]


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


def _race(points: _Points, seeds: np.ndarray, seed: int) -> tuple[float, np.ndarray, int]:
    """The lowest cost from (starts, k) seeds, each row's medoid, and the starts that reached that cost."""
    restarts, k = seeds.shape
    distances, ends, rng = points.distances, seeds.copy(), stream(seed, "swaps", k)
    costs = np.array([points.climb(medoids, rng, _ROUGH) for medoids in ends])
    leaders = np.argsort(costs, kind="stable")[: 1 + restarts // 3]
    costs[leaders] = [points.climb(ends[start], rng, _GAIN) for start in leaders]
    cost, medoids = costs.min(), ends[costs.argmin()].copy()
    for rival in ends if k > 1 else ():
        # Each start lends the winner its medoids for one region.
        trial, middle, count = medoids.copy(), rng.choice(rival), 1 + rng.integers(k // 2)
        out, into = (np.argsort(distances[middle, each], kind="stable")[:count] for each in (trial, rival))
        trial[out] = rival[into]
        if len(set(trial)) == k and set(trial) != set(medoids):
            found = points.swap(trial, np.union1d(medoids, ends[leaders]))[0]
            if found < cost * _PROMISING and set(trial) != set(medoids):
                found = points.climb(trial, rng, _GAIN)
            if found < cost:
                cost, medoids = found, trial
    cost = points.swap(medoids, np.arange(len(distances)), repeat=True)[0]
    labels = medoids[distances[medoids].argmin(axis=0)]
    labels[medoids] = medoids  # even where a measure puts two medoids in one place
    return cost, labels, max(1, int(np.sum(costs <= cost * (1 + SAME))))


@kernel(fastmath={"nnan", "nsz"})
def _swap(
    distances: np.ndarray,
    weights: np.ndarray,
    farthest: float,
    medoids: np.ndarray,
    candidates: np.ndarray,
    repeat: bool,
    gaps: np.ndarray,
) -> float:
    """As `_Points.swap`. `gaps` ends with each row's distances to its nearest and its second medoid."""
    n, k = len(weights), len(medoids)
    owner, touched, removal, change = np.empty(n, np.uint32), np.empty(n, np.uint32), np.empty(k), np.empty(k)
    cost, place, idle, swapped = 0.0, 0, 0, True
    while True:
        if swapped:
            cost = _assign(distances, weights, farthest, medoids, owner, gaps, removal)
        if idle == len(candidates):
            return cost
        entering, leaving, on_entering = candidates[place], 0, 0.0
        for position in range(k):
            change[position] = removal[position]
        for i in touched[: _within_second(distances, entering, gaps, touched)]:
            with_both = min(distances[entering, i], gaps[_NEAREST, i])
            on_entering += weights[i] * (with_both - gaps[_NEAREST, i])
            change[owner[i]] -= weights[i] * (gaps[_SECOND, i] - max(distances[entering, i], gaps[_NEAREST, i]))
        for position in range(k):
            leaving = position if change[position] < change[leaving] else leaving
        if removal[leaving] > _TRUSTED * cost:  # it has been added and taken away again, which leaves its rounding
            change[leaving] = _on_leaving(distances, weights, entering, leaving, owner, gaps)
        swapped = on_entering + change[leaving] < -_GAIN * cost
        if swapped:
            medoids[leaving] = entering
        place, idle = (place + 1) % len(candidates), 0 if swapped and repeat else idle + 1


@inner
def _on_leaving(
    distances: np.ndarray, weights: np.ndarray, entering: int, leaving: int, owner: np.ndarray, gaps: np.ndarray
) -> float:
    """What a medoid's rows lose when it leaves, once the candidate has entered."""
    loss = 0.0
    for i in range(len(weights)):
        distance = distances[entering, i]
        if owner[i] == leaving:
            loss += weights[i] * (min(distance, gaps[_SECOND, i]) - min(distance, gaps[_NEAREST, i]))
    return loss


@inner
def _assign(
    distances: np.ndarray,
    weights: np.ndarray,
    farthest: float,
    medoids: np.ndarray,
    owner: np.ndarray,
    gaps: np.ndarray,
    removal: np.ndarray,
) -> float:
    """Fill in each row's `owner` and `gaps`, and each medoid's cost of `removal`. Returns the present cost."""
    cost, nearest, second = 0.0, gaps[_NEAREST], gaps[_SECOND]
    for i in range(len(weights)):
        owner[i], nearest[i], second[i] = 0, farthest, farthest
    for position in range(len(medoids)):
        removal[position], line, mark = 0.0, distances[medoids[position]], np.uint32(position)
        for i in range(len(weights)):
            distance, least, next_least = line[i], nearest[i], second[i]
            owner[i] = max(owner[i], np.uint32(mark * (distance < least)))  # a choice would not vectorise
            nearest[i], second[i] = min(least, distance), min(next_least, max(least, distance))
    for i in range(len(weights)):
        cost += weights[i] * nearest[i]
        removal[owner[i]] += weights[i] * (second[i] - nearest[i])
    return cost


@inner
def _within_second(distances: np.ndarray, candidate: int, gaps: np.ndarray, rows: np.ndarray) -> int:
    """List the rows that are nearer to the candidate than to their second medoid, about 2 in k. No other row moves."""
    count, whole = 0, len(rows) - len(rows) % (4 * WIDTH)
    for first in range(0, whole, 4 * WIDTH):
        nearer = 0
        for part in range(0, 4 * WIDTH, WIDTH):
            nearer |= below(load(distances, candidate, first + part), load(gaps, _SECOND, first + part)) << part
        while nearer:
            rows[np.uint64(count)], count, nearer = first + lowest_bit(nearer), count + 1, nearer & (nearer - 1)
    for i in range(whole, len(rows)):
        rows[count] = i
        count += distances[candidate, i] < gaps[_SECOND, i]
    return count
