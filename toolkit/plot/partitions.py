"""A sweep's partitions: the tree, the flow of rows as k grows, and each row's silhouette."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch

from toolkit.core.labels import contingency
from toolkit.plot.style import COLOURS, INK, MUTED, axes, legend_below, series_style, shortened, styled

_LEAVES = 28  # more than this cannot be labelled
_HALF_BAR = 0.17  # of the step from one k to the next
_SPACE = 0.025  # between clusters, as a share of all rows
_MAIN, _OTHER = to_rgba(COLOURS[4], 0.35), to_rgba(COLOURS[3], 0.85)
_ALONG = np.linspace(0, 1, 24)
_EASED = _ALONG**2 * (3 - 2 * _ALONG)
_MOST_STEPS = 400  # in the outline of one cluster


@styled
def dendrogram(
    tree: np.ndarray, clusters: np.ndarray, weights: np.ndarray, names: pd.Index, ax: Axes | None = None
) -> Axes:
    """`tree` is SciPy's linkage matrix. Each of its leaves has a cluster numbered from 1, a weight and a name."""
    n, k = len(weights), int(clusters.max())
    parts, heights = tree[:, :2].astype(int), np.concatenate([np.zeros(n), tree[:, 2]])
    rows, cluster = [*weights], [*clusters]
    for a, b in parts:
        rows.append(rows[a] + rows[b])
        cluster.append(cluster[a] if cluster[a] == cluster[b] else 0)
    first_drawn = 2 * n - min(n, max(_LEAVES, k))  # the nodes before this are leaves, or are drawn as leaves

    leaves, waiting = [], [2 * n - 2]
    while waiting:
        if (node := waiting.pop()) < first_drawn:
            leaves.append(node)
        else:
            waiting += sorted(parts[node - n], key=rows.__getitem__)
    place = {leaf: (float(x), 0.0) for x, leaf in enumerate(leaves)}
    lines, colours = [], []
    for node in range(first_drawn, 2 * n - 1):
        middle = (sum(place[part][0] for part in parts[node - n]) / 2, heights[node])
        place[node] = middle
        for part in parts[node - n]:
            corner = place[part][0], middle[1]
            lines += [[place[part], corner], [corner, middle]]
            colours += [_colour(cluster[part]), _colour(cluster[node])]

    ax = axes(ax, f"Dendrogram of {weights.sum():,.0f} rows, cut into {k} clusters", height=4.0)
    ax.add_collection(LineCollection(lines, colors=colours, linewidths=1.4))
    if k > 1:
        level = (heights[2 * n - k] + heights[2 * n - k - 1]) / 2
        ax.axhline(level, color=INK, linestyle="--", linewidth=0.9, label=f"Cut at k = {k}")
        for number in range(1, k + 1):
            x = place[max(node for node in place if cluster[node] == number)][0]
            box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": _colour(number)}
            ax.text(x, level, str(number), ha="center", va="center", bbox=box)
        legend_below(ax)
    whole = first_drawn == n
    labels = [_name(names[leaf], rows[leaf]) if whole else f"{rows[leaf]:,.0f}" for leaf in leaves]
    ax.set_xticks(range(len(leaves)), labels, rotation=90 if max(map(len, labels)) * len(labels) > 44 else 0)
    ax.set(xlabel="Row" if whole else "Rows in each branch", ylabel="Height of merge")
    ax.set(xlim=(-0.7, len(leaves) - 0.3), ylim=(0, 1.04 * heights[-1] or 1))
    return ax


def _colour(cluster: int) -> str:
    return str(series_style(cluster - 1)["color"]) if cluster else MUTED


def _name(label: object, rows: float) -> str:
    text = shortened(label, 20)
    return text if rows == 1 else f"{text} (×{rows:,.0f})"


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
        for code in np.flatnonzero(sizes >= 0.04):
            ax.text(x, tops[code] + sizes[code] / 2, str(code + 1), ha="center", va="center_baseline")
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
    legend_below(ax, kinds)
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


@styled
def silhouette_profile(widths: np.ndarray, clusters: np.ndarray, weights: np.ndarray, ax: Axes | None = None) -> Axes:
    """Each distinct row has a width, a cluster numbered from 1, and a weight, which is its thickness."""
    numbers, mean = np.unique(clusters), np.average(widths, weights=weights)
    negative = weights[widths < 0].sum() / weights.sum()
    alt = f"Silhouette widths in {len(numbers)} clusters: the average is {mean:.2f}, and {negative:.0%} are negative"
    ax = axes(ax, alt, height=max(3.4, 0.3 * len(numbers) + 1))
    # The space between clusters leaves room for the label of a tiny one.
    space, top, ticks, labels = weights.sum() * min(0.06, 1 / len(numbers)), 0.0, [], []
    for number in numbers:
        rows = np.flatnonzero(clusters == number)
        rows = rows[np.argsort(-widths[rows])]
        ends = top + np.cumsum(weights[rows])
        shown = np.unique(np.linspace(0, len(rows) - 1, _MOST_STEPS).round().astype(int))
        colour = series_style(number - 1)["color"]
        ax.stairs(widths[rows][shown], [top, *ends[shown]], orientation="horizontal", fill=True, color=colour)
        ticks.append((top + ends[-1]) / 2)
        labels.append(f"{number} ({ends[-1] - top:,.0f})")
        top = ends[-1] + space
    ax.axvline(0, color=MUTED, linewidth=0.8)
    ax.axvline(mean, color=INK, linestyle="--", linewidth=1, label=f"Average: {mean:.2f}")
    ax.set_yticks(ticks, labels)
    ax.set(xlabel="Silhouette width", ylabel="Cluster (rows)", ylim=(top - space / 2, -space / 2))
    ax.set_xlim(min(0, widths.min()) - 0.03, 1)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    legend_below(ax)
    return ax
