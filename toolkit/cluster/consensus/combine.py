"""The consensus over a range of k, and the choice among them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
import pandas as pd

from toolkit.cluster.consensus import hypergraph
from toolkit.cluster.consensus.graphs import CSPA_MOST_VERTICES, Candidate, cspa, mcla
from toolkit.cluster.consensus.votes import Votes, labelling_frame, votes_of
from toolkit.core.display import counted, heading
from toolkit.core.errors import InputError, KRange, check_choice, check_count, checked_k, listed
from toolkit.core.labels import nmi, number_by_size
from toolkit.core.results import Result
from toolkit.core.rows import aligned_codes, paired
from toolkit.core.streams import stream
from toolkit.measures.columns import fitted_columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ConsensusMethod = Literal["mcla", "cspa", "hgpa", "best"]
KRule = Literal["highest", "simplest"]
METHODS: tuple[ConsensusMethod, ...] = get_args(ConsensusMethod)

_CUTS = {"mcla": mcla, "cspa": cspa, "hgpa": hypergraph.hgpa}
# Two ANMIs are within noise if they are closer than two standard errors of their difference. That error takes the
# inputs as fixed, though they are estimates too, so a difference under 1% never counts either.
_ERRORS_APART, _NEGLIGIBLE = 2, 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Consensus(Result):
    method: str
    asked: int  # the k that was asked of the chosen solution; it may have reached fewer
    scores: pd.DataFrame  # by k asked: k_reached, anmi, within_noise, imbalance
    inputs: pd.DataFrame  # the labellings that were combined
    partitions: pd.DataFrame  # by vertex, a column for each k asked
    confidences: pd.DataFrame  # likewise
    inverse: np.ndarray  # the vertex of each row
    notes: tuple[str, ...]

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

    def overview(self) -> pd.DataFrame:
        return self.scores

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


def consensus(
    labelings: Any,
    k: KRange = range(2, 11),
    *,
    method: ConsensusMethod = "mcla",
    rule: KRule = "highest",
    groups: Any = None,
    restarts: int = 20,
    seed: int = 0,
) -> Consensus:
    """The partition that agrees best with several labellings of the same rows.

    `labelings` has a column for each input, with NaN where an input leaves a row unlabelled. `rule` picks k: the
    "highest" ANMI, or the "simplest" solution within noise of it. `groups` names rows that are not independent, such
    as the seats of a firm, for that judgement of noise. `restarts` is the number of seeds for each graph cut.
    """
    check_choice("consensus method", method, METHODS)
    check_choice("rule for k", rule, get_args(KRule))
    check_count("restarts", restarts)
    inputs = labelling_frame(labelings)
    votes = votes_of(inputs)
    if obstacle := _obstacle(method, votes):
        raise InputError(f"{obstacle} Use mcla or best.")
    units = np.arange(len(inputs))
    if groups is not None:
        units = aligned_codes(paired(groups, labelings), inputs.index, "groups")

    partitions, confidences = {}, {}
    for parts in checked_k(k):
        seeds = stream(seed, "consensus", parts).integers(2**31 - 1, size=restarts).tolist()
        partition, association = _highest_anmi(votes, _candidates(method, votes, parts, seeds))
        confidences[parts] = association[np.arange(len(partition)), partition] / association.sum(axis=1)
        partitions[parts] = np.empty_like(partition)
        partitions[parts][votes.inverse] = number_by_size(partition[votes.inverse])

    scores = _scores(votes, partitions, units)
    chosen = _highest(scores["anmi"])
    if rule == "simplest":
        close = scores[scores["within_noise"]]
        chosen = _highest(close.loc[close["k_reached"] == close["k_reached"].min(), "anmi"])
    notes = tuple(_notes(method, rule, votes, scores, chosen))
    return Consensus(
        method, chosen, scores, inputs, pd.DataFrame(partitions), pd.DataFrame(confidences), votes.inverse, notes
    )


def anmi(labelings: Any, labels: Any) -> float:
    """The mean NMI of `labels` with each input, weighted by the number of rows that the input labels."""
    inputs = labelling_frame(labelings)
    codes = aligned_codes(paired(labels, labelings), inputs.index, "labels")
    seen = [(inputs[name].to_numpy(), inputs[name].notna().to_numpy()) for name in inputs.columns]
    scores = [nmi(theirs[rows], codes[rows]) for theirs, rows in seen]
    return float(np.average(scores, weights=[rows.sum() for _, rows in seen]))


def _obstacle(method: str, votes: Votes) -> str | None:
    if method == "hgpa" and not hypergraph.AVAILABLE:
        return "HGPA needs the mtkahypar package, which is not installed and has no Windows build."
    if method == "cspa" and len(votes.weights) > CSPA_MOST_VERTICES:
        return f"CSPA takes up to {CSPA_MOST_VERTICES:,} combinations of labels; these have {len(votes.weights):,}."
    return None


def _candidates(method: str, votes: Votes, k: int, seeds: Sequence[int]) -> Iterator[Candidate]:
    if method != "best":
        yield from _CUTS[method](votes, k, seeds)
        return
    from toolkit.cluster.consensus.refine import refined

    starts = [
        _highest_anmi(votes, cut(votes, k, seeds))[0] for name, cut in _CUTS.items() if not _obstacle(name, votes)
    ]
    starts += [np.maximum(codes, 0) for codes in votes.codes.T if codes.max() + 1 == k]
    for start in starts:
        partition = refined(votes, start)
        yield partition, votes.association(partition)


def _highest_anmi(votes: Votes, candidates: Iterable[Candidate]) -> Candidate:
    # Rounding lets the first of several equal partitions win, whatever the order of its sums.
    return max(candidates, key=lambda candidate: round(votes.anmi(candidate[0]), 12))


def _highest(anmis: pd.Series) -> int:
    return int(anmis.round(12).idxmax())


def _scores(votes: Votes, partitions: dict[int, np.ndarray], units: np.ndarray) -> pd.DataFrame:
    anmis = pd.Series({k: votes.anmi(partition) for k, partition in partitions.items()})
    leading = votes.influence(partitions[_highest(anmis)])
    rows = []
    for k, partition in partitions.items():
        error = np.linalg.norm(np.bincount(units, (leading - votes.influence(partition))[votes.inverse]))
        sizes = np.bincount(partition, votes.weights)[1:]
        rows.append(
            {
                "k_reached": len(sizes),
                "anmi": anmis[k],
                "within_noise": anmis.max() - anmis[k] <= max(_ERRORS_APART * error, _NEGLIGIBLE * anmis.max()),
                "imbalance": sizes.max() / sizes.mean() - 1,
            }
        )
    return pd.DataFrame(rows, index=pd.Index(list(partitions), name="k"))


def _notes(method: str, rule: KRule, votes: Votes, scores: pd.DataFrame, chosen: int) -> Iterator[str]:
    reached = scores.loc[chosen, "k_reached"]
    if reached < chosen:
        yield f"It was asked for {chosen} clusters, and only {reached} won any rows."
    if rivals := sorted(set(scores.loc[scores["within_noise"], "k_reached"]) - {reached}):
        taken = "the fewest clusters are taken" if rule == "simplest" else "the highest ANMI is taken"
        yield (
            f"The data does not decide k: the ANMI with {listed(sorted([reached, *rivals]), 9)} clusters "
            f"is the same within noise, and {taken}."
        )
    if method in ("cspa", "hgpa"):
        yield (
            f"{heading(method)} forces clusters of similar size, as far as the inputs allow; the largest is "
            f"{scores.loc[chosen, 'imbalance']:.0%} above the average."
        )
    if method == "best":
        yield from filter(None, (_obstacle(name, votes) for name in _CUTS))


def _shared_nmi(first: pd.Series, second: pd.Series) -> float:
    both = first.notna() & second.notna()
    return nmi(first[both], second[both]) if both.any() else np.nan
