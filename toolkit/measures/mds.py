"""Multidimensional scaling: coordinates from the distances of any measure."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

from toolkit.core.display import counted
from toolkit.core.errors import InputError, check_choice
from toolkit.core.results import Result
from toolkit.core.rows import Data, aligned
from toolkit.measures.classical import even_sample
from toolkit.measures.nonmetric import MOST_STEPS, nonmetric_layout
from toolkit.measures.options import Measure
from toolkit.measures.space import Space, measure_space

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_NONMETRIC = 3_000  # distinct rows: each step visits every pair
_SHOWN = 60  # rows whose pairs go in the Shepard diagram


@dataclass(frozen=True, eq=False, repr=False)
class Layout(Result):
    method: str
    coordinates: pd.DataFrame  # (rows, dimensions), the widest first
    stress: float  # 0 if nothing is lost
    pairs: pd.DataFrame  # for some pairs of rows: their distance under the measure, and in the layout
    notes: tuple[str, ...]

    def summary(self) -> str:
        poor = ("That is a poor fit: add dimensions before relying on it.",) if self.stress > 0.2 else ()
        return " ".join([*self.notes, *poor])

    def overview(self) -> pd.DataFrame:
        squares = (self.coordinates**2).mean()
        return pd.DataFrame({"spread": np.sqrt(squares), "share_of_the_layout": squares / squares.sum()})

    def plot(self, labels: Any = None, ax: "Axes | None" = None) -> "Axes":
        """The rows on the first two dimensions, marked by `labels` if given."""
        from toolkit.plot.layouts import layout_map

        groups = None if labels is None else aligned(labels, self.coordinates.index, "labels")
        return layout_map(self.coordinates, groups, self.stress, ax)

    def plot_fit(self, ax: "Axes | None" = None) -> "Axes":
        """Shepard's diagram: distances in the layout against those under the measure."""
        from toolkit.plot.layouts import shepard_diagram

        return shepard_diagram(self.pairs, self.stress, self.method == "classical", ax)


def mds(
    data: Data,
    measure: str | Measure = "euclidean",
    *,
    dimensions: int | None = 2,
    method: Literal["classical", "nonmetric"] = "classical",
) -> Layout:
    """Lay the rows out so that their distances follow `measure`: in size ("classical"), or only in order.

    `dimensions=None` takes as many as the clustering functions would.
    """
    check_choice("method of scaling", method, ("classical", "nonmetric"))
    space = measure_space(data, measure)
    rows = space.rows
    if method == "nonmetric" and len(rows.values) > MOST_NONMETRIC:
        raise InputError(
            f"Non-metric scaling takes at most {MOST_NONMETRIC:,} distinct rows, not {len(rows.values):,}. "
            "Use method='classical', or a sample."
        )
    already_coordinates = dimensions is None and (space.is_euclidean or space.measure.name == "squared_euclidean")
    classical = space.embedded(len(rows.columns) if already_coordinates else dimensions)
    points, stress, notes = classical.rows.values, classical.stress, classical.notes
    if method == "nonmetric":
        points, stress, settled = nonmetric_layout(space.unsquared_distances(), rows.weights, points)
        notes = (*space.notes, _nonmetric_note(space, points, stress, settled))
    if dimensions is not None and points.shape[1] < dimensions:
        notes = (f"The distances fill only {points.shape[1]} of the {dimensions} dimensions asked for.", *notes)
    shown = even_sample(rows.weights, _SHOWN)[0]
    pairs = {"measure": squareform(space.unsquared_distances(shown), checks=False), "layout": pdist(points[shown])}
    names = classical.rows.columns[: points.shape[1]]
    table = pd.DataFrame(points[rows.inverse], index=rows.index, columns=names)
    return Layout(method, table, stress, pd.DataFrame(pairs), notes)


def _nonmetric_note(space: Space, points: np.ndarray, stress: float, settled: bool) -> str:
    note = (
        f"Non-metric scaling in {counted(points.shape[1], 'dimension')} keeps the order of the "
        f"{space.measure} distances with a stress of {stress:.1%}."
    )
    if not settled:
        note += f" It was still improving after {MOST_STEPS} steps."
    fitted, target = pdist(points), squareform(space.unsquared_distances(), checks=False)
    if np.mean(fitted < 0.01 * fitted.max()) > 0.1 + np.mean(target < 0.01 * target.max()):
        note += " Whole groups have collapsed to points, which flatters the stress; classical scaling would not."
    return note
