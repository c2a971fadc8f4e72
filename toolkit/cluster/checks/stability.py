"""How well each cluster survives resampling (Hennig 2007)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from toolkit.cluster.checks.units import MOST_UNITS, row_codes, unit_codes
from toolkit.cluster.consensus import consensus
from toolkit.cluster.ensemble import Ensemble, chosen_labels, sweep
from toolkit.cluster.plan import RESAMPLES, Plan, algorithm_of
from toolkit.cluster.registry import algorithm_named
from toolkit.cluster.validation.scores import unscored
from toolkit.core.display import counted
from toolkit.core.errors import InputError, check_count, listed
from toolkit.core.findings import Claim, Finding
from toolkit.core.labels import jaccard_table
from toolkit.core.parallel import run_tasks
from toolkit.core.results import Result
from toolkit.core.rows import Data, aligned_codes, as_frame, paired, unique_rows
from toolkit.core.streams import stream
from toolkit.measures.space import in_row_order

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DISSOLVED, STABLE = 0.5, 0.75  # Hennig's thresholds for the Jaccard overlap

_STARTS = 20
_STABLE_CLUSTERS = Claim(
    found="Every {judged} is stable: over {resamples:count bootstrap resample}, its mean overlap is at least "
    "{least:.2f}.",
    not_found="{subject} not stable: in {resamples:count bootstrap resample}, the mean overlap with the closest "
    f"counterpart is below {STABLE}.",
    not_testable="Stability cannot be judged.",
)

Recluster = Callable[[pd.DataFrame, np.ndarray | None], pd.Series]


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Result):
    """How well each cluster survives resampling.

    Attributes
    ----------
    table : DataFrame
        By cluster: its mean Jaccard overlap with its closest counterpart, how often it dissolved, and a verdict.
    jaccard : DataFrame
        Resamples by clusters; NaN where a resample has no row of the cluster.
    finding : Finding
        Found if every cluster is stable. Its figure `weak` lists those that are not.
    """

    jaccard: pd.DataFrame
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
    resamples: int = RESAMPLES,
    starts: int = _STARTS,
    seed: int = 0,
) -> Stability:
    """How well each cluster that one algorithm finds comes back in bootstrap resamples.

    Parameters
    ----------
    data : DataFrame or array
        Already on one scale.
    k : int
        The number of clusters. Leave it out for "hdbscan".
    method : str, default "kmeans"
        The algorithm, named as in the inputs of a `tk.Plan`.
    measure : str or Measure, default "euclidean"
        A name in `tk.measure_table`, a `tk.measure`, or "precomputed".
    groups : Series or array, optional
        Each row's firm. A firm is resampled with all its rows.
    resamples : int, default 100
        How many are drawn.
    starts : int, default 20
        Random starts in each.
    seed : int, default 0
        For the resamples and the starts.

    Returns
    -------
    Stability

    Examples
    --------
    >>> import toolkit as tk
    >>> tk.stability([*range(10), *range(50, 60)], 2, resamples=10).table["verdict"].tolist()
    ['stable', 'stable']
    """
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
    resamples: int = RESAMPLES,
    starts: int = _STARTS,
    seed: int = 0,
) -> Stability:
    """The same for a consensus of `features`: every input is refitted at its chosen k, and they are combined anew."""
    plan = replace(found.plan.lighter(starts), consensus_k=(found.consensus.asked,))
    scaled, groups = found.scaling.apply(features, periods), paired(groups, features)
    recluster = partial(_whole_ensemble, plan, found.chosen, seed)
    return _bootstrap(scaled, found.labels, recluster, groups, resamples, seed, square=plan.precomputed)


def _one_algorithm(method: str, plan: Plan, seed: int, data: pd.DataFrame, groups: Any) -> pd.Series:
    with unscored():
        fit = sweep(method, data, plan, groups=groups, seed=seed)
    return fit.labels_at(fit.best())


def _whole_ensemble(plan: Plan, chosen: dict[str, int], seed: int, data: pd.DataFrame, groups: Any) -> pd.Series:
    wanted: dict[str, set[int]] = {}
    for name, k in chosen.items():
        wanted.setdefault(algorithm_of(name), set()).add(k)
    with unscored():
        sweeps = {
            name: sweep(name, data, replace(plan, k=tuple(k)), groups=groups, seed=seed) for name, k in wanted.items()
        }
    inputs = chosen_labels(sweeps, chosen)
    return consensus(inputs, plan.consensus_k, method=plan.consensus_method, restarts=plan.restarts, seed=seed).labels


@dataclass(frozen=True, eq=False)
class _Points:
    """The different rows of each unit, such as a firm's years."""

    table: pd.DataFrame
    sizes: np.ndarray  # the rows behind each point
    units: np.ndarray
    clusters: np.ndarray  # from 0
    grouped: bool
    square: bool  # whether the table holds distances

    def rows(self, points: np.ndarray) -> pd.DataFrame:
        if self.square:
            return pd.DataFrame(self.table.to_numpy()[np.ix_(points, points)])
        return self.table.iloc[points].reset_index(drop=True)


def _bootstrap(
    data: pd.DataFrame, labels: pd.Series, recluster: Recluster, groups: Any, resamples: int, seed: int, square: bool
) -> Stability:
    check_count("resamples", resamples)
    data = in_row_order(data) if square else data
    units, clusters = unit_codes(data, groups), aligned_codes(labels, data.index, "labels")
    first, point = unique_rows(np.column_stack([units, row_codes(data)]))
    table = data.iloc[first, first] if square else data.iloc[first]
    points = _Points(table, np.bincount(point), units[first], clusters[first], groups is not None, square)
    overlaps = np.array(
        run_tasks(_resample, [(points, recluster, seed, draw) for draw in range(resamples)], "stability")
    )
    notes = []
    if failed := int(np.isnan(overlaps).all(axis=1).sum()):
        notes.append(f"Not counted: {counted(failed, 'resample')} that could not be clustered at that k.")
    if len(first) > MOST_UNITS:
        notes.append(
            f"A resample holds at most {MOST_UNITS:,} of the {len(first):,} distinct rows, which understates stability."
        )
    return Stability(pd.DataFrame(overlaps, columns=pd.Index(np.unique(labels), name="cluster")), tuple(notes))


def _resample(points: _Points, recluster: Recluster, seed: int, draw: int) -> np.ndarray:
    """Each original cluster's best Jaccard overlap with a cluster of one resample, on the rows that were drawn."""
    rng, count = stream(seed, "bootstrap", draw), points.units.max() + 1
    times = np.bincount(rng.integers(count, size=count), minlength=count)[points.units]
    drawn = np.flatnonzero(times)
    if len(drawn) > MOST_UNITS:
        drawn = np.sort(rng.choice(drawn, MOST_UNITS, replace=False))
    copies = (times * points.sizes)[drawn]
    rows, best = np.repeat(drawn, copies), np.full(points.clusters.max() + 1, np.nan)
    try:
        labels = recluster(points.rows(rows), points.units[rows] if points.grouped else None).to_numpy()
    except InputError:
        return best
    present = np.unique(points.clusters[drawn])
    overlaps = jaccard_table(points.clusters[drawn], labels[copies.cumsum() - 1], points.sizes[drawn])
    best[present] = overlaps.max(axis=1)[present]
    return best
