"""Dates as vendors write them: whole or partial, open-ended, or placeholders for unknown ones.

A date becomes the first and the last day that it can mean, as day numbers. An unknown day is NaN, and the last day of
something that has not ended is infinite.
"""

import calendar
import datetime
import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from toolkit.io import cells
from toolkit.io.spelling import setting
from toolkit.io.table import Distinct, Table

OPEN, UNKNOWN = (math.nan, math.inf), (math.nan, math.nan)
FAR_FUTURE = 2100
_LAST_PLACEHOLDER = datetime.date(1900, 1, 1)
_CENTURY_TURNS = 50  # two-digit years run from 1950 to 2049

_OPEN_WORDS = {"c", "curr", "current", "present", "ongoing", "to date", "now", "active", "incumbent", "nat", "none"}
_OPEN_WORDS |= {"至今", "現任", "现任", "在任"}
_UNKNOWN_WORDS = {"n", "?", "unknown", "not known", "undisclosed", "不詳", "不详"}
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: at for at, name in enumerate(_MONTH_NAMES.split(), start=1) for size in (3, 4, 9)}

_TIME = re.compile(r"[ t:]\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?(z|utc|[-+]\d\d:?\d\d)?$", re.ASCII)
_EITHER_ORDER = re.compile(r"(\d\d?)[-/. ] ?(\d\d?)[-/. ] ?(\d{4}|\d\d)", re.ASCII)
_FORMS = [
    re.compile(form, re.ASCII)
    for form in (
        r"(?P<y>\d{4})(?:(?P<m>\d\d)(?P<d>\d\d)?)?(?:\.0)?",
        r"(?P<y>\d{4})[-/.](?P<m>\d\d?|[a-z]{3,9})(?:[-/.](?P<d>\d\d?))?",
        r"(?P<y>\d{4})年(?:(?P<m>\d\d?)月(?:(?P<d>\d\d?)日)?)?",
        r"(?P<m>\d\d?)[-/.](?P<y>\d{4})",
        r"(?:(?P<d>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?)?(?P<m>[a-z]{3,9})\.?,?[-/ ]?(?P<y>\d{4}|\d\d)",
        r"(?P<m>[a-z]{3,9})\.? (?P<d>\d\d?)(?:st|nd|rd|th)?,? (?P<y>\d{4})",
    )
]


@dataclass(frozen=True, eq=False)
class Dates:
    """A column of dates."""

    first: np.ndarray  # (rows,) day numbers
    last: np.ndarray

    @property
    def partial(self) -> np.ndarray:
        return np.asarray(self.first < self.last)


def parse_date(text: str, order: str = "dmy") -> tuple[float, float] | None:
    """The first and last day that a cell can mean, or None if it is not a date."""
    text = _plain(text)
    if text in _UNKNOWN_WORDS or re.fullmatch(r"0+([-/.]0+)*|-9+", text):
        return UNKNOWN
    if text in _OPEN_WORDS or text in cells.MISSING_SIGNS or text in cells.MISSING_WORDS:
        return OPEN
    if found := _EITHER_ORDER.fullmatch(text):
        return _days(found[3], *(found.group(2, 1) if order == "dmy" else found.group(1, 2)))
    for form in _FORMS:
        if found := form.fullmatch(text):
            return _days(found["y"], found["m"], found.groupdict().get("d"))
    return None


def read_dates(table: Table, columns: Sequence[str], order: str | None) -> list[Dates]:
    """Columns of dates, which share their order of day and month. A cell that is not a date is refused."""
    held = [Distinct.of(table.cells[name]) for name in columns]
    order = order or _day_order(table, held)
    # A mark under `missing` is a blank, unless it spells a date: then it is this vendor's placeholder.
    marks = {_plain(cells.as_text(mark)) for mark in table.settings.missing or ()}
    meanings = {mark: UNKNOWN if re.search("[0-9]", mark) or mark in _UNKNOWN_WORDS else OPEN for mark in marks}
    found = []
    for distinct in held:
        text = distinct.text.tolist()
        days = [parse_date(cell, order) for cell in text]
        if marks:
            days = [meanings.get(_plain(cell), span) for cell, span in zip(text, days, strict=True)]
        # BoardEx ends a current role in the year 9000, and keeps 9999 for one that ended on an unknown day.
        if any(span is OPEN and "9000" in cell for cell, span in zip(text, days, strict=True)):
            days = [UNKNOWN if span is OPEN and "9999" in cell else span for cell, span in zip(text, days, strict=True)]
        if (wrong := pd.Series([each is None for each in days], dtype=bool)).any():
            table.refuse(
                f"column {distinct.column.name!r} has {distinct.cite(wrong)}, which cannot be read as a date. "
                f"{_remedy(distinct.text[wrong].iloc[0])}"
            )
        first, last = np.array(days, dtype=float).reshape(-1, 2).T
        found.append(Dates(first[distinct.codes], last[distinct.codes]))
    return found


