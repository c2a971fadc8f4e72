"""The measures other than matching coefficients. Each takes two sets of rows and gives (first, second) values."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import chdtri

from toolkit.core.errors import InputError, listed
from toolkit.core.kernels import kernel
from toolkit.core.kinds import is_constant
from toolkit.measures.options import ColumnOptions


def euclidean(first: np.ndarray, second: np.ndarray, _: ColumnOptions) -> np.ndarray:
    """Any weights are already in the coordinates, where Ward and k-means need them."""
    return cdist(first, second)


def squared_euclidean(first: np.ndarray, second: np.ndarray, _: ColumnOptions) -> np.ndarray:
    return cdist(first, second, "sqeuclidean")


def manhattan(first: np.ndarray, second: np.ndarray, options: ColumnOptions) -> np.ndarray:
    return cdist(first, second, "cityblock", w=options.weights)


def chebyshev(first: np.ndarray, second: np.ndarray, options: ColumnOptions) -> np.ndarray:
    # SciPy's own weights only switch a column on or off.
    return cdist(first * options.weights, second * options.weights, "chebyshev")


def minkowski(first: np.ndarray, second: np.ndarray, options: ColumnOptions) -> np.ndarray:
    distances = cdist(first, second, "minkowski", p=options.p, w=options.weights)
    if not np.isfinite(distances).all():
        raise InputError(f"p = {options.p:g} overflows on these values. Use chebyshev, the limit for a large p.")
    return distances


def canberra(first: np.ndarray, second: np.ndarray, options: ColumnOptions) -> np.ndarray:
    return cdist(first, second, "canberra", w=options.weights)


def cosine(first: np.ndarray, second: np.ndarray, options: ColumnOptions) -> np.ndarray:
    # Unlike a dot product, this is exactly symmetric and exactly 1 for equal rows.
    chords = cdist(unit_rows(first, options.weights), unit_rows(second, options.weights), "sqeuclidean")
    return np.maximum(1 - chords / 2, -1)


def correlation(first: np.ndarray, second: np.ndarray, options: ColumnOptions) -> np.ndarray:
    return cosine(centred_rows(first, options.weights), centred_rows(second, options.weights), options)


def cattell(first: np.ndarray, second: np.ndarray, _: ColumnOptions) -> np.ndarray:
    expected = 2 * chdtri(first.shape[1], 0.5)
    squares = cdist(first, second, "sqeuclidean")
    return (expected - squares) / (expected + squares)


def gower(first: np.ndarray, second: np.ndarray, options: ColumnOptions) -> np.ndarray:
    """Numeric and ordinal columns arrive divided by their ranges; nominal ones as codes."""
    distances, work = np.empty((len(first), len(second))), np.empty((2, len(second)))
    rows, columns = (np.array(each, float, order="C") for each in (first, second.T))
    _gower(rows, columns, options.weights, options.nominal, options.asymmetric, work, distances)
    return distances


@kernel(error_model="numpy")
def _gower(
    rows: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    nominal: np.ndarray,
    asymmetric: np.ndarray,
    work: np.ndarray,
    out: np.ndarray,
) -> None:
    """`work` has two lines: the weight that counts in each pair, and the weight of the columns that both rows have."""
    for i in range(len(rows)):
        for other in range(out.shape[1]):
            out[i, other] = work[0, other] = work[1, other] = 0.0
        for j in range(len(columns)):
            value, weight, is_nominal, is_symmetric = rows[i, j], weights[j], nominal[j], not asymmetric[j]
            for other in range(out.shape[1]):
                gap = abs(value - columns[j, other])  # NaN if either is missing
                counts = (gap >= 0) & (is_symmetric | (value + columns[j, other] > 0))
                out[i, other] += weight * (1.0 if is_nominal else gap) if gap > 0 else 0.0
                work[0, other] += weight if counts else 0.0
                work[1, other] += weight if gap >= 0 else 0.0
        for other in range(out.shape[1]):
            # Rows that share only absences are alike, as they are under Jaccard. With nothing in common, it is 0 / 0.
            out[i, other] /= work[0, other] if work[0, other] > 0 else work[1, other]


def unit_rows(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weighted = values * np.sqrt(weights)
    return weighted / np.linalg.norm(weighted, axis=1, keepdims=True)


def centred_rows(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return values - np.average(values, axis=1, weights=weights, keepdims=True)


def check_directions(coded: pd.DataFrame, options: ColumnOptions) -> None:
    empty = ~coded.to_numpy()[:, options.weights > 0].any(axis=1)
    if empty.any():
        raise InputError(f"Row {listed(coded.index[empty])} is all 0, so it has no cosine. Drop it, or use euclidean.")


def check_profiles(coded: pd.DataFrame, options: ColumnOptions) -> None:
    values = coded.to_numpy()[:, options.weights > 0]
    if values.shape[1] < 3:
        raise InputError("A correlation between rows needs at least three columns. Add some, or use euclidean.")
    if (flat := is_constant(values, axis=1)).any():
        raise InputError(
            f"Row {listed(coded.index[flat])} has the same value in every column, so it has no correlation. "
            "Drop it, or use euclidean."
        )


def check_overlap(coded: pd.DataFrame, options: ColumnOptions) -> None:
    """Every two rows must have a value in some common column."""
    present = coded.notna().to_numpy()[:, options.weights > 0]
    if present.all(axis=0).any():
        return
    patterns, first = np.unique(present, axis=0, return_index=True)
    # Two rows that each have more than half of the columns must overlap.
    for sparse in np.flatnonzero(patterns.mean(axis=1) <= 0.5):
        apart = ~patterns[:, patterns[sparse]].any(axis=1)
        if apart.any():
            row, other = coded.index[first[sparse]], coded.index[first[apart.argmax()]]
            fault = f"no value in a column where row {other} has one" if patterns[sparse].any() else "no values"
            raise InputError(f"Row {row} has {fault}, so it cannot be compared. Drop or fill it.")
