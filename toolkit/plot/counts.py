"""Figures for count regressions."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from toolkit.plot.style import COLOURS, INK, MUTED, axes, styled


@styled
def rate_ratio_plot(ratios: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """`ratios` has the columns coef, low and high, all as rate ratios, and readable terms as its index."""
    clear = (ratios["low"] > 1) | (ratios["high"] < 1)
    alt = f"Rate ratios of {len(ratios)} terms with 95% intervals, of which {clear.sum()} exclude 1"
    ax = axes(ax, alt, height=0.9 + 0.24 * max(len(ratios), 2))
    rows = np.arange(len(ratios))
    ax.axvline(1, color=INK, linewidth=0.8)
    ax.hlines(rows, ratios["low"], ratios["high"], color=COLOURS[0], linewidth=1.8)
    faces = np.where(clear, COLOURS[0], "white")
    ax.scatter(ratios["coef"], rows, s=30, facecolors=faces, edgecolors=COLOURS[0], linewidths=1.3, zorder=3)
    for row in rows[ratios["coef"].isna()]:
        ax.annotate("no estimate", (1, row), (4, 0), textcoords="offset points", va="center", color=MUTED, fontsize=9)
    ax.set(xlabel="Rate ratio, with 95% interval (filled: it excludes 1)", ylim=(max(len(ratios), 1) - 0.5, -0.5))
    ax.set_yticks(rows, ratios.index)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="y")
    return ax
