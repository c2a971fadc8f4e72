"""Values on the hexagonal grid of a self-organising map."""

from math import ceil
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from toolkit.core.display import heading, short_number
from toolkit.core.errors import listed
from toolkit.plot.style import BAND, COLOURS, SEQUENTIAL, WIDTH, axes, new_figure, styled, wrapped

_ANGLES = np.pi / 6 + np.arange(6) * np.pi / 3
_HEXAGON = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) / np.sqrt(3)  # of width 1
_MOST_PLANES = 24


@styled
def u_matrices(panels: dict[str, tuple[np.ndarray, np.ndarray]], ax: Axes | None = None) -> Figure:
    """Each panel is a title, with its cells and their places on the plane. All share one scale."""
    every = np.concatenate([cells.ravel() for cells, _ in panels.values()])
    # A few outlying rows would otherwise take the whole scale, and leave the rest of the map blank.
    limits = every.min(), np.quantile(every, 0.99)
    if ax is None:
        alt = f"U-matrix of {listed(map(str.lower, panels))}: light areas are clusters and dark ridges are borders"
        tall = _tallness(next(iter(panels.values()))[1])
        figure = new_figure(alt, min(2.5 * tall + 1, 5.5), WIDTH if len(panels) > 1 else 0.7 * WIDTH)
        figure.set_layout_engine("compressed")
        row = list(figure.subplots(1, len(panels), squeeze=False)[0])
    else:
        figure, row = cast(Figure, ax.figure), [ax]
    for panel, (title, (cells, places)) in zip(row, panels.items(), strict=True):
        drawn = _tiles(panel, places, 0.5, array=cells.ravel(), cmap="bone_r", clim=limits)
        panel.set_title(wrapped(title, 24, 2))
    label = "Distance between neighbouring units"
    bar = figure.colorbar(drawn, ax=row, label=label, extend="max", location="bottom", aspect=40, ticks=MaxNLocator(5))
    bar.outline.set(visible=False)
    return figure


@styled
def component_planes(planes: dict[Any, np.ndarray], positions: np.ndarray) -> Figure:
    names = list(planes)[:_MOST_PLANES]
    down = ceil(len(names) / 3)
    across = ceil(len(names) / down)
    alt = f"Where on the map each variable is high and low: {listed(map(heading, names), 8)}"
    figure = new_figure(alt, down * (min(1.5 * _tallness(positions), 2.2) + 0.85), WIDTH * max(across, 2) / 3)
    for position, name in enumerate(names, start=1):
        ax = figure.add_subplot(down, across, position)
        drawn = _tiles(ax, positions, 1, array=planes[name].ravel(), cmap=SEQUENTIAL)
        ax.set_title(
            wrapped(heading(name) if isinstance(name, str) else f"Column {name}", 19),
            size=9,
            weight="normal",
            loc="center",
        )
        bar = figure.colorbar(drawn, ax=ax, location="bottom", shrink=0.8, aspect=14, pad=0.03, ticks=MaxNLocator(2))
        bar.ax.xaxis.set_major_formatter(lambda value, _: short_number(float(f"{value:.3g}")))
        bar.outline.set(visible=False)
    if len(planes) > len(names):
        figure.suptitle(f"The first {len(names)} of {len(planes):,} variables")
    return figure


@styled
def hit_map(hits: np.ndarray, positions: np.ndarray, ax: Axes | None = None) -> Axes:
    alt = f"Rows at each unit of the map: {np.sum(hits == 0)} of {hits.size} units are empty"
    ax = axes(ax, alt, min(3.6 * _tallness(positions) + 0.6, 5.5), 0.8 * WIDTH)
    _tiles(ax, positions, np.sqrt(hits.ravel() / hits.max()), facecolors=COLOURS[0], linewidths=0)
    _tiles(ax, positions, 1, facecolors="none", edgecolors=BAND, linewidths=0.5)
    ax.set_title(f"Rows at each unit (a full cell is {hits.max():,})")
    return ax


def _tiles(ax: Axes, places: np.ndarray, width: float | np.ndarray, **style: Any) -> PolyCollection:
    corners = places.reshape(-1, 1, 2) + np.reshape(width, (-1, 1, 1)) * _HEXAGON
    # As an image, thousands of cells stay small in a page; edges in the face's colour hide the seams.
    tiles = PolyCollection(list(corners), **{"edgecolors": "face", "linewidths": 0.3, "rasterized": True, **style})
    ax.add_collection(tiles)
    ax.margins(0.01)
    ax.autoscale_view()
    ax.set_aspect("equal")
    ax.set_axis_off()
    return tiles


def _tallness(places: np.ndarray) -> float:
    return float((np.ptp(places[..., 1]) + 1) / (np.ptp(places[..., 0]) + 1))
