"""A synthetic market that resembles Singapore's listed firms in 2008, with planted firm types and planted effects."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from toolkit.boards.example.firms import BUSY_TYPE, FIRM_TYPES, FIRMS, draw_firms, planted_types
from toolkit.boards.example.seats import EFFECTS, draw_seats
from toolkit.boards.example.text import data_dictionary, key_text, study_file
from toolkit.core.errors import InputError, check_count, listed
from toolkit.core.results import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FEATURES = ("gti", "firm_age", "family_firm", "state_linked", "founder_managed", "index_member", "log(market_value)")
_LEAST_FIRMS, _MOST_FIRMS = 50, 500_000


@dataclass(frozen=True, eq=False, repr=False)
class Market(Result):
    seats: pd.DataFrame  # director_id, firm_id, executive, independent and the ten director variables
    firms: pd.DataFrame  # firm_id, the eight firm variables and the four controls
    types: pd.Series  # by firm_id: the name of the planted type
    effects: pd.Series  # by term: the true coefficients of the partial Poisson model, all directors, counting directors
    busy_type: str | None  # the type that attracts directors with many seats; None if there is only one type
    seed: int

    def joined(self) -> pd.DataFrame:
        """The seats with their firms' columns, and `directorships`: the number of rows that the director has."""
        held = self.seats.groupby("director_id")["firm_id"].transform("size")
        return self.seats.assign(directorships=held).merge(self.firms, on="firm_id", how="left")

    def summary(self) -> str:
        return (
            f"A synthetic market (seed {self.seed}): {len(self.seats):,} seats of "
            f"{self.seats['director_id'].nunique():,} invented directors at {len(self.firms):,} invented firms. "
            f"The planted types are {listed(self.types.value_counts().index)}."
        )

    def overview(self) -> pd.DataFrame:
        """Each planted type: its size, its medians and shares, and the mean directorships of its seats."""
        seats = self.joined()
        by_seat = seats.groupby(seats["firm_id"].map(self.types).rename("type"))["directorships"]
        by_firm = self.firms.set_index("firm_id").groupby(self.types)
        columns = [
            by_firm.size().rename("firms"),
            by_seat.size().rename("seats"),
            by_firm[["gti", "firm_age", "market_value"]].median().rename(columns={"gti": "governance_score"}),
            by_firm[["family_firm", "state_linked", "founder_managed", "index_member"]].mean(),
            by_seat.mean(),
        ]
        return pd.concat(columns, axis=1).sort_values("seats", ascending=False)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.example import market_plot

        return market_plot(self.firms, self.types.to_numpy(), ax)


def example_market(seed: int = 0, *, types: int = len(FIRM_TYPES), firms: int = FIRMS) -> Market:
    """Draw a synthetic market with one to five planted `types` of firm. Directors and seats grow with `firms`."""
    check_count("types", types)
    check_count("firms", firms, least=_LEAST_FIRMS)
    if types > len(FIRM_TYPES):
        raise InputError(f"types must be at most {len(FIRM_TYPES)}, not {types}.")
    if firms > _MOST_FIRMS:
        raise InputError(f"firms must be at most {_MOST_FIRMS:,}, which already takes about 2 GB of memory.")
    planted = planted_types(types)
    table, kind = draw_firms(firms, planted, seed)
    names = pd.Index([each.name for each in planted])
    return Market(
        seats=draw_seats(table, kind, seed),
        firms=table,
        types=pd.Series(names[kind], pd.Index(table["firm_id"]), name="type"),
        effects=pd.Series(EFFECTS, name="effect").rename_axis("term"),
        busy_type=names[BUSY_TYPE] if types > 1 else None,
        seed=int(seed),
    )


def write_example(folder: str | Path, seed: int = 0, *, types: int = len(FIRM_TYPES), firms: int = FIRMS) -> Market:
    """Write a synthetic market as seats.csv, firms.csv, study.toml and README.md, none of which gives away its key.

    A file of one of those names that holds anything else is never overwritten.
    """
    market, folder = example_market(seed, types=types, firms=firms), Path(folder)
    texts = {
        "seats.csv": market.seats.to_csv(index=False, lineterminator="\n"),
        "firms.csv": market.firms.to_csv(index=False, lineterminator="\n"),
        "study.toml": study_file(FEATURES),
        "README.md": data_dictionary(market.seats, market.firms),
    }
    files = {folder / name: text.encode("utf-8") for name, text in texts.items()}
    try:
        if taken := [path.name for path, content in files.items() if path.exists() and path.read_bytes() != content]:
            raise InputError(f"{folder} already holds a different {listed(taken)}. Choose another folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for path, content in files.items():
            path.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write the example to {folder}: {error.strerror}. Choose another folder.") from error
    return market


def answer_key(market: Market) -> str:
    """What was planted in `market`, as Markdown for a lecturer."""
    return key_text(market.summary(), market.overview(), market.effects, market.busy_type)
