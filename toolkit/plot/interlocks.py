"""Firms by their number of interlocks, and which clusters share directors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from toolkit.core.display import text_width
from toolkit.plot.style import COLOURS, DIVERGING, INK, axes, styled, wrapped

_MOST_LABELLED = 10  # clusters; with more, a cell has no room for its number
_MOST_TICKS = 20


@styled
def degree_bars(degree: np.ndarray, counted: str, ax: Axes | None = None) -> Axes:
    ax = axes(ax, f"{counted} by the number of other firms with which they share a director", height=2.8)
    counts = np.bincount(degree)
    ax.stairs(counts, np.arange(len(counts) + 1) - 0.5, fill=True, color=COLOURS[0])
    ax.set(xlabel="Other firms with which it shares a director", ylabel=counted, xlim=(-0.5, len(counts) - 0.5))
    ax.locator_params(integer=True, min_n_ticks=1)
    ax.yaxis.set_major_formatter("{x:,.0f}")
    return ax


@styled
def mixing_heatmap(ratios: pd.DataFrame, marked: np.ndarray, names: Mapping[Any, str], ax: Axes | None = None) -> Axes:
    """The lower triangle of `ratios`. Columns go by number, and rows by number and name."""
    k = len(ratios)
    numbered = pd.api.types.is_integer_dtype(ratios.index)
    numbers = [str(each) for each in (ratios.index if numbered else range(1, k + 1))]
    titles = [str(names.get(name, "" if numbered else name)) for name in ratios.index]
    rows = [
        wrapped(f"{number}: {title.removeprefix(f'{number}: ')}" if title else number, 24 if k <= 6 else 14)
        for number, title in zip(numbers, titles, strict=True)
    ]
    lines = max(row.count("\n") + 1 for row in rows)
    alt = "Directors shared by each pair of clusters, as a multiple of what chance gives; above 1 is red, below 1 blue"
    ax = axes(ax, alt, height=1.5 + k * (0.16 * lines + (0.2 if k <= _MOST_LABELLED else 0.02)))
    shade = np.ma.masked_invalid(np.where(np.tri(k), np.log2(np.clip(ratios.to_numpy(), 1 / 3, 3)), np.nan))
    edges = np.arange(k + 1) - 0.5
    mesh = ax.pcolormesh(edges, edges, shade, cmap=DIVERGING, vmin=-2, vmax=2, edgecolors="white", linewidth=0.5)
    for row, column in np.argwhere(np.tri(k)).tolist() if k <= _MOST_LABELLED else ():
        ratio = ratios.iat[row, column]
        text = "–" if np.isnan(ratio) else f"{ratio:.{0 if ratio >= 9.95 else 2 if k <= 6 else 1}f}"
        colour = "white" if abs(shade.filled(0)[row, column]) > 1.1 else INK
        ax.text(column, row, f"{text}*" if marked[row, column] else text, ha="center", va="center", color=colour)
    if k > _MOST_LABELLED:
        down, across = np.nonzero(np.tril(marked))
        ax.scatter(across, down, s=12, marker="*", color=INK, linewidths=0)
        bar = ax.figure.colorbar(mesh, ax=ax, fraction=0.04, pad=0.02)
        bar.set_ticks([-1, 0, 1], labels=["0.5", "1", "2"])
    step = -(-k * max(map(text_width, numbers)) // _MOST_TICKS)
    ax.set_xticks(range(0, k, step), numbers[::step])
    ax.set_yticks(range(k), rows)
    ax.set(ylim=(k - 0.5, -0.5), xlabel="Cluster\n* beyond chance, at 5% over all cells")
    ax.set_title("Shared directors, observed / expected", loc="right", fontsize=9.5, fontweight="bold")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax
