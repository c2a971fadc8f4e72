"""A table for a paper, and how it is cut to fit the page."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import groupby
from math import ceil

import pandas as pd
from markupsafe import Markup

from toolkit.core.display import formatted
from toolkit.core.errors import InputError
from toolkit.core.grid import GAP, WRAP_AT, Grid, grid_of, plain
from toolkit.report.page.blocks import for_notebook

FIXED_DATE = datetime(1980, 1, 1, tzinfo=UTC)  # for formats that insist on one; the earliest that a zip file can hold

_PORTRAIT, _LANDSCAPE = 112, 190  # a page's width in characters


@dataclass(frozen=True, eq=False, repr=False)
class PaperTable:
    """A table with its title and note, ready for `write_paper`.

    Attributes
    ----------
    name : str
        Names its files and its worksheet: up to 31 letters, digits, "-" and "_".
    title : str
        Its caption.
    frame : DataFrame
        The numbers, which CSV and Excel keep at full precision. Columns with several levels get spanning headings.
    note : str
        Printed beneath it.
    shown : DataFrame, optional
        How LaTeX and Word set it, if not as `frame`: with errors under estimates, say.
    behind : DataFrame, optional
        The number behind each cell of `shown`. With it, Excel takes that layout too.
    foot : int
        How many closing rows of `shown`, such as counts, a rule sets apart.

    Examples
    --------
    >>> import pandas as pd
    >>> from toolkit.report.paper import PaperTable
    >>> table = PaperTable("sizes", "Board sizes", pd.DataFrame({"mean_seats": [7.25]}))
    >>> table.grid().headings, table.grid().rows
    ([('Mean seats',)], [['7.25']])
    """

    name: str
    title: str
    frame: pd.DataFrame
    note: str = ""
    shown: pd.DataFrame | None = None
    behind: pd.DataFrame | None = None
    foot: int = 0

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,30}", self.name, re.ASCII):
            raise InputError(
                f"{self.name!r} cannot name a file and a worksheet. Use up to 31 letters, digits, '-' and '_'."
            )

    def grid(self) -> Grid:
        return grid_of(self.frame) if self.shown is None else replace(grid_of(self.shown), foot=self.foot)

    def __html__(self) -> Markup:
        return Markup("<figure>{}<figcaption>{}</figcaption></figure>").format(self.grid().html(), self.note)

    def _repr_html_(self) -> str:
        return for_notebook(self.__html__())

    def __repr__(self) -> str:
        table = formatted(self.frame if self.shown is None else self.shown)
        return f"{self.title}\n\n{table.to_string()}\n\n{self.note}".strip()


def is_landscape(grid: Grid) -> bool:
    return grid.width > _PORTRAIT


def page_parts(grid: Grid) -> list[Grid]:
    """The table cut into runs of columns that each fit a landscape page, with the row labels on each."""
    widths = [width + GAP for width in grid.widths()]
    labels = grid.stubs or int(grid.words[0])
    room, needed = max(_LANDSCAPE - sum(widths[:labels]), WRAP_AT), sum(widths[labels:])
    share = needed / max(1, ceil(needed / room))
    runs: list[list[int]] = [[]]
    # Columns under one top heading stay together, if they fit a page.
    for _, under in groupby(range(labels, len(widths)), lambda j: grid.headings[j][0]):
        group = list(under)
        for columns in [group] if sum(widths[j] for j in group) <= room else [[j] for j in group]:
            filled = sum(widths[j] for j in runs[-1])
            if filled and (filled >= share or filled + sum(widths[j] for j in columns) > room):
                runs.append([])
            runs[-1] += columns
    return [grid.columns([*range(labels), *run]) for run in runs]


def paragraphs(text: str) -> list[str]:
    return [plain(part.strip()) for part in re.split(r"\n\s*\n", text) if part.strip()]
