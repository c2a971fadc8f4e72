"""Appointments, with a start and an end: the years in which each counts, and the tenure that it gives."""

import re
from dataclasses import dataclass
from itertools import permutations
from typing import Self

import numpy as np
import pandas as pd

from toolkit.boards.seats.calendar import Remark, span_words
from toolkit.boards.seats.dates import UNKNOWN, date_of, day_number, parse_date, read_dates
from toolkit.boards.settings import DataSettings
from toolkit.core.display import counted
from toolkit.core.errors import listed
from toolkit.io.names import words
from toolkit.io.spelling import setting
from toolkit.io.table import Distinct, Table

DAYS_A_YEAR = 365.25
LONGEST_BREAK = 7  # days between two roles that still make one spell on a board

_STARTS = re.compile(r"start|begin|appoint|join|elect|\b(from|since|von|d[ée]but|inicio)\b|eintritt|就任|[開开]始|起")
_ENDS = re.compile(
    r"\b(end(ed|s|date|dt|year|yr)?|dateend\w*|left|leav\w+|until|to|exit\w*|bis|fin)\b|resign|ceas|cessat|depart"
    r"|terminat|austritt|[卸離离解]任|[結结]束|[終终]止|迄"
)
_BIRTH = re.compile(r"birth|born|\b(dob|yob)\b|geburt|naissance|出生|生日")
_EXCEL_ORIGIN = day_number(1899, "12-30")
_JUDGED_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Appointments:
    """For each row of the seats table: its dates as day numbers, and the run of years in which it counts."""

    start: np.ndarray
    end: np.ndarray
    since: np.ndarray  # the start of its unbroken spell on the board; NaN if unknown
    first_year: np.ndarray
    year_count: np.ndarray

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(values[rows] for values in vars(self).values()))


def read_appointments(
    table: Table, source: DataSettings, seats: np.ndarray, earlier: int, notes: list[Remark], cautions: list[str]
) -> Appointments:
    """`seats` has one code for each pair of director and firm. Some `earlier` years than the study's count too."""
    columns = [
        table.require(str(source.start_column), "start_column"),
        table.require(str(source.end_column), "end_column"),
    ]
    if columns[0] == columns[1]:
        table.refuse(f"start_column and end_column both name column {columns[0]!r}. Give each its own column.")
    starts, ends = read_dates(table, columns, source.date_order)
    known = np.concatenate([days[np.isfinite(days)] for days in (starts.first, ends.last)])
    if not np.isfinite(starts.first).any():
        table.refuse(f"column {columns[0]!r} holds no date. Name the column of start dates as start_column.")
    earliest, latest = date_of(known.min()), date_of(known.max())
    if source.span is None:
        table.refuse(
            f"its appointments are dated from {earliest} to {latest}, and no year is chosen. Under [data], set "
            f"year = {date_of(np.nanmax(starts.first)).year} for one year, or years to the first and last of a panel."
        )
    first, last = source.span
    years = np.arange(max(first - earlier, 1), last + 1)
    days = np.array([day_number(year, source.as_of) for year in years.tolist()], dtype=float)
    start, end = np.nan_to_num(starts.first, nan=-np.inf), np.nan_to_num(ends.last, nan=np.inf, posinf=np.inf)
    counts = _settle_doubts(table, source, start, end, np.isnan(ends.last), days[years >= first], notes, cautions)

    position = np.searchsorted(days, start)
    year_count = np.where(counts, np.searchsorted(days, end, "right") - position, 0)
    if not (year_count[position + year_count > np.searchsorted(years, first)] > 0).any():
        table.refuse(
            f"no appointment is held on {source.as_of} of {span_words(source)}; they are dated from {earliest} to "
            f"{latest}. Choose years between those."
        )
    if partial := int(((starts.partial | ends.partial) & (year_count > 0)).sum()):
        rule = "A start is taken as the first day of its month or year, and an end as the last."
        notes.append(("Dates", f"Appointments with a partial date: {partial:,}. {rule}"))
    if not np.isfinite(ends.last).any() and days[years >= first][0] < known.max() - DAYS_A_YEAR:
        cautions.append("No appointment has an end date, so earlier years lack everyone who has left a board since.")
    if days[-1] > known.max() + DAYS_A_YEAR:
        cautions.append(f"No appointment starts or ends after {latest}, so later years only repeat the boards of then.")
    return Appointments(start, end, _spell_starts(seats, start, end), years[0] + position, year_count)


def tenures(since: np.ndarray, years: np.ndarray, as_of: str) -> np.ndarray:
    """Years from each spell's start to the counting day."""
    distinct, positions = np.unique(years, return_inverse=True)
    return np.asarray((np.array([day_number(year, as_of) for year in distinct])[positions] - since) / DAYS_A_YEAR)


