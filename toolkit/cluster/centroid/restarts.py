"""The best of many random starts at every k, as k-means and k-medoids need it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from toolkit.core.kernels import kernel
from toolkit.core.parallel import run_tasks
from toolkit.core.streams import stream

CANDIDATES = 4  # rows tried for each seed
SAME = 1e-9  # objectives this close, relatively, differ only by rounding

# (*inputs, ks, (largest k, candidates) uniform draws, (ks, rows) labels to fill) -> the objective at each k.
# It is a plain function, which travels by name: a kernel sent to another machine is compiled there again.
Start = Callable[..., np.ndarray]


@dataclass(frozen=True, eq=False)
class BestStarts:
    labels: np.ndarray  # (ks, rows)
    objective: np.ndarray  # (ks,)
    reached: np.ndarray  # (ks,) how many starts ended at that objective
    restarts: int

    def notes(self, ks: list[int]) -> tuple[str, ...]:
        lone = np.array(ks)[self.reached == 1]
        if self.restarts == 1 or not len(lone):
            return ()
        where = f"k = {lone[0]}" if len(lone) == 1 else f"{len(lone)} values of k, the smallest being {lone[0]},"
        return (f"At {where} only one of the {self.restarts:,} starts reached the best, so a better fit may exist.",)


def best_of_starts(
    start: Start, inputs: tuple[np.ndarray, ...], ks: list[int], restarts: int, per_task: int, seed: int, name: str
) -> BestStarts:
    """The lowest objective at each k. Start i is the same whatever the number of starts and the other values of k."""
    draws = np.stack([stream(seed, name, centre).random((restarts, CANDIDATES)) for centre in range(ks[-1])], axis=1)
    step = max(1, per_task)
    tasks = [(start, inputs, np.array(ks), draws[first : first + step]) for first in range(0, restarts, step)]
    by_task, labels = zip(*run_tasks(_run_starts, tasks, name), strict=True)
    objectives = np.concatenate(by_task)
    winners, lowest = objectives.argmin(axis=0), objectives.min(axis=0)
    reached = np.sum(objectives <= lowest * (1 + SAME), axis=0)
    best_labels = np.array([labels[winner // step][position] for position, winner in enumerate(winners)])
    return BestStarts(best_labels, lowest, reached, restarts)


@kernel()
def draw_seeds(weights: np.ndarray, nearest: np.ndarray, is_seed: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """A row for each uniform draw, by weight times its cost to the `nearest` seed, which is infinite at first."""
    n, first, total = len(weights), nearest[0] == np.inf, 0.0
    running, rows = np.empty(n), np.empty(1 if first else len(draws), np.int64)
    for i in range(n):
        total += weights[i] if first else weights[i] * nearest[i]
        running[i] = total
    for i in range(len(rows)):
        row, high = 0, n - 1
        while row < high:  # bisection by hand: numba's searchsorted is slow to compile
            middle = (row + high) // 2
            row, high = (row, middle) if running[middle] > draws[i] * total else (middle + 1, high)
        while is_seed[row]:  # every row lies on a seed: a measure can put distinct rows in one place
            row = (row + 1) % n
        rows[i] = row
    return rows


def _run_starts(
    start: Start, inputs: tuple[np.ndarray, ...], ks: np.ndarray, draws: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (starts, ks) objectives, and the labels of the first start with the lowest at each k."""
    labels = np.empty((len(ks), len(inputs[0])), np.uint32)
    best = np.zeros_like(labels)
    objectives, lowest = np.empty((len(draws), len(ks))), np.full(len(ks), np.inf)
    for i, draw in enumerate(draws):
        objectives[i] = start(*inputs, ks, draw, labels)
        better = objectives[i] < lowest
        best[better], lowest[better] = labels[better], objectives[i, better]
    return objectives, best.astype(np.min_scalar_type(best.max()))  # every task's labels are held until the end
