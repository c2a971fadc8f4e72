"""Finding the table among a sheet's cells: below its titles, and above its totals and notes."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError, listed
from toolkit.io import cells
from toolkit.io.settings import ReadSettings
from toolkit.io.spelling import setting
from toolkit.io.summaries import is_summary_name, without_summaries

HEAD_ROWS = 200  # how far down the header is looked for
FOOT_ROWS = 50  # how many rows of notes may follow the table
_NOTE = re.compile(r"(sources?|notes?)\b.*:|.*[:：]$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Found:
    """The rows of a table. A doubt stops the reading only if this is the sheet that is wanted."""

    cells: pd.DataFrame
    doubt: str | None = None


def find_table(grid: pd.DataFrame, file: str, settings: ReadSettings, widths: np.ndarray | None = None) -> Found:
    """The data rows of `grid` under their column names. The index, which counts rows from 1, is kept.

    `widths` is the number of cells that each row of a text file had.
    """
    filled = np.array([_filled(grid[j]) for j in grid.columns], dtype=bool).reshape(grid.shape[::-1]).T
    rows = np.flatnonzero(filled.any(axis=1)) + 1
    if not len(rows):
        raise InputError(f"{file} is empty. Save the table again, with a row of column names above the data.")
    if settings.header_row is not None and settings.header_row not in rows:
        raise InputError(
            f"{file} has nothing in row {settings.header_row}. Give the row of names as {setting('header_row')}."
        )
    ends_known = settings.last_row is not None and settings.last_row <= rows[-1]
    rows = _up_to_last_row(rows[rows >= (settings.header_row or 0)], file, settings)
    outline = _Outline.of(grid.loc[np.union1d(rows[:HEAD_ROWS], rows[-FOOT_ROWS:])], settings)
    header, names = (0, outline.text[0]) if settings.header_row else _header(outline, file, settings)
    header_row = int(outline.rows[header])
    notes, doubt = (None, None) if ends_known else _notes(outline, header)
    rows = rows[(rows > header_row) & (rows >= (settings.first_row or 0)) & (rows < (notes or np.inf))]
    if len(rows) > 1 and len(names) > 1 and cells.MISSING_SIGNS.issuperset(outline.text[header + 1]):
        rows = rows[rows != outline.rows[header + 1]]  # a row of units in which every column has a dash
    if not len(rows):
        raise InputError(f"{file} has no rows of data below its column names in row {header_row}. Export it again.")
    if not (settings.header_row or settings.first_row):
        second_heading = _second_heading(outline, header, rows, ends_known)
    else:
        second_heading = None
    if widths is not None and not second_heading:
        _check_widths(filled, widths, header_row, np.flatnonzero(names != "")[-1] + 1, rows, file)
    # A slice copies nothing.
    chosen = slice(rows[0] - 1, rows[-1]) if rows[-1] - rows[0] < len(rows) else rows - 1
    kept = np.flatnonzero((names != "") | filled[chosen].any(axis=0))
    table = (
        grid.iloc[chosen]
        .iloc[:, kept]
        .set_axis(column_names([names[j] or f"column {j + 1}" for j in kept], file), axis=1)
    )
    # Files pasted end to end repeat their header.
    repeated = grid.loc[header_row].to_numpy()[kept]
    suspects = table[table.iloc[:, 0] == repeated[0]]
    if len(kept) > 1 and 0 < len(suspects) < len(table):
        table = table.drop(suspects.index[(suspects == repeated).all(axis=1)])
    if second_heading or ends_known:
        return Found(table, second_heading)
    table, summary = without_summaries(table, check_first=settings.first_row is None)
    if doubt and not summary:
        doubt += f" If the data end above, set {setting('last_row', int(table.index[-1]))}; if every row is data, "
        doubt += f"set {setting('last_row', int(outline.rows[-1]))}."
    return Found(table, summary or doubt)


def typed_rows(table: pd.DataFrame, file: str, settings: ReadSettings) -> Found:
    """The rows of a file that keeps its column names apart, and so has no titles or notes."""
    rows = _up_to_last_row(table.index.to_numpy(), file, settings)
    chosen = table.iloc[(settings.first_row or 1) - 1 : len(rows)]
    if settings.last_row is not None and settings.last_row <= len(table):
        return Found(chosen)
    return Found(*without_summaries(chosen, check_first=settings.first_row is None))


def column_names(header: Iterable[Any], file: str) -> pd.Index:
    names = pd.Index([" ".join(unicodedata.normalize("NFC", cells.as_text(cell)).split()) for cell in header])
    if names.has_duplicates:
        raise InputError(
            f"{file} has more than one column called {listed(map(repr, names[names.duplicated()].unique()))}. "
            f"Rename or delete the repeats; if the column names are in another row, set {setting('header_row')}."
        )
    return names


@dataclass(frozen=True, eq=False)
class _Outline:
    """The first and last rows that hold anything, by what kind of thing each cell holds."""

    rows: np.ndarray  # their numbers
    text: np.ndarray  # (rows, columns)
    numbers: np.ndarray  # (rows, columns) NaN where there is none
    used: np.ndarray  # (columns,) filled in most rows
    figures: np.ndarray  # (rows,) whether it has a number or a date where most rows do
    words: np.ndarray  # (rows,) without such a figure: the words that it has in their place
    set_off: np.ndarray  # (rows,) whether an empty row is above it

    @classmethod
    def of(cls, grid: pd.DataFrame, settings: ReadSettings) -> "_Outline":
        text = np.array([cells.as_text(cell).strip() for cell in grid.to_numpy(object).ravel()], dtype=object)
        codes, distinct = pd.factorize(text)
        codes, held = codes.reshape(grid.shape), pd.Series(distinct, dtype="str")
        numbers = cells.numbers(held, ".").fillna(cells.numbers(held, ","))
        dates = cells.is_date(held)
        marks = cells.MISSING_NUMBERS | cells.spelled_marks(settings.missing) | cells.spelled_marks(settings.zero)
        figure = (numbers.notna() | dates).to_numpy()[codes]
        word = ~figure & ~held.str.lower().isin(marks).to_numpy()[codes]
        of_figures = figure.sum(axis=0) > word.sum(axis=0)
        # Years side by side, above columns that hold other things, are headings.
        years = numbers.where(numbers % 1 == 0).fillna(cells.years(held[dates])).to_numpy(float)[codes]
        is_year = (years >= 1900) & (years <= 2100)
        heading = is_year & (is_year.sum(axis=0) < figure.sum(axis=0) / 2)
        for row in np.flatnonzero((heading.sum(axis=1) > 1) & (heading == figure).all(axis=1))[:1]:
            if np.abs(np.diff(years[row, heading[row]])).max() <= 10 and figure[:row].any(axis=1).sum() < 5:
                word[row], figure[row] = word[row] | figure[row], False
        figures = figure[:, of_figures].any(axis=1)
        rows, text = grid.index.to_numpy(), text.reshape(grid.shape)
        set_off = np.diff(rows, prepend=rows[0]) > 1
        set_off[HEAD_ROWS : HEAD_ROWS + 1] = False  # the rows between the first and the last are not empty
        words = np.where(figures, 0, word[:, of_figures].sum(axis=1))
        used = (text != "").mean(axis=0) > 0.5
        return cls(rows, text, numbers.to_numpy(float)[codes], used, figures, words, set_off)

    @property
    def spans(self) -> np.ndarray:
        return np.asarray((self.text != "").sum(axis=1))

    def unnamed(self, names: np.ndarray) -> int:
        """How many columns would lack a name. The first may, as R and pandas leave that of their row labels."""
        lacking = names[self.used] == ""
        return int(lacking.sum()) if lacking[1:].any() else 0


def _filled(column: pd.Series) -> pd.Series:
    if column.dtype == object:
        return column.map(lambda cell: bool(cell.strip()) if isinstance(cell, str) else cell is not None)
    return column.notna() & (column != "") & ~column.str.isspace()


def _up_to_last_row(rows: np.ndarray, file: str, settings: ReadSettings) -> np.ndarray:
    """A `last_row` that was meant for another file, or an older one, must not cut a table short."""
    if (last := settings.last_row) is None:
        return rows
    below = rows[rows > last]
    if len(below) == len(rows) or (len(below) > FOOT_ROWS and below[FOOT_ROWS] == last + FOOT_ROWS + 1):
        raise InputError(
            f"{file}: {setting('last_row', last)} would cut off {len(below):,} rows that carry on the table. Correct "
            "or remove that setting; if those rows are not data, put an empty row above them."
        )
    return rows[rows <= last]


def _header(outline: _Outline, file: str, settings: ReadSettings) -> tuple[int, np.ndarray]:
    """The position of the row of names, and the names.

    It is the first row that spans most of the table, unless a later row of words names more of its columns.
    """
    text, spans = outline.text, outline.spans
    usual = np.median(spans)
    remark = np.array([cell.startswith(("# ", "sep=")) for cell in text[:, 0]]) & (spans < spans.max())
    above_data = np.append(~outline.set_off[1:], False) & [outline.unnamed(row) == 0 for row in text]
    wide = (spans > usual / 2) & (spans >= min(2, usual))
    at = first = int(np.argmax((wide | (above_data & (text[:, outline.used] != "").any(axis=1))) & ~remark))
    names = text[at]
    for below in range(first + 1, min(len(text), HEAD_ROWS)):
        if outline.unnamed(names) == 0 or (outline.figures[below] and outline.unnamed(text[below]) == 0):
            break
        # Of two rows of headings, the lower is empty where the upper says enough.
        both = text[below] if outline.set_off[below] else np.where(text[below] == "", text[below - 1], text[below])
        if outline.words[below] and outline.unnamed(both) < outline.unnamed(names):
            at, names = below, both
    if settings.first_row is not None and outline.rows[at] >= settings.first_row:
        raise InputError(f"{file} has no column names above {setting('first_row')}. Set {setting('header_row')} too.")
    figures = outline.numbers[at][~np.isnan(outline.numbers[at])]
    numbered = len(figures) > 2 and (np.diff(figures) == 1).all()
    if not numbered and not np.isin(figures, range(1900, 2101)).all():
        raise InputError(
            f"{file}: row {outline.rows[at]} should name the columns, but it holds numbers. Add a row of column names "
            f"above the data, or say which row has them, such as {setting('header_row', int(outline.rows[at]))}."
        )
    return at, names


def _second_heading(outline: _Outline, header: int, rows: np.ndarray, ends_known: bool) -> str | None:
    """The problem, if another row could as well hold the names: units, say, or the start of a second table."""
    text, above = outline.text, int(outline.rows[header])
    among = np.isin(outline.rows, rows) & (text != text[header]).any(axis=1)
    if outline.figures.any():
        leads = outline.set_off | (np.arange(len(text)) == header + 1)
        rivals = among & (outline.words > np.where(leads, 0, 1))
        if ends_known:
            rivals[header + 2 :] = False
    else:  # in a table of text, only the names that are lacking can tell
        rivals = among & [outline.unnamed(row) < outline.unnamed(text[header]) for row in text]
    if not rivals.any():
        return None
    at = int(np.argmax(rivals))
    row = int(outline.rows[at])
    if at == header + 1:
        otherwise = f"If it only explains them, set {setting('first_row', row + 1)}"
    else:
        otherwise = f"If the data end above it, set {setting('last_row', int(outline.rows[at - 1]))}"
    return (
        f"row {above} looks like the column names, but so does row {row}, which has "
        f"{listed(map(repr, filter(None, text[at])), 3)}. If the names are there, set {setting('header_row', row)}. "
        f"{otherwise}. If it is data, set {setting('header_row', above)}."
    )


def _notes(outline: _Outline, header: int) -> tuple[int | None, str | None]:
    """The row in which notes below the table begin, and the problem if they could be data.

    Notes are narrower than the table or have words in place of its figures. Only lone phrases are beyond doubt.
    """
    spans, width = outline.spans, outline.spans[header]
    start = None
    for at in range(len(spans) - 1, max(header + 1, len(spans) - FOOT_ROWS - 1), -1):
        first = next(filter(None, outline.text[at]), "")
        narrow = spans[at] < max(outline.used.sum(), 2)
        marked = _NOTE.match(first) is not None and not is_summary_name(first)
        if width == 1 or not (narrow or marked or outline.words[at]):
            break
        if spans[at] == 1:
            begins = " " in first and (outline.set_off[at] or marked or first[0] in "*#©")
        else:
            phrase = outline.set_off[at] and " " in first and not outline.figures[at:].any()
            begins = marked or (narrow and outline.words[at]) or (phrase and not outline.set_off[header + 2 : at].any())
        if begins:
            start = at
    if start is None:
        return None, None
    row, lone = int(outline.rows[start]), (spans[start:] == 1).all()
    return row, None if lone else f"row {listed(outline.rows[start:])} may hold notes and not data."


def _check_widths(
    filled: np.ndarray, widths: np.ndarray, header_row: int, named: int, rows: np.ndarray, file: str
) -> None:
    """Refuse rows with too few or too many cells, whose values may lie under the wrong names."""
    header, own = widths[header_row - 1], widths[rows - 1]
    uneven = (own < named) | filled[rows - 1, header:].any(axis=1)
    # A longer row whose last cell is empty has shifted too, unless most rows end in a spare separator.
    uneven |= own > max(header, np.median(own))
    if uneven.any():
        raise InputError(
            f"{file}: row {listed(rows[uneven])} has {own[uneven][0]} cells, but there are {named} column names in row "
            f"{header_row}. Put quotes around cells that hold the separator, and give every row a cell for each "
            f"column; or set {setting('header_row')}, {setting('last_row')} or {setting('separator')}."
        )
