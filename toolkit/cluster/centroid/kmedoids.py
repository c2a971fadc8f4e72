"""k-medoids on weighted rows, under any measure."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from toolkit.cluster.centroid.pam import best_medoids
from toolkit.cluster.registry import DEFAULT_K, MEDOID_RESTARTS
from toolkit.cluster.sweep import MeasuredSweep, numbered_partitions, usable_k
from toolkit.cluster.validation.scores import validate
from toolkit.cluster.validation.tiles import whole_matrix
from toolkit.core.errors import KRange, check_count
from toolkit.core.rows import Data
from toolkit.measures.options import Measure
from toolkit.measures.space import measure_space


@dataclass(frozen=True, eq=False, repr=False)
class KMedoids(MeasuredSweep):
    """The best medoids for each k, as `kmedoids` returns them. It has all that a `Sweep` has.

    Attributes
    ----------
    scores : DataFrame
        By k: the `total_distance` to the medoids, the indices, and `starts_at_best`, the starts that reached it.
    medoid_rows : ndarray of shape (values of k, distinct rows)
        The distinct row that is each one's medoid.

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.kmedoids([0, 1, 2, 3, 4, 20, 21, 25], k=2).medoids(2).tolist()
    [2, 6]
    """

    medoid_rows: np.ndarray

    def medoids(self, k: int) -> pd.Series:
        """The row at the centre of each cluster, by its label in the input's index. Of equal rows, it is the first."""
        first = np.unique(self.rows.inverse, return_index=True)[1]
        labels = self.rows.index[first[self._medoids(k)]]
        return pd.Series(labels.to_numpy(), pd.RangeIndex(1, k + 1, name="cluster"), name="medoid")

    def _medoids(self, k: int) -> np.ndarray:
        members = np.unique(self.partition(k), return_index=True)[1]
        return np.asarray(self.medoid_rows[self.partitions.columns.get_loc(k), members])

    def _costs(self, new_rows: pd.DataFrame, k: int) -> np.ndarray:
        return self.space.distances_to(new_rows)[:, self._medoids(k)]


def kmedoids(
    data: Data,
    k: KRange = DEFAULT_K,
    *,
    restarts: int = MEDOID_RESTARTS,
    measure: str | Measure = "euclidean",
    seed: int = 0,
) -> KMedoids:
    """For each k, the k rows with the lowest sum of distances from every row to the nearest of them.

    Parameters
    ----------
    data : DataFrame or array of shape (rows, columns)
        The rows to cluster, already scaled; or their distances, with ``measure="precomputed"``.
    k : int or iterable of int
        The numbers of clusters to fit.
    restarts : int
        The random starts for each k. The winner swaps medoids until no swap with any row gains.
    measure : str or Measure
        How rows are compared.
    seed : int
        The same seed gives the same result on any number of cores.

    Returns
    -------
    KMedoids
        Labels, scores and medoids for each k.

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.kmedoids([0, 1, 2, 10, 12], k=2, measure="manhattan").labels[2].tolist()
    [1, 1, 1, 2, 2]
    """
    check_count("restarts", restarts)
    space = measure_space(data, measure)
    ks, notes = usable_k(k, space.rows)
    best = best_medoids(whole_matrix(space, "k-medoids"), space.rows.weights, ks, restarts, seed)
    partitions = numbered_partitions(dict(zip(ks, best.labels, strict=True)), space.rows)
    scores, estimated = validate(space, partitions, seed)
    scores.insert(0, "total_distance", best.objective)
    scores["starts_at_best"] = best.reached
    notes = (*notes, *space.notes, *best.notes(ks), *estimated)
    return KMedoids("kmedoids", space.rows, partitions, scores, notes, space, space, best.labels)
