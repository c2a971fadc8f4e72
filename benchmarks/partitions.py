"""k-means, Ward and the indices beside scikit-learn and SciPy.

A peer runs a part of the work on one core. Its time is scaled up to the whole and divided by the number of cores, as
if it shared the work out perfectly.
"""

from functools import partial

import numpy as np
import pandas as pd
from joblib import cpu_count
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from threadpoolctl import threadpool_limits
from timing import Comparison, synthetic_seats, timed

import toolkit as tk
from toolkit.cluster.validation.scores import validate

K = range(2, 36)
STARTS = 500
PEER_K = (2, 5, 10, 16, 22, 28, 35)
PEER_PERMUTATIONS = 6


def on_seats() -> list[Comparison]:
    table, _ = synthetic_seats(700, seed=0)
    return _all_steps(table, f"{len(table):,} seats at 700 firms", targets=(10, 300, 20))


def on_distinct_rows() -> list[Comparison]:
    table, _ = synthetic_seats(5000, seed=0, seats_each=1)
    return _all_steps(table, "5,000 distinct rows", targets=(2, 300, 3))


def on_ties() -> list[Comparison]:
    grid = np.random.default_rng(0).choice(5**7, 5000, replace=False)
    table = tk.zscore(np.column_stack(np.unravel_index(grid, (5,) * 7)))
    _compile(table)
    return [_ward(table, "5,000 distinct rows of five-point scales", target=10)]


def _all_steps(table: pd.DataFrame, description: str, targets: tuple[float, float, float]) -> list[Comparison]:
    _compile(table)
    return [step(table, description, target) for step, target in zip((_kmeans, _ward, _indices), targets, strict=True)]


def _compile(table: pd.DataFrame) -> None:
    tk.kmeans(table, 2, restarts=1)
    tk.ward(table, 2, permutations=2)


def _kmeans(table: pd.DataFrame, description: str, target: float) -> Comparison:
    ours, seconds = timed(lambda: tk.kmeans(table, K, restarts=STARTS))
    with threadpool_limits(1):
        fits, times = zip(
            *(timed(partial(KMeans(k, n_init=STARTS, random_state=0).fit, table)) for k in PEER_K), strict=True
        )
    excess = ours.scores.loc[list(PEER_K), "sse"] / [fit.inertia_ for fit in fits] - 1
    quality = f"sum of squares {excess.min():+z.2%} to {excess.max():+z.2%} beside the peer's"
    effort = _effort(f"all {STARTS} starts at {len(PEER_K)} values of k", "every k")
    return Comparison("k-means", description, seconds, _over_all_k(times), target, quality, effort)


def _ward(table: pd.DataFrame, description: str, target: float) -> Comparison:
    ours, seconds = timed(lambda: tk.ward(table, K, permutations=STARTS))
    rng, times, fits = np.random.default_rng(0), [], []
    for _ in range(PEER_PERMUTATIONS):
        x = rng.permutation(table.to_numpy())
        tree, peer_seconds = timed(partial(linkage, x, "ward"))
        squares = pdist(x, "sqeuclidean")
        times.append(peer_seconds)
        fits.append(np.square(squares - cophenet(tree) ** 2).sum() / np.square(squares).sum())
    quality = (
        f"SSDIFN {ours.ssdifn / min(fits) - 1:+z.2%} beside the peer's best of {PEER_PERMUTATIONS}; "
        f"different trees: {ours.trees}"
    )
    effort = _effort(f"{PEER_PERMUTATIONS} trees, without their SSDIFN or indices,", f"{STARTS} trees")
    return Comparison("Ward", description, seconds, np.mean(times) * STARTS / cpu_count(), target, quality, effort)


def _indices(table: pd.DataFrame, description: str, target: float) -> Comparison:
    # The partitions of k-means, unlike Ward's, are not nested, which makes them the slower case.
    sweep = tk.kmeans(table, K, restarts=5)
    (scores, _), seconds = timed(lambda: validate(sweep.space, sweep.partitions, seed=0))
    with threadpool_limits(1):
        widths, times = zip(*(timed(partial(silhouette_score, table, sweep.labels_at(k))) for k in PEER_K), strict=True)
    quality = f"silhouettes within {np.abs(scores.loc[list(PEER_K), 'silhouette'] - widths).max():.0e} of the peer's"
    effort = _effort(f"the silhouette alone at {len(PEER_K)} values of k", "every k")
    return Comparison("silhouette and C-index", description, seconds, _over_all_k(times), target, quality, effort)


def _over_all_k(times: tuple[float, ...]) -> float:
    return float(np.interp(K, PEER_K, times).sum() / cpu_count())


def _effort(part: str, whole: str) -> str:
    return f"{part} on one core, scaled up to {whole} and divided by {cpu_count()} cores"


if __name__ == "__main__":
    for comparison in (*on_seats(), *on_distinct_rows(), *on_ties()):
        print(comparison)
