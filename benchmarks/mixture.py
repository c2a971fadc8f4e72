"""The mixture's sweep beside scikit-learn's, on seven continuous columns, at the same tolerance and starts."""

import warnings

import numpy as np
import pandas as pd
from joblib import cpu_count
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits
from timing import Comparison, synthetic_seats, timed

import toolkit as tk

K = range(2, 36)
RESTARTS = 500
PEER_K = (2, 5, 10, 16, 22, 28, 35)
PEER_STARTS = 5


def on_seats() -> list[Comparison]:
    table, _ = synthetic_seats(700, seed=0, dummies=0)
    return [_compared(table, f"{len(table):,} seats at 700 firms", target=100)]


def on_distinct_rows() -> list[Comparison]:
    table, _ = synthetic_seats(5000, seed=0, seats_each=1, dummies=0)
    return [_compared(table, "5,000 distinct rows", target=10)]


def _compared(table: pd.DataFrame, description: str, target: float) -> Comparison:
    tk.mixture(table, 2, restarts=1)  # compiles
    ours, seconds = timed(lambda: tk.mixture(table, K, restarts=RESTARTS))
    peer = pd.DataFrame([_peer_start(table, k, seed) for k in PEER_K for seed in range(PEER_STARTS)])
    each_start = np.interp(K, PEER_K, peer.groupby("k")["seconds"].mean())
    theirs = peer[peer["sound"]].groupby("k")["log_likelihood"].max()
    lead = (ours.scores["log_likelihood"][theirs.index] - theirs) / theirs.abs()
    quality = f"log-likelihood {lead.min():+.2%} to {lead.max():+.2%} beside the peer's best sound fit"
    if lead.isna().any():
        quality += f"; no sound fit of ours at k = {lead.index[lead.isna()].tolist()}"
    effort = (
        f"{PEER_STARTS} starts at each of {len(PEER_K)} values of k on one core, scaled up to {RESTARTS} starts at "
        f"every k and divided by {cpu_count()} cores; its best fit is the best of those {PEER_STARTS}"
    )
    return Comparison(
        "mixture", description, seconds, float(each_start.sum()) * RESTARTS / cpu_count(), target, quality, effort
    )


def _peer_start(table: pd.DataFrame, k: int, seed: int) -> dict[str, float]:
    x = table.to_numpy()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fit, seconds = timed(lambda: GaussianMixture(k, tol=1e-4, max_iter=1000, random_state=seed).fit(x))
    distinct = fit.predict_proba(np.unique(x, axis=0)).sum(axis=0)
    sound = distinct.min() > x.shape[1] + 0.9 and np.linalg.eigvalsh(fit.covariances_).min() > 10 * fit.reg_covar
    return {"k": k, "seconds": seconds, "log_likelihood": fit.score(x) * len(x), "sound": sound}


if __name__ == "__main__":
    for comparison in (*on_seats(), *on_distinct_rows()):
        print(comparison)
