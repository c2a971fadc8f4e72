"""Putting columns on a common scale."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError, check_choice, listed
from toolkit.core.kinds import holds_numbers, is_coarse, is_constant
from toolkit.core.results import Result
from toolkit.core.rows import Data, aligned, as_frame, numeric_frame, paired
from toolkit.measures.columns import finite_or_missing, fitted_columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _Words(NamedTuple):
    summary: str
    phrase: str


SCALINGS = {
    "zscore": _Words("Columns are z-scores: less the mean, over the standard deviation.", "converted to z-scores"),
    "balanced": _Words(
        "Columns are z-scores, but the two values of a 0/1 column lie 2 apart however rare one of them is.",
        "converted to z-scores, with the two values of a 0/1 feature set 2 apart (Gelman 2008)",
    ),
    "range": _Words("Columns run from 0 at their minimum to 1 at their maximum.", "scaled to their range"),
    "robust": _Words(
        "Columns are less the median, over the interquartile range / 1.349.",
        "scaled by their median and interquartile range",
    ),
    "none": _Words("Columns keep their own units.", "not scaled beforehand"),
}
_NORMAL_IQR = 1.3489795003921634  # in standard deviations
_RARE = 0.15  # below this share, z-scores put the two values of a column over 2.8 apart


@dataclass(frozen=True, eq=False, repr=False)
class Scaling(Result):
    """The centre and spread of each numeric column, to apply to the fitted rows or to new ones.

    Attributes
    ----------
    method : str
        As `tk.scale` names it.
    table : DataFrame
        The `centre` and `spread` of each scaled column, over all rows.
    by_period : DataFrame or None
        In a panel, those of each column and period, which are used in their place.
    dropped : tuple
        The constant columns, which are left out.
    """

    method: str
    columns: pd.Index  # every column that the fit saw
    centre: pd.Series
    spread: pd.Series
    dropped: tuple[Any, ...]
    notes: tuple[str, ...]
    by_period: pd.DataFrame | None = None

    def apply(self, table: Data, periods: Any = None) -> pd.DataFrame:
        """Any rows, on the scale of the fitted ones of their period. Missing values stay missing."""
        frame = fitted_columns(table, self.columns, self.columns.drop(list(self.dropped))).copy()
        scales = dict(zip(self.centre.index, zip(self.centre, self.spread, strict=True), strict=True))
        if self.by_period is not None:
            known = self.by_period.index.unique("period")
            period = _period_codes(paired(periods, table), known, frame.index)
            for name, own in self.by_period.groupby(level="column", sort=False):
                scales[name] = own["centre"].to_numpy()[period], own["spread"].to_numpy()[period]
        for name, (centre, spread) in scales.items():
            frame[name] = (finite_or_missing(frame[name]) - centre) / spread
        return frame

    def summary(self) -> str:
        within = [] if self.by_period is None else ["Those with many values are scaled within each period."]
        return " ".join([SCALINGS[self.method].summary, *within, *self.notes])

    @property
    def phrase(self) -> str:
        """What was done to the features, for a methods section."""
        phrase = SCALINGS[self.method].phrase
        return phrase if self.by_period is None else f"{phrase}, within each year unless they take only a few values"

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame({"centre": self.centre, "spread": self.spread})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each column's spread, which is its weight in a distance if it is not scaled."""
        from toolkit.plot.layouts import scaling_plot

        return scaling_plot(self.table, ax)


def zscore(data: Data) -> pd.DataFrame:
    """Take from each column its mean, and divide by its standard deviation (n - 1).

    Parameters
    ----------
    data : DataFrame or array
        Numbers, none missing. A constant column is left out, and named in a warning.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.zscore({"age": [10, 20, 30]})["age"].tolist()
    [-1.0, 0.0, 1.0]
    """
    return _scaled(numeric_frame(data), "zscore", None)


def scale(data: Data, method: str = "zscore", *, periods: Any = None) -> pd.DataFrame:
    """Put the columns on one scale.

    Parameters
    ----------
    data : DataFrame or array
        Text and missing values pass through. A constant column is left out, and named in a warning.
    method : {"zscore", "balanced", "range", "robust", "none"}
        "balanced" is "zscore", but sets the values of a two-valued column 2 apart. "range" runs from 0 to 1. "robust"
        takes the median and the interquartile range.
    periods : Series or array, optional
        Each row's year, to scale within years. A 0/1 column or a short rating scale means the same in every year, and
        is scaled over all of them.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.scale({"state": [0, 0, 0, 1]}, "balanced")["state"].tolist()
    [-0.5, -0.5, -0.5, 1.5]
    """
    return _scaled(data, method, periods)


