"""The sums of the m smallest pairwise distances, for many m at once, without sorting or storing the distances.

A histogram says which bin holds the m-th distance. Each further pass over the pairs splits only those bins, until
each sum is certain to ten digits. One such pass is nearly always enough.
"""

import numpy as np

from toolkit.cluster.validation.tiles import Pairs
from toolkit.core.kernels import kernel
from toolkit.core.parallel import run_tasks

_COARSE, _FINE = 16_384, 1_024  # bins in the first histogram, and in each split of a bin
_TOLERANCE = 1e-10  # the most by which a sum may be out, relatively
_SAMPLE_TOLERANCE = 1e-5  # far below the error of sampling, and it spares the second pass
_WEIGHT, _SUM, _LOW, _HIGH = range(4)  # what a bin records of the distances in it


def coarse_scale(pairs: Pairs) -> float:
    """Bins per unit of distance. Any scale gives the right answer; this one spans the distances of a metric."""
    reach = float(pairs.space.distances(slice(0, 1)).max())
    return _COARSE / (2 * reach) if reach > 1e-300 else 1.0


def empty_bins(count: int = _COARSE) -> np.ndarray:
    return np.tile([0.0, 0.0, np.inf, -np.inf], (count, 1))


def pooled(histograms: list[np.ndarray]) -> np.ndarray:
    """Add the other histograms into the first."""
    bins = histograms[0]
    for other in histograms[1:]:
        bins[:, :_LOW] += other[:, :_LOW]
        np.minimum(bins[:, _LOW], other[:, _LOW], out=bins[:, _LOW])
        np.maximum(bins[:, _HIGH], other[:, _HIGH], out=bins[:, _HIGH])
    return bins


def smallest_sums(pairs: Pairs, bins: np.ndarray, scale: float, counts: np.ndarray) -> np.ndarray:
    """The sum of the `counts` smallest distances, given the histogram of all pairs that `tally` made."""
    tolerance = _TOLERANCE if pairs.sample is None else _SAMPLE_TOLERANCE
    while True:
        bins = bins[bins[:, _WEIGHT] > 0]
        weight, total, low, high = bins.T
        weight_to, total_to = np.cumsum(weight), np.cumsum(total)
        at = np.minimum(np.searchsorted(weight_to, counts), len(bins) - 1)
        spare = weight_to[at] - counts
        sums = total_to[at] - spare * total[at] / weight[at]
        doubt = np.minimum(spare, weight[at] - spare) * (high[at] - low[at])
        unsettled = np.unique(at[doubt > tolerance * sums])
        if not len(unsettled):
            return np.asarray(sums)
        tasks = [(pairs, share, scale, low[unsettled], high[unsettled]) for share in pairs.shares()]
        parts = pooled(run_tasks(_split_bins, tasks, "C-index"))
        bins[unsettled, _WEIGHT] = 0
        filled = parts[:, _WEIGHT] > 0
        bins = np.insert(bins, np.repeat(unsettled, _FINE)[filled], parts[filled], axis=0)


@kernel()
def tally(bins: np.ndarray, tile: np.ndarray, weights: np.ndarray, anchor_weights: np.ndarray, scale: float) -> None:
    """Add a tile of distances to the first histogram."""
    places = np.empty(tile.shape[1], np.uint32)
    for j in range(len(tile)):
        for i in range(tile.shape[1]):
            places[i] = _coarse_bin(tile[j, i], scale)
        for i in range(tile.shape[1]):
            _record(bins, places[i], tile[j, i], weights[j] * anchor_weights[i])


def _split_bins(pairs: Pairs, share: range, scale: float, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    bins, anchor_weights = empty_bins(len(lows) * _FINE), pairs.anchor_weights
    for block, tile in pairs.tiles(share, halved=True):
        _tally_between(bins, tile, pairs.half(block)[1], anchor_weights[block], scale, lows, highs)
    return bins


@kernel()
def _tally_between(
    bins: np.ndarray,
    tile: np.ndarray,
    weights: np.ndarray,
    anchor_weights: np.ndarray,
    scale: float,
    lows: np.ndarray,
    highs: np.ndarray,
) -> None:
    """Add the distances that lie in any of the rising spans from `lows` to `highs` to that span's own bins."""
    first_span = np.full(_COARSE, -1, np.int32)
    for span in range(len(lows) - 1, -1, -1):
        first_span[_coarse_bin(lows[span], scale)] = span
    places = np.empty(tile.shape[1], np.uint32)
    for j in range(len(tile)):
        for i in range(tile.shape[1]):
            places[i] = _coarse_bin(tile[j, i], scale)
        for i in range(tile.shape[1]):
            span = first_span[places[i]]
            if span < 0:
                continue
            distance = tile[j, i]
            while span < len(lows) - 1 and distance > highs[span]:
                span += 1
            if lows[span] <= distance <= highs[span]:
                part = int((distance - lows[span]) / (highs[span] - lows[span]) * (_FINE - 1))
                _record(bins, span * _FINE + part, distance, weights[j] * anchor_weights[i])


@kernel()
def _coarse_bin(distance: float, scale: float) -> int:
    return int(min(distance * scale, _COARSE - 1.0))


@kernel()
def _record(bins: np.ndarray, place: int, distance: float, weight: float) -> None:
    bins[place, _WEIGHT] += weight
    bins[place, _SUM] += weight * distance
    bins[place, _LOW] = min(bins[place, _LOW], distance)
    bins[place, _HIGH] = max(bins[place, _HIGH], distance)
