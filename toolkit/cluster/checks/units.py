"""Data with the structure taken out, and the independent units behind repeated rows."""

from typing import Any

import numpy as np
import pandas as pd

from toolkit.core.rows import Data, aligned_codes, as_frame, paired, unique_rows

MOST_UNITS = 2500  # for checks that repeat the whole clustering many times
_CONTINUOUS_VALUES = 20


def unit_codes(data: Data, groups: Any = None) -> np.ndarray:
    """The independent unit of each row, numbered from 0: its group, if there are groups.

    Without groups, rows that agree even on a continuous column are one unit seen several times, as the seats of a
    firm are. Where every column is coarse, equal rows arise by chance and each is a unit of its own.
    """
    frame = as_frame(data)
    if groups is not None:
        return aligned_codes(paired(groups, data), frame.index, "groups")
    cells = _cell_codes(frame)
    first, row = unique_rows(cells)
    continuous = cells.max() + 1 >= max(_CONTINUOUS_VALUES, len(first) / 2)
    return row if continuous else np.argsort(np.argsort(row, kind="stable"))


def at_most_units(units: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A mask of the rows of at most MOST_UNITS units, drawn at random."""
    return rng.permutation(units.max() + 1)[units] < MOST_UNITS


def shuffled_columns(data: Data, groups: Any, rng: np.random.Generator) -> pd.DataFrame:
    """Each column shuffled on its own across the units. Every column keeps its values, and every unit its rows."""
    frame = as_frame(data)
    first, unit = unique_rows(np.column_stack([unit_codes(frame, groups), _cell_codes(frame)]))
    columns = [frame[name].iloc[rng.permutation(first)[unit]].set_axis(frame.index) for name in frame.columns]
    return pd.concat(columns, axis=1)


def _cell_codes(frame: pd.DataFrame) -> np.ndarray:
    return np.column_stack([pd.factorize(frame[name], sort=True)[0] for name in frame.columns])
