"""Finding the table among a sheet's cells: below its titles, and above its totals and notes."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError, listed
from toolkit.io.cells import as_text, is_number, numbers
from toolkit.io.spelling import setting

HEAD_ROWS = 200  # how far down the header is looked for
_NOTE = re.compile(r"(sources?|notes?)\b.*:|[*#©]", re.IGNORECASE)
_SUMMARY = re.compile(r"(grand )?(totals?|sum|(?P<mean>average|mean)):?", re.IGNORECASE)


def find_table(grid: pd.DataFrame, file: str, header_row: int | None, widths: np.ndarray | None = None) -> pd.DataFrame:
    """The data rows of `grid` under their column names. The index, which counts rows from 1, is kept.

    `widths` is the number of cells that each row of a text file had.
    """
    filled = pd.DataFrame({j: _filled(grid[j]) for j in grid.columns}, index=grid.index, dtype=bool)
    counts = filled.sum(axis=1)
    rows = counts.index[counts > 0]
    if rows.empty:
        raise InputError(f"{file} is empty. Save the table again, with a row of column names above the data.")
    if header_row is None:
        header_row = _header_row(grid.loc[rows[:HEAD_ROWS]].map(as_text), counts, file)
    elif header_row not in rows:
        raise InputError(f"{file} has nothing in row {header_row}. Give the row of names as {setting('header_row')}.")
    rows = rows[rows > header_row]
    rows = rows[: len(rows) - _notes_below(grid, counts, rows, counts[header_row])]
    if rows.empty:
        raise InputError(f"{file} has no rows of data below its column names in row {header_row}. Export it again.")
    if widths is not None:
        _check_widths(filled, widths, header_row, rows, file)
    kept = filled.columns[filled.loc[header_row] | filled.loc[rows].any()]
    table = grid.loc[rows, kept]
    table.columns = column_names(
        [grid.at[header_row, j] if filled.at[header_row, j] else f"column {j + 1}" for j in kept], file
    )
    # Files pasted end to end repeat their header.
    header = grid.loc[header_row, kept].to_numpy()
    suspects = table[table.iloc[:, 0] == header[0]]
    if len(kept) > 1 and 0 < len(suspects) < len(table):
        table = table.drop(suspects.index[(suspects == header).all(axis=1)])
    return table.iloc[:-1] if _ends_in_summary(table) else table


def column_names(header: Iterable[Any], file: str) -> pd.Index:
    names = pd.Index([" ".join(unicodedata.normalize("NFC", as_text(cell)).split()) for cell in header])
    if names.has_duplicates:
        raise InputError(
            f"{file} has more than one column called {listed(map(repr, names[names.duplicated()].unique()))}. "
            f"Rename or delete the repeats; if the column names are in another row, set {setting('header_row')}."
        )
    return names


def _filled(column: pd.Series) -> pd.Series:
    if column.dtype == object:
        return column.map(lambda cell: bool(cell.strip()) if isinstance(cell, str) else cell is not None)
    return column.notna() & (column != "") & ~column.str.isspace()


def _header_row(head: pd.DataFrame, counts: pd.Series, file: str) -> int:
    """The first row that spans most of the table, unless it only groups the names in the row below it."""
    cells = pd.Series(head.to_numpy().ravel(), dtype="str").str.strip()
    numeric = is_number(cells).to_numpy().reshape(head.shape)
    named = (cells != "").to_numpy().reshape(head.shape) & ~numeric
    spans = counts[head.index].to_numpy()
    remark = head.iloc[:, 0].str.match("# |sep=").to_numpy(dtype=bool) & (spans < spans.max())
    at = int(np.argmax((spans > np.median(spans) / 2) & (spans >= min(2, np.median(spans))) & ~remark))
    while at + 2 < len(head) and spans[at + 1] > spans[at] and not numeric[at + 1].any():
        above_numbers = named[at + 1] & (numeric[at + 2 :].mean(axis=0) > 0.5)
        if above_numbers.sum() <= (numeric[at + 2 :].mean(axis=0) > 0.5).sum() / 2:
            break
        at += 1
    figures = numbers(head.iloc[at][numeric[at]].astype("str").str.strip(), ".")
    numbered = len(figures) > 2 and (figures.diff().iloc[1:] == 1).all()
    if not numbered and not figures.isin(range(1900, 2101)).all():
        raise InputError(
            f"{file}: row {head.index[at]} should name the columns, but it holds numbers. Add a row of column names "
            f"above the data, or say which row has them, such as {setting('header_row', int(head.index[at]))}."
        )
    return int(head.index[at])


def _notes_below(grid: pd.DataFrame, counts: pd.Series, rows: pd.Index, width: int) -> int:
    """How many of the last rows are notes: lone phrases, set off by an empty row or by words such as "Source:"."""
    notes = 0
    for back, row in enumerate(rows[:0:-1][:HEAD_ROWS], start=1):
        if width == 1 or counts[row] > 1:
            break
        text = "".join(map(as_text, grid.loc[row])).strip()
        if " " in text and (counts[row - 1] == 0 or _NOTE.match(text)):
            notes = back
    return notes


def _check_widths(filled: pd.DataFrame, widths: np.ndarray, header_row: int, rows: pd.Index, file: str) -> None:
    """Refuse rows with too few or too many cells, whose values may lie under the wrong names."""
    header, own = widths[header_row - 1], widths[rows - 1]
    named = np.flatnonzero(filled.loc[header_row])[-1] + 1
    uneven = (own < named) | filled.iloc[:, header:].loc[rows].any(axis=1).to_numpy()
    # A longer row whose last cell is empty has shifted too, unless most rows end in a spare separator.
    uneven |= own > max(header, np.median(own))
    if uneven.any():
        raise InputError(
            f"{file}: row {listed(rows[uneven])} has {own[uneven][0]} cells, but there are {named} column names in row "
            f"{header_row}. Put quotes around cells that hold the separator, and give every row a cell for each "
            f"column; or set {setting('header_row')} or {setting('separator')}, if those are wrong."
        )


def _ends_in_summary(table: pd.DataFrame) -> bool:
    """Whether the last row is called a total or mean and is one: there is also a firm called Total."""
    last = table.iloc[-1].map(as_text).astype("str").str.strip()
    label = next(filter(None, map(_SUMMARY.fullmatch, last)), None)
    if len(table) < 3 or label is None:
        return False
    agrees = []
    for name in last.index[is_number(last)]:
        text = table[name].map(as_text).astype("str").str.strip()
        readings = pd.DataFrame({decimal: numbers(text, decimal) for decimal in ".,"})
        expected = readings.iloc[:-1].agg("mean" if label["mean"] else "sum")
        agrees.append(np.isclose(readings.iloc[-1], expected, rtol=5e-3, atol=0).any())
    return sum(agrees) > len(agrees) / 2
