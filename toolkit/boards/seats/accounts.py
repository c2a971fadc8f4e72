"""The firms table: the row that goes with each firm in each year."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from toolkit.boards.dataset import FIRM
from toolkit.boards.seats.calendar import Remark, closing_days, year_columns
from toolkit.boards.seats.identifiers import firm_ids, matched_ids, others
from toolkit.boards.settings import DataSettings
from toolkit.boards.variables.made import Rows, in_year
from toolkit.boards.variables.read import Use, read_columns
from toolkit.core.errors import listed
from toolkit.io.spelling import setting
from toolkit.io.table import Table


@dataclass(frozen=True, eq=False)
class Accounts:
    table: Table  # the rows that the study needs
    columns: dict[str, pd.Series]  # those rows, read
    positions: np.ndarray  # for each of the study's rows, its firm's among them, or -1


@dataclass(frozen=True, eq=False)
class FirmsTable:
    """The rows of the years that a study reads."""

    table: Table
    ids: pd.Series  # spelled as the seats spell them
    years: np.ndarray | None  # None if a row holds for every year
    year_column: str | None
    links: pd.Series | None  # by firm of the seats table, its identifier here, if the two differ


def match_firms(
    seats: Table, firms: Table, years: np.ndarray | None, year_column: str | None, source: DataSettings
) -> tuple[pd.Series, FirmsTable]:
    """The firm of each row of seats, and the table in which to find it."""
    column = seats.require(source.firm_id, "firm_id")
    if source.firm_id_in_firms is None and firms.find(source.firms_key) is None:
        firms.refuse(
            f"there is no column {source.firms_key!r} to match seats to firms by. Name its own under [data], such as "
            f"{setting('firm_id_in_firms', firms.cells.columns[0])}. "
            f"Its columns are {listed(map(repr, firms.cells.columns), 20)}."
        )
    key = firms.require(source.firms_key, "firm_id_in_firms")
    link = seats.require(source.firm_link, "firm_link") if source.firm_link else column
    ids, listed_ids = matched_ids(seats, link, firms, key, source)
    if not source.firm_link:
        return ids, FirmsTable(firms, listed_ids, years, year_column, None)
    own = firm_ids(seats, column, source)
    pairs = pd.DataFrame({"firm": own, "link": ids})[(ids != "").to_numpy()].drop_duplicates()
    if len(several := pairs[pairs["firm"].duplicated(keep=False)]):
        first = several[several["firm"] == several["firm"].iloc[0]]
        seats.refuse(
            f"firm {first['firm'].iloc[0]!r} has {listed(map(repr, first['link']))} in column {link!r} "
            f"(row {listed(first.index)}), so it is not clear which rows of {firms.name} are its own. Keep one."
        )
    return own, FirmsTable(firms, listed_ids, years, year_column, pairs.set_index("firm")["link"])


def read_accounts(
    firms: FirmsTable, seated: pd.Series, rows: Rows, source: DataSettings, uses: dict[str, Use], notes: list[Remark]
) -> Accounts:
    """`seated` has the identifier of each firm code in `rows`."""
    table, ids, years = firms.table, firms.ids, firms.years
    links, names = pd.factorize(seated if firms.links is None else seated.map(firms.links))
    codes, linked = pd.Index(names).get_indexer(ids), np.where(links < 0, len(names), links)[rows.firms]
    keys, wanted = (codes, linked) if years is None else (in_year(codes, years), in_year(linked, rows.years))
    idle = ~np.isin(codes, linked[rows.is_seat & (rows.years >= rows.first_year)]) & (ids != "").to_numpy()
    if unseated := sorted(ids[idle & (years is None or years >= rows.first_year)].unique()):
        notes.append(("Left out", f"Firms in {table.name} with no seat: {len(unseated):,} ({listed(unseated)})."))
    needed = np.flatnonzero(np.isin(keys, wanted))
    if firms.year_column is not None and not pd.Index(keys[needed]).is_unique:
        needed = _last_closed(table, firms.year_column, source, keys, needed, notes)
    table, ids, held = replace(table, cells=table.cells.iloc[needed]), ids.iloc[needed], pd.Index(keys[needed])
    if (repeated := held.duplicated(keep=False)).any():
        remedy = 'Keep one row for each firm in each year, or pick them as in firm_rows = { indfmt = "INDL" }.'
        if years is None:
            column = setting("year_column_in_firms", next(iter(year_columns(table)), "year"))
            remedy = f"Keep one row for each firm. If the rows are years, set {column}, and a year or years."
        table.refuse(
            f"firm {ids[repeated].iloc[0]!r} is in row {listed(ids.index[held == held[repeated][0]])}"
            f"{others(ids[repeated].nunique() - 1, 'firms')}. {remedy}"
        )
    columns = read_columns(table, uses, {str(ids.name): ids}) if len(needed) else {}
    if ids.name not in uses or ids.name == FIRM:
        columns.pop(str(ids.name), None)
    return Accounts(table, columns, held.get_indexer(wanted))


def _last_closed(
    table: Table, column: str, source: DataSettings, keys: np.ndarray, needed: np.ndarray, notes: list[Remark]
) -> np.ndarray:
    """A firm that moves its year's end closes its accounts twice in one year. The later ones count."""
    if (days := closing_days(table, column, source)) is None:
        return needed
    superseded = days[needed] < pd.Series(days[needed]).groupby(keys[needed]).transform("max").to_numpy()
    if superseded.any():
        place = f"{table.name}, row {listed(table.cells.index[needed[superseded]])}"
        notes.append(
            ("Left out", f"Accounts that later ones of the same year replace: {superseded.sum():,} ({place}).")
        )
    return np.asarray(needed[~superseded])
