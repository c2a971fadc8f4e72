"""Random starts: k rows as centres, mostly moved by a little k-means, with every row shared softly among them.

A soft start leaves no category at a probability of 0, from which EM could never move. No one way to pick centres
suits all data, so the starts take turns: greedy k-means++, which finds well-separated clusters, and rows drawn by
weight alone, which put several components where the data is dense. The k-means passes even out the components, so
that far fewer collapse; every fifth start goes without, to reach optima that k-means would steer away from. One in
ten is also hard: between long parallel clusters, a soft start is so near the one-component fit that EM stalls there.
"""

import numpy as np

from toolkit.cluster.lanes import WIDTH, add_product, inner, load, smaller, spread, store, total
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
    """Set `state.coefficients` to those of k equal spheres in the Gaussian columns and the category indicators.

    `distances` (2, rows) is working space. Its first line holds each row's squared distance to its nearest centre.
    """
    greedy, sharpness, category_weight, passes = draws[0] > 0, draws[1], draws[2], int(draws[3])
    moments, coefficients = state.moments, state.coefficients
    k, gaussian = state.means.shape
    linear = moments.shape[1] - 2 - gaussian * (gaussian + 1) // 2
    centres = np.empty(k, np.intp)
    for row in range(distances.shape[1]):
        distances[0, row] = 1e30
    cost = np.inf
    for c in range(k):
        by_distance = greedy and c > 0
        cost = np.inf
        for trial in range(_TRIALS):
            row = _drawn_row(table, distances, by_distance, draws[_SETTINGS + c * _TRIALS + trial])
            trial_cost = _add_centre(table, gaussian, linear, category_weight, row, distances, 1)
            if trial == 0 or trial_cost < cost:
                cost, centres[c] = trial_cost, row
            if not by_distance and distances[0, row] > 0:
                break
        _add_centre(table, gaussian, linear, category_weight, centres[c], distances, 0)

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


@inner
def _drawn_row(table: np.ndarray, distances: np.ndarray, by_distance: bool, uniform: float) -> int:
    """A row drawn in proportion to its weight, or to its weight times its squared distance from the centres."""
    weights, rows = len(table) - 1, table.shape[1] - WIDTH
    sums = spread(0, table)
    for first in range(0, rows, WIDTH):
        probabilities = load(table, weights, first) * (load(distances, 0, first) if by_distance else spread(1, table))
        store(distances, 1, first, probabilities)
        sums = sums + probabilities
    remaining, chosen = uniform * total(sums), 0
    for first in range(0, rows, WIDTH):
        probability = total(load(distances, 1, first))
        if remaining < probability:
            for row in range(first, first + WIDTH):
                if distances[1, row] > 0 and remaining >= 0:
                    chosen, remaining = row, remaining - distances[1, row]
            break
        remaining -= probability
    return chosen


@inner
def _add_centre(
    table: np.ndarray, gaussian: int, linear: int, category_weight: float, centre: int, distances: np.ndarray, line: int
) -> float:
    """Write to `line` the squared distances to the nearest centre if row `centre` is one too; return their mean."""
    cost = spread(0, table)
    for first in range(0, table.shape[1] - WIDTH, WIDTH):
        distance = spread(0, table)
        for t in range(1, 1 + linear):
            gap = load(table, t, first) - spread(table[t, centre], table)
            distance = add_product(distance, gap, gap if t <= gaussian else gap * spread(category_weight, table))
        distance = smaller(distance, load(distances, 0, first))
        store(distances, line, first, distance)
        cost = add_product(cost, distance, load(table, len(table) - 1, first))
    return total(cost)
