"""The silhouette profile: how well each row sits in its cluster."""

import numpy as np
from matplotlib.axes import Axes

from toolkit.plot.style import INK, MUTED, axes, series_style, styled

_MOST_STEPS = 400  # in the outline of one cluster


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
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0)
    return ax
