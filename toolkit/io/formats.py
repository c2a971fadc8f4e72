"""Each kind of file as a table of cells, indexed by the row numbers that its user sees."""

import csv
import io
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from toolkit.core.errors import InputError, listed, suggestion
from toolkit.io.cells import as_text
from toolkit.io.layout import HEAD_ROWS, find_table
from toolkit.io.limits import check_bytes, check_size
from toolkit.io.names import find_column
from toolkit.io.settings import ReadSettings
from toolkit.io.spelling import setting

TEXT = (".csv", ".tsv", ".tab", ".txt", ".data", "")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
LABELLED = (".dta", ".sav", ".zsav")
PARQUET = (".parquet", ".pq")
_BATCH = 500  # rows parsed at a time: few enough to be freed before the garbage collector looks at them


def read_delimited(path: Path, settings: ReadSettings) -> tuple[pd.DataFrame, str]:
    """The table in a text file, and its separator."""
    check_bytes(path.name, path.stat().st_size)
    encoding = settings.encoding or "UTF-8"
    try:
        text = path.read_bytes().decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f'{encoding!r} is not a known encoding. Try "cp1252", "utf-16" or "big5".') from None
    except UnicodeError as error:
        raise InputError(
            f"{path.name} is not {encoding} text ({error}). Save it as CSV UTF-8, or name its encoding, "
            f"such as {setting('encoding', 'cp1252')} (Western Windows), or else utf-16 (Excel's Unicode text), "
            "gb18030 or big5 (Chinese)."
        ) from None
    if "\0" in text:
        raise InputError(
            f"{path.name} holds null characters. Save it as CSV UTF-8, or name its encoding, "
            f"such as {setting('encoding', 'utf-16-le')}."
        )
    separator = settings.separator or _separator(text[:200_000], path.name)
    lines = text.count("\n") or 1
    check_size(path.name, lines - 1, text.count(separator) // lines + 1)
    records = _records(text, separator, path.name)
    del text
    widths = records.value_lengths().to_numpy()
    starts = records.offsets.to_numpy()[:-1]
    check_size(path.name, len(widths) - 1, widths.max(initial=0))
    cells = {
        j: records.values.take(pa.array(starts + j, mask=widths <= j)).to_pandas().array
        for j in range(widths.max(initial=0))
    }
    grid = pd.DataFrame(cells, index=pd.RangeIndex(1, len(widths) + 1))
    return find_table(grid, path.name, settings.header_row, widths), separator


def read_sheets(path: Path, settings: ReadSettings) -> dict[str, pd.DataFrame]:
    """The sheet that the settings name, or else each visible sheet that holds a table."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if settings.sheet is None:
        names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    else:
        names = [_sheet_name(settings.sheet, [sheet.name for sheet in sheets], path.name)]
    knows_merges = path.suffix.lower() != ".ods"
    tables, errors = {}, []
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=knows_merges)
        grid = pd.DataFrame(sheet.to_python(skip_empty_area=False), dtype=object)
        # A cell that is merged down a column, such as a firm's name beside its board, holds for each of those rows.
        for (top, left), (bottom, right) in sheet.merged_cell_ranges if knows_merges else ():
            if left == right and top < len(grid) and left < grid.shape[1]:
                grid.iloc[top : bottom + 1, left] = grid.iat[top, left]
        try:
            tables[name] = find_table(grid.set_axis(grid.index + 1), path.name, settings.header_row)
        except InputError as error:
            errors.append((grid.size, name, error))
    # A sheet of notes may fail to be a table, but the largest sheet may not: a smaller one would be read in its place.
    size, name, problem = max(errors, default=(0, "", None))
    if problem and size >= max((table.size for table in tables.values()), default=0):
        others = [sheet.name for sheet in sheets if sheet.name != name]
        hint = f" This is sheet {name!r}; name another with, say, {setting('sheet', others[0])}." if others else ""
        raise InputError(f"{problem}{hint}")
    return {name: table for name, table in tables.items() if table.shape[1] > 1} or tables


def choose_sheet(tables: dict[str, pd.DataFrame], file: str, fits: Callable[[list[str]], bool]) -> str:
    """The only sheet with a table, or the only one whose column names fit."""
    names = [name for name, table in tables.items() if fits(list(table.columns))] or list(tables)
    if len(names) != 1:
        raise InputError(
            f"{file} has tables on sheets {listed(map(repr, names), 10)}. "
            f"Say which to read, such as {setting('sheet', next(iter(names), 'Sheet1'))}."
        )
    return names[0]


def read_labelled(path: Path, settings: ReadSettings) -> pd.DataFrame:
    """A Stata or SPSS file. Codes that all have their own value label become those labels, unless they are 0 and 1."""
    import pyreadstat

    read = pyreadstat.read_dta if path.suffix.lower() == ".dta" else pyreadstat.read_sav
    _, about = read(path, metadataonly=True, encoding=settings.encoding)
    check_size(path.name, about.number_rows or 0, about.number_columns or 0)
    table, about = read(path, encoding=settings.encoding)
    for name, labels in about.variable_value_labels.items():
        codes = set(table[name].dropna())
        labelled = codes <= set(labels) and len({labels[code] for code in codes}) == len(codes)
        if labelled and not codes <= {0, 1} and not any(find_column(column, [name]) for column in settings.numbers):
            table[name] = table[name].map(labels)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))


def read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    about = parquet.read_metadata(path)
    check_size(path.name, about.num_rows, about.num_columns)
    # With a gap among them, long whole numbers would otherwise be rounded to floats.
    table = parquet.read_table(path).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return table.reset_index(drop=not any(table.index.names)).set_axis(pd.RangeIndex(1, len(table) + 1))


def _separator(head: str, file: str) -> str:
    """The separator that cuts the most rows into the same number of cells."""
    if head[:4].lower() == "sep=" and head[5:6] in ("\r", "\n"):
        return head[4]
    scores = {}
    for separator in ",;\t|":
        rows = csv.reader(
            io.StringIO(head[: csv.field_size_limit()], newline=""), delimiter=separator, skipinitialspace=True
        )
        widths = np.bincount([len(row) for row in islice(rows, HEAD_ROWS)], minlength=3)
        scores[separator] = widths[2:].max(), widths[2:].argmax()
    best, second = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    if scores[best][0] and scores[best] == scores[second]:
        raise InputError(
            f"{file} could be separated by {best!r} or by {second!r}. Say which, such as {setting('separator', best)}."
        )
    return best


def _records(text: str, separator: str, file: str) -> pa.LargeListArray:
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    kind = pa.large_list(pa.large_string())
    batches = [pa.array([], kind)]
    while True:
        batch: list[list[str]] = []
        try:
            batch.extend(islice(reader, _BATCH))
        except csv.Error as error:
            row = sum(map(len, batches)) + len(batch) + 1
            raise InputError(
                f"{file}: a quotation mark in row {row} does not enclose a whole cell ({error}). Close or remove it."
            ) from None
        if not batch:
            return pa.concat_arrays(batches)
        batches.append(pa.array(batch, kind))


def _sheet_name(sheet: str | int, names: list[str], file: str) -> str:
    if (name := find_column(as_text(sheet), names)) is not None:
        return name
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise InputError(f"{file} has no sheet {sheet!r}. {suggestion(sheet, names)}")
