"""Ward, the linkages, k-medoids, k-means and the indices, each beside the fastest peer that is installed.

    python benchmarks/partitions.py [one_tree] [row_orders] [medoids] [means] [means_at_scale] [indices]

A peer that would take over a minute runs a part of the work, and its time is scaled up to the whole.
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from types import ModuleType

import numpy as np
import pandas as pd
from joblib import cpu_count
from released import COMMIT, timed_in_release
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from threadpoolctl import threadpool_limits
from timing import Comparison, synthetic_seats, timed

import toolkit as tk
from toolkit.cluster.validation.scores import validate

K = range(2, 36)
STARTS = 500
PEER_K = (2, 5, 10, 16, 22, 28, 35)
LINKAGES = ("average", "complete", "single")
MINUTE = 60
_WHOLE = f"measured whole on one core, and divided by {cpu_count()} cores"


def one_tree() -> list[Comparison]:
    if not (fastcluster := _installed("fastcluster")):
        return []
    found = []
    for dummies, kind in ((4, "four of seven columns 0/1"), (0, "seven continuous columns")):
        table, _ = synthetic_seats(20_000, seed=11, seats_each=1, dummies=dummies)
        tk.ward(table[:60], 1)
        ours, seconds = timed(partial(tk.ward, table, 1, permutations=1))
        tree, peer_seconds = timed(partial(fastcluster.linkage_vector, table.to_numpy(), "ward"))
        quality = f"heights within {np.abs(ours.tree[:, 2] / tree[:, 2] - 1).max():.0e} of the peer's"
        found.append(
            Comparison("one Ward tree, fastcluster", f"20,000 rows, {kind}", seconds, peer_seconds, 2, quality)
        )
    return found


def row_orders() -> list[Comparison]:
    """The trees alone, with k = 1: the indices of their cuts are timed by `indices`."""
    calls = {"Ward": "tk.ward(x, 1)"} | {f"{m} linkage": f"tk.linkage(x, 1, {m!r})" for m in LINKAGES}
    return [
        found
        for described, table in _rounded_tables().items()
        for step, call in calls.items()
        for found in _beside_release(f"{STARTS} orders of {step}", described, table, f"[{call}.ssdifn]", "SSDIFN")
    ]


def medoids() -> list[Comparison]:
    call = "tk.kmedoids(x).scores['total_distance'].tolist()"
    return [
        found
        for described, table in _rounded_tables().items()
        for found in _beside_release("k-medoids", described, table, call, "total distance")
    ]


def _rounded_tables() -> dict[str, pd.DataFrame]:
    """The gain grows with the rows, and shrinks as ties grow common."""
    return {
        f"{rows:,} rows rounded to {step} SD": (synthetic_seats(rows, seed=42, seats_each=1)[0] / step).round() * step
        for rows, step in ((5000, 0.1), (2000, 0.1), (2000, 0.5))
    }


def _beside_release(step: str, described: str, table: pd.DataFrame, call: str, objective: str) -> list[Comparison]:
    if not (peer := timed_in_release(table, call)):
        return []
    eval(call, {"tk": tk, "x": table.to_numpy()[:60].round()})
    ours, seconds = timed(partial(eval, call, {"tk": tk, "x": table.to_numpy()}))
    quality = _excess(objective, pd.Series(ours) / peer[0])
    return [Comparison(f"{step}, {COMMIT}", described, seconds, peer[1], 5, quality)]


def means() -> list[Comparison]:
    return [_means(700, peer_starts=50), _means(5000, peer_starts=50)]


def means_at_scale() -> list[Comparison]:
    return [_means(50_000, peer_starts=5)]


def indices() -> list[Comparison]:
    # The partitions of k-means, unlike Ward's, are not nested, which makes them the slower case.
    table, _ = synthetic_seats(5000, seed=0, seats_each=1)
    sweep = tk.kmeans(table, K, restarts=5)
    (scores, _), seconds = timed(lambda: validate(sweep.space, sweep.partitions, seed=0))
    with threadpool_limits(1):
        widths, times = zip(*(timed(partial(silhouette_score, table, sweep.labels_at(k))) for k in K), strict=True)
    quality = f"silhouettes within {np.abs(scores['silhouette'] - widths).max():.0e} of the peer's"
    step, effort = "silhouette and C-index, scikit-learn", f"the silhouette alone, {_WHOLE}"
    return [Comparison(step, "5,000 rows", seconds, sum(times) / cpu_count(), 3, quality, effort)]


def _means(rows: int, peer_starts: int) -> Comparison:
    """Our time includes the indices of every k; the peers' does not."""
    table, _ = synthetic_seats(rows, seed=14, seats_each=1)
    tk.kmeans(table[:60], 2, restarts=1)
    ours, seconds = timed(partial(tk.kmeans, table, K, restarts=STARTS))
    x, fits = np.ascontiguousarray(table, np.float32), _kmeans_peers()

    def run(name: str, ks: Sequence[int], starts: int) -> tuple[pd.Series, tuple[float, ...]]:
        with threadpool_limits(1):
            fits[name](x, 2, 1)
            sums, times = zip(*(timed(partial(fits[name], x, k, starts)) for k in ks), strict=True)
        return pd.Series(sums, ks), times

    parts = {name: run(name, PEER_K, peer_starts) for name in fits}
    scaled = {name: _over_all_k(times) * STARTS / peer_starts for name, (_, times) in parts.items()}
    fastest = min(scaled, key=scaled.__getitem__)
    sums, peer_seconds, effort = parts[fastest][0], scaled[fastest], _effort(f"{peer_starts} starts")
    if peer_seconds < MINUTE:
        sums, times = run(fastest, K, STARTS)
        peer_seconds, effort = sum(times) / cpu_count(), _WHOLE
    quality = _excess("sum of squares", ours.scores.loc[sums.index, "sse"] / sums)
    effort += "; scaled up, " + ", ".join(f"{name} {each:,.1f} s" for name, each in scaled.items())
    return Comparison(f"k-means, {fastest}", f"{rows:,} rows", seconds, peer_seconds, 5, quality, effort)


