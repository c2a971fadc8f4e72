"""A synthetic market over several years, with planted types, moves between them, and effects."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from toolkit.boards.dataset import DIRECTOR, DIRECTORSHIPS, FIRM, YEAR
from toolkit.boards.example.files import write_files
from toolkit.boards.example.firms import check_size, identifiers
from toolkit.boards.example.panel.appointments import Careers
from toolkit.boards.example.panel.firms import BUSY_EFFECT, ONLY_TYPE, PANEL_TYPES, draw_accounts, draw_histories
from toolkit.boards.example.panel.text import README, ROLES, panel_key, study_file
from toolkit.core.errors import InputError, check_count, listed
from toolkit.core.results import Result
from toolkit.core.streams import stream

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LAST_YEAR = 2020
_MOST_YEARS, _MOST_FIRM_YEARS = 50, 500_000
_WITHOUT_ACCOUNTS = 0.06  # for each firm that has them


@dataclass(frozen=True, eq=False, repr=False)
class PanelMarket(Result):
    """A synthetic market over several years, with what was planted in it.

    Attributes
    ----------
    appointments : DataFrame
        The two identifiers, `role`, `start`, `end` (missing for a seat still held) and the director's traits.
    accounts : DataFrame
        A row for each firm and year. Some firms have boards and no accounts.
    seats : DataFrame
        The true seats at each year's end: the appointments' columns, with `year`, `age` and `directorships`.
    types : Series
        By firm and year of the accounts, the name of its planted type.
    moves : DataFrame
        Firms by their type in one year (rows) and in the next (columns).
    effects : Series
        By term, the true coefficients of the partial Poisson model on all directors, counting directors.
    busy_type : str or None
        The type that attracts directors with many seats; None if there is only one type.
    busy_effect : float
        The change in the return on assets as a board goes from no busy directors to all, within a type.
    seed : int
        The seed that drew it.
    table : DataFrame
        By planted type: its firm-years, its medians and shares, and the mean directorships of its seats.
    """

    appointments: pd.DataFrame
    accounts: pd.DataFrame
    types: pd.Series
    effects: pd.Series
    busy_type: str | None
    busy_effect: float
    seed: int

    @property
    def years(self) -> range:
        return range(self.accounts[YEAR].min(), LAST_YEAR + 1)

    @cached_property
    def seats(self) -> pd.DataFrame:
        spells = self.appointments
        first = spells["start"].dt.year.clip(lower=self.years.start)
        after = spells["end"].dt.year.fillna(self.years.stop).astype(np.int64)
        seats = spells.assign(**{YEAR: first.astype(np.int64)}).loc[spells.index.repeat(after - first)]
        seats[YEAR] += seats.groupby(level=0).cumcount().to_numpy()
        seats = seats.reset_index(drop=True)
        held = seats.groupby([DIRECTOR, YEAR])[FIRM].transform("size")
        return seats.assign(age=seats[YEAR] - seats["birth_year"], **{DIRECTORSHIPS: held})

    def joined(self) -> pd.DataFrame:
        """The seats at firms that have accounts, with those accounts."""
        return self.seats.merge(self.accounts, on=[FIRM, YEAR])

    @cached_property
    def moves(self) -> pd.DataFrame:
        return pd.crosstab(self.types.groupby(FIRM).shift().rename("from"), self.types.rename("to"))

    @cached_property
    def table(self) -> pd.DataFrame:
        accounts = self.accounts.eval("leverage = debt / assets\nresearch_share = research / assets")
        by_firm = accounts.set_index([FIRM, YEAR]).groupby(self.types)
        by_seat = self.seats.join(self.types, on=[FIRM, YEAR]).groupby("type")[DIRECTORSHIPS]
        columns = [
            by_firm.size().rename("firm-years"),
            by_seat.size().rename("seats"),
            by_firm[["assets", "governance", "leverage", "research_share"]].median(),
            by_firm["family_firm"].mean(),
            by_seat.mean(),
        ]
        return pd.concat(columns, axis=1).sort_values("seats", ascending=False)

    def summary(self) -> str:
        return (
            f"A synthetic market from {self.years.start} to {LAST_YEAR} (seed {self.seed}): "
            f"{len(self.appointments):,} appointments of {self.appointments[DIRECTOR].nunique():,} invented directors "
            f"at {self.appointments[FIRM].nunique():,} invented firms. The planted types are "
            f"{listed(self.types.value_counts().index)}."
        )

    def key(self) -> str:
        return panel_key(self.summary(), self.table, self.effects, self.busy_type, self.moves)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each planted type's share of the firms, year by year."""
        from toolkit.plot.panel import shares_plot

        shares = pd.crosstab(self.accounts[YEAR], self.types.to_numpy(), normalize="index")
        titles = dict(enumerate(shares.columns, 1))
        return shares_plot(shares.set_axis(list(titles), axis=1), titles, ax)


