"""Each column of the joined tables: what it describes, or why a study cannot use it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from toolkit.boards.audit.remarks import is_firm_level, left_to_first_row, uneven
from toolkit.boards.dataset import DIRECTORSHIPS, YEAR
from toolkit.boards.draft.values import BOARD_LEAK, SEAT_LEAK, follows, is_code, named_for_seats
from toolkit.boards.features import why_unusable
from toolkit.boards.seats.join import Joined, given_columns
from toolkit.boards.settings import DataSettings
from toolkit.boards.variables.read import Use, read_variable
from toolkit.core.errors import InputError
from toolkit.core.kinds import ColumnKind, column_kind, holds_numbers
from toolkit.terms.term import CATEGORY, Term

_LEAK = "it counts seats or follows their number, which is what the study explains"
_JUDGED_SEATS = 200_000


@dataclass(frozen=True)
class Usable:
    """A code counts as "nominal"."""

    name: str
    kind: ColumnKind
    of_firm: bool


@dataclass(frozen=True, eq=False)
class Survey:
    """The joined seats, looked at column by column."""

    seats: Joined
    source: DataSettings

    @cached_property
    def boards(self) -> pd.DataFrame:
        """The first seat of each firm in each year."""
        return self.seats.frame.iloc[np.unique(self.seats.boards, return_index=True)[1]].reset_index(drop=True)

    @cached_property
    def names(self) -> list[str]:
        """The columns that no setting has taken."""
        source, tables = self.source, self.seats.tables
        taken = [source.director_id, source.firm_id, source.firm_link, source.firms_key, source.start_column]
        taken += [source.end_column, source.year_column, source.year_column_in_firms, YEAR if source.span else None]
        settled = {table.find(name) for table in tables for name in taken if name}
        given = [name for holds, name in given_columns(source, tables).items() if holds != YEAR]
        return [
            name for name in dict.fromkeys([*(c for each in tables for c in each.cells), *given]) if name not in settled
        ]

    def judged(self, name: str) -> Usable | str:
        """What the column is good for, or the reason why it is good for nothing."""
        if named_for_seats(name):
            return _LEAK
        if reason := self._why_unreadable(name):
            return reason
        column = self.seats.frame[name]
        of_firm = self.is_of_firm(name)
        if self.source.years and not uneven(column, self.seats.years - self.seats.years.min()).any():
            return "it is the same for all firms in a year, and each year has its own effect"
        kind = column_kind(column)
        board_size = of_firm and kind == "numeric" and follows(self.boards[name], self._board_sizes, 0.9)
        if not board_size and self._leaks(name, of_firm):
            return _LEAK
        declared = any(table.listed_in(table.settings.numbers, name) for table in self.seats.tables)
        if kind == "numeric" and not (board_size or declared) and self._holds_codes(name, of_firm):
            kind = "nominal"
        return Usable(name, kind, of_firm)

    def is_of_firm(self, name: str) -> bool:
        return name in self.seats.firm_columns or is_firm_level(self.seats.frame[name], self.seats.boards)

    def _why_unreadable(self, name: str) -> str | None:
        seats, source, frame = self.seats, self.source, self.seats.frame
        if name not in frame or name == "Intercept":
            return "the study needs this name for itself; rename it"
        if "`" in name:
            return "an expression cannot quote a name that holds a backtick; rename it"
        if f"{name} (firm)" in frame:
            return "both tables have it, with different values; rename one"
        if any(name.startswith(dates) for dates in (source.start_column, source.end_column) if dates):
            return "it describes the dates"
        if left_to_first_row(seats, name).any():
            return "given for only one seat of each firm; fill it in for every seat"
        if (table := next((table for table in seats.tables if name in table.cells), None)) is None:
            return None
        try:
            declared = table.listed_in(table.settings.text, name)
            if reason := why_unusable(frame[name].astype("category") if declared else frame[name]):
                return reason
            column = read_variable(table, name, Use((Term(name, None if holds_numbers(frame[name]) else CATEGORY),)))
        except InputError as error:
            return str(error).removeprefix(f"{table.name}: ")
        if table is seats.tables[0] and source.repeated_seats == "merge" and column.count() > frame[name].count():
            lost = frame[name].isna().to_numpy() & column.reindex(frame.index).notna().to_numpy()
            if lost.any():
                return "it differs between the rows of one seat"
        return None

    def _leaks(self, name: str, of_firm: bool) -> bool:
        if of_firm:
            values = self.boards[name]
            return holds_numbers(values) and any(follows(values, each, BOARD_LEAK) for each in self._board_measures)
        some = self.seats.frame.iloc[:_JUDGED_SEATS]
        return follows(some[name], some[DIRECTORSHIPS], SEAT_LEAK)

    def _holds_codes(self, name: str, of_firm: bool) -> bool:
        """Judged on one row for each firm or person, since years and seats repeat their values."""
        seats = self.seats
        owners = seats.firms if of_firm else seats.directors
        values = seats.frame[name].iloc[np.unique(owners, return_index=True)[1]]
        return is_code(values) or values.nunique() == seats.frame[name].nunique() == 2

    @cached_property
    def _board_sizes(self) -> pd.Series:
        return pd.Series(np.bincount(self.seats.boards))

    @cached_property
    def _board_measures(self) -> list[pd.Series]:
        """Each board's total of other seats, their mean, and its share of busy directors."""
        counts = self.seats.frame[DIRECTORSHIPS].fillna(1).to_numpy(float)
        other, busy = (np.bincount(self.seats.boards, each) for each in (counts - 1, counts >= 3))
        return [pd.Series(other), other / self._board_sizes, busy / self._board_sizes]
