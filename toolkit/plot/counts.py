"""Figures for count regressions."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from toolkit.core.display import heading
from toolkit.plot.style import BAND, COLOURS, INK, MUTED, axes, legend_below, line_count, series_style, styled, wrapped


@styled
def interval_plot(table: pd.DataFrame, measure: str, null: float, ax: Axes | None = None) -> Axes:
    """`table` has the columns coef, low and high, and readable names as its index. `null` is the value of no effect."""
    clear = (table["low"] > null) | (table["high"] < null)
    alt = f"{measure} for {len(table)} terms, with 95% intervals, of which {clear.sum()} exclude {null}"
    labels = [wrapped(name, 28) for name in table.index]
    ax = axes(ax, alt, height=1.0 + (0.08 + 0.15 * max(map(line_count, labels), default=1)) * max(len(table), 2))
    rows = np.arange(len(table))
    ax.axvline(null, color=INK, linewidth=0.8)
    ax.hlines(rows, table["low"], table["high"], color=COLOURS[0], linewidth=1.8)
    faces = np.where(clear, COLOURS[0], "white")
    ax.scatter(table["coef"], rows, s=30, facecolors=faces, edgecolors=COLOURS[0], linewidths=1.3, zorder=3)
    low, high = ax.get_xlim()
    shift, align = (4, "left") if high - null >= null - low else (-4, "right")
    for row in rows[table["coef"].isna()]:
        ax.annotate(
            "no estimate", (null, row), (shift, 0), textcoords="offset points", ha=align, va="center", color=MUTED
        )
    ax.set_xlabel(f"{wrapped(measure, 34)}\n95% interval; filled if it excludes {null}")
    ax.set_ylim(max(len(table), 1) - 0.5, -0.5)
    ax.set_yticks(rows, labels)
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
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
    ax.set(xlabel=wrapped(outcome, 56), ylabel=f"{wrapped(heading(unit), 30)}\n(square-root scale)", ylim=(0, top))
    shown = positions[::-1][:: 1 + len(table) // 14]
    ax.set_xticks(shown, table.index[shown])
    ax.grid(axis="y")
    legend_below(ax)
    return ax


@styled
def dispersion_plot(ratio: float, se: float, tested: str, against: str, ax: Axes | None = None) -> Axes:
    ax = axes(ax, f"The variance of {tested} is {ratio:.2f} times that of {against} counts", height=1.5)
    ax.axvline(1, color=INK, linewidth=0.8)
    ax.errorbar(ratio, 0, xerr=1.96 * np.nan_to_num(se), linewidth=2, markersize=7, **series_style(0))
    ax.set(xlabel=wrapped(f"Variance over that of {against} counts, with 95% interval", 44), xlim=(0, None))
    ax.set_yticks([0], [wrapped(heading(tested), 22)])
    return ax
