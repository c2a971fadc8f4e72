"""Clusters over the years: their shares, and firms' moves between them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from toolkit.plot.style import (
    INK,
    axes,
    cluster_key,
    cluster_style,
    key_height,
    styled,
)


@styled
def shares_plot(shares: pd.DataFrame, titles: Mapping[int, str], ax: Axes | None = None) -> Axes:
    """`shares` has a row for each year and a column for each cluster's number. `titles` names the clusters."""
    ax = axes(ax, "Each cluster's share of the firms, year by year", height=2.7 + key_height(titles.values()))
    for cluster, share in shares.items():
        ax.plot(shares.index, share, **cluster_style(cluster))
    ax.set(ylabel="Share of firms", ylim=(0, None))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:.0f}")
    ax.grid(axis="y")
    cluster_key(ax, titles)
    return ax


@styled
def moves_plot(moves: pd.DataFrame, titles: Mapping[int, str], ax: Axes | None = None) -> Axes:
    """`moves` counts firms by their cluster in one year (rows) and in the next (columns)."""
    shares = moves.div(moves.sum(axis=1), axis=0).to_numpy(dtype=float)
    alt = "Of each cluster's firms, the share that is in each cluster a year later"
    ax = axes(ax, alt, height=0.7 + 0.3 * len(moves) + key_height(titles.values()))
    ax.pcolormesh(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1.15)  # the root lets rare moves show
    for (i, j), share in np.ndenumerate(shares):
        if share > 0:
            text, colour = "<1%" if share < 0.005 else f"{share:.0%}", "white" if share > 0.5 else INK
            ax.text(j + 0.5, i + 0.5, text, ha="center", va="center_baseline", color=colour, in_layout=False)
    ax.set_xticks(np.arange(moves.shape[1]) + 0.5, map(str, moves.columns))
    ax.set_yticks(np.arange(len(moves)) + 0.5, map(str, moves.index))
    ax.set(xlabel="Cluster a year later", ylabel="Cluster", ylim=(len(moves), 0))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    cluster_key(ax, titles)
    return ax
