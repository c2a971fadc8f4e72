"""Heatmaps of cluster profiles and of co-association."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from toolkit.core.display import text_width
from toolkit.plot.style import DIVERGING, INK, MUTED, axes, cluster_key, key_height, line_count, styled, wrapped

_CELLS = 42  # characters across, beside the features' names


@styled
def profile_heatmap(z: pd.DataFrame, shown: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The text in `shown`, coloured by its z-score. Both have a row for each cluster, under a title such as "2: old".

    Features run down the page, where a name has room. Clusters that do not fit across continue underneath.
    """
    labels = [wrapped(name, 22) for name in z.columns]
    numbers = [int(str(title).partition(":")[0]) for title in z.index]
    bands = ceil(len(z) / max(1, _CELLS // (1 + max(3, *map(text_width, shown.astype(str).to_numpy().flat)))))
    across = ceil(len(z) / bands)
    edges = np.cumsum([1.6, *(0.5 + line_count(label) for label in labels)])  # in lines, below a band's heading
    alt = "Each cluster's typical value of each feature, coloured by how far it lies above or below the average"
    ax = axes(ax, alt, height=0.5 + 0.165 * edges[-1] * bands + key_height(z.index))
    middles = (edges[1:] + edges[:-1]) / 2
    for band in range(bands):
        part, top = slice(band * across, (band + 1) * across), band * edges[-1]
        scores = z.iloc[part].to_numpy(dtype=float).T
        ax.pcolormesh(np.arange(scores.shape[1] + 1), top + edges, scores, cmap=DIVERGING, vmin=-2, vmax=2)
        for (i, j), text in np.ndenumerate(shown.iloc[part].to_numpy().T):
            colour = "white" if abs(scores[i, j]) > 1.2 else INK
            ax.text(j + 0.5, top + middles[i], text, ha="center", va="center_baseline", color=colour, in_layout=False)
        for j, number in enumerate(numbers[part]):
            ax.text(j + 0.5, top + 1, str(number), ha="center", va="center_baseline", weight="bold", in_layout=False)
    ax.set_yticks(np.add.outer(np.arange(bands) * edges[-1], middles).ravel(), labels * bands)
    ax.set(xlim=(0, across), ylim=(bands * edges[-1], 0), xticks=[])
    ax.set_xlabel("Red: above the average. Blue: below.", color=MUTED)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    cluster_key(ax, dict(zip(numbers, z.index, strict=True)))
    return ax


@styled
def coassociation_heatmap(shares: np.ndarray, labels: np.ndarray, ax: Axes | None = None) -> Axes:
    """`shares` is square, over rows sorted by their cluster in `labels`."""
    alt = "How often two rows share a cluster in the inputs; dark blocks on the diagonal are agreed clusters"
    ax = axes(ax, alt, height=4.0)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="none")
    clusters, starts, sizes = np.unique(labels, return_index=True, return_counts=True)
    for start in starts[1:]:
        ax.axhline(start - 0.5, color=INK, linewidth=0.6)
        ax.axvline(start - 0.5, color=INK, linewidth=0.6)
    roomy = sizes >= len(labels) / 18
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks((starts + (sizes - 1) / 2)[roomy], clusters[roomy])
        axis.set_label_text("Rows, by consensus cluster")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(True)
    ax.figure.colorbar(image, ax=ax, label="Share of inputs that put both rows together", shrink=0.9)
    return ax
