"""Booktabs LaTeX: a file for each table, and one document that holds them all."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from math import ceil
from pathlib import Path
from textwrap import wrap

from pylatexenc.latexencode import unicode_to_latex

from toolkit.core.display import text_width
from toolkit.core.grid import WRAP_AT, Grid, plain, split_tail
from toolkit.report.paper.layout import PaperTable, is_landscape, page_parts, paragraphs

_LINES = {False: 50, True: 32}  # of a table on a portrait and on a landscape page, besides its caption and note
_NEEDS = r"% Needs \usepackage[T1]{fontenc} and \usepackage{amssymb,array,booktabs,graphicx,pdflscape}."
_OTHER_SCRIPTS = (
    "% Some labels are in a script that pdfLaTeX cannot set; tables.tex prints their code points in its place.\n"
    "% For Chinese, Japanese or Korean, compile with XeLaTeX or LuaLaTeX and \\usepackage{ctex}, or another\n"
    "% package that loads a font for the script."
)
# A table that is too large shrinks to the page; others keep their size.
_FIT = r"""\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi
\ifdim\dimexpr\ht0+\dp0>HEIGHT\sbox0{\resizebox*{!}{HEIGHT}{\usebox0}}\fi
\usebox0"""
# Brackets and stars would be read as options after a line break, and the rest would join into ligatures.
_GUARDED = {"[": "{[}", "]": "{]}", "*": "{*}", "-": "-{}", "`": r"\textasciigrave{}", '"': r"\textquotedbl{}"}
_SIGNS = {"−": "$-$", "\u2011": r"\mbox{-}", "|": r"\textbar{}", "<": r"\textless{}", ">": r"\textgreater{}"}
# What pylatexenc can set with the packages above: Latin, Greek, punctuation, arrows and the common signs of maths.
_SETTABLE = re.compile(
    "[ -\u0148\u014a-\u017f\u0391-\u03c9\u2010-\u2044\u20ac\u2122\u2190-\u2194\u2200-\u221e\u223c\u2248\u2260-\u2265]"
)


def write_latex(tables: Sequence[PaperTable], methods: str, folder: Path) -> None:
    (folder / "latex").mkdir(exist_ok=True)
    sources = {table.name: write_table(table, folder / "latex" / f"{table.name}.tex") for table in tables}
    text = "\n\n".join(map(escape, paragraphs(methods)))
    foreign = sorted({ord(character) for character in "".join([text, *sources.values()]) if not character.isascii()})
    stand_ins = [rf"\DeclareUnicodeCharacter{{{code:04X}}}{{{{\tiny[{code:04X}]}}}}" for code in foreign]
    other_scripts = [_OTHER_SCRIPTS, r"\usepackage{iftex}", r"\ifPDFTeX", *stand_ins, r"\fi"]
    _write(
        folder / "tables.tex",
        [
            r"\documentclass[a4paper,10pt]{article}",
            r"\usepackage[T1]{fontenc}",
            r"\usepackage{amssymb,array,booktabs,graphicx,pdflscape}",
            r"\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}",
            r"\usepackage[margin=20mm]{geometry}",
            r"\setlength{\belowcaptionskip}{6pt}",
            *(other_scripts if foreign else []),
            r"\begin{document}",
            *([r"\section*{Methods}", text] if text else []),
            "",
            *(rf"\input{{latex/{name}.tex}}" for name in sources),
            r"\end{document}",
        ],
    )


def write_table(table: PaperTable, path: Path) -> str:
    """Write one table, for ``\\input``, and return its source."""
    source = _table(table)
    _write(path, [_NEEDS, source] if source.isascii() else [_NEEDS, _OTHER_SCRIPTS, source])
    return source


def escape(text: str) -> str:
    """Text that prints as it reads. Letters that pdfLaTeX has no way to set are left in Unicode."""
    return re.sub(r"-\{\}(?!-)", "-", "".join(map(_character, plain(text))))


@cache
def _character(character: str) -> str:
    if character in _GUARDED or character in _SIGNS:
        return (_GUARDED | _SIGNS)[character]
    if _SETTABLE.match(character):
        return unicode_to_latex(character, replacement_latex_protection="braces-all", unknown_char_warning=False)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    accents = dict(
        zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030c\u0323\u0326", "`'^~=u.\"vdc", strict=True)
    )
    if letter.isascii() and marks and all(mark in accents for mark in marks):
        for mark in marks:
            letter = f"\\{accents[mark]}{{{letter}}}"
        return letter
    return character


def _table(table: PaperTable) -> str:
    floats: list[str] = []
    pages = [(grid, rows) for grid in page_parts(table.grid()) for rows in _pages(grid, _LINES[is_landscape(grid)])]
    for position, (grid, rows) in enumerate(pages):
        note = table.note if position == len(pages) - 1 else ""
        spare = 5 + ceil(len(note) / (170 if is_landscape(grid) else 110))
        height = rf"\dimexpr\textheight-{spare}\baselineskip\relax"
        caption = rf"\caption{{{escape(table.title)}}}\label{{tab:{table.name}}}"
        continued = rf"\addtocounter{{table}}{{-1}}\caption[]{{{escape(table.title)} (continued)}}"
        lines = [
            r"\begin{table}[!ht]" if is_landscape(grid) else r"\begin{table}[!htbp]",
            r"\centering",
            continued if position else caption,
            r"\small\setlength{\tabcolsep}{4.5pt}",
            r"\sbox0{%",
            *_tabular(grid, rows),
            "}",
            _FIT.replace("HEIGHT", height),
        ]
        if note:
            width = r"\ifdim\wd0<.6\linewidth.6\linewidth\else\wd0\fi"
            lines += [rf"\par\medskip\edef\notewidth{{\the\dimexpr{width}}}"]
            lines += [rf"\parbox{{\notewidth}}{{\footnotesize {escape(note)}}}"]
        lines.append(r"\end{table}")
        floats += [r"\begin{landscape}", *lines, r"\end{landscape}"] if is_landscape(grid) else lines
    return "\n".join(floats)


def _pages(grid: Grid, lines: int) -> list[range]:
    """The rows of each page, about as many on each. A row with no label, such as errors, stays with the row above."""
    body = grid.body()
    heights = [max(ceil(text_width(cell) / WRAP_AT) for cell in [" ", *row]) for row in body]
    target = sum(heights) / max(1, ceil(sum(heights) / lines))
    starts, filled = [0], 0
    for i, height in enumerate(heights):
        if i <= len(body) - grid.foot and filled >= (target if any(body[i][: grid.stubs or None]) else lines + 2):
            starts.append(i)
            filled = 0
        filled += height
    return list(map(range, starts, [*starts[1:], len(body)]))


def _tabular(grid: Grid, rows: range) -> list[str]:
    widths, sides = grid.widths(), ["l" if left else "r" for left in grid.words]
    wrapped = rf">{{\raggedright\arraybackslash}}p{{{WRAP_AT * 0.47:.0f}em}}"
    columns = "".join(wrapped if width == WRAP_AT else side for width, side in zip(widths, sides, strict=True))
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule"]
    *upper, lowest = grid.header()
    for spans in upper:
        cells = [
            rf"\multicolumn{{{n}}}{{c}}{{{_stacked(text, sum(widths[j : j + n]) + 2 * n, 'c')}}}"
            for text, j, n in spans
        ]
        lines.append(_row(cells) + "".join(rf" \cmidrule(lr){{{j + 1}-{j + n}}}" for text, j, n in spans if text))
    hanging = grid.hanging
    headings = [
        rf"\multicolumn{{1}}{{c}}{{{_stacked(text, widths[j] + 2, 'c')}}}"
        if hanging[j]
        else _stacked(text, widths[j] + 2, sides[j])
        for text, j, _ in lowest
    ]
    lines += [_row(headings), r"\midrule"]
    for i, row in zip(rows, grid.body(rows.start, rows.stop), strict=True):
        if i == len(grid.rows) - grid.foot and i > rows.start:
            lines.append(r"\midrule")
        lines.append(_row([_hung(cell) if hangs else escape(cell) for cell, hangs in zip(row, hanging, strict=True)]))
    return [*lines, r"\bottomrule", r"\end{tabular}%"]


def _hung(cell: str) -> str:
    digits, tail = split_tail(cell)
    tail = f"$^{{{tail}}}$" if "*" in tail else tail
    return rf"{escape(digits)}\makebox[1.2em][l]{{{tail}}}" if cell else ""


def _stacked(heading: str, width: int, side: str) -> str:
    lines = [escape(line) for line in wrap(heading, max(width, 10), break_long_words=False, break_on_hyphens=False)]
    if len(lines) < 2:
        return "".join(lines)
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"


def _row(cells: list[str]) -> str:
    # After a rule, booktabs would take an opening parenthesis for an option.
    return ("{}" if cells[0].startswith("(") else "") + " & ".join(cells) + r" \\"


def _write(path: Path, lines: list[str]) -> None:
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")
