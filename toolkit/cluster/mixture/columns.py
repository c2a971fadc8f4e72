"""How each column of a table enters a mixture: as a Gaussian, as categories, or not at all."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError, listed
from toolkit.core.kinds import CATEGORY_KINDS, LONGEST_SCALE, column_kind, is_constant, tie_share
from toolkit.core.rows import Data, Rows, aligned, as_frame, distinct_rows, numeric_frame
from toolkit.measures.columns import fitted_columns

Distribution = Literal["gaussian", "bernoulli", "nominal", "classes", "constant", "redundant"]

_MOST_TIES = 0.2  # the share of pairs that tie on a five-point scale is at least this
_NOTABLE_TIES = 0.01
_REDUNDANT = 1e-8  # the share of a column's variance that the earlier columns leave unexplained
_MANY_CATEGORIES = 20


@dataclass(frozen=True, eq=False)
class MixtureColumn:
    name: Any
    distribution: Distribution
    categories: tuple[Any, ...] = ()
    borders: tuple[float, ...] = ()  # between the categories of a numeric column
    centre: float = 0.0
    scale: float = 1.0
    ties: float = 0.0  # the share of pairs of distinct rows with the same value

    @property
    def spike_variance(self) -> float:
        """The variance, over the column's, of a rounding error whose step would give a normal this many ties."""
        return float((2 * np.sqrt(np.pi) * self.ties) ** 2 / 12)


def read_columns(data: Data, *, coarse: str, correlated: bool) -> tuple[Rows, tuple[MixtureColumn, ...]]:
    """The table's distinct rows, with text as codes, and the part that each column plays.

    With `correlated`, a Gaussian column that the earlier ones determine is left out: it would make every covariance
    singular, and it adds nothing.
    """
    frame = as_frame(data).infer_objects()
    nominal = {
        name: tuple(pd.factorize(aligned(column, frame.index, f"Column {name!r}"), sort=True)[1].tolist())
        for name, column in frame.items()
        if column_kind(column) in CATEGORY_KINDS
    }
    rows = distinct_rows(_coded(frame, nominal))
    if len(rows.values) == 1:
        raise InputError("Every row of the data is the same, so there is nothing to cluster. Add a column that varies.")
    columns = [
        _nominal(name, nominal[name], len(values)) if name in nominal else _numeric(name, values, rows.weights, coarse)
        for name, values in zip(rows.columns, rows.values.T, strict=True)
    ]
    if correlated:
        for position in _redundant(rows.values, columns):
            columns[position] = replace(columns[position], distribution="redundant")
    return rows, tuple(columns)


def read_new_rows(data: Data, columns: tuple[MixtureColumn, ...]) -> pd.DataFrame:
    """New rows, coded as the fitted ones were. A frame is matched by its columns' names, an array by position."""
    frame = fitted_columns(data, pd.Index([column.name for column in columns])).copy()
    nominal = {column.name: column.categories for column in columns if column.distribution == "nominal"}
    for column in columns:
        if column.distribution == "constant":
            frame[column.name] = 0.0
    coded = numeric_frame(_coded(frame, nominal))
    for column in columns:
        if column.distribution == "bernoulli":
            values = coded[column.name].to_numpy()
            gaps = np.abs(values[:, None] - column.categories).min(axis=1)
            _check_known(column.name, values[gaps > 1e-6 * np.ptp(column.categories)], column.categories)
    return coded


def gaussian(columns: tuple[MixtureColumn, ...]) -> list[MixtureColumn]:
    return [column for column in columns if column.distribution == "gaussian"]


def tied(columns: tuple[MixtureColumn, ...]) -> list[MixtureColumn]:
    """The Gaussian columns with enough equal values for a component to collapse onto."""
    return [column for column in gaussian(columns) if column.ties > _NOTABLE_TIES]


def categorical(columns: tuple[MixtureColumn, ...]) -> list[MixtureColumn]:
    return [column for column in columns if column.categories]


def term_count(columns: tuple[MixtureColumn, ...]) -> int:
    d = len(gaussian(columns))
    return 1 + d + sum(len(column.categories) - 1 for column in categorical(columns)) + d * (d + 1) // 2


def terms_of(values: np.ndarray, columns: tuple[MixtureColumn, ...]) -> np.ndarray:
    """(terms, rows): 1, the standardised Gaussian columns, the category indicators and the Gaussians' products."""
    standard, indicators = [], []
    for column, x in zip(columns, values.T, strict=True):
        if column.distribution == "gaussian":
            standard.append((x - column.centre) / column.scale)
        elif column.categories:
            codes = x if column.distribution == "nominal" else np.searchsorted(column.borders, x)
            indicators += [codes == level for level in range(1, len(column.categories))]
    products = [x * y for i, x in enumerate(standard) for y in standard[: i + 1]]
    return np.array([np.ones(len(values)), *standard, *indicators, *products])


