"""Random starts: k rows as centres, mostly moved by a little k-means, with every row shared softly among them.

A soft start leaves no category at a probability of 0, from which EM could never move. No one way to pick centres
suits all data, so the starts take turns: greedy k-means++, which finds well-separated clusters, and rows drawn by
weight alone, which put several components where the data is dense. The k-means passes even out the components, so
that far fewer collapse; every fifth start goes without, to reach optima that k-means would steer away from. One in
ten is also hard: between long parallel clusters, a soft start is so near the one-component fit that EM stalls there.
"""

import numpy as np

from toolkit.cluster.centroid.seeds import choose_centres
from toolkit.cluster.lanes import inner
from toolkit.cluster.mixture.expectation import Scratch, expect
from toolkit.cluster.mixture.maximisation import ComponentForm, State
from toolkit.core.streams import stream

_TRIALS = 3  # candidates for each centre in a greedy start
_PASSES = 8
_NEARLY_HARD = 4.0  # the sharpness of the k-means passes
_HARDER = 100
_SETTINGS = 4
_PIECE_ROWS, _PIECE_VARIANCE = 4, 0.4  # times the fewest rows of a component, and its parent's variance
_SPLIT = 0.7  # standard deviations from a component's mean to those of its halves


def start_draws(seed: int, k: int, restarts: int) -> np.ndarray:
    """A row for each start: greedy or not, sharpness, the weight of a category, k-means passes, uniform numbers."""
    draws = stream(seed, "mixture", k).random((restarts, _SETTINGS + k * _TRIALS))
    draws[:, 0] = np.arange(restarts) % 2 == 0
    draws[:, 1] = 0.25 * 6 ** draws[:, 1]
    draws[:, 2] = 0.5 * 32 ** draws[:, 2]
    draws[:, 3] = np.where(np.arange(restarts) % 5 == 4, 0, _PASSES)
    hard = np.arange(restarts) % 10 == 7
    draws[hard, 1] *= _HARDER
    draws[hard, 3] = 0
    return draws


def split_component(parent: State, form: ComponentForm, rng: np.random.Generator, child: State) -> None:
    """Start `child` from `parent`, with one component halved along a random direction, or with a piece cut from it."""
    k, d = parent.means.shape
    counts = np.cumsum(parent.moments[:, -1])
    chosen = int(np.searchsorted(counts, rng.random() * counts[-1]))
    whole, mean, covariance = parent.moments[chosen], parent.means[chosen], parent.covariances[chosen]
    shift = np.linalg.cholesky(covariance) @ (direction := rng.normal(size=d))
    tilted = []
    for probabilities in np.split(parent.probabilities[chosen], np.cumsum(form.levels))[:-1]:
        tilt = rng.random(len(probabilities))
        tilted.append((probabilities * (1 + _SPLIT * (tilt - probabilities @ tilt)))[1:])
    halved = rng.random() < 0.5
    if halved:
        shift *= _SPLIT / (np.linalg.norm(direction) or 1)
        share, covariance = 0.5, covariance - np.outer(shift, shift)
    else:
        share, covariance = min(0.5, _PIECE_ROWS * form.fewest_rows / whole[-1]), _PIECE_VARIANCE * covariance
    products = (covariance + np.outer(mean + shift, mean + shift))[np.tri(d, dtype=bool)]
    piece = share * whole[0] * np.concatenate([[1], mean + shift, *tilted, products, [whole[-1] / whole[0]]])
    child.moments[:k], child.axes[:k], child.axes[k] = parent.moments, parent.axes, parent.axes[chosen]
    child.moments[chosen], child.moments[k] = whole - piece if halved else (1 - share) * whole, piece


@inner
def begin(table: np.ndarray, scratch: Scratch, draws: np.ndarray, distances: np.ndarray, state: State) -> None:
    """Set `state.coefficients` to those of k equal spheres in the Gaussian columns and the category indicators."""
    greedy, sharpness, category_weight, passes = draws[0] > 0, draws[1], draws[2], int(draws[3])
    moments, coefficients = state.moments, state.coefficients
    k, gaussian = state.means.shape
    linear = moments.shape[1] - 2 - gaussian * (gaussian + 1) // 2
    centres = np.empty(k, np.intp)
    cost = choose_centres(table, gaussian, linear, category_weight, greedy, draws[_SETTINGS:], distances, centres)

    for c in range(k):
        for t in range(1 + linear):
            moments[c, t] = table[t, centres[c]]
    precision = linear / max(cost, 1e-3)
    for _ in range(passes):
        _set_spheres(moments, gaussian, linear, category_weight, _NEARLY_HARD * precision, coefficients)
        expect(table, scratch, coefficients, moments, 1 + linear)
    _set_spheres(moments, gaussian, linear, category_weight, sharpness * precision, coefficients)


@inner
def _set_spheres(
    moments: np.ndarray, gaussian: int, linear: int, category_weight: float, precision: float, coefficients: np.ndarray
) -> None:
    for c in range(len(moments)):
        for t in range(coefficients.shape[1]):
            coefficients[c, t] = 0.0
        for t in range(1, 1 + linear):
            centre = moments[c, t] / moments[c, 0]
            coefficients[c, t] = precision * (1.0 if t <= gaussian else category_weight) * centre
            coefficients[c, 0] -= coefficients[c, t] * centre / 2
