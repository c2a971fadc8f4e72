"""How well each cluster survives resampling (Hennig 2007)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from toolkit.cluster.checks.units import MOST_UNITS, unit_codes
from toolkit.cluster.consensus import consensus
from toolkit.cluster.ensemble import Ensemble, chosen_labels, sweep
from toolkit.cluster.plan import Plan, algorithm_of
from toolkit.cluster.registry import algorithm_named
from toolkit.core.display import counted
from toolkit.core.errors import InputError, check_count, listed
from toolkit.core.findings import Claim, Finding
from toolkit.core.labels import jaccard_table
from toolkit.core.parallel import run_tasks
from toolkit.core.results import Result
from toolkit.core.rows import Data, aligned_codes, as_frame, paired
from toolkit.core.streams import stream
from toolkit.measures.space import in_row_order

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DISSOLVED, STABLE = 0.5, 0.75  # Hennig's thresholds for the Jaccard overlap

_STABLE_CLUSTERS = Claim(
    "stability",
    found="Every {judged} is stable: over {resamples:count bootstrap resample}, its mean overlap is at least "
    "{least:.2f}.",
    not_found="{subject} not stable: in {resamples:count bootstrap resample}, the mean overlap with the closest "
    f"counterpart is below {STABLE}.",
    not_testable="Stability cannot be judged.",
)

Recluster = Callable[[pd.DataFrame, np.ndarray | None], pd.Series]


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Result):
    jaccard: pd.DataFrame  # (resamples, clusters); NaN where a resample has no row of the cluster
    notes: tuple[str, ...]

    @cached_property
    def finding(self) -> Finding:
        means, fitted = self.jaccard.mean(), len(self.jaccard.dropna(how="all"))
        if not fitted:
            return Finding(_STABLE_CLUSTERS, "not testable")
        weak = means.index[means < STABLE].tolist()
        figures = {
            "resamples": fitted,
            "least": float(means.min()),
            "weak": weak,
            "judged": "cluster that was drawn" if means.isna().any() else "cluster",
            "subject": f"Clusters {listed(weak, 10)} are" if len(weak) > 1 else f"Cluster {listed(weak)} is",
        }
        return Finding(_STABLE_CLUSTERS, "not found" if weak else "found", figures)

    def verdict(self) -> str:
        return str(self.finding)

    def methods(self) -> str:
        """The check's sentence in a methods section."""
        resamples = counted(len(self.jaccard), "bootstrap resample")
        return f"Their stability is the mean Jaccard overlap in {resamples} (Hennig 2007)."

    def summary(self) -> str:
        return " ".join([self.verdict(), *self.notes])

    @cached_property
    def table(self) -> pd.DataFrame:
        means = self.jaccard.mean()
        cases = {"stable": means >= STABLE, "doubtful": means > DISSOLVED, "dissolves": means.notna()}
        return pd.DataFrame(
            {
                "mean Jaccard": means,
                "share_dissolved": (self.jaccard <= DISSOLVED).sum() / self.jaccard.count(),
                "verdict": np.select(list(cases.values()), list(cases), "not judged"),
            }
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.checks import stability_plot

        return stability_plot(self.jaccard, STABLE, ax=ax)


def stability(
    data: Data,
    k: int | None = None,
    *,
    method: str = "kmeans",
    measure: Any = "euclidean",
    groups: Any = None,
    resamples: int = 100,
    starts: int = 20,
    seed: int = 0,
) -> Stability:
    """The bootstrap stability of each of the k clusters that one algorithm finds. Groups are resampled whole."""
    frame, groups = as_frame(data), paired(groups, data)
    if algorithm_named(method).takes_k == (k is None):
        raise InputError(f"{method} needs k." if k is None else f"{method} finds k itself. Leave k out.")
    plan = Plan(measure=measure) if k is None else Plan(k=(k,), measure=measure)
    recluster = partial(_one_algorithm, method, plan.lighter(starts), seed)
    labels = _one_algorithm(method, plan, seed, frame, groups)
    return _bootstrap(frame, labels, recluster, groups, resamples, seed, square=plan.precomputed)


def consensus_stability(
    features: Data,
    found: Ensemble,
    *,
    groups: Any = None,
    periods: Any = None,
    resamples: int = 100,
    starts: int = 20,
    seed: int = 0,
) -> Stability:
    """The same for a consensus of `features`: every input is refitted at its chosen k, and they are combined anew."""
    plan = replace(found.plan.lighter(starts), consensus_k=(found.consensus.asked,))
    scaled, groups = found.scaling.apply(features, periods), paired(groups, features)
    recluster = partial(_whole_ensemble, plan, found.chosen, seed)
    return _bootstrap(scaled, found.labels, recluster, groups, resamples, seed, square=plan.precomputed)


def _one_algorithm(method: str, plan: Plan, seed: int, data: pd.DataFrame, groups: Any) -> pd.Series:
    fit = sweep(method, data, plan, groups=groups, seed=seed)
    return fit.labels_at(fit.best())


def _whole_ensemble(plan: Plan, chosen: dict[str, int], seed: int, data: pd.DataFrame, groups: Any) -> pd.Series:
    wanted: dict[str, set[int]] = {}
    for name, k in chosen.items():
        wanted.setdefault(algorithm_of(name), set()).add(k)
    sweeps = {
        name: sweep(name, data, replace(plan, k=tuple(sorted(k))), groups=groups, seed=seed)
        for name, k in wanted.items()
    }
    inputs = chosen_labels(sweeps, chosen)
    return consensus(inputs, plan.consensus_k, method=plan.consensus_method, restarts=plan.restarts, seed=seed).labels


def _bootstrap(
    data: pd.DataFrame, labels: pd.Series, recluster: Recluster, groups: Any, resamples: int, seed: int, square: bool
) -> Stability:
    check_count("resamples", resamples)
    data = in_row_order(data) if square else data
    units = unit_codes(data, groups)
    codes = aligned_codes(labels, data.index, "labels")
    tasks = [(data, codes, units, groups is not None, square, recluster, seed, draw) for draw in range(resamples)]
    overlaps = np.array(run_tasks(_resample, tasks, "stability"))
    notes = []
    if failed := int(np.isnan(overlaps).all(axis=1).sum()):
        notes.append(f"Not counted: {counted(failed, 'resample')} that could not be clustered at that k.")
    if units.max() >= MOST_UNITS:
        notes.append(
            f"A resample holds {MOST_UNITS:,} of the {units.max() + 1:,} firms or rows, which understates stability."
        )
    return Stability(pd.DataFrame(overlaps, columns=pd.Index(np.unique(labels), name="cluster")), tuple(notes))


def _resample(
    data: pd.DataFrame,
    codes: np.ndarray,
    units: np.ndarray,
    grouped: bool,
    square: bool,
    recluster: Recluster,
    seed: int,
    draw: int,
) -> np.ndarray:
    """Each original cluster's best Jaccard overlap with a cluster of one resample, on the rows that were drawn."""
    count = units.max() + 1
    times = np.bincount(stream(seed, "bootstrap", draw).integers(count, size=min(count, MOST_UNITS)), minlength=count)
    rows = np.repeat(np.arange(len(data)), times[units])
    resampled = pd.DataFrame(data.to_numpy()[np.ix_(rows, rows)]) if square else data.iloc[rows].reset_index(drop=True)
    best = np.full(codes.max() + 1, np.nan)
    try:
        labels = recluster(resampled, units[rows] if grouped else None).to_numpy()
    except InputError:
        return best
    drawn, first = np.unique(rows, return_index=True)
    present = np.unique(codes[drawn])
    best[present] = jaccard_table(codes[drawn], labels[first]).max(axis=1)[present]
    return best
