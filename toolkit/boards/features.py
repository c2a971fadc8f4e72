"""Which columns of any table describe its rows, and as what."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype, is_timedelta64_dtype

from toolkit.boards.variables.read import only_yeses
from toolkit.core.errors import InputError, listed
from toolkit.core.kinds import ColumnKind, column_kind
from toolkit.core.results import Result
from toolkit.core.rows import as_frame
from toolkit.io import cells
from toolkit.io.names import names_identifier, words
from toolkit.io.spelling import setting
from toolkit.io.table import Distinct, refuse_stray_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

IDENTIFIER = "identifier"
MOST_CATEGORIES = 50
_ROW_NUMBER_NAMES = {"", "no", "nr", "n", "sn", "row", "rownames", "index", "obs", "case", "column1", "unnamed0"}


@dataclass(frozen=True, eq=False, repr=False)
class Columns(Result):
    """The columns of a table that are clustered on, and those that are not.

    Attributes
    ----------
    kinds : dict
        The kind of each column that is used.
    left_out : dict of str to str
        The others, each with the reason.
    table : DataFrame
        By column, its `use`.
    """

    kinds: dict[str, ColumnKind]
    left_out: dict[str, str]

    @property
    def used(self) -> list[str]:
        return list(self.kinds)

    def summary(self) -> str:
        text = f"Columns used: {listed(self.kinds, 20)}."
        reasons = listed((f"{name} ({reason})" for name, reason in self.left_out.items()), 20)
        return f"{text} Left out: {reasons}." if reasons else text

    @cached_property
    def table(self) -> pd.DataFrame:
        uses: dict[str, str] = {name: "0/1" if kind == "binary" else kind for name, kind in self.kinds.items()}
        uses |= {name: f"left out: {reason}" for name, reason in self.left_out.items()}
        return pd.DataFrame({"use": uses}).rename_axis("column")

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The number of columns of each use."""
        from toolkit.plot.boards import count_bars

        return count_bars(self.table["use"].value_counts(), "Columns by their use", "Columns", ax)


def choose_columns(table: pd.DataFrame) -> Columns:
    """Sort a table's columns into those to cluster on and those to leave out.

    A column of numbers with a stray word in it is refused: as categories it would be wrong, and without it the
    clusters would be different.
    """
    kinds, left_out = {}, {}
    for name, column in as_frame(table).infer_objects().items():
        if reason := why_unusable(column):
            left_out[name] = reason
        else:
            kinds[name] = column_kind(column)
    if not kinds:
        reasons = listed((f"{name} ({reason})" for name, reason in left_out.items()), 10)
        raise InputError(f"No column can be clustered: {reasons}. Add columns of numbers or of a few categories.")
    return Columns(kinds, left_out)


def why_unusable(column: pd.Series) -> str | None:
    """Why a column cannot describe its rows, or None if it can."""
    name, known = str(column.name), column.dropna()
    if only_yeses(column):
        return "yes or empty; fill in the noes"
    if len(known) < len(column) / 2:
        return "mostly missing"
    if words(name) in (["cluster"], ["label"]):
        return "an earlier grouping"
    if is_datetime64_any_dtype(column) or is_timedelta64_dtype(column):
        return "date"
    if is_numeric_dtype(column):
        return _why_not_numbers(name, known.astype(float))
    distinct = Distinct.of(known)
    count, everything = len(distinct.text), distinct.text.notna()
    if count == 1:
        return "constant"
    if distinct.share(cells.is_date(distinct.text), everything) > 0.5:
        return "date"
    if not names_identifier(name) and not isinstance(column.dtype, pd.CategoricalDtype):
        remedy = f"if these are names or categories, set {setting('text', [name])}"
        refuse_stray_text(column, remedy, at_least=0.6)
    # In a handful of rows, even real categories seldom repeat.
    if count > MOST_CATEGORIES or count == len(known) > 3 or count > max(len(known) / 2, 10):
        amounts = cells.is_number(distinct.text) & ~cells.is_code(distinct.text)
        if amounts.all() and not names_identifier(name):
            return "numbers stored as text"
        return "free text" if distinct.text.str.count(" ").mean() >= 3 and not names_identifier(name) else IDENTIFIER
    return IDENTIFIER if words(name)[-1:] == ["id"] else None


def _why_not_numbers(name: str, values: pd.Series) -> str | None:
    distinct = np.unique(values)
    if len(distinct) == 1:
        return "constant"
    if len(distinct) == 2 or (distinct != np.round(distinct)).any():
        return None
    if "date" in words(name) or (distinct[0] > 19e6 and cells.is_compact_date(distinct).all()):
        return "date"
    counts_rows = (np.diff(values) == 1).all() and (len(values) > 20 or "".join(words(name)) in _ROW_NUMBER_NAMES)
    return IDENTIFIER if counts_rows or names_identifier(name) else None
