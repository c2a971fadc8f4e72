"""HDBSCAN (Campello, Moulavi and Sander 2013), from scikit-learn: clusters of any shape, and no k to choose."""

from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from toolkit.cluster.sweep import MeasuredSweep, numbered_partitions
from toolkit.cluster.validation.scores import validate
from toolkit.core.errors import check_count
from toolkit.core.rows import Data
from toolkit.measures.options import Measure
from toolkit.measures.space import measure_space

_NEIGHBOURS = 5  # scikit-learn's default: a row's density is judged by its distance to this many
_LEAST_SHARE = 0.02  # of the distinct rows, in a cluster; a fixed size finds dozens of specks in a large table


@dataclass(frozen=True, eq=False, repr=False)
class DensityClusters(MeasuredSweep):
    """HDBSCAN's clusters: a sweep of the one k that it found, or of none.

    Attributes
    ----------
    min_cluster_size : int
        The fewest distinct rows that could make a cluster.
    noise : Series of bool
        The rows that lie in no dense region. In `labels`, each has the cluster of the nearest row that does.
    """

    min_cluster_size: int
    dense: np.ndarray  # (distinct rows,)

    @property
    def noise(self) -> pd.Series:
        return self.rows.expand(~self.dense, "noise")

    def _costs(self, new_rows: pd.DataFrame, k: int) -> np.ndarray:
        points, clusters = self.fitted.rows.values[self.dense], self.partition(k)[self.dense]
        nearest = clusters[KDTree(points).query(self.fitted.encode(new_rows))[1]]
        return np.asarray(nearest[:, None] != np.arange(1, k + 1))


def hdbscan(
    data: Data, *, min_cluster_size: int | None = None, measure: str | Measure = "euclidean", seed: int = 0
) -> DensityClusters:
    """Find the dense regions that last longest as the bar for density is raised.

    Equal rows count once, since a firm's seats would otherwise be a dense region of their own.

    Parameters
    ----------
    data : DataFrame or array
        Rows to cluster, already on one scale.
    min_cluster_size : int, optional
        In distinct rows. By default 2% of them, and at least 5.
    measure : str or Measure, default "euclidean"
        Any other is turned into coordinates first.
    seed : int, default 0
        For the indices of a very large table. The clusters have no randomness.

    Returns
    -------
    DensityClusters

    Examples
    --------
    >>> import toolkit as tk
    >>> found = tk.hdbscan([0, 1, 2, 3, 4, 5, 20, 21, 22, 23, 24, 25])
    >>> found.best(), found.labels_at(2).tolist()
    (2, [1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2])
    """
    space = measure_space(data, measure)
    fitted, rows = space.embedded(), space.rows
    points = fitted.rows.values
    size = max(_NEIGHBOURS, ceil(_LEAST_SHARE * len(points))) if min_cluster_size is None else min_cluster_size
    check_count("min_cluster_size", size, least=2)
    labels = _dense_regions(points, size)
    dense = labels >= 0
    if dense.any():
        labels = labels[dense][KDTree(points[dense]).query(points)[1]]
        partitions = numbered_partitions({int(labels.max()) + 1: labels}, rows)
        loose = int(rows.weights[~dense].sum())
        note = f"Rows in no dense region, each of which joins the nearest cluster: {loose:,}."
    else:
        partitions = pd.DataFrame(index=range(len(points)), columns=pd.Index([], dtype=int, name="k"))
        note = f"HDBSCAN finds no separate dense regions of {size:,} or more distinct rows."
    scores, estimated = validate(space, partitions, seed)
    notes = (*fitted.notes, note, *estimated)
    return DensityClusters("hdbscan", rows, partitions, scores, notes, space, fitted, size, dense)


def _dense_regions(points: np.ndarray, size: int) -> np.ndarray:
    """Each point's region, from 0, or -1 for none."""
    from sklearn.cluster import HDBSCAN

    if len(points) < 2 * size:
        return np.full(len(points), -1)
    return np.asarray(HDBSCAN(size, min_samples=min(size, _NEIGHBOURS), copy=True).fit_predict(points))
