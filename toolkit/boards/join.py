"""One row for each seat of the year, with its firm's columns and its director's number of seats."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from toolkit.boards.dataset import DIRECTOR, DIRECTORSHIPS, FIRM
from toolkit.boards.identifiers import firm_positions, identifiers, others
from toolkit.boards.settings import DataSettings
from toolkit.boards.variables import Use, read_variable
from toolkit.core.errors import InputError, listed
from toolkit.io import cells
from toolkit.io.limits import check_size
from toolkit.io.names import find_column, words
from toolkit.io.spelling import setting
from toolkit.io.table import Distinct, Table

FIXED = (DIRECTOR, FIRM, DIRECTORSHIPS)


@dataclass(frozen=True, eq=False)
class Joined:
    """Seats in order of firm and director, before any is left out for a missing value."""

    frame: pd.DataFrame  # indexed by the rows of the seats file
    directors: np.ndarray  # (seats,) codes
    firms: np.ndarray  # (seats,) codes
    tables: list[Table]  # the rows of the seats and firms tables that were read
    firm_rows: pd.Index  # (seats,) the row of each seat's firm in the last of those tables
    steps: dict[str, tuple[int, int, int]]  # seats, directors and firms so far
    notes: list[tuple[str, str]]  # findings made on the way

    def count(self, rows: np.ndarray) -> tuple[int, int, int]:
        return _count(self.directors[rows], self.firms[rows])

    def place(self, column: str, rows: np.ndarray) -> str:
        """Where the file has this column for these seats: "firms.csv, row 4 and 9"."""
        own = column in self.tables[0].cells or column in FIXED
        numbers = (self.frame.index if own else self.firm_rows)[rows].unique()
        ordered = numbers.sort_values() if numbers.dtype.kind == "i" else numbers
        return f"{self.tables[0 if own else -1].name}, row {listed(ordered)}"


def join_tables(source: DataSettings, tables: list[Table], uses: dict[str, Use]) -> Joined:
    """`tables` is the seats table, then the firms table if there is one."""
    notes: list[tuple[str, str]] = []
    for option, names in (("text", source.text), ("numbers", source.numbers), ("blank_is_no", source.blank_is_no)):
        for name in names:
            if not any(table.find(name) for table in tables):
                tables[0].require(name, setting(option))
    tables = [_with_noes(table, source.blank_is_no) for table in tables]
    director_column = tables[0].require(source.director_id, "director_id")
    firm_column = tables[0].require(source.firm_id, "firm_id")
    if director_column == firm_column:
        tables[0].refuse(f"director_id and firm_id both name column {firm_column!r}. Give each its own column.")
    steps = {}
    if source.year is not None or source.year_column or source.year_column_in_firms:
        whole = [
            pd.factorize(tables[0].cells[name], use_na_sentinel=False)[0] for name in (director_column, firm_column)
        ]
        steps["In the file"] = _count(*whole)
        tables = _of_year(source, tables, notes)
    seats = tables[0]
    director_ids, firm_ids = identifiers(seats, director_column), identifiers(seats, firm_column)
    columns = _columns(seats, uses, {director_column: director_ids, firm_column: firm_ids})
    firm_rows = seats.cells.index
    if len(tables) == 2:
        firms, key = tables[1], _firms_key(source, tables[1])
        check_size(f"{seats.name}, joined to {firms.name},", len(firm_ids), len(columns) + firms.cells.shape[1])
        known = identifiers(firms, key)
        positions = firm_positions(firm_ids, known, seats, firms)
        seated, positions = np.unique(positions, return_inverse=True)
        if unseated := sorted(known[~np.isin(np.arange(len(known)), seated)]):
            notes.append(("Left out", f"Firms in {firms.name} with no seat: {len(unseated):,} ({listed(unseated)})."))
        firms = replace(firms, cells=firms.cells.iloc[seated])
        tables, firm_rows = [seats, firms], firms.cells.index[positions]
        for name, column in _columns(firms, uses, {key: known.iloc[seated]}).items():
            spread = column.take(positions).set_axis(seats.cells.index)
            if name == key:  # keep the zeros of whichever table has them
                firm_ids = firm_ids.where(firm_ids.str.len() >= spread.str.len(), spread)
            elif name not in columns:
                columns[name] = spread
            elif (differs := _differs(columns[name], spread)).any():
                if name in uses:
                    seats.refuse(
                        f"column {name!r} is also in {firms.name}, with another value for row "
                        f"{listed(spread.index[differs])}. Rename or delete one of the two columns."
                    )
                columns[f"{name} (firm)"] = spread

    given = _given_counts(seats, source.directorships) if source.directorships else None
    directors, firm_codes = (pd.factorize(ids, sort=True)[0] for ids in (director_ids, firm_ids))
    steps[f"In {source.year}" if steps else "In the file"] = _count(directors, firm_codes)
    seat_keys = firm_codes.astype(np.int64) * (directors.max() + 1) + directors
    _, order = np.unique(seat_keys, return_index=True)
    frame = pd.DataFrame({DIRECTOR: director_ids, FIRM: firm_ids, DIRECTORSHIPS: 0 if given is None else given})
    for name, column in columns.items():
        if name in (director_column, firm_column) and find_column(name, FIXED) and name not in uses:
            continue
        if name not in FIXED:
            frame[name] = column.array
        elif name not in (director_column, firm_column, source.directorships):
            frame[f"{name} (file)"] = column.array
    if len(order) < len(frame):
        _merge_repeats(frame, seat_keys, [*uses, DIRECTORSHIPS], source, seats)
        steps["Without repeats"] = _count(directors[order], firm_codes[order])
    frame, directors = frame.iloc[order], directors[order]
    if given is None:
        frame[DIRECTORSHIPS] = np.bincount(directors)[directors]
    return Joined(frame, directors, firm_codes[order], tables, firm_rows[order], steps, notes)


def year_columns(table: Table) -> list[str]:
    """The columns that are named as if they gave the year of each row."""
    names = {"year", "yr", "fyear", "fy", "fiscalyear", "financialyear", "reportyear", "datayear", "yearend", "jahr"}
    names |= {"année", "annee", "año", "annualreportdate", "reportdate", "datadate", "meetingdate"}
    return [name for name in table.cells.columns if "".join(words(name)) in names]


def years_of(table: Table, column: str) -> pd.Series:
    distinct = Distinct.of(table.cells[column])
    return distinct.spread(cells.years(distinct.text))


def _firms_key(source: DataSettings, firms: Table) -> str:
    if source.firm_id_in_firms is None and firms.find(source.firm_id) is None:
        firms.refuse(
            f"there is no column {source.firm_id!r} to match seats to firms by. Name its own under [data], such as "
            f"{setting('firm_id_in_firms', firms.cells.columns[0])}. "
            f"Its columns are {listed(map(repr, firms.cells.columns), 20)}."
        )
    return firms.require(source.firms_key, "firm_id_in_firms")


def _with_noes(table: Table, names: tuple[str, ...]) -> Table:
    filled = table.cells.copy(deep=False)
    for name in filter(None, map(table.find, names)):
        filled[name] = read_variable(table, name, Use(numeric=True)).fillna(0)
    return replace(table, cells=filled) if names else table


def _of_year(source: DataSettings, tables: list[Table], notes: list[tuple[str, str]]) -> list[Table]:
    """The tables' rows of the study's year. A table without the column holds for every year."""
    names = [source.year_column or "year", source.year_column_in_firms or source.year_column or "year"]
    if source.year_column_in_firms:
        tables[-1].require(names[1], "year_column_in_firms")
    # Only the firms table may have years, unless the seats would then be counted across several.
    if source.year_column or year_columns(tables[0]) or len(tables) == 1 or not tables[1].find(names[1]):
        tables[0].require(names[0], "year_column")
    chosen = []
    for table, name in zip(tables, names, strict=False):
        if (column := table.find(name)) is not None:
            years = years_of(table, column)
            held = listed((f"{year:.0f}" for year in sorted(years.dropna().unique(), reverse=True)), 12)
            if source.year is None or not (years == source.year).any():
                problem = "no year is chosen" if source.year is None else f"no row is of {source.year}"
                table.refuse(f"{problem}; column {column!r} has {held or 'no years'}. Set year to one that it has.")
            if (undated := years.isna()).any():
                notes.append(
                    ("Left out", f"{table.name}: {column!r} gives no year in row {listed(years.index[undated])}.")
                )
            table = replace(table, cells=table.cells[(years == source.year).to_numpy()])
        chosen.append(table)
    return chosen


def _columns(table: Table, uses: dict[str, Use], ids: dict[str, pd.Series]) -> dict[str, pd.Series]:
    """Every column. A doubt about one that the study does not use is no reason to stop: it stays text."""
    columns = {}
    for name in table.cells.columns:
        if name in ids:
            if name in uses and uses[name].numeric:
                table.refuse(f"column {name!r} holds identifiers, so it cannot be a feature. Take it out.")
            columns[name] = ids[name]
        elif name in uses:
            columns[name] = read_variable(table, name, uses[name])
        else:
            try:
                columns[name] = table.column(name)
            except InputError:
                columns[name] = table.text(name)
    return columns


def _given_counts(seats: Table, name: str) -> pd.Series:
    column = seats.require(name, "directorships")
    counts = read_variable(seats, column, Use(numeric=True))
    if (wrong := (counts < 1) | (counts % 1 > 0)).any():
        seats.refuse(
            f"column {column!r} is {listed(counts[wrong].unique(), 3)} in row {listed(counts.index[wrong])}, but "
            "directorships must be whole numbers that include this seat. If it counts only other boards, add 1."
        )
    return counts


def _merge_repeats(frame: pd.DataFrame, keys: np.ndarray, used: list[str], source: DataSettings, seats: Table) -> None:
    """Refuse repeated seats, unless they are to be merged and agree in what the study uses.

    Merging empties the other cells in which a seat's rows disagree, so that it does not matter which row is kept.
    """
    repeated = pd.Series(keys).duplicated(keep=False).to_numpy()
    remedy = 'Delete the repeats, or set repeated_seats = "merge" to count them once.'
    if source.repeated_seats == "merge":
        repeated = np.zeros(len(keys), dtype=bool)
        _, first, seat = np.unique(keys, return_index=True, return_inverse=True)
        for name in frame.columns:
            differs = np.isin(seat, seat[_differs(frame[name], frame[name].take(first[seat]))])
            if differs.any() and name in used:
                repeated, remedy = differs, f"They differ in {name!r}, so they cannot be merged: keep one of them."
                break
            frame[name] = frame[name].mask(differs)
    if repeated.any():
        at = int(np.argmax(repeated))
        dated = [name for name in year_columns(seats) if years_of(seats, name).nunique() > 1]
        if dated:
            remedy = (
                f'The file has several years: set year_column = "{dated[0]}" and the year to study, '
                f"such as year = {years_of(seats, dated[0]).max():.0f}."
            )
        seats.refuse(
            f"the seat of director {frame[DIRECTOR].iloc[at]!r} at firm {frame[FIRM].iloc[at]!r} is "
            "repeated, "
            f"in row {listed(frame.index[keys == keys[at]])}"
            f"{others(len(np.unique(keys[repeated])) - 1, 'seats')}. {remedy}"
        )


def _differs(first: pd.Series, second: pd.Series) -> np.ndarray:
    codes = pd.factorize(pd.concat([first, second], ignore_index=True))[0]
    return np.asarray(codes[: len(first)] != codes[len(first) :])


def _count(directors: np.ndarray, firms: np.ndarray) -> tuple[int, int, int]:
    return len(directors), int(np.count_nonzero(np.bincount(directors))), int(np.count_nonzero(np.bincount(firms)))
