"""The search for the lowest sum of squares: many starts race, and the winner tries moving whole centres.

Every start takes a few of Lloyd's steps in single precision. The leaders go on until those stop gaining, and the best
of them make Hartigan's moves. On a large table the first round runs on a weighted sample.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from toolkit.cluster.centroid.hartigan import descend
from toolkit.cluster.centroid.lloyd import lloyd, seed_rows
from toolkit.cluster.centroid.restarts import CANDIDATES, SAME, BestStarts, seed_draws
from toolkit.cluster.geometry import centred, coreset
from toolkit.cluster.lanes import aligned_zeros, padded_table
from toolkit.core.parallel import run_tasks
from toolkit.core.streams import stream

_SAMPLE, _SAMPLE_PER_CLUSTER = 5000, 200  # distinct rows for the first round, if there are more than twice as many
_ROUGH, _FAIR, _FINE = 3e-2, 1e-3, 1e-5  # the share of the sum of squares that a step of Lloyd's must gain
_TRIALS, _TRIALS_SETTLED = 10, 3  # changes to the winner that are tried side by side, and those that go on
_SINGLE_SAME = 1e-6  # sums this close, relatively, differ only by rounding in single precision
_TOO_FINE = 1e-9  # single precision cannot rank fits that leave less than this share of the sum of squares
_LARGEST = 1e12  # coordinates are scaled to this, which leaves their squares room at both ends of single precision
_WORK_PER_TASK = 300_000_000  # rows x columns x seeds


class _Fit(NamedTuple):
    sse: float
    labels: np.ndarray
    centres: np.ndarray
    errors: np.ndarray  # each row's squared distance from its centre


@dataclass(frozen=True, eq=False)
class _Points:
    """Weighted rows in the forms that the kernels take."""

    values: np.ndarray  # (rows, columns), centred and padded
    columns: np.ndarray  # the same, transposed
    weights: np.ndarray
    width: int  # columns without the padding
    scale: float  # of the table
    table: np.ndarray

    def lloyd(self, starts: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where (starts, k, width) centres end; their sums of squares; and the last one's labels and errors."""
        moved = np.ascontiguousarray(starts * self.scale, self.table.dtype)
        work, errors = aligned_zeros(2, self.table.shape[1], self.table.dtype.type), np.empty(len(starts))
        lloyd(self.table, moved, tolerance, work, np.empty((starts.shape[1], 1 + self.width)), errors)
        return (
            moved.astype(float) / self.scale,
            errors * self.weights.sum() / self.scale**2,
            work[:, : len(self.weights)],
        )

    def settled(self, centres: np.ndarray, *, exact: bool = True) -> _Fit:
        """The fit that `centres` lead to, by Lloyd's steps and, if `exact`, by Hartigan's moves."""
        k = len(centres)
        (centres,), (sse,), (labels, errors) = self.lloyd(centres[None], _FINE)
        if not exact:
            return _Fit(sse, labels, centres, errors.astype(float))
        labels = labels.astype(np.uint32)
        while not (sizes := np.bincount(labels, minlength=k)).all():
            labels[np.where(sizes[labels] > 1, errors, -1).argmax()] = sizes.argmin()
        centres, mass, errors = np.zeros((k, len(self.columns))), np.zeros(k), np.empty(len(labels))
        descend(self.values, self.columns, self.weights, labels, centres, mass, errors)
        return _Fit(float((self.weights * errors).sum()), labels, centres[:, : self.width], errors)


def best_means(values: np.ndarray, weights: np.ndarray, ks: list[int], restarts: int, seed: int) -> BestStarts:
    """The search alone, on (rows, columns) coordinates."""
    found = _search(values, weights, ks, restarts, seed, np.float32)
    too_fine = _TOO_FINE * (weights[:, None] * np.square(centred(values))).sum()
    if again := [k for k in ks if 0 < found[k][0] < too_fine]:
        found |= _search(values, weights, again, restarts, seed, np.float64)
    sse, labels, reached = map(np.array, zip(*found.values(), strict=True))
    return BestStarts(labels, sse, reached, restarts, sample_size(len(weights), ks[-1]))


def sample_size(rows: int, largest_k: int) -> int | None:
    size = max(_SAMPLE, _SAMPLE_PER_CLUSTER * largest_k)
    return size if rows > 2 * size else None


