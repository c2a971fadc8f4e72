"""Distinct rows with weights: the form in which every algorithm sees its data."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError, listed

Data: TypeAlias = pd.DataFrame | pd.Series | np.ndarray | list[Any]

_HASHED_FROM = 3_000  # rows


@dataclass(frozen=True, eq=False)
class Rows:
    """The distinct rows of a table in sorted order, so that nothing downstream depends on the table's order."""

    values: np.ndarray  # (distinct, columns) floats
    weights: np.ndarray  # (distinct,) floats: how many rows of the table each stands for
    inverse: np.ndarray  # (rows,) the distinct row behind each row of the table
    index: pd.Index
    columns: pd.Index

    def expand(self, per_distinct_row: np.ndarray, name: str | None = None) -> pd.Series:
        """One value for each distinct row, spread back over the rows of the table."""
        return pd.Series(per_distinct_row[self.inverse], index=self.index, name=name)


def as_frame(data: Data) -> pd.DataFrame:
    """A table with at least one row and one column. A vector is one column."""
    try:
        frame = pd.DataFrame(data)
    except (ValueError, TypeError) as error:
        raise InputError(f"The data must be a table of rows and columns: {error}") from error
    if frame.empty:
        raise InputError(f"The data has {len(frame)} rows and {frame.shape[1]} columns; it needs at least one of each.")
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise InputError(f"More than one column is called {listed(map(repr, repeated))}. Rename or drop the repeats.")
    return frame


def numeric_frame(data: Data) -> pd.DataFrame:
    """The data as finite floats, or an error that names the offending column and rows."""
    frame = as_frame(data).infer_objects()
    if text := [repr(name) for name, dtype in frame.dtypes.items() if not pd.api.types.is_numeric_dtype(dtype)]:
        raise InputError(
            f"Column {listed(text)} does not hold numbers. Leave it out, or use a measure for mixed data such as gower."
        )
    values = frame.to_numpy(dtype=float, na_value=np.nan)
    unusable = ~np.isfinite(values)
    if unusable.any():
        columns, rows = frame.columns[unusable.any(axis=0)], frame.index[unusable.any(axis=1)]
        raise InputError(
            f"Column {listed(map(repr, columns))} has missing or infinite values, in row {listed(rows)}. "
            "Drop or fill those rows."
        )
    return pd.DataFrame(values, index=frame.index, columns=frame.columns)


def unique_rows(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first position of each distinct row, in sorted order of the rows, and each row's number in that order."""
    # Sorting is the slow part, so a row that a hash shows to repeat an earlier one takes no part in it.
    earlier = _first_equal(values) if len(values) > _HASHED_FROM else np.arange(len(values))
    kept = np.flatnonzero(earlier == np.arange(len(values)))
    order = kept[np.lexsort(values[kept].T[::-1])]
    ordered = values[order]
    starts = np.ones(len(order), dtype=bool)
    starts[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    number = np.empty(len(values), dtype=np.intp)
    number[order] = np.cumsum(starts) - 1
    return order[starts], number[earlier]


def _first_equal(values: np.ndarray) -> np.ndarray:
    """For each row, the first with the same hash if the two are equal, and otherwise itself."""
    own, hashes = np.arange(len(values)), np.zeros(len(values), np.uint64)
    for column in values.T:
        hashes = (hashes ^ column.astype(float).view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(32)
    codes = pd.factorize(hashes)[0]
    first = np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))[codes]
    return np.where(np.all([column == column[first] for column in values.T], axis=0), first, own)


def distinct_rows(data: Data) -> Rows:
    frame = numeric_frame(data)
    values = frame.to_numpy()
    first, inverse = unique_rows(values)
    return Rows(
        np.ascontiguousarray(values[first]), np.bincount(inverse).astype(float), inverse, frame.index, frame.columns
    )


def has_labels(data: Any) -> bool:
    """Whether the rows and columns carry labels of their own, which those of an array or a list do not."""
    items = data.values() if isinstance(data, dict) else data if isinstance(data, list | tuple) else [data]
    return any(isinstance(item, pd.DataFrame | pd.Series) for item in items)


def paired(values: Any, data: Any) -> Any:
    """`values`, one for each row of `data`, without their index if `data` has none to match it with.

    Once an array is a frame its rows look numbered 0, 1, ..., and a sorted Series would be put back in that order.
    """
    if isinstance(values, pd.DataFrame | pd.Series) and not has_labels(data):
        return values.reset_index(drop=True)
    return values


def aligned_codes(values: Any, index: pd.Index, name: str) -> np.ndarray:
    """Codes 0, 1, ... for the labels or groups of the rows in `index`, in sorted order of the values."""
    return pd.factorize(aligned(values, index, name), sort=True)[0]


def aligned(values: Any, index: pd.Index, name: str) -> pd.Series:
    """One value, never missing, for each row of `index`.

    A Series, or a frame of one column, is matched by its index, so one that was sorted elsewhere still lines up. Rows
    that are numbered 0, 1, ... take a Series with unrelated labels by position.
    """
    if isinstance(values, str):
        raise InputError(f"{name} must be the values themselves, such as table[{values!r}], and not a column's name.")
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if isinstance(values, pd.Series) and not values.index.equals(index):
        if values.index.is_unique and index.isin(values.index).all():
            values = values.reindex(index)
        elif not index.equals(pd.RangeIndex(len(index))):
            raise InputError(
                f"The index of {name} does not match the data's. Give both the same index, "
                f"or pass {name} as an array to match by position."
            )
    if np.ndim(values) != 1 or len(values) != len(index):
        raise InputError(
            f"{name} must hold one value for each of the {len(index):,} rows; its shape is {np.shape(values)}."
        )
    series = pd.Series(values).set_axis(index)
    if series.isna().any():
        raise InputError(
            f"{name} is missing in row {listed(index[series.isna().to_numpy()])}. Drop or fill those rows."
        )
    return series
