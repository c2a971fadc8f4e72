"""All pairwise distances, a few columns at a time, so that the indices never hold a matrix of them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import numpy as np

from toolkit.cluster.geometry import centred, squared_distances
from toolkit.cluster.registry import MATRIX_UP_TO
from toolkit.core.errors import InputError
from toolkit.core.kernels import kernel
from toolkit.core.parallel import workers
from toolkit.measures.space import Space

_COPIES_UP_TO = 5_000  # distinct rows, for each worker to hold a matrix of its own: 200 MB
_WIDTH = 128  # anchors in a tile
_PAIRS_PER_TASK = 6_000_000
_MOST_TASKS = 48


@dataclass(frozen=True, eq=False)
class Pairs:
    """The ordered pairs of an anchor and a point, a point with itself included.

    The anchors are every point, or a sample of them that stands in for the rest.
    """

    space: Space
    rows: np.ndarray  # (points,) the distinct row behind each point
    weights: np.ndarray  # (points,)
    sample: np.ndarray | None = None  # the points that are anchors, each with weight 1

    @property
    def anchors(self) -> np.ndarray:
        return np.arange(len(self.rows)) if self.sample is None else self.sample

    @property
    def anchor_weights(self) -> np.ndarray:
        return self.weights if self.sample is None else np.ones(len(self.sample))

    def shares(self) -> list[range]:
        """The starts of the tiles, dealt out among tasks."""
        anchors = len(self.anchors)
        tasks = min(-(-anchors * len(self.rows) // _PAIRS_PER_TASK), -(-anchors // _WIDTH), _MOST_TASKS)
        return [range(task * _WIDTH, anchors, tasks * _WIDTH) for task in range(tasks)]

    def tiles(self, share: range, *, halved: bool = False) -> Iterator[tuple[slice, np.ndarray]]:
        """A slice of the anchors and their (points, anchors) distances, which the next tile overwrites.

        A `halved` tile leaves out the points that `half` does.
        """
        anchors = self.rows[self.anchors]
        if self.space.is_euclidean:
            coordinates = centred(self.space.rows.values)
            points, buffer = coordinates[self.rows], np.empty(len(self.rows) * _WIDTH)
        for start in share:
            block = slice(start, start + _WIDTH)
            first = self.half(block)[0] if halved else 0
            if self.space.is_euclidean:
                columns = np.ascontiguousarray(coordinates[anchors[block]].T)
                tile = buffer[: (len(points) - first) * columns.shape[1]].reshape(-1, columns.shape[1])
                _fill(tile, points[first:], columns)
            else:
                tile = self.space.between(self.rows[first:], anchors[block])
            yield block, tile

    def half(self, block: slice) -> tuple[int, np.ndarray]:
        """The first point that a tile needs, and the weights from there on, if each pair is to be seen just once."""
        if self.sample is not None:
            return 0, self.weights
        return block.start, np.concatenate([self.weights[block], 2 * self.weights[block.stop :]])


def whole_matrix(space: Space, method: str) -> np.ndarray:
    """The distances among the distinct rows, for a method that cannot do without them."""
    if (n := len(space.rows.weights)) > MATRIX_UP_TO:
        raise InputError(
            f"{method} holds the distance of every pair, which for {n:,} distinct rows is {8e-9 * n * n:.1f} GB; its "
            f"limit is {MATRIX_UP_TO:,} distinct rows. Use ward or kmeans, or fit a sample and place the other rows."
        )
    distances = np.ascontiguousarray(space.distances())
    if distances.max() > 1e60:
        raise InputError("The data holds distances beyond 1e60, too large to square and sum. Rescale it with zscore.")
    return distances


def room_for_matrices(rows: int) -> AbstractContextManager[None]:
    """A block for tasks that each hold a distance matrix. Where that is large, they run one at a time."""
    return nullcontext() if rows <= _COPIES_UP_TO else workers(1)


@kernel()
def _fill(tile: np.ndarray, points: np.ndarray, columns: np.ndarray) -> None:
    for j in range(len(points)):
        squared_distances(columns, points[j], tile.shape[1], tile[j])
        for i in range(tile.shape[1]):
            tile[j, i] = np.sqrt(tile[j, i])
