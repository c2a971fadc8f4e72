"""Recursive bisection beside METIS's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from toolkit.cluster.consensus.bisection import balanced_cuts


def graph(seed, n):
    points = np.random.default_rng(seed).normal(size=(n, 3))
    return np.round(100 * np.exp(-np.square(points[:, None] - points).sum(axis=2))) * (1 - np.eye(n))


def cuts(edges, k, starts, sizes=None):
    sizes = np.ones(len(edges), np.int64) if sizes is None else sizes
    draws = np.random.default_rng(0).random((starts, k - 1, len(edges) + 1))
    return balanced_cuts(edges, np.tile(sizes, (starts, 1)), k, draws)


def weight_cut(edges, parts):
    return edges[np.not_equal.outer(parts, parts)].sum() / 2


@given(seed=st.integers(0, 10**6), k=st.integers(2, 10), spare=st.integers(0, 20))
def test_every_part_has_a_vertex_and_the_cut_is_as_reported(seed, k, spare):
    edges = graph(seed, k + spare)
    parts, cut = cuts(edges, k, 4, np.random.default_rng(seed).integers(1, 100, k + spare))
    for each, weight in zip(parts, cut, strict=True):
        assert list(dict.fromkeys(each)) == list(range(k))
        assert weight * edges.max() / 2**30 == pytest.approx(weight_cut(edges, each), rel=1e-5)


@pytest.mark.parametrize(("n", "k"), [(24, 2), (30, 3), (40, 5), (80, 8)])
def test_cuts_are_as_light_as_those_of_metis_at_the_same_balance(n, k):
    pymetis = pytest.importorskip("pymetis")
    ratios = []
    for seed in range(20):
        edges = graph(seed, n)
        sparse = csr_array(edges.astype(np.int64))
        adjacency = pymetis.CSRAdjacency(sparse.indptr, sparse.indices)
        lightest, theirs = min(
            pymetis.part_graph(k, adjacency, eweights=sparse.data, recursive=True, options=pymetis.Options(seed=start))
            for start in range(20)
        )
        even = [parts for parts in cuts(edges, k, 160)[0] if np.bincount(parts).max() <= np.bincount(theirs).max()]
        ratios.append(min(weight_cut(edges, parts) for parts in even) / lightest)
    assert np.mean(ratios) <= 1.01
