"""Silhouette width and the C-index, for all the partitions of a sweep in the same passes over the distances."""

from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from toolkit.cluster.validation.selection import coarse_scale, empty_bins, pooled, smallest_sums, tally
from toolkit.cluster.validation.tiles import Pairs
from toolkit.core.errors import InputError
from toolkit.core.kernels import kernel
from toolkit.core.parallel import run_tasks
from toolkit.core.progress import holding
from toolkit.core.rows import Data, aligned_codes, paired, unique_rows
from toolkit.core.streams import stream
from toolkit.measures.space import Space, measure_space

EXACT_UP_TO, EXACT_IN_LIGHT_SEARCH = 30_000, 8_000  # distinct rows; a sweep over more estimates its indices
SAMPLED_ROWS, _BATCHES = 4_000, 20  # behind an estimate
_scoring, _light = ContextVar("scoring", default=True), ContextVar("light", default=False)


def silhouette(data: Data, labels: Any, measure: Any = "euclidean") -> float:
    """The average silhouette width of any labelling, from -1 to 1; higher is better. Exact at every size.

    A row's width is (b - a) / max(a, b): a is its mean distance to the rest of its cluster, and b its least mean
    distance to another cluster. A row alone in its cluster scores 0.

    Parameters
    ----------
    data : DataFrame or array
        The rows, already on one scale.
    labels : Series or array
        Each row's cluster.
    measure : str or Measure, default "euclidean"
        A name in `tk.measure_table`, a `tk.measure`, or "precomputed".

    Returns
    -------
    float

    Examples
    --------
    >>> import toolkit as tk
    >>> round(tk.silhouette([0, 1, 10, 11], ["a", "a", "b", "b"]), 3)
    0.9
    """
    pairs, codes = _labelled_pairs(data, labels, measure, "silhouette")
    return float(np.average(_survey(pairs, codes)[0][:, 0], weights=pairs.weights))


def c_index(data: Data, labels: Any, measure: Any = "euclidean") -> float:
    """Hubert and Levin's C-index of any labelling, from 0 to 1; lower is better. Exact at every size.

    It is (S - Smin) / (Smax - Smin): S sums the m distances within clusters, and Smin and Smax the m smallest and the
    m largest of all the distances.

    Parameters
    ----------
    data : DataFrame or array
        The rows, already on one scale.
    labels : Series or array
        Each row's cluster.
    measure : str or Measure, default "euclidean"
        A name in `tk.measure_table`, a `tk.measure`, or "precomputed".

    Returns
    -------
    float

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.c_index([0, 1, 10, 11], ["a", "a", "b", "b"])
    0.0
    """
    index = float(_indices(*_labelled_pairs(data, labels, measure, "C-index"))[0, 1])
    if np.isnan(index):
        raise InputError("The C-index does not exist here, because every pair of rows is the same distance apart.")
    return index


def unscored() -> AbstractContextManager[None]:
    """Inside the block, sweeps leave their indices missing: for refits of which only the labels are read."""
    return holding(_scoring, False)


def light_search() -> AbstractContextManager[None]:
    """Inside the block, smaller tables get estimated indices too: exact ones would take longer than the search."""
    return holding(_light, True)


