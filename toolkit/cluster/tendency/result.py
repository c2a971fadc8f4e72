"""Whether a table has clusters at all: its self-organising map and Hopkins' statistic, beside those of noise."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from toolkit.cluster.checks.units import shuffled_columns, unit_codes
from toolkit.cluster.tendency.hopkins import hopkins
from toolkit.cluster.tendency.som import Som, fit_som, u_matrix
from toolkit.core.errors import InputError
from toolkit.core.findings import Claim, Finding, Outcome
from toolkit.core.kinds import is_constant
from toolkit.core.results import Result
from toolkit.core.rows import Data, Rows, as_frame, unique_rows
from toolkit.core.streams import stream
from toolkit.measures.catalogue import PRECOMPUTED
from toolkit.measures.options import Measure
from toolkit.measures.space import Space, measure_space
from toolkit.measures.standardise import constant_note

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SHUFFLES = 19  # to beat them all by chance has a probability of 1 in 20
_MOST_EMBEDDED = 400  # units on which Hopkins is compared, when every shuffle needs its own classical scaling


@dataclass(frozen=True, eq=False, repr=False)
class Tendency(Result):
    som: Som
    columns: pd.Index
    hopkins: float
    twin: "Tendency | None" = None  # of the same data with each column shuffled
    shuffled_hopkins: tuple[float, ...] = ()  # of many such shuffles, the twin first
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
    def beats_noise(self) -> bool | None:
        """Whether Hopkins' statistic is above that of every shuffle; None if there are no shuffles."""
        return self.hopkins > max(self.shuffled_hopkins) if self.shuffled_hopkins else None

    @cached_property
    def finding(self) -> Finding:
        outcome: Outcome = "not testable" if self.beats_noise is None else "found" if self.beats_noise else "not found"
        verdict = f"Hopkins' statistic is {self.hopkins:.3f}{self._verdict()}"
        return Finding(Claim("tendency", "{verdict}", "{verdict}", "{verdict}"), outcome, {"verdict": verdict})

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
        """The U-matrix beside its shuffled twin, on one scale. Given axes, the U-matrix alone."""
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
        return {"The data": self} | ({"Shuffled columns": self.twin} if self.twin else {})

    def _verdict(self) -> str:
        if not self.shuffled_hopkins:
            return ". On its own that proves little: 0/1 and skewed columns lift it above 0.5 in pure noise."
        noise = self.shuffled_hopkins
        against = f", against {min(noise):.3f} to {max(noise):.3f} in {len(noise)} shuffles of each column."
        if self.beats_noise:
            return f"{against} So the rows clump more than noise does, through clusters or through mere correlation."
        return (
            f"{against} So the rows clump no more than noise does: any ridges on the map may come from single "
            "columns, such as 0/1 ones, and not from how the columns go together."
        )


def tendency(
    data: Data, *, groups: Any = None, measure: str | Measure = "euclidean", twin: bool = True, seed: int = 0
) -> Tendency:
    """Map the data, which should already be on one scale, and judge it against shuffles of its columns.

    `groups` gives each row's firm, so that a firm's rows are shuffled as one. `twin=False` skips the shuffles.
    """
    frame = as_frame(data)
    space = measure_space(frame, measure)
    if is_constant(space.rows.values).all():
        raise InputError("All rows are the same, so there is nothing to map. Give rows that differ in something.")
    units, embedded = unit_codes(data, groups), space.embedded()
    rows = _varying(embedded.rows)
    notes = (*embedded.notes, *constant_note(list(embedded.rows.columns.drop(rows.columns))))
    alone = Tendency(fit_som(rows), rows.columns, hopkins(embedded.rows.values, seed), notes=notes)
    if not twin:
        return alone
    if space.measure.name == PRECOMPUTED or frame.shape[1] == 1:
        return replace(alone, notes=(*alone.notes, "There is no shuffled twin: that takes two or more features."))
    try:
        return _with_twin(alone, frame, units, space, seed)
    except InputError:
        note = f"There is no shuffled twin: shuffling makes rows on which {space.measure} is undefined."
        return replace(alone, notes=(*alone.notes, note))


def _varying(rows: Rows) -> Rows:
    varying = ~is_constant(rows.values)
    return replace(rows, values=rows.values[:, varying], columns=rows.columns[varying])


def _with_twin(alone: Tendency, frame: pd.DataFrame, units: np.ndarray, space: Space, seed: int) -> Tendency:
    def coordinates(table: pd.DataFrame) -> np.ndarray:
        return measure_space(table, space.measure).embedded().rows.values

    table = shuffled_columns(frame, units, stream(seed, "twin", 0))
    rows = _varying(measure_space(table, space.measure).embedded().rows)
    # Hopkins ignores repeats, so one row will do for each unit.
    kept = frame.iloc[unique_rows(np.column_stack([units, space.rows.inverse]))[0]]
    notes = alone.notes
    if not space.is_euclidean and len(kept) > _MOST_EMBEDDED:
        kept = kept.iloc[stream(seed, "twin sample").permutation(len(kept))[:_MOST_EMBEDDED]]
        notes += (f"Hopkins' statistic is that of {_MOST_EMBEDDED} rows drawn at random.",)
    shuffles = (shuffled_columns(kept, np.arange(len(kept)), stream(seed, "twin", i)) for i in range(SHUFFLES))
    noise = tuple(hopkins(coordinates(table), seed) for table in shuffles)
    # The twin takes the same grid, since the distance between neighbours depends on it.
    shuffled = Tendency(fit_som(rows, alone.som.positions.shape[:2]), rows.columns, noise[0])
    return replace(alone, hopkins=hopkins(coordinates(kept), seed), twin=shuffled, shuffled_hopkins=noise, notes=notes)
