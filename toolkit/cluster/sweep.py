"""The result of one algorithm over a range of k."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from toolkit.cluster.geometry import cluster_means
from toolkit.cluster.registry import ALGORITHMS, CRITERIA
from toolkit.core.display import heading
from toolkit.core.errors import InputError, KRange, check_choice, checked_k, listed
from toolkit.core.labels import number_by_size
from toolkit.core.results import Result
from toolkit.core.rows import Data, Rows
from toolkit.measures.columns import fitted_columns
from toolkit.measures.space import Space, measure_space

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PAIRS_AT_ONCE = 20_000_000  # of a new row and a fitted one


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Result):
    """One algorithm's clusters at each k, with the scores that choose among them.

    Attributes
    ----------
    method : str
        The algorithm's name.
    labels : DataFrame
        Each row's cluster, from 1 and largest first, with a column for each k.
    table, scores : DataFrame
        The scores by k; NaN where a k has no sound fit.
    criteria : list of str
        The rules by which `best` can pick k.
    notes : tuple of str
        What the summary adds.
    """

    method: str
    rows: Rows
    partitions: pd.DataFrame  # (distinct rows, a column for each k that has a fit): clusters from 1, largest first
    scores: pd.DataFrame
    notes: tuple[str, ...]

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.scores

    @property
    def labels(self) -> pd.DataFrame:
        """The cluster of each row of the input, with a column for each k."""
        return self.partitions.iloc[self.rows.inverse].set_axis(self.rows.index)

    def labels_at(self, k: int) -> pd.Series:
        return self.rows.expand(self.partition(k), "cluster")

    def partition(self, k: int) -> np.ndarray:
        """The cluster of each distinct row."""
        check_choice(f"k of this {ALGORITHMS[self.method].title} fit", k, list(self.partitions.columns))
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
        return list(ALGORITHMS[self.method].criteria)

    def best(self, criterion: str | None = None) -> int:
        """The k that `criterion` picks. "c_index" is the steepest fall from k - 1; "c_index_minimum" is the lowest."""
        criterion = criterion or self.criteria[0]
        check_choice("criterion", criterion, self.criteria)
        rule, score = CRITERIA[criterion].rule, CRITERIA[criterion].score
        curve = self.scores[score].dropna()
        if len(self.scores) == self.partitions.shape[1] == 1:
            return int(self.partitions.columns[0])
        if curve.empty:
            raise InputError(f"No k has a {heading(score)}. {' '.join(self.notes)}")
        if len(curve) == 1:
            return int(curve.index[0])
        if rule == "steepest fall":
            # Where the sweep skips values of k, a fall is shared among the steps that it spans.
            return int((curve.diff() / curve.index.diff()).idxmin())
        return int(curve.idxmax() if rule == "highest" else curve.idxmin())

    def summary(self) -> str:
        if self.partitions.shape[1] == 1:
            picks = f"k = {self.partitions.columns[0]}"
        else:
            scored = [name for name in self.criteria if self.scores[CRITERIA[name].score].notna().any()]
            picks = listed(f"{CRITERIA[name].phrase} picks k = {self.best(name)}" for name in scored)
        opening = f"{ALGORITHMS[self.method].title} on {len(self.rows.index):,} rows"
        return " ".join([f"{opening}: {picks or 'no k can be scored'}.", *self.notes])

    def plot(
        self, criterion: str | None = None, ax: "Axes | None" = None, *, noise: pd.DataFrame | None = None
    ) -> "Axes":
        """The curve of `criterion` against k, with its choice marked. `noise` is as `index_curve` takes it."""
        from toolkit.plot.curves import index_curve

        criterion = criterion or self.criteria[0]
        chosen, score = self.best(criterion), CRITERIA[criterion].score
        return index_curve(self.scores[score], chosen, noise, ax, error=self.scores.get(f"{score}_se"))

    def plot_silhouette(self, k: int | None = None, ax: "Axes | None" = None) -> "Axes":
        """Every row's silhouette width, cluster by cluster. By default k is the best one."""
        from toolkit.cluster.validation.scores import silhouette_widths
        from toolkit.plot.partitions import silhouette_profile

        clusters = self.partition(self.best() if k is None else k)
        if clusters.min() == clusters.max():
            raise InputError("Silhouette widths need at least 2 clusters. Choose a larger k.")
        return silhouette_profile(silhouette_widths(self.measured(), clusters), clusters, self.rows.weights, ax)

    def plot_flow(self, k: KRange | None = None, ax: "Axes | None" = None) -> "Axes":
        """How rows move between clusters as k grows. By default it shows the first nine values of k."""
        from toolkit.plot.partitions import cluster_flow

        ks = list(self.partitions.columns[:9]) if k is None else checked_k(k)
        return cluster_flow(pd.DataFrame({value: self.partition(value) for value in ks}), self.rows.weights, ax)


@dataclass(frozen=True, eq=False, repr=False)
class MeasuredSweep(Sweep):
    """A sweep made from distances, which can therefore measure new rows against its clusters."""

    space: Space  # the rows under the measure that was asked for
    fitted: Space  # what the algorithm saw: the same, or for Ward and k-means its Euclidean coordinates

    def measured(self) -> Space:
        return self.space

    def place(self, new_rows: Data, k: int) -> pd.Series:
        """The cluster of each new row among those fitted for `k`, by the algorithm's own rule.

        New rows must be scaled as the fitted ones were. A row that was in the fit keeps its cluster.
        """
        codes, frame = self.partition(k) - 1, fitted_columns(new_rows, self.space.coding.columns)
        values = self.space.encode(frame)
        known = {_key(row): code for row, code in zip(self.rows.values, codes, strict=True)}
        placed = np.array([known.get(_key(row), -1) for row in values])
        unseen = np.flatnonzero(placed < 0)
        step = max(1, _PAIRS_AT_ONCE // len(codes))
        for start in range(0, len(unseen), step):
            block = unseen[start : start + step]
            placed[block] = self._costs(frame.iloc[block], k).argmin(axis=1)
        return pd.Series(placed + 1, index=frame.index, name="cluster")

    @abstractmethod
    def _costs(self, new_rows: pd.DataFrame, k: int) -> np.ndarray:
        """The (new rows, k) costs of joining each cluster."""

    def _squares_to_means(self, new_rows: pd.DataFrame, k: int) -> np.ndarray:
        values, means = self.fitted.encode(new_rows), self._means(k)
        return np.column_stack([np.square(values - mean).sum(axis=1) for mean in means])

    def _means(self, k: int) -> np.ndarray:
        return cluster_means(self.fitted.rows.values, self.rows.weights, self.partition(k) - 1)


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


def _key(row: np.ndarray) -> bytes:
    return (row + 0.0).tobytes()  # adding zero makes -0.0 and 0.0 the same
