from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_score

import toolkit as tk
from toolkit.cluster.centroid import race
from toolkit.cluster.hierarchical import orders
from toolkit.cluster.validation import tiles


def test_blobs_are_found_and_numbered_by_size(blobs, fit):
    x, truth = blobs
    sweep = fit(pd.DataFrame(x, index=np.arange(100)[::-1]), range(2, 8))
    assert sweep.best("silhouette") == sweep.best("c_index") == 3
    assert sweep.labels[3].tolist() == truth.tolist()
    assert sweep.labels.index.tolist() == list(range(99, -1, -1))
    assert "the silhouette picks k = 3" in sweep._repr_html_()


def test_k_stops_below_the_number_of_rows(fit):
    sweep = fit(np.random.default_rng(0).normal(size=(10, 2)))
    assert sweep.labels.nunique().tolist() == list(range(2, 10))
    assert "k stops at 9" in sweep.summary()


def test_k_stops_at_the_number_of_distinct_rows(fit):
    sweep = fit([0, 0, 1, 1, 5, 5])
    assert sweep.scores.loc[3, ["silhouette", "c_index"]].tolist() == [1, 0]
    assert "k stops at 3" in sweep.summary()


def test_one_k_is_chosen_even_if_it_has_no_score(fit):
    assert fit([0, 1, 5, 11], 3).best("c_index") == 3
    assert "k = 1." in repr(fit([4, 4, 4], 1))


def test_a_fall_over_skipped_k_is_shared_among_the_steps(blobs):
    sweep = tk.ward(blobs[0], [2, 3, 10])
    sweep = replace(sweep, scores=sweep.scores.assign(c_index=[0.5, 0.4, 0.1]))
    assert (sweep.best("c_index"), sweep.best("c_index_minimum")) == (3, 10)


def test_workers_and_row_order_change_nothing(fit, monkeypatch):
    for module in (orders, tiles):
        monkeypatch.setattr(module, "_PAIRS_PER_TASK", 10_000)
    monkeypatch.setattr(race, "_WORK_PER_TASK", 1)
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 7, (400, 3)))
    with tk.workers(1):
        one = fit(table, range(2, 9))
    with tk.workers(2):
        two = fit(table.sample(frac=1, random_state=0), range(2, 9))
    assert_frame_equal(one.labels, two.labels.sort_index())
    assert_frame_equal(one.scores, two.scores, check_exact=True)


def test_a_matrix_of_distances_gives_the_answer_of_its_rows(repeated, fit):
    x = repeated(0)
    direct, given = fit(x, 2), fit(cdist(x, x), 2, measure="precomputed")
    assert tk.adjusted_rand(direct.labels[2], given.labels[2]) == 1
    assert_allclose(direct.scores.iloc[:, :2], given.scores.iloc[:, :2])
    new = np.random.default_rng(0).normal(size=(30, 3))
    assert given.place(cdist(new, x), 2).equals(direct.place(new, 2))


def test_the_indices_use_the_measure_itself(repeated, fit):
    x = repeated(0)
    sweep = fit(x, 4, measure="manhattan")
    assert sweep.scores.loc[4, "silhouette"] == pytest.approx(silhouette_score(x, sweep.labels[4], metric="manhattan"))
    assert ("stress" in sweep.summary()) == (sweep.method in ("ward", "kmeans"))


def test_mixed_columns_with_gaps(fit):
    table = pd.DataFrame({"kind": [*"aaaabbbb"], "size": [1, 2, 1.5, None, 8, 9, 8.5, 9], "listed": [0] * 4 + [1] * 4})
    sweep = fit(table, 2, measure="gower")
    assert tk.adjusted_rand(sweep.labels[2], table["kind"]) == 1
    assert sweep.place(table.assign(size=table["size"] + 0.1), 2).tolist() == sweep.labels[2].tolist()


def test_rows_that_a_measure_puts_in_one_place_still_give_k_clusters(fit):
    sweep = fit([[1, 0], [2, 0], [4, 0], [0, 1], [0, 2], [0, 8]], measure="cosine")
    assert sweep.labels.nunique().tolist() == [2, 3, 4, 5]


def test_fitted_rows_keep_their_cluster_when_placed(repeated, fit):
    table = pd.DataFrame(repeated(0), columns=[*"abc"])
    sweep = fit(table, 6)
    assert sweep.place(table[[*"cab"]], 6).equals(sweep.labels_at(6))


def test_new_rows_are_placed_by_the_algorithms_own_rule(repeated, fit):
    x, new = repeated(0), np.random.default_rng(1).normal(size=(200, 3))
    sweep = fit(x, 5)
    rule = {
        "ward": lambda c, _: cdist(new, [c.mean(axis=0)], "sqeuclidean")[:, 0] * len(c) / (len(c) + 1),
        "single": lambda c, _: cdist(new, c).min(axis=1),
        "complete": lambda c, _: cdist(new, c).max(axis=1),
        "average": lambda c, _: cdist(new, c).mean(axis=1),
        "kmeans": lambda c, _: cdist(new, [c.mean(axis=0)])[:, 0],
        "kmedoids": lambda _, number: cdist(new, [x[sweep.medoids(5)[number]]])[:, 0],
    }[sweep.method]
    costs = [rule(x[sweep.labels[5] == number], number) for number in range(1, 6)]
    assert sweep.place(new, 5).tolist() == (np.argmin(costs, axis=0) + 1).tolist()


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([0, 1, 5], {"k": 0}, "whole number"),
        ([0, 1, 5], {"k": 2.5}, "whole number"),
        ([0, 1, 5], {"k": "2"}, "whole number"),
        ([0, 1, 5], {"k": []}, "k is empty"),
        ([0, 1, 5], {"k": 7}, "at most 2"),
        ([0, 1, 5], {"seed": -1}, "seed"),
        ([0, 1, np.nan], {}, "missing"),
        ([0, 1, 1e200], {}, "too large"),
        ([3, 3, 3], {}, "1 of them distinct"),
        ([0.5, 1, 5], {"measure": "jaccard"}, "jaccard"),
    ],
)
def test_bad_input_is_refused(fit, data, options, message):
    with pytest.raises(tk.InputError, match=message):
        fit(data, **options)


@pytest.mark.parametrize("algorithm", [tk.linkage, tk.kmedoids])
def test_a_matrix_too_large_is_refused_at_once(algorithm):
    with pytest.raises(tk.InputError, match="Use ward or kmeans"):
        algorithm(np.arange(100_000), 2)
