"""The distinct rows of a table under a measure: what every clustering algorithm works on."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TypeAlias

import joblib
import numpy as np
import pandas as pd

from toolkit.core.display import counted
from toolkit.core.errors import InputError, check_count
from toolkit.core.rows import Data, Rows, as_frame, numeric_frame, unique_rows
from toolkit.measures import formulas
from toolkit.measures.catalogue import MEASURES, PRECOMPUTED
from toolkit.measures.choice import as_measure, refuse_distances, suited_form
from toolkit.measures.columns import Coding, fit_coding
from toolkit.measures.coordinates import (
    Coordinates,
    Projection,
    Rotation,
    even_sample,
    fit_projection,
    fit_rotation,
    stress_by_dimension,
)
from toolkit.measures.options import ColumnOptions, Measure, column_options

Block: TypeAlias = slice | np.ndarray

MOST_LANDMARKS = 2_000  # the eigenproblem is cubic in these
MOST_JUDGED = 1_000  # rows over which the stress is taken
MOST_DIMENSIONS = 30
_ROUGH_LANDMARKS, _ROUGH_DIMENSIONS = 100, 12
_CELLS = 1 << 18  # distances worked out at a time, so that the temporaries stay in cache
_MATRIX_TOLERANCE = 1e-6  # of the largest distance: enough for a matrix made in single precision
_ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Space:
    measure: Measure
    rows: Rows
    coding: Coding
    options: ColumnOptions
    coordinates: Coordinates | None = None
    notes: tuple[str, ...] = ()
    # Of an embedded space: where its distances came from, how they became coordinates, and the loss.
    source: "Space | None" = None
    projection: Projection | Rotation | None = None
    stress: float = 0.0

    @property
    def is_euclidean(self) -> bool:
        """Whether `rows.values` are coordinates whose Euclidean distances are the space's distances."""
        return self.measure.name in MEASURES and MEASURES[self.measure.name].is_euclidean

    @property
    def is_squared(self) -> bool:
        """Whether the distances are squared Euclidean ones."""
        return self.measure.name in MEASURES and MEASURES[self.measure.name].squared

    def distances(self, block: Block = _ALL) -> np.ndarray:
        """(block, distinct) distances, for a slice or an array of positions among the distinct rows."""
        return self._distances(self.rows.values[block])

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """(first, second) distances, for positions among the distinct rows."""
        if self.measure.name == PRECOMPUTED:
            return self.rows.values[np.ix_(first, second)]
        return self._distances(self.rows.values[first], second)

    def unsquared_distances(self, among: Block = _ALL) -> np.ndarray:
        """(among, among) distances as coordinates should reproduce them: the roots, if the measure is a square."""
        return np.sqrt(self._squares(self.rows.values[among], among))

    def distances_to(self, new: Data) -> np.ndarray:
        """(new rows, distinct) distances. For a precomputed space, `new` holds distances to the matrix's rows."""
        return self._distances(self.encode(new))

    def encode(self, new: Data) -> np.ndarray:
        """New rows as values comparable with `rows.values`."""
        if self.source is not None and self.projection is not None:
            return self.source._placed(self.source.encode(new), self.projection)
        values = _checked(self.coding.apply(new), self.measure, self.options).to_numpy()
        return np.ascontiguousarray(values) if self.coordinates is None else self.coordinates.apply(values)

    def embedded(self, dimensions: int | None = None) -> "Space":
        """The same rows, in the same order, with Euclidean coordinates.

        Classical scaling finds them, by default in as many dimensions as give the least stress.
        """
        if dimensions is not None:
            check_count("dimensions", dimensions)
        elif self.is_euclidean:
            return self
        elif self.measure.name == "squared_euclidean":
            return replace(self, measure=replace(self.measure, name="euclidean"))
        projection, placed, stress = _scaled_classically(
            _Job(joblib.hash((self.measure, self.options, self.rows.values, self.rows.weights)), dimensions, self)
        )
        # Past some point, further dimensions only overstate distances that are not Euclidean.
        count = len(stress) if dimensions else int(stress.argmin()) + 1
        names = pd.Index([f"dimension_{j + 1}" for j in range(count)])
        return replace(
            self,
            measure=Measure("euclidean"),
            rows=replace(self.rows, values=placed[:, :count].copy(), columns=names),
            notes=(*self.notes, self._loss_note(count, stress[count - 1], projection)),
            source=self,
            projection=replace(projection, axes=np.ascontiguousarray(projection.axes[:, :count])),
            stress=float(stress[count - 1]),
        )

    def rough_coordinates(self) -> np.ndarray:
        """Coordinates from a few landmarks, for a check that needs those of a hundred tables."""
        if self.is_euclidean or self.measure.name == "squared_euclidean":
            return self.rows.values
        landmarks, shares = even_sample(self.rows.weights, _ROUGH_LANDMARKS)
        squares = self._squares(self.rows.values, landmarks)
        return fit_projection(landmarks, squares[landmarks], shares, _ROUGH_DIMENSIONS).place(squares)

    def _distances(self, values: np.ndarray, among: Block = _ALL) -> np.ndarray:
        if self.measure.name == PRECOMPUTED:
            return values[:, among].copy()
        definition, others = MEASURES[self.measure.name], self.rows.values[among]
        if self.is_euclidean:
            return definition.compare(values, others, self.options)
        distances = np.empty((len(values), len(others)))
        for block in blocks(len(values), len(others)):
            compared = definition.compare(values[block], others, self.options)
            if np.isnan(compared).any():
                raise InputError("A new row has no value in a column where some fitted row has one. Drop or fill it.")
            distances[block] = 1 - compared if definition.similarity else compared
            if definition.name == "russell_rao":
                distances[block] *= formulas.squared_euclidean(values[block], others, self.options) > 0
        return distances

    def _squares(self, values: np.ndarray, among: Block) -> np.ndarray:
        distances = self._distances(values, among)
        return distances if self.is_squared else distances**2

    def _placed(self, values: np.ndarray, projection: Projection | Rotation) -> np.ndarray:
        if isinstance(projection, Rotation):
            return projection.place(values)
        parts = blocks(len(values), len(projection.landmarks))
        return np.vstack([projection.place(self._squares(values[part], projection.landmarks)) for part in parts])

    def _loss_note(self, count: int, stress: float, projection: Projection | Rotation) -> str:
        what = f"{'square roots of the ' if self.is_squared else ''}{self.measure} distances"
        loss = "exactly" if stress < 1e-6 else f"with a typical error (stress) of {stress:.1%}"
        note = f"Classical scaling in {counted(count, 'dimension')} reproduces the {what} {loss}"
        if len(self.rows.values) > MOST_JUDGED:
            note += f", judged on a sample of {MOST_JUDGED:,} rows"
        if isinstance(projection, Projection) and len(projection.landmarks) < len(self.rows.values):
            note += f"; its axes come from a sample of {len(projection.landmarks):,}"
        return f"{note}."


