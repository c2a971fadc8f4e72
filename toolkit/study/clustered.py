"""The steps from a table to its named and checked clusters. Each is computed when it is first asked for."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any, Self, TypeVar

import pandas as pd

from toolkit.boards.dataset import Dataset
from toolkit.cluster.checks.noise import NoiseBands, noise_bands
from toolkit.cluster.checks.stability import Stability, consensus_stability
from toolkit.cluster.consensus import Consensus, ConsensusMethod
from toolkit.cluster.ensemble import Ensemble, combined, sweep
from toolkit.cluster.profiles import Profiles, profiles
from toolkit.cluster.sweep import Sweep
from toolkit.cluster.tendency.result import Tendency, tendency
from toolkit.core.kinds import holds_numbers
from toolkit.core.labels import match_clusters
from toolkit.core.results import Result
from toolkit.measures.choice import prepare
from toolkit.measures.standardise import Scaling
from toolkit.study.cache import Cache
from toolkit.study.settings import MOST_K, StudySettings
from toolkit.terms.term import parse_term, term_frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Returned = TypeVar("Returned")

RERUN_STARTS = 100  # for clustering other data, or by another measure


@dataclass(frozen=True, eq=False, repr=False)
class Clustered(Result):
    name: str
    dataset: Dataset
    settings: StudySettings
    cache: Cache
    reference: "Clustered | None" = None  # whose cluster numbers these follow
    _done: dict[tuple[Any, ...], Any] = field(default_factory=dict, init=False)

    def changed(self, **changes: Any) -> Self:
        """The same rows under other settings, with clusters numbered to match: ``changed(clustering={"max_k": 8})``."""
        return replace(self, settings=self.settings.changed(**changes), reference=self)

    @property
    def groups(self) -> pd.Series | None:
        """The firm of each row, or None where each row stands alone."""
        return self.dataset.firms if self.dataset.roles.firm else None

    # Frames are handed out as copies, so that a reader who edits one does not change the study.
    @property
    def features(self) -> pd.DataFrame:
        """The clustering features of each row, transformed but not yet scaled."""
        return self._features.copy()

    @property
    def scaled(self) -> pd.DataFrame:
        """The features as the algorithms see them: z-scores, unless the settings say otherwise."""
        return self._scaled.copy()

    @property
    def is_panel(self) -> bool:
        return self.dataset.roles.period is not None and self.once(("years",), self.dataset.periods.nunique) > 1

    @property
    def can_be_balanced(self) -> bool:
        """Whether balanced scaling would differ from the study's own."""
        plan = self.settings.plan
        return self.once(("balances",), lambda: plan.scaling != "balanced" and _balances(self._features, plan.measure))

    def rerun(self, starts: int = RERUN_STARTS, most_k: int = MOST_K, **clustering: Any) -> Self:
        """The same rows under other clustering settings, at no more than that effort."""
        plan = self.settings.plan.lighter(starts, most_k)
        effort = {"restarts": plan.restarts, "max_k": max(plan.k), "permutations": plan.permutations}
        key = "rerun", repr(effort | clustering)
        return self.once(key, lambda: self.changed(clustering=effort | clustering))

    @cached_property
    def tendency(self) -> Tendency:
        found = self.cache(tendency, self._scaled, measure=self.settings.plan.measure, **self._common)
        return replace(found, columns=found.columns.map(self.settings.wording.title))

    def sweep(self, algorithm: str) -> Sweep:
        """One algorithm over the range of k: "ward", "kmeans", "mixture", "kmedoids" or a linkage's name."""
        return self.once(
            ("sweep", algorithm),
            lambda: sweep(algorithm, self._scaled, self.settings.plan, run=self.cache, **self._common),
        )

    @cached_property
    def ensemble(self) -> Ensemble:
        """The sweeps, the k that each index picks, and their consensus."""
        plan = self.settings.plan
        sweeps = {algorithm: self.sweep(algorithm) for algorithm in plan.algorithms}
        found = combined(plan, self._scaling, sweeps, run=self.cache, **self._common)
        return found if self.reference is None else replace(found, consensus=self.reference._followed_by(found, self))

    def recombined(self, **changes: Any) -> Consensus:
        """The consensus of the same sweeps under other fields of the plan, numbered to match the main one."""
        return self._followed_by(self.ensemble.recombined(run=self.cache, **self._common, **changes), self)

    def consensus(self, method: ConsensusMethod | None = None) -> Consensus:
        """The main consensus, or that of another method on the same inputs."""
        if method in (None, self.settings.consensus.method):
            return self.ensemble.consensus
        return self.once(("consensus", method), lambda: self.recombined(consensus_method=method))

    @property
    def labels(self) -> pd.Series:
        return self.ensemble.labels

    @cached_property
    def firm_labels(self) -> pd.Series:
        """By firm, and in a panel by year too: the cluster of most of its rows."""
        keys = self.dataset.roles.firm_keys
        if not keys:
            return self.labels
        rows = self.labels.groupby([*(self.dataset.frame[key] for key in keys), self.labels]).size()
        commonest = rows.sort_values(ascending=False, kind="stable").index
        labels = pd.Series(commonest.get_level_values(-1), commonest.droplevel(-1), name="cluster")
        return labels[~labels.index.duplicated()].sort_index()

    @cached_property
    def profiles(self) -> Profiles:
        return self.describe(self.labels)

    def describe(self, labels: pd.Series) -> Profiles:
        """Profiles and names for any labelling of these rows."""
        columns = [parse_term(term, self.dataset.frame.columns).column for term in self._features.columns]
        return profiles(self._features, labels, raw=self.dataset.frame[columns], wording=self.settings.wording)

    @cached_property
    def noise(self) -> NoiseBands:
        shuffles = self.settings.checks.shuffles
        return self.cache(
            noise_bands,
            self._features,
            self.settings.plan,
            periods=self.scaling_periods,
            shuffles=shuffles,
            **self._common,
        )

    @cached_property
    def stability(self) -> Stability:
        resamples = self.settings.checks.resamples
        return self.cache(
            consensus_stability,
            self._features,
            self.ensemble,
            periods=self.scaling_periods,
            resamples=resamples,
            **self._common,
        )

    def labels_for(self, other: "Clustered") -> pd.Series:
        """Our clusters on the rows of `other`: a row's own, or its firm's that year. Other rows are left out."""
        labels = self.labels.reindex(other.dataset.frame.index)
        if labels.isna().any():
            labels = labels.fillna(other._firm_periods.map(self.labels.groupby(self._firm_periods).first()))
        return labels.dropna().astype(int)

    def numbers_for(self, labels: pd.Series, other: "Clustered") -> dict[int, int]:
        """For each cluster in a labelling of `other`, the number of ours with the same rows, or else a fresh one."""
        ours = self.labels_for(other)
        partners = match_clusters(labels[ours.index].to_numpy(), ours.to_numpy()) if len(ours) else {}
        fresh = count(int(self.labels.max()) + 1)
        return {cluster: partners.get(cluster) or next(fresh) for cluster in sorted(labels.unique().tolist())}

    def summary(self) -> str:
        return f"{self.ensemble.summary()} {self.profiles.summary()}"

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.profiles.table

    def overview(self) -> pd.DataFrame:
        return self.profiles.overview()

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        return self.profiles.plot(ax)

    @cached_property
    def _features(self) -> pd.DataFrame:
        return term_frame(self.settings.clustering.features, self.dataset.frame)

    @cached_property
    def _scaling(self) -> Scaling:
        return prepare(self._features, self.settings.plan.measure, self.settings.plan.scaling, self.scaling_periods)

    @cached_property
    def _scaled(self) -> pd.DataFrame:
        return self._scaling.apply(self._features, self.scaling_periods)

    @property
    def scaling_periods(self) -> pd.Series | None:
        """The years within which features are scaled. Otherwise inflation would make clusters of eras."""
        return self.dataset.periods if self.is_panel and self.settings.clustering.scale_within_years else None

    @cached_property
    def _firm_periods(self) -> pd.Series:
        """A number for each row's firm, or in a panel its firm-year, which is the same in every sample."""
        keys = self.dataset.roles.firm_keys
        if not keys:
            return self.dataset.frame.index.to_series()
        return pd.util.hash_pandas_object(self.dataset.frame[keys], index=False)

    @cached_property
    def _common(self) -> dict[str, Any]:
        # Every step numbers the firms, which is far quicker from numbers than from names.
        groups = None if self.groups is None else pd.Series(pd.factorize(self.groups, sort=True)[0], self.groups.index)
        return {"groups": groups, "seed": self.settings.seed}

    def _followed_by(self, found: Ensemble, other: "Clustered") -> Consensus:
        return found.consensus.renumbered(self.numbers_for(found.labels, other))

    def once(self, key: tuple[Any, ...], compute: Callable[[], Returned]) -> Returned:
        """What `compute` gave the first time that this key was asked for."""
        if key not in self._done:
            self._done[key] = compute()
        return self._done[key]


def _balances(features: pd.DataFrame, measure: Any) -> bool:
    two_valued = any(holds_numbers(column) and column.nunique() == 2 for _, column in features.items())
    return two_valued and prepare(features, measure, "balanced").method == "balanced"
