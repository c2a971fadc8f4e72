"""A study's seats, with the account of how they were arrived at."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from toolkit.boards.dataset import Dataset
from toolkit.boards.seats.join import MATCHED
from toolkit.core.display import counted, formatted, heading
from toolkit.core.errors import listed
from toolkit.core.results import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COMPLETE = "With every variable"


@dataclass(frozen=True, eq=False, repr=False)
class Boards(Result):
    """The seats that have every variable of a study, and an account of how they were arrived at.

    Attributes
    ----------
    dataset : Dataset
        The seats in order of firm, year and director, with the roles of their columns.
    all_seats : DataFrame
        The identifiers and directorships of every seat of a known director, before any is left out.
    samples : dict of str to ndarray
        For each sample, (seats,) booleans.
    sample_rules : dict
        The rule that picked each sample.
    sample_columns : tuple of str
        The columns that those rules read.
    construction : DataFrame
        Seats, directors and firms after each step. It is also `table`.
    missing : Series
        By variable, the seats that lack it.
    attrition : DataFrame
        By variable, its mean among the firms `kept` and among those `dropped` for missing values, with the difference
        in standard deviations and the firms behind each mean. A panel counts firm-years. Empty if none is dropped.
    findings : DataFrame
        The audit's remarks: `check` and `detail`.
    cautions : tuple of str
        Sentences that belong before any answer, such as a heavy loss of seats.
    limits : tuple of str
        Sentences on how far the data can be trusted, such as that people are matched by name.
    hashes : dict of str to str
        SHA-256 by file name.
    uneven_features : tuple of str
        The features that differ between the seats of some firm.

    Examples
    --------
    >>> import toolkit as tk
    >>> boards = tk.open_study(cache=False).boards
    >>> list(boards.samples)
    ['all', 'outside', 'independent']
    >>> int(boards.table.loc["In the file", "firms"])
    700
    """

    dataset: Dataset
    all_seats: pd.DataFrame
    samples: dict[str, np.ndarray]
    sample_rules: dict[str, Any]
    sample_columns: tuple[str, ...]
    construction: pd.DataFrame
    missing: pd.Series
    attrition: pd.DataFrame
    findings: pd.DataFrame
    cautions: tuple[str, ...]
    limits: tuple[str, ...]
    hashes: dict[str, str]
    uneven_features: tuple[str, ...]

    @property
    def seats(self) -> pd.DataFrame:
        """The identifiers and directorships, then the tables' own columns. A copy, which may be edited."""
        return self.dataset.frame.copy()

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.construction

    @cached_property
    def by_year(self) -> pd.DataFrame:
        """In a panel, each year's seats, directors and firms, and the mean directorships of a seat."""
        roles, years = self.dataset.roles, self.seats.groupby(self.dataset.periods)
        counts = {"directors": years[roles.person].nunique(), "firms": years[roles.firm].nunique()}
        return pd.DataFrame({"seats": years.size(), **counts, "mean_directorships": years[roles.outcome].mean()})

    def summary(self, label: Callable[[str], str] = str) -> str:
        """`label` gives the words for a column."""
        seats, directors, firms = self.construction.loc[COMPLETE]
        row, lost, when = self.dataset.nouns.row, -self.construction["seats"].diff(), ""
        if self.dataset.roles.period:
            first, last = self.dataset.periods.agg(["min", "max"])
            when = f", in {first}" if first == last else f", from {first} to {last}"
        text = f"{seats:,} {row}s of {directors:,} directors at {firms:,} firms{when}."
        reasons = (
            [f"{counted(int(lost[MATCHED]), row)} at firms with no row in the firms table"] if MATCHED in lost else []
        )
        if (lacking := self.missing[self.missing > 0]).size:
            names = listed(f"“{label(name)}”" for name in lacking.index)
            reasons.append(f"{counted(int(lost[COMPLETE]), row)} with no value for {names}")
        if reasons:
            text += f" That leaves out {', and '.join(reasons)}."
        if self.uneven_features:
            text += (
                f" Seats of one firm differ in {listed(map(label, self.uneven_features))}, so a firm may span clusters."
            )
        return text

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The seats that are left after each step."""
        from toolkit.plot.boards import count_bars

        return count_bars(self.construction["seats"], "Seats after each step", "Seats", ax)


def check_report(boards: Boards) -> str:
    """The counts and the audit, as text for a terminal."""
    parts = [
        boards.summary(),
        *boards.cautions,
        *boards.limits,
        formatted(boards.construction).rename_axis(None).to_string(),
    ]
    if boards.dataset.roles.period:
        parts.append(formatted(boards.by_year).rename_axis(None).to_string())
    if len(boards.attrition):
        compared = formatted(boards.attrition).rename(heading).rename_axis(None).to_string()
        parts.append(f"Means of the firms kept, and of those dropped for missing values\n{compared}")
    for check, details in boards.findings.groupby("check", sort=False)["detail"]:
        parts.append("\n".join([str(check), *(f"  - {detail}" for detail in details)]))
    if boards.findings.empty:
        parts.append("No seat is left out, and the audit found nothing to look into.")
    return "\n\n".join(parts)
