"""Whether the rows are appointments, years or one cross-section, and which years the tables cover."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from toolkit.boards.draft.identifiers import Identifiers
from toolkit.boards.seats.appointments import date_pair
from toolkit.boards.seats.calendar import year_columns, years_of
from toolkit.boards.seats.dates import Dates, date_of, day_number, read_dates
from toolkit.boards.settings import YEAR_END
from toolkit.core.errors import InputError, listed
from toolkit.io.spelling import setting
from toolkit.io.table import Table

_SPAN = re.compile(r"\s*(\d{1,4})\s*(?:(?:-|–|:|to)\s*(\d{1,4})\s*)?", re.ASCII)
_LEAST_BOARD = 2.5  # rows that share a firm's year, on average; far fewer share the year of an appointment
_MOST_IN_DOUBT = 0.05  # of appointments, for the draft to leave them out unasked


@dataclass
class Timing:
    settings: dict[str, Any] = field(default_factory=dict)
    assumed: dict[str, Any] = field(default_factory=dict)  # only to read the tables with; the user must settle them
    firms_year: list[str] = field(default_factory=list)  # the firms table's column, if it has one
    doubt: str = ""


def find_timing(ids: Identifiers, asked: str | None) -> Timing:
    """`asked` is a year, a span such as 2012-2019, or the name of a column of years."""
    seats, firms, timing = ids.seats, ids.firms, Timing()
    span = _SPAN.fullmatch(asked or "")
    named = None if span else asked
    if named and not (seats.find(named) or (firms and firms.find(named))):
        seats.require(named, setting("year"))
    of_firms, held = None, []
    if firms is not None and ids.key:
        of_firms = (named and firms.find(named)) or _year_column(firms, [ids.key], 1)[0]
        if of_firms:
            timing.firms_year = [of_firms]
            held.append(firms.cells[ids.key].groupby(years_of(firms, of_firms)).nunique())
    of_seats, perhaps = _year_column(seats, [ids.firm, ids.director], _LEAST_BOARD)
    of_seats = (named and seats.find(named)) or of_seats
    pair = None if of_seats else date_pair(seats, ids.firm)
    if not (of_seats or pair) and (of_firms or span):
        of_seats = next((name for name in year_columns(seats) if years_of(seats, name).notna().any()), None)

    if of_seats:
        timing.settings["year_column"] = of_seats
        held.append(seats.cells[ids.firm].groupby(years_of(seats, of_seats)).nunique())
    elif pair:
        timing.settings |= {"start_column": pair[0], "end_column": pair[1]}
        held.append(_appointments(seats, pair, timing))
    elif perhaps:
        timing.doubt = f"If the rows are years, by {listed(map(repr, perhaps), 3)}, draft again with --year COLUMN."
    if of_firms and (of_firms != timing.settings.get("year_column", "year") or not (of_seats or pair)):
        timing.settings["year_column_in_firms"] = of_firms
    if not held:
        if span:
            seats.refuse(f"found no years or dates from which to take {asked}. Name their column: --year COLUMN.")
        return timing

    first, last = (int(span[1]), int(span[2] or span[1])) if span else _covered(held, seats)
    if not 0 < first <= last <= 2200:
        raise InputError(f"{setting('year', asked)} must give a year, or the first and then the last: 2012-2019.")
    timing.settings |= {"years": [first, last]} if first < last and (of_seats or pair) else {"year": last}
    return timing


def _year_column(table: Table, keys: list[str], least_rows: float) -> tuple[str | None, list[str]]:
    """The column of years, and any that part the repeats of `keys` but hold no calendar years.

    Years are known by what they do: most rows that repeat the keys differ in them, and a firm's rows share them.
    """
    known = table.cells[keys].notna().all(axis=1).to_numpy()
    firm, unit = (table.cells[known].groupby(names, sort=False).ngroup().to_numpy() for names in (keys[:1], keys))
    if not (repeats := len(unit) - len(pd.unique(unit))):
        return None, []
    named, found, perhaps = year_columns(table), [], []
    for name in table.cells.columns.difference(keys, sort=False):
        codes, distinct = pd.factorize(table.cells[name][known], use_na_sentinel=False)
        parted = len(pd.unique(unit * len(distinct) + codes)) - len(unit) + repeats
        if parted < repeats / 2 or len(unit) < least_rows * len(pd.unique(firm * len(distinct) + codes)):
            continue
        years = years_of(table, name)
        if (years % 1 == 0).mean() < 0.9 or not years.dropna().between(1, 2200).all():
            continue
        if name in named or years.between(1950, 2100).mean() > 0.9:
            # Plain years come before dates, since they are the vendor's own rule for fiscal years.
            found.append((name not in named, len(distinct), name))
        else:
            perhaps.append((len(distinct), name))
    return min(found)[-1] if found else None, [name for _, name in sorted(perhaps)]


def _appointments(seats: Table, pair: tuple[str, str], timing: Timing) -> pd.Series:
    """The seats held at the end of each year in which the extract sees both arrivals and departures."""
    try:
        starts, ends = read_dates(seats, pair, None)
    except InputError:
        timing.assumed["date_order"] = "dmy"
        starts, ends = read_dates(seats, pair, "dmy")
    in_doubt = np.isnan(starts.first) | np.isnan(ends.last) | (ends.last < starts.first)
    if in_doubt.any():
        (timing.settings if in_doubt.mean() <= _MOST_IN_DOUBT else timing.assumed)["unknown_dates"] = "drop"
    years = range(_seen(ends, 0.002, -90), _seen(starts, 1, 60))
    days = {year: day_number(year, YEAR_END) for year in years or [years.stop]}
    return pd.Series({year: ((starts.first <= day) & (day <= ends.last)).sum() for year, day in days.items()})


def _seen(dates: Dates, quantile: float, days_later: int) -> int:
    return date_of(np.quantile(dates.last[np.isfinite(dates.last)], quantile) + days_later).year


def _covered(held: list[pd.Series], seats: Table) -> tuple[int, int]:
    """The first and last year that each table covers well. An extract's last year is often only partly filed."""
    spans = []
    for counts in held:
        if counts.empty:
            seats.refuse("its column of years holds none. Name another with --year COLUMN.")
        if len(counts) > 1 and counts.iloc[-1] < 0.8 * counts.iloc[-2]:
            counts = counts.iloc[:-1]
        full = counts.index[counts >= counts.max() / 2]
        spans.append((int(full.min()), int(full.max())))
    first, last = max(span[0] for span in spans), min(span[1] for span in spans)
    if first > last:
        covered = " and ".join(f"{start} to {end}" for start, end in reversed(spans))
        seats.refuse(f"its seats and the firms table cover {covered}, and share no year. Choose one with --year.")
    return first, last
