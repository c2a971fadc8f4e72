"""Kruskal's non-metric scaling by majorisation (SMACOF), on weighted rows."""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.spatial.distance import pdist, squareform

from toolkit.core.parallel import single_threaded_blas
from toolkit.measures.coordinates import principal_axes

MOST_STEPS = 500
_SETTLED = 1e-8  # a fall in stress below this ends the search


def nonmetric_layout(distances: np.ndarray, weights: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, float, bool]:
    """Coordinates whose distances keep the order of `distances`, Kruskal's stress-1, and whether it settled.

    Equal distances are kept equal. Letting them part would hide most of the loss on 0/1 data, where nearly all tie.
    """
    target = squareform(distances, checks=False)
    pairs = squareform(np.outer(weights, weights), checks=False)
    rank = np.unique(np.round(target / target.max(), 12), return_inverse=True)[1]
    tied, size = np.bincount(rank, pairs), np.sum(pairs * target**2)
    points, stress = start, np.inf
    with single_threaded_blas():
        for step in range(MOST_STEPS + 1):
            fitted = pdist(points)
            wanted = isotonic_regression(np.bincount(rank, pairs * fitted) / tied, weights=tied).x[rank]
            before, stress = stress, float(np.sqrt(pairs @ (fitted - wanted) ** 2 / (pairs @ fitted**2)))
            if (settled := before - stress < _SETTLED) or step == MOST_STEPS:
                break
            wanted *= np.sqrt(size / (pairs @ wanted**2))  # or the layout would shrink to a point
            pulls = squareform(np.divide(wanted, fitted, out=np.zeros_like(fitted), where=fitted > 0))
            points = ((pulls @ weights)[:, None] * points - pulls @ (weights[:, None] * points)) / weights.sum()
        return points @ principal_axes(points, weights)[1], stress, settled
