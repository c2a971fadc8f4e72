"""Mixtures over a range of k, and the parameters of each in the columns' own units."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from toolkit.cluster.mixture.columns import MixtureColumn, categorical, gaussian, read_new_rows, terms_of
from toolkit.cluster.mixture.maximisation import State
from toolkit.cluster.mixture.structures import covariance_parameters
from toolkit.cluster.sweep import Sweep
from toolkit.core.errors import InputError, check_choice
from toolkit.core.rows import Data, as_frame
from toolkit.measures.space import Space, measure_space


@dataclass(frozen=True, eq=False)
class Components:
    """Component i is cluster i + 1."""

    structure: str
    proportions: np.ndarray  # (k,)
    means: np.ndarray  # (k, Gaussian columns)
    covariances: np.ndarray  # (k, Gaussian columns, Gaussian columns)
    probabilities: np.ndarray  # (k, categories of all categorical columns)
    coefficients: np.ndarray  # (k, terms) of the log densities


def components_of(
    state: State, order: np.ndarray, structure: str, columns: tuple[MixtureColumn, ...], equal_proportions: bool
) -> Components:
    centres = np.array([column.centre for column in gaussian(columns)])
    scales = np.array([column.scale for column in gaussian(columns)])
    with np.errstate(over="ignore"):
        covariances = state.covariances[order] * np.outer(scales, scales)
    return Components(
        structure,
        np.full(len(order), 1 / len(order)) if equal_proportions else state.sizes[order],
        centres + state.means[order] * scales,
        covariances,
        state.probabilities[order],
        state.coefficients[order, :-1],
    )


def posteriors_of(coefficients: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """(k, rows) from `coefficients` (k, terms) and `terms` (terms, rows)."""
    logs = np.einsum("ct,tr->cr", coefficients, terms)  # not BLAS, whose last digits follow the number of cores
    shares = np.exp(logs - logs.max(axis=0))
    return shares / shares.sum(axis=0)


def parameter_count(structure: str, k: int, columns: tuple[MixtureColumn, ...], equal_proportions: bool) -> int:
    d = len(gaussian(columns))
    probabilities = sum(len(column.categories) - 1 for column in categorical(columns))
    return (0 if equal_proportions else k - 1) + k * (d + probabilities) + covariance_parameters(structure, k, d)


@dataclass(frozen=True, eq=False, repr=False)
class Mixture(Sweep):
    """The best sound mixture for each k. It has all that a `Sweep` has; a method given no `k` takes `best()`.

    Attributes
    ----------
    scores : DataFrame
        By k: `log_likelihood`, `bic`, `icl`, `parameters`, the random `starts` run, and those that `collapsed`.
    columns : tuple of MixtureColumn
        The distribution that each column was given.
    fits : tuple of Components
        The parameters, one set for each column of `partitions`.
    candidates : DataFrame
        The scores of every structure tried, by covariance and k.
    observations : float
        BIC's n: the rows, or the effective number of groups.
    criterion : {"bic", "icl"}
        What `best()` uses.
    fitted : Space or None
        The coordinates that were fitted, or None if it was the columns as they are.
    search_words : str
        How the starts were run, for a methods text.

    Examples
    --------
    >>> import toolkit as tk
    >>> import numpy as np
    >>> synthetic = np.random.default_rng(0).normal(np.repeat([0, 8], [60, 40]))
    >>> tk.mixture(synthetic, k=2, restarts=5).proportions().round(2).tolist()
    [0.6, 0.4]
    """

    columns: tuple[MixtureColumn, ...]
    fits: tuple[Components, ...]
    candidates: pd.DataFrame
    observations: float
    criterion: str
    fitted: Space | None
    search_words: str

    @property
    def criteria(self) -> list[str]:
        return sorted(super().criteria, key=lambda name: name != self.criterion)

    @property
    def model_words(self) -> str:
        """What was fitted, for a methods text. The data can make it different from what was asked."""
        structures = list(self.candidates.index.unique("covariance"))
        plain = {"VVV": "full", "VVI": "diagonal"}
        covariances = plain.get(structures[0], structures[0]) if len(structures) == 1 else "the best of several"
        words = f"a Gaussian mixture with {covariances} covariances"
        if categorical(self.columns):
            words += ", in which two-valued and other discrete features are categorical"
        return words

    def posteriors(self, k: int | None = None, new_rows: Data | None = None) -> pd.DataFrame:
        """The probability that each row belongs to each cluster: for the fitted rows, or for `new_rows`."""
        fit = self._fit(k)
        if new_rows is None:
            values, positions, index = self.rows.values, self.rows.inverse, self.rows.index
        else:
            if self.fitted is not None:
                new_rows = pd.DataFrame(self.fitted.encode(new_rows), as_frame(new_rows).index, self.rows.columns)
            coded = read_new_rows(new_rows, self.columns)
            values, positions, index = coded.to_numpy(), np.arange(len(coded)), coded.index
        probabilities = posteriors_of(fit.coefficients, terms_of(values, self.columns))
        return pd.DataFrame(probabilities.T[positions], index=index, columns=_clusters(fit))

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
        """Clusters by (column, value): the probability of each value of the two-valued and categorical columns."""
        fit = self._fit(k)
        pairs = [(column.name, category) for column in categorical(self.columns) for category in column.categories]
        columns = pd.MultiIndex.from_tuples(pairs, names=["column", "value"])
        return pd.DataFrame(fit.probabilities, index=_clusters(fit), columns=columns)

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
            x[:, None] == np.arange(len(column.categories)) if column.distribution == "nominal" else x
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
