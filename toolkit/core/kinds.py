"""What kind of values a column holds. Every step asks here, so that none can read a column differently."""

from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

ColumnKind: TypeAlias = Literal["numeric", "binary", "ordinal", "nominal", "other"]

NUMBER_KINDS: tuple[ColumnKind, ...] = ("numeric", "binary")
CATEGORY_KINDS: tuple[ColumnKind, ...] = ("ordinal", "nominal")
LONGEST_SCALE = 7  # values in the longest rating scale in common use


def column_kind(column: pd.Series) -> ColumnKind:
    """The kind of a column's known values.

    "binary" is 0 and 1, or booleans; "ordinal" an ordered categorical; "nominal" text or any other categorical.
    "other" is dates, or numbers mixed with text: as names, each of those would differ equally from all the rest.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "ordinal" if column.dtype.ordered else "nominal"
    held = pd.api.types.infer_dtype(column)
    if held in ("integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"):
        values = column.to_numpy(dtype=float, na_value=np.nan)
        return "binary" if ((values == 0) | (values == 1) | np.isnan(values)).all() else "numeric"
    return "nominal" if held == "string" else "other"


def holds_numbers(column: pd.Series) -> bool:
    """Whether the column is numeric or 0/1."""
    return pd.api.types.is_numeric_dtype(column) or column_kind(column) in NUMBER_KINDS


def categories_of(column: pd.Series) -> pd.Index | None:
    """The categories in order, declared ones included though no row has them; None for a column of numbers."""
    return None if holds_numbers(column) else pd.Categorical(column).categories


def is_constant(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """Allows for rounding: scaling would blow the gap between 0.1 + 0.2 and 0.3 up to a whole standard deviation."""
    ends = np.array([values.min(axis=axis), values.max(axis=axis)], dtype=float)
    with np.errstate(over="ignore"):
        # Fractions that single precision holds exactly were stored in it, whatever their type is by now.
        single = (ends.astype(np.float32) == ends).all(axis=0) & (ends != np.round(ends)).any(axis=0)
    rounding = np.where(single, 2 * float(np.finfo(np.float32).eps), 4 * np.finfo(float).eps)
    return np.asarray(ends[1] - ends[0] <= rounding * np.abs(ends).max(axis=0))


def is_coarse(values: np.ndarray) -> bool:
    """Whether a column of numbers is two-valued, or a rating scale: a few values, each of them repeated."""
    distinct = len(pd.unique(values))
    return distinct <= 2 or distinct <= min(LONGEST_SCALE, len(values) / 3)


def tie_share(counts: np.ndarray) -> float:
    """The share of pairs of rows that have the same value, given how many rows have each value."""
    rows = counts.sum()
    return float(np.sum(counts * (counts - 1.0)) / (rows * (rows - 1.0)))