@dataclass(frozen=True)
class _Job:
    content: str  # a hash of all that the distances depend on
    dimensions: int | None
    space: Space = field(compare=False)


@lru_cache(maxsize=4)  # Ward, k-means and the mixture each ask for the same coordinates
def _scaled_classically(job: _Job) -> tuple[Projection | Rotation, np.ndarray, np.ndarray]:
    """The projection, every row's coordinates, and the stress in the first 1, 2, ... dimensions."""
    space, values, weights = job.space, job.space.rows.values, job.space.rows.weights
    projection: Projection | Rotation
    if space.is_euclidean and values.shape[1] < len(values):
        projection = fit_rotation(values, weights, job.dimensions or MOST_DIMENSIONS)
    else:
        landmarks, shares = even_sample(weights, _most_landmarks(job.dimensions))
        squares = space._squares(values[landmarks], landmarks)
        projection = fit_projection(landmarks, squares, shares, job.dimensions or MOST_DIMENSIONS)
    placed = space._placed(values, projection)
    judged, shares = even_sample(weights, MOST_JUDGED)
    return projection, placed, stress_by_dimension(space.unsquared_distances(judged), placed[judged], shares)


def _most_landmarks(dimensions: int | None) -> int:
    """Coordinates for clustering are found again for every draw and resample, so they take half as many."""
    return MOST_LANDMARKS if dimensions else min(MOST_LANDMARKS, MOST_JUDGED)


