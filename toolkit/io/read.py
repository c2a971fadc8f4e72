"""Reading a table from a file, as people save them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import pandas as pd
from pydantic import ValidationError

from toolkit.core.errors import InputError, listed, suggestion
from toolkit.io import formats
from toolkit.io.formats.delimited import read_delimited
from toolkit.io.formats.labelled import read_labelled
from toolkit.io.formats.parquet import read_parquet
from toolkit.io.formats.workbook import choose_sheet, read_sheets
from toolkit.io.layout import column_names, typed_rows
from toolkit.io.settings import ReadSettings
from toolkit.io.table import Table

_NOTES_SHEET = 20  # rows


def read_table(
    path: str | Path,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    sheet: str | int | None = None,
    header_row: int | None = None,
    first_row: int | None = None,
    last_row: int | None = None,
    missing: Sequence[str | float] | None = None,
    zero: Sequence[str] = (),
    text: Sequence[str] = (),
    numbers: Sequence[str] = (),
    ordered: Sequence[str] = (),
    row_numbers: bool = False,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, Stata, SPSS or Parquet file.

    Titles, empty rows, totals and footnotes are left out. A column becomes numbers if every cell is a number
    ("1,234.5", "1.234,5", "12%"), a yes or no, or a mark for a missing one. Identifiers stay text, and a Stata, SPSS
    or Parquet file keeps its types. A file that can be read in two ways is refused, and the message names the argument
    that settles it.

    Parameters
    ----------
    path : str or Path
        The file. Its ending names its format.
    encoding : str, optional
        Of a text file, or a Stata file from before version 14; UTF-8 unless named.
    separator : str, optional
        Between the cells of a text file. Taken from the file unless given, as are the next two.
    decimal : {".", ","}, optional
        The decimal mark.
    header_row : int, optional
        The row of column names, counted from 1.
    first_row, last_row : int, optional
        The first and last row of data, counted in the same way.
    sheet : str or int, optional
        A name, or a position counted from 1. Needed if several sheets hold tables.
    missing : list, optional
        Further marks for a missing value, such as -99.
    zero : list of str
        Marks for 0, such as "-" in accounts.
    text : list of str
        Columns to keep as text.
    numbers : list of str
        Columns of codes such as "007" to read as numbers.
    ordered : list of str
        Columns whose value labels are ranks, in the order of their codes.
    row_numbers : bool, default False
        Index the rows as a spreadsheet numbers them, instead of from 0.

    Returns
    -------
    DataFrame
        A row for each row of data.

    Examples
    --------
    >>> import toolkit as tk
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "firms.csv")
    ...     _ = path.write_text("firm_id;sales\\n007;1.234,5\\n012;80,25\\n")
    ...     tk.read_table(path).to_dict("list")
    {'firm_id': ['007', '012'], 'sales': [1234.5, 80.25]}
    """
    given = {"encoding": encoding, "separator": separator, "decimal": decimal, "sheet": sheet}
    given |= {"header_row": header_row, "first_row": first_row, "last_row": last_row}
    lists = {"missing": missing, "zero": zero, "text": text, "numbers": numbers, "ordered": ordered}
    try:
        settings = ReadSettings.model_validate(
            given | {name: [value] if isinstance(value, str | int | float) else value for name, value in lists.items()}
        )
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{problem['loc'][0]} cannot be {problem['input']!r}. {problem['msg']}.") from None
    table = open_table(Path(path), settings)
    table.require_settings()
    frame = pd.DataFrame({name: table.column(name) for name in table.cells.columns})
    return frame if row_numbers else frame.reset_index(drop=True)


def open_table(path: Path, settings: ReadSettings, fits: Callable[[list[str]], bool] = bool) -> Table:
    """The table in a file. Among the sheets of a workbook, `fits` knows the wanted one by its column names."""
    found = _open(path, settings)
    return _settled(*found[choose_sheet({sheet: table.cells for sheet, (table, _) in found.items()}, path.name, fits)])


def open_tables(path: Path, settings: ReadSettings) -> dict[str, Table]:
    """The tables in a file by sheet, or under "" if it has none. A short sheet in doubt is taken for notes."""
    found = _open(path, settings)
    least = min(_NOTES_SHEET, max((len(table.cells) for table, _ in found.values()), default=0))
    return {
        sheet: _settled(table, doubt)
        for sheet, (table, doubt) in found.items()
        if not doubt or len(table.cells) >= least
    }


def _settled(table: Table, doubt: str | None) -> Table:
    if doubt:
        table.refuse(doubt)
    return table


def _open(path: Path, settings: ReadSettings) -> dict[str, tuple[Table, str | None]]:
    """By sheet, its table and any doubt about it."""
    path = path.expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the file in it that holds the table.")
    if not path.is_file():
        known = (*formats.TEXT[:-1], *formats.WORKBOOKS, *formats.LABELLED, *formats.PARQUET)
        nearby = [file.name for file in path.parent.glob("*") if file.suffix.lower() in known]
        raise InputError(f"There is no file {path}. {suggestion(path.name, nearby) if nearby else 'Check the path.'}")
    try:
        return _tables(path, settings)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each format's library has its own errors for a damaged file
        raise InputError(
            f"{path.name} cannot be read as a {path.suffix} file ({error}). Close it in other programs, remove any "
            "password, and save it again under the ending of its format."
        ) from error


def frame_table(frame: pd.DataFrame, name: str, settings: ReadSettings) -> Table:
    """A table whose columns already have types: a DataFrame, or a file that stores them."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{name} must be a DataFrame, not {type(frame).__name__}. Read a file with read_table.")
    if frame.empty:
        raise InputError(f"{name} has no rows of data. Export it again.")
    return Table(name, frame.set_axis(column_names(frame.columns, name), axis=1), settings, ".")


def _tables(path: Path, settings: ReadSettings) -> dict[str, tuple[Table, str | None]]:
    suffix = path.suffix.lower()
    if suffix in formats.TEXT:
        found, separator = read_delimited(path, settings)
        return {"": (Table(path.name, found.cells, settings, "." if separator == "," else None), found.doubt)}
    if suffix in formats.WORKBOOKS:
        sheets = read_sheets(path, settings)
        names = {sheet: f"{path.name} (sheet {sheet})" if len(sheets) > 1 else path.name for sheet in sheets}
        return {sheet: (Table(names[sheet], found.cells, settings), found.doubt) for sheet, found in sheets.items()}
    if suffix in (*formats.LABELLED, *formats.PARQUET):
        frame, labelled = read_labelled(path, settings) if suffix in formats.LABELLED else (read_parquet(path), {})
        found = typed_rows(frame, path.name, settings)
        table = replace(frame_table(found.cells, path.name, settings), typed=True, labelled=labelled)
        return {"": (table, found.doubt)}
    raise InputError(
        f"{path.name} is not a kind of file that can be read. "
        f"Save it as one of {listed(['.csv', '.tsv', '.xlsx', '.dta', '.sav', '.parquet'], 6)}."
    )
