"""Ward's method and the linkages on weighted rows: a tree, and its cut at each k."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from toolkit.cluster.geometry import centred
from toolkit.cluster.hierarchical.chain import METHODS
from toolkit.cluster.hierarchical.orders import BestTree, best_tree
from toolkit.cluster.hierarchical.trees import cuts
from toolkit.cluster.registry import DEFAULT_K, PERMUTATIONS
from toolkit.cluster.sweep import MeasuredSweep, numbered_partitions, usable_k
from toolkit.cluster.validation.scores import validate
from toolkit.cluster.validation.tiles import whole_matrix
from toolkit.core.errors import KRange, check_choice, check_count
from toolkit.core.rows import Data
from toolkit.measures.options import Measure
from toolkit.measures.space import Space, measure_space

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy(MeasuredSweep):
    """A tree and its cut at each k, as `ward` and `linkage` return it. It has all that a `Sweep` has.

    Attributes
    ----------
    tree : ndarray of shape (distinct rows - 1, 4)
        SciPy's linkage matrix over ``rows.values``. Ward's heights are SciPy's too.
    ssdifn : float
        How far the tree's merges are from the distances between rows; lower is closer.
    trees : int
        How many different trees the row orders gave.
    permutations : int
        How many row orders were run: one, if no merge was tied.

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.ward([0, 1, 5, 11], k=2).heights.round(3).tolist()
    [1.0, 5.196, 11.023]
    """

    tree: np.ndarray
    ssdifn: float
    trees: int
    permutations: int

    @property
    def heights(self) -> pd.Series:
        """The height of each merge of distinct rows, by the number of clusters that it leaves."""
        return pd.Series(self.tree[:, 2], index=pd.RangeIndex(len(self.tree), 0, -1, name="k"), name="height")

    def plot_dendrogram(self, k: int | None = None, ax: "Axes | None" = None) -> "Axes":
        """The top of the tree, cut into k clusters. By default k is the best one."""
        from toolkit.plot.partitions import dendrogram

        clusters = self.partition(self.best() if k is None else k)
        names = self.rows.index[np.unique(self.rows.inverse, return_index=True)[1]]
        return dendrogram(self.tree, clusters, self.rows.weights, names, ax)

    def _costs(self, new_rows: pd.DataFrame, k: int) -> np.ndarray:
        codes, weights = self.partition(k) - 1, self.rows.weights
        if self.method == "ward":
            return np.asarray(self._squares_to_means(new_rows, k) / (1 + 1 / np.bincount(codes, weights)))
        distances = self.space.distances_to(new_rows)
        members = [codes == cluster for cluster in range(k)]
        if self.method == "average":
            return np.column_stack([np.average(distances[:, m], axis=1, weights=weights[m]) for m in members])
        extreme = np.min if self.method == "single" else np.max
        return np.column_stack([extreme(distances[:, m], axis=1) for m in members])


def ward(
    data: Data,
    k: KRange = DEFAULT_K,
    *,
    permutations: int = PERMUTATIONS,
    measure: str | Measure = "euclidean",
    seed: int = 0,
) -> Hierarchy:
    """Merge, again and again, the two clusters whose union least raises the sum of squares.

    Where merges tie, the tree is grown from many row orders and the one with the lowest SSDIFN is kept. That compares
    each pair's squared distance with twice the rise at the pair's merge. Without a tie, one run is enough.

    Parameters
    ----------
    data : DataFrame or array of shape (rows, columns)
        The rows to cluster, already scaled; or their distances, with ``measure="precomputed"``.
    k : int or iterable of int
        The numbers of clusters to fit.
    permutations : int
        The row orders to try if merges tie.
    measure : str or Measure
        How rows are compared. One that is not Euclidean is turned into coordinates first; the indices still use the
        measure itself.
    seed : int
        The same seed gives the same result on any number of cores.

    Returns
    -------
    Hierarchy
        The tree, with labels and scores for each k.

    Examples
    --------
    >>> import toolkit as tk
    >>> tree = tk.ward([0, 1, 2, 10, 12], k=[2, 3])
    >>> tree.labels[tree.best("silhouette")].tolist()
    [1, 1, 1, 2, 2]
    """
    check_count("permutations", permutations)
    space = measure_space(data, measure)
    ks, notes = usable_k(k, space.rows)
    fitted = space.embedded()
    values = fitted.rows.values
    best = best_tree("ward", centred(values)[:, : values.shape[1]], space.rows.weights, permutations, seed)
    return _hierarchy("ward", space, fitted, best, ks, notes, seed)


def linkage(
    data: Data,
    k: KRange = DEFAULT_K,
    method: Literal["single", "complete", "average"] = "average",
    *,
    permutations: int = PERMUTATIONS,
    measure: str | Measure = "euclidean",
    seed: int = 0,
) -> Hierarchy:
    """Merge, again and again, the two clusters whose nearest, farthest or average pair of rows is closest.

    Where merges tie, the tree is grown from many row orders and the one with the lowest SSDIFN is kept. That compares
    each pair's distance with the height of the pair's merge. Without a tie, one run is enough.

    Parameters
    ----------
    data : DataFrame or array of shape (rows, columns)
        The rows to cluster, already scaled; or their distances, with ``measure="precomputed"``.
    k : int or iterable of int
        The numbers of clusters to fit.
    method : {"single", "complete", "average"}
        Whether the nearest, the farthest or the average pair gives the distance between two clusters.
    permutations : int
        The row orders to try if merges tie.
    measure : str or Measure
        How rows are compared.
    seed : int
        The same seed gives the same result on any number of cores.

    Returns
    -------
    Hierarchy
        The tree, with labels and scores for each k.

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.linkage([0, 1, 5, 11], 2, "complete").heights.tolist()
    [1.0, 5.0, 11.0]
    """
    check_choice("linkage method", method, METHODS[1:])
    check_count("permutations", permutations)
    space = measure_space(data, measure)
    ks, notes = usable_k(k, space.rows)
    distances = whole_matrix(space, f"{method.capitalize()} linkage")
    best = best_tree(method, distances, space.rows.weights, permutations, seed)
    return _hierarchy(method, space, space, best, ks, notes, seed)


def _hierarchy(
    method: str, space: Space, fitted: Space, best: BestTree, ks: list[int], notes: tuple[str, ...], seed: int
) -> Hierarchy:
    """Cut the tree at each k and score the cuts."""
    partitions = numbered_partitions(dict(zip(ks, cuts(best.tree, ks), strict=True)), space.rows)
    scores, estimated = validate(space, partitions, seed)
    tree = best.tree.copy()
    if method == "ward":
        sse = np.concatenate([[0], np.cumsum(tree[:, 2])])
        scores.insert(0, "sse", sse[len(sse) - np.array(ks)])
        tree[:, 2] = np.sqrt(2 * tree[:, 2])
    return Hierarchy(
        method=method,
        rows=space.rows,
        partitions=partitions,
        scores=scores,
        notes=(*notes, *fitted.notes, *best.notes(ks), *estimated),
        space=space,
        fitted=fitted,
        tree=tree,
        ssdifn=float(best.ssdifn[0]),
        trees=len(best.ssdifn),
        permutations=best.permutations,
    )
