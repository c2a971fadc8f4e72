"""Heatmaps of cluster profiles and of co-association."""

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from toolkit.plot.style import DIVERGING, INK, axes, styled


@styled
def profile_heatmap(z: pd.DataFrame, shown: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Clusters in rows and features in columns, coloured by mean z-score and labelled with the text in `shown`."""
    alt = "Each cluster's typical value of each feature, coloured by how far it lies above or below the average"
    sideways = z.shape[1] > 8
    if sideways:
        z, shown = z.T, shown.T
    ax = axes(ax, alt, height=1.2 + (0.32 if sideways else 0.5) * len(z))
    image = ax.imshow(z.to_numpy(dtype=float), cmap=DIVERGING, vmin=-2, vmax=2, aspect="auto")
    for (row, column), value in np.ndenumerate(z.to_numpy(dtype=float)):
        colour = "white" if abs(value) > 1.1 else INK
        # In greyscale the two ends of the scale look alike, so an arrow tells them apart.
        text = shown.iat[row, column] + ("" if abs(value) < 0.5 else " ↑" if value > 0 else " ↓")
        ax.text(column, row, text, ha="center", va="center", fontsize=8, color=colour)
    ax.set_xticks(range(z.shape[1]), [fill(str(name), 11, break_long_words=False) for name in z.columns], fontsize=8)
    ax.set_yticks(range(len(z)), [fill(str(name), 26, max_lines=3) for name in z.index], fontsize=8.5)
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)
    bar = ax.figure.colorbar(image, ax=ax, ticks=[-2, 0, 2], fraction=0.04, pad=0.02, aspect=25)
    bar.set_label("Mean z-score", fontsize=9)
    return ax


@styled
def coassociation_heatmap(shares: np.ndarray, labels: np.ndarray, ax: Axes | None = None) -> Axes:
    """`shares` is square, over rows sorted by their cluster in `labels`."""
    alt = "How often two rows share a cluster in the inputs; dark blocks on the diagonal are agreed clusters"
    ax = axes(ax, alt, height=4.2, width=5.4)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    clusters, starts, sizes = np.unique(labels, return_index=True, return_counts=True)
    for start in starts[1:]:
        ax.axhline(start - 0.5, color=INK, linewidth=0.6)
        ax.axvline(start - 0.5, color=INK, linewidth=0.6)
    roomy = sizes >= len(labels) / 40
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks((starts + (sizes - 1) / 2)[roomy], clusters[roomy])
        axis.set_label_text("Rows, by consensus cluster")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(True)
    ax.figure.colorbar(image, ax=ax, label="Share of inputs that put both rows together", shrink=0.9)
    return ax
