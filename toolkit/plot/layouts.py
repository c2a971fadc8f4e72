"""Rows on a plane: by multidimensional scaling, by their factor loadings, or by size and age."""

from numbers import Integral

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from toolkit.core.display import heading, short_number, text_width
from toolkit.core.errors import InputError
from toolkit.plot.style import COLOURS, INK, MUTED, axes, legend_below, series_style, shortened, styled, wrapped

_MOST_NAMED = 30  # rows that can carry their names
_MOST_GROUPS = 40


@styled
def layout_map(coordinates: pd.DataFrame, groups: pd.Series | None, stress: float, ax: Axes | None = None) -> Axes:
    codes, names = (np.zeros(len(coordinates)), [""]) if groups is None else pd.factorize(groups, sort=True)
    if len(names) > _MOST_GROUPS:
        raise InputError(f"labels has {len(names):,} different values, and a map can mark at most {_MOST_GROUPS}.")
    labels = [] if groups is None else [shortened(name, 60) for name in names]
    alt = f"Map of {len(coordinates):,} rows, similar ones close together; stress {stress:.1%}"
    ax = axes(ax, alt, height=4 + 0.2 * len(labels) * min(1, (8 + max(map(text_width, ["", *labels]))) / 36))
    flat = coordinates.shape[1] == 1
    points = np.column_stack([coordinates.to_numpy(), np.zeros(len(coordinates))])[:, :2]
    size = float(np.clip(6_000 / len(points), 5, 30))
    marks = []
    for code in range(len(names)):
        x, y = np.unique(points[codes == code], axis=0).T
        # A cluster's colour follows its number, which need not be its place among the labels.
        position = int(names[code]) - 1 if isinstance(names[code], Integral) else code
        label = labels[code] if labels else None
        marks.append(ax.scatter(x, y, s=size, lw=0, label=label, **series_style(position)))
    if groups is not None:
        title = None if groups.name is None else shortened(heading(groups.name), 60)
        legend_below(ax, marks, title=title, markerscale=(30 / size) ** 0.5)
    if len(points) <= _MOST_NAMED:
        _name_points(ax, points, coordinates.index)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set(xlabel="Dimension 1", ylabel="" if flat else "Dimension 2")
    dimensions = f" in {coordinates.shape[1]} dimensions" if coordinates.shape[1] > 2 else ""
    ax.set_title(f"Stress {stress:.1%}{dimensions}")
    if flat:
        ax.set_yticks([])
    return ax


def _name_points(ax: Axes, points: np.ndarray, names: pd.Index) -> None:
    """Each name goes above its point, or on the nearest free line. Rows at one place share a label."""
    inch = max(np.ptp(points[:, 0]) / 3, np.ptp(points[:, 1]) / 2) or 1  # in the data's units, at most
    taken: list[tuple[float, float, float]] = []  # in inches: each label's middle, height and half width
    for (x, y), rows in pd.Series(names.map(str)).groupby([points[:, 0], points[:, 1]]):
        text = shortened(", ".join(rows), 20)
        half = 0.04 * text_width(text)
        for rise in (0.1, -0.1, 0.26, -0.26):
            if all(abs(x / inch - u) > half + w or abs(y / inch + rise - v) > 0.15 for u, v, w in taken):
                taken.append((x / inch, y / inch + rise, half))
                ax.annotate(text, (x, y), (0, 72 * rise), textcoords="offset points", ha="center", va="center")
                break
    ax.margins(0.15, 0.12)


@styled
def shepard_diagram(pairs: pd.DataFrame, stress: float, diagonal: bool, ax: Axes | None = None) -> Axes:
    ax = axes(ax, f"Distances in the layout against the true ones; stress {stress:.1%}", height=3.8)
    few = len(pairs) < 100
    ax.scatter(pairs["measure"], pairs["layout"], s=24 if few else 6, alpha=0.9 if few else 0.4, color=COLOURS[0], lw=0)
    if diagonal:
        ax.axline((0, 0), slope=1, color=MUTED, linestyle="--", linewidth=1, label="No loss")
        legend_below(ax)
    ax.set(xlabel="Distance under the measure", ylabel="Distance in the layout", title=f"Stress {stress:.1%}")
    return ax


@styled
def loading_bands(loadings: pd.DataFrame, labels: np.ndarray, ax: Axes | None = None) -> Axes:
    """A band for each factor, with the rows along it by group. A bar's direction repeats its colour."""
    count, factors = loadings.shape
    ax = axes(ax, f"Loadings of {count:,} rows on {factors} factors, by group", height=min(1.9 + 0.7 * factors, 9))
    order = np.lexsort((-loadings.abs().max(axis=1).to_numpy(), labels))
    edges = np.arange(count + 1) - 0.5
    for position, values in enumerate(loadings.to_numpy()[order].T):
        base = -2.3 * position
        for part, colour in ((values.clip(min=0), COLOURS[0]), (values.clip(max=0), COLOURS[1])):
            ax.stairs(base + part, edges, baseline=base, fill=True, color=colour, rasterized=True)
        ax.axhline(base, color=MUTED, linewidth=0.5)
    sizes = np.bincount(labels)[1:]
    ends = np.cumsum(sizes) - 0.5
    for end in ends[:-1]:
        ax.axvline(end, color=INK, linewidth=0.7)
    ax.set_yticks(-2.3 * np.arange(factors), list(map(heading, loadings.columns)))
    if count <= _MOST_NAMED:
        ax.set_xticks(range(count), [shortened(name, 16) for name in loadings.index[order]], rotation=90)
    else:
        ax.set_xticks(ends - sizes / 2, list(map(str, range(1, len(sizes) + 1))))
    ax.set(xlim=edges[[0, -1]], xlabel="Rows, by group", title="Loadings: positive upwards, negative downwards")
    return ax


@styled
def market_plot(firms: pd.DataFrame, types: np.ndarray, ax: Axes | None = None) -> Axes:
    """`firms` has the columns market_value and firm_age; `types` names the type of each."""
    ax = axes(ax, "Synthetic firms by market value and age, marked by their planted type", height=4.2)
    for position, (name, members) in enumerate(firms.groupby(types)):
        points = members["market_value"], members["firm_age"]
        ax.scatter(*points, s=14, alpha=0.75, linewidths=0, label=name, **series_style(position))
    ax.set(xscale="log", xlabel="Market value (S$ million)", ylabel="Firm age (years)", title="Synthetic firms")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    legend_below(ax, title="Planted type", markerscale=1.5)
    return ax


@styled
def scaling_plot(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """`table` has a row for each column of the data, with the spread by which it is divided."""
    labels = [wrapped(heading(name), 26, 2) for name in table.index]
    ax = axes(ax, "The spread by which each column is divided, on a logarithmic scale", height=0.8 + 0.32 * len(table))
    ax.plot(table["spread"], range(len(table)), "o", color=COLOURS[0], markersize=6)
    ax.set_yticks(range(len(table)), labels)
    ax.set(xscale="log", xlabel="Spread, in the column's own units", ylim=(len(table) - 0.5, -0.5))
    ax.xaxis.set_major_formatter(lambda value, _: short_number(value))
    ax.xaxis.set_minor_formatter("")
    if table["spread"].max() < 10 * table["spread"].min():
        ax.set(xscale="linear", xlim=(0, 1.1 * table["spread"].max()))
    ax.grid(axis="y")
    return ax
