"""The best of many random starts at every k, as k-means and k-medoids need it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from toolkit.core.parallel import run_tasks
from toolkit.core.streams import stream

_CANDIDATES = 4  # rows tried for each seed
_SAME = 1e-9  # objectives this close, relatively, differ only by rounding

# (*inputs, ks, (largest k, candidates) uniform draws, (ks, rows) labels to fill) -> the objective at each k
Start = Callable[..., np.ndarray]


@dataclass(frozen=True, eq=False)
class Best:
    labels: np.ndarray  # (ks, rows)
    objective: np.ndarray  # (ks,)
    reached: np.ndarray  # (ks,) how many starts ended at that objective
    notes: tuple[str, ...]


def best_of_starts(
    start: Start, inputs: tuple[np.ndarray, ...], ks: list[int], restarts: int, per_task: int, seed: int, name: str
) -> Best:
    """The lowest objective at each k. Start i is the same whatever the number of starts and the other values of k."""
    draws = np.stack([stream(seed, name, centre).random((restarts, _CANDIDATES)) for centre in range(ks[-1])], axis=1)
    step = max(1, per_task)
    tasks = [(start, inputs, np.array(ks), draws[first : first + step]) for first in range(0, restarts, step)]
    by_task, labels = zip(*run_tasks(_run_starts, tasks, name), strict=True)
    objectives = np.concatenate(by_task)
    winners, lowest = objectives.argmin(axis=0), objectives.min(axis=0)
    reached = np.sum(objectives <= lowest * (1 + _SAME), axis=0)
    best_labels = np.array([labels[winner // step][position] for position, winner in enumerate(winners)])
    return Best(best_labels, lowest, reached, _unconfirmed(np.array(ks)[reached == 1], restarts))


def _run_starts(
    start: Start, inputs: tuple[np.ndarray, ...], ks: np.ndarray, draws: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (starts, ks) objectives, and the labels of the first start with the lowest at each k."""
    labels = np.empty((len(ks), len(inputs[0])), np.uint32)
    best = np.empty_like(labels, dtype=np.min_scalar_type(ks[-1]))
    objectives, lowest = np.empty((len(draws), len(ks))), np.full(len(ks), np.inf)
    for i, draw in enumerate(draws):
        objectives[i] = start(*inputs, ks, draw, labels)
        better = objectives[i] < lowest
        best[better], lowest[better] = labels[better], objectives[i, better]
    return objectives, best


def _unconfirmed(ks: np.ndarray, restarts: int) -> tuple[str, ...]:
    if restarts == 1 or not len(ks):
        return ()
    where = f"k = {ks[0]}" if len(ks) == 1 else f"{len(ks)} values of k, the smallest being {ks[0]},"
    return (f"At {where} only one of the {restarts:,} starts reached the best, so a better partition may exist.",)
