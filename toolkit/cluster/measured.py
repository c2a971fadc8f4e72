"""A sweep made from distances, which can therefore measure new rows against its clusters."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd

from toolkit.cluster.geometry import cluster_means
from toolkit.cluster.sweep import Sweep
from toolkit.core.rows import Data
from toolkit.measures.columns import fitted_columns
from toolkit.measures.space import Space

_PAIRS_AT_ONCE = 20_000_000  # of a new row and a fitted one


@dataclass(frozen=True, eq=False, repr=False)
class MeasuredSweep(Sweep):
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


def _key(row: np.ndarray) -> bytes:
    return (row + 0.0).tobytes()  # adding zero makes -0.0 and 0.0 the same
