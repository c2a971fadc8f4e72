"""Counts of seats or columns, as bars."""

import pandas as pd
from matplotlib.axes import Axes

from toolkit.plot.style import COLOURS, axes, styled, wrapped


@styled
def count_bars(counts: pd.Series, title: str, counted: str, ax: Axes | None = None) -> Axes:
    """A bar for each entry of `counts`, the first on top. `counted` names the axis."""
    labels = [wrapped(name, 28, 2) for name in counts.index]
    ax = axes(ax, f"{title}, as bars", height=1 + 0.32 * len(counts))
    bars = ax.barh(range(len(counts)), counts, height=0.65, color=COLOURS[0], tick_label=labels)
    ax.bar_label(bars, fmt="{:,.0f}", padding=3)
    ax.set(title=title, xlabel=counted, ylim=(len(counts) - 0.5, -0.5), xlim=(0, 1.25 * counts.max()))
    ax.locator_params(axis="x", integer=True, nbins=4)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    return ax
