import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.spatial.distance import pdist
from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score

import toolkit as tk


def test_agrees_with_clustercrit_and_fpc(r):
    curves = tk.k_evidence(tk.ward(r["x"], range(2, 8)), references=2).curves
    for index in ("calinski_harabasz", "davies_bouldin", "dunn"):
        assert_allclose(curves.loc[2:, index], r["ward_indices"][index], rtol=1e-10)
    assert curves.loc[1, "duda_hart"] == pytest.approx(r["duda_hart"])


def test_without_repeats_the_gap_is_clusgaps_and_the_critical_value_fpcs(r):
    curves = tk.k_evidence(tk.ward(np.unique(r["x"], axis=0), range(2, 8)), references=400).curves
    simulation_error = np.array(r["gap_se_once_each"]) * np.sqrt(1 / 400 + 1 / 2000)
    assert np.all(np.abs(curves["gap"] - r["gap_once_each"]) < 4 * simulation_error)
    assert_allclose(curves["gap_se"], r["gap_se_once_each"], rtol=0.15)
    assert curves.loc[1, "duda_hart_critical"] == pytest.approx(r["duda_hart_critical_once_each"])


def test_weighted_rows_give_the_indices_of_repeated_rows(repeated, fit):
    x = repeated(0, 150)
    sweep = fit(x, [2, 6])
    curves, distances = tk.k_evidence(sweep, references=2).curves, pdist(x)
    for k, labels in sweep.labels.items():
        same = pdist(labels.to_frame()) == 0
        assert curves.loc[k, "calinski_harabasz"] == pytest.approx(calinski_harabasz_score(x, labels))
        assert curves.loc[k, "davies_bouldin"] == pytest.approx(davies_bouldin_score(x, labels))
        assert curves.loc[k, "dunn"] == pytest.approx(distances[~same].min() / distances[same].max())


def test_the_indices_find_three_blobs(blobs, fit):
    evidence = tk.k_evidence(fit(blobs[0], range(2, 7)), references=20)
    # The two stopping rules can halt at k = 1 here: a first split of three clusters at equal distances gains little.
    assert evidence.picks["k"].drop(["duda_hart", "gap"]).eq(3).all()
    assert evidence.curves["gap"].idxmax() == 3
    assert (evidence.picks.loc["gap", "k"] == 3) != ("clearly higher at k = 3" in evidence.summary())


@pytest.mark.parametrize("algorithm", [tk.ward, tk.kmeans])
def test_duda_hart_stops_at_the_last_real_split(algorithm):
    x = np.random.default_rng(0).normal(size=(300, 5)) + 10 * np.eye(5)[np.arange(300) % 4]
    assert tk.k_evidence(algorithm(x, range(2, 7)), references=2).picks.loc["duda_hart", "k"] == 4


def test_repeats_are_not_taken_for_clusters():
    x = np.random.default_rng(0).random((40, 3))
    once, often = (tk.k_evidence(tk.ward(np.repeat(x, times, axis=0), range(2, 12))) for times in (1, 30))
    shared = ["gap", "gap_se", "duda_hart", "duda_hart_critical"]
    assert_frame_equal(once.curves[shared], often.curves[shared])
    assert often.picks.loc[["gap", "duda_hart"], "k"].tolist() == [1, 1]


def test_a_mixture_is_judged_beside_its_own_criteria(blobs):
    evidence = tk.k_evidence(tk.mixture(blobs[0], range(1, 5), restarts=5), references=10)
    assert evidence.picks.loc[["bic", "calinski_harabasz", "gap"], "k"].tolist() == [3, 3, 3]
    assert "that of k-means" in evidence.summary()


def test_clusters_of_equal_rows_are_perfect(fit):
    evidence = tk.k_evidence(fit(np.repeat([[0.1, 0], [0.7, 1], [5.3, 1]], 3, axis=0)), references=3)
    assert evidence.curves.loc[3, ["calinski_harabasz", "davies_bouldin", "dunn"]].tolist() == [np.inf, 0, np.inf]
    assert "Two-valued columns" in repr(evidence)
    assert len(evidence.plot().axes) == 7


def test_bad_input_is_refused(blobs):
    with pytest.raises(tk.InputError, match="takes the result of"):
        tk.k_evidence(blobs[0])
    with pytest.raises(tk.InputError, match="several values"):
        tk.k_evidence(tk.ward(blobs[0], 3))
