"""The mixture's sweep on seven continuous columns, beside scikit-learn's and Armadillo's (through R's ClusterR).

RSCRIPT names an Rscript that has ClusterR, if the one on the path does not.
"""

import os
import shutil
import subprocess
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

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
PEER_STARTS = 3

# Armadillo has no tolerance to set, so each start takes as many steps as scikit-learn's took to reach ours.
_ARMADILLO = """
x <- as.matrix(read.csv("table.csv"))
starts <- read.csv("starts.csv")
for (i in seq_len(nrow(starts))) {
  starts$seconds[i] <- system.time(fit <- ClusterR::GMM(
    x, starts$k[i], km_iter = 10, em_iter = starts$steps[i], seed = i, full_covariance_matrices = TRUE
  ))[["elapsed"]]
  densities <- sapply(seq_len(starts$k[i]), function(c) {
    covariance <- fit$covariance_matrices[, , c]
    fit$weights[c] * exp(-mahalanobis(x, fit$centroids[c, ], covariance) / 2) / sqrt(det(2 * pi * covariance))
  })
  starts$log_likelihood[i] <- sum(log(rowSums(densities)))
  starts$sound[i] <- min(fit$weights) * nrow(x) > ncol(x) + 0.9
}
write.csv(starts, "starts.csv", row.names = FALSE)
"""


def on_distinct_rows() -> list[Comparison]:
    table, _ = synthetic_seats(5000, seed=15, seats_each=1, dummies=0)
    tk.mixture(table[:60], 2, restarts=1)  # compiles
    ours, seconds = timed(lambda: tk.mixture(table, K, restarts=RESTARTS))
    starts = pd.DataFrame([_scikit_learn(table, k, seed) for k in PEER_K for seed in range(PEER_STARTS)])
    found = [_compared("scikit-learn", ours.scores, seconds, starts, target=10)]
    if (armadillo := _armadillo(table, starts)) is not None:
        found.append(_compared("ClusterR", ours.scores, seconds, armadillo, target=29))
    return found


def _compared(name: str, scores: pd.DataFrame, seconds: float, peer: pd.DataFrame, target: float) -> Comparison:
    whole = float(np.interp(K, PEER_K, peer.groupby("k")["seconds"].mean()).sum()) * RESTARTS / cpu_count()
    theirs = peer[peer["sound"].astype(bool)].groupby("k")["log_likelihood"].max()
    lead = (scores["log_likelihood"][theirs.index] - theirs) / theirs.abs()
    quality = f"log-likelihood {lead.min():+z.2%} to {lead.max():+z.2%} beside the peer's best sound fit"
    if lead.isna().any():
        quality += f"; no sound fit of ours at k = {lead.index[lead.isna()].tolist()}"
    effort = (
        f"{PEER_STARTS} starts at each of {len(PEER_K)} values of k on one core, scaled up to {RESTARTS} starts at "
        f"every k and divided by {cpu_count()} cores; its best fit is the best of those {PEER_STARTS}. Ours ran "
        f"{scores['starts'].sum():,} of the {RESTARTS * len(K):,} starts, and splits in place of the rest"
    )
    return Comparison(f"mixture, {name}", "5,000 rows", seconds, whole, target, quality, effort)


def _scikit_learn(table: pd.DataFrame, k: int, seed: int) -> dict[str, float]:
    x = table.to_numpy()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fit, seconds = timed(lambda: GaussianMixture(k, tol=1e-4, max_iter=1000, random_state=seed).fit(x))
    rows = fit.weights_.min() * len(x)
    sound = rows > x.shape[1] + 0.9 and np.linalg.eigvalsh(fit.covariances_).min() > 10 * fit.reg_covar
    return {"k": k, "steps": fit.n_iter_, "seconds": seconds, "log_likelihood": fit.score(x) * len(x), "sound": sound}


def _armadillo(table: pd.DataFrame, starts: pd.DataFrame) -> pd.DataFrame | None:
    rscript = shutil.which(os.environ.get("RSCRIPT", "Rscript"))
    if not rscript or subprocess.run([rscript, "-e", "library(ClusterR)"], capture_output=True).returncode:
        print("Skipped: R's ClusterR is not installed.")
        return None
    with TemporaryDirectory() as folder:
        table.to_csv(Path(folder, "table.csv"), index=False)
        starts.astype({"sound": int}).to_csv(Path(folder, "starts.csv"), index=False)
        Path(folder, "peer.R").write_text(_ARMADILLO, encoding="utf-8")
        one_core = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        subprocess.run([rscript, "peer.R"], cwd=folder, env=one_core, check=True)
        return pd.read_csv(Path(folder, "starts.csv"))


GROUPS = (on_distinct_rows,)

if __name__ == "__main__":
    for comparison in on_distinct_rows():
        print(comparison)
