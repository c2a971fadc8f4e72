"""Data like the given, but with no clusters: one cloud (Hennig and Lin 2015; Helgeson, Vock and Bair 2021).

Behind the columns stands one cloud of latent variables, from which each column takes its values (see margins.py):

    latent = (along + across exp(f x)) R exp(t e)

z = along + across and e are standard normal, and x is the one latent variable that `along` makes. R gives the
correlations, t heavy tails that the columns share, and f a funnel: more spread at one end of x, as the ratios of small
firms have. All three are adjusted until the draws have the data's moments.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil

import numpy as np
import pandas as pd
from scipy.special import ndtri

from toolkit.cluster.checks.margins import NominalMargin, OrderedMargin, nominal_margin, ordered_margin
from toolkit.core.kinds import categories_of, column_kind, holds_numbers
from toolkit.core.parallel import single_threaded_blas

_ROUNDS, _SIMULATED = 20, 4_000  # of adjustment, and the rows drawn in each
_ROWS_PER_COLUMN = 5  # with fewer, moments above the second say nothing
_FUNNEL_LEVEL = 0.05  # a funnel that is fitted to chance hides true clusters
_FEWEST_DUMMIES = 3  # two can exclude each other through their correlation alone


@dataclass(frozen=True, eq=False)
class Copula:
    """Draws the variables of a table: its columns, with a set of dummies as one. Missing cells stay where they are."""

    margins: tuple[OrderedMargin | NominalMargin, ...]
    known: np.ndarray  # (variables, rows)
    root: np.ndarray  # R
    axis: int = 0  # which latent variable is x
    funnel: float = 0.0  # f
    tails: float = 0.0  # t

    def latent(self, normal: np.ndarray) -> list[np.ndarray]:
        """Each variable's (tables, known rows, width) part of the cloud, from (tables, rows, 1 + width) normals."""
        z = normal[..., 1:]
        if self.funnel:
            x = (z @ self.root[:, self.axis])[..., None]
            along = x * self.root[:, self.axis]
            z = along + (z - along) * np.exp(self.funnel * (x - self.funnel))
        cloud = z @ self.root * np.exp(self.tails * normal[..., :1])
        bounds = pairwise(np.cumsum([0, *(margin.width for margin in self.margins)]))
        return [cloud[:, known, start:stop] for known, (start, stop) in zip(self.known, bounds, strict=True)]

    def tables(self, latent: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
        """(variables, tables, rows) values."""
        tables = np.full((len(self.margins), len(latent[0]), self.known.shape[1]), np.nan)
        for values, margin, known, own in zip(tables, self.margins, self.known, latent, strict=True):
            values[:, known] = margin.draw(own, rng)
        return tables

    def correlations(self, tables: np.ndarray) -> np.ndarray:
        """Pearson's, with an indicator for each category. A missing value counts as the mean."""
        parts = []
        for values, margin, known in zip(tables, self.margins, self.known, strict=True):
            scores, part = margin.scores(values[:, known]), np.zeros((*values.shape, margin.width))
            part[:, known] = scores - scores.mean(axis=(0, 1))
            parts.append(part.reshape(-1, margin.width))
        centred = np.hstack(parts)
        centred /= np.maximum(np.linalg.norm(centred, axis=0), np.finfo(float).tiny)
        return np.asarray(centred.T @ centred)


@dataclass(frozen=True, eq=False)
class Cloud:
    """A table's one-cloud null."""

    columns: pd.Index
    types: tuple[pd.CategoricalDtype | None, ...]  # None for a column of numbers
    sources: tuple[list[int], ...]  # the column, or the dummies, behind each of the copula's variables
    ends: np.ndarray  # (2, columns) the lowest and highest values
    copula: Copula

    @property
    def rows(self) -> int:
        return int(self.copula.known.shape[1])

    def draw(self, rng: np.random.Generator) -> pd.DataFrame:
        """A table of the same size and kinds of column."""
        copula = self.copula
        with single_threaded_blas():
            latent = copula.latent(rng.standard_normal((1, self.rows, 1 + len(copula.root))))
        values = np.empty((self.rows, len(self.columns)))
        for source, drawn in zip(self.sources, copula.tables(latent, rng)[:, 0, :, None], strict=True):
            on = drawn == np.arange(len(source))
            values[:, source] = drawn if len(source) == 1 else np.where(on, self.ends[1, source], self.ends[0, source])
        table = pd.DataFrame(values, columns=self.columns)
        for position, dtype in enumerate(self.types):
            if dtype is not None:
                codes = np.nan_to_num(values[:, position], nan=-1).astype(int)
                table.isetitem(position, pd.Categorical.from_codes(codes, dtype=dtype))
        return table


def fit_cloud(table: pd.DataFrame, rng: np.random.Generator) -> Cloud:
    """The null for a table that has a row for each independent unit."""
    columns = [column for _, column in table.items()]
    types = tuple(
        None if holds_numbers(column) else pd.CategoricalDtype(categories_of(column), column_kind(column) == "ordinal")
        for column in columns
    )
    values = np.array([_numbers(column, dtype) for column, dtype in zip(columns, types, strict=True)])
    ends = np.array([np.nanmin(values, axis=1), np.nanmax(values, axis=1)])
    sources = _sources(values, ends, types)
    variables, margins = [], []
    for source in sources:
        own, dtype = values[source[0]], types[source[0]]
        if len(source) > 1:  # the number of the dummy that is on, or one more for none
            own = np.vstack([values[source] == ends[1, source, None], np.ones(len(own), bool)]).argmax(axis=0)
        known = own[~np.isnan(own)]
        nominal = len(source) > 1 or (dtype is not None and not dtype.ordered and len(np.unique(known)) > 2)
        margins.append(nominal_margin(known) if nominal else ordered_margin(known, smooth=dtype is None))
        variables.append(own)
    with single_threaded_blas():
        return Cloud(table.columns, types, sources, ends, _fit_copula(np.array(variables, float), tuple(margins), rng))


def _numbers(column: pd.Series, dtype: pd.CategoricalDtype | None) -> np.ndarray:
    if dtype is None:
        return column.to_numpy(dtype=float, na_value=np.nan)
    return np.where(column.isna(), np.nan, dtype.categories.get_indexer(column))


def _sources(
    values: np.ndarray, ends: np.ndarray, types: tuple[pd.CategoricalDtype | None, ...]
) -> tuple[list[int], ...]:
    """Each column alone, but for 0/1 columns that are never 1 together: those are one nominal column, recoded."""
    on = values == ends[1, :, None]
    two_valued = (on | (values == ends[0, :, None])).all(axis=1)
    sets: list[list[int]] = []
    for column in (j for j, dtype in enumerate(types) if dtype is None and two_valued[j]):
        # The dummies of one column stand side by side, so the latest set is tried first.
        home = next((each for each in reversed(sets) if not (on[each] & on[column]).any()), None)
        if home is None:
            sets.append([column])
        else:
            home.append(column)
    dummies = [each for each in sets if len(each) >= _FEWEST_DUMMIES]
    return (*([j] for j in range(len(values)) if not any(j in each for each in dummies)), *dummies)


def _fit_copula(
    values: np.ndarray, margins: tuple[OrderedMargin | NominalMargin, ...], rng: np.random.Generator
) -> Copula:
    """Draw, compare the moments with those of the (variables, rows) `values`, correct the difference, and repeat."""
    rows, starts = values.shape[1], np.cumsum([0, *(margin.width for margin in margins)])
    copula = Copula(margins, ~np.isnan(values), np.eye(starts[-1]))
    correlations = copula.correlations(values[:, None])
    copula = replace(copula, root=_root(correlations))
    smooth = [j for j, m in enumerate(margins) if isinstance(m, OrderedMargin) and len(m.smoothed) == rows]
    shaped = 1 < len(smooth) <= rows / _ROWS_PER_COLUMN
    if shaped:
        kurtosis, leans = _shape(values[smooth, None])
        widest = int(np.abs(leans).argmax())
        error = np.sqrt(2 / (rows * (len(smooth) - 1)))  # of a lean, in a normal cloud
        funnelled = abs(leans[widest]) > -ndtri(_FUNNEL_LEVEL / (2 * len(smooth))) * error
        copula = replace(copula, axis=int(starts[smooth[widest]]))
    # The same normals serve every round, with no correlation of their own, so that the rounds settle.
    normal = rng.standard_normal((ceil(max(_SIMULATED, 4 * starts[-1]) / rows), rows, 1 + starts[-1]))
    normal = _whitened(normal.reshape(-1, normal.shape[-1])).reshape(normal.shape)
    for _ in range(_ROUNDS):
        latent = copula.latent(normal)
        copula = replace(copula, margins=tuple(m.rebalanced(z) for m, z in zip(copula.margins, latent, strict=True)))
        tables = copula.tables(latent, rng)
        copula = replace(copula, root=_root(copula.root.T @ copula.root + correlations - copula.correlations(tables)))
        if shaped:
            drawn_kurtosis, drawn_leans = _shape(tables[smooth])
            tails = np.sqrt(np.clip(copula.tails**2 + np.log(kurtosis / drawn_kurtosis) / 2, 0, 1))
            funnel = np.clip(copula.funnel + (leans - drawn_leans)[widest] / 2, -1, 1) if funnelled else 0
            copula = replace(copula, funnel=float(funnel), tails=float(tails))
    return copula


def _shape(tables: np.ndarray) -> tuple[float, np.ndarray]:
    """The joint kurtosis of (variables, tables, rows) values once each variable is made normal, and their leans.

    A variable's lean is its covariance with the rows' squared distance from the centre, for each other variable.
    """
    rows, scores = tables.shape[-1], np.empty_like(tables)
    normal = ndtri((np.arange(rows) + 0.5) / rows)
    np.put_along_axis(scores, tables.argsort(axis=-1), normal / normal.std(), axis=-1)
    squares = np.square(_whitened(scores.transpose(1, 2, 0))).sum(axis=-1)
    return float(np.square(squares).mean()), (scores * squares).mean(axis=(1, 2)) / (len(tables) - 1)


def _whitened(values: np.ndarray) -> np.ndarray:
    """(..., rows, columns) values with no correlation and unit variance, each column as near its own as can be."""
    centred = values - values.mean(axis=-2, keepdims=True)
    variances, vectors = np.linalg.eigh(centred.mT @ centred / values.shape[-2])
    return np.asarray(centred @ (vectors / np.sqrt(np.maximum(variances, 1e-6))[..., None, :] @ vectors.mT))


def _root(correlations: np.ndarray) -> np.ndarray:
    """A matrix R for which R'R is a valid correlation matrix near the given one."""
    variances, vectors = np.linalg.eigh(correlations)
    root = vectors * np.sqrt(np.maximum(variances, 1e-6)) @ vectors.T
    return np.asarray(root / np.linalg.norm(root, axis=0))
