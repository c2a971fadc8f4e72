"""Each cluster's gap under every variant of the study."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from toolkit.plot.style import INK, MUTED, axes, series_style, styled


@styled
def robustness_plot(gaps: pd.DataFrame, significant: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Both frames have a row for each choice and a column for each cluster."""
    ax = axes(ax, "Each cluster's gap under each way of running the study", height=1.5 + 0.27 * len(gaps))
    rows, handles = np.arange(len(gaps)), []
    for cluster in gaps:
        style, filled = series_style(cluster - 1), significant[cluster].to_numpy()
        ax.plot(gaps[cluster][~filled], rows[~filled], linestyle="", markersize=6, fillstyle="none", **style)
        handles += ax.plot(
            gaps[cluster][filled], rows[filled], linestyle="", markersize=6, label=f"Cluster {cluster}", **style
        )
    handles.append(
        Line2D([], [], linestyle="", marker="o", fillstyle="none", color=INK, label="Hollow: not significant")
    )
    ax.axvline(0, color=MUTED, linewidth=1)
    ax.set_yticks(rows, gaps.index, fontsize=9)
    ax.set(ylim=(len(gaps) - 0.5, -0.5), xlabel="Actual minus predicted directorships")
    ax.grid(axis="y")
    ax.legend(
        handles=handles, loc="lower left", bbox_to_anchor=(-0.02, 1), ncols=3, columnspacing=0.8, handletextpad=0.2
    )
    return ax