def validate(space: Space, partitions: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Both indices by k, NaN for k = 1, and a note if they are estimates. `partitions` is as a Sweep holds it."""
    scores = pd.DataFrame(np.nan, index=partitions.columns, columns=["silhouette", "c_index"])
    judged = partitions.columns > 1
    if not judged.any() or not _scoring.get():
        return scores, ()
    pairs, codes = _sorted_pairs(space, partitions.to_numpy()[:, judged] - 1)
    if len(codes) <= (most := EXACT_IN_LIGHT_SEARCH if _light.get() else EXACT_UP_TO):
        scores.iloc[judged] = _indices(pairs, codes)
        return scores, ()
    batches = _sample(pairs, seed)
    by_batch = run_tasks(_indices, [(replace(pairs, sample=batch), codes) for batch in batches], "Indices")
    scores.iloc[judged] = np.mean(by_batch, axis=0)
    scores.loc[judged, ["silhouette_se", "c_index_se"]] = np.std(by_batch, axis=0, ddof=1) / np.sqrt(_BATCHES)
    return scores, (
        f"With more than {most:,} distinct rows, the silhouette and the C-index are estimates, from the "
        f"distances of {SAMPLED_ROWS:,} sampled rows to all others; their standard errors are in the scores.",
    )


def silhouette_widths(space: Space, clusters: np.ndarray) -> np.ndarray:
    """The width of each distinct row, given its cluster."""
    pairs, codes = _sorted_pairs(space, pd.factorize(clusters)[0][:, None])
    return np.asarray(_survey(pairs, codes)[0][np.argsort(pairs.rows), 0])


def mean_silhouettes(space: Space, codes: np.ndarray) -> np.ndarray:
    """The silhouette alone, of each partition in the (distinct rows, partitions) `codes`, which count from 0."""
    pairs, codes = _sorted_pairs(space, codes)
    return np.asarray(np.average(_survey(pairs, codes)[0], axis=0, weights=pairs.weights))


def _labelled_pairs(data: Data, labels: Any, measure: Any, index_name: str) -> tuple[Pairs, np.ndarray]:
    """Labels from elsewhere may part equal rows, so here a point is a distinct row within a cluster."""
    space = measure_space(data, measure)
    codes = aligned_codes(paired(labels, data), space.rows.index, "labels")
    if not 1 < (clusters := codes.max() + 1) < len(codes):
        raise InputError(
            f"The {index_name} needs at least 2 clusters, and fewer clusters than rows. "
            f"The labels put {len(codes):,} rows in {clusters:,}."
        )
    first, inverse = unique_rows(np.column_stack([codes, space.rows.inverse]))
    return Pairs(space, space.rows.inverse[first], np.bincount(inverse).astype(float)), codes[first, None]


def _sorted_pairs(space: Space, codes: np.ndarray) -> tuple[Pairs, np.ndarray]:
    """Put together the rows that share a cluster in every partition, so that their distances are summed once."""
    order = np.lexsort(codes.T[::-1])
    return Pairs(space, order, space.rows.weights[order]), codes[order]


def _sample(pairs: Pairs, seed: int) -> np.ndarray:
    """Batches of points drawn by weight. The rows drawn do not depend on the partitions."""
    weights = pairs.space.rows.weights
    rows = stream(seed, "validation").choice(len(weights), SAMPLED_ROWS, p=weights / weights.sum())
    return np.asarray(np.argsort(pairs.rows)[rows]).reshape(_BATCHES, -1)


def _indices(pairs: Pairs, codes: np.ndarray) -> np.ndarray:
    """The (partitions, 2) silhouettes and C-indices of `codes`, which is (points, partitions) numbered from 0."""
    scale, anchor_weights = coarse_scale(pairs), pairs.anchor_weights
    widths, within, bins = _survey(pairs, codes, scale)
    # Each anchor's pair with itself is among the smallest distances and adds nothing, but is not among the largest.
    together = np.array([anchor_weights @ np.bincount(c, pairs.weights)[c[pairs.anchors]] for c in codes.T])
    selves = anchor_weights.sum()
    everything = selves * pairs.weights.sum()
    sums = smallest_sums(pairs, bins, scale, np.concatenate([together, everything - together + selves, [everything]]))
    least, most = sums[: len(together)], sums[-1] - sums[len(together) : -1]
    span = np.where(most - least > 1e-12 * sums[-1], most - least, np.nan)
    return np.column_stack([np.average(widths, axis=0, weights=anchor_weights), np.clip((within - least) / span, 0, 1)])


def _survey(pairs: Pairs, codes: np.ndarray, scale: float | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (anchors, partitions) widths, each partition's sum of distances within clusters, and the histogram."""
    # Number the clusters of all the partitions in one sequence.
    offsets = np.concatenate([[0], np.cumsum(codes.max(axis=0).astype(np.int64) + 1)])
    clusters = np.ascontiguousarray(codes + offsets[:-1])
    mass = np.bincount(clusters.ravel(), np.repeat(pairs.weights, codes.shape[1]))
    tasks = [(pairs, share, clusters, offsets, mass, scale) for share in pairs.shares()]
    found, within, histograms = zip(*run_tasks(_survey_share, tasks, "Silhouette"), strict=True)
    widths = np.empty((len(pairs.anchors), codes.shape[1]))
    for share in found:
        for block, part in share:
            widths[block] = part
    return widths, np.sum(within, axis=0), pooled(list(histograms))


def _survey_share(
    pairs: Pairs, share: range, clusters: np.ndarray, offsets: np.ndarray, mass: np.ndarray, scale: float | None
) -> tuple[list[tuple[slice, np.ndarray]], np.ndarray, np.ndarray]:
    anchors, anchor_weights = pairs.anchors, pairs.anchor_weights
    ends_run = np.append((clusters[1:] != clusters[:-1]).any(axis=1), True)
    found, within, bins = [], np.zeros(clusters.shape[1]), empty_bins()
    for block, tile in pairs.tiles(share):
        sums = _cluster_sums(tile, pairs.weights, clusters, ends_run, len(mass))
        found.append((block, _widths(sums, clusters[anchors[block]], anchor_weights[block], offsets, mass, within)))
        if scale is not None:
            first, weights = pairs.half(block)
            tally(bins, tile[first:], weights, anchor_weights[block], scale)
    return found, within, bins


@kernel(fastmath={"contract"})
def _cluster_sums(
    tile: np.ndarray, weights: np.ndarray, clusters: np.ndarray, ends_run: np.ndarray, count: int
) -> np.ndarray:
    """The (clusters, anchors) sums of distances. A run of points with the same clusters is added up first."""
    width = tile.shape[1]
    sums, run = np.zeros((count, width)), np.zeros(width)
    for j in range(len(tile)):
        weight = weights[j]
        for i in range(width):
            run[i] += weight * tile[j, i]
        if ends_run[j]:
            for partition in range(clusters.shape[1]):
                cluster = clusters[j, partition]
                for i in range(width):
                    sums[cluster, i] += run[i]
            for i in range(width):
                run[i] = 0.0
    return sums


@kernel()
def _widths(
    sums: np.ndarray, own: np.ndarray, weights: np.ndarray, offsets: np.ndarray, mass: np.ndarray, within: np.ndarray
) -> np.ndarray:
    """The (anchors, partitions) silhouette widths. Adds the anchors' distances within their clusters to `within`."""
    widths = np.zeros(own.shape)
    for i in range(len(own)):
        for partition in range(own.shape[1]):
            home = own[i, partition]
            within[partition] += weights[i] * sums[home, i]
            if mass[home] == 1:
                continue
            a, b = sums[home, i] / (mass[home] - 1), np.inf
            for cluster in range(offsets[partition], offsets[partition + 1]):
                if cluster != home:
                    b = min(b, sums[cluster, i] / mass[cluster])
            if a != b:
                widths[i, partition] = (b - a) / max(a, b)
    return widths
