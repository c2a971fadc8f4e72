"""A table, with the roles that its columns play and the words for them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd


@dataclass(frozen=True)
class Nouns:
    """What sentences call a row, a person, a firm and a period, in the singular."""

    row: str = "row"
    person: str = "person"
    firm: str = "group"
    period: str = "period"


@dataclass(frozen=True)
class Roles:
    """The column that plays each role, or None where a table has no such column.

    Attributes
    ----------
    person : str or None
        Who holds the row.
    firm : str or None
        The independent unit: its rows, of all periods, are one observation.
    period : str or None
        The year, in a panel.
    outcome : str or None
        The count that a regression explains.
    nouns : Nouns
        The words for these.
    """

    person: str | None = None
    firm: str | None = None
    period: str | None = None
    outcome: str | None = None
    nouns: Nouns = Nouns()

    @property
    def keys(self) -> list[str]:
        """The columns that identify a row."""
        return [column for column in (self.person, self.firm, self.period) if column]

    @property
    def firm_keys(self) -> list[str]:
        """The columns that identify a firm, or in a panel a firm-year."""
        return [column for column in (self.firm, self.period) if column]


DIRECTOR, FIRM, YEAR, DIRECTORSHIPS = "director_id", "firm_id", "year", "directorships"
BOARD_ROLES = Roles(DIRECTOR, FIRM, None, DIRECTORSHIPS, Nouns("seat", "director", "firm", "year"))
PANEL_ROLES = replace(BOARD_ROLES, period=YEAR, nouns=replace(BOARD_ROLES.nouns, row="seat-year"))


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table whose roles are named, so that no step has to guess them.

    Attributes
    ----------
    frame : DataFrame
        The rows.
    roles : Roles
        Which column is the person, the firm, the period and the outcome.
    """

    frame: pd.DataFrame
    roles: Roles = Roles()

    @property
    def people(self) -> pd.Series:
        return self._playing("person")

    @property
    def firms(self) -> pd.Series:
        return self._playing("firm")

    @property
    def periods(self) -> pd.Series:
        return self._playing("period")

    @property
    def outcome(self) -> pd.Series:
        return self._playing("outcome")

    @property
    def nouns(self) -> Nouns:
        return self.roles.nouns

    def where(self, rows: Any) -> Self:
        """The rows that a mask, or a list of index labels, picks."""
        return replace(self, frame=self.frame.loc[rows])

    def _playing(self, role: str) -> pd.Series:
        if (column := getattr(self.roles, role)) is None:
            raise LookupError(f"This dataset has no {role}.")
        return self.frame[column]
