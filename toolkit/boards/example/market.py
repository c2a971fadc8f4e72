"""A synthetic market that resembles Singapore's listed firms in 2008, with planted firm types and planted effects."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from toolkit.boards.dataset import DIRECTOR, DIRECTORSHIPS, FIRM
from toolkit.boards.example.files import write_files
from toolkit.boards.example.firms import FIRM_TYPES, FIRMS, check_size, draw_firms, planted_types
from toolkit.boards.example.seats import draw_seats
from toolkit.boards.example.text import data_dictionary, key_text, study_file
from toolkit.core.errors import listed
from toolkit.core.results import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from toolkit.boards.example.panel.market import PanelMarket

FEATURES = ("gti", "firm_age", "family_firm", "state_linked", "founder_managed", "index_member", "log(market_value)")


@dataclass(frozen=True, eq=False, repr=False)
class Market(Result):
    """A synthetic market, with what was planted in it.

    Attributes
    ----------
    seats : DataFrame
        The two identifiers, `executive`, `independent` and the ten director variables.
    firms : DataFrame
        The firm's identifier, the eight firm variables and the four controls.
    types : Series
        By firm, the name of its planted type.
    effects : Series
        By term, the true coefficients of the partial Poisson model on all directors, counting directors.
    busy_type : str or None
        The type that attracts directors with many seats; None if there is only one type.
    seed : int
        The seed that drew it.
    table : DataFrame
        By planted type: its size, its medians and shares, and the mean directorships of its seats.

    Examples
    --------
    >>> import toolkit as tk
    >>> market = tk.example_market(firms=100)
    >>> market.busy_type
    'widely held mid caps'
    >>> int(market.table["firms"].sum())
    100
    """

    seats: pd.DataFrame
    firms: pd.DataFrame
    types: pd.Series
    effects: pd.Series
    busy_type: str | None
    seed: int

    def joined(self) -> pd.DataFrame:
        """The seats with their firms' columns, and `directorships`: the number of rows that the director has."""
        held = self.seats.groupby(DIRECTOR)[FIRM].transform("size")
        return self.seats.assign(**{DIRECTORSHIPS: held}).merge(self.firms, on=FIRM, how="left")

    def summary(self) -> str:
        return (
            f"A synthetic market (seed {self.seed}): {len(self.seats):,} seats of "
            f"{self.seats[DIRECTOR].nunique():,} invented directors at {len(self.firms):,} invented firms. "
            f"The planted types are {listed(self.types.value_counts().index)}."
        )

    @cached_property
    def table(self) -> pd.DataFrame:
        seats = self.joined()
        by_seat = seats.groupby(seats[FIRM].map(self.types).rename("type"))[DIRECTORSHIPS]
        by_firm = self.firms.set_index(FIRM).groupby(self.types)
        columns = [
            by_firm.size().rename("firms"),
            by_seat.size().rename("seats"),
            by_firm[["gti", "firm_age", "market_value"]].median().rename(columns={"gti": "governance_score"}),
            by_firm[["family_firm", "state_linked", "founder_managed", "index_member"]].mean(),
            by_seat.mean(),
        ]
        return pd.concat(columns, axis=1).sort_values("seats", ascending=False)

    def key(self) -> str:
        return key_text(self.summary(), self.table, self.effects, self.busy_type)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.layouts import market_plot

        return market_plot(self.firms, self.types.to_numpy(), ax)


def example_market(seed: int = 0, *, types: int = len(FIRM_TYPES), firms: int = FIRMS) -> Market:
    """Draw a synthetic market with planted types of firm and planted effects.

    Parameters
    ----------
    seed : int, default 0
        The same seed gives the same market. Another changes the types' sizes, the busy type and the effects.
    types : int, default 5
        The planted types of firm, from 1 to 5. With 1 there is nothing to find.
    firms : int, default 700
        From 50 to 500,000. Directors and seats grow with it.

    Returns
    -------
    Market
        Its tables and its key.

    Examples
    --------
    >>> import toolkit as tk
    >>> market = tk.example_market(types=3, firms=100)
    >>> len(market.firms), market.types.nunique()
    (100, 3)
    """
    check_size(types, firms, len(FIRM_TYPES))
    planted, busy = planted_types(types, seed)
    table, kind = draw_firms(firms, planted, seed)
    seats, effects = draw_seats(table, kind, busy, seed)
    names = pd.Index([each.name for each in planted])
    return Market(
        seats=seats,
        firms=table,
        types=pd.Series(names[kind], pd.Index(table[FIRM]), name="type"),
        effects=effects,
        busy_type=names[busy] if types > 1 else None,
        seed=int(seed),
    )


def write_example(folder: str | Path, seed: int = 0, *, types: int = len(FIRM_TYPES), firms: int = FIRMS) -> Market:
    """Write a synthetic market as seats.csv, firms.csv, study.toml and README.md, none of which gives away its key.

    Parameters
    ----------
    folder : str or Path
        Made if need be. A file of one of those names that holds anything else is never overwritten.
    seed : int, default 0
        The same seed gives the same market. Another changes the types' sizes, the busy type and the effects.
    types : int, default 5
        The planted types of firm, from 1 to 5. With 1 there is nothing to find.
    firms : int, default 700
        From 50 to 500,000. Directors and seats grow with it.

    Returns
    -------
    Market
        The market that was written, with its key.

    Examples
    --------
    >>> import toolkit as tk
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     market = tk.write_example(folder, firms=100)
    ...     len(tk.read_table(f"{folder}/firms.csv"))
    100
    """
    market = example_market(seed, types=types, firms=firms)
    texts = {"study.toml": study_file(FEATURES), "README.md": data_dictionary(market.seats, market.firms)}
    write_files(Path(folder), {"seats.csv": market.seats, "firms.csv": market.firms} | texts)
    return market


def answer_key(market: "Market | PanelMarket") -> str:
    """What was planted in a synthetic market, for a lecturer.

    Parameters
    ----------
    market : Market or PanelMarket
        From `example_market`, `example_panel` or the functions that write them.

    Returns
    -------
    str
        Markdown: the types of firm, the gap and the effects.

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.answer_key(tk.example_market(firms=100)).splitlines()[0]
    '# Answer key'
    """
    return market.key()
