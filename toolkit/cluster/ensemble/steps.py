"""From features to a consensus: scale, sweep each algorithm over k, choose, combine."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from toolkit.cluster.consensus import Consensus, consensus
from toolkit.cluster.plan import Plan, algorithm_of, checked_plan, index_name, index_of, input_name
from toolkit.cluster.registry import ALGORITHMS, MATRIX_UP_TO, RESTARTS, algorithm_named, loaded
from toolkit.cluster.sweep import Sweep
from toolkit.cluster.validation.scores import EXACT_IN_LIGHT_SEARCH, light_search
from toolkit.core.display import capitalised
from toolkit.core.errors import InputError, check_choice, listed
from toolkit.core.results import Result
from toolkit.core.rows import Data, paired
from toolkit.io.limits import MAX_DISTINCT
from toolkit.measures.choice import as_measure, prepare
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
    """Several algorithms' solutions, and their consensus.

    Attributes
    ----------
    labels : Series
        Each row's cluster in the consensus.
    table : DataFrame
        The k of each input, and how well that solution agrees with the consensus.
    plan : Plan
        The choices that were made.
    scaling : Scaling
        How the features were scaled.
    sweeps : dict of Sweep
        By algorithm.
    chosen : dict of int
        The k of each input, such as "ward:silhouette".
    consensus : Consensus
        The combination, with each row's confidence.
    """

    plan: Plan
    scaling: Scaling
    sweeps: dict[str, Sweep]
    chosen: dict[str, int]
    consensus: Consensus
    notes: tuple[str, ...]

    @property
    def labels(self) -> pd.Series:
        return self.consensus.labels

    def place(self, new: Data, periods: Any = None) -> pd.Series:
        """The consensus cluster of each new row, given in the same units as the features that were clustered."""
        scaled = self.scaling.apply(new, periods)
        placed = {input_name(name): self.sweeps[algorithm_of(name)].place(scaled, k) for name, k in self.chosen.items()}
        return self.consensus.place(pd.DataFrame(placed))

    def recombined(self, *, groups: Any = None, seed: int = 0, run: Runner = run_now, **changes: Any) -> "Ensemble":
        """The same sweeps under other choices of the plan's inputs or consensus."""
        for name in changes:
            check_choice("choice that leaves the sweeps as they are", name, _AFTER_THE_SWEEPS)
        plan = replace(self.plan, **changes)
        if unswept := [name for name in plan.algorithms if name not in self.sweeps]:
            raise InputError(f"This ensemble did not run {listed(unswept)}. Call tk.ensemble with the new inputs.")
        return combined(plan, self.scaling, self.sweeps, groups, seed, run)

    def summary(self) -> str:
        return " ".join([self.consensus.summary(), *self.notes])

    def methods(self) -> str:
        """The algorithms and their effort, to follow "by" in a methods section."""
        entries = (ALGORITHMS[name] for name in self.sweeps)
        return listed((e.description.format(fit=self.sweeps[e.name], **e.options(self.plan)) for e in entries), 20)

    @cached_property
    def table(self) -> pd.DataFrame:
        agreement = self.consensus.agreement()["consensus"]
        rows = [
            (
                ALGORITHMS[algorithm_of(name)].title,
                capitalised(index_name(index_of(name))),
                k,
                agreement[input_name(name)],
            )
            for name, k in self.chosen.items()
        ]
        return pd.DataFrame(rows, columns=["algorithm", "index", "k", "NMI with the consensus"])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        return self.consensus.plot(ax)


def ensemble(
    features: Data,
    plan: Plan | None = None,
    *,
    groups: Any = None,
    periods: Any = None,
    seed: int = 0,
    run: Runner = run_now,
) -> Ensemble:
    """Scale the features, cluster them with each algorithm, and combine the solutions that the criteria pick.

    Parameters
    ----------
    features : DataFrame or array
        Not yet scaled.
    plan : Plan, optional
        The algorithms and their effort. By default, the thesis's.
    groups : Series or array, optional
        Each row's firm. The rows of a firm, of all periods, are one observation.
    periods : Series or array, optional
        Each row's year, to scale the features within years.
    seed : int, default 0
        For every random start.
    run : callable, optional
        Calls each long step as ``run(function, *args, **kwargs)``. A study passes its cache.

    Returns
    -------
    Ensemble

    Examples
    --------
    >>> import toolkit as tk
    >>> plan = tk.Plan(k=[2, 3], restarts=5, inputs=["ward:silhouette", "kmeans:silhouette"])
    >>> tk.ensemble({"size": [0, 1, 2, 10, 11]}, plan).labels.tolist()
    [1, 1, 1, 2, 2]
    """
    plan, groups = checked_plan(plan), paired(groups, features)
    scaling = prepare(features, plan.measure, plan.scaling, periods)
    scaled = scaling.apply(features, periods)
    sweeps = {name: sweep(name, scaled, plan, groups=groups, seed=seed, run=run) for name in plan.algorithms}
    return combined(plan, scaling, sweeps, groups, seed, run)


