"""Q-factor analysis: factoring the correlations between rows, to find types of profile."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError, check_count, listed
from toolkit.core.labels import number_by_size
from toolkit.core.parallel import single_threaded_blas
from toolkit.core.results import Result
from toolkit.core.rows import Data
from toolkit.measures.coordinates import NEGLIGIBLE, oriented
from toolkit.measures.formulas import centred_rows, unit_rows
from toolkit.measures.space import measure_space

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class QFactors(Result):
    """Rows grouped by the shape of their profiles.

    Attributes
    ----------
    loadings : DataFrame
        Each row's correlation with each factor.
    labels : Series
        A group for each end of a factor at which some row loads highest.
    table : DataFrame
        Each group's factor, size and mean loading.
    """

    loadings: pd.DataFrame
    labels: pd.Series
    threshold: float

    @property
    def explained(self) -> pd.Series:
        """The share of the variance between columns, within rows, that each factor holds."""
        return (self.loadings**2).mean()

    @property
    def several(self) -> pd.DataFrame:
        """The loadings of the rows that reach the threshold on more than one factor."""
        return self.loadings[self._reached() > 1]

    def summary(self) -> str:
        several, none = self.several.index, self.loadings.index[self._reached() == 0]
        sentences = [
            f"Factors: {self.loadings.shape[1]}, holding {self.explained.sum():.0%} of the variance of "
            f"{len(self.labels):,} profiles. Groups: {self.labels.max()}; the two ends of a factor are opposite types."
        ]
        for rows, how in ((several, "several factors"), (none, "no factor")):
            if len(rows):
                sentences.append(f"Rows that load {self.threshold:g} or more on {how}: {listed(rows)}.")
        return " ".join(sentences)

    @cached_property
    def table(self) -> pd.DataFrame:
        values = self.loadings.to_numpy()
        factor, loading = _highest(values)
        rows = pd.DataFrame({"factor": factor + 1, "loading": loading, "several": self._reached() > 1})
        return rows.groupby(pd.Index(self.labels.to_numpy(), name="cluster")).agg(
            factor=("factor", "first"),
            rows=("factor", "size"),
            mean_loading=("loading", "mean"),
            rows_on_several_factors=("several", "sum"),
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.layouts import loading_bands

        return loading_bands(self.loadings, self.labels.to_numpy(), ax)

    def _reached(self) -> np.ndarray:
        return (np.abs(self.loadings.to_numpy()) >= self.threshold).sum(axis=1)


def q_factors(data: Data, factors: int | None = None, *, threshold: float = 0.5) -> QFactors:
    """Find types of profile: principal components of the rows' correlation matrix, rotated by varimax.

    Parameters
    ----------
    data : DataFrame or array
        At least three columns, already on one scale.
    factors : int, optional
        By default, those with at least the average eigenvalue.
    threshold : float, default 0.5
        The loading that counts as high.

    Returns
    -------
    QFactors

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.q_factors([[1, 2, 3], [2, 4, 7], [3, 2, 1]], factors=1).labels.tolist()
    [1, 1, 2]
    """
    if not (isinstance(threshold, Real) and 0 < threshold <= 1):
        raise InputError(f"threshold must be above 0 and at most 1, not {threshold!r}.")
    space = measure_space(data, "correlation")
    rows, weights = space.rows, space.options.weights
    profiles = unit_rows(centred_rows(rows.values, weights), weights)
    with single_threaded_blas():
        # The correlation matrix is profiles @ profiles.T, so its factors need nothing of rows by rows.
        _, singular, directions = np.linalg.svd(profiles * np.sqrt(rows.weights)[:, None], full_matrices=False)
        loadings = profiles @ directions[: _factor_count(singular**2, factors)].T
        loadings = oriented(_varimax(loadings, rows.weights))
        loadings = loadings[:, np.argsort(-rows.weights @ loadings**2, kind="stable")]
    factor, loading = _highest(loadings)
    labels = number_by_size(2 * factor + (loading < 0), rows.weights)
    names = [f"factor_{j + 1}" for j in range(loadings.shape[1])]
    table = pd.DataFrame(loadings[rows.inverse], index=rows.index, columns=names)
    return QFactors(table, rows.expand(labels, "cluster"), float(threshold))


def _factor_count(eigenvalues: np.ndarray, asked: int | None) -> int:
    real = eigenvalues[eigenvalues > NEGLIGIBLE * eigenvalues[0]]
    if asked is None:
        # With more rows than columns nearly every eigenvalue is above 1, so Kaiser's rule becomes their average.
        return int(np.sum(real >= real.mean() * (1 - NEGLIGIBLE)))
    check_count("factors", asked)
    if asked > len(real):
        raise InputError(f"These rows have only {len(real)} factors. Ask for no more than that.")
    return asked


def _varimax(loadings: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Kaiser's rotation on normalised rows. The libraries' versions take no weights."""
    shares = weights / weights.sum()
    normal = loadings / np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), NEGLIGIBLE)
    rotation, reached = np.eye(loadings.shape[1]), 0.0
    for _ in range(5_000):
        turned = normal @ rotation
        left, singular, right = np.linalg.svd((normal.T * shares) @ (turned * (turned**2 - shares @ turned**2)))
        rotation = left @ right
        if singular.sum() <= reached * (1 + 1e-12):
            break
        reached = singular.sum()
    return loadings @ rotation


def _highest(loadings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    factor = np.abs(loadings).argmax(axis=1)
    return factor, loadings[np.arange(len(loadings)), factor]
