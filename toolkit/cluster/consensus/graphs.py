"""MCLA and CSPA: the two methods that cut an ordinary graph with METIS."""

from collections.abc import Iterator, Sequence

import numpy as np
import pymetis
from scipy.sparse import csr_array

from toolkit.cluster.consensus.votes import Votes

CSPA_MOST_VERTICES = 3000  # its graph is dense

# A partition of the vertices, and each vertex's (vertices, clusters) association with the clusters.
Candidate = tuple[np.ndarray, np.ndarray]


def mcla(votes: Votes, k: int, seeds: Sequence[int]) -> Iterator[Candidate]:
    """Group the inputs' clusters by their Jaccard overlap, then let the groups compete for each row."""
    shared = (votes.incidence.T * votes.weights) @ votes.incidence
    sizes = np.diag(shared)
    for parts in _cuts(shared / (sizes[:, None] + sizes - shared), sizes, k, seeds):
        members = parts[:, None] == np.arange(parts.max() + 1)
        association = votes.incidence @ members / members.sum(axis=0)
        yield association.argmax(axis=1), association


def cspa(votes: Votes, k: int, seeds: Sequence[int]) -> Iterator[Candidate]:
    """Cut the graph of how often two rows share a cluster."""
    weighted = votes.incidence * votes.weights[:, None]
    for parts in _cuts(weighted @ weighted.T, votes.weights, k, seeds):
        yield parts, votes.association(parts)


def _cuts(similarity: np.ndarray, sizes: np.ndarray, k: int, seeds: Sequence[int]) -> list[np.ndarray]:
    """The different cuts into k parts that METIS finds, balanced by count and by size, lightest cut first."""
    if k == 1 or k >= len(sizes):
        return [np.arange(len(sizes)) % k]
    similarity = similarity - np.diag(np.diag(similarity))
    # METIS takes whole weights whose sum fits 32 bits; rounding up keeps every edge.
    graph = csr_array(np.ceil(similarity * (1e8 / (similarity.sum() or 1))).astype(np.int64))
    adjacency = pymetis.CSRAdjacency(graph.indptr, graph.indices)
    found: dict[bytes, tuple[int, np.ndarray]] = {}
    for vertex_weights in (None, _at_most_one_part(sizes, k)):
        for seed in seeds:
            cut, parts = pymetis.part_graph(
                k,
                adjacency,
                vweights=vertex_weights,
                eweights=graph.data if graph.nnz else None,
                recursive=True,  # above 8 parts, pymetis would turn to a k-way method that fails on small graphs
                options=pymetis.Options(seed=seed),
            )
            _, first, codes = np.unique(parts, return_index=True, return_inverse=True)
            in_order_of_appearance = np.argsort(np.argsort(first))[codes]
            found[in_order_of_appearance.tobytes()] = cut, in_order_of_appearance
    return [parts for _, parts in sorted(found.values(), key=lambda item: (item[0], item[1].tolist()))]


def _at_most_one_part(sizes: np.ndarray, k: int) -> np.ndarray:
    """Sizes capped at one part's share. A heavier vertex leaves a side of the bisection with nothing to split."""
    ascending = np.sort(sizes)
    cap = min(ascending[: len(sizes) - capped].sum() / (k - capped) for capped in range(k))
    return np.ceil(np.minimum(sizes, cap)).astype(np.int64)
