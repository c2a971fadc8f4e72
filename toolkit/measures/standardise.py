"""Putting columns on a common scale."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError, check_choice, listed
from toolkit.core.kinds import holds_numbers, is_constant
from toolkit.core.results import Result
from toolkit.core.rows import Data, as_frame, numeric_frame
from toolkit.measures.columns import finite_or_missing, fitted_columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _Words(NamedTuple):
    summary: str
    phrase: str


SCALINGS = {
    "zscore": _Words("Columns are z-scores: less the mean, over the standard deviation.", "converted to z-scores"),
    "range": _Words("Columns run from 0 at their minimum to 1 at their maximum.", "scaled to their range"),
    "robust": _Words(
        "Columns are less the median, over the interquartile range / 1.349.",
        "scaled by their median and interquartile range",
    ),
    "none": _Words("Columns keep their own units.", "not scaled beforehand"),
}
_NORMAL_IQR = 1.3489795003921634  # in standard deviations


@dataclass(frozen=True, eq=False, repr=False)
class Scaling(Result):
    method: str
    columns: pd.Index  # every column that the fit saw
    centre: pd.Series  # by scaled column
    spread: pd.Series
    dropped: tuple[Any, ...]  # the constant columns
    notes: tuple[str, ...]

    def apply(self, table: Data) -> pd.DataFrame:
        """Any rows, on the scale of the fitted ones. Missing values stay missing."""
        frame = fitted_columns(table, self.columns, self.columns.drop(list(self.dropped))).copy()
        for name, centre, spread in zip(self.centre.index, self.centre, self.spread, strict=True):
            frame[name] = (finite_or_missing(frame[name]) - centre) / spread
        return frame

    def summary(self) -> str:
        return " ".join([SCALINGS[self.method].summary, *self.notes])

    @property
    def phrase(self) -> str:
        """What was done to the features, for a methods section."""
        return SCALINGS[self.method].phrase

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame({"centre": self.centre, "spread": self.spread})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each column's spread, which is its weight in a distance if it is not scaled."""
        from toolkit.plot.layouts import scaling_plot

        return scaling_plot(self.table, ax)


def zscore(data: Data) -> pd.DataFrame:
    """Each column less its mean, over its standard deviation (n - 1). A constant column is left out and named."""
    return _scaled(numeric_frame(data), "zscore")


def scale(data: Data, method: str = "zscore") -> pd.DataFrame:
    """The data scaled by "zscore", "range", "robust" or "none". Columns that hold no numbers pass through."""
    return _scaled(data, method)


def fit_scaling(data: Data, method: str = "zscore") -> Scaling:
    """The centre and spread of each numeric column, to apply to these rows or to new ones."""
    check_choice("scaling", method, SCALINGS)
    frame = as_frame(data)
    fitted, dropped, lopsided = {}, [], []
    for name in frame:
        if not holds_numbers(frame[name]):
            continue
        values = finite_or_missing(frame[name])
        # Sorted, so that not even the last digit depends on the order of the rows.
        values = np.sort(values[~np.isnan(values)])
        if len(values) == 0 or is_constant(values):
            dropped.append(name)
        elif method != "none":
            centre, spread = _centre_and_spread(values, method)
            if spread == 0:
                lopsided.append(name)
            fitted[name] = centre, spread or values.std(ddof=1)
    if len(dropped) == frame.shape[1]:
        raise InputError(f"No column varies ({listed(map(repr, dropped))}). Give rows that differ in something.")
    notes = constant_note(dropped)
    if lopsided:
        notes += (
            f"Column {listed(map(repr, lopsided), 20)} has no interquartile range, so its standard deviation is used.",
        )
    table = pd.DataFrame(list(fitted.values()), index=list(fitted), columns=["centre", "spread"], dtype=float)
    return Scaling(method, frame.columns, table["centre"], table["spread"], tuple(dropped), notes)


def constant_note(columns: list[Any]) -> tuple[str, ...]:
    return (f"Column {listed(map(repr, columns), len(columns))} is constant, and was left out.",) if columns else ()


def _centre_and_spread(values: np.ndarray, method: str) -> tuple[float, float]:
    if method == "zscore":
        return values.mean(), values.std(ddof=1)
    if method == "range":
        return values[0], values[-1] - values[0]
    lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75])
    return median, (upper - lower) / _NORMAL_IQR


def _scaled(data: Data, method: str) -> pd.DataFrame:
    scaling = fit_scaling(data, method)
    scaled = scaling.apply(data)
    if scaling.dropped:
        # A bare table has no summary in which to name what it lacks.
        scaled.attrs["dropped"] = list(scaling.dropped)
        warnings.warn(scaling.notes[0], stacklevel=3)
    return scaled