def fit_scaling(data: Data, method: str = "zscore", *, periods: Any = None) -> Scaling:
    """Find the centre and spread of each numeric column, to apply to these rows or to new ones.

    Parameters
    ----------
    data, method, periods
        As for `tk.scale`.

    Returns
    -------
    Scaling

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.fit_scaling({"age": [10, 20, 30]}).apply({"age": [50]})["age"].tolist()
    [3.0]
    """
    check_choice("scaling", method, SCALINGS)
    frame = as_frame(data)
    members = {} if periods is None or method == "none" else _period_rows(paired(periods, data), frame.index)
    fitted, within, dropped, lopsided = {}, {}, [], []
    for name in (name for name in frame if holds_numbers(frame[name])):
        column = finite_or_missing(frame[name])
        values = _known_sorted(column)
        parts = {}
        if members and not is_coarse(values):
            parts = {period: _known_sorted(column[rows]) for period, rows in members.items()}
        if not any(map(_varies, parts.values() or [values])):
            dropped.append(name)
        elif method != "none":
            fitted[name] = _centre_and_spread(values, method, _two_valued(values))
            if method == "robust" and not _has_interquartile_range(values):
                lopsided.append(name)
            for period, own in parts.items():
                level = own[0] if len(own) else fitted[name][0]
                within[name, period] = _centre_and_spread(own, method) if _varies(own) else (level, fitted[name][1])
    if len(dropped) == frame.shape[1]:
        where = " within a period" if members else ""
        raise InputError(f"No column varies{where} ({listed(map(repr, dropped))}). Give rows that differ in something.")
    notes = constant_note(dropped, " within each period" if members else "")
    if lopsided:
        notes += (
            f"Column {listed(map(repr, lopsided), 20)} has no interquartile range, so its standard deviation is used.",
        )
    table = pd.DataFrame(list(fitted.values()), index=list(fitted), columns=["centre", "spread"], dtype=float)
    by_period = None
    if within:
        index = pd.MultiIndex.from_tuples(list(within), names=["column", "period"])
        by_period = pd.DataFrame(list(within.values()), index=index, columns=table.columns)
    return Scaling(method, frame.columns, table["centre"], table["spread"], tuple(dropped), notes, by_period)


def rare_columns(features: pd.DataFrame) -> list[Any]:
    """The two-valued columns in which one value is so rare that z-scores would let it decide the clusters."""
    counts = {name: column.value_counts(normalize=True) for name, column in features.items() if holds_numbers(column)}
    return [name for name, shares in counts.items() if len(shares) == 2 and shares.min() < _RARE]


def constant_note(columns: list[Any], where: str = "") -> tuple[str, ...]:
    names = listed(map(repr, columns), len(columns))
    return (f"Column {names} is constant{where}, and was left out.",) if columns else ()


def _period_rows(periods: Any, index: pd.Index) -> dict[Any, np.ndarray]:
    """The positions of each period's rows; nothing for a single period, which is a cross-section."""
    codes, known = pd.factorize(aligned(periods, index, "periods"), sort=True)
    return {period: np.flatnonzero(codes == code) for code, period in enumerate(known)} if len(known) > 1 else {}


def _period_codes(periods: Any, known: pd.Index, index: pd.Index) -> np.ndarray:
    if periods is None:
        raise InputError("The fitted rows were scaled within periods. Give each row's period, with periods=.")
    given = aligned(periods, index, "periods")
    codes = known.get_indexer(given)
    if (codes < 0).any():
        unknown = listed(given[codes < 0].unique())
        raise InputError(f"The fitted rows have no period {unknown}, so it has no scale. Use one of {listed(known)}.")
    return np.asarray(codes)


def _known_sorted(values: np.ndarray) -> np.ndarray:
    """Sorted, so that not even the last digit of a sum depends on the order of the rows."""
    return np.sort(values[~np.isnan(values)])


def _varies(values: np.ndarray) -> bool:
    return len(values) > 0 and not is_constant(values)


def _two_valued(ordered: np.ndarray) -> bool:
    return bool(((ordered == ordered[0]) | (ordered == ordered[-1])).all())


def _has_interquartile_range(values: np.ndarray) -> bool:
    return not is_constant(np.quantile(values, [0.25, 0.75]))


def _centre_and_spread(ordered: np.ndarray, method: str, two_valued: bool = False) -> tuple[float, float]:
    if method == "range":
        return ordered[0], ordered[-1] - ordered[0]
    if method == "robust":
        lower, median, upper = np.quantile(ordered, [0.25, 0.5, 0.75])
        return median, (upper - lower) / _NORMAL_IQR if _has_interquartile_range(ordered) else ordered.std(ddof=1)
    if method == "balanced" and two_valued:
        return ordered.mean(), (ordered[-1] - ordered[0]) / 2
    return ordered.mean(), ordered.std(ddof=1)


def _scaled(data: Data, method: str, periods: Any) -> pd.DataFrame:
    scaling = fit_scaling(data, method, periods=periods)
    scaled = scaling.apply(data, periods)
    if scaling.dropped:
        # A bare table has no summary in which to name what it lacks.
        scaled.attrs["dropped"] = list(scaling.dropped)
        warnings.warn(scaling.notes[0], stacklevel=3)
    return scaled
