"""A table's columns as numbers: how its categories are coded."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from toolkit.core.display import counted
from toolkit.core.errors import InputError, listed
from toolkit.core.kinds import categories_of, column_kind, holds_numbers
from toolkit.core.rows import Data, as_frame, has_labels, numeric_frame

Form: TypeAlias = Literal["numbers", "indicators", "mixed"]

_MOST_INDICATORS = 2_000
_DECLARE = "Drop or fill those rows, or declare the value as a category of the column."


@dataclass(frozen=True, eq=False)
class Coding:
    """How a table became floats, kept so that new rows are coded in the same way.

    "numbers" takes the columns as they are. "indicators" gives each category a 0/1 column. "mixed" numbers the
    categories and keeps missing values as NaN.
    """

    form: Form
    columns: pd.Index
    categories: tuple[pd.Index | None, ...] = ()  # for each column; None where it holds numbers
    ordinal: tuple[Any, ...] = ()

    def apply(self, table: Data) -> pd.DataFrame:
        frame = fitted_columns(table, self.columns)
        if self.form == "numbers":
            return numeric_frame(frame)
        named = zip(frame, self.categories, strict=True)
        if self.form == "indicators":
            return pd.concat([_indicators(frame[name], own) for name, own in named], axis=1)
        return pd.concat([_codes(frame[name], own, name in self.ordinal) for name, own in named], axis=1)


def fit_coding(frame: pd.DataFrame, form: Form) -> Coding:
    if form == "numbers":
        return Coding(form, frame.columns)
    ordinal = tuple(name for name in frame if column_kind(frame[name]) == "ordinal")
    return Coding(form, frame.columns, tuple(categories_of(frame[name]) for name in frame), ordinal)


def recode(data: Data) -> pd.DataFrame:
    """Give each category of each text or categorical column a 0/1 column.

    Parameters
    ----------
    data : DataFrame
        Columns of numbers stay as they are. A declared category counts even if no row has it.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.recode({"country": ["UK", "USA"]}).to_dict("list")
    {'country=UK': [1, 0], 'country=USA': [0, 1]}
    """
    frame = as_frame(data).infer_objects()
    coded = [
        frame[[name]] if (own := categories_of(frame[name])) is None else _indicators(frame[name], own).astype(int)
        for name in frame
    ]
    return pd.concat(coded, axis=1)


def fitted_columns(table: Data, columns: pd.Index, needed: pd.Index | None = None) -> pd.DataFrame:
    """The `needed` ones of the `columns` that a fit saw: by name, or by position if either side has no names."""
    frame = as_frame(table)
    needed = columns if needed is None else needed
    if frame.columns.equals(needed):
        return frame
    named = not _unnamed(frame.columns) or (has_labels(table) and not _unnamed(columns))
    if named and needed.isin(frame.columns).all():
        return frame[needed]
    if not (_unnamed(frame.columns) or _unnamed(columns)):
        raise InputError(f"The new rows lack column {listed(map(repr, needed.difference(frame.columns)))}. Add it.")
    if frame.shape[1] != len(columns):
        found = counted(frame.shape[1], "column")
        raise InputError(f"The new rows have {found}; give them the {len(columns):,} of the fit.")
    return frame.set_axis(columns, axis=1)[needed]


def finite_or_missing(column: pd.Series) -> np.ndarray:
    if not holds_numbers(column):
        raise InputError(f"Column {column.name!r} must hold numbers. Correct the values that are not.")
    values = column.to_numpy(dtype=float, na_value=np.nan)
    if (infinite := np.isinf(values)).any():
        raise InputError(
            f"Column {column.name!r} is infinite in row {listed(column.index[infinite])}. Drop or correct those rows."
        )
    return values


def _unnamed(columns: pd.Index) -> bool:
    return columns.equals(pd.RangeIndex(len(columns)))


def _codes(column: pd.Series, categories: pd.Index | None, ordinal: bool) -> pd.DataFrame:
    """A category that the fit never saw gets -1, which differs from all the others but has no place in an order."""
    if categories is None:
        values = finite_or_missing(column)
    else:
        values = np.where(column.isna(), np.nan, categories.get_indexer(column))
    if ordinal:
        _refuse_rows(column, values < 0, "a known category", _DECLARE)
    return _frame(values[:, None], column, [column.name])


def _indicators(column: pd.Series, categories: pd.Index | None) -> pd.DataFrame:
    if categories is None:
        _refuse_rows(column, ~column.isin([0, 1, True, False]).to_numpy(), "0 or 1", "Correct or drop those rows.")
        return _frame(column.to_numpy()[:, None], column, [column.name])
    if len(categories) > _MOST_INDICATORS:
        raise InputError(
            f"Column {column.name!r} has {len(categories):,} categories, and at most {_MOST_INDICATORS:,} can become "
            "0/1 columns. Leave it out if it is an identifier, or use the measure gower."
        )
    codes = categories.get_indexer(column)
    _refuse_rows(column, codes < 0, "a known category", _DECLARE)
    return _frame(codes[:, None] == np.arange(len(categories)), column, [f"{column.name}={c}" for c in categories])


def _refuse_rows(column: pd.Series, wrong: np.ndarray, wanted: str, remedy: str) -> None:
    if wrong.any():
        raise InputError(
            f"Column {column.name!r} must hold {wanted}, but has {listed(column[wrong].unique(), 3)} "
            f"in row {listed(column.index[wrong])}. {remedy}"
        )


def _frame(values: np.ndarray, source: pd.Series, names: list[Any]) -> pd.DataFrame:
    return pd.DataFrame(values.astype(float), index=source.index, columns=names)