def day_number(year: int, day: str) -> int:
    """`day` is a month and a day, such as "12-31"."""
    return datetime.date(year, *map(int, day.split("-"))).toordinal()


def date_of(day: float) -> datetime.date:
    return datetime.date.fromordinal(int(day))


def _plain(text: str) -> str:
    return _TIME.sub("", " ".join(unicodedata.normalize("NFKC", text[:80]).lower().split()))


def _days(year_text: str, month_text: str | None, day_text: str | None) -> tuple[float, float] | None:
    year, day = int(year_text), int(day_text or 0)
    month = int(month_text or 0) if not month_text or month_text.isdigit() else _MONTHS.get(month_text, -1)
    if len(year_text) == 2:
        if (year, month, day) in ((0, 1, 1), (99, 12, 31)):  # a real day, or a placeholder cut short
            return None
        year += 2000 if year < _CENTURY_TURNS else 1900
    month, day = (0 if part == 99 else part for part in (month, day))  # 0 and 99 stand for a part that is not known
    if not 0 <= month <= 12 or day > 31 or (day and not month):
        return None
    if year >= FAR_FUTURE:
        # A few digits alone are more likely a count of days than a year so far off.
        return OPEN if day or year in (2999, 3000, 9000, 9999) else None
    if year < _LAST_PLACEHOLDER.year:
        return UNKNOWN if day else None
    try:
        first = datetime.date(year, month or 1, day or 1)
    except ValueError:
        return None
    last = datetime.date(year, month or 12, day or calendar.monthrange(year, month or 12)[1])
    return UNKNOWN if first <= _LAST_PLACEHOLDER else (first.toordinal(), last.toordinal())


def _day_order(table: Table, columns: list[Distinct]) -> str:
    """Whether 01/05/2008 has its day first, as the other cells of these columns show."""
    shown: dict[str, tuple[Distinct, str]] = {}
    for distinct in columns:
        for cell in distinct.text[distinct.text.str.match(r"[0-9０-９]{1,2}[^0-9０-９]")].tolist():
            if found := _EITHER_ORDER.fullmatch(_plain(cell)):
                a, b = int(found[1]), int(found[2])
                if a != b:
                    order = "dmy" if 12 < a <= 31 else "mdy" if 12 < b <= 31 else "either"
                    shown.setdefault(order, (distinct, cell))
    cited = {
        order: f"column {distinct.column.name!r} has {distinct.cite(distinct.text == cell)}"
        for order, (distinct, cell) in shown.items()
    }
    if "dmy" in shown and "mdy" in shown:
        table.refuse(
            f"{cited['dmy']}, with the day first, but {cited['mdy']}, with the month first. Write all dates one way, "
            "such as 2008-12-31."
        )
    if list(shown) == ["either"]:
        table.refuse(
            f"{cited['either']}, where the day or the month could come first. Set {setting('date_order', 'dmy')} or "
            f"{setting('date_order', 'mdy')} under [data]."
        )
    return "mdy" if "mdy" in shown else "dmy"


def _remedy(cell: str) -> str:
    if re.fullmatch(r"-?[0-9]{1,7}(\.[0-9]*)?", cell):
        return "If these count days, as Excel and Stata do, format the column as dates there and save it again."
    return (
        "Write it as 2008-12-31, 2008-12 or 2008, with the year in full. Leave the end of a seat that is still held "
        'empty, and write "unknown" for a date that is not known.'
    )
