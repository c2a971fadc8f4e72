"""The gap between actual and predicted seats in each cluster."""

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from toolkit.core.display import number, p_value
from toolkit.core.errors import InputError
from toolkit.plot.style import INK, MUTED, axes, series_style, styled

_STRIPE = "#F3F5F7"
_GAP_COLUMN, _P_COLUMN = 44, 92  # points from the right edge of the axes to the right edge of each column of figures


@styled
def gap_plot(tables: dict[str, pd.DataFrame], ax: Axes | None = None, outcome: str = "seats") -> Axes:
    """Gaps with 95% intervals, a row for each cluster and a series for each table.

    `tables` maps a legend entry, such as "Partial model", to a table by cluster with the columns gap, low, high,
    p_adjusted and testable. The index labels the rows.
    """
    if not 1 <= len(tables) <= 2:
        raise InputError(f"gap_plot draws one or two tables, not {len(tables)}.")
    clusters = list(dict.fromkeys(name for table in tables.values() for name in table.index))
    labels = [cluster_label(name) for name in clusters]
    lines = max(label.count("\n") + 1 for label in labels)
    row_height = max(0.12 + 0.2 * len(tables), 0.12 + 0.16 * lines)
    ax = axes(ax, _description(tables, outcome), height=1.35 + row_height * len(clusters))

    offsets = [0.0] if len(tables) == 1 else [-0.2, 0.2]
    for position, (table, offset) in enumerate(zip(tables.values(), offsets, strict=True)):
        for name, row in table.iterrows():
            _draw_gap(ax, row, clusters.index(name) + offset, series_style(position))
    for stripe in range(0, len(clusters), 2):
        ax.axhspan(stripe - 0.5, stripe + 0.5, color=_STRIPE, linewidth=0, zorder=0)
    ax.axvline(0, color=INK, linewidth=0.8, zorder=1)

    ends = np.concatenate([table[["gap", "low", "high"]].to_numpy(dtype=float).ravel() for table in tables.values()])
    reach = 1.08 * max(np.abs(ends[np.isfinite(ends)]).max(initial=0), 0.01)
    ax.set(xlim=(-reach, reach), ylim=(len(clusters) - 0.5, -0.5))
    ax.set_xlabel(f"Actual minus predicted {outcome}, with 95% interval")
    ax.set_yticks(range(len(clusters)), labels)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], symmetric=True))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:+g}".replace("-", "−") if abs(x) > 1e-12 else "0"))
    for text, x, shift, align in (
        ("← fewer than predicted", 0.5, -5, "right"),
        ("more than predicted →", 0.5, 5, "left"),
        ("Gap", 1, _GAP_COLUMN, "right"),
        ("Adj. p", 1, _P_COLUMN, "right"),
    ):
        ax.annotate(text, (x, 1), (shift, 5), "axes fraction", "offset points", ha=align, color=MUTED, fontsize=8.5)
    _legend(ax, list(tables))
    return ax


def cluster_label(name: object) -> str:
    return fill(name if isinstance(name, str) else f"Cluster {name}", 28)


def _draw_gap(ax: Axes, row: pd.Series, y: float, style: dict[str, str]) -> None:
    found = bool(row["testable"] and row["p_adjusted"] < 0.05)
    colour = style["color"]
    if row["testable"]:
        ax.plot([row["low"], row["high"]], [y, y], color=colour, linewidth=2, solid_capstyle="round")
    face = colour if found else "white"
    ax.plot(row["gap"], y, style["marker"], mec=colour if row["testable"] else MUTED, mfc=face, ms=6.5, mew=1.4)
    gap = ("+" if row["gap"] >= 0.0005 else "") + number(float(row["gap"]), 3)
    for text, shift in ((gap, _GAP_COLUMN), (p_value(row["p_adjusted"]) if row["testable"] else "no test", _P_COLUMN)):
        ax.annotate(
            text,
            (1, y),
            (shift, 0),
            ("axes fraction", "data"),
            "offset points",
            ha="right",
            va="center",
            fontsize=9,
            color=INK if found else MUTED,
            fontweight="bold" if found else "normal",
        )


def _legend(ax: Axes, names: list[str]) -> None:
    series = [
        Line2D([], [], label=name, linewidth=2, mfc="white", ms=6.5, mew=1.4, **series_style(position))
        for position, name in enumerate(names)
    ]
    filled = Line2D([], [], color=INK, marker="o", ms=6.5, linestyle="", label="Filled: adjusted p below 0.05")
    handles = [*series, filled] if len(names) > 1 else [filled]
    # Long names need the whole width, which only a figure of our own can spare.
    if ax.figure.get_label() and len(ax.figure.axes) == 1:
        columns = len(handles) if sum(map(len, names)) <= 50 else 1
        ax.figure.legend(handles=handles, loc="outside lower center", ncols=columns, handletextpad=0.5)
    else:
        ax.legend(handles=handles, loc="lower center", bbox_to_anchor=(0.5, 1), borderaxespad=2, ncols=len(handles))


def _description(tables: dict[str, pd.DataFrame], outcome: str) -> str:
    sentences = [f"Actual minus predicted {outcome} in each cluster, with 95% intervals."]
    for name, table in tables.items():
        found = table.loc[table["p_adjusted"] < 0.05, "gap"]
        gaps = "; ".join(f"cluster {cluster}, {gap:+.2f}" for cluster, gap in found.items())
        sentences.append(f"{name}: significant for {gaps}." if gaps else f"{name}: none is significant.")
    return " ".join(sentences)
