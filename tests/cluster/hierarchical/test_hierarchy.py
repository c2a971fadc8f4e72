from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.cluster import hierarchy as scipy_trees
from scipy.spatial.distance import cdist, pdist

import toolkit as tk
from toolkit.cluster.hierarchical import blocks, chain, neighbours
from toolkit.cluster.hierarchical.trees import standard_order
from toolkit.core.streams import stream

METHODS = ["ward", "single", "complete", "average"]


def grow(data, method, k=2, **options):
    return tk.ward(data, k, **options) if method == "ward" else tk.linkage(data, k, method, **options)


def sse(x):
    return np.square(x - x.mean(axis=0)).sum()


def merge_cost(x, a, b, method):
    """On the scale of SSDIFN's cophenetic value."""
    if method == "ward":
        return 2 * (sse(x[[*a, *b]]) - sse(x[[*a]]) - sse(x[[*b]]))
    return {"single": np.min, "complete": np.max, "average": np.mean}[method](cdist(x[[*a]], x[[*b]]))


def every_tree(x, method):
    """The SSDIFN of each tree that merging a closest pair can give, by trying every choice among ties."""
    d = cdist(x, x, "sqeuclidean" if method == "ward" else "euclidean")
    leaves = frozenset(frozenset(np.flatnonzero(row == 0)) for row in d)
    states = {(leaves, frozenset()): 0.0}
    for _ in range(len(leaves) - 1):
        following = {}
        for (clusters, tree), misfit in states.items():
            costs = {pair: merge_cost(x, *pair, method) for pair in combinations(clusters, 2)}
            for (a, b), cost in costs.items():
                if cost <= min(costs.values()) * (1 + 1e-9):
                    added = np.square(d[np.ix_([*a], [*b])] - cost).sum()
                    following[clusters - {a, b} | {a | b}, tree | {a | b}] = misfit + added
        states = following
    return [misfit / (np.square(d).sum() / 2) for misfit in states.values()]


def scanned_tree(x, order, method):
    """The clusters made by always merging the first closest pair, with the rows in `order`."""
    clusters, tree = [frozenset([row]) for row in order], set()
    while len(clusters) > 1:
        a, b = min(combinations(clusters, 2), key=lambda pair: round(merge_cost(x, *pair, method), 9))
        clusters = [a | b if cluster == a else cluster for cluster in clusters if cluster != b]
        tree.add(a | b)
    return frozenset(tree)


def test_the_worked_heights():
    fit = tk.ward([0, 1, 5, 11], range(1, 4))
    assert_allclose(fit.heights, [1, 5.196, 11.023], atol=5e-4)
    assert_allclose(fit.heights**2, [1, 27, 121.5])
    assert_allclose(fit.scores["sse"], [74.75, 14, 0.5])


@pytest.mark.parametrize("method", METHODS)
def test_agrees_with_hclust(r, method):
    fit = grow(r["x"], method, range(2, 8))
    assert_allclose(fit.heights, r["trees"][method]["heights"], rtol=1e-10)
    for k, labels in enumerate(r["trees"][method]["labels"], 2):
        assert tk.adjusted_rand(fit.labels[k], labels) == 1


@pytest.mark.parametrize("method", METHODS)
@given(seed=st.integers(0, 10**6), columns=st.integers(1, 9))
def test_weighted_rows_give_scipys_tree_of_repeated_rows(repeated, method, seed, columns):
    x = repeated(seed, columns=columns)
    fit, tree = grow(x, method, 5), scipy_trees.linkage(x, method)
    assert scipy_trees.is_valid_linkage(fit.tree)
    assert_allclose(fit.heights, tree[-39:, 2], rtol=1e-8)
    assert tk.adjusted_rand(fit.labels[5], scipy_trees.fcluster(tree, 5, "maxclust")) == 1
    power = 2 if method == "ward" else 1
    d, c = pdist(x) ** power, scipy_trees.cophenet(tree) ** power
    assert fit.ssdifn == pytest.approx(np.square(d - c).sum() / np.square(d).sum())
    assert (fit.trees, fit.permutations) == (1, 1)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(4))
