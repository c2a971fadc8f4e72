"""Columns of the files whose values show that they were computed from the number of directorships."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from toolkit.boards.audit.remarks import uneven
from toolkit.boards.dataset import DIRECTORSHIPS
from toolkit.boards.seats.join import Joined
from toolkit.core.errors import InputError

_LEAST_EVIDENCE = 20  # seats or boards; fewer could agree by chance
_JUDGED_BOARDS = 5_000
_BUSY_FROM = (2, 3, 4)


def refuse_leaks(seats: Joined, columns: Iterable[str]) -> None:
    """Refuse a column that the counts settle exactly. A close correlation could be a finding, and passes."""
    frame = seats.frame
    known = frame[DIRECTORSHIPS].notna().to_numpy()
    counts, boards = frame[DIRECTORSHIPS].fillna(0).to_numpy(np.int64), seats.boards
    leads, sizes = np.append(True, np.diff(boards) > 0), np.bincount(boards)
    totals = [np.bincount(boards, each) for each in (counts - 1, *(counts >= least for least in _BUSY_FROM))]
    of_boards = [*totals, *(total / sizes for total in totals), totals[0] + sizes]
    for name in columns:
        values = frame[name]
        firm_values = values[leads].to_numpy(float, na_value=np.nan) if is_numeric_dtype(values) else None
        if _follows(values[known], counts[known]):
            how = "is settled, seat by seat, by"
        elif firm_values is not None and any(_same(firm_values, each, sizes) for each in of_boards):
            how = "is a board's total, mean or busy share of"
        else:
            continue
        raise InputError(
            f"Column {name!r} {how} the number of directorships, which the study explains. Take it out of the "
            "features and regressors, with any column made from it."
        )


def _follows(values: pd.Series, counts: np.ndarray) -> bool:
    if uneven(values.iloc[:1000], counts[:1000]).any() or uneven(values, counts).any():
        return False
    return bool(values.count() and values.count() - values.value_counts().max() >= _LEAST_EVIDENCE)


def _same(given: np.ndarray, measure: np.ndarray, sizes: np.ndarray) -> bool:
    """Whether a column is the measure, allowing for its units and for rounding, and is not just the board's size."""
    known = np.flatnonzero(~np.isnan(given))[:_JUDGED_BOARDS]
    given, measure, sizes = given[known], measure[known], sizes[known]
    if min((measure != np.median(measure)).sum() if len(known) else 0, (measure != sizes).sum()) < _LEAST_EVIDENCE:
        return False
    return bool(np.ptp(given) > 0 and not (given == sizes).all() and abs(np.corrcoef(given, measure)[0, 1]) > 0.999)
