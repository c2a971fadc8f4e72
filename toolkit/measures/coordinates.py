"""Changes of coordinates that some measures make first. Their statistics are those of all rows, repeats included."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError
from toolkit.core.parallel import single_threaded_blas
from toolkit.core.rows import Rows
from toolkit.measures.options import Measure, Settings
from toolkit.measures.standardise import constant_note, is_constant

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


def weighted(rows: Rows, measure: Measure, settings: Settings) -> Coordinates | None:
    if not measure.weights:
        return None
    kept = np.flatnonzero(settings.weights)
    return Coordinates(kept, np.zeros(len(kept)), np.sqrt(settings.weights[kept]), rows.columns[kept])


def ranged(rows: Rows, _: Measure, settings: Settings) -> Coordinates:
    ends = np.nan_to_num([np.fmin.reduce(rows.values), np.fmax.reduce(rows.values)])
    factor = np.divide(1, ends[1] - ends[0], out=np.zeros(len(rows.columns)), where=~is_constant(ends))
    as_coded = settings.nominal | settings.asymmetric
    return Coordinates(
        np.arange(len(factor)), np.where(as_coded, 0, ends[0]), np.where(as_coded, 1, factor), rows.columns
    )


def z_unless_binary(rows: Rows, _: Measure, __: Settings) -> Coordinates | None:
    return None if np.isin(rows.values, (0, 1)).all() else _standardised(rows)


def whitened(rows: Rows, _: Measure, __: Settings) -> Coordinates:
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


def principal(rows: Rows, measure: Measure, _: Settings) -> Coordinates:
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
