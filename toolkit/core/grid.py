"""A table as rows of text under spanning headings, which is how a page and every format for print see it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup, escape

from toolkit.core.display import formatted, text_width

GAP, WRAP_AT = 2, 34  # in characters: the space between columns, and the width at which a cell wraps

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ufffe\uffff]+")
_TAIL = re.compile(r"(?<=\d)(\*+|\))$")
_WORD = re.compile(r"[^\W\d_]{2}")


class Span(NamedTuple):
    text: str
    first: int
    columns: int


@dataclass(frozen=True)
class Grid:
    headings: list[tuple[str, ...]]  # for each column, its heading at each level
    rows: list[list[str]]
    stubs: int  # the leading columns, which label the rows
    words: list[bool]  # for each column, whether it is set to the left
    foot: int = 0  # the closing rows, which a rule sets apart

    @cached_property
    def hanging(self) -> list[bool]:
        """For each column, whether stars or brackets hang to the right of its numbers, so that the digits line up."""
        return [not left and any(split_tail(row[j])[1] for row in self.rows) for j, left in enumerate(self.words)]

    def header(self) -> list[list[Span]]:
        """The rows of headings. Neighbours with the same heading share it, except in the last row."""
        levels = len(self.headings[0])
        rows = []
        for level in range(levels):
            keys = [i if level == levels - 1 else path[: level + 1] for i, path in enumerate(self.headings)]
            runs = [list(run) for _, run in groupby(range(len(keys)), keys.__getitem__)]
            rows.append([Span(self.headings[run[0]][level], run[0], len(run)) for run in runs])
        return rows

    def body(self, start: int = 0, stop: int | None = None) -> list[list[str]]:
        """Rows in which a label is given once for the rows that it covers."""
        rows = self.rows[start:stop]
        return [
            ["" if j < self.stubs - 1 and row[: j + 1] == above[: j + 1] else cell for j, cell in enumerate(row)]
            for above, row in zip([[], *rows], rows, strict=False)
        ]

    def widths(self) -> list[int]:
        """The characters that each column needs, if its heading and any long text wrap."""
        widths = []
        for j, (path, hangs) in enumerate(zip(self.headings, self.hanging, strict=True)):
            cells = [f"{split_tail(row[j])[0]}***" if hangs else row[j] for row in self.rows]
            widths.append(min(WRAP_AT, max(map(text_width, [" ", *path[-1].split(), *cells]))))
        return widths

    @cached_property
    def width(self) -> int:
        return sum(width + GAP for width in self.widths())

    def columns(self, kept: Sequence[int]) -> "Grid":
        headings, words = [self.headings[j] for j in kept], [self.words[j] for j in kept]
        return replace(self, headings=headings, rows=[[row[j] for j in kept] for row in self.rows], words=words)

    def html(self, kind: str = "") -> Markup:
        """Words to the left and numbers to the right, scrolling where the screen is too narrow.

        A cell that is Markup goes in as it is. `kind` is a class of the stylesheet, for a table of such cells.
        """
        hanging = self.hanging

        def cell(tag: str, text: str, column: int) -> str:
            if self.words[column]:
                return f'<{tag} class="{"text long" if text_width(text) > WRAP_AT else "text"}">{escape(text)}</{tag}>'
            if hanging[column] and tag == "td":
                return Markup("<td>{}<span>{}</span></td>").format(*split_tail(text))
            return f"<{tag}>{escape(text)}</{tag}>"

        *upper, lowest = self.header()
        head = ["".join(f'<th colspan="{n}">{escape(text)}</th>' for text, _, n in spans) for spans in upper]
        head.append("".join(cell("th", text, j) for text, j, _ in lowest))
        body = [
            "".join(cell("th" if j < self.stubs else "td", text, j) for j, text in enumerate(row))
            for row in self.body()
        ]
        end = len(body) - self.foot
        parts = "".join(
            f"<{tag}>{''.join(f'<tr>{row}</tr>' for row in rows)}</{tag}>\n"
            for tag, rows in (("thead", head), ("tbody", body[:end]), ("tbody", body[end:]))
            if rows
        )
        # Paper cannot scroll, so in print the type suits the width. On a screen, tabindex lets the arrow keys scroll.
        size = f"--columns:{len(self.headings) - self.stubs}" if kind else f"--characters:{self.width}"
        classes = f"table {kind}".strip()
        return Markup(
            f'<div class="{classes}" role="group" aria-label="Table" tabindex="0" style="{size}">'
            f"<table>{parts}</table></div>"
        )


def split_tail(text: str) -> tuple[str, str]:
    """A number, and the stars or the bracket after it."""
    found = _TAIL.search(text)
    return (text[: found.start()], found[0]) if found else (text, "")


def table_html(table: pd.DataFrame | pd.Series) -> Markup:
    """An escaped HTML table. Unnamed row numbers are left out."""
    if isinstance(table, pd.Series):
        table = table.to_frame("value" if table.name is None else table.name)
    return grid_of(table).html()


def grid_of(frame: pd.DataFrame) -> Grid:
    text = formatted(frame)
    stubs = frame.index.nlevels if has_row_labels(frame) else 0
    # Columns that are the values of one variable, as in a cross-tab, stand under its name.
    over = (plain(text.columns.name),) if text.columns.name else ()
    above = ("",) * (len(over) + frame.columns.nlevels - 1)
    headings = [(*above, plain(name or "")) for name in text.index.names[:stubs]]
    headings += [(*over, *map(plain, levels(name, text.columns))) for name in text.columns]
    rows = [
        [plain(cell) for cell in (*levels(label, text.index)[:stubs], *cells)]
        for label, cells in zip(text.index, text.to_numpy(), strict=True)
    ]
    if not headings:
        return Grid([("",)], [], 1, [True])
    return Grid(headings, rows, stubs, [True] * stubs + [_holds_words(column) for _, column in frame.items()])


def has_row_labels(frame: pd.DataFrame) -> bool:
    return not (isinstance(frame.index, pd.RangeIndex) and frame.index.name is None)


def levels(label: Any, axis: pd.Index) -> tuple[Any, ...]:
    return label if isinstance(axis, pd.MultiIndex) else (label,)


def plain(text: Any) -> str:
    """One line of text, without the control characters that XML and TeX refuse."""
    return "–" if text != text else _CONTROL.sub(" ", unicodedata.normalize("NFC", str(text)))


def _holds_words(column: pd.Series) -> bool:
    """Whether most of a column is words, as against numbers, formatted or not."""
    if pd.api.types.is_numeric_dtype(column):
        return False
    filled = [cell for cell in column.dropna() if not isinstance(cell, str) or cell.strip("– ")]
    return 2 * sum(isinstance(cell, str) and bool(_WORD.search(cell)) for cell in filled) > len(filled)
