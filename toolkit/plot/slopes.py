"""Each term's slope in each cluster."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from toolkit.core.display import p_clause
from toolkit.plot.style import (
    BAND,
    INK,
    MUTED,
    axes,
    cluster_style,
    key_height,
    legend_below,
    line_count,
    series_style,
    styled,
    wrapped,
)


@styled
def slopes_plot(
    table: pd.DataFrame,
    by_term: pd.DataFrame,
    terms: Mapping[str, str],
    clusters: Mapping[Any, str],
    ax: Axes | None = None,
) -> Axes:
    """`table` is by term and cluster, and `terms` and `clusters` name those. Each term has a scale of its own."""
    labels = [
        f"{wrapped(terms[term], 22)}\n{'not testable' if np.isnan(p) else f'equal: {p_clause(p)}'}"
        for term, p in by_term["p"].items()
    ]
    heights = np.array([max(line_count(label) + 0.6, 0.55 * len(clusters) + 0.8) for label in labels])  # in lines
    edges = np.cumsum([0, *heights])
    middles = edges[:-1] + heights / 2
    alt = f"The slopes of {len(labels)} terms in each cluster, with 95% intervals"
    ax = axes(ax, alt, height=0.9 + 0.16 * edges[-1] + key_height(clusters.values()))
    coef, low, high, p = (
        table[name].to_numpy().reshape(len(labels), -1) for name in ("coef", "low", "high", "p_adjusted")
    )
    common = by_term["common"].to_numpy()
    reach = np.fmax.reduce(np.abs(np.column_stack([low, high, common])), axis=1)
    handles = []
    for j, (cluster, title) in enumerate(clusters.items()):
        style = cluster_style(cluster) if isinstance(cluster, int) and cluster > 0 else series_style(j)
        y, colour = middles + 0.55 * (j - (len(clusters) - 1) / 2), style["color"]
        ax.hlines(y, low[:, j] / reach, high[:, j] / reach, color=colour, linewidth=1.2)
        for rows, face in ((p[:, j] < 0.05, colour), (p[:, j] >= 0.05, "white")):
            ax.plot((coef[:, j] / reach)[rows], y[rows], linestyle="", mfc=face, markersize=5, **style)
        ax.plot((common / reach)[np.isnan(coef[:, j])], y[np.isnan(coef[:, j])], "x", color=MUTED)
        handles.append(Line2D([], [], linestyle="", markersize=6, label=wrapped(title, 62), **style))
    ax.vlines(common / reach, edges[:-1] + 0.2, edges[1:] - 0.2, color=MUTED, linestyle=":", linewidth=1)
    ax.axvline(0, color=INK, linewidth=0.8, zorder=1)
    ax.hlines(edges[1:-1], -1.05, 1.5, color=BAND, linewidth=0.8)
    for y, size in zip(middles, reach, strict=True):
        ax.text(1.5, y, f"±{size:.2g}", ha="right", va="center_baseline", color=MUTED, in_layout=False)
    ax.set_yticks(middles, labels)
    ax.set_xticks([-1, 0, 1], ["−", "0", "+"])
    ax.set(xlim=(-1.05, 1.5), ylim=(edges[-1], 0))
    ax.set_xlabel(
        "Slope, with 95% interval; scale at right\nFilled: unlike the rest. Dotted: common slope\n× not testable"
    )
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.spines["bottom"].set_bounds(-1, 1)
    legend_below(ax, handles)
    return ax
