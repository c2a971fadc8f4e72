"""The independent units behind repeated rows."""

from typing import Any

import numpy as np
import pandas as pd

from toolkit.core.kinds import holds_numbers
from toolkit.core.rows import Data, aligned_codes, as_frame, paired, unique_rows
from toolkit.measures.catalogue import MEASURES
from toolkit.measures.choice import as_measure
from toolkit.measures.options import Measure

MOST_UNITS = 2_000  # for checks that repeat the clustering many times
_MOST_UNITS_OTHERWISE = 600
FEWEST_UNITS = 6  # to which a cloud can be fitted
_CONTINUOUS_VALUES = 20


def unit_codes(data: Data, groups: Any = None) -> np.ndarray:
    """The independent unit of each row, numbered from 0: its group, if there are groups.

    Without groups, rows that agree even on a continuous column are one unit seen several times, as the seats of a
    firm are. Where every column is coarse, equal rows arise by chance and each is a unit of its own.
    """
    frame = as_frame(data)
    if groups is not None:
        return aligned_codes(paired(groups, data), frame.index, "groups")
    row = row_codes(frame)
    first = np.unique(row, return_index=True)[1]
    continuous = frame.iloc[first].nunique().max() >= max(_CONTINUOUS_VALUES, len(first) / 2)
    return row if continuous else np.argsort(np.argsort(row, kind="stable"))


def row_codes(table: pd.DataFrame) -> np.ndarray:
    """The number of each row among the distinct rows, in sorted order."""
    columns = [
        column.to_numpy(dtype=float, na_value=np.inf) if holds_numbers(column) else pd.factorize(column, sort=True)[0]
        for _, column in table.items()
    ]
    return unique_rows(np.column_stack(columns))[1]


def most_units(measure: str | Measure) -> int:
    """How many units a check takes. Distances that are not Euclidean cost several times as much."""
    return MOST_UNITS if MEASURES[as_measure(measure).name].is_euclidean else _MOST_UNITS_OTHERWISE


def one_row_each(table: pd.DataFrame, units: np.ndarray, most: int, rng: np.random.Generator) -> pd.DataFrame:
    """One random row of each of at most `most` random units. The order of the table's rows does not matter."""
    rows = np.flatnonzero(rng.permutation(units.max() + 1)[units] < most)
    rows = rows[np.lexsort([row_codes(table.iloc[rows]), units[rows]])]
    counts = np.unique(units[rows], return_counts=True)[1]
    drawn = table.iloc[rows[counts.cumsum() - 1 - rng.integers(counts)]]
    return drawn.dropna(axis=1, how="all").reset_index(drop=True)