def test_the_audit_keeps_the_best_of_all_tied_trees(method, seed):
    x = np.random.default_rng(seed).integers(0, 3, (7, 2)) * 0.1 + 0.7  # tied only up to rounding
    assert grow(x, method).ssdifn == pytest.approx(min(every_tree(x, method)))


# Single linkage's tied trees all have the same cophenetic values, so which of them an order gives is of no account.
@pytest.mark.parametrize("method", ["ward", "complete", "average"])
def test_the_audit_counts_the_trees_that_row_orders_give(method):
    x = np.array([[0, 0], [0, 1], [1, 1], [1, 2], [2, 1.0]])
    assert grow(x, method).trees == len({scanned_tree(x, order, method) for order in permutations(range(5))}) > 1


@pytest.mark.parametrize("method", ["ward", "complete", "average"])
@pytest.mark.parametrize("seed", range(3))
def test_a_row_order_gives_the_tree_of_a_plain_scan(method, seed):
    rng = np.random.default_rng(seed)
    x = np.unique(rng.integers(0, 3, (25, 4)), axis=0).astype(float)
    order, clusters = rng.permutation(len(x)), [frozenset([row]) for row in range(len(x))]
    merges, tied = chain.agglomerate(x.T if method == "ward" else cdist(x, x), np.ones(len(x)), order, method)
    for a, b, _ in merges:
        clusters.append(clusters[int(a)] | clusters[int(b)])
    assert tied
    assert set(clusters[len(x) :]) == scanned_tree(x, order, method)


@pytest.mark.parametrize("method", METHODS)
def test_each_merge_on_tied_data_joins_a_closest_pair(method):
    x = np.random.default_rng(1).integers(0, 4, (40, 2)).astype(float)
    fit = grow(x, method, permutations=3)
    n = len(fit.rows.weights)
    clusters = {leaf: tuple(np.flatnonzero(fit.rows.inverse == leaf)) for leaf in range(n)}
    for node, (a, b, height, _) in enumerate(fit.tree, n):
        least = min(merge_cost(x, *pair, method) for pair in combinations(clusters.values(), 2))
        assert merge_cost(x, clusters[a], clusters[b], method) == pytest.approx(least)
        assert (height**2 if method == "ward" else height) == pytest.approx(least)
        clusters[node] = clusters.pop(a) + clusters.pop(b)


def test_equal_heights_still_give_k_clusters_and_a_note():
    fit = tk.ward([0, 1, 10, 11], 3)
    assert fit.labels[3].nunique() == 3
    assert "At k = 3 the cut falls between merges of equal height" in fit.summary()


def test_two_tied_trees_give_one_answer_and_a_note():
    fits = [tk.ward(points, 2, permutations=30, seed=seed) for seed, points in enumerate([[0, 1, 2], [2, 0, 1]] * 2)]
    assert len({tuple(fit.partitions[2]) for fit in fits}) == 1
    assert fits[0].trees == 2
    assert "2 trees tie" in fits[0].summary()


@pytest.mark.parametrize("method", METHODS)
def test_costs_at_the_edge_of_a_tie_still_give_a_tree(method):
    rng = np.random.default_rng(0)
    corners = np.eye(12, 13) + rng.normal(0, 2 * blocks.TIE, (12, 13))
    fit = grow(corners, method, range(1, 12), permutations=100)
    assert scipy_trees.is_valid_linkage(fit.tree)
    assert fit.labels.nunique().tolist() == list(range(1, 12))


@pytest.mark.parametrize("method", METHODS)
def test_pausing_the_kernel_does_not_change_the_tree(repeated, method, monkeypatch):
    whole = grow(repeated(0), method)
    monkeypatch.setattr(chain, "_PAIRS_PER_CALL", 120)
    assert_allclose(grow(repeated(0), method).tree, whole.tree)