def column_notes(columns: tuple[MixtureColumn, ...]) -> tuple[str, ...]:
    sentences = {
        "constant": "Left out as constant: {}.",
        "redundant": "Left out as a linear combination of earlier columns: {}.",
        "classes": "Fitted as categories, because a Gaussian would collapse onto the many tied values: {}.",
    }
    named = {
        distribution: [repr(column.name) for column in columns if column.distribution == distribution]
        for distribution in sentences
    }
    return tuple(
        sentences[distribution].format(listed(names, most=10)) for distribution, names in named.items() if names
    )


def _coded(frame: pd.DataFrame, nominal: dict[Any, tuple[Any, ...]]) -> pd.DataFrame:
    coded = frame.copy(deep=False)
    for name, categories in nominal.items():
        codes = pd.Index(categories).get_indexer(frame[name])
        _check_known(name, frame[name].to_numpy()[codes < 0], categories)
        coded[name] = codes
    return coded


def _check_known(name: Any, unknown: np.ndarray, categories: tuple[Any, ...]) -> None:
    if len(unknown):
        raise InputError(
            f"Column {name!r} holds {listed(pd.unique(unknown))}, but the fitted rows held only {listed(categories)}. "
            "Code the new rows as the fitted ones were, with the same centre and scale if those were z-scores."
        )


def _nominal(name: Any, categories: tuple[Any, ...], distinct: int) -> MixtureColumn:
    if len(categories) > max(_MANY_CATEGORIES, distinct / 2):
        raise InputError(
            f"Column {name!r} holds {len(categories):,} different texts in {distinct:,} distinct rows, too many to be "
            "categories. Leave it out if it is an identifier, or convert it to numbers."
        )
    return MixtureColumn(name, "nominal", categories) if len(categories) > 1 else MixtureColumn(name, "constant")


def _numeric(name: Any, x: np.ndarray, weights: np.ndarray, coarse: str) -> MixtureColumn:
    values, counts = np.unique(x, return_counts=True)
    if is_constant(values):
        return MixtureColumn(name, "constant")
    if len(values) == 2:
        return MixtureColumn(name, "bernoulli", tuple(values.tolist()), (float(values.mean()),))
    ties = tie_share(counts)
    if coarse == "classes" and len(x) >= 3 * LONGEST_SCALE and (len(values) <= LONGEST_SCALE or ties > _MOST_TIES):
        return in_classes(name, x)
    unit = np.abs(values).max()  # squares of very large or very small numbers would overflow
    centre = np.average(x / unit, weights=weights)
    scale = np.sqrt(np.average((x / unit - centre) ** 2, weights=weights))
    return MixtureColumn(name, "gaussian", centre=float(centre * unit), scale=float(scale * unit), ties=ties)


def in_classes(name: Any, x: np.ndarray) -> MixtureColumn:
    """A class for each value if there are few. Otherwise the commonest value alone, and the rest by quantiles."""
    values, counts = np.unique(x, return_counts=True)
    starts = np.arange(len(values))
    if len(values) > LONGEST_SCALE:
        commonest = starts == counts.argmax()
        others = np.where(commonest, 0, counts)
        quantile = (np.cumsum(others) - others / 2) * (LONGEST_SCALE - 2) // others.sum()
        starts = np.flatnonzero(np.diff(np.where(commonest, -1, quantile), prepend=-2))
    lows, highs = values[starts], values[np.append(starts[1:], len(values)) - 1]
    labels = tuple(low if low == high else f"{low:g} to {high:g}" for low, high in np.c_[lows, highs].tolist())
    return MixtureColumn(name, "classes", labels, tuple(((highs[:-1] + lows[1:]) / 2).tolist()))


def _redundant(values: np.ndarray, columns: list[MixtureColumn]) -> list[int]:
    positions = [j for j, column in enumerate(columns) if column.distribution == "gaussian"]
    if len(values) <= len(positions):  # it is rows that are lacking, and no choice of columns would be fair
        return []
    standard = np.array([(values[:, j] - columns[j].centre) / columns[j].scale for j in positions], ndmin=2)
    redundant = []
    for i, position in enumerate(positions):
        x = standard[i] - standard[i].mean()
        if np.mean(x * x) < _REDUNDANT:
            redundant.append(position)
        else:
            standard[i + 1 :] -= np.outer((standard[i + 1 :] * x).sum(axis=1) / np.sum(x * x), x)
    return redundant
