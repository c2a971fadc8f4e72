"""The result of one algorithm over a range of k."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from toolkit.core.display import heading
from toolkit.core.errors import InputError, KRange, check_choice, checked_k, listed
from toolkit.core.labels import number_by_size
from toolkit.core.results import Result
from toolkit.core.rows import Data, Rows
from toolkit.measures.space import Space, measure_space

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_HIGHEST_WINS = {"silhouette": True, "c_index_minimum": False, "bic": False, "icl": False}
_NAMES = {
    "silhouette": "the silhouette",
    "c_index": "the C-index's steepest fall",
    "c_index_minimum": "its minimum",
    "single": "Single linkage",
    "complete": "Complete linkage",
    "average": "Average linkage",
}


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Result):
    method: str
    rows: Rows
    partitions: pd.DataFrame  # (distinct rows, a column for each k that has a fit): clusters from 1, largest first
    scores: pd.DataFrame  # by k; NaN where a k has no sound fit
    notes: tuple[str, ...]

    @property
    def labels(self) -> pd.DataFrame:
        """The cluster of each row of the input, with a column for each k."""
        return self.partitions.iloc[self.rows.inverse].set_axis(self.rows.index)

    def labels_at(self, k: int) -> pd.Series:
        return self.rows.expand(self.partition(k), "cluster")

    def partition(self, k: int) -> np.ndarray:
        """The cluster of each distinct row."""
        check_choice(f"k of this {heading(self.method)} fit", k, list(self.partitions.columns))
        return self.partitions[k].to_numpy()

    @abstractmethod
    def place(self, new_rows: Data, k: int) -> pd.Series:
        """The cluster of each new row among those fitted for `k`. The fit itself does not change."""

    def measured(self) -> Space:
        """The distinct rows with the distances by which their clusters are judged."""
        return replace(measure_space(self.rows.values[:1]), rows=self.rows)

    @property
    def criteria(self) -> list[str]:
        """The names that `best` accepts."""
        return [
            name for name in ("silhouette", "c_index", "c_index_minimum", "bic", "icl") if _score(name) in self.scores
        ]

    def best(self, criterion: str | None = None) -> int:
        """The k that `criterion` picks. "c_index" is the steepest fall from k - 1; "c_index_minimum" is the lowest."""
        criterion = criterion or self.criteria[0]
        check_choice("criterion", criterion, self.criteria)
        curve = self.scores[_score(criterion)].dropna()
        if len(self.scores) == self.partitions.shape[1] == 1:
            return int(self.partitions.columns[0])
        if curve.empty:
            raise InputError(f"No k has a {heading(criterion)}. {' '.join(self.notes)}")
        if len(curve) == 1:
            return int(curve.index[0])
        if criterion == "c_index":
            # Where the sweep skips values of k, a fall is shared among the steps that it spans.
            return int((curve.diff() / curve.index.diff()).idxmin())
        return int(curve.idxmax() if _HIGHEST_WINS[criterion] else curve.idxmin())

    def summary(self) -> str:
        if self.partitions.shape[1] == 1:
            picks = f"k = {self.partitions.columns[0]}"
        else:
            scored = [name for name in self.criteria if self.scores[_score(name)].notna().any()]
            picks = listed(f"{_NAMES.get(name, heading(name))} picks k = {self.best(name)}" for name in scored)
        opening = f"{_NAMES.get(self.method, heading(self.method))} on {len(self.rows.index):,} rows"
        return " ".join([f"{opening}: {picks or 'no k can be scored'}.", *self.notes])

    def overview(self) -> pd.DataFrame:
        return self.scores

    def plot(
        self, criterion: str | None = None, ax: "Axes | None" = None, *, noise: pd.DataFrame | None = None
    ) -> "Axes":
        """The curve of `criterion` against k, with its choice marked. `noise` is as `index_curve` takes it."""
        from toolkit.plot.curves import index_curve

        criterion = criterion or self.criteria[0]
        chosen, score = self.best(criterion), _score(criterion)
        return index_curve(self.scores[score], chosen, noise, ax, error=self.scores.get(f"{score}_se"))

    def plot_silhouette(self, k: int | None = None, ax: "Axes | None" = None) -> "Axes":
        """Every row's silhouette width, cluster by cluster. By default k is the best one."""
        from toolkit.cluster.validation.scores import silhouette_widths
        from toolkit.plot.silhouettes import silhouette_profile

        clusters = self.partition(self.best() if k is None else k)
        if clusters.min() == clusters.max():
            raise InputError("Silhouette widths need at least 2 clusters. Choose a larger k.")
        return silhouette_profile(silhouette_widths(self.measured(), clusters), clusters, self.rows.weights, ax)

    def plot_flow(self, k: KRange | None = None, ax: "Axes | None" = None) -> "Axes":
        """How rows move between clusters as k grows. By default it shows the first nine values of k."""
        from toolkit.plot.flow import cluster_flow

        ks = list(self.partitions.columns[:9]) if k is None else checked_k(k)
        return cluster_flow(pd.DataFrame({value: self.partition(value) for value in ks}), self.rows.weights, ax)


def usable_k(k: KRange, rows: Rows) -> tuple[list[int], tuple[str, ...]]:
    """The values of `k` that the rows can support, sorted, and a note if some were left out."""
    asked = checked_k(k)
    most = min(len(rows.values), len(rows.index) - 1)
    usable = [value for value in asked if value <= most]
    size = f"the data has {len(rows.index):,} rows, {len(rows.values):,} of them distinct"
    if not usable:
        raise InputError(f"No k of those asked can be fitted: {size}. Ask for a k of at most {most}.")
    return usable, () if max(asked) <= most else (f"k stops at {usable[-1]}, because {size}.",)


def numbered_partitions(labels: dict[int, np.ndarray], rows: Rows) -> pd.DataFrame:
    """A Sweep's `partitions`, from labels of the distinct rows for each k."""
    numbered = np.column_stack([number_by_size(column, rows.weights) for column in labels.values()])
    return pd.DataFrame(numbered, columns=pd.Index(list(labels), name="k"))


def _score(criterion: str) -> str:
    return criterion.removesuffix("_minimum")
