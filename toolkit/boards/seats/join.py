"""One row for each seat in each of the study's years, with its firm's columns and those that the study makes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from toolkit.boards.dataset import BOARD_ROLES, DIRECTOR, DIRECTORSHIPS, FIRM, PANEL_ROLES, YEAR, Roles
from toolkit.boards.seats.accounts import Accounts, match_firms, read_accounts
from toolkit.boards.seats.calendar import Remark, dating_columns, rows_of_years, span_words
from toolkit.boards.seats.identifiers import firm_ids
from toolkit.boards.seats.listing import FIXED, Listing, differs, list_seats
from toolkit.boards.settings import DataSettings
from toolkit.boards.variables.made import YEAR_KEYS, BoardCalculator, Recipes, Rows, in_year, taken
from toolkit.boards.variables.read import Use, read_variable
from toolkit.boards.variables.samples import chosen_rows
from toolkit.core.errors import InputError, listed
from toolkit.io.limits import check_size
from toolkit.io.names import find_column
from toolkit.io.spelling import setting
from toolkit.io.table import Table
from toolkit.terms.compute import all_whole

MATCHED = "At firms in the firms table"
TENURE = "tenure"

Count = tuple[int, int, int]  # seats, directors and firms


@dataclass(frozen=True, eq=False)
class Joined:
    """Seats in order of firm, year and director, before any is left out for a missing value."""

    frame: pd.DataFrame  # indexed by the rows of the seats file
    roles: Roles
    directors: np.ndarray  # (seats,) codes
    firms: np.ndarray  # (seats,) codes
    years: np.ndarray  # (seats,) 0 in a study without years
    all_seats: pd.DataFrame  # the identifiers and directorships, with the seats at firms that have no row
    tables: list[Table]  # the rows of the seats and firms tables that were read
    firm_rows: pd.Index  # (seats,) the row of each seat's firm in the last of those tables
    firm_columns: frozenset[str]  # those that come from the firms table alone
    steps: dict[str, Count]
    notes: list[Remark]  # made on the way
    cautions: list[str]

    @cached_property
    def boards(self) -> np.ndarray:
        """(seats,) a code for each firm in each year."""
        return _runs(self.firms, self.years)

    @cached_property
    def holders(self) -> np.ndarray:
        """(seats,) a code for each director in each year."""
        return np.asarray(pd.factorize(in_year(self.directors, self.years))[0])

    def count(self, rows: np.ndarray) -> Count:
        return _count(self.directors[rows], self.firms[rows])

    def place(self, column: str, rows: np.ndarray) -> str:
        """Where the file has this column for these seats: "firms.csv, row 4 and 9"."""
        if column in self.firm_columns:
            return _place(self.tables[-1], self.firm_rows[rows])
        return _place(self.tables[0], self.frame.index[rows])


def given_columns(source: DataSettings, tables: list[Table]) -> dict[str, str]:
    """The columns that follow from the dates, by what they hold. A column of the files keeps its name."""
    names = [name for table in tables for name in table.cells.columns]
    given = {}
    if source.years or (source.year is not None and not find_column(YEAR, names)):
        given[YEAR] = YEAR
    if source.start_column:
        given[TENURE] = f"{TENURE}_from_dates" if find_column(TENURE, names) else TENURE
    return given


def join_tables(
    source: DataSettings, tables: list[Table], uses: dict[str, Use], recipes: Recipes | None = None
) -> Joined:
    """`tables` is the seats table, then the firms table if there is one. `uses` are those of their own columns."""
    recipes, notes, cautions = recipes or Recipes(), list[Remark](), list[str]()
    tables = _prepared(source, tables, notes)
    in_file = "In the chosen rows" if source.seat_rows else "In the file"
    given, dating = given_columns(source, tables), dating_columns(source, tables)
    uses = {name: use for name, use in uses.items() if name not in given.values()}
    id_columns = [tables[0].require(name, "the study") for name in (source.director_id, source.firm_id)]
    steps = {}
    if source.year is not None and not source.start_column:
        whole = [pd.factorize(tables[0].cells[name], use_na_sentinel=False)[0] for name in id_columns]
        steps[in_file] = _count(*whole)
    years: list[np.ndarray | None] = [None] * len(tables)
    for at, column in enumerate(dating):
        if column is not None:
            tables[at], years[at] = rows_of_years(tables[at], column, source, recipes.earlier, notes)
    if len(tables) == 2:
        ids, firms = match_firms(tables[0], tables[1], years[1], dating[1], source)
    else:
        ids, firms = firm_ids(tables[0], id_columns[1], source), None
    seats = list_seats(tables[0], source, ids, years[0], uses, recipes.earlier, notes, cautions)

    rows, accounts = _rows(seats, source, recipes.earlier), None
    if firms is not None:
        width = sum(table.cells.shape[1] for table in tables)
        check_size(f"{seats.table.name}, joined to {firms.table.name},", len(seats.rows), width)
        seated = seats.columns[FIRM].iloc[seats.rows[np.unique(seats.firms, return_index=True)[1]]]
        accounts = read_accounts(firms, seated, rows, source, uses, notes)
        rows = replace(rows, matched=accounts.positions >= 0)
    studied = rows.years[: len(seats.rows)] >= rows.first_year
    kept = np.flatnonzero(rows.studied)
    if not len(kept):
        when = f" in {span_words(source)}" if source.span else ""
        tables[-1].refuse(f"it has no row for any firm that has a seat{when}. Check the identifiers and the years.")

    counted = _count(seats.directors[studied], seats.firms[studied])
    steps[f"In {span_words(source)}" if source.span else in_file] = (counted[0] + seats.repeats, *counted[1:])
    if seats.repeats:
        steps["Without repeats"] = counted
    if len(kept) < counted[0]:
        steps[MATCHED] = _count(seats.directors[kept], seats.firms[kept])
        notes.append(_unmatched(seats, studied & ~rows.matched[: len(studied)], tables[-1], source))

    held = {YEAR: seats.years, TENURE: seats.tenure}
    derived = {DIRECTORSHIPS: seats.directorships} | {name: held[what] for what, name in given.items()}
    frame, firm_columns = _frame(seats, accounts, derived, kept, uses, dating)
    for name, values in _made(seats, accounts, derived, rows, recipes).items():
        frame[name] = _whole_if_possible(values.iloc[kept]).array
    firm_columns |= {name for name, read in recipes.sources.items() if read and firm_columns.issuperset(read)}
    roles = PANEL_ROLES if source.years else BOARD_ROLES
    return Joined(
        frame,
        roles,
        seats.directors[kept],
        seats.firms[kept],
        seats.years[kept],
        _all_seats(seats, studied, roles),
        [seats.table] if accounts is None else [seats.table, accounts.table],
        frame.index if accounts is None else accounts.table.cells.index[accounts.positions[kept]],
        frozenset(firm_columns),
        steps,
        notes,
        cautions,
    )


def _prepared(source: DataSettings, tables: list[Table], notes: list[Remark]) -> list[Table]:
    """The chosen rows with their noes filled in, once the settings are known to name columns of the tables."""
    for option in ("text", "numbers", "ordered", "blank_is_no"):
        for name in getattr(source, option):
            if not any(table.find(name) for table in tables):
                tables[0].require(name, setting(option))
    column = tables[0].require(source.director_id, "director_id")
    if column == tables[0].require(source.firm_id, "firm_id"):
        tables[0].refuse(f"director_id and firm_id both name column {column!r}. Give each its own column.")
    if source.firm_rows and len(tables) == 1:
        tables[0].refuse("firm_rows picks rows of a firms table, and the study has none. Use seat_rows.")
    tables = [_with_noes(table, source.blank_is_no) for table in tables]
    for at, (name, rule) in enumerate({"seat_rows": source.seat_rows, "firm_rows": source.firm_rows}.items()):
        if rule:
            whole, tables[at] = tables[at], chosen_rows(tables[at], rule, name)
            ignored = len(whole.cells) - len(tables[at].cells)
            notes.append(("Left out", f"Rows of {whole.name} that {name} leaves out before counting: {ignored:,}."))
    return tables


def _with_noes(table: Table, names: tuple[str, ...]) -> Table:
    filled = table.cells.copy(deep=False)
    for name in filter(None, map(table.find, names)):
        filled[name] = read_variable(table, name, Use(numeric=True)).fillna(0)
    return replace(table, cells=filled) if names else table


def _rows(seats: Listing, source: DataSettings, earlier: int) -> Rows:
    """The seats, then a row for each firm in each year that a lag may reach and in which it has no seat."""
    firms, years = np.unique(seats.firms, return_inverse=True)[1], seats.years
    first_year, boards = (source.span or (0, 0))[0], _runs(firms, years)
    seated = in_year(firms, years)[np.append(True, np.diff(boards) > 0)]
    reached = seated[seated % YEAR_KEYS >= first_year, None] - np.arange(1, earlier + 1)
    empty = np.setdiff1d(reached, seated)
    return Rows(
        firms=np.append(firms, empty // YEAR_KEYS),
        years=np.append(years, empty % YEAR_KEYS),
        directors=np.append(seats.directors, np.full(len(empty), -1)),
        boards=np.append(boards, len(seated) + np.arange(len(empty))),
        matched=np.ones(len(firms) + len(empty), dtype=bool),
        first_year=first_year,
    )


def _frame(
    seats: Listing,
    accounts: Accounts | None,
    derived: dict[str, np.ndarray],
    kept: np.ndarray,
    uses: dict[str, Use],
    dating: list[str | None],
) -> tuple[pd.DataFrame, set[str]]:
    """The columns of both tables for the `kept` seats, and the names of those that come from the firms table."""
    own = seats.columns.take(seats.rows[kept])
    columns, of_firms = {name: own[name].array for name in own}, {}
    if accounts is not None:
        of_firms = _firm_columns(own, seats.table, accounts, kept, uses)
        columns |= of_firms
    if YEAR in derived and YEAR in columns and YEAR not in dating:
        columns[f"{YEAR} (file)"] = columns[YEAR]
    columns |= {name: _whole_if_possible(pd.Series(values[kept])).array for name, values in derived.items()}
    first = [DIRECTOR, FIRM, *([YEAR] if YEAR in derived else []), DIRECTORSHIPS]
    ordered = {name: columns[name] for name in [*first, *columns]}
    return pd.DataFrame(ordered, index=own.index, copy=False), set(of_firms) - set(derived)


def _firm_columns(
    own: pd.DataFrame, seats: Table, accounts: Accounts, kept: np.ndarray, uses: dict[str, Use]
) -> dict[str, ExtensionArray]:
    """The firms table's columns for the `kept` seats, less those that the seats' `own` columns repeat."""
    columns = {}
    for name, column in accounts.columns.items():
        spread = column.take(accounts.positions[kept])
        if name not in own or name in FIXED:
            columns[f"{name} (file)" if name in FIXED else name] = spread.array
        elif (unlike := differs(own[name], spread)).any():
            if name in uses:
                seats.refuse(
                    f"column {name!r} is also in {accounts.table.name}, with another value for row "
                    f"{listed(own.index[unlike].unique())}. Rename or delete one of the two columns."
                )
            columns[f"{name} (firm)"] = spread.array
    return columns


def _made(
    seats: Listing, accounts: Accounts | None, derived: dict[str, np.ndarray], rows: Rows, recipes: Recipes
) -> dict[str, pd.Series]:
    """The made columns, on all of `rows`."""
    entries = np.where(rows.is_seat, np.arange(len(rows.firms)), -1)
    positions = np.append(seats.rows, -1)[entries]
    inputs, of_firms = {}, set()
    for name in recipes.inputs:
        if name in derived:
            inputs[name] = pd.Series(rows.years) if name == YEAR else taken(pd.Series(derived[name]), entries)
        elif accounts is not None and name in accounts.columns:
            inputs[name] = taken(accounts.columns[name], accounts.positions)
            of_firms.add(name)
        else:
            inputs[name] = taken(seats.columns[name], positions)

    def place(read: tuple[str, ...], which: np.ndarray) -> str:
        about_firms = of_firms.issuperset(recipes.behind(read)) or not rows.is_seat[which].any()
        if accounts is not None and about_firms and (which & rows.matched).any():
            return _place(accounts.table, accounts.table.cells.index[accounts.positions[which & rows.matched]])
        return _place(seats.table, seats.columns.index[positions[which & rows.is_seat]])

    calculator = BoardCalculator(pd.DataFrame(inputs, index=pd.RangeIndex(len(entries))), rows, place)
    for name, tree in recipes.trees.items():
        try:
            calculator.frame[name] = calculator.values(tree)
        except InputError as error:
            raise InputError(f"{name!r} cannot be made. {error}") from None
    return {name: calculator.frame[name] for name in recipes.trees}


def _all_seats(seats: Listing, studied: np.ndarray, roles: Roles) -> pd.DataFrame:
    known = studied & ~np.isnan(seats.directorships)
    frame = seats.columns[[DIRECTOR, FIRM]].take(seats.rows[known]).reset_index(drop=True)
    frame = frame.assign(**{YEAR: seats.years[known], DIRECTORSHIPS: seats.directorships[known].astype(np.int64)})
    return frame[[*roles.keys, DIRECTORSHIPS]]


def _unmatched(seats: Listing, which: np.ndarray, firms: Table, source: DataSettings) -> Remark:
    names = seats.columns[FIRM].take(seats.rows[which]).unique()
    when = " for that year" if source.span else ""
    return (
        "Left out",
        f"Seats at firms with no row in {firms.name}{when}: {which.sum():,}, at firm {listed(names)} "
        f"({_place(seats.table, seats.columns.index[seats.rows[which]])}).",
    )


def _whole_if_possible(values: pd.Series) -> pd.Series:
    return values.astype(np.int64) if values.dtype == float and all_whole(values) else values


def _place(table: Table, rows: pd.Index) -> str:
    numbers = rows.unique()
    return f"{table.name}, row {listed(numbers.sort_values() if numbers.dtype.kind == 'i' else numbers)}"


def _runs(firms: np.ndarray, years: np.ndarray) -> np.ndarray:
    return np.append(0, np.cumsum((np.diff(firms) != 0) | (np.diff(years) != 0)))


def _count(directors: np.ndarray, firms: np.ndarray) -> Count:
    return len(directors), int(np.count_nonzero(np.bincount(directors))), int(np.count_nonzero(np.bincount(firms)))
