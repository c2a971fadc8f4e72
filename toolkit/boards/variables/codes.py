"""Numbers such as -99 that stand for a missing value, and would pass for measurements."""

import re

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from toolkit.core.errors import listed
from toolkit.io.spelling import setting
from toolkit.io.table import Table

_NINES = re.compile(r"-?9+(\.9+)?")
_OTHER_CODES = re.compile(r"-?(9+[5-8]|8{2,}|7{2,}|6{2,})(\.(8+|7+))?|-[178]")
_EXTREMES = 6  # a column's codes are among this many of its lowest or highest values


def refuse_missing_codes(table: Table, column: pd.Series) -> None:
    """Refuse a column of `table`, as read, in which some number looks like a code. `numbers` says that none is."""
    name = str(column.name)
    if table.listed_in(table.settings.numbers, name) or not (codes := missing_codes(column)):
        return
    rows = column.isin(codes).to_numpy()
    marks = [float(text) if "." in text else int(text) for text in map(_spelled, codes)]
    table.refuse(
        f"column {name!r} is {listed(marks)} in row {listed(column.index[rows])}, far from its other values, which run "
        f"from {column[~rows].min():g} to {column[~rows].max():g}. If that means missing, set "
        f"{setting('missing', [*(table.settings.missing or ()), *marks])}. If it is a measurement, set "
        f"{setting('numbers', [*table.settings.numbers, name])}."
    )


def missing_codes(column: pd.Series) -> list[float]:
    """The values that are spelled like a code and lie far from all the others."""
    if not is_numeric_dtype(column):
        return []
    values, counts = np.unique(column.dropna().to_numpy(float), return_counts=True)
    ends = sorted({*range(len(values))[:_EXTREMES], *range(len(values))[-_EXTREMES:]})
    spelled = {at: _spelled(values[at]) for at in ends}
    suspects = [at for at, text in spelled.items() if _NINES.fullmatch(text) or _OTHER_CODES.fullmatch(text)]
    rest = np.delete(values, suspects)
    if not len(rest):
        return []
    far = [at for at in suspects if _is_far(values[at], spelled[at], counts[at], rest)]
    # A suspect that proved near is one of the other values, and the far ones must be far from it too.
    rest = np.delete(values, far)
    return [float(values[at]) for at in far if _is_far(values[at], spelled[at], counts[at], rest)]


def _is_far(value: float, text: str, count: int, rest: np.ndarray) -> bool:
    """The less a number looks like a code, the further out and the more often it must be found."""
    gap, spread = max(rest[0] - value, value - rest[-1]), rest[-1] - rest[0]
    nines, repeated = bool(_NINES.fullmatch(text)), count > 1
    if value < 0 <= rest[0] and ((value <= -99 and nines) or (value <= -9 and repeated)):
        return True
    if abs(value) < 10:  # -1 is also one end of a scale, and 9 a count
        if value > 0:
            return repeated and set(rest) == {0, 1}
        return repeated and len(rest) > 2 and gap > spread / 2 and (rest[0] >= 0 or (nines and gap > spread))
    if nines:
        return bool(gap > (spread / 2 if repeated else spread))
    return repeated and gap > (spread / 2 if value < 0 else spread)


def _spelled(value: float) -> str:
    """Seven digits, since a file may have stored -99.99 in single precision."""
    return str(int(value)) if value.is_integer() else f"{value:.7g}"
