"""A consensus for each k, and the one that was chosen."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from toolkit.cluster.consensus.votes import votes_of
from toolkit.core.display import counted, heading
from toolkit.core.errors import check_choice
from toolkit.core.findings import Claim, Finding
from toolkit.core.labels import nmi
from toolkit.core.results import Result
from toolkit.measures.columns import fitted_columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DECIDES_K = Claim(
    found="The data decides k: the ANMI with {k:count cluster} is above that with any other number, beyond noise.",
    not_found="The data does not decide k: the ANMI with {close:list} clusters is the same within noise, and {taken}.",
    not_testable="No number of clusters but {k} was reached, so there is no other k to compare it with.",
)
SHORT_OF_K = Claim(
    found="The consensus was asked for {asked} clusters, and only {k} won any rows.",
    not_found="The consensus has the {k:count cluster} that it was asked for.",
    not_testable="No number of clusters was fixed; the consensus chose {k}.",
)


@dataclass(frozen=True, eq=False, repr=False)
class Consensus(Result):
    """One partition from several, as `consensus` returns it.

    Attributes
    ----------
    labels, confidence : Series
        Each row's cluster, numbered from 1, largest first; and how firmly the inputs put it there, up to 1.
    k : int
        The number of clusters in `labels`.
    asked : int
        The k that was asked of the chosen solution, which may have reached fewer.
    anmi : float
        Its mean normalised mutual information with the inputs.
    table, scores : DataFrame
        By k asked: `k_reached`, `anmi`, whether that is `within_noise` of the highest, and the `imbalance` of sizes.
    k_finding : Finding
        Whether the data decides k: "not found" if another number of clusters is within noise.
    shortfall : Finding
        Whether a fixed k came back with fewer clusters; "not testable" if several were tried.
    method : str
        How the inputs were combined.
    inputs : DataFrame
        The labellings that were combined.

    Examples
    --------
    >>> import toolkit as tk
    >>> agreed = tk.consensus([[1, 1, 2, 2, 2], [1, 1, 2, 2, 2], [1, 1, 1, 2, 2]], k=2)
    >>> agreed.confidence.round(2).tolist()
    [1.0, 1.0, 0.67, 1.0, 1.0]
    """

    method: str
    asked: int
    scores: pd.DataFrame
    inputs: pd.DataFrame
    partitions: pd.DataFrame  # by vertex, a column for each k asked
    confidences: pd.DataFrame  # likewise
    inverse: np.ndarray  # the vertex of each row
    k_finding: Finding
    notes: tuple[str, ...]

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.scores

    @property
    def labels(self) -> pd.Series:
        return self.labels_at(self.asked)

    @property
    def confidence(self) -> pd.Series:
        """Each row's association with its own cluster, as a share of its association with all."""
        return self._by_row(self.confidences[self.asked], "confidence")

    @property
    def k(self) -> int:
        return int(self.scores.loc[self.asked, "k_reached"])

    @property
    def shortfall(self) -> Finding:
        figures = {"asked": self.asked, "k": self.k}
        if len(self.scores) > 1:
            return Finding(SHORT_OF_K, "not testable", figures)
        return Finding(SHORT_OF_K, "found" if self.k < self.asked else "not found", figures)

    @property
    def anmi(self) -> float:
        return float(self.scores.loc[self.asked, "anmi"])

    def labels_at(self, k: int) -> pd.Series:
        check_choice("k of this consensus", k, list(self.partitions.columns))
        return self._by_row(self.partitions[k], "cluster")

    def renumbered(self, numbers: dict[int, int]) -> "Consensus":
        """The same result, with the chosen solution's clusters under new numbers."""
        partitions = self.partitions.copy()
        partitions[self.asked] = partitions[self.asked].map(numbers)
        return replace(self, partitions=partitions)

    def place(self, labelings: pd.DataFrame) -> pd.Series:
        """The clusters of new rows, given their labels under each input.

        A combination of labels that the consensus has seen keeps its cluster. Any other joins the cluster whose rows
        share its labels most often.
        """
        names, labels = list(self.inputs.columns), self.labels.to_numpy()
        labelings, clusters = fitted_columns(labelings, self.inputs.columns), np.unique(labels)
        shares = (pd.crosstab(self.inputs[name].to_numpy(), labels, normalize="columns") for name in names)
        association = sum(
            table.reindex(index=labelings[name], columns=clusters, fill_value=0).to_numpy()
            for name, table in zip(names, shares, strict=True)
        )
        seen = pd.Series(labels, index=pd.MultiIndex.from_frame(self.inputs))
        known = seen[~seen.index.duplicated()].reindex(pd.MultiIndex.from_frame(labelings)).to_numpy()
        placed = np.where(np.isnan(known), clusters[np.argmax(association, axis=1)], known)
        return pd.Series(placed.astype(int), index=labelings.index, name="cluster")

    def agreement(self) -> pd.DataFrame:
        """NMI between every two inputs, and of each with the consensus, on the rows that both label."""
        labellings = self.inputs.rename(columns={"consensus": "consensus (input)"}).assign(consensus=self.labels)
        labellings = labellings.reset_index(drop=True)
        return pd.DataFrame({a: {b: _shared_nmi(labellings[a], labellings[b]) for b in labellings} for a in labellings})

    def summary(self) -> str:
        found = (
            f"{heading(self.method)} combines {counted(self.inputs.shape[1], 'labelling')} into "
            f"{counted(self.k, 'cluster')}, with an ANMI of {self.anmi:.3f}."
        )
        others = self.scores[self.scores["k_reached"] != self.k]
        if len(others):
            rival = others.loc[others["anmi"].idxmax()]
            found += f" The best with another number of clusters, {rival['k_reached']}, has {rival['anmi']:.3f}."
        return " ".join([found, *self.notes])

    def plot(self, ax: "Axes | None" = None, noise: pd.DataFrame | None = None) -> "Axes":
        from toolkit.plot.curves import index_curve

        return index_curve(self.scores["anmi"], self.asked, noise, ax=ax)

    def plot_coassociation(self, ax: "Axes | None" = None) -> "Axes":
        """How often two rows share a cluster in the inputs, with the rows ordered by consensus cluster."""
        from toolkit.plot.heatmaps import coassociation_heatmap

        votes, labels = votes_of(self.inputs), self.labels.to_numpy()
        order = np.lexsort([self.inverse, -self.confidence.to_numpy(), labels])
        shown = order[np.linspace(0, len(order) - 1, min(len(order), 400)).round().astype(int)]
        incidence = votes.incidence[votes.inverse[shown]]
        return coassociation_heatmap(incidence @ incidence.T / self.inputs.shape[1], labels[shown], ax=ax)

    def _by_row(self, by_vertex: pd.Series, name: str) -> pd.Series:
        return pd.Series(by_vertex.to_numpy()[self.inverse], index=self.inputs.index, name=name)


def _shared_nmi(first: pd.Series, second: pd.Series) -> float:
    both = first.notna() & second.notna()
    return nmi(first[both], second[both]) if both.any() else np.nan