def example_panel(
    seed: int = 0, *, types: int = 4, firms: int = 300, years: int = 8, inflation: float = 0.03
) -> PanelMarket:
    """Draw a synthetic market over several years, as appointments and annual accounts.

    Parameters
    ----------
    seed : int, default 0
        The same seed gives the same market. Another changes the types' sizes, the busy type and the effects.
    types : int, default 4
        The planted types of firm, from 1 to 5. With 1 the firms are one cloud, and there is no gap to find.
    firms : int, default 300
        Firms with accounts in each year, at least 50. Each comes with about ten seats.
    years : int, default 8
        Up to 50, ending in 2020, and up to 500,000 firm-years.
    inflation : float, default 0.03
        The yearly growth of every sum of money, from 0 to 1.

    Returns
    -------
    PanelMarket
        Its tables and its key.

    Examples
    --------
    >>> import toolkit as tk
    >>> market = tk.example_panel(firms=60, years=3)
    >>> len(market.accounts), list(market.years)
    (180, [2018, 2019, 2020])
    """
    check_size(types, firms, len(PANEL_TYPES))
    check_count("years", years)
    if years > _MOST_YEARS or years * firms > _MOST_FIRM_YEARS:
        raise InputError(f"years must be at most {_MOST_YEARS}, and firms x years at most {_MOST_FIRM_YEARS:,}.")
    if not (isinstance(inflation, Real) and 0 <= float(inflation) <= 1):
        raise InputError(f"inflation must be a yearly rate from 0 to 1, such as 0.03, not {inflation!r}.")
    rng = stream(seed, "example", "panel")
    planted = PANEL_TYPES[:types] if types > 1 else (ONLY_TYPE,)
    busy = int(rng.integers(types)) if types > 1 else None
    places = firms + round(_WITHOUT_ACCOUNTS * firms)
    histories = draw_histories(places, years, rng.uniform(1, 2, types), rng)
    careers = Careers(histories, np.array([each.board for each in planted])[histories.kind], busy, seed)

    first_year = LAST_YEAR + 1 - years
    firm_ids = identifiers("F", histories.firm.max() + 1)[rng.permutation(histories.firm.max() + 1)]
    names = pd.Index([each.name for each in planted])
    accounts = draw_accounts(histories, planted, busy, careers.busy_share, inflation, rng)
    accounts.insert(0, FIRM, firm_ids[histories.firm.ravel()])
    accounts.insert(1, YEAR, first_year + accounts.index // places)
    accounts = accounts.assign(type=names[histories.kind.ravel()])[accounts.index % places < firms]
    accounts = accounts.sort_values([FIRM, YEAR], ignore_index=True)
    return PanelMarket(
        appointments=_dated(careers, firm_ids, first_year, rng),
        accounts=accounts.drop(columns="type"),
        types=accounts.set_index([FIRM, YEAR])["type"],
        effects=careers.effects.drop("tenure"),
        busy_type=None if busy is None else names[busy],
        busy_effect=BUSY_EFFECT,
        seed=int(seed),
    )


def write_example_panel(
    folder: str | Path, seed: int = 0, *, types: int = 4, firms: int = 300, years: int = 8, inflation: float = 0.03
) -> PanelMarket:
    """Write a synthetic panel as appointments.csv, accounts.csv, study.toml and README.md, without its key.

    Parameters
    ----------
    folder : str or Path
        Made if need be. A file of one of those names that holds anything else is never overwritten.
    seed, types, firms, years, inflation
        As for `example_panel`.

    Returns
    -------
    PanelMarket
        The market that was written, with its key.

    Examples
    --------
    >>> import toolkit as tk
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     market = tk.write_example_panel(folder, firms=60, years=3)
    ...     len(tk.read_table(f"{folder}/accounts.csv"))
    180
    """
    market = example_panel(seed, types=types, firms=firms, years=years, inflation=inflation)
    contents = {"appointments.csv": market.appointments, "accounts.csv": market.accounts}
    write_files(Path(folder), contents | {"study.toml": study_file(market.years), "README.md": README})
    return market


def _dated(careers: Careers, firm_ids: pd.Index, first_year: int, rng: np.random.Generator) -> pd.DataFrame:
    """The spells as a vendor lists them. Those of the first year began some time before it."""
    spells = careers.spells
    traits = careers.directors.iloc[spells["director"]].reset_index(drop=True)
    earlier = np.minimum(rng.exponential(6, len(spells)), traits["age"] - 28).astype(np.int64)
    began = first_year + spells["first"].where(spells["first"] > 0, -earlier)
    ended = first_year + spells["last"] + 1

    def some_day(year: pd.Series) -> pd.Series:
        return pd.Series(
            (year.to_numpy() - 1970).astype("datetime64[Y]") + rng.integers(364, size=len(year)).astype("m8[D]")
        )

    columns = {
        DIRECTOR: traits.pop(DIRECTOR),
        FIRM: firm_ids[spells["firm"]],
        "role": pd.Index(ROLES)[spells["role"]],
        "start": some_day(began),
        "end": some_day(ended).where(ended <= LAST_YEAR),
        "birth_year": first_year - traits.pop("age"),
    }
    return pd.DataFrame(columns).join(traits).sort_values([FIRM, "start", DIRECTOR], ignore_index=True)
