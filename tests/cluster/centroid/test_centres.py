from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

import toolkit as tk
from toolkit.cluster.centroid import race

seeds = st.integers(0, 10**6)


def sse(x, labels):
    return sum(np.square(x[labels == c] - x[labels == c].mean(axis=0)).sum() for c in np.unique(labels))


@given(seed=seeds, k=st.integers(2, 12), columns=st.integers(1, 9))
def test_no_single_copy_of_a_row_can_gain_by_moving(repeated, seed, k, columns):
    x = repeated(seed, columns=columns)
    fit = tk.kmeans(x, k, restarts=1 + seed % 10, seed=seed)
    labels = fit.labels[k].to_numpy() - 1
    assert fit.scores.loc[k, "sse"] == pytest.approx(sse(x, labels))
    sizes, squares, own = np.bincount(labels), cdist(x, fit.centres(k), "sqeuclidean"), np.eye(k, dtype=bool)[labels]
    saving = squares[own] * sizes[labels] / np.maximum(sizes[labels] - 1, 1)
    assert np.all(np.where(own, np.inf, squares * sizes / (sizes + 1)).min(axis=1) >= saving - 1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_kmeans_finds_the_best_of_all_partitions_of_the_repeated_rows(seed):
    x = np.repeat(np.random.default_rng(seed).normal(size=(6, 2)), [3, 1, 2, 1, 1, 2], axis=0)
    least = min(sse(x, np.array([0, *labels])) for labels in product(range(2), repeat=9))
    assert tk.kmeans(x, 2, restarts=20).scores.loc[2, "sse"] == pytest.approx(least)


def test_kmeans_is_no_worse_than_scikit_learn(repeated):
    x = repeated(0, distinct=200, columns=5)
    ours = tk.kmeans(x, [3, 10, 25], restarts=30).scores["sse"]
    for k in ours.index:
        assert ours[k] <= KMeans(k, n_init=30, random_state=0).fit(x).inertia_ * 1.001


@pytest.mark.parametrize("algorithm", [tk.kmeans, tk.kmedoids])
def test_a_start_is_the_same_whatever_else_is_asked(repeated, algorithm):
    x = repeated(1, distinct=120)
    few, many = algorithm(x, range(2, 16), restarts=2), algorithm(x, range(2, 16), restarts=12)
    assert algorithm(x, 9, restarts=12).labels[9].equals(many.labels[9])
    assert (many.scores.iloc[:, 0] <= few.scores.iloc[:, 0]).all()
    assert (many.scores.iloc[:, 0] < few.scores.iloc[:, 0]).any()


def test_trials_carry_a_spare_centre_to_where_one_is_lacking(monkeypatch):
    x = np.array([[0.0], [1], [100], [101], [120], [121]])
    monkeypatch.setattr(race, "_seeds", lambda _, draws: np.tile([0, 1, 2], (len(draws), 1)))  # a poor local optimum
    assert tk.kmeans(x, 3, restarts=1).scores.loc[3, "sse"] == pytest.approx(401)
    assert tk.kmeans(x, 3, restarts=60).scores.loc[3, "sse"] == pytest.approx(1.5)


def test_a_large_table_is_screened_on_a_sample_that_misses_no_far_handful():
    rng = np.random.default_rng(0)
    x = np.r_[rng.standard_t(5, (12_000, 3)) + 5 * np.eye(3)[np.arange(12_000) % 3], rng.normal(300, 1, (3, 3))]
    fit = tk.kmeans(x, [4, 12], restarts=40)
    assert "weighted sample" in fit.search_words
    assert fit.labels[4].value_counts()[4] == 3
    for k in (4, 12):
        assert fit.scores.loc[k, "sse"] == pytest.approx(sse(x, fit.labels[k].to_numpy()))
        assert fit.scores.loc[k, "sse"] <= KMeans(k, n_init=10, random_state=0).fit(x).inertia_ * 1.001


def test_clusters_too_close_for_single_precision_are_found(blobs):
    x, truth = blobs
    labels = tk.kmeans(np.r_[x, x + 1e10], 6, restarts=10).labels[6]
    assert tk.adjusted_rand(labels, np.r_[truth, truth + 3]) == 1


def test_starts_at_the_best_are_counted(blobs, repeated):
    assert tk.kmeans(blobs[0], 3, restarts=25).scores.loc[3, "starts_at_best"] == 25
    assert "only one of the 3 starts" in tk.kmeans(repeated(0, distinct=300), 30, restarts=3).summary()


def test_a_far_origin_and_an_outlier_cost_no_precision(blobs):
    x, truth = blobs
    fit = tk.kmeans(np.vstack([x + 1e9, [[-1e15, 0]]]), 4, restarts=10)
    assert fit.labels[4].tolist() == [*truth, 4]
    assert fit.scores.loc[4, "sse"] == pytest.approx(sse(x, truth), rel=1e-6)


@pytest.mark.parametrize("measure", ["euclidean", "manhattan"])
def test_kmedoids_is_no_worse_than_pam(r, measure):
    ratio = tk.kmedoids(r["x"], range(2, 8), measure=measure).scores["total_distance"] / r["pam"][measure]
    assert ratio.max() == pytest.approx(1)


@given(seed=seeds, k=st.integers(1, 6))
def test_no_swap_of_a_medoid_gains_on_the_repeated_rows(repeated, seed, k):
    x = repeated(seed, distinct=70, most=3)
    fit, d = tk.kmedoids(x, k, restarts=1, seed=seed), cdist(x, x)
    medoids, cost = fit.medoids(k).to_numpy(), fit.scores.loc[k, "total_distance"]
    assert d[medoids].min(axis=0).sum() == pytest.approx(cost)
    assert_allclose(d[medoids].argmin(axis=0) + 1, fit.labels[k])
    for leaving in range(k):
        rest = d[np.delete(medoids, leaving)].min(axis=0, initial=np.inf)
        assert np.minimum(d, rest).sum(axis=1).min() >= cost - 1e-9


@pytest.mark.parametrize("k", [1, 3, 4, 12])
@pytest.mark.parametrize("apart", [0, 1e3, 1e7, 1e13])
def test_no_swap_gains_among_tight_clusters_far_apart(k, apart):
    rng = np.random.default_rng(k)
    x = rng.standard_t(2, (333, 2)) + apart * rng.integers(3, size=(333, 1))
    fit, d = tk.kmedoids(x, k, restarts=2), cdist(x, x)
    medoids = fit.medoids(k).to_numpy()
    rests = [d[np.delete(medoids, leaving)].min(axis=0, initial=np.inf) for leaving in range(k)]
    least = min(np.minimum(d, rest).sum(axis=1).min() for rest in rests)
    assert least == pytest.approx(fit.scores.loc[k, "total_distance"], rel=1e-9)


def test_kmedoids_finds_the_best_of_all_choices_and_names_its_rows(repeated):
    x = repeated(2, distinct=12)
    table, d = pd.DataFrame(x, index=[f"firm {i}" for i in range(len(x))]), cdist(np.unique(x, axis=0), x)
    least = min(d[[*rows]].min(axis=0).sum() for rows in combinations(range(12), 3))
    assert cdist(table.loc[tk.kmedoids(table, 3).medoids(3)], x).min(axis=0).sum() == pytest.approx(least)
