"""A hexagonal self-organising map with SOM Toolbox's defaults, trained by MiniSom."""

from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
from minisom import MiniSom
from scipy.spatial import KDTree

from toolkit.core.rows import Rows
from toolkit.measures.coordinates import principal_axes

_NEIGHBOUR = 1.01  # neighbouring units are 1 apart on the plane, the next nearest sqrt(3)
_MOST_UNITS = 1_000  # reached at 40,000 rows; a page cannot show finer cells


@dataclass(frozen=True, eq=False)
class Som:
    codebook: np.ndarray  # (rows, columns, features) the point that each unit stands for
    positions: np.ndarray  # (rows, columns, 2) on the plane
    hits: np.ndarray  # (rows, columns) how many rows of the data are nearest to each unit
    quantisation_error: float  # the mean distance from a row to its unit
    topographic_error: float  # the share of rows whose two nearest units are not neighbours


def fit_som(rows: Rows, shape: tuple[int, int] | None = None) -> Som:
    """The map of the repeated rows. Nothing in it is random."""
    count = rows.weights.sum()
    variances, directions = principal_axes(rows.values, rows.weights)
    shape = shape or map_shape(count, variances)
    som = new_minisom(shape, rows.values.shape[1])
    start = np.average(rows.values, axis=0, weights=rows.weights)
    # MiniSom's own start ignores the spread along each component, as well as the weights.
    ramps = np.meshgrid(np.linspace(-1, 1, shape[0]), np.linspace(-1, 1, shape[1]))
    for ramp, variance, direction in zip(ramps, variances, directions.T, strict=False):
        start = start + ramp[..., None] * sqrt(variance) * direction
    som.get_weights()[:] = start
    for radius in radii(shape, count):
        train_epoch(som, rows, radius)

    codebook, positions = np.ascontiguousarray(som.get_weights().swapaxes(0, 1)), unit_positions(som)
    distances, nearest = KDTree(_flat(codebook)).query(rows.values, k=2)
    apart = np.linalg.norm(_flat(positions)[nearest[:, 0]] - _flat(positions)[nearest[:, 1]], axis=1) > _NEIGHBOUR
    hits = np.bincount(nearest[:, 0], rows.weights, shape[0] * shape[1]).reshape(shape).astype(int)
    errors = (float(np.average(error, weights=rows.weights)) for error in (distances[:, 0], apart))
    return Som(codebook, positions, hits, *errors)


def map_shape(count: float, variances: np.ndarray) -> tuple[int, int]:
    """Rows and columns: about 5 sqrt(n) units, with sides in the ratio of the first two components' spreads."""
    units = min(ceil(5 * sqrt(count)), _MOST_UNITS)
    planar = len(variances) > 1 and variances[0] <= units * variances[1]
    ratio = sqrt(variances[0] / variances[1]) if planar else 1
    columns = max(2, round(sqrt(units / ratio * sqrt(0.75))))
    return max(2, round(units / columns)), columns


def radii(shape: tuple[int, int], count: float) -> np.ndarray:
    """The neighbourhood's radius in each epoch: a rough phase, then a fine one that ends at 1."""
    first = ceil(max(shape) / 8)
    middle, units_per_row = max(1, first / 4), shape[0] * shape[1] / count
    # SOM Toolbox has no floors, and so stops a large table after two or three epochs, with the map still moving.
    rough, fine = max(3, ceil(10 * units_per_row)), max(7, ceil(40 * units_per_row))
    return np.concatenate([np.linspace(first, middle, rough), np.linspace(middle, 1, fine)])


def new_minisom(shape: tuple[int, int], features: int) -> MiniSom:
    """MiniSom indexes a unit by (column, row). A learning rate of 1 makes its offline training the batch map."""
    return MiniSom(shape[1], shape[0], features, learning_rate=1, topology="hexagonal", random_seed=0)


def unit_positions(som: MiniSom) -> np.ndarray:
    return np.stack([axis.T for axis in som.get_euclidean_coordinates()], axis=-1)


def train_epoch(som: MiniSom, rows: Rows, radius: float) -> None:
    """One batch update.

    MiniSom visits rows one at a time and knows no weights. But the rows that a unit wins act only through their mean
    and their total weight, so it is given one mean for each unit, with a neighbourhood scaled by that weight.
    """
    codebook, gaussian = som.get_weights(), som.neighborhood
    nearest = KDTree(_flat(codebook)).query(rows.values)[1]
    units, unit = np.unique(nearest, return_inverse=True)
    mass = np.bincount(unit, rows.weights)
    means = np.column_stack([np.bincount(unit, rows.weights * column) / mass for column in rows.values.T])
    mass_at = dict(zip(zip(*np.unravel_index(units, codebook.shape[:2]), strict=True), mass, strict=True))
    winners = iter(mass_at)
    som.winner = lambda _: next(winners)
    som.neighborhood = lambda winner, _: mass_at[winner] * gaussian(winner, radius)
    som.train_batch_offline(means, 1)
    som.neighborhood = gaussian
    del som.winner


def u_matrix(codebook: np.ndarray, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (2 rows - 1, 2 columns - 1) cells, and their places on the plane.

    A cell between two units holds their distance, and a unit's cell the median of the cells around it. Neighbours are
    read off the plane, because MiniSom's `distance_map` has them wrong when the number of rows is even.
    """
    rows, columns = positions.shape[:2]
    points, plane = _flat(codebook), _flat(positions)
    pairs = KDTree(plane).query_pairs(_NEIGHBOUR, output_type="ndarray")
    gaps = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
    cells = np.empty((2 * rows - 1, 2 * columns - 1))
    places = np.empty((*cells.shape, 2))
    between = (pairs // columns).sum(axis=1), (pairs % columns).sum(axis=1)
    cells[between], places[between] = gaps, plane[pairs].mean(axis=1)
    ends = np.argsort(pairs.ravel())
    around = np.split(np.repeat(gaps, 2)[ends], np.cumsum(np.bincount(pairs.ravel()))[:-1])
    cells[::2, ::2], places[::2, ::2] = np.reshape([np.median(own) for own in around], (rows, columns)), positions
    return cells, places


def _flat(grid: np.ndarray) -> np.ndarray:
    return grid.reshape(-1, grid.shape[-1])
