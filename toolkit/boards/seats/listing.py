"""The seats table as one entry for each seat in each year, with its director's number of seats in that year."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from toolkit.boards.dataset import DIRECTOR, DIRECTORSHIPS, FIRM
from toolkit.boards.seats.appointments import Appointments, date_pair, read_appointments, tenures
from toolkit.boards.seats.calendar import Remark, year_columns, years_of
from toolkit.boards.seats.identifiers import director_ids, others, refuse_placeholders
from toolkit.boards.settings import DataSettings
from toolkit.boards.variables.codes import refuse_missing_codes
from toolkit.boards.variables.read import Use, read_columns, read_variable
from toolkit.core.errors import listed
from toolkit.io.limits import check_size
from toolkit.io.names import find_column
from toolkit.io.spelling import setting
from toolkit.io.table import Table

FIXED = (DIRECTOR, FIRM, DIRECTORSHIPS)
_ALL_CURRENT = "If all its rows are seats held at one time, set all_current = true."


@dataclass(frozen=True, eq=False)
class Listing:
    """Seats in order of firm, year and director. Each array has an entry for each seat."""

    table: Table  # the rows of the file that they come from
    columns: pd.DataFrame  # those rows, read
    rows: np.ndarray  # positions in `columns`
    directors: np.ndarray  # codes
    firms: np.ndarray  # codes
    years: np.ndarray  # 0 in a study without years
    directorships: np.ndarray  # NaN for an unknown director
    tenure: np.ndarray  # NaN unless appointments give it
    repeats: int  # the rows of the study's years that were merged into others


def list_seats(
    table: Table,
    source: DataSettings,
    firm_ids: pd.Series,
    years: np.ndarray | None,
    uses: dict[str, Use],
    earlier: int,
    notes: list[Remark],
    cautions: list[str],
) -> Listing:
    """`years` is that of each row, if the table has them. Appointments also count in some `earlier` years."""
    director_column = table.require(source.director_id, "director_id")
    people, unknown = director_ids(table, director_column, source)
    directors, firms = (pd.factorize(ids, sort=True)[0].astype(np.int64) for ids in (people, firm_ids))
    director_count, first_year = directors.max() + 1, (source.span or (0, 0))[0]
    appointments = None
    if source.start_column:
        appointments = read_appointments(table, source, firms * director_count + directors, earlier, notes, cautions)
        held = np.flatnonzero(appointments.year_count > 0)
        table, appointments = replace(table, cells=table.cells.iloc[held]), appointments.take(held)
        people, firm_ids = people.iloc[held], firm_ids.iloc[held]
        directors, firms, unknown = directors[held], firms[held], unknown[held]
    elif years is None and not source.all_current:
        _refuse_several_times(table, str(firm_ids.name), firms)
    columns = _columns(table, source, uses, people, firm_ids)

    if appointments is None:
        rows = np.arange(len(columns))
        years = np.full(len(rows), first_year) if years is None else years
    else:
        check_size(f"{table.name}, as a row for each year,", int(appointments.year_count.sum()), columns.shape[1])
        rows, years = _seat_years(appointments, columns, sorted(uses))
    periods = years - years.min()
    keys = (firms[rows] * (periods.max() + 1) + periods) * director_count + directors[rows]
    _, once, seat = np.unique(keys, return_index=True, return_inverse=True)
    holders = pd.factorize(directors[rows[once]] * (periods.max() + 1) + periods[once])[0]
    counted = np.bincount(holders)[holders]
    if source.unknown_directors is None:
        most_seats = np.zeros(director_count, dtype=np.int64)
        np.maximum.at(most_seats, directors[rows[once]], counted)
        refuse_placeholders(table, people, directors, most_seats)

    repeats = 0
    if len(once) < len(keys) and appointments is None:
        _merge_repeats(columns, seat, once, [*uses, DIRECTORSHIPS], source, table)
        repeats = int((years >= first_year).sum() - (years[once] >= first_year).sum())
    elif len(once) < len(keys):
        notes += _differing_roles(columns, rows, rows[once][seat], np.where(years >= first_year, seat, -1), uses)
    rows, years = rows[once], years[once]
    counts = columns[DIRECTORSHIPS].to_numpy(float)[rows] if source.directorships else counted
    tenure = np.full(len(rows), np.nan)
    if appointments is not None:
        tenure = tenures(appointments.since[rows], years, source.as_of)
    counts = np.where(unknown[rows], np.nan, counts)
    return Listing(table, columns, rows, directors[rows], firms[rows], years, counts, tenure, repeats)


def differs(first: pd.Series, second: pd.Series) -> np.ndarray:
    codes = pd.factorize(pd.concat([first, second], ignore_index=True))[0]
    return np.asarray(codes[: len(first)] != codes[len(first) :])


def _columns(
    table: Table, source: DataSettings, uses: dict[str, Use], people: pd.Series, firm_ids: pd.Series
) -> pd.DataFrame:
    """The identifiers and any given counts under the study's names, then the table's other columns."""
    ids = {str(people.name): people, str(firm_ids.name): firm_ids}
    given = _given_counts(table, source.directorships) if source.directorships else 0
    frame = pd.DataFrame({DIRECTOR: people, FIRM: firm_ids, DIRECTORSHIPS: given})
    rest = {}
    for name, column in read_columns(table, uses, ids).items():
        if name in ids and find_column(name, FIXED) and name not in uses:
            continue
        if name not in FIXED:
            rest[name] = column
        elif name not in (*ids, source.directorships):
            rest[f"{name} (file)"] = column
    return pd.concat([frame, pd.DataFrame(rest, index=frame.index)], axis=1)


def _given_counts(seats: Table, name: str) -> pd.Series:
    column = seats.require(name, "directorships")
    counts = read_variable(seats, column, Use(numeric=True))
    refuse_missing_codes(seats, counts)
    if (wrong := (counts < 1) | (counts % 1 > 0)).any():
        seats.refuse(
            f"column {column!r} is {listed(counts[wrong].unique(), 3)} in row {listed(counts.index[wrong])}, but "
            "directorships must be whole numbers that include this seat. If it counts only other boards, add 1."
        )
    return counts


def _seat_years(appointments: Appointments, columns: pd.DataFrame, used: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The row and year of each appointment in each of its years, with the role that began last coming first.

    Roles with the same dates are ordered by their values, so that the order of the file's rows changes nothing.
    """
    values = [pd.factorize(columns[name], sort=True)[0] for name in reversed(used) if name in columns]
    order = np.lexsort([*values, appointments.end, appointments.start])[::-1]
    counts = appointments.year_count[order]
    rows = np.repeat(order, counts)
    return rows, appointments.first_year[rows] + np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)


