"""Four plain plots for the lessons' small examples."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from toolkit.core.display import heading, number
from toolkit.core.errors import listed
from toolkit.plot.style import COLOURS, INK, LINES, WIDTH, axes, legend_below, new_figure, series_style, styled, wrapped


@styled
def scatter(points: pd.DataFrame, labellings: Mapping[str, Any]) -> Figure:
    """The first two columns of `points`, in a titled panel for each labelling."""
    alt = f"{len(points):,} points, marked by cluster: {listed(labellings)}"
    x, y = points.to_numpy(dtype=float).T[:2]
    figure = new_figure(alt, height=min(3.2, 0.8 + (WIDTH - 0.6) / len(labellings) * np.ptp(y) / np.ptp(x)))
    panels = figure.subplots(1, len(labellings), sharex=True, sharey=True, squeeze=False)[0]
    size = float(np.clip(4_000 / len(points), 4, 30))
    for ax, (title, labels) in zip(panels, labellings.items(), strict=True):
        codes = pd.factorize(np.asarray(labels), sort=True)[0]
        for code in range(codes.max() + 1):
            ax.scatter(x[codes == code], y[codes == code], s=size, lw=0, **series_style(code))
        ax.set(title=title, xlabel=points.columns[0], aspect="equal")
    panels[0].set_ylabel(points.columns[1])
    return figure


@styled
def bars(values: pd.Series) -> Axes:
    """A labelled bar for each value. The series' name labels the axis."""
    name = heading(values.name)
    labels = [wrapped(label, 26) for label in values.index]
    pitch = 0.12 + 0.15 * max(label.count("\n") + 1 for label in labels)
    ax = axes(None, f"{name}; the largest is that of {values.idxmax()}", height=0.8 + pitch * len(values))
    drawn = ax.barh(range(len(values)), values, color=COLOURS[0])
    ax.bar_label(drawn, [number(value, 1) for value in values], padding=3)
    ax.set_yticks(range(len(values)), labels)
    ax.set(xlabel=wrapped(name, 40), ylim=(len(values) - 0.5, -0.5))
    ax.margins(x=0.15)
    ax.tick_params(axis="y", length=0)
    return ax


@styled
def curves(table: pd.DataFrame, ylabel: str) -> Axes:
    """A line for each column, against the index, whose name labels the axis."""
    xlabel = heading(table.index.name)
    ax = axes(None, f"{ylabel} against {xlabel}, for {listed(table.columns)}", height=3.3)
    for position, (name, values) in enumerate(table.items()):
        line = LINES[position % len(LINES)]
        ax.plot(table.index, values, label=str(name), linestyle=line, **series_style(position))
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.xaxis.set_major_locator(MaxNLocator(integer=pd.api.types.is_integer_dtype(table.index)))
    ax.grid(axis="y")
    if table.shape[1] > 1:
        legend_below(ax)
    return ax


@styled
def histogram(values: pd.Series, counting: str, marks: Mapping[str, float]) -> Axes:
    """The spread of `values`, with a named line at each of `marks`. `counting` says what one value stands for."""
    name = heading(values.name)
    ax = axes(None, f"{name} of {len(values):,} {counting}, beside {listed(marks)}", height=2.8)
    low, high = min(values.min(), *marks.values()), max(values.max(), *marks.values())
    slack = max(0.02 * (high - low), 1e-3 * abs(high), 1e-9)
    ax.hist(values, bins=30, range=(low - slack, high + slack), color=COLOURS[4])
    for position, (label, value) in enumerate(marks.items()):
        ax.axvline(value, color=INK, linestyle=LINES[(position + 1) % len(LINES)], label=label)
    ax.set(xlabel=name, ylabel=heading(counting))
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    legend_below(ax)
    return ax
