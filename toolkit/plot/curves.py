"""An index against the number of clusters."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from toolkit.core.display import heading
from toolkit.plot.style import BAND, COLOURS, INK, axes, series_style, styled


@styled
def index_curve(curve: pd.Series, chosen: int, noise: pd.DataFrame | None = None, ax: Axes | None = None) -> Axes:
    """`curve` is named after its index and runs over k. `noise` has the columns real, low and high, by k."""
    name = heading(curve.name)
    ax = axes(ax, f"{name} against the number of clusters; k = {chosen} is chosen", height=3.0)
    if noise is not None:
        ax.fill_between(noise.index, noise["low"], noise["high"], color=BAND, label="Shuffled data")
        ax.plot(noise.index, noise["real"], color=COLOURS[1], linestyle="--", label="Real data, same effort", zorder=3)
    ax.plot(curve.index, curve, label="Real data", **series_style(0))
    ax.plot(chosen, curve[chosen], "o", markersize=11, fillstyle="none", color=INK, label=f"Chosen: k = {chosen}")
    ax.set(xlabel="Number of clusters, k", ylabel=name)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.grid(axis="y")
    ax.legend()
    return ax