def _differing_roles(
    columns: pd.DataFrame, rows: np.ndarray, chosen: np.ndarray, seats: np.ndarray, uses: dict[str, Use]
) -> list[Remark]:
    """`seats` has the code of each row's seat, or -1 before the study's years."""
    merged = (rows != chosen) & (seats >= 0)
    remarks = []
    for name in filter(columns.__contains__, uses):
        if (unlike := differs(columns[name].take(rows[merged]), columns[name].take(chosen[merged]))).any():
            count, place = len(np.unique(seats[merged][unlike])), listed(columns.index[np.unique(rows[merged][unlike])])
            detail = (
                f"Seats whose roles differ in {name!r}: {count:,} (row {place}). Each takes the role that began last."
            )
            remarks.append(("Overlapping roles", detail))
    return remarks


def _refuse_several_times(table: Table, firm_column: str, firms: np.ndarray) -> None:
    """Seats of different times, counted as one cross-section, would inflate every director's number."""
    for name in year_columns(table):
        years = years_of(table, name)
        if (several := years.groupby(firms).transform("nunique").to_numpy() > 1).any():
            rows = years[firms == firms[several][0]].dropna().drop_duplicates().index
            table.refuse(
                f"one firm has seats of different years, in row {listed(rows)}. Under [data], set "
                f"{setting('year_column', name)} and either a year to study, such as year = {years.max():.0f}, or "
                f"years = [{years.min():.0f}, {years.max():.0f}] for a panel. {_ALL_CURRENT}"
            )
    if pair := date_pair(table, firm_column):
        table.refuse(
            f"by columns {pair[0]!r} and {pair[1]!r}, some seats ended before others began, so the rows cannot be "
            f"counted together. Under [data], set {setting('start_column', pair[0])}, {setting('end_column', pair[1])} "
            f"and a year or years. {_ALL_CURRENT}"
        )


def _merge_repeats(
    frame: pd.DataFrame, seats: np.ndarray, first: np.ndarray, used: list[str], source: DataSettings, table: Table
) -> None:
    """Refuse repeated seats, unless they are to be merged and agree in what the study uses.

    `seats` has the code of each row's seat, and `first` the first row of each. Merging empties the other cells in which
    a seat's rows disagree, so that it does not matter which row is kept.
    """
    repeated = np.bincount(seats)[seats] > 1
    remedy = 'Delete the repeats, or set repeated_seats = "merge" to count them once.'
    if source.repeated_seats == "merge":
        repeated = np.zeros(len(seats), dtype=bool)
        for name in frame.columns:
            unlike = np.isin(seats, seats[differs(frame[name], frame[name].take(first[seats]))])
            if unlike.any() and name in used:
                repeated, remedy = unlike, f"They differ in {name!r}, so they cannot be merged: keep one of them."
                break
            frame[name] = frame[name].mask(unlike)
    if repeated.any():
        at = int(np.argmax(repeated))
        table.refuse(
            f"the seat of director {frame[DIRECTOR].iloc[at]!r} at firm {frame[FIRM].iloc[at]!r} is repeated, in row "
            f"{listed(frame.index[seats == seats[at]])}{others(len(np.unique(seats[repeated])) - 1, 'seats')}. {remedy}"
        )
