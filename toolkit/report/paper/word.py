"""One Word document: the methods, then each table with rules as in a journal."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from toolkit.core.grid import GAP, Grid, plain
from toolkit.report.paper.layout import FIXED_DATE, PaperTable, is_landscape, page_parts, paragraphs

_SHORT_SIDE, _LONG_SIDE, _MARGIN = Mm(210), Mm(297), Mm(20)
_CHARACTER = 0.53  # the width of a figure in Times, with a little to spare, as a share of the font's size
_ROWS_KEPT_TOGETHER = 24


def write_word(tables: Sequence[PaperTable], methods: str, path: Path) -> None:
    document = _new_document()
    document.add_paragraph("Methods", "Heading 1")
    for paragraph in paragraphs(methods):
        document.add_paragraph(paragraph)
    for number, table in enumerate(tables, 1):
        for position, grid in enumerate(page_parts(table.grid())):
            landscape = is_landscape(grid)
            if landscape != (document.sections[-1].orientation == WD_ORIENT.LANDSCAPE):
                _set_page(document.add_section(), landscape)
            caption = f"Table {number}. {plain(table.title)}"
            document.add_paragraph(f"{caption} (continued)" if position else caption, "Caption")
            _add_table(document, grid, (_LONG_SIDE if landscape else _SHORT_SIDE) - 2 * _MARGIN)
        document.add_paragraph(plain(table.note), "Table note")
    _save(document, path)


def _new_document() -> Any:
    document = docx.Document()
    properties = document.core_properties
    properties.author = properties.comments = ""
    properties.created = properties.modified = FIXED_DATE
    _set_page(document.sections[0], landscape=False)
    styles = document.styles
    for name in ("Table text", "Table note"):
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
    for name, size, before, after in [
        ("Normal", 11, 0, 8),
        ("Heading 1", 14, 0, 8),
        ("Caption", 10.5, 18, 6),
        ("Table text", 9.5, 1.5, 1.5),
        ("Table note", 9, 5, 8),
    ]:
        style = styles[name]
        style.element.get_or_add_rPr().get_or_add_rFonts().attrib.clear()  # the theme's font would outrank ours
        style.font.name, style.font.size, style.font.color.rgb = "Times New Roman", Pt(size), RGBColor(0, 0, 0)
        style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
        style.paragraph_format.line_spacing = 1.15 if name == "Normal" else 1
    styles["Caption"].paragraph_format.keep_with_next = True
    return document


def _set_page(section: Any, landscape: bool) -> None:
    section.orientation = WD_ORIENT.LANDSCAPE if landscape else WD_ORIENT.PORTRAIT
    section.page_width, section.page_height = (_LONG_SIDE, _SHORT_SIDE) if landscape else (_SHORT_SIDE, _LONG_SIDE)
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = _MARGIN


def _add_table(document: Any, grid: Grid, room: int) -> None:
    size = min(9.5, int(2 * room / Pt(1) / (grid.width * _CHARACTER)) / 2)
    character = min(room / grid.width, 1.5 * Pt(size) * _CHARACTER)
    table = document.add_table(0, len(grid.headings))
    table.autofit = False
    for column, width in zip(table.columns, grid.widths(), strict=True):
        column.width = int((width + GAP) * character)
    margins = _child(table._tbl.tblPr, "tblCellMar")
    table._tbl.tblPr.find(qn("w:tblLayout")).addnext(margins)
    for edge in ("left", "right"):
        _child(margins, edge, w="60", type="dxa")
    # Looking a style up by name for each cell would take most of the time.
    style = document.styles["Table text"].style_id

    def fill(cell: Any, text: str, align: WD_ALIGN_PARAGRAPH, keep: bool) -> None:
        paragraph = cell.paragraphs[0]
        paragraph._p.style = style
        paragraph.alignment, paragraph.paragraph_format.keep_with_next = align, keep
        paragraph.add_run(text).font.size = Pt(size)

    sides = [WD_ALIGN_PARAGRAPH.LEFT if left else WD_ALIGN_PARAGRAPH.RIGHT for left in grid.words]
    header, body = grid.header(), grid.body()
    for level, spans in enumerate(header):
        row, last = table.add_row(), level == len(header) - 1
        _child(row._tr.get_or_add_trPr(), "tblHeader")
        cells = row.cells
        for text, j, columns in spans:
            cell = cells[j].merge(cells[j + columns - 1]) if columns > 1 else cells[j]
            fill(cell, text, sides[j] if last else WD_ALIGN_PARAGRAPH.CENTER, keep=True)
            _rule(cell, top=8 if level == 0 else 0, bottom=4 if last or text else 0)
            _child(cell._tc.get_or_add_tcPr(), "vAlign", val="bottom")
    for i, texts in enumerate(body):
        row = table.add_row()
        _child(row._tr.get_or_add_trPr(), "cantSplit")
        # A short table stays on one page, and a row with no label, such as errors, stays under the row above.
        keep = len(body) <= _ROWS_KEPT_TOGETHER or i == len(body) - 1 or not any(body[i + 1][: grid.stubs or None])
        for cell, text, side in zip(row.cells, texts, sides, strict=True):
            fill(cell, text, side, keep)
            if i == len(body) - 1:
                _rule(cell, top=0, bottom=8)


def _rule(cell: Any, **eighths_of_a_point: int) -> None:
    borders = _child(cell._tc.get_or_add_tcPr(), "tcBorders")
    for side, weight in eighths_of_a_point.items():
        if weight:
            _child(borders, side, val="single", sz=str(weight), color="000000")


def _child(parent: Any, tag: str, **attributes: str) -> Any:
    element = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})
    parent.append(element)
    return element


def _save(document: Any, path: Path) -> None:
    """python-docx stamps each part of the zip file with the time, so the parts are packed again."""
    stamped = BytesIO()
    document.save(stamped)
    with ZipFile(stamped) as source, ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
