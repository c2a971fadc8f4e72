"""The top of a tree, with its cut."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from toolkit.plot.style import INK, MUTED, axes, series_style, styled

_LEAVES = 36  # more than this cannot be labelled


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
            ax.text(x, level, str(number), ha="center", va="center", size=8, bbox=box)
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    whole = first_drawn == n
    labels = [_name(names[leaf], rows[leaf]) if whole else f"{rows[leaf]:,.0f}" for leaf in leaves]
    ax.set_xticks(range(len(leaves)), labels, rotation=90 if max(map(len, labels)) * len(labels) > 70 else 0, size=8)
    ax.set(xlabel="Row" if whole else "Rows in each branch", ylabel="Height of merge")
    ax.set(xlim=(-0.7, len(leaves) - 0.3), ylim=(0, 1.04 * heights[-1] or 1))
    return ax


def _colour(cluster: int) -> str:
    return str(series_style(cluster - 1)["color"]) if cluster else MUTED


def _name(label: object, rows: float) -> str:
    text = str(label) if len(str(label)) <= 20 else f"{str(label)[:19]}…"
    return text if rows == 1 else f"{text} (×{rows:,.0f})"
