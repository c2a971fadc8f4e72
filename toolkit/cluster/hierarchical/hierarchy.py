"""The result of Ward's method or a linkage: a tree, and its cut at each k."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from toolkit.cluster.hierarchical.orders import Audit
from toolkit.cluster.hierarchical.trees import cut
from toolkit.cluster.measured import MeasuredSweep
from toolkit.cluster.sweep import numbered_partitions
from toolkit.cluster.validation.scores import validate
from toolkit.measures.space import Space

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy(MeasuredSweep):
    tree: np.ndarray  # SciPy's linkage matrix, over the distinct rows; Ward's heights are SciPy's too
    ssdifn: float  # of the tree kept
    trees: int  # how many different ones turned up
    permutations: int  # how many row orders were run: one, if no merge was tied

    @property
    def heights(self) -> pd.Series:
        """The height of each merge of distinct rows, by the number of clusters that it leaves."""
        return pd.Series(self.tree[:, 2], index=pd.RangeIndex(len(self.tree), 0, -1, name="k"), name="height")

    def plot_dendrogram(self, k: int | None = None, ax: "Axes | None" = None) -> "Axes":
        """The top of the tree, cut into k clusters. By default k is the best one."""
        from toolkit.plot.dendrogram import dendrogram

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


def hierarchy(
    method: str, space: Space, fitted: Space, audit: Audit, ks: list[int], notes: tuple[str, ...], seed: int
) -> Hierarchy:
    """Cut the tree at each k and score the cuts."""
    partitions = numbered_partitions({k: cut(audit.tree, k) for k in ks}, space.rows)
    scores, estimated = validate(space, partitions, seed)
    tree = audit.tree.copy()
    if method == "ward":
        sse = np.concatenate([[0], np.cumsum(tree[:, 2])])
        scores.insert(0, "sse", sse[len(sse) - np.array(ks)])
        tree[:, 2] = np.sqrt(2 * tree[:, 2])
    return Hierarchy(
        method=method,
        rows=space.rows,
        partitions=partitions,
        scores=scores,
        notes=(*notes, *fitted.notes, *audit.notes(ks), *estimated),
        space=space,
        fitted=fitted,
        tree=tree,
        ssdifn=float(audit.ssdifn[0]),
        trees=len(audit.ssdifn),
        permutations=audit.permutations,
    )
