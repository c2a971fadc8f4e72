"""The one-mode graph of firms, or of directors, and its centralities under NetworkX's conventions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh

from toolkit.core.errors import InputError
from toolkit.core.parallel import run_tasks, single_threaded_blas

MOST_PAIRS = 100_000_000
MOST_PATH_STEPS = 10**12  # nodes x edges, summed over components
_SOURCES_A_TASK, _MOST_TASKS = 500, 64
_DENSE_NODES = 50  # ARPACK needs more nodes than it has vectors


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes that are joined when they share a link, with each class of twins held once. Years are never joined."""

    adjacency: sparse.csr_array  # (classes, classes) of 0 and 1, with an empty diagonal
    class_of: np.ndarray  # (nodes,)
    year_of: np.ndarray  # (classes,) codes from 0, in rising order

    @cached_property
    def twins(self) -> np.ndarray:
        return np.bincount(self.class_of).astype(float)

    @cached_property
    def component(self) -> np.ndarray:
        return connected_components(self.adjacency, directed=False)[1]

    @cached_property
    def component_size(self) -> np.ndarray:
        """For each class, the nodes in its component."""
        return np.bincount(self.component, self.twins)[self.component]

    @property
    def path_steps(self) -> float:
        """The work that closeness and betweenness take."""
        return float(np.bincount(self.component) @ np.bincount(self.component, np.diff(self.adjacency.indptr)))

    def degree(self) -> np.ndarray:
        return (self.adjacency @ self.twins + self.twins - 1).astype(np.int64)[self.class_of]

    def closeness_and_betweenness(self) -> tuple[np.ndarray, np.ndarray]:
        """Closeness is scaled by the share of the year's nodes that a node reaches (Wasserman and Faust 1994)."""
        from toolkit.boards.interlocks.paths import search_from

        classes = np.arange(len(self.twins), dtype=np.uint32)
        graph = self.adjacency.indptr.astype(np.uint32), self.adjacency.indices.astype(np.uint32), self.twins
        shares = np.array_split(classes, min(1 + len(classes) // _SOURCES_A_TASK, _MOST_TASKS))
        distances, between = zip(
            *run_tasks(search_from, [(share, *graph) for share in shares], "Centralities"), strict=True
        )
        others = np.bincount(self.year_of, self.twins)[self.year_of] - 1
        closeness = (self.component_size - 1) ** 2 / np.maximum(np.concatenate(distances) * others, 1)
        betweenness = sum(between) / np.maximum(others * (others - 1), 1)
        return closeness[self.class_of], betweenness[self.class_of]

    def eigenvector(self) -> np.ndarray:
        """Of length 1 on each year's largest component, and 0 elsewhere. Of equal components the first is taken."""
        centrality = np.zeros(len(self.twins))
        for first in pd.Series(self.component_size).groupby(self.year_of).idxmax():
            if self.component_size[first] > 1:
                members = np.flatnonzero(self.component == self.component[first])
                centrality[members] = _leading_vector(self.adjacency[members][:, members], self.twins[members])
        return centrality[self.class_of]


def one_mode(node: np.ndarray, link: np.ndarray, year_of_node: np.ndarray) -> Graph:
    """The graph from each seat's node and link: its firm and its director, or the other way round.

    Both are codes from 0 that differ between years, with the nodes in order of year. No seat is repeated.
    """
    shared = np.bincount(link)[link] > 1
    incidence = sparse.csr_array(
        (np.ones(shared.sum(), np.float32), (node[shared], link[shared])), shape=(len(year_of_node), link.max() + 1)
    )
    incidence.sort_indices()
    links, bounds = incidence.indices, incidence.indptr.tolist()
    # A node with no shared link is keyed by its own number, as it is nobody's twin.
    keys = [links[bounds[each] : bounds[each + 1]].tobytes() or each for each in range(len(year_of_node))]
    class_of = pd.factorize(np.array(keys, dtype=object))[0]
    first = np.unique(class_of, return_index=True)[1]
    incidence = incidence[first]
    check_pairs(np.bincount(incidence.indices))
    above = sparse.csr_array(sparse.triu(incidence @ incidence.T, 1)).sign()
    return Graph(sparse.csr_array(above + above.T), class_of, year_of_node[first])


def check_pairs(sizes: np.ndarray) -> None:
    """Refuse links whose members would make more pairs than memory holds."""
    if (pairs := int(sizes @ (sizes - 1)) // 2) > MOST_PAIRS:
        raise InputError(
            f"These seats make {pairs:,} pairs, and the limit is {MOST_PAIRS:,}. One identifier alone has "
            f"{sizes.max():,} seats: check that it is no placeholder, and that a table of several years has its year."
        )


def _leading_vector(adjacency: sparse.csr_array, twins: np.ndarray) -> np.ndarray:
    # With loops added, which shift the eigenvalues only, twins have equal rows. The roots keep the matrix symmetric.
    root = np.sqrt(twins)
    matrix = sparse.diags_array(root) @ adjacency @ sparse.diags_array(root) + sparse.diags_array(twins)
    with single_threaded_blas():
        if len(twins) <= _DENSE_NODES:
            vectors = np.linalg.eigh(matrix.toarray())[1]
        else:
            vectors = eigsh(matrix, 1, which="LA", v0=root)[1]
    return np.abs(vectors[:, -1]) / root