def _search(
    values: np.ndarray, weights: np.ndarray, ks: list[int], restarts: int, seed: int, dtype: type
) -> dict[int, tuple[float, np.ndarray, int]]:
    points = screen = _points(centred(values), weights, values.shape[1], dtype)
    if size := sample_size(len(weights), ks[-1]):
        rows, sample_weights = coreset(points.values, weights, size, stream(seed, "k-means sample"))
        screen = _points(points.values[rows], sample_weights, points.width, dtype)
    draws = seed_draws(seed, "k-means", restarts, ks[-1]).reshape(restarts, -1)
    step = 1 + _WORK_PER_TASK // (screen.table.size * ks[-1] * CANDIDATES)
    tasks = [(screen, draws[first : first + step]) for first in range(0, restarts, step)]
    seeds = screen.values[np.concatenate(run_tasks(_seeds, tasks, "k-means seeds")), : points.width]
    races = run_tasks(_race, [(points, screen, seeds[:, :k], seed) for k in reversed(ks)], "k-means")
    return dict(zip(ks, reversed(races), strict=True))


def _points(values: np.ndarray, weights: np.ndarray, width: int, dtype: type) -> _Points:
    columns, scale = np.ascontiguousarray(values.T), _LARGEST / max(np.abs(values).max(), 1e-100)
    table = padded_table(np.vstack([np.ones(len(weights)), columns[:width] * scale]), weights / weights.sum(), dtype)
    return _Points(values, columns, weights, width, scale, table)


def _seeds(points: _Points, draws: np.ndarray) -> np.ndarray:
    rows = np.empty((len(draws), draws.shape[1] // CANDIDATES), np.intp)
    seed_rows(points.table, points.width, draws, aligned_zeros(2, points.table.shape[1], points.table.dtype.type), rows)
    return rows


def _race(points: _Points, screen: _Points, starts: np.ndarray, seed: int) -> tuple[float, np.ndarray, int]:
    """The lowest sum of squares from (starts, k, columns) seeds, its labels, and the starts that reached it."""
    restarts, k, _ = starts.shape
    # Among many rows Hartigan's moves are slow and gain little, so they are left to the very end.
    exact = len(screen.weights) == len(points.weights)
    heats = [(screen, _ROUGH, 8 + restarts // 5)]
    if exact:
        heats += [(points, _FAIR, 4 + restarts // 25)]
    else:
        heats += [(screen, _FAIR, 6 + restarts // 10), (points, _FAIR / 10, 2 + restarts // 50)]
    counts = np.ones(restarts)
    for rows, tolerance, places in heats:
        if len(starts) > places:
            starts, counts = _leaders(*rows.lloyd(starts, tolerance)[:2], counts, places)
    fits = [points.settled(centres, exact=exact) for centres in starts]

    best, rivals, rng = min(fits, key=_sse), [fit.centres for fit in fits], stream(seed, "relocation", k)
    for _ in range(restarts // 20 if 1 < k < len(points.weights) else 0):
        trials, sums, _ = points.lloyd(_trials(points, best, rivals, rng), _FAIR)
        leading = trials[np.argsort(sums, kind="stable")[: _TRIALS_SETTLED if exact else 1]]
        best = min([best, *(points.settled(trial, exact=exact) for trial in leading)], key=_sse)
    same = best.sse * (1 + (SAME if exact else _SINGLE_SAME))
    reached = max(1, int(sum(count for fit, count in zip(fits, counts, strict=True) if fit.sse <= same)))
    if not exact:
        best = points.settled(best.centres)
    return best.sse, best.labels, reached


def _sse(fit: _Fit) -> float:
    return fit.sse


def _leaders(starts: np.ndarray, sums: np.ndarray, counts: np.ndarray, places: int) -> tuple[np.ndarray, np.ndarray]:
    """The best different starts, each with the number of starts that have ended where it has."""
    order = np.argsort(sums, kind="stable")
    firsts = np.flatnonzero(np.append(True, sums[order[1:]] > sums[order[:-1]] * (1 + _SINGLE_SAME)))
    return starts[order[firsts[:places]]], np.add.reduceat(counts[order], firsts)[:places]


def _trials(points: _Points, best: _Fit, rivals: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Changes to the best centres. Half move one to a poorly served row, and half take a region's from a rival fit.

    Moving rows cannot carry a spare centre to where one is lacking, and with many clusters few starts need no such
    move (Fränti and Kivijärvi 2000).
    """
    k, half = len(best.centres), _TRIALS // 2
    trials, need = np.tile(best.centres, (_TRIALS, 1, 1)), np.cumsum(points.weights * best.errors)
    rows = np.searchsorted(need, rng.random(half) * need[-1])
    trials[np.arange(half), rng.integers(k, size=half)] = points.values[rows, : points.width]
    draws = rng.integers([len(rivals), k, k // 2], size=(half, 3))
    for trial, (rival, middle, more) in zip(trials[half:], draws, strict=True):
        theirs = rivals[rival]
        out, into = (np.square(each - theirs[middle]).sum(axis=1).argsort(kind="stable") for each in (trial, theirs))
        trial[out[: 1 + more]] = theirs[into[: 1 + more]]
    return trials
