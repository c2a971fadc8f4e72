"""The spread of each cluster's overlap with its bootstrap counterparts."""

import pandas as pd
from matplotlib.axes import Axes

from toolkit.plot.style import COLOURS, MUTED, axes, styled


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