@pytest.mark.parametrize("method", METHODS[1:])
def test_a_linkage_takes_the_measure_directly(repeated, method):
    x = repeated(3)
    tree = scipy_trees.linkage(x, method, "cityblock")
    assert_allclose(tk.linkage(x, 2, method, measure="manhattan").heights, tree[-39:, 2])


def test_an_unknown_linkage_is_refused():
    with pytest.raises(tk.InputError, match="Did you mean 'average'"):
        tk.linkage([0, 1, 5], 2, "averge")


AWKWARD = {
    "normal": lambda rng: rng.normal(size=(1500, 7)),
    "one column": lambda rng: rng.lognormal(0, 3, (1500, 1)),
    "fat tails and rare dummies": lambda rng: np.c_[rng.standard_cauchy((1500, 2)), rng.random((1500, 3)) < 0.03],
    "far apart and tight": lambda rng: rng.normal(size=(1500, 3)) + 1e6 * rng.integers(3, size=(1500, 1)),
    "an outlier": lambda rng: np.r_[rng.normal(size=(1500, 3)), [[1e50, 0, 0]]],
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_bounding_boxes_hide_no_neighbour(kind):
    rng = np.random.default_rng(0)
    x = AWKWARD[kind](rng)
    x = np.repeat(x, np.where(rng.random(len(x)) < 0.01, 40, 1), axis=0)
    heights = tk.ward(x, 1).heights
    assert_allclose(heights, scipy_trees.linkage(x, "ward")[-len(heights) :, 2], rtol=1e-6)


@pytest.mark.parametrize("method", ["ward", "complete", "average"])
def test_sharing_the_untied_merges_gives_the_trees_of_whole_runs(method):
    x = np.unique(np.random.default_rng(0).normal(size=(400, 3)).round(1), axis=0)
    power, fits, trees = 2 if method == "ward" else 1, [], set()
    for permutation in range(12):
        order = stream(0, "row order", permutation).permutation(len(x))
        merges, _ = chain.agglomerate(x.T if method == "ward" else cdist(x, x), np.ones(len(x)), order, method)
        clusters, cophenetic = [[row] for row in range(len(x))], np.zeros((len(x), len(x)))
        for a, b, cost in merges:
            cophenetic[np.ix_(clusters[int(a)], clusters[int(b)])] = power * cost
            clusters.append(clusters[int(a)] + clusters[int(b)])
        d = cdist(x, x) ** power
        fits.append(np.square(d - cophenetic - cophenetic.T).sum() / np.square(d).sum())
        trees.add(frozenset(map(frozenset, clusters)))
    fit = grow(x, method, permutations=12)
    assert fit.trees == len(trees) > 1
    assert fit.ssdifn == pytest.approx(min(fits))


@pytest.mark.parametrize("method", ["complete", "average"])
@pytest.mark.parametrize("listed", [1, 3, 20, 500])
@pytest.mark.parametrize("kind", ["grid", "fat tails and rare dummies", "one column"])
def test_lists_of_neighbours_hide_no_merge(kind, listed, method, monkeypatch):
    monkeypatch.setattr(neighbours, "_LISTED", listed)
    rng = np.random.default_rng(listed)
    x = rng.integers(0, 4, (300, 4)) if kind == "grid" else AWKWARD[kind](rng)[:300].round(1)
    x, weights = np.unique(x, axis=0, return_counts=True)
    distances, weights, ranks = cdist(x, x, "cityblock"), weights.astype(float), rng.permutation(len(x))
    lists = neighbours.neighbours_in(distances, weights)
    dense, sparse = (standard_order(chain.merged(distances, weights, method, ranks, n).merges) for n in (None, lists))
    assert_allclose(sparse, dense)


def test_single_linkage_needs_one_order_whatever_ties():
    fit = tk.linkage(np.random.default_rng(0).integers(0, 5, (60, 3)), 2, "single")
    assert fit.permutations == 1
    assert "any row order joins each pair at the same height" in fit.summary()
