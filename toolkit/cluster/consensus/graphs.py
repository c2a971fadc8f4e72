"""MCLA and CSPA: the two methods that cut an ordinary graph."""

from collections.abc import Sequence

import numpy as np

from toolkit.cluster.consensus.bisection import balanced_cuts
from toolkit.cluster.consensus.votes import Votes

CSPA_MOST_VERTICES = 3000  # its graph is dense
_SMALL = 200  # vertices: each seed gives eight cuts of a graph up to this size, and two of a larger one
_CELLS_AT_ONCE = 2_000_000  # cuts x vertices x parts

# A partition of the vertices, and the confidence of each in its cluster.
Candidate = tuple[np.ndarray, np.ndarray]


def mcla(votes: Votes, k: int, seeds: Sequence[int]) -> Candidate:
    """Group the inputs' clusters by their Jaccard overlap, then let the groups compete for each row."""
    shared = (votes.incidence.T * votes.weights) @ votes.incidence
    sizes = np.diag(shared)
    cuts = _cuts(shared / (sizes[:, None] + sizes - shared), sizes, k, seeds)
    step = max(1, _CELLS_AT_ONCE // (len(votes.weights) * k))
    batches = (cuts[first : first + step] for first in range(0, len(cuts), step))
    partitions = np.concatenate([_association(votes, batch, k).argmax(axis=-1) for batch in batches])
    best = votes.highest_anmi(partitions)
    return partitions[best], _confidence(votes, partitions[best], cuts[best], k)


def cspa(votes: Votes, k: int, seeds: Sequence[int]) -> Candidate:
    """Cut the graph of how often two rows share a cluster."""
    weighted = votes.incidence * votes.weights[:, None]
    return best_of(votes, _cuts(weighted @ weighted.T, votes.weights, k, seeds))


def best_of(votes: Votes, partitions: np.ndarray) -> Candidate:
    """The row of `partitions` with the highest ANMI."""
    partition = partitions[votes.highest_anmi(partitions)]
    association = votes.association(partition)
    return partition, association[np.arange(len(partition)), partition] / association.sum(axis=1)


def _association(votes: Votes, groups: np.ndarray, k: int) -> np.ndarray:
    """(..., vertices, k): the share of each group's hyperedges that hold a vertex. `groups` is (..., hyperedges)."""
    members = (groups[..., None] == np.arange(k)).astype(float)
    return votes.incidence @ members / np.maximum(members.sum(axis=-2, keepdims=True), 1)


def _confidence(votes: Votes, partition: np.ndarray, groups: np.ndarray, k: int) -> np.ndarray:
    """A vertex's association with its own cluster, as a share of that with all.

    A balanced cut into too many parts spreads copies of one cluster over several groups, which then look like
    rivals. So a hyperedge first goes to the cluster that holds most of its rows, unless its own group's holds as many.
    """
    overlaps, vertices = votes.overlaps(partition, k), np.arange(len(partition))
    stays = overlaps[groups, np.arange(len(groups))] == overlaps.max(axis=0)
    association = _association(votes, np.where(stays, groups, overlaps.argmax(axis=0)), k)
    # A cluster that is only a fringe of the inputs' clusters has lost them all, and keeps what won it the row.
    own = association[vertices, partition]
    association[vertices, partition] = np.where(own > 0, own, _association(votes, groups, k)[vertices, partition])
    return association[vertices, partition] / association.sum(axis=1)


def _cuts(similarity: np.ndarray, sizes: np.ndarray, k: int, seeds: Sequence[int]) -> np.ndarray:
    """The different cuts into k parts that are found, balanced by count and by size, lightest cut first."""
    n = len(sizes)
    if k == 1 or k >= n:
        return np.arange(n)[None] % k
    balanced = np.tile([np.ones(n, np.int64), _at_most_one_part(sizes, k)], (len(seeds) * (4 if n <= _SMALL else 1), 1))
    parts, cut = balanced_cuts(
        similarity, balanced, k, np.random.default_rng(seeds).random((len(balanced), k - 1, n + 1))
    )
    return np.array(list({row.tobytes(): row for row in parts[np.argsort(cut, kind="stable")]}.values()))


def _at_most_one_part(sizes: np.ndarray, k: int) -> np.ndarray:
    """Sizes capped at one part's share. A heavier vertex leaves a side of the bisection with nothing to split."""
    cap = (np.sort(sizes).cumsum()[: -k - 1 : -1] / np.arange(k, 0, -1)).min()
    return np.ceil(np.minimum(sizes, cap)).astype(np.int64)
