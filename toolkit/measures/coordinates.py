"""Coordinates for weighted rows: the changes that some measures make first, and classical scaling of any distances."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import eigh

from toolkit.core.errors import InputError
from toolkit.core.kernels import kernel
from toolkit.core.kinds import is_constant
from toolkit.core.parallel import single_threaded_blas
from toolkit.core.rows import Rows
from toolkit.measures.options import ColumnOptions, Measure
from toolkit.measures.standardise import constant_note

NEGLIGIBLE = 1e-10  # an eigenvalue below this share of the largest is rounding error


@dataclass(frozen=True, eq=False)
class Coordinates:
    kept: np.ndarray  # the positions of the columns that are used
    centre: np.ndarray  # (kept,)
    factor: np.ndarray  # (kept,)
    names: pd.Index
    rotation: np.ndarray | None = None  # (kept, names)
    notes: tuple[str, ...] = ()

    def apply(self, values: np.ndarray) -> np.ndarray:
        scaled = (values[:, self.kept] - self.centre) * self.factor
        # einsum, unlike BLAS, gives a row the same last digits wherever it stands and on any number of threads.
        rotated = scaled if self.rotation is None else np.einsum("ij,jk->ik", scaled, self.rotation)
        return np.ascontiguousarray(rotated)


def weighted(rows: Rows, measure: Measure, options: ColumnOptions) -> Coordinates | None:
    if not measure.weights:
        return None
    kept = np.flatnonzero(options.weights)
    return Coordinates(kept, np.zeros(len(kept)), np.sqrt(options.weights[kept]), rows.columns[kept])


def ranged(rows: Rows, _: Measure, options: ColumnOptions) -> Coordinates:
    ends = np.nan_to_num([np.fmin.reduce(rows.values), np.fmax.reduce(rows.values)])
    factor = np.divide(1, ends[1] - ends[0], out=np.zeros(len(rows.columns)), where=~is_constant(ends))
    as_coded = options.nominal | options.asymmetric
    return Coordinates(
        np.arange(len(factor)), np.where(as_coded, 0, ends[0]), np.where(as_coded, 1, factor), rows.columns
    )


def z_unless_binary(rows: Rows, _: Measure, __: ColumnOptions) -> Coordinates | None:
    return None if np.isin(rows.values, (0, 1)).all() else _standardised(rows)


def whitened(rows: Rows, _: Measure, __: ColumnOptions) -> Coordinates:
    z, variances, vectors = _components(rows)
    notes = z.notes
    if len(variances) < len(z.kept):
        notes += (
            f"The {len(z.kept)} columns span only {len(variances)} dimensions, as some follow from the others; "
            "distances are taken within those dimensions.",
        )
    if len(variances) == len(rows.values) - 1:
        notes += ("There are too few distinct rows for the columns: these distances do not reflect their values.",)
    return _scores(z, vectors / np.sqrt(variances), notes)


def principal(rows: Rows, measure: Measure, _: ColumnOptions) -> Coordinates:
    z, variances, vectors = _components(rows)
    held = np.cumsum(variances) / variances.sum()
    count = int(measure.components if measure.components >= 1 else 1 + np.searchsorted(held, measure.components))
    if count > len(variances):
        raise InputError(f"The data has only {len(variances)} principal components. Ask for no more than that.")
    variances, vectors = variances[:count], vectors[:, :count]
    named = {"equal": np.ones(count), "variance": variances}
    choice = measure.component_weights
    weights = named[choice] if isinstance(choice, str) else np.array(choice)
    if len(weights) != count:
        raise InputError(f"There are {len(weights)} weights for {count} components. Give one for each.")
    if not weights.any():
        raise InputError("Every component has a weight of 0. Give at least one a positive weight.")
    note = f"Principal components kept: {count} of {len(z.kept)}, with {held[count - 1]:.0%} of the variance."
    return _scores(z, vectors * np.sqrt(weights / variances), (*z.notes, note))


def principal_axes(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variances (n - 1) of the principal components, largest first, and their (columns, components) directions."""
    deviations = values - np.average(values, axis=0, weights=weights)
    with single_threaded_blas():
        variances, vectors = np.linalg.eigh((deviations.T * weights) @ deviations / (weights.sum() - 1))
    real = np.flatnonzero(variances > NEGLIGIBLE * variances[-1])[::-1]
    return variances[real], oriented(vectors[:, real])


def oriented(vectors: np.ndarray) -> np.ndarray:
    """Eigenvectors have no sign of their own, so make the largest entry of each positive."""
    sizes = np.abs(vectors)
    largest = (sizes >= (1 - 1e-9) * sizes.max(axis=0)).argmax(axis=0)
    return vectors * np.sign(vectors[largest, np.arange(vectors.shape[1])])


