import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import silhouette_samples, silhouette_score

import toolkit as tk
from toolkit.cluster.validation import scores as validation
from toolkit.cluster.validation import tiles


def naive_c_index(distances, labels):
    within, ordered = distances[pdist(np.asarray(labels)[:, None]) == 0], np.sort(distances)
    least, most = ordered[: len(within)].sum(), ordered[-len(within) :].sum()
    return (within.sum() - least) / (most - least)


def assert_exact(x, labels, measure="euclidean", metric="euclidean"):
    distances = pdist(x, metric)
    expected = silhouette_score(squareform(distances), labels, metric="precomputed")
    assert tk.silhouette(x, labels, measure) == pytest.approx(expected, abs=1e-12)
    assert tk.c_index(x, labels, measure) == pytest.approx(naive_c_index(distances, labels), abs=1e-9)


def test_agrees_with_r(r):
    fit = tk.ward(r["x"], range(2, 8))
    assert_allclose(fit.scores["silhouette"], r["ward_indices"]["silhouette"], rtol=1e-10)
    assert_allclose(fit.scores["c_index"], r["ward_indices"]["c_index"], rtol=1e-9)
    manhattan = [tk.silhouette(r["x"], fit.labels[k], "manhattan") for k in fit.labels]
    assert_allclose(manhattan, r["ward_indices"]["manhattan_silhouette"], rtol=1e-10)


def test_the_c_index_takes_its_extremes_from_all_pairs():
    assert tk.c_index([0, 1, 10, 12], [1, 1, 2, 2]) == 0


def test_a_row_alone_scores_zero_but_copies_alone_score_one():
    assert tk.silhouette([0, 0, 5], ["a", "a", "b"]) == pytest.approx(2 / 3)


@given(seed=st.integers(0, 10**6), distinct=st.integers(8, 200), k=st.integers(2, 7))
def test_labels_that_part_equal_rows_give_the_answer_of_repeated_rows(repeated, seed, distinct, k):
    x = repeated(seed, distinct, most=3)
    assert_exact(x, np.arange(len(x)) % k)


@pytest.mark.parametrize(("measure", "metric"), [("manhattan", "cityblock"), ("cosine", "cosine")])
def test_other_measures(repeated, measure, metric):
    x = repeated(0, 150)
    assert_exact(x, (x[:, 0] > 0) + 2 * (x[:, 1] > 0), measure, metric)


@pytest.mark.parametrize("kind", ["ties", "outlier", "far apart", "heavy tails"])
def test_awkward_distances_are_exact_over_several_tasks(kind, monkeypatch):
    monkeypatch.setattr(tiles, "_PAIRS_PER_TASK", 50_000)
    x = np.random.default_rng(0).normal(size=(600, 3))
    labels = (x[:, 0] > 0) + 2 * (x[:, 1] > 0.5)
    awkward = {
        "ties": x.round() * 0.1,
        "outlier": np.vstack([x[1:], [1e7, 0, 0]]),
        "far apart": x + 1e6 * (np.arange(600) % 2)[:, None],
        "heavy tails": np.exp(4 * x),
    }
    assert_exact(awkward[kind], labels)


def test_a_sweep_scores_every_k_as_the_functions_do(repeated, fit):
    x = repeated(4, 150)
    sweep = fit(x, [1, 2, 5, 20])
    assert sweep.scores.loc[1, ["silhouette", "c_index"]].isna().all()
    for k in (2, 5, 20):
        assert sweep.scores.loc[k, "silhouette"] == pytest.approx(silhouette_score(x, sweep.labels[k]))
        assert sweep.scores.loc[k, "c_index"] == pytest.approx(naive_c_index(pdist(x), sweep.labels[k]), abs=1e-9)


def test_each_rows_width(repeated):
    x = repeated(0, 150)
    sweep = tk.ward(x, 4)
    widths = validation.silhouette_widths(sweep.space, sweep.partition(4))
    assert_allclose(widths[sweep.rows.inverse], silhouette_samples(x, sweep.labels[4]), atol=1e-7)


def test_30_000_distinct_rows_are_exact_in_bounded_memory():
    # On the points 0, 1, ..., n - 1, a distance d comes n - d times, so both indices have a closed form.
    n, half = 30_000, 15_000
    tracemalloc.start()
    with tk.workers(2):
        scores = tk.kmeans(np.arange(n), 2, restarts=1).scores.loc[2]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    i, d = np.arange(half), np.arange(1.0, n)
    a, b = (i * (i + 1) + (half - i) * (half - i - 1)) / 2 / (half - 1), (half + n - 1) / 2 - i
    m, within = half * (half - 1), 2 * d @ np.maximum(half - d, 0)
    least = d @ np.diff(np.minimum(np.cumsum(n - d), m), prepend=0)
    most = d[::-1] @ np.diff(np.minimum(np.cumsum(d), m), prepend=0)
    assert scores["silhouette"] == pytest.approx(np.mean((b - a) / np.maximum(a, b)), rel=1e-10)
    assert scores["c_index"] == pytest.approx((within - least) / (most - least), rel=1e-9)
    assert peak < 300e6


def test_estimates_miss_by_about_their_stated_error(repeated, monkeypatch):
    x = repeated(0, 300)
    exact = tk.ward(x, [3, 8]).scores
    monkeypatch.setattr(validation, "EXACT_UP_TO", 100)
    sweeps = [tk.ward(x, [3, 8], seed=seed) for seed in range(15)]
    assert "estimates" in sweeps[0].summary()
    assert "± 1 standard error" in sweeps[0].plot().get_legend_handles_labels()[1]
    for index in ("silhouette", "c_index"):
        misses = [(sweep.scores[index] - exact[index]) / sweep.scores[f"{index}_se"] for sweep in sweeps]
        assert 0.6 < np.sqrt(np.mean(np.square(misses))) < 1.5


def test_labels_are_matched_by_index(blobs):
    x, truth = blobs
    assert tk.silhouette(pd.DataFrame(x), pd.Series(truth)[::-1]) == tk.silhouette(x, truth)


@pytest.mark.parametrize("index", [tk.silhouette, tk.c_index])
@pytest.mark.parametrize(
    ("labels", "message"),
    [([1, 1, 1], "at least 2"), ([1, 2, 3], "fewer clusters"), ([1, 2], "one value"), ([1, 2, None], "missing")],
)
def test_unusable_labels_are_refused(index, labels, message):
    with pytest.raises(tk.InputError, match=message):
        index([0, 1, 5], labels)


def test_equal_distances_have_no_c_index():
    with pytest.raises(tk.InputError, match="same distance apart"):
        tk.c_index(np.eye(4), [1, 1, 2, 2])
    assert "silhouette picks" in tk.kmeans(np.eye(4), restarts=2).summary()
