"""One Excel workbook: the methods and contents, then a sheet for each table, with numbers at full precision."""

from collections.abc import Sequence
from functools import cache
from io import BytesIO
from math import ceil, isfinite
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from toolkit.core.display import text_width
from toolkit.core.grid import grid_of, levels, split_tail
from toolkit.report.paper.layout import FIXED_DATE, PaperTable, paragraphs

_HEADER_ROW = 2


def write_workbook(tables: Sequence[PaperTable], methods: str, path: Path) -> None:
    from xlsxwriter import Workbook

    # Text is only ever written by write_string, so none of it can become a formula or a link.
    font = {"font_name": "Arial", "font_size": 10}
    packed = BytesIO()  # xlsxwriter would turn a full disk into an error of its own
    with Workbook(packed, {"in_memory": True, "default_format_properties": font}) as book:
        book.set_properties({"created": FIXED_DATE})
        style = cache(lambda **properties: book.add_format({"valign": "top", **properties}))
        if methods:
            _write_front(_sheet(book, "Methods and contents"), tables, methods, style)
        for number, table in enumerate(tables, 1):
            _write_table(_sheet(book, table.name), number, table, style)
    path.write_bytes(packed.getvalue())


def _sheet(book: Any, name: str) -> Any:
    sheet = book.add_worksheet(name)
    sheet.hide_gridlines(2)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    return sheet


def _write_front(sheet: Any, tables: Sequence[PaperTable], methods: str, style: Any) -> None:
    width, text = 110, paragraphs(methods)
    sheet.set_column(0, 0, width)
    sheet.write_string(0, 0, "Methods", style(bold=True, font_size=13))
    for row, paragraph in enumerate(text, 1):
        sheet.write_string(row, 0, paragraph, style(text_wrap=True))
        sheet.set_row(row, _height(paragraph, width))
    sheet.write_string(len(text) + 2, 0, "Contents", style(bold=True, font_size=13))
    for number, table in enumerate(tables, 1):
        link = f"internal:'{table.name}'!A1"
        sheet.write_url(len(text) + 2 + number, 0, link, string=f"Table {number}. {table.title}")


def _write_table(sheet: Any, number: int, table: PaperTable, style: Any) -> None:
    frame, grid = (table.frame, grid_of(table.frame)) if table.behind is None else (table.behind, table.grid())
    header, widths = grid.header(), [max(9, width + 3) for width in grid.widths()]
    first_row = _HEADER_ROW + len(header)
    sheet.write_string(0, 0, f"Table {number}. {table.title}", style(bold=True, font_size=13))
    for j, width in enumerate(widths):
        sheet.set_column(j, j, width)
    sheet.set_row(first_row - 1, max(_height(span.text, widths[span.first] - 2) for span in header[-1]))
    for row, spans in enumerate(header, _HEADER_ROW):
        last = row == first_row - 1
        for text, j, columns in spans:
            align = "center" if not last or grid.hanging[j] else "left" if grid.words[j] else "right"
            rules = {"top": int(row == _HEADER_ROW), "bottom": int(last or bool(text))}
            look = style(bold=True, text_wrap=True, valign="bottom", align=align, **rules)
            if columns > 1:
                sheet.merge_range(row, j, row, j + columns - 1, "", look)
            sheet.write_string(row, j, text, look)
    for i, (label, cells) in enumerate(zip(frame.index, frame.astype(object).to_numpy(), strict=True)):
        rule = int(len(frame) - 1 - i in (0, grid.foot))
        if any(text_width(text) > width for text, width in zip(grid.rows[i], widths, strict=True)):
            sheet.set_row(first_row + i, max(map(_height, grid.rows[i], widths)))
        for j, value in enumerate((*levels(label, frame.index)[: grid.stubs], *cells)):
            text, align = grid.rows[i][j], "left" if grid.words[j] else "right"
            if isinstance(value, Real) and not isinstance(value, bool | np.bool_) and _fits_a_cell(value):
                look = style(num_format=_number_format(text, grid.hanging[j]), align=align, bottom=rule)
                sheet.write_number(first_row + i, j, value, look)
            elif text in ("", "–"):
                sheet.write_blank(first_row + i, j, None, style(bottom=rule))
            else:
                sheet.write_string(
                    first_row + i, j, text, style(align=align, text_wrap=True, bottom=rule, indent=int(grid.hanging[j]))
                )
    sheet.freeze_panes(first_row, grid.stubs)
    sheet.repeat_rows(_HEADER_ROW, first_row - 1)
    if table.note:
        row, columns = first_row + len(frame) + 1, min(max(len(widths), 6), 10)
        look = style(text_wrap=True, font_color="#5A6775")
        sheet.merge_range(row, 0, row, columns - 1, "", look)
        sheet.write_string(row, 0, table.note, look)
        sheet.set_row(row, _height(table.note, sum([*widths, *[9] * columns][:columns])))


def _fits_a_cell(value: Any) -> bool:
    """Excel has no infinity, and rounds a whole number such as an identifier to 15 digits."""
    return isfinite(value) and (isinstance(value, float | np.floating) or abs(value) < 10**15)


def _number_format(text: str, hanging: bool) -> str:
    """Show a number as the report does, with any stars or brackets."""
    if text.startswith("<"):
        return '[<0.001]"<0.001";0.000'
    digits, tail = split_tail(text)
    mantissa, exponent, _ = digits.partition("e")
    decimals = len(mantissa.partition(".")[2])
    body = ("#,##0" if "," in text else "0") + ("." + "0" * decimals if decimals else "") + ("E+00" if exponent else "")
    if not hanging:
        return body
    # "_*" leaves the room of a star.
    opening, closing = '"("' if tail == ")" else "", (f'"{tail}"' if tail else "") + "_*" * (3 - len(tail))
    return f"{opening}{body}{closing};{opening}-{body}{closing}"


def _height(text: str, width: int) -> int:
    """Points for wrapped text. Excel does not fit a merged cell by itself, and allows no row above 409."""
    return min(409, 13 * ceil(text_width(text) / width) + 6)
