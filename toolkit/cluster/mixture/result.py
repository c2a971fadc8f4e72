"""Mixtures over a range of k."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from toolkit.cluster.mixture.columns import Column, categorical, gaussian, read_new_rows, terms_of
from toolkit.cluster.mixture.components import Components, posteriors_of
from toolkit.cluster.sweep import Sweep
from toolkit.core.errors import InputError, check_choice
from toolkit.core.rows import Data, as_frame
from toolkit.measures.space import Space, measure_space


@dataclass(frozen=True, eq=False, repr=False)
class Mixture(Sweep):
    """The best sound mixture for each k. A method that is given no `k` takes the one that `best()` picks."""

    columns: tuple[Column, ...]
    fits: tuple[Components, ...]  # one for each column of `partitions`
    candidates: pd.DataFrame  # the scores of every structure tried, by covariance and k
    observations: float  # BIC's n: the rows, or the effective number of groups
    criterion: str
    fitted: Space | None  # the coordinates that were fitted, or None if it was the columns as they are

    @property
    def criteria(self) -> list[str]:
        return sorted(super().criteria, key=lambda name: name != self.criterion)

    def posteriors(self, k: int | None = None, new_rows: Data | None = None) -> pd.DataFrame:
        """The chance that each row belongs to each cluster: for the fitted rows, or for `new_rows`."""
        fit = self._fit(k)
        if new_rows is None:
            values, positions, index = self.rows.values, self.rows.inverse, self.rows.index
        else:
            if self.fitted is not None:
                new_rows = pd.DataFrame(self.fitted.encode(new_rows), as_frame(new_rows).index, self.rows.columns)
            coded = read_new_rows(new_rows, self.columns)
            values, positions, index = coded.to_numpy(), np.arange(len(coded)), coded.index
        chances = posteriors_of(fit.coefficients, terms_of(values, self.columns))
        return pd.DataFrame(chances.T[positions], index=index, columns=_clusters(fit))

    def place(self, new_rows: Data, k: int | None = None) -> pd.Series:
        """The likeliest cluster of each new row. The rows must be on the scale of those that were fitted."""
        return self.posteriors(k, new_rows).idxmax(axis=1).rename("cluster")

    def proportions(self, k: int | None = None) -> pd.Series:
        fit = self._fit(k)
        return pd.Series(fit.proportions, index=_clusters(fit), name="proportion")

    def means(self, k: int | None = None) -> pd.DataFrame:
        """Clusters by Gaussian columns."""
        fit = self._fit(k)
        return pd.DataFrame(fit.means, index=_clusters(fit), columns=self._gaussian_names())

    def covariances(self, k: int | None = None) -> pd.DataFrame:
        """``covariances(k).loc[cluster]`` is one cluster's matrix over the Gaussian columns."""
        fit, names = self._fit(k), self._gaussian_names()
        index = pd.MultiIndex.from_product([_clusters(fit), names], names=["cluster", "column"])
        return pd.DataFrame(fit.covariances.reshape(len(index), len(names)), index=index, columns=names)

    def probabilities(self, k: int | None = None) -> pd.DataFrame:
        """Clusters by (column, value): the chance of each value of the two-valued and categorical columns."""
        fit = self._fit(k)
        pairs = [(column.name, category) for column in categorical(self.columns) for category in column.categories]
        columns = pd.MultiIndex.from_tuples(pairs, names=["column", "value"])
        return pd.DataFrame(fit.chances, index=_clusters(fit), columns=columns)

    def summary(self) -> str:
        if not self.fits:
            return " ".join([f"Mixture on {len(self.rows.index):,} rows.", *self.notes])
        return super().summary()

    def partition(self, k: int) -> np.ndarray:
        self._fit(k)
        return super().partition(k)

    def measured(self) -> Space:
        """Euclidean distances, in which a text column counts as an indicator for each of its categories."""
        parts = [
            x[:, None] == np.arange(len(column.categories)) if column.kind == "nominal" else x
            for column, x in zip(self.columns, self.rows.values.T, strict=True)
        ]
        values = np.column_stack(parts).astype(float)
        rows = replace(self.rows, values=values, columns=pd.RangeIndex(values.shape[1]))
        return replace(measure_space(values[:1]), rows=rows)

    def _fit(self, k: int | None) -> Components:
        k = self.best() if k is None else k
        check_choice("k of this mixture", k, list(self.scores.index))
        if k not in self.partitions.columns:
            raise InputError(f"k = {k} has no sound fit: a component collapsed in every start. Choose a smaller k.")
        return self.fits[self.partitions.columns.get_loc(k)]

    def _gaussian_names(self) -> pd.Index:
        return pd.Index([column.name for column in gaussian(self.columns)], tupleize_cols=False)


def _clusters(fit: Components) -> pd.Index:
    return pd.RangeIndex(1, len(fit.proportions) + 1, name="cluster")
