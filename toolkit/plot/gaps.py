"""The gap between actual and predicted seats in each cluster, and the placebos that check it."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from toolkit.core.display import p_clause, signed
from toolkit.core.errors import InputError
from toolkit.plot.checks import outcome_marks
from toolkit.plot.forest import Forest
from toolkit.plot.style import BAND, COLOURS, INK, MUTED, axes, legend_below, line_count, series_style, styled, wrapped


@styled
def gap_plot(tables: dict[str, pd.DataFrame], ax: Axes | None = None, outcome: str = "seats") -> Axes:
    """Gaps with 95% intervals, a block for each cluster and a row in it for each table.

    `tables` maps a name, such as "Partial model", to a table by cluster with the columns gap, low, high, p_adjusted
    and testable. The index labels the blocks.
    """
    if not 1 <= len(tables) <= 2:
        raise InputError(f"gap_plot draws one or two tables, not {len(tables)}.")
    clusters = list(dict.fromkeys(name for table in tables.values() for name in table.index))
    reach = max(table[["gap", "low", "high"]].abs().max(axis=None) for table in tables.values())
    names = list(tables) if len(tables) > 1 else [""]
    forest = Forest(ax, _description(tables, outcome), list(map(cluster_label, clusters)), names, notes=19, below=0.35)
    forest.scale(-reach, reach, f"Actual minus predicted {outcome}, with 95% interval")
    for position, table in enumerate(tables.values()):
        rows, colour = forest.rows[[clusters.index(name) for name in table.index], position], COLOURS[position]
        forest.ax.hlines(rows, table["low"], table["high"], color=colour, linewidth=1.8)
        outcomes = mark_outcomes(forest.ax, table["gap"], rows, table, colour)
        for y, gap, p, kind in zip(rows, table["gap"], table["p_adjusted"], outcomes, strict=True):
            forest.note(y, "not testable" if kind == 2 else f"{signed(gap, 3)}, {p_clause(p)}", strong=kind == 0)
    outcome_legend(forest.ax, "p is adjusted")
    return forest.ax


@styled
def period_plot(table: pd.DataFrame, outcome: str, ax: Axes | None = None) -> Axes:
    """`table` is by period and cluster. Each cluster has a strip under its name, and a scale of its own."""
    periods, strips = table.index.unique(0), list(table.groupby(level="cluster", sort=False))
    titles = [wrapped(cluster_label(name), 56) for name, _ in strips]
    edges = np.cumsum([0, *(line_count(title) + 4.6 for title in titles)])  # in lines
    ax = axes(ax, f"Actual minus predicted {outcome} in each cluster, period by period", 0.9 + 0.16 * edges[-1])
    ticks: dict[float, str] = {}
    for position, ((_, rows), title) in enumerate(zip(strips, titles, strict=True)):
        reach, zero = max(rows[["gap", "low", "high"]].abs().max(axis=None), 0.01), edges[position + 1] - 2.3
        gap, low, high = (zero - 2 * rows[column].to_numpy() / reach for column in ("gap", "low", "high"))
        x, colour = periods.get_indexer(rows.index.get_level_values(0)), COLOURS[0]
        ax.text(0, edges[position], title, transform=ax.get_yaxis_transform(), va="top", weight="bold", in_layout=False)
        ax.axhline(zero, color=MUTED, linewidth=0.8)
        ax.vlines(x, low, high, color=colour, linewidth=1.2)
        mark_outcomes(ax, x, gap, rows, colour)
        ticks |= {zero - 1.6: signed(0.8 * reach), zero: "0", zero + 1.6: signed(-0.8 * reach)}
    shown = np.arange(len(periods))[:: 1 + sum(len(str(period)) + 2 for period in periods) // 55]
    ax.set_xticks(shown, map(str, periods[shown]))
    ax.set_yticks(list(ticks), ticks.values())
    ax.set(xlim=(-0.5, len(periods) - 0.5), ylim=(edges[-1], 0))
    ax.set_xlabel(wrapped(f"Actual minus predicted {outcome}, with 95% interval", 60))
    ax.spines["left"].set_visible(False)
    outcome_legend(ax)
    return ax


def mark_outcomes(ax: Axes, x: pd.Series | np.ndarray, y: np.ndarray, table: pd.DataFrame, colour: str) -> np.ndarray:
    """Mark each row's gap as found (0), not found (1) or not testable (2), and return those numbers."""
    outcomes = np.where(table["testable"], np.where(table["p_adjusted"] < 0.05, 0, 1), 2)
    for outcome, mark in enumerate(outcome_marks(colour)):
        ax.plot(x[outcomes == outcome], y[outcomes == outcome], **mark)
    return outcomes


def outcome_legend(ax: Axes, remark: str = "") -> None:
    handles = [Line2D([], [], **mark) for mark in outcome_marks(INK)]
    legend_below(ax, [*handles, Line2D([], [], linestyle="", label=remark)] if remark else handles, handlelength=0.8)


def cluster_label(name: object) -> str:
    return name if isinstance(name, str) else f"Cluster {name}"


@styled
def placebo_plot(by_cluster: pd.DataFrame, level: float, ax: Axes | None = None) -> Axes:
    """`by_cluster` has the columns gap_test, t_test and draws, by placebo and cluster."""
    clusters = by_cluster.index.unique("cluster")
    labels = [wrapped(cluster_label(name), 24) for name in clusters]
    alt = f"False-alarm rates of the gap test and of a plain t-test in each cluster, against the intended {level:.0%}"
    ax = axes(ax, alt, height=1.4 + (0.2 + 0.14 * max(map(line_count, labels))) * len(clusters))
    chance = 1.96 * np.sqrt(level * (1 - level) / max(by_cluster["draws"].max(), 1))
    for position, (kind, rates) in enumerate(by_cluster.groupby("placebo")):
        rows = np.arange(len(clusters)) + 0.3 * position - 0.15
        style = series_style(position)
        style.update(linestyle="", markersize=6, clip_on=False)
        ax.plot(rates["gap_test"].to_numpy(), rows, label=f"Gap test, placebo {kind}", **style)
        ax.plot(rates["t_test"].to_numpy(), rows, label=f"Plain t-test, placebo {kind}", mfc="white", **style)
    ax.axvspan(max(level - chance, 0), level + chance, color=BAND, linewidth=0, label=f"{level:.0%}, within chance")
    ax.axvline(level, color=INK, linewidth=0.8, zorder=1.5)
    for row in np.flatnonzero(by_cluster["draws"].groupby("cluster").sum()[clusters] == 0):
        ax.annotate("not testable", (0, row), (4, 0), textcoords="offset points", va="center", color=MUTED)
    ax.tick_params(axis="y", length=0, pad=7)
    ax.set(xlabel="Shuffles in which the test finds a gap", xlim=(0, None), ylim=(len(clusters) - 0.5, -0.5))
    ax.set_yticks(range(len(clusters)), labels)
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    legend_below(ax)
    return ax


def _description(tables: dict[str, pd.DataFrame], outcome: str) -> str:
    sentences = [f"Actual minus predicted {outcome} in each cluster, with 95% intervals."]
    for name, table in tables.items():
        found = table.loc[table["p_adjusted"] < 0.05, "gap"]
        gaps = "; ".join(f"{cluster_label(cluster)}, {signed(gap)}" for cluster, gap in found.items())
        none = "none is significant" if table["testable"].any() else "none is testable"
        sentences.append(f"{name}: significant for {gaps}." if gaps else f"{name}: {none}.")
    return " ".join(sentences)
