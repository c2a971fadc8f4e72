"""Identifiers of directors and firms, and matching seats to firms by them."""

import numpy as np
import pandas as pd

from toolkit.core.errors import listed
from toolkit.io.cells import MISSING_SIGNS
from toolkit.io.names import folded
from toolkit.io.table import Distinct, Table


def identifiers(table: Table, column: str) -> pd.Series:
    """A column of identifiers as text, none of them missing or rounded."""
    distinct = Distinct.of(table.cells[column])
    if (blank := distinct.text.str.lower().isin(MISSING_SIGNS)).any():
        table.refuse(
            f"column {column!r} has no identifier in row "
            f"{listed(distinct.column.index[blank.to_numpy()[distinct.codes]])}. "
            "Fill it in, even where it repeats the row above, or delete the row."
        )
    if (rounded := distinct.text.str.fullmatch(r"[0-9]([.,][0-9]+)?[eE]\+[0-9]+")).any():
        table.refuse(
            f"column {column!r} has {distinct.cite(rounded)}: long identifiers were rounded as numbers. "
            "Export them again as text."
        )
    return distinct.spread(distinct.text.str.replace(r"^([0-9]+)\.0$", r"\1", regex=True))


def firm_positions(seat_firms: pd.Series, firm_ids: pd.Series, seats: Table, firms: Table) -> np.ndarray:
    """The position in the firms table of each seat's firm."""
    if (repeated := firm_ids.duplicated(keep=False).to_numpy()).any():
        first = firm_ids[repeated].iloc[0]
        firms.refuse(
            f"firm {first!r} is in row {listed(firm_ids.index[firm_ids == first])}"
            f"{others(firm_ids[repeated].nunique() - 1, 'firms')}. Keep one row for each firm; "
            "if the rows are years, the study file needs year and year_column_in_firms. A draft sets them for a column "
            "called year."
        )
    codes, wanted = pd.factorize(seat_firms)
    known = pd.Index(firm_ids)
    positions = known.get_indexer(wanted)
    # A spreadsheet turns 007 into 7. They are one firm, unless either table tells them apart.
    short_known, short_wanted = (ids.str.replace(r"^0+([0-9]+)$", r"\1", regex=True) for ids in (known, wanted))
    if (positions < 0).any() and short_known.is_unique and short_wanted.is_unique:
        positions = short_known.get_indexer(short_wanted)
    if (absent := positions < 0).any():
        alike = {folded(name): name for name in known}.get(folded(wanted[absent][0]))
        seats.refuse(
            f"firm {listed(map(repr, wanted[absent]))} in row {listed(seat_firms.index[absent[codes]])} of column "
            f"{seat_firms.name!r} is not in {firms.name}{f', which has {alike!r}' if alike else ''}. "
            "Correct the identifier, add the firm, or delete its seats."
        )
    return positions[codes]


def others(count: int, things: str) -> str:
    return f" (other repeated {things}: {count:,})" if count else ""
