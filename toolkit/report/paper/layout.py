"""A table as rows of text under spanning headings, which is how every format for print sees it."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from math import ceil
from typing import Any, NamedTuple

import pandas as pd

from toolkit.core.display import formatted
from toolkit.core.errors import InputError
from toolkit.report.page.table import holds_words

FIXED_DATE = datetime(1980, 1, 1, tzinfo=UTC)  # for formats that insist on one; the earliest that a zip file can hold

# Widths in characters, counting the gaps between columns.
GAP, WRAP_AT, PORTRAIT, LANDSCAPE = 2, 34, 112, 190

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ufffe\uffff]+")


@dataclass(frozen=True, eq=False)
class PaperTable:
    """`frame` holds the numbers. `shown`, if given, is how LaTeX and Word set them, as with errors under estimates."""

    name: str
    title: str
    frame: pd.DataFrame
    note: str = ""
    shown: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,30}", self.name, re.ASCII):
            raise InputError(
                f"{self.name!r} cannot name a file and a worksheet. Use up to 31 letters, digits, '-' and '_'."
            )

    def grid(self) -> "Grid":
        return grid_of(self.frame if self.shown is None else self.shown)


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
        return [
            min(WRAP_AT, max([1, *map(text_width, path[-1].split()), *(text_width(row[j]) for row in self.rows)]))
            for j, path in enumerate(self.headings)
        ]

    @property
    def width(self) -> int:
        return sum(width + GAP for width in self.widths())

    @property
    def landscape(self) -> bool:
        return self.width > PORTRAIT

    def parts(self) -> list["Grid"]:
        """The table cut into runs of columns that each fit a landscape page, with the row labels on each."""
        widths = [width + GAP for width in self.widths()]
        labels = self.stubs or int(self.words[0])
        room, needed = max(LANDSCAPE - sum(widths[:labels]), WRAP_AT), sum(widths[labels:])
        share = needed / max(1, ceil(needed / room))
        runs: list[list[int]] = [[]]
        for j in range(labels, len(widths)):
            if runs[-1] and sum(widths[runs[-1][0] : j]) >= share:
                runs.append([])
            runs[-1].append(j)
        return [self._columns([*range(labels), *run]) for run in runs]

    def _columns(self, kept: list[int]) -> "Grid":
        rows = [[row[j] for j in kept] for row in self.rows]
        return Grid([self.headings[j] for j in kept], rows, self.stubs, [self.words[j] for j in kept])


def grid_of(frame: pd.DataFrame) -> Grid:
    text = formatted(frame)
    stubs = frame.index.nlevels if has_row_labels(frame) else 0
    above = ("",) * (frame.columns.nlevels - 1)
    headings = [(*above, plain(name or "")) for name in text.index.names[:stubs]]
    headings += [tuple(map(plain, levels(name, text.columns))) for name in text.columns]
    rows = [
        [plain(cell) for cell in (*levels(label, text.index)[:stubs], *cells)]
        for label, cells in zip(text.index, text.to_numpy(), strict=True)
    ]
    if not headings:
        headings, stubs = [("",)], 1
    return Grid(headings, rows, stubs, [True] * stubs + [holds_words(column) for _, column in frame.items()])


def has_row_labels(frame: pd.DataFrame) -> bool:
    return not (isinstance(frame.index, pd.RangeIndex) and frame.index.name is None)


def levels(label: Any, axis: pd.Index) -> tuple[Any, ...]:
    return label if isinstance(axis, pd.MultiIndex) else (label,)


def plain(text: Any) -> str:
    """One line of text, without the control characters that XML and TeX refuse."""
    return "–" if text != text else _CONTROL.sub(" ", unicodedata.normalize("NFC", str(text)))


def paragraphs(text: str) -> list[str]:
    return [plain(part.strip()) for part in re.split(r"\n\s*\n", text) if part.strip()]


def text_width(text: str) -> int:
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)
