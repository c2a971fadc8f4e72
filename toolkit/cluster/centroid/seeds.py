"""Rows to start from, by greedy k-means++ or by weight alone, for k-means and the mixture.

A table is a `padded_table` whose first line is ones. Its next `linear` lines are coordinates, of which those after
the first `gaussian` count `category_weight` times.
"""

import numpy as np

from toolkit.cluster.lanes import WIDTH, add_product, inner, load, smaller, spread, store, total


@inner
def choose_centres(
    table: np.ndarray,
    gaussian: int,
    linear: int,
    category_weight: float,
    greedy: bool,
    draws: np.ndarray,
    distances: np.ndarray,
    centres: np.ndarray,
) -> float:
    """Fill `centres` with rows, from the same number of uniform `draws` for each; return the mean squared distance.

    `distances` (2, rows) is working space. Its first line holds each row's squared distance to its nearest centre.
    """
    trials, cost = len(draws) // len(centres), np.inf
    for row in range(distances.shape[1]):
        distances[0, row] = 1e30
    for c in range(len(centres)):
        by_distance = greedy and c > 0
        for trial in range(trials):
            row = _drawn_row(table, distances, by_distance, draws[c * trials + trial])
            trial_cost = _add_centre(table, gaussian, linear, category_weight, row, distances, np.intp(1))
            if trial == 0 or trial_cost < cost:
                cost, centres[c] = trial_cost, row
            if not by_distance and distances[0, row] > 0:
                break
        _add_centre(table, gaussian, linear, category_weight, centres[c], distances, np.intp(0))
    return cost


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
    table: np.ndarray,
    gaussian: int,
    linear: int,
    category_weight: float,
    centre: int,
    distances: np.ndarray,
    line: np.intp,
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
