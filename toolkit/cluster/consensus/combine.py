"""The consensus over a range of k, and the choice among them."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy.sparse import coo_array

from toolkit.cluster.consensus import hypergraph
from toolkit.cluster.consensus.graphs import CSPA_MOST_VERTICES, Candidate, best_of, cspa, mcla
from toolkit.cluster.consensus.refine import refined
from toolkit.cluster.consensus.result import DECIDES_K, SHORT_OF_K, Consensus
from toolkit.cluster.consensus.votes import Votes, labelling_frame, votes_of
from toolkit.core.display import heading
from toolkit.core.errors import InputError, KRange, check_choice, check_count, checked_k
from toolkit.core.findings import Finding
from toolkit.core.labels import contingency, nmi, number_by_size, table_nmi
from toolkit.core.rows import aligned_codes, paired
from toolkit.core.streams import stream

ConsensusMethod = Literal["mcla", "cspa", "hgpa", "best"]
KRule = Literal["highest", "simplest"]
METHODS: tuple[ConsensusMethod, ...] = get_args(ConsensusMethod)

_CUTS = {"mcla": mcla, "cspa": cspa, "hgpa": hypergraph.hgpa}
# Two ANMIs are within noise if they are closer than two standard errors of their difference. That error takes the
# inputs as fixed, though they are estimates too, so a difference under 1% never counts either.
_ERRORS_APART, _NEGLIGIBLE = 2, 0.01
_ALIKE = 0.9  # the NMI of two partitions that tell the same story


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

    Parameters
    ----------
    labelings : DataFrame or list of labellings
        A column or an item for each input, with a missing value where it leaves a row unlabelled.
    k : int or iterable of int
        The numbers of clusters to try.
    method : {"mcla", "cspa", "hgpa", "best"}
        One of Strehl and Ghosh's three, or the best of them and of the inputs, improved row by row.
    rule : {"highest", "simplest"}
        Whether to take the k with the highest ANMI, or, among those within noise of it, as many clusters as more
        than half of the inputs have, and otherwise the fewest.
    groups : array or Series, optional
        A label for rows that are not independent, such as the seats of a firm, for that judgement of noise.
    restarts : int
        The random starts for each graph cut.
    seed : int
        The same seed gives the same result on any number of cores.

    Returns
    -------
    Consensus
        The chosen partition, with each row's confidence and the scores of every k.

    Examples
    --------
    >>> import toolkit as tk
    >>> agreed = tk.consensus([[1, 1, 2, 2, 2], ["a", "a", "b", "b", "b"], [1, 1, 1, 2, 2]], k=2)
    >>> agreed.labels.tolist()
    [2, 2, 1, 1, 1]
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
        partition, confidences[parts] = (_best if method == "best" else _CUTS[method])(votes, parts, seeds)
        partitions[parts] = np.empty_like(partition)
        partitions[parts][votes.appearance] = number_by_size(
            partition[votes.appearance], votes.weights[votes.appearance]
        )

    scores = _scores(votes, partitions, units)
    chosen, taken = _chosen(scores, rule, votes)
    k_finding = _k_finding(scores, chosen, taken)
    return Consensus(
        method=method,
        asked=chosen,
        scores=scores,
        inputs=inputs,
        partitions=pd.DataFrame(partitions),
        confidences=pd.DataFrame(confidences),
        inverse=votes.inverse,
        k_finding=k_finding,
        notes=(*_notes(method, votes, scores, chosen, k_finding), *_rivals(votes, partitions, scores, chosen)),
    )


def anmi(labelings: Any, labels: Any) -> float:
    """The mean NMI of `labels` with each input, weighted by the number of rows that the input labels.

    Parameters
    ----------
    labelings : DataFrame or list of labellings
        A column or an item for each input, with a missing value where it leaves a row unlabelled.
    labels : array or Series
        A cluster for each row.

    Returns
    -------
    float
        From 0, if the labels are unrelated to every input, to 1, if they are the same partition as each.

    Examples
    --------
    >>> import toolkit as tk
    >>> round(tk.anmi([[1, 1, 2, 2], [1, 2, 1, 2]], ["a", "a", "b", "b"]), 3)
    0.5
    """
    inputs = labelling_frame(labelings)
    codes = aligned_codes(paired(labels, labelings), inputs.index, "labels")
    seen = [(inputs[name].to_numpy(), inputs[name].notna().to_numpy()) for name in inputs.columns]
    scores = [nmi(theirs[rows], codes[rows]) for theirs, rows in seen]
    return float(np.average(scores, weights=[rows.sum() for _, rows in seen]))


def _obstacle(method: str, votes: Votes) -> str | None:
    if method == "hgpa" and not hypergraph.AVAILABLE:
        return "HGPA needs the mtkahypar package, which is not installed: pip install mtkahypar."
    if method == "cspa" and len(votes.weights) > CSPA_MOST_VERTICES:
        return f"CSPA takes up to {CSPA_MOST_VERTICES:,} combinations of labels; these have {len(votes.weights):,}."
    return None


def _best(votes: Votes, k: int, seeds: Sequence[int]) -> Candidate:
    starts = [cut(votes, k, seeds)[0] for name, cut in _CUTS.items() if not _obstacle(name, votes)]
    starts += [np.maximum(codes, 0) for codes in votes.codes.T[votes.cluster_counts == k]]
    return best_of(votes, np.array([refined(votes, start) for start in starts]))


def _chosen(scores: pd.DataFrame, rule: KRule, votes: Votes) -> tuple[int, str]:
    """The k that the rule picks, and how."""
    if rule == "highest":
        return _highest(scores["anmi"]), "the highest ANMI is taken"
    close = scores[scores["within_noise"]]
    # Joining two of many clusters costs little ANMI, even if most inputs keep them well apart.
    usual = close[[_majority(votes.cluster_counts == k) for k in close["k_reached"]]]
    if len(usual):
        return _highest(usual["anmi"]), "the number that a majority of the inputs have is taken"
    return _highest(close.loc[close["k_reached"] == close["k_reached"].min(), "anmi"]), "the fewest clusters are taken"


def _majority(flags: np.ndarray) -> bool:
    return bool(2 * flags.sum() > len(flags))


def _highest(anmis: pd.Series) -> int:
    return int(anmis.round(12).idxmax())


def _scores(votes: Votes, partitions: dict[int, np.ndarray], units: np.ndarray) -> pd.DataFrame:
    anmis = np.array([votes.anmi(partition) for partition in partitions.values()])
    errors = np.zeros(len(anmis))
    if len(anmis) > 1:
        influences = np.column_stack([votes.influence(partition) for partition in partitions.values()])
        rows_by_unit = coo_array((np.ones(len(units)), (units, votes.inverse)))
        errors = np.linalg.norm(rows_by_unit @ (influences[:, [anmis.round(12).argmax()]] - influences), axis=0)
    sizes = [np.bincount(partition, votes.weights)[1:] for partition in partitions.values()]
    scores = {
        "k_reached": [len(each) for each in sizes],
        "anmi": anmis,
        "within_noise": anmis.max() - anmis <= np.maximum(_ERRORS_APART * errors, _NEGLIGIBLE * anmis.max()),
        "imbalance": [each.max() / each.mean() - 1 for each in sizes],
    }
    return pd.DataFrame(scores, index=pd.Index(list(partitions), name="k"))


def _k_finding(scores: pd.DataFrame, chosen: int, taken: str) -> Finding:
    reached = int(scores.loc[chosen, "k_reached"])
    close = sorted(set(scores.loc[scores["within_noise"], "k_reached"].tolist()))
    if len(close) > 1:
        return Finding(DECIDES_K, "not found", {"k": reached, "close": close, "taken": taken})
    return Finding(DECIDES_K, "found" if scores["k_reached"].nunique() > 1 else "not testable", {"k": reached})


def _notes(method: str, votes: Votes, scores: pd.DataFrame, chosen: int, k_finding: Finding) -> Iterator[str]:
    reached = scores.loc[chosen, "k_reached"]
    if reached < chosen:
        yield SHORT_OF_K.found.format(asked=chosen, k=reached)
    if k_finding.outcome == "not found":
        yield str(k_finding)
    if len(scores) > 1 and _majority(votes.cluster_counts > scores.index.max()):
        yield f"Most inputs have more than {scores.index.max()} clusters, which is the most that the consensus tried."
    if method in ("cspa", "hgpa"):
        yield (
            f"{heading(method)} forces clusters of similar size, as far as the inputs allow; the largest is "
            f"{scores.loc[chosen, 'imbalance']:.0%} above the average."
        )
    if method == "best":
        yield from filter(None, (_obstacle(name, votes) for name in _CUTS))


def _rivals(votes: Votes, partitions: dict[int, np.ndarray], scores: pd.DataFrame, chosen: int) -> Iterator[str]:
    """A cut into more parts often leaves as many clusters, and may show that the inputs allow other ones."""
    reached = scores.loc[chosen, "k_reached"]
    equals = scores.index[scores["within_noise"] & (scores["k_reached"] == reached)]
    least = min(table_nmi(contingency(partitions[chosen], partitions[k], votes.weights)) for k in equals)
    if least < _ALIKE:
        yield (
            f"Another partition into {reached} clusters scores the same within noise, and its NMI with this one is "
            f"only {least:.2f}, so another seed may give other clusters."
        )