def date_pair(table: Table, firm_column: str) -> tuple[str, str] | None:
    """The columns of start and end dates, if the table has a pair by which some seats ended before others began."""
    rows = table.cells
    if len(rows) > 2 * _JUDGED_ROWS:  # both ends, since the file may be in order of date
        rows = pd.concat([rows.iloc[:_JUDGED_ROWS], rows.iloc[-_JUDGED_ROWS:]])
    firms = pd.factorize(rows[firm_column])[0]
    dated = {name: days for name in rows if (days := _days_if_dates(rows[name], firms)) is not None}
    found = []
    for (start_name, (start, _)), (end_name, (_, end)) in permutations(dated.items(), 2):
        start_words, end_words = (" ".join(words(name)) for name in (start_name, end_name))
        both = np.isfinite(start) & np.isfinite(end)
        if _BIRTH.search(start_words) or not both.any() or (start[both] <= end[both]).mean() < 0.75:
            continue
        named = bool(_ENDS.search(end_words)) + bool(_STARTS.search(start_words))
        # Without a telling name, an end is a date that is often open, and not decades after its start.
        looks_so = np.isinf(end).mean() > 0.02 and np.median(end[both] - start[both]) < 20 * DAYS_A_YEAR
        if (_ENDS.search(end_words) or (looks_so and not _STARTS.search(end_words))) and end[both].min() < np.nanmax(
            start
        ):
            found.append((-named, start_name, end_name))
    return min(found)[1:] if found else None


def _days_if_dates(column: pd.Series, firms: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The first and last days of a column that holds the dates of seats, and not of firms."""
    name = " ".join(words(str(column.name)))
    parse = _date_or_day_count if _STARTS.search(name) or _ENDS.search(name) else parse_date
    glance = Distinct.of(column.dropna().iloc[:200]).text
    spans = [parse(cell, "dmy") or parse(cell, "mdy") for cell in glance]
    if not spans or spans.count(None) > 0.1 * len(spans):
        return None
    distinct = Distinct.of(column)
    pairs = len(np.unique(firms.astype(np.int64) * len(distinct.text) + distinct.codes))
    if pairs == len(np.unique(firms)) < len(firms):
        return None
    readings = ([parse(cell, order) for cell in distinct.text.tolist()] for order in ("dmy", "mdy"))
    best = min(readings, key=lambda reading: reading.count(None))
    first, last = np.array([span or UNKNOWN for span in best], dtype=float).T
    return (first[distinct.codes], last[distinct.codes]) if np.isfinite(first).any() else None


def _date_or_day_count(text: str, order: str) -> tuple[float, float] | None:
    """A count of days, as Excel stores 1927 to 2064, shows that rows are appointments, though it is never read."""
    if re.fullmatch(r"[1-5][0-9]{4}(\.0)?", text):
        return _EXCEL_ORIGIN + float(text), _EXCEL_ORIGIN + float(text)
    return parse_date(text, order)


def _settle_doubts(
    table: Table,
    source: DataSettings,
    start: np.ndarray,
    end: np.ndarray,
    end_unknown: np.ndarray,
    days: np.ndarray,
    notes: list[Remark],
    cautions: list[str],
) -> np.ndarray:
    """Which appointments count. A doubt matters only if it reaches one of the counting `days`."""
    backwards, undated = end < start, np.isinf(start) | end_unknown
    spans_a_day = np.searchsorted(days, np.minimum(start, end)) < np.searchsorted(days, np.maximum(start, end), "right")
    doubts = {"an unknown start or end": undated & spans_a_day, "an end before its start": backwards & spans_a_day}
    for doubt, rows in doubts.items():
        if not rows.any():
            continue
        which = f"{counted(int(rows.sum()), 'appointment')} with {doubt}"
        place = f"row {listed(table.cells.index[rows])}"
        if source.unknown_dates == "refuse":
            table.refuse(
                f"it has {which} ({place}), which may or may not count in {span_words(source)}. Correct the dates, or "
                f"set {setting('unknown_dates', 'drop')} to leave out appointments in doubt, or "
                f"{setting('unknown_dates', 'extend')} to take an unknown start as long ago and an unknown end as open."
            )
        extended = source.unknown_dates == "extend" and rows is not doubts["an end before its start"]
        done = "counts, as far as its dates allow," if extended else "leaves out"
        notes.append(("Dates" if extended else "Left out", f"The study {done} {which} ({table.name}, {place})."))
        if rows.sum() > 0.05 * spans_a_day.sum():
            cautions.append(f"The study {done} {which}, which affects the numbers of directorships.")
    if (harmless := backwards & ~spans_a_day).any():
        place = f"{table.name}, row {listed(table.cells.index[harmless])}"
        notes.append(("Dates", f"An end before its start, with no counting day between the two ({place})."))
    return np.asarray(~backwards & (~undated | (source.unknown_dates == "extend")))


def _spell_starts(seats: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Roles that overlap or follow each other are one spell. A return to a board begins another."""
    order = np.lexsort([start, seats])
    seats, start = seats[order], start[order]
    reached = pd.Series(end[order]).groupby(seats).cummax().to_numpy()
    begins = np.append(True, (seats[1:] != seats[:-1]) | (start[1:] > reached[:-1] + LONGEST_BREAK))
    since = np.empty(len(order))
    since[order] = start[begins][np.cumsum(begins) - 1]
    return np.where(np.isfinite(since), since, np.nan)
