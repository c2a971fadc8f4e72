"""The gap statistic (Tibshirani, Walther and Hastie 2001), with reference data that repeats rows as the real data does.

Drawing a fresh point for every seat would give the reference many more places than the firms have. Clustering then
gains less on it than on any table of repeated rows, and the gap rises with k on pure noise.
"""

from contextlib import nullcontext

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from toolkit.cluster.centroid.kmeans import best_means
from toolkit.cluster.centroid.kmedoids import best_medoids
from toolkit.cluster.geometry import centred, sum_of_squares
from toolkit.cluster.hierarchical.chain import agglomerate
from toolkit.cluster.hierarchical.trees import cut, standard_order
from toolkit.cluster.registry import ALGORITHMS, loaded
from toolkit.cluster.validation.tiles import room_for_matrices
from toolkit.core.parallel import run_tasks, single_threaded_blas
from toolkit.core.streams import stream

STARTS = 5  # for the real and the reference data alike, since more starts on one side would pass for structure


def gap_curve(
    method: str, values: np.ndarray, weights: np.ndarray, ks: list[int], references: int, seed: int
) -> pd.DataFrame:
    """The gap and its standard error by k. References are uniform in a box along the data's principal axes."""
    deviations = values - np.average(values, axis=0, weights=weights)
    with single_threaded_blas():
        axes = np.linalg.svd(deviations * np.sqrt(weights)[:, None], full_matrices=False)[2]
        sides = np.ptp(deviations @ axes.T, axis=0)
    tasks = [(method, sides, weights, ks, seed, reference) for reference in range(references)]
    with room_for_matrices(len(weights)) if ALGORITHMS[method].holds_matrix else nullcontext():
        expected = np.array(run_tasks(_reference, tasks, "Gap statistic"))
    gap = expected.mean(axis=0) - _log_sums(method, values, weights, ks, seed)
    return pd.DataFrame({"gap": gap, "gap_se": expected.std(axis=0, ddof=1) * np.sqrt(1 + 1 / references)}, index=ks)


def first_gap_peak(curve: pd.DataFrame) -> int | None:
    """The smallest k whose gap is within one standard error of the next one's, or above it."""
    curve = curve[["gap", "gap_se"]].dropna()
    enough = curve.index[curve["gap"] >= (curve["gap"] - curve["gap_se"]).shift(-1)]
    return int(enough[0]) if len(enough) else None


def tree_search(method: str, values: np.ndarray, weights: np.ndarray, ks: list[int], _: int) -> np.ndarray:
    """The (ks, rows) labels that an algorithm finds at a small effort, as do the two searches below."""
    state = cdist(values, values) if ALGORITHMS[method].holds_matrix else centred(values).T
    tree = standard_order(agglomerate(state, weights, np.arange(len(weights)), method)[0])
    return np.array([cut(tree, k) for k in ks])


def mean_search(_: str, values: np.ndarray, weights: np.ndarray, ks: list[int], seed: int) -> np.ndarray:
    return best_means(values, weights, ks, STARTS, seed).labels


def medoid_search(_: str, values: np.ndarray, weights: np.ndarray, ks: list[int], seed: int) -> np.ndarray:
    return best_medoids(cdist(values, values), weights, ks, STARTS, seed).labels


def _reference(
    method: str, sides: np.ndarray, weights: np.ndarray, ks: list[int], seed: int, reference: int
) -> np.ndarray:
    values = stream(seed, "gap", reference).random((len(weights), len(sides))) * sides
    return _log_sums(method, values, weights, ks, seed)


def _log_sums(method: str, values: np.ndarray, weights: np.ndarray, ks: list[int], seed: int) -> np.ndarray:
    """The log of the sum of squares that `method` leaves at each k; NaN where it leaves none."""
    labels = loaded(str(ALGORITHMS[method].search))(method, values, weights, ks, seed)
    return np.log([sum_of_squares(values, weights, pd.factorize(row)[0]) or np.nan for row in labels])
