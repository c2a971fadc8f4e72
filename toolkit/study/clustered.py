"""The steps from a table to its named and checked clusters. Each is computed when it is first asked for."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import count
from typing import TYPE_CHECKING, Any, Self, TypeVar

import pandas as pd

from toolkit.boards.dataset import Dataset
from toolkit.cluster.checks.noise import NoiseBands, noise_bands
from toolkit.cluster.checks.stability import Stability, consensus_stability
from toolkit.cluster.consensus import Consensus, ConsensusMethod
from toolkit.cluster.ensemble import Ensemble, ensemble, sweep
from toolkit.cluster.profiles import Profiles, profiles
from toolkit.cluster.sweep import Sweep
from toolkit.cluster.tendency.result import Tendency, tendency
from toolkit.core.labels import match_clusters
from toolkit.core.results import Result
from toolkit.measures.choice import prepare
from toolkit.study.cache import Cache
from toolkit.study.settings import StudySettings
from toolkit.terms.term import parse_term, term_frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Returned = TypeVar("Returned")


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

    # Frames are handed out as fresh views, so that a reader who edits one does not change the study.
    @property
    def features(self) -> pd.DataFrame:
        """The clustering features of each row, transformed but not yet scaled."""
        terms = self.settings.clustering.features
        return self._once(("features",), lambda: term_frame(terms, self.dataset.frame)).copy(deep=False)

    @property
    def scaled(self) -> pd.DataFrame:
        """The features as the algorithms see them: z-scores, unless the settings say otherwise."""
        plan = self.settings.plan
        scaling = partial(prepare, self.features, plan.measure, plan.scaling)
        return self._once(("scaled",), lambda: scaling().apply(self.features)).copy(deep=False)

    @cached_property
    def tendency(self) -> Tendency:
        found = self.cache(tendency, self.scaled, measure=self.settings.plan.measure, **self._common)
        return replace(found, columns=found.columns.map(self.settings.wording.title))

    def sweep(self, algorithm: str) -> Sweep:
        """One algorithm over the range of k: "ward", "kmeans", "mixture", "kmedoids" or a linkage's name."""
        return self._once(
            ("sweep", algorithm),
            lambda: sweep(algorithm, self.scaled, self.settings.plan, run=self.cache, **self._common),
        )

    @cached_property
    def ensemble(self) -> Ensemble:
        """The sweeps, the k that each index picks, and their consensus."""
        found = ensemble(self.features, self.settings.plan, run=self.cache, **self._common)
        return found if self.reference is None else replace(found, consensus=self.reference._followed_by(found, self))

    def recombined(self, **changes: Any) -> Consensus:
        """The consensus of the same sweeps under other fields of the plan, numbered to match the main one."""
        return self._followed_by(self.ensemble.recombined(run=self.cache, **self._common, **changes), self)

    def consensus(self, method: ConsensusMethod | None = None) -> Consensus:
        """The main consensus, or that of another method on the same inputs."""
        if method in (None, self.settings.consensus.method):
            return self.ensemble.consensus
        return self._once(("consensus", method), lambda: self.recombined(consensus_method=method))

    @property
    def labels(self) -> pd.Series:
        return self.ensemble.labels

    @cached_property
    def profiles(self) -> Profiles:
        return self.describe(self.labels)

    def describe(self, labels: pd.Series) -> Profiles:
        """Profiles and names for any labelling of these rows."""
        columns = [parse_term(term, self.dataset.frame.columns).column for term in self.features.columns]
        return profiles(self.features, labels, raw=self.dataset.frame[columns], wording=self.settings.wording)

    @cached_property
    def noise(self) -> NoiseBands:
        shuffles = self.settings.checks.shuffles
        return self.cache(noise_bands, self.features, self.settings.plan, shuffles=shuffles, **self._common)

    @cached_property
    def stability(self) -> Stability:
        resamples = self.settings.checks.resamples
        return self.cache(consensus_stability, self.features, self.ensemble, resamples=resamples, **self._common)

    def labels_for(self, other: "Clustered") -> pd.Series:
        """Our clusters on the rows of `other`: a row's own, or else its group's. Rows with neither are left out."""
        labels = self.labels.reindex(other.dataset.frame.index)
        if self.groups is not None and other.groups is not None and labels.isna().any():
            labels = labels.fillna(other.groups.map(self.labels.groupby(self.groups).first()))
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

    @property
    def _common(self) -> dict[str, Any]:
        return {"groups": self.groups, "seed": self.settings.seed}

    def _followed_by(self, found: Ensemble, other: "Clustered") -> Consensus:
        return found.consensus.renumbered(self.numbers_for(found.labels, other))

    def _once(self, key: tuple[Any, ...], compute: Callable[[], Returned]) -> Returned:
        if key not in self._done:
            self._done[key] = compute()
        return self._done[key]
