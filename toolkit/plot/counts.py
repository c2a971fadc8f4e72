"""Figures for count regressions."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from toolkit.core.display import heading
from toolkit.plot.style import BAND, COLOURS, INK, MUTED, axes, series_style, styled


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


@styled
def frequency_plot(table: pd.DataFrame, unit: str, ax: Axes | None = None) -> Axes:
    """`table` has the columns observed and fitted; its index labels the counts and is named after the outcome."""
    outcome = heading(table.index.name)
    ax = axes(ax, f"Observed and fitted number of {unit} at each count of {outcome.lower()}", height=3.0)
    positions = np.arange(len(table))
    ax.bar(positions, table["observed"], color=BAND, edgecolor=MUTED, linewidth=0.6, label="Observed")
    ax.plot(positions, table["fitted"], label="Fitted", clip_on=False, **series_style(0))
    # On a square-root scale chance moves every bar about equally, and the rare high counts stay visible.
    ax.set_yscale("function", functions=(lambda y: np.sqrt(np.maximum(y, 0)), np.square))
    top = 1.05 * table.max(axis=None)
    rounded = [float(f"{tick:.1g}") for tick in top * np.array([0, 0.02, 0.1, 0.25, 0.5, 0.85])]
    ax.set_yticks(rounded, [f"{tick:,g}" for tick in rounded])
    ax.set(xlabel=outcome, ylabel=f"{heading(unit)} (square-root scale)", ylim=(0, top))
    shown = positions[::-1][:: 1 + len(table) // 25]
    ax.set_xticks(shown, table.index[shown])
    ax.grid(axis="y")
    ax.legend()
    return ax


@styled
def dispersion_plot(ratio: float, se: float, tested: str, against: str, ax: Axes | None = None) -> Axes:
    ax = axes(ax, f"The variance of {tested} is {ratio:.2f} times that of {against} counts", height=1.3)
    ax.axvline(1, color=INK, linewidth=0.8)
    ax.errorbar(ratio, 0, xerr=1.96 * np.nan_to_num(se), linewidth=2, markersize=7, **series_style(0))
    ax.set(xlabel=f"Variance over that of {against} counts, with 95% interval", xlim=(0, None))
    ax.set_yticks([0], [heading(tested)])
    return ax
