"""HGPA: cut as few of the inputs' clusters as possible."""

from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from math import ceil
from threading import Lock
from typing import Any

import numpy as np

from toolkit.cluster.consensus.graphs import Candidate, best_of
from toolkit.cluster.consensus.votes import Votes

AVAILABLE = find_spec("mtkahypar") is not None
_SLACK = 1.05
_ORDERS = 3
_one_at_a_time = Lock()  # the library keeps its random state in globals


def hgpa(votes: Votes, k: int, seeds: Sequence[int]) -> Candidate:
    vertices = len(votes.weights)
    if k == 1 or k >= vertices:
        return best_of(votes, np.arange(vertices)[None] % k)
    partitions = []
    for seed in seeds[:_ORDERS]:
        # The preset is deterministic, so variety comes from the order of the vertices.
        order = np.random.default_rng(seed).permutation(vertices)
        hyperedges = tuple(tuple(np.flatnonzero(members).tolist()) for members in votes.incidence[order].T)
        partitions.append(_cut(hyperedges, tuple(votes.weights[order].astype(int).tolist()), k)[np.argsort(order)])
    return best_of(votes, np.array(partitions))


@lru_cache(maxsize=128)  # the method "best" asks for the same cuts again
def _cut(hyperedges: tuple[tuple[int, ...], ...], weights: tuple[int, ...], k: int) -> np.ndarray:
    import mtkahypar

    heaviest_part = max(int(_SLACK * ceil(sum(weights) / k)), *weights)
    with _one_at_a_time:
        context = _library().context_from_preset(mtkahypar.PresetType.DETERMINISTIC)
        context.set_partitioning_parameters(k, _SLACK - 1, mtkahypar.Objective.CUT)
        context.set_individual_target_block_weights([heaviest_part] * k)
        context.logging = False
        graph = _library().create_hypergraph(
            context, len(weights), len(hyperedges), hyperedges, weights, [1] * len(hyperedges)
        )
        return np.array(graph.partition(context).get_partition())


@cache
def _library() -> Any:
    import mtkahypar

    return mtkahypar.initialize(1, False)
