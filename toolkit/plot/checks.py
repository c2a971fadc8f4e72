"""How well a result holds up: under resampling, and under other ways to run the study."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from toolkit.plot.style import COLOURS, MUTED, axes, new_figure, styled


@styled
def stability_plot(jaccard: pd.DataFrame, threshold: float, ax: Axes | None = None) -> Axes:
    """`jaccard` has a row for each resample and a column for each cluster."""
    rows = range(jaccard.shape[1])
    ax = axes(ax, "Each cluster's overlap with its counterparts in bootstrap resamples", height=1.3 + 0.3 * len(rows))
    ax.hlines(rows, jaccard.quantile(0.1), jaccard.quantile(0.9), color=COLOURS[0], label="Middle 80% of resamples")
    ax.plot(jaccard.mean(), rows, "o", color=COLOURS[0], markersize=6, label="Mean")
    ax.axvline(threshold, color=MUTED, linestyle="--", linewidth=1, label="Stable from here")
    ax.set_yticks(rows, [f"Cluster {cluster}" for cluster in jaccard.columns])
    ax.set(xlim=(0, 1.02), ylim=(len(rows) - 0.5, -0.5), xlabel="Jaccard overlap")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3)
    return ax


@styled
def robustness_plot(gaps: pd.DataFrame, low: pd.DataFrame, high: pd.DataFrame, significant: pd.DataFrame) -> Figure:
    """A panel for each cluster. Every frame has a row for each choice and a column for each cluster."""
    figure = new_figure(
        "Each cluster's gap, with its interval, under each way of running the study", 1.2 + 0.25 * len(gaps)
    )
    rows = np.arange(len(gaps))
    panels = figure.subplots(1, gaps.shape[1], squeeze=False)[0]
    for ax, cluster in zip(panels, gaps, strict=True):
        ax.axvline(0, color=MUTED, linewidth=0.8)
        ax.hlines(rows, low[cluster], high[cluster], color=COLOURS[0], linewidth=1)
        faces = np.where(significant[cluster], COLOURS[0], "white")
        ax.scatter(gaps[cluster], rows, s=20, facecolors=faces, edgecolors=COLOURS[0], zorder=3)
        reach = max(0.01, *pd.concat([gaps[cluster], low[cluster], high[cluster]]).abs().dropna())
        tick = float(f"{0.7 * reach:.1g}")
        ax.set(xlim=(-1.15 * reach, 1.15 * reach), ylim=(len(gaps) - 0.5, -0.5))
        ax.set_xticks([0, tick], ["0", f"{tick:g}"], fontsize=8)
        ax.set_yticks(rows if ax is panels[0] else [], gaps.index if ax is panels[0] else [], fontsize=9)
        ax.set_title(f"Cluster {cluster}" if len(panels) < 7 else str(cluster), loc="center", fontsize=9)
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
    figure.supxlabel(
        "Actual minus predicted seats in each cluster, with 95% interval. Filled: adjusted p below 0.05", fontsize=9
    )
    return figure