def _kmeans_peers() -> dict[str, Callable[[np.ndarray, int, int], float]]:
    """Each gives its lowest sum of squares for rows, k and starts, on all the rows and at its own stopping rule."""
    peers = {"scikit-learn": lambda x, k, starts: KMeans(k, n_init=starts, random_state=0).fit(x).inertia_}
    if intel := _installed("sklearnex.cluster"):
        peers["Intel's scikit-learn"] = lambda x, k, n: (
            intel.KMeans(k, n_init=n, random_state=0, n_jobs=1).fit(x).inertia_
        )
    if faiss := _installed("faiss"):
        every_row = {"min_points_per_centroid": 1, "max_points_per_centroid": 10**6}

        def with_faiss(x: np.ndarray, k: int, starts: int) -> float:
            model = faiss.Kmeans(x.shape[1], k, nredo=starts, **every_row)
            model.train(x)
            return float(model.assign(x)[0].sum())

        peers["faiss"] = with_faiss
    return peers


def _installed(name: str) -> ModuleType | None:
    try:
        return import_module(name)
    except ImportError:
        print(f"Skipped: {name.partition('.')[0]} is not installed.")
        return None


def _excess(objective: str, ratios: pd.Series) -> str:
    return f"{objective} {ratios.min() - 1:+z.2%} to {ratios.max() - 1:+z.2%} beside the peer's"


def _over_all_k(times: tuple[float, ...]) -> float:
    return float(np.interp(K, PEER_K, times).sum() / cpu_count())


def _effort(part: str) -> str:
    return f"{part} at {len(PEER_K)} values of k on one core, scaled up to the whole and divided by {cpu_count()} cores"


GROUPS = (one_tree, row_orders, medoids, means, means_at_scale, indices)

if __name__ == "__main__":
    for group in GROUPS:
        for comparison in group() if group.__name__ in sys.argv or len(sys.argv) == 1 else ():
            print(comparison, flush=True)