def combined(plan: Plan, scaling: Scaling, sweeps: dict[str, Sweep], groups: Any, seed: int, run: Runner) -> Ensemble:
    """The consensus of the solutions that the plan's criteria pick from finished sweeps."""
    chosen, notes = {}, list(scaling.notes)
    if (supported := supported_k(plan, _group_count(groups))) != plan.k:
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
    entry = algorithm_named(algorithm)
    options = entry.options(plan)
    if entry.takes_k:
        options["k"] = supported_k(plan, _group_count(groups))
    if entry.takes_groups:
        options["groups"] = groups
    is_light = plan.restarts < RESTARTS and len(scaled) > EXACT_IN_LIGHT_SEARCH
    call = (_light_sweep, entry.fit) if is_light else (loaded(entry.fit),)
    found: Sweep = run(*call, scaled, measure=plan.measure, seed=seed, **options)
    return found


def _light_sweep(fit: str, scaled: pd.DataFrame, **options: Any) -> Any:
    with light_search():
        return loaded(fit)(scaled, **options)


def check_feasible(features: pd.DataFrame, plan: Plan, things: str = "rows", fewer: str = "Take a sample.") -> None:
    """Refuse now what would stop the plan later. `things` is what the rows are; `fewer` says how to have fewer."""
    distinct = features[~features.duplicated()]
    held = f"It has {len(distinct):,} {things} with distinct values"
    if len(distinct) > MAX_DISTINCT:
        raise InputError(f"{held}; the limit is {MAX_DISTINCT:,}, as a tree's time grows with the square. {fewer}")
    if len(distinct) == 1:
        raise InputError(
            f"All its {things} have the same {listed(map(repr, features.columns))}, so there is nothing to cluster. "
            "Use columns that vary."
        )
    pairwise = [name for name in plan.algorithms if ALGORITHMS[name].holds_matrix]
    if pairwise and len(distinct) > MATRIX_UP_TO:
        others = ", ".join(name for name, entry in ALGORITHMS.items() if not entry.holds_matrix)
        raise InputError(
            f"{held}; the limit for {listed(pairwise)} is {MATRIX_UP_TO:,}, to hold every pair's distance in memory. "
            f"Choose the inputs under [consensus] from {others}."
        )
    scaled = prepare(distinct, plan.measure, plan.scaling).apply(distinct)  # refuses a measure that does not suit
    if as_measure(plan.measure).name == "euclidean":  # any other hands the algorithms a few coordinates only
        for check in filter(None, (ALGORITHMS[name].check for name in plan.algorithms)):
            loaded(check)(scaled)


def supported_k(plan: Plan, units: int | None) -> tuple[int, ...]:
    """A group alone in its cluster scores a perfect silhouette, so k stays well short of the number of groups."""
    return tuple(k for k in plan.k if units is None or k <= units // _GROUPS_PER_CLUSTER) or plan.k[:1]


def _group_count(groups: Any) -> int | None:
    return None if groups is None else len(pd.unique(np.ravel(groups)))


def chosen_labels(sweeps: dict[str, Sweep], chosen: dict[str, int]) -> pd.DataFrame:
    """A column of labels for each input that has a fit at its chosen k, or at the k that it found itself."""
    columns = {}
    for name, k in chosen.items():
        fit = sweeps[algorithm_of(name)]
        for fitted in fit.partitions.columns:
            if fitted == k or not ALGORITHMS[fit.method].takes_k:
                columns[input_name(name)] = fit.labels_at(fitted)
    return pd.DataFrame(columns)
