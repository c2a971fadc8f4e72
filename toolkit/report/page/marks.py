"""Tables whose cells show their number as a colour or an interval. They wrap on a phone, where a figure cannot."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from markupsafe import Markup

from toolkit.core.display import text_width
from toolkit.core.grid import Grid
from toolkit.plot.palette import cluster_colour

# The three outcomes of a test; a gap that only offsets another; and, with no test, a bar from zero.
Mark = Literal["found", "open", "untested", "offset", "bar"]

_MOST_NAMED, _LONGEST = 6, 60  # clusters, and characters of each, whose names fit over their columns


def named(titles: Mapping[int, str], cluster: int) -> Markup:
    """A cluster's number on its colour, and its name."""
    return Markup("{} <span>{}</span>").format(chip(cluster), titles[cluster])


def chip(cluster: int) -> Markup:
    return Markup('<b class="chip" style="--c:{}">{}</b>').format(cluster_colour(cluster), cluster)


def shaded(text: str, strength: float) -> Markup:
    """Text on red, for a `strength` up to 1, or on blue, down to -1."""
    level = round(100 * float(np.clip(np.nan_to_num(strength), -1, 1)))
    side = "up" if level > 0 else "down"
    return Markup('<span class="shade {}" style="--s:{}%">{}</span>').format(side, abs(level), text)


def interval(text: str, ends: Sequence[float], reach: float, cluster: int, kind: Mark, remark: str = "") -> Markup:
    """A number over a line from -`reach` to `reach`. `ends` are the estimate and its interval, if it has one."""
    value, low, high = (np.clip(50 + 46 * end / reach, 0, 100) for end in ends)
    whisker = "" if np.isnan(low + high) else f";--l:{low:.0f}%;--h:{high:.0f}%"
    mark = f'<i class="{kind}" style="--c:{cluster_colour(cluster)};--v:{value:.0f}%{whisker}"></i>'
    shown = Markup("<strong>{}</strong>" if kind == "found" else "{}").format(text)
    if not np.isnan(value):
        shown += Markup(mark)
    return shown + Markup("<small>{}</small>").format(remark) if remark else shown


def reach_of(*values: Any, least: float = 0.01) -> float:
    """The half-width of a scale that holds all of these."""
    sizes = np.abs(np.concatenate([np.asarray(part, dtype=float).ravel() for part in values]))
    return float(sizes[np.isfinite(sizes)].max(initial=least))


def by_cluster(cells: pd.DataFrame, names: Mapping[int, str]) -> Markup:
    """A table with a row for each cluster, which is named there."""
    return _table(cells, [named(names, cluster) for cluster in cells.index], ["Cluster", *cells.columns], "marks")


def across_clusters(
    cells: pd.DataFrame, names: Mapping[int, str], over: str, labels: Sequence[str] | None = None, key: bool = True
) -> Markup:
    """A table with a column for each cluster. Where their names do not fit the headings, a `key` gives them.

    `labels` stand in for the index, which cannot hold Markup.
    """
    headings = [named(names, cluster) for cluster in cells.columns]
    fit = len(headings) <= _MOST_NAMED and all(text_width(names[cluster]) <= _LONGEST for cluster in cells.columns)
    kind = "marks across" if fit else "marks across many"
    table = _table(cells, list(map(str, cells.index)) if labels is None else labels, [over, *headings], kind)
    entries = Markup().join(map(Markup("<li>{}</li>").format, headings))
    return table + Markup('<ul class="key">{}</ul>').format(entries) if key else table


def _table(cells: pd.DataFrame, labels: Sequence[str], headings: Sequence[str], kind: str) -> Markup:
    rows = [[label, *row] for label, row in zip(labels, cells.to_numpy(dtype=object), strict=True)]
    return Grid([(heading,) for heading in headings], rows, 1, [True] + [False] * cells.shape[1]).html(kind)


def cell_table(cell: Callable[..., str], *frames: pd.DataFrame) -> pd.DataFrame:
    """`cell` of each place in frames of one shape. Left to itself, pandas would turn the Markup into plain text."""
    cells = np.frompyfunc(cell, len(frames), 1)(*(frame.to_numpy(dtype=object) for frame in frames))
    return pd.DataFrame(cells, frames[0].index, frames[0].columns, dtype=object)
