"""Further indices of a partition, on weighted rows. `codes` number the clusters from 0."""

import numpy as np
from scipy.spatial.distance import cdist

from toolkit.cluster.geometry import cluster_means, squared_errors, sum_of_squares
from toolkit.cluster.validation.tiles import Pairs
from toolkit.core.kernels import kernel
from toolkit.core.parallel import run_tasks
from toolkit.measures.space import Space

_DUDA_HART_Z = 3.2  # the standard score that Milligan and Cooper (1985) found to work best


def calinski_harabasz(values: np.ndarray, weights: np.ndarray, codes: np.ndarray) -> float:
    """The variance between clusters over that within them. Higher is better."""
    k, within = codes.max() + 1, sum_of_squares(values, weights, codes)
    between = sum_of_squares(values, weights) - within
    return float(between / (k - 1) / (within / (weights.sum() - k))) if within else np.inf


def davies_bouldin(values: np.ndarray, weights: np.ndarray, codes: np.ndarray) -> float:
    """The mean over clusters of the worst ratio of two clusters' radii to their separation. Lower is better."""
    radii = np.bincount(codes, weights * np.sqrt(squared_errors(values, weights, codes))) / np.bincount(codes, weights)
    means = cluster_means(values, weights, codes)
    apart = cdist(means, means)
    ratios = np.divide(radii[:, None] + radii, apart, out=np.full_like(apart, np.inf), where=apart > 0)
    np.fill_diagonal(ratios, 0)
    return float(ratios.max(axis=1).mean())


def dunn(space: Space, codes: np.ndarray) -> np.ndarray:
    """The least distance between clusters over the greatest within one, for (rows, partitions) codes."""
    pairs = Pairs(space, np.arange(len(codes)), space.rows.weights)
    by_partition = np.ascontiguousarray(codes.T, dtype=np.int64)
    shares = np.array(run_tasks(_extremes, [(pairs, share, by_partition) for share in pairs.shares()], "Dunn"))
    between, within = shares[:, 0].min(axis=0), shares[:, 1].max(axis=0)
    return np.asarray(np.divide(between, within, out=np.where(between > 0, np.inf, 0), where=within > 0))


def duda_hart(values: np.ndarray, weights: np.ndarray, halves: np.ndarray) -> tuple[float, float]:
    """Je(2) / Je(1) for the split of one cluster into `halves`, and the value below which the split is real.

    Repeats of a row are no further evidence, so the critical value takes the effective number of rows.
    """
    whole = sum_of_squares(values, weights)
    rows = weights.sum() ** 2 / np.square(weights).sum()
    columns = int(np.count_nonzero(np.ptp(values, axis=0))) or 1
    spread = np.sqrt(2 * (1 - 8 / (np.pi**2 * columns)) / (rows * columns))
    ratio = sum_of_squares(values, weights, halves) / whole if whole else 1.0
    return ratio, float(1 - 2 / (np.pi * columns) - _DUDA_HART_Z * spread)


def _extremes(pairs: Pairs, share: range, codes: np.ndarray) -> np.ndarray:
    found = np.array([np.full(len(codes), np.inf), np.zeros(len(codes))])
    for block, tile in pairs.tiles(share, halved=True):
        _widen(found, tile, codes, np.ascontiguousarray(codes[:, block]))
    return found


@kernel()
def _widen(found: np.ndarray, tile: np.ndarray, codes: np.ndarray, anchor_codes: np.ndarray) -> None:
    """Bring each partition's least distance between clusters, and greatest within one, up to date with a tile."""
    first, width = codes.shape[1] - len(tile), tile.shape[1]
    for j in range(len(tile)):
        low, high = tile[j].min(), tile[j].max()
        for partition in range(len(codes)):
            between, within, code = found[0, partition], found[1, partition], codes[partition, first + j]
            if low >= between and high <= within:
                continue
            beyond = False
            for i in range(width):
                beyond |= tile[j, i] > within if anchor_codes[partition, i] == code else tile[j, i] < between
            for i in range(width if beyond else 0):
                if anchor_codes[partition, i] == code:
                    found[1, partition] = max(found[1, partition], tile[j, i])
                else:
                    found[0, partition] = min(found[0, partition], tile[j, i])
