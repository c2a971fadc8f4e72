"""Where each cluster's difference from the market comes from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from toolkit.core.display import number, signed
from toolkit.plot.forest import Forest
from toolkit.plot.gaps import mark_outcomes, outcome_legend
from toolkit.plot.style import INK, styled

_FILLS = {"difference": "#9AA5B1", "directors": "#A6D4F2", "firms": "#F3CF80", "gap": "#9FD9C4"}


@styled
def decomposition_plot(
    table: pd.DataFrame,
    titles: Mapping[Any, str],
    parts: Mapping[str, str],
    outcome: str,
    market: float,
    ax: Axes | None = None,
) -> Axes:
    """`parts` names the columns difference, directors, firms and gap of `table`, each of which has _low and _high."""
    differences = "; ".join(f"{titles[name]}, {signed(value)}" for name, value in table["difference"].items())
    alt = f"Each cluster's mean {outcome} less the market's, split into three parts with 95% intervals. {differences}."
    names = [f"{sign}{name}" for sign, name in zip(("", "= ", "+ ", "+ "), parts.values(), strict=True)]
    forest = Forest(ax, alt, [titles[name] for name in table.index], names, notes=7, below=0.35)
    ends = table[[f"{part}{end}" for part in parts for end in ("", "_low", "_high")]]
    label = f"Mean {outcome} less the market's {number(market, 2)}, with 95% interval"
    forest.scale(ends.min(axis=None), ends.max(axis=None), label)
    for part, rows in zip(parts, forest.rows.T, strict=True):
        _bars(forest.ax, rows, table[part], _FILLS[part])
        forest.ax.hlines(rows, table[f"{part}_low"], table[f"{part}_high"], color=INK, linewidth=1)
        for y, value in zip(rows, table[part], strict=True):
            forest.note(y, signed(value), strong=part == "difference")
    mark_outcomes(forest.ax, table["gap"], forest.rows[:, -1], table, INK)
    outcome_legend(forest.ax)
    return forest.ax


@styled
def terms_plot(
    shares: pd.DataFrame, low: pd.DataFrame, high: pd.DataFrame, outcome: str, ax: Axes | None = None
) -> Axes:
    """Each frame has a row for each cluster and a column for each term. Those of `shares` are named for a reader."""
    alt = f"What each term adds to each cluster's mean {outcome}, with 95% intervals"
    forest = Forest(ax, alt, shares.index.tolist(), shares.columns.tolist(), notes=8)
    rows, values = forest.rows.ravel(), shares.to_numpy().ravel()
    ends = np.concatenate([values, low.to_numpy().ravel(), high.to_numpy().ravel()])
    forest.scale(np.nanmin(ends), np.nanmax(ends), f"Added to mean {outcome}, with 95% interval")
    _bars(forest.ax, rows, values, _FILLS["firms"])
    forest.ax.hlines(rows, low.to_numpy().ravel(), high.to_numpy().ravel(), color=INK, linewidth=1)
    for y, value, clear in zip(rows, values, (low * high > 0).to_numpy().ravel(), strict=True):
        forest.note(y, signed(value, 3), strong=clear)
    return forest.ax


def _bars(ax: Axes, rows: np.ndarray, lengths: Any, colour: str) -> None:
    corners = [[(0, y - 0.36), (x, y - 0.36), (x, y + 0.36), (0, y + 0.36)] for x, y in zip(lengths, rows, strict=True)]
    ax.add_collection(PolyCollection(corners, facecolors=colour, linewidths=0, zorder=1), autolim=False)
