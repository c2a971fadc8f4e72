"""HGPA: cut as few of the inputs' clusters as possible."""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from math import ceil
from threading import Lock
from typing import Any

import numpy as np

from toolkit.cluster.consensus.graphs import Candidate
from toolkit.cluster.consensus.votes import Votes

AVAILABLE = find_spec("mtkahypar") is not None  # it has no Windows build
_SLACK = 1.05
_one_at_a_time = Lock()  # the library keeps its random state in globals


def hgpa(votes: Votes, k: int, seeds: Sequence[int]) -> Iterator[Candidate]:
    vertices = len(votes.weights)
    if k == 1 or k >= vertices:
        partitions = [np.arange(vertices) % k]
    else:
        # The preset is deterministic, so variety comes from the order of the vertices.
        partitions = [_cut(votes, k, np.random.default_rng(seed).permutation(vertices)) for seed in seeds[:3]]
    for partition in partitions:
        yield partition, votes.association(partition)


def _cut(votes: Votes, k: int, order: np.ndarray) -> np.ndarray:
    import mtkahypar

    weights = votes.weights[order].astype(int).tolist()
    hyperedges = [np.flatnonzero(members).tolist() for members in votes.incidence[order].T]
    heaviest_part = max(int(_SLACK * ceil(sum(weights) / k)), *weights)
    with _one_at_a_time:
        context = _library().context_from_preset(mtkahypar.PresetType.DETERMINISTIC)
        context.set_partitioning_parameters(k, _SLACK - 1, mtkahypar.Objective.CUT)
        context.set_individual_target_block_weights([heaviest_part] * k)
        context.logging = False
        graph = _library().create_hypergraph(
            context, len(weights), len(hyperedges), hyperedges, weights, [1] * len(hyperedges)
        )
        return np.array(graph.partition(context).get_partition())[np.argsort(order)]


@cache
def _library() -> Any:
    import mtkahypar

    return mtkahypar.initialize(1, False)
