"""Excel and OpenDocument workbooks."""

import io
import re
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

import pandas as pd

from toolkit.core.errors import InputError, listed, suggestion
from toolkit.io.cells import as_text
from toolkit.io.layout import Found, find_table
from toolkit.io.names import find_column
from toolkit.io.settings import ReadSettings
from toolkit.io.spelling import setting

_CONTENTS = "xl/workbook.xml"
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")


def read_sheets(path: Path, settings: ReadSettings) -> dict[str, Found]:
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
            found = find_table(grid.set_axis(grid.index + 1), path.name, settings)
        except InputError as error:
            errors.append((grid.size, name, error))
        else:
            tables[name] = Found(found.cells, _uncalculated(path, name, found.cells.index) or found.doubt)
    # A sheet of notes may fail to be a table, but the largest sheet may not: a smaller one would be read in its place.
    size, name, problem = max(errors, default=(0, "", None))
    if problem and size >= max((table.cells.size for table in tables.values()), default=0):
        others = [sheet.name for sheet in sheets if sheet.name != name]
        hint = f" This is sheet {name!r}; name another with, say, {setting('sheet', others[0])}." if others else ""
        raise InputError(f"{problem}{hint}")
    return {name: table for name, table in tables.items() if table.cells.shape[1] > 1} or tables


def choose_sheet(tables: dict[str, pd.DataFrame], file: str, fits: Callable[[list[str]], bool]) -> str:
    """The only sheet with a table, or the only one whose column names fit."""
    names = [name for name, table in tables.items() if fits(list(table.columns))] or list(tables)
    if len(names) != 1:
        raise InputError(
            f"{file} has tables on sheets {listed(map(repr, names), 10)}. "
            f"Say which to read, such as {setting('sheet', next(iter(names), 'Sheet1'))}."
        )
    return names[0]


def _sheet_name(sheet: str | int, names: list[str], file: str) -> str:
    if (name := find_column(as_text(sheet), names)) is not None:
        return name
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise InputError(f"{file} has no sheet {sheet!r}. {suggestion(sheet, names)}")


def _uncalculated(path: Path, sheet: str, rows: pd.Index) -> str | None:
    """The problem, if formulas in these rows were written by a program that cannot calculate.

    Such a program stores no result, or else stores 0 for each and asks for a calculation when the file is opened.
    """
    if not is_zipfile(path):
        return None
    with ZipFile(path) as archive:
        if _CONTENTS not in archive.namelist():
            return None
        book = ElementTree.fromstring(archive.read(_CONTENTS))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        entry = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        content = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    results = _formula_results(content) if _FORMULA.search(content) else []
    pending = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
    all_zero = pending and all(result in (None, "0") for _, result in results)
    wrong = rows.intersection(pd.Index([row for row, result in results if all_zero or result is None]))
    if wrong.empty:
        return None
    return (
        f"the formulas in row {listed(wrong)} were never calculated, so the file does not hold their values. Open it "
        "in Excel or LibreOffice, recalculate every formula (Ctrl+Alt+F9 or Ctrl+Shift+F9), and save it."
    )


def _formula_results(sheet: bytes) -> list[tuple[int, str | None]]:
    """The row of each formula, and its stored result if it has one."""
    results, number = [], 0
    for _, row in ElementTree.iterparse(io.BytesIO(sheet)):
        if row.tag.endswith("}row"):
            number = int(row.get("r", number + 1))
            for cell in row.iterfind("{*}c[{*}f]"):
                result = cell.findtext("{*}v")
                results.append((number, result if result or cell.get("t") == "str" else None))
            row.clear()
    return results
