"""k-means on weighted rows, from many starts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from toolkit.cluster.centroid.race import best_means
from toolkit.cluster.registry import DEFAULT_K, RESTARTS
from toolkit.cluster.sweep import MeasuredSweep, numbered_partitions, usable_k
from toolkit.cluster.validation.scores import validate
from toolkit.core.display import counted
from toolkit.core.errors import KRange, check_count
from toolkit.core.rows import Data
from toolkit.measures.options import Measure
from toolkit.measures.space import measure_space


@dataclass(frozen=True, eq=False, repr=False)
class KMeans(MeasuredSweep):
    """The best partition for each k, as `kmeans` returns it. It has all that a `Sweep` has.

    Attributes
    ----------
    scores : DataFrame
        By k: the sum of squares `sse`, the indices, and `starts_at_best`, the starts that ended at that sum.
    search_words : str
        How the starts were run, for a methods text.

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.kmeans([0, 1, 2, 10, 12], k=2, restarts=5).centres(2)[0].tolist()
    [1.0, 11.0]
    """

    search_words: str

    def centres(self, k: int) -> pd.DataFrame:
        """The mean of each cluster, in the coordinates that were clustered."""
        return pd.DataFrame(self._means(k), pd.RangeIndex(1, k + 1, name="cluster"), self.fitted.rows.columns)

    def _costs(self, new_rows: pd.DataFrame, k: int) -> np.ndarray:
        return self._squares_to_means(new_rows, k)


def kmeans(
    data: Data,
    k: KRange = DEFAULT_K,
    *,
    restarts: int = RESTARTS,
    measure: str | Measure = "euclidean",
    seed: int = 0,
) -> KMeans:
    """For each k, the partition with the lowest sum of squares that many starts find.

    Each start takes greedy k-means++ seeds and a few of Lloyd's steps. The leaders go on, and the best of those make
    Hartigan's moves until no row can gain. The winner then tries moving whole centres.

    Parameters
    ----------
    data : DataFrame or array of shape (rows, columns)
        The rows to cluster, already scaled; or their distances, with ``measure="precomputed"``.
    k : int or iterable of int
        The numbers of clusters to fit.
    restarts : int
        The random starts for each k.
    measure : str or Measure
        How rows are compared. One that is not Euclidean is turned into coordinates first; the indices still use the
        measure itself.
    seed : int
        The same seed gives the same result on any number of cores.

    Returns
    -------
    KMeans
        Labels, scores and centres for each k.

    Examples
    --------
    >>> import toolkit as tk
    >>> means = tk.kmeans([0, 1, 2, 10, 12], k=[2, 3], restarts=5)
    >>> means.labels[2].tolist(), means.scores["sse"].tolist()
    ([1, 1, 1, 2, 2], [4.0, 2.0])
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
    notes = (*notes, *fitted.notes, *best.notes(ks), *estimated)
    words = f"{counted(restarts, 'start')}, of which the leaders were run to the end"
    if best.screened:
        words += f" on all rows, after screening on a weighted sample of about {best.screened:,}"
    return KMeans("kmeans", space.rows, partitions, scores, notes, space, fitted, words)
