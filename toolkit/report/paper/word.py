"""One Word document: the methods, then each table with rules as in a journal."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Mm, Pt, RGBColor

from toolkit.core.grid import GAP, Grid, plain, split_tail
from toolkit.report.paper.layout import FIXED_DATE, PaperTable, is_landscape, page_parts, paragraphs

_SHORT_SIDE, _LONG_SIDE, _MARGIN = Mm(210), Mm(297), Mm(20)
_CHARACTER = 0.53  # the width of a figure in Times, with a little to spare, as a share of the font's size
_STAR, _BRACKET = 0.5, 0.333  # likewise
_TWIP = Pt(1) / 20
_ROWS_KEPT_TOGETHER = 24
_PROPERTIES = (
    '<w:tblPr><w:tblW w:w="0" w:type="auto"/><w:tblLayout w:type="fixed"/><w:tblCellMar>'
    '<w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar></w:tblPr>'
)


def write_word(tables: Sequence[PaperTable], methods: str, path: Path) -> None:
    document = _new_document()
    if methods:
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
    widths = [int((width + GAP) * character / _TWIP) for width in grid.widths()]
    sides, hanging = ["left" if left else "right" for left in grid.words], grid.hanging

    def cell(text: str, columns: range, side: str, keep: bool, top: int, bottom: int, head: bool = False) -> str:
        """`top` and `bottom` are rules, in eighths of a point."""
        rules = "".join(
            f'<w:{edge} w:val="single" w:sz="{weight}" w:color="000000"/>'
            for edge, weight in (("top", top), ("bottom", bottom))
            if weight
        )
        tail = split_tail(text)[1]
        spare = 0 if head or not hanging[columns[0]] else _STAR * (3 - tail.count("*")) - _BRACKET * tail.count(")")
        return (
            f'<w:tc><w:tcPr><w:tcW w:w="{sum(widths[j] for j in columns)}" w:type="dxa"/>'
            f'<w:gridSpan w:val="{len(columns)}"/><w:tcBorders>{rules}</w:tcBorders>'
            f'<w:vAlign w:val="{"bottom" if head else "top"}"/></w:tcPr>'
            f'<w:p><w:pPr><w:pStyle w:val="{style}"/><w:keepNext w:val="{int(keep)}"/>'
            f'<w:ind w:right="{max(0, round(20 * size * spare))}"/><w:jc w:val="{side}"/></w:pPr>'
            f'<w:r><w:rPr><w:sz w:val="{round(2 * size)}"/></w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'
            "</w:p></w:tc>"
        )

    style = document.styles["Table text"].style_id
    header, body, rows = grid.header(), grid.body(), []
    for level, spans in enumerate(header):
        last, top = level == len(header) - 1, 8 if level == 0 else 0
        cells = [
            cell(text, range(j, j + n), sides[j] if last and not hanging[j] else "center", True, top, rule, head=True)
            for text, j, n in spans
            for rule in [4 if last or text else 0]
        ]
        rows.append(f"<w:tr><w:trPr><w:tblHeader/></w:trPr>{''.join(cells)}</w:tr>")
    for i, texts in enumerate(body):
        below = len(body) - 1 - i
        # A short table stays on one page, as do the closing rows; a row with no label stays under the row above.
        keep = len(body) <= _ROWS_KEPT_TOGETHER or below <= grid.foot or not any(body[i + 1][: grid.stubs or None])
        rule = 8 if below == 0 else 4 if below == grid.foot else 0
        cells = [cell(text, range(j, j + 1), sides[j], keep, 0, rule) for j, text in enumerate(texts)]
        rows.append(f"<w:tr><w:trPr><w:cantSplit/></w:trPr>{''.join(cells)}</w:tr>")
    columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    # Built cell by cell through python-docx, the tables of a study would take several times as long.
    table = parse_xml(f"<w:tbl {nsdecls('w')}>{_PROPERTIES}<w:tblGrid>{columns}</w:tblGrid>{''.join(rows)}</w:tbl>")
    document.element.body.sectPr.addprevious(table)


def _save(document: Any, path: Path) -> None:
    """python-docx stamps each part of the zip file with the time, so the parts are packed again."""
    stamped = BytesIO()
    document.save(stamped)
    with ZipFile(stamped) as source, ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