def measure_space(data: Data, measure: str | Measure = "euclidean") -> Space:
    """`measure` is a name, a `tk.measure`, or "precomputed" if `data` is a square matrix of distances."""
    chosen, frame = as_measure(measure), as_frame(data)
    if chosen.name == PRECOMPUTED:
        rows, columns, first = matrix_rows(frame)
        selection = Coordinates(first, np.zeros(len(first)), np.ones(len(first)), rows.columns)
        return Space(chosen, rows, Coding("numbers", columns), column_options(chosen, frame, False), selection)
    refuse_distances(frame)
    definition = MEASURES[chosen.name]
    coding = fit_coding(frame, suited_form(frame, definition))
    options = column_options(chosen, frame, coding.form == "mixed")
    coded = _checked(coding.apply(frame), chosen, options)
    rows = _merged(coded.to_numpy(), np.arange(len(coded)), coded.index, coded.columns)
    coordinates = definition.coordinates(rows, chosen, options) if definition.coordinates else None
    notes = coordinates.notes if coordinates else ()
    if coordinates is not None:
        rows = _merged(coordinates.apply(rows.values), rows.inverse, rows.index, coordinates.names)
    if chosen.name == "russell_rao":
        notes += ("Identical rows are one point, at distance 0, although russell_rao would put them apart.",)
    return Space(chosen, rows, coding, options, coordinates, notes)


def blocks(count: int, width: int) -> list[slice]:
    """Slices of `count` rows, each small enough to compare with `width` others at once."""
    step = max(1, _CELLS // width)
    return [slice(start, start + step) for start in range(0, count, step)]


def _checked(coded: pd.DataFrame, measure: Measure, options: ColumnOptions) -> pd.DataFrame:
    if measure.name in MEASURES and (check := MEASURES[measure.name].check) is not None:
        check(coded, options)
    return coded


def _merged(values: np.ndarray, inverse: np.ndarray, index: pd.Index, columns: pd.Index) -> Rows:
    # Two gaps count as equal, which two NaNs would not.
    first, merged = unique_rows(np.where(np.isnan(values), np.inf, values))
    inverse = merged[inverse]
    return Rows(np.ascontiguousarray(values[first]), np.bincount(inverse).astype(float), inverse, index, columns)


def matrix_rows(data: Data) -> tuple[Rows, pd.Index, np.ndarray]:
    """Rows whose values are their distances to one another; the matrix's columns; the column of each distinct row."""
    frame = numeric_frame(data)
    if frame.shape[0] != frame.shape[1]:
        raise InputError(
            f"A precomputed distance matrix must be square, not {frame.shape[0]:,} by {frame.shape[1]:,}. "
            "For a table of features, name a measure."
        )
    frame = in_row_order(frame)
    matrix = _checked_matrix(frame)
    own = np.arange(len(matrix))
    twin = (matrix == 0).argmax(axis=1)
    for row in np.flatnonzero(twin != own):
        if not np.array_equal(matrix[row], matrix[twin[row]]):
            twin[row] = row
    first, inverse = np.unique(twin, return_inverse=True)
    # The total of a row's sorted distances orders the rows in a way that does not follow the matrix's own order.
    order = np.argsort([np.sort(matrix[row]).sum() for row in first], kind="stable")
    first, inverse = first[order], np.argsort(order)[inverse]
    weights = np.bincount(inverse).astype(float)
    return Rows(matrix[np.ix_(first, first)], weights, inverse, frame.index, frame.columns[first]), frame.columns, first


def in_row_order(matrix: pd.DataFrame) -> pd.DataFrame:
    """The matrix with its columns in the order of its rows, if they carry the same labels."""
    return matrix[matrix.index] if matrix.index.is_unique and matrix.index.isin(matrix.columns).all() else matrix


def _checked_matrix(frame: pd.DataFrame) -> np.ndarray:
    matrix = frame.to_numpy()
    slack = _MATRIX_TOLERANCE * np.abs(matrix).max()
    faults = (
        (np.diag(np.abs(np.diag(matrix)) > slack), "0 on its diagonal", "For similarities, pass 1 minus the matrix."),
        (matrix < -slack, "free of negative values", "Correct it."),
        (np.abs(matrix - matrix.T) > slack, "symmetric", "Fill in both triangles, or average it with its transpose."),
    )
    for wrong, wanted, remedy in faults:
        if wrong.any():
            row, column = np.unravel_index(wrong.argmax(), wrong.shape)
            raise InputError(
                f"A distance matrix must be {wanted}, but row {frame.index[row]}, column {frame.columns[column]} "
                f"holds {matrix[row, column]:g}. {remedy}"
            )
    matrix = np.maximum((matrix + matrix.T) / 2, 0)
    np.fill_diagonal(matrix, 0)
    return matrix