def _standardised(rows: Rows) -> Coordinates:
    constant = is_constant(rows.values)
    if constant.all():
        raise InputError("No column varies. Give rows that differ in something.")
    kept = np.flatnonzero(~constant)
    mean = np.average(rows.values[:, kept], axis=0, weights=rows.weights)
    variance = (rows.weights[:, None] * (rows.values[:, kept] - mean) ** 2).sum(axis=0) / (rows.weights.sum() - 1)
    return Coordinates(kept, mean, variance**-0.5, rows.columns[kept], notes=constant_note([*rows.columns[constant]]))


def _components(rows: Rows) -> tuple[Coordinates, np.ndarray, np.ndarray]:
    """Of the z-scores, so that a column in billions cannot pass the others off as rounding error."""
    z = _standardised(rows)
    return z, *principal_axes(z.apply(rows.values), rows.weights)


def _scores(z: Coordinates, rotation: np.ndarray, notes: tuple[str, ...]) -> Coordinates:
    names = pd.Index([f"component_{j + 1}" for j in range(rotation.shape[1])])
    return Coordinates(z.kept, z.centre, z.factor, names, rotation, notes)


@dataclass(frozen=True, eq=False)
class Projection:
    """Turns squared distances to some landmark rows into coordinates, by Torgerson's scaling and Gower's formula."""

    landmarks: np.ndarray  # positions among the distinct rows
    centre: np.ndarray  # (landmarks,) the mean squared distance to each
    axes: np.ndarray  # (landmarks, dimensions)

    def place(self, squares: np.ndarray) -> np.ndarray:
        """(rows, landmarks) squared distances to (rows, dimensions) coordinates."""
        with single_threaded_blas():
            return (self.centre - squares) @ self.axes / 2


def fit_projection(landmarks: np.ndarray, squares: np.ndarray, weights: np.ndarray, most: int) -> Projection:
    """At most `most` dimensions: fewer if the rest have no positive eigenvalue."""
    if not squares.any():
        raise InputError("Every distance is 0 under this measure, so there is nothing to lay out. Use another measure.")
    shares = weights / weights.sum()
    roots, count = np.sqrt(shares), len(shares)
    with single_threaded_blas():
        centre = squares @ shares
        products = (centre[:, None] + centre - centre @ shares - squares) / 2
        largest = max(0, count - most), count - 1
        variances, vectors = eigh(roots[:, None] * products * roots, subset_by_index=largest, driver="evx")
        if len(variances) < min(count, most):  # LAPACK's search can lose count among equal eigenvalues
            variances, vectors = eigh(roots[:, None] * products * roots, driver="evd")
    real = np.flatnonzero(variances > NEGLIGIBLE * variances[-1])[::-1][:most]
    return Projection(landmarks, centre, oriented(vectors[:, real]) * roots[:, None] / np.sqrt(variances[real]))


@dataclass(frozen=True, eq=False)
class Rotation:
    """Classical scaling of Euclidean distances, which is principal components and needs no distances at all."""

    centre: np.ndarray  # (columns,)
    axes: np.ndarray  # (columns, dimensions)

    def place(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(np.einsum("ij,jk->ik", values - self.centre, self.axes))


def fit_rotation(values: np.ndarray, weights: np.ndarray, most: int) -> Rotation:
    return Rotation(np.average(values, axis=0, weights=weights), principal_axes(values, weights)[1][:, :most])


def stress_by_dimension(distances: np.ndarray, coordinates: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The root of sum (d - fitted)² / sum d² over all pairs of rows, in the first 1, 2, ... dimensions."""
    errors, axes = np.zeros((1 + coordinates.shape[1], len(weights))), np.array(coordinates.T, order="C")
    _add_errors(np.ascontiguousarray(distances), axes, weights, np.empty(len(weights)), errors)
    sums = (errors * weights).sum(axis=1)
    return np.sqrt(sums[1:] / (sums[0] or 1))


@kernel()
def _add_errors(
    distances: np.ndarray, axes: np.ndarray, weights: np.ndarray, squares: np.ndarray, errors: np.ndarray
) -> None:
    """Add up the (dimensions from 0, rows) squared errors of each row's distances to the later rows."""
    for i in range(len(weights)):
        weight = weights[i]
        for j in range(i):
            squares[j] = 0.0
            errors[0, j] += weight * distances[i, j] ** 2
        for axis in range(len(axes)):
            place = axes[axis, i]
            for j in range(i):
                squares[j] += (place - axes[axis, j]) ** 2
                errors[axis + 1, j] += weight * (np.sqrt(squares[j]) - distances[i, j]) ** 2


def even_sample(weights: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Positions and weights of all the rows or, above `most`, of rows at even steps through their total weight."""
    if len(weights) <= most:
        return np.arange(len(weights)), weights
    steps = (np.arange(most) + 0.5) * weights.sum() / most
    positions, hits = np.unique(np.searchsorted(np.cumsum(weights), steps), return_counts=True)
    return positions, hits.astype(float)
