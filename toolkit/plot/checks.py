"""How well a result holds up: under resampling, and under other ways to run the study."""

from math import ceil
from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from toolkit.plot.palette import cluster_colour
from toolkit.plot.style import INK, MUTED, axes, legend_below, line_count, styled, wrapped

_MOST_ACROSS = 6  # clusters


@styled
def stability_plot(jaccard: pd.DataFrame, threshold: float, ax: Axes | None = None) -> Axes:
    """`jaccard` has a row for each resample and a column for each cluster."""
    rows = range(jaccard.shape[1])
    ax = axes(ax, "Each cluster's overlap with its counterparts in bootstrap resamples", height=1.2 + 0.25 * len(rows))
    ax.hlines(rows, jaccard.quantile(0.1), jaccard.quantile(0.9), color=INK, label="Middle 80% of resamples")
    ax.plot(jaccard.mean(), rows, "o", color=INK, markersize=6, label="Mean")
    ax.axvline(threshold, color=MUTED, linestyle="--", linewidth=1, label="Stable from here")
    ax.set_yticks(rows, [f"Cluster {cluster}" for cluster in jaccard.columns])
    ax.set(xlim=(0, 1.02), ylim=(len(rows) - 0.5, -0.5), xlabel="Jaccard overlap")
    legend_below(ax)
    return ax


@styled
def robustness_plot(
    gaps: pd.DataFrame, low: pd.DataFrame, high: pd.DataFrame, significant: pd.DataFrame, ax: Axes | None = None
) -> Figure | Axes:
    """Every frame has a row for each choice and a column for each cluster, which is drawn on a scale of its own."""
    labels = [wrapped(choice, 27, 2) for choice in gaps.index]
    edges = np.cumsum([2.8, *(0.3 + line_count(label) for label in labels)])  # in lines, below a band's heading
    middles = (edges[1:] + edges[:-1]) / 2
    bands = ceil(gaps.shape[1] / _MOST_ACROSS)
    across = ceil(gaps.shape[1] / bands)
    alt = "Each cluster's gap, with its interval, under each way of running the study"
    drawn = axes(ax, alt, height=0.8 + 0.16 * edges[-1] * bands)
    for position, cluster in enumerate(gaps):
        band, centre = divmod(position, across)
        top, colour = band * edges[-1], cluster_colour(cluster)
        reach = max([0.01, *pd.concat([gaps[cluster], low[cluster], high[cluster]]).abs().dropna()])
        gap, start, end = (centre + 0.44 * frame[cluster].to_numpy(dtype=float) / reach for frame in (gaps, low, high))
        drawn.vlines(centre, top + edges[0], top + edges[-1], color=MUTED, linewidth=0.8)
        drawn.hlines(top + middles, start, end, color=colour, linewidth=1.2)
        outcomes = np.where(np.isnan(start), 2, np.where(significant[cluster], 0, 1))
        for outcome, mark in enumerate(outcome_marks(colour)):
            drawn.plot(gap[outcomes == outcome], (top + middles)[outcomes == outcome], **mark)
        drawn.text(centre, top + 1.3, str(cluster), ha="center", weight="bold")
        drawn.text(centre, top + 2.4, f"±{reach:.2f}", ha="center", color=MUTED)
    drawn.set_yticks(
        np.add.outer(np.arange(bands) * edges[-1], [1, 2.1, *middles]).ravel(), ["Cluster", "Scale", *labels] * bands
    )
    drawn.set(xlim=(-0.5, across - 0.5), ylim=(bands * edges[-1], 0), xticks=[])
    drawn.set_xlabel("Actual minus predicted, with 95% interval")
    drawn.tick_params(length=0)
    drawn.spines[:].set_visible(False)
    legend_below(drawn, [Line2D([], [], **mark) for mark in outcome_marks(INK)])
    return cast(Figure, drawn.figure) if ax is None else drawn


def outcome_marks(colour: str) -> list[dict[str, Any]]:
    """The markers of a test's three outcomes."""
    common = {"linestyle": "", "markersize": 5, "color": colour}
    return [
        {**common, "marker": "o", "label": "A gap"},
        {**common, "marker": "o", "markerfacecolor": "white", "label": "None found"},
        {**common, "marker": "x", "color": MUTED, "label": "Not testable"},
    ]
