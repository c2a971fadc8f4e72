"""From features to a consensus: scale, sweep each algorithm over k, choose, combine."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from toolkit.cluster.consensus import Consensus, consensus
from toolkit.cluster.plan import (
    ALGORITHMS,
    LINKAGES,
    Plan,
    algorithm_of,
    checked_plan,
    index_name,
    index_of,
    input_name,
)
from toolkit.cluster.sweep import Sweep
from toolkit.core.display import heading
from toolkit.core.errors import InputError, check_choice, listed
from toolkit.core.results import Result
from toolkit.core.rows import Data, as_frame, paired
from toolkit.measures.choice import prepare
from toolkit.measures.standardise import Scaling

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Calls a function with arguments. A study passes its cache in place of `run_now`.
Runner = Callable[..., Any]

_GROUPS_PER_CLUSTER = 3

_AFTER_THE_SWEEPS = ("inputs", "consensus_method", "consensus_k", "consensus_rule")


def run_now(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble(Result):
    plan: Plan
    scaling: Scaling
    sweeps: dict[str, Sweep]  # by algorithm
    chosen: dict[str, int]  # the k of each input, such as "ward:silhouette"
    consensus: Consensus
    notes: tuple[str, ...]

    @property
    def labels(self) -> pd.Series:
        return self.consensus.labels

    def place(self, new: Data) -> pd.Series:
        """The consensus cluster of each new row, given in the same units as the features that were clustered."""
        scaled = self.scaling.apply(new)
        placed = {input_name(name): self.sweeps[algorithm_of(name)].place(scaled, k) for name, k in self.chosen.items()}
        return self.consensus.place(pd.DataFrame(placed))

    def recombined(self, *, groups: Any = None, seed: int = 0, run: Runner = run_now, **changes: Any) -> "Ensemble":
        """The same sweeps under other choices of the plan's inputs or consensus."""
        for name in changes:
            check_choice("choice that leaves the sweeps as they are", name, _AFTER_THE_SWEEPS)
        plan = replace(self.plan, **changes)
        if unswept := [name for name in plan.algorithms if name not in self.sweeps]:
            raise InputError(f"This ensemble did not run {listed(unswept)}. Call tk.ensemble with the new inputs.")
        return _combined(plan, self.scaling, self.sweeps, groups, seed, run)

    def summary(self) -> str:
        return " ".join([self.consensus.summary(), *self.notes])

    def overview(self) -> pd.DataFrame:
        """The k that each algorithm and index chose, and how well that solution agrees with the consensus."""
        agreement = self.consensus.agreement()["consensus"]
        rows = [
            (heading(algorithm_of(name)), heading(index_name(index_of(name))), k, agreement[input_name(name)])
            for name, k in self.chosen.items()
        ]
        return pd.DataFrame(rows, columns=["algorithm", "index", "k", "NMI with the consensus"])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        return self.consensus.plot(ax)


def ensemble(
    features: Data, plan: Plan | None = None, *, groups: Any = None, seed: int = 0, run: Runner = run_now
) -> Ensemble:
    """Cluster unscaled `features` with every algorithm of `plan`, and combine the solutions that its indices pick."""
    plan, frame, groups = checked_plan(plan), as_frame(features), paired(groups, features)
    scaling = prepare(frame, plan.measure, plan.scaling)
    scaled = scaling.apply(frame)
    sweeps = {name: sweep(name, scaled, plan, groups=groups, seed=seed, run=run) for name in plan.algorithms}
    return _combined(plan, scaling, sweeps, groups, seed, run)


def _combined(plan: Plan, scaling: Scaling, sweeps: dict[str, Sweep], groups: Any, seed: int, run: Runner) -> Ensemble:
    chosen, notes = {}, list(scaling.notes)
    if (supported := _supported_k(plan, groups)) != plan.k:
        notes.append(f"k stops at {max(supported)}, because there are few firms or groups to go round.")
    for name in plan.inputs:
        try:
            chosen[name] = sweeps[algorithm_of(name)].best(index_of(name))
        except InputError as reason:
            notes.append(f"{input_name(name)} is left out of the consensus. {reason}")
    if not chosen:
        raise InputError(" ".join(notes))
    agreed = run(
        consensus,
        chosen_labels(sweeps, chosen),
        plan.consensus_k,
        method=plan.consensus_method,
        rule=plan.consensus_rule,
        groups=groups,
        restarts=min(plan.restarts, 50),
        seed=seed,
    )
    return Ensemble(plan, scaling, sweeps, chosen, agreed, tuple(notes))


def sweep(
    algorithm: str, scaled: pd.DataFrame, plan: Plan, *, groups: Any = None, seed: int = 0, run: Runner = run_now
) -> Sweep:
    """One algorithm, by name, with those of the plan's settings that concern it."""
    check_choice("algorithm", algorithm, ALGORITHMS)
    function: Callable[..., Sweep]
    options: dict[str, Any] = {"restarts": plan.restarts}
    if algorithm == "ward":
        from toolkit.cluster.hierarchical.ward import ward as function

        options = {"permutations": plan.permutations}
    elif algorithm in LINKAGES:
        from toolkit.cluster.hierarchical.linkage import linkage as function

        options = {"method": algorithm, "permutations": plan.permutations}
    elif algorithm == "mixture":
        from toolkit.cluster.mixture import mixture as function

        options |= {"covariance": plan.covariance, "groups": groups}
    elif algorithm == "kmeans":
        from toolkit.cluster.centroid.kmeans import kmeans as function
    else:
        from toolkit.cluster.centroid.kmedoids import kmedoids as function

        options = {"restarts": plan.medoid_restarts}
    return run(function, scaled, _supported_k(plan, groups), measure=plan.measure, seed=seed, **options)


def _supported_k(plan: Plan, groups: Any) -> tuple[int, ...]:
    """A group alone in its cluster scores a perfect silhouette, so k stays well short of the number of groups."""
    most = math.inf if groups is None else len(pd.unique(np.ravel(groups))) // _GROUPS_PER_CLUSTER
    return tuple(k for k in plan.k if k <= most) or plan.k[:1]


def chosen_labels(sweeps: dict[str, Sweep], chosen: dict[str, int]) -> pd.DataFrame:
    """A column of labels for each input whose algorithm has a fit at the chosen k."""
    fitted = {name: k for name, k in chosen.items() if k in sweeps[algorithm_of(name)].partitions}
    return pd.DataFrame({input_name(name): sweeps[algorithm_of(name)].labels_at(k) for name, k in fitted.items()})
