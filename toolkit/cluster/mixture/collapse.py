"""Fits that are not singular and yet owe their likelihood to an accident of the data."""

import numpy as np

from toolkit.cluster.mixture.lanes import inner
from toolkit.cluster.mixture.maximisation import Model, State

_SLIVER_ROWS = 5  # times the d + 1 rows that span d dimensions
_SPECK_ROWS = 2  # likewise
_SLIVER_SHARE = 0.1
_SLIVER_THINNESS = 20.0  # longest over shortest standard deviation, each relative to the typical component's


@inner
def is_degenerate(model: Model, state: State) -> bool:
    """Whether some component is a spike, a sliver or a speck.

    A spike is narrower than the rounding of a coarse column. A sliver is a handful of rows that lie almost in a
    plane, and a speck still fewer that lie almost at a point. Any large table holds some, and only the odd start
    meets one, so letting them win ties k to the seed.
    """
    k, d = state.means.shape
    typical = np.zeros((2, d))
    for c in range(k):
        for i in range(d):
            if state.conditional[c, i] < model.spike_variances[i]:
                return True
            typical[0, i] += state.sizes[c] * state.conditional[c, i]
            typical[1, i] += state.sizes[c] * state.covariances[c, i, i]
    for c in range(k):
        shortest, longest = np.inf, 0.0
        for i in range(d):
            shortest = min(shortest, state.conditional[c, i] / typical[0, i])
            longest = max(longest, state.covariances[c, i, i] / typical[1, i])
        small = state.moments[c, -1] < _SLIVER_ROWS * (d + 1) and state.sizes[c] < _SLIVER_SHARE
        if small and longest > _SLIVER_THINNESS**2 * shortest:
            return True
        if small and d > 0 and state.moments[c, -1] < _SPECK_ROWS * (d + 1) and longest * _SLIVER_THINNESS**2 < 1:
            return True
    return False
