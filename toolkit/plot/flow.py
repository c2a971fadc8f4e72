"""The flow of rows between clusters as k grows."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch

from toolkit.core.labels import contingency
from toolkit.plot.style import COLOURS, INK, axes, styled

_HALF_BAR = 0.11  # of the step from one k to the next
_SPACE = 0.025  # between clusters, as a share of all rows
_MAIN, _OTHER = to_rgba(COLOURS[4], 0.35), to_rgba(COLOURS[3], 0.85)
_ALONG = np.linspace(0, 1, 24)
_EASED = _ALONG**2 * (3 - 2 * _ALONG)


@styled
def cluster_flow(partitions: pd.DataFrame, weights: np.ndarray, ax: Axes | None = None) -> Axes:
    """`partitions` has a column for each k, of clusters numbered from 1. A band's thickness is its share of rows."""
    ks, shares = list(partitions.columns), weights / weights.sum()
    ax = axes(ax, f"Bands show how rows move between clusters from k = {ks[0]} to k = {ks[-1]}", height=4.2)
    before = None
    for x, k in enumerate(ks):
        codes = partitions[k].to_numpy() - 1
        sizes = np.bincount(codes, shares)
        # Each cluster goes as near as it can to where its rows come from, so that few bands cross.
        sources = np.zeros(len(codes)) if before is None else before[1][before[0]]
        order = np.argsort((np.bincount(codes, shares * sources) / np.maximum(sizes, 1e-300)).round(9), kind="stable")
        tops = np.empty(len(sizes))
        tops[order] = np.cumsum(sizes[order] + _SPACE) - sizes[order] - _SPACE * (len(sizes) + 1) / 2
        ax.bar(x, sizes, 2 * _HALF_BAR, tops, color="white", edgecolor=INK, linewidth=0.8, zorder=2)
        for code in np.flatnonzero(sizes >= 0.035):
            ax.text(x, tops[code] + sizes[code] / 2, str(code + 1), ha="center", va="center_baseline", size=8)
        if before is not None:
            _bands(ax, x, contingency(before[0], codes, shares), before[1], tops)
        before = codes, tops
    ax.set_xticks(range(len(ks)), map(str, ks))
    ax.set(xlabel="Number of clusters, k", ylabel="Share of rows in each cluster", yticks=[])
    ax.use_sticky_edges = False
    ax.margins(0.02)
    ax.invert_yaxis()
    ax.spines["left"].set_visible(False)
    kinds = [Patch(color=_MAIN, label="From a cluster's main source"), Patch(color=_OTHER, label="From elsewhere")]
    ax.legend(handles=kinds, loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)
    return ax


def _bands(ax: Axes, x: int, moved: np.ndarray, left_tops: np.ndarray, right_tops: np.ndarray) -> None:
    """`moved` is the share of rows that go from each cluster at x - 1 to each cluster at x."""
    across = x - 1 + _HALF_BAR + _ALONG * (1 - 2 * _HALF_BAR)
    left, right, outlines, colours = left_tops.copy(), right_tops.copy(), [], []
    for source in np.argsort(left_tops):
        for target in np.argsort(right_tops):
            if share := moved[source, target]:
                edge = left[source] + (right[target] - left[source]) * _EASED
                outlines.append(np.column_stack([np.r_[across, across[::-1]], np.r_[edge, edge[::-1] + share]]))
                colours.append(_MAIN if source == moved[:, target].argmax() else _OTHER)
                left[source] += share
                right[target] += share
    ax.add_collection(PolyCollection(outlines, facecolors=colours, linewidths=0))
