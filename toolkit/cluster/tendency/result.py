"""Whether a table has clusters at all: its self-organising map and Hopkins' statistic, beside those of noise."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from toolkit.cluster.checks.cloud import Cloud, fit_cloud
from toolkit.cluster.checks.units import FEWEST_UNITS, most_units, one_row_each, unit_codes
from toolkit.cluster.tendency.hopkins import hopkins
from toolkit.cluster.tendency.som import Som, fit_som, u_matrix
from toolkit.core.errors import InputError
from toolkit.core.findings import Claim, Finding
from toolkit.core.kinds import is_constant
from toolkit.core.parallel import run_tasks
from toolkit.core.results import Result
from toolkit.core.rows import Data, Rows, as_frame
from toolkit.core.streams import stream
from toolkit.measures.catalogue import PRECOMPUTED
from toolkit.measures.options import Measure
from toolkit.measures.space import measure_space
from toolkit.measures.standardise import constant_note

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_DRAWS = 39  # of one cloud
_TWIN = "One cloud, no clusters"
_AGAINST = "Hopkins' statistic is {hopkins:.3f}, against {low:.3f} to {high:.3f} in {draws} draws of one cloud ({p:p})"

_CLUMPS = Claim(
    found=f"{_AGAINST}. So the rows leave more empty space than a cloud with the same column shapes and correlations.",
    not_found=f"{_AGAINST}. So it sees no more empty space than noise leaves, though it misses all but wide gaps.",
    not_testable="Hopkins' statistic is {hopkins:.3f}. On its own that proves little: 0/1 and skewed columns lift it "
    "above 0.5 in pure noise.",
)


@dataclass(frozen=True, eq=False, repr=False)
class Tendency(Result):
    """A self-organising map and Hopkins' statistic, beside those of one cloud with no clusters.

    Attributes
    ----------
    u_matrix, hits : array
        The distances between the map's neighbouring units, and the rows at each unit.
    planes : dict of array
        Each column's values across the map.
    hopkins : float
        Hopkins' statistic.
    p : float
        How often one cloud's is as high; NaN without a twin.
    beats_noise : bool or None
        Whether p is 0.05 or less; None without a twin.
    finding : Finding
        The same, with its figures.
    twin : Tendency or None
        The map of one draw of the cloud.
    table : DataFrame
        The statistic and the errors of both maps.
    """

    som: Som
    columns: pd.Index
    hopkins: float
    twin: "Tendency | None" = None
    null_hopkins: tuple[float, ...] = ()  # of each draw of the cloud
    notes: tuple[str, ...] = ()

    @property
    def u_matrix(self) -> np.ndarray:
        """(2 rows - 1, 2 columns - 1) distances between neighbouring units."""
        return u_matrix(self.som.codebook, self.som.positions)[0]

    @property
    def planes(self) -> dict[Any, np.ndarray]:
        """Each column's (rows, columns) values across the map."""
        return {name: self.som.codebook[..., j] for j, name in enumerate(self.columns)}

    @property
    def hits(self) -> np.ndarray:
        return self.som.hits

    @property
    def quantisation_error(self) -> float:
        return self.som.quantisation_error

    @property
    def topographic_error(self) -> float:
        return self.som.topographic_error

    @property
    def p(self) -> float:
        drawn = np.array(self.null_hopkins)
        return float((1 + np.sum(drawn >= self.hopkins)) / (1 + len(drawn))) if len(drawn) else np.nan

    @property
    def beats_noise(self) -> bool | None:
        return self.finding.found if self.finding.testable else None

    @cached_property
    def finding(self) -> Finding:
        if not (drawn := self.null_hopkins):
            return Finding(_CLUMPS, "not testable", {"hopkins": self.hopkins})
        figures = {"hopkins": self.hopkins, "p": self.p, "low": min(drawn), "high": max(drawn), "draws": len(drawn)}
        return Finding(_CLUMPS, "found" if self.p <= 0.05 else "not found", figures)

    def summary(self) -> str:
        rows, columns = self.hits.shape
        opening = f"A map of {rows} by {columns} units on {self.hits.sum():,} rows."
        return " ".join([opening, str(self.finding), *self.notes])

    @cached_property
    def table(self) -> pd.DataFrame:
        figures = {
            name: {
                "hopkins": each.hopkins,
                "quantisation_error": each.quantisation_error,
                "topographic_error": each.topographic_error,
                "empty_units": int(np.sum(each.hits == 0)),
            }
            for name, each in self._panels().items()
        }
        return pd.DataFrame.from_dict(figures, orient="index")

    def plot(self, ax: "Axes | None" = None) -> "Figure | Axes":
        """The U-matrix beside its twin, on one scale. Given axes, the U-matrix alone."""
        from toolkit.plot.som import u_matrices

        panels = self._panels() if ax is None else {"The data": self}
        figure = u_matrices(
            {name: u_matrix(each.som.codebook, each.som.positions) for name, each in panels.items()}, ax
        )
        return figure if ax is None else ax

    def plot_planes(self) -> "Figure":
        """One map for each column, which shows what sets the regions of the U-matrix apart."""
        from toolkit.plot.som import component_planes

        return component_planes(self.planes, self.som.positions)

    def plot_hits(self, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.som import hit_map

        return hit_map(self.hits, self.som.positions, ax)

    def _panels(self) -> dict[str, "Tendency"]:
        return {"The data": self} | ({_TWIN: self.twin} if self.twin else {})


def tendency(
    data: Data, *, groups: Any = None, measure: str | Measure = "euclidean", twin: bool = True, seed: int = 0
) -> Tendency:
    """Map the data, and set it beside one cloud with the same column shapes and correlations.

    Parameters
    ----------
    data : DataFrame or array
        Already on one scale.
    groups : Series or array, optional
        Each row's firm. Hopkins' statistic takes one row of each, so that neither seats nor years pass for clumps.
    measure : str or Measure, default "euclidean"
        Any other is turned into coordinates first.
    twin : bool, default True
        Whether to draw the cloud.
    seed : int, default 0
        For the cloud, and Hopkins' random points. The map of the data has no randomness.

    Returns
    -------
    Tendency

    Examples
    --------
    >>> import toolkit as tk
    >>> two_types = [[row % 2 * 10 + row / 60, row * 7 % 11 / 11] for row in range(60)]
    >>> tk.tendency(two_types).beats_noise
    True
    """
    frame = as_frame(data)
    space = measure_space(frame, measure)
    if is_constant(space.rows.values).all():
        raise InputError("All rows are the same, so there is nothing to map. Give rows that differ in something.")
    embedded = space.embedded()
    rows = _varying(embedded.rows)
    notes = (*embedded.notes, *constant_note(list(embedded.rows.columns.drop(rows.columns))))
    mapped = partial(Tendency, fit_som(rows), rows.columns)
    if space.measure.name == PRECOMPUTED:
        untwinned = ("There is no twin: a matrix of distances has no columns to draw a cloud from.",) if twin else ()
        return mapped(hopkins(embedded.rows.values, seed), notes=(*notes, *untwinned))
    units = unit_codes(data, groups)
    table = one_row_each(frame, units, most_units(space.measure), stream(seed, "tendency units"))
    if len(table) < FEWEST_UNITS or table.nunique().max() < 2:
        untwinned = ("There is no twin: there are too few firms or rows to draw a cloud from.",) if twin else ()
        return mapped(hopkins(embedded.rows.values, seed), notes=(*notes, *untwinned))
    if len(table) <= units.max():
        notes += (f"Hopkins' statistic is that of {len(table):,} firms or rows drawn at random.",)
    alone = mapped(_hopkins_of(table, space.measure, seed), notes=notes)
    if not twin:
        return alone
    try:
        return _with_twin(alone, fit_cloud(table, stream(seed, "cloud")), np.bincount(units), space.measure, seed)
    except InputError:
        return replace(alone, notes=(*notes, f"There is no twin: a cloud has rows on which {measure} is undefined."))


def _varying(rows: Rows) -> Rows:
    varying = ~is_constant(rows.values)
    return replace(rows, values=rows.values[:, varying], columns=rows.columns[varying])


def _hopkins_of(table: pd.DataFrame, measure: Measure, seed: int) -> float:
    return hopkins(measure_space(table, measure).rough_coordinates(), seed)


def _drawn_hopkins(cloud: Cloud, measure: Measure, seed: int, draw: int) -> float:
    return _hopkins_of(cloud.draw(stream(seed, "twin", draw)), measure, seed)


def _with_twin(alone: Tendency, cloud: Cloud, unit_sizes: np.ndarray, measure: Measure, seed: int) -> Tendency:
    drawn = tuple(run_tasks(_drawn_hopkins, [(cloud, measure, seed, draw) for draw in range(_DRAWS)], "Hopkins"))
    # The twin has a point for each unit, with that unit's rows, since fewer or lighter points draw other ridges.
    tables = [cloud.draw(stream(seed, "twin", draw)) for draw in range(ceil(len(unit_sizes) / cloud.rows))]
    rows = measure_space(pd.concat(tables, ignore_index=True).head(len(unit_sizes)), measure).embedded().rows
    rows = _varying(replace(rows, weights=np.bincount(rows.inverse, unit_sizes)))
    # It takes the same grid too, on which the distance between neighbours depends.
    twin = Tendency(fit_som(rows, alone.som.positions.shape[:2]), rows.columns, drawn[0])
    return replace(alone, twin=twin, null_hopkins=drawn)
