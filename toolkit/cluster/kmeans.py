"""k-means on weighted rows, from many starts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from toolkit.cluster.geometry import centred
from toolkit.cluster.hartigan import run_start
from toolkit.cluster.measured import MeasuredSweep
from toolkit.cluster.restarts import Best, best_of_starts
from toolkit.cluster.sweep import KRange, numbered_partitions, usable_k
from toolkit.cluster.validation import validate
from toolkit.core.errors import check_count
from toolkit.core.rows import Data
from toolkit.measures.options import Measure
from toolkit.measures.space import measure_space

_WORK_PER_TASK = 30_000_000  # rows x clusters x columns, over all the starts of a task


@dataclass(frozen=True, eq=False, repr=False)
class KMeans(MeasuredSweep):
    def centres(self, k: int) -> pd.DataFrame:
        """The mean of each cluster, in the coordinates that were clustered."""
        return pd.DataFrame(self._means(k), pd.RangeIndex(1, k + 1, name="cluster"), self.fitted.rows.columns)

    def _costs(self, new_rows: pd.DataFrame, k: int) -> np.ndarray:
        return self._squares_to_means(new_rows, k)


def kmeans(
    data: Data,
    k: KRange = range(2, 36),
    *,
    restarts: int = 500,
    measure: str | Measure = "euclidean",
    seed: int = 0,
) -> KMeans:
    """For each k, the partition with the lowest sum of squares that `restarts` starts find.

    Each start takes greedy k-means++ seeds and makes Hartigan's moves until no row can gain. `starts_at_best` in the
    scores counts those that reached the lowest sum. A `measure` that is not Euclidean is turned into coordinates
    first; the indices still use the measure itself.
    """
    check_count("restarts", restarts)
    space = measure_space(data, measure)
    ks, notes = usable_k(k, space.rows)
    fitted = space.embedded()
    best = best_means(fitted.rows.values, space.rows.weights, ks, restarts, seed)
    partitions = numbered_partitions(dict(zip(ks, best.labels, strict=True)), space.rows)
    scores, estimated = validate(space, partitions, seed)
    scores.insert(0, "sse", best.objective)
    scores["starts_at_best"] = best.reached
    notes = (*notes, *fitted.notes, *best.notes, *estimated)
    return KMeans("kmeans", space.rows, partitions, scores, notes, space, fitted)


def best_means(values: np.ndarray, weights: np.ndarray, ks: list[int], restarts: int, seed: int) -> Best:
    """The search alone, on (rows, columns) coordinates."""
    points = centred(values)
    inputs = points, np.ascontiguousarray(points.T), weights
    return best_of_starts(run_start, inputs, ks, restarts, _WORK_PER_TASK // (points.size * sum(ks)), seed, "k-means")
