"""Classical scaling of weighted rows (Torgerson), with Gower's formula for placing further rows."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import pdist, squareform

from toolkit.core.errors import InputError
from toolkit.core.parallel import single_threaded_blas
from toolkit.measures.coordinates import NEGLIGIBLE, oriented


@dataclass(frozen=True, eq=False)
class Projection:
    """Turns squared distances to some landmark rows into coordinates."""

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


def stress_by_dimension(distances: np.ndarray, coordinates: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The root of sum (d - fitted)² / sum d² over all pairs of rows, in the first 1, 2, ... dimensions."""
    target = squareform(distances, checks=False)
    pairs = squareform(np.outer(weights, weights), checks=False)
    squares, errors = np.zeros_like(target), []
    for axis in coordinates.T:
        squares += pdist(axis[:, None], "sqeuclidean")
        errors.append(np.sum(pairs * (np.sqrt(squares) - target) ** 2))
    return np.sqrt(np.array(errors) / (np.sum(pairs * target**2) or 1))


def even_sample(weights: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Positions and weights of all the rows or, above `most`, of rows at even steps through their total weight."""
    if len(weights) <= most:
        return np.arange(len(weights)), weights
    steps = (np.arange(most) + 0.5) * weights.sum() / most
    positions, hits = np.unique(np.searchsorted(np.cumsum(weights), steps), return_counts=True)
    return positions, hits.astype(float)
