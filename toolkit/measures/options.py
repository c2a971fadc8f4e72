"""A measure with its options, and those options laid out column by column."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError, listed, suggestion
from toolkit.core.kinds import column_kind


@dataclass(frozen=True)
class Measure:
    """Made and checked by `tk.measure`."""

    name: str
    weights: tuple[float, ...] = ()
    weighted: tuple[Any, ...] = ()  # the columns that the weights belong to; empty if they go by position
    p: float = 3.0
    components: float = 0.9
    component_weights: str | tuple[float, ...] = "equal"
    asymmetric: tuple[Any, ...] = ()

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, eq=False)
class ColumnOptions:
    """What a formula needs besides the two rows. Each array has an entry for each column of the table."""

    weights: np.ndarray
    p: float
    nominal: np.ndarray
    asymmetric: np.ndarray


def column_options(measure: Measure, frame: pd.DataFrame, mixed: bool) -> ColumnOptions:
    for name in (*measure.weighted, *measure.asymmetric):
        if name not in frame.columns:
            raise InputError(f"The measure names a column {name!r} that the data lacks. {suggestion(name, frame)}")
    if graded := [repr(name) for name in measure.asymmetric if column_kind(frame[name]) != "binary"]:
        raise InputError(f"Only a 0/1 column can be asymmetric. Recode {listed(graded)} with 1 for presence.")
    nominal = np.array([mixed and column_kind(frame[name]) == "nominal" for name in frame])
    asymmetric = np.array([name in measure.asymmetric for name in frame])
    return ColumnOptions(_weights(measure, frame.columns), measure.p, nominal, asymmetric)


def _weights(measure: Measure, columns: pd.Index) -> np.ndarray:
    weights = np.ones(len(columns))
    if measure.weighted:
        weights[columns.get_indexer(measure.weighted)] = measure.weights
    elif len(measure.weights) == len(columns):
        weights[:] = measure.weights
    elif measure.weights:
        raise InputError(
            f"There are {len(measure.weights)} weights for {len(columns)} columns. Give one for each, or name them."
        )
    if not weights.any():
        raise InputError("Every column has a weight of 0. Give at least one a positive weight.")
    return weights
