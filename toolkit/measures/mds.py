"""Multidimensional scaling: coordinates from the distances of any measure."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

from toolkit.core.display import counted
from toolkit.core.errors import InputError, check_choice
from toolkit.core.parallel import single_threaded_blas
from toolkit.core.results import Result
from toolkit.core.rows import Data, aligned
from toolkit.measures.coordinates import even_sample, principal_axes
from toolkit.measures.options import Measure
from toolkit.measures.space import Space, measure_space

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_NONMETRIC = 3_000  # distinct rows: each step visits every pair
_MOST_STEPS = 500
_SETTLED = 1e-8  # a fall in stress below this ends the search
_SHOWN = 60  # rows whose pairs go in the Shepard diagram


@dataclass(frozen=True, eq=False, repr=False)
class Embedding(Result):
    """Coordinates whose distances follow a measure.

    Attributes
    ----------
    coordinates : DataFrame
        Rows by dimensions, the widest first.
    stress : float
        What is lost: 0 if nothing.
    table : DataFrame
        The spread along each dimension.
    pairs : DataFrame
        For some pairs of rows, their distance under the measure and in the layout.
    """

    method: str
    coordinates: pd.DataFrame
    stress: float
    pairs: pd.DataFrame
    notes: tuple[str, ...]

    def summary(self) -> str:
        poor = ("That is a poor fit: add dimensions before relying on it.",) if self.stress > 0.2 else ()
        return " ".join([*self.notes, *poor])

    @cached_property
    def table(self) -> pd.DataFrame:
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
) -> Embedding:
    """Lay the rows out so that their distances follow a measure: multidimensional scaling.

    Parameters
    ----------
    data : DataFrame or array
        A row for each thing to compare.
    measure : str or Measure, default "euclidean"
        A name in `tk.measure_table`, or a `tk.measure`.
    dimensions : int or None, default 2
        None takes as many as the clustering functions would.
    method : {"classical", "nonmetric"}
        Whether to keep the distances' sizes, or only their order.

    Returns
    -------
    Embedding

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.mds([[0, 0], [3, 4], [6, 8]], dimensions=1).coordinates["dimension_1"].abs().round().tolist()
    [5.0, 0.0, 5.0]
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
    return Embedding(method, table, stress, pd.DataFrame(pairs), notes)


def _nonmetric_note(space: Space, points: np.ndarray, stress: float, settled: bool) -> str:
    note = (
        f"Non-metric scaling in {counted(points.shape[1], 'dimension')} keeps the order of the "
        f"{space.measure} distances with a stress of {stress:.1%}."
    )
    if not settled:
        note += f" It was still improving after {_MOST_STEPS} steps."
    fitted, target = pdist(points), squareform(space.unsquared_distances(), checks=False)
    if np.mean(fitted < 0.01 * fitted.max()) > 0.1 + np.mean(target < 0.01 * target.max()):
        note += " Whole groups have collapsed to points, which flatters the stress; classical scaling would not."
    return note


def nonmetric_layout(distances: np.ndarray, weights: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, float, bool]:
    """Coordinates whose distances keep the order of `distances`, Kruskal's stress-1, and whether it settled.

    The search is by majorisation (SMACOF). Equal distances are kept equal: letting them part would hide most of the
    loss on 0/1 data, where nearly all tie.
    """
    from scipy.optimize import isotonic_regression

    target = squareform(distances, checks=False)
    pairs = squareform(np.outer(weights, weights), checks=False)
    rank = np.unique(np.round(target / target.max(), 12), return_inverse=True)[1]
    tied, size = np.bincount(rank, pairs), np.sum(pairs * target**2)
    points, stress = start, np.inf
    with single_threaded_blas():
        for step in range(_MOST_STEPS + 1):
            fitted = pdist(points)
            wanted = isotonic_regression(np.bincount(rank, pairs * fitted) / tied, weights=tied).x[rank]
            before, stress = stress, float(np.sqrt(pairs @ (fitted - wanted) ** 2 / (pairs @ fitted**2)))
            if (settled := before - stress < _SETTLED) or step == _MOST_STEPS:
                break
            wanted *= np.sqrt(size / (pairs @ wanted**2))  # or the layout would shrink to a point
            pulls = squareform(np.divide(wanted, fitted, out=np.zeros_like(fitted), where=fitted > 0))
            points = ((pulls @ weights)[:, None] * points - pulls @ (weights[:, None] * points)) / weights.sum()
        return points @ principal_axes(points, weights)[1], stress, settled
