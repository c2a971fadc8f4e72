import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import HDBSCAN
from sklearn.datasets import make_moons

import toolkit as tk
from toolkit.cluster.checks.stability import consensus_stability
from toolkit.cluster.ensemble import sweep
from toolkit.cluster.plan import possible_inputs
from toolkit.cluster.registry import ALGORITHMS

MOONS, SIDES = make_moons(200, noise=0.05, random_state=0)


def test_every_algorithm_is_an_input_and_is_described():
    found = tk.ensemble(MOONS, tk.Plan(k=(2, 3), restarts=2, inputs=possible_inputs()))
    assert list(found.sweeps) == list(ALGORITHMS)
    assert found.consensus.inputs.shape[1] == len(possible_inputs())
    assert "single linkage, complete linkage, average linkage and HDBSCAN (least size 5)" in found.methods()


def test_an_unknown_algorithm_is_refused():
    with pytest.raises(tk.InputError, match="Did you mean 'kmedoids'"):
        sweep("medoids", pd.DataFrame(MOONS), tk.Plan())


def test_hdbscan_is_scikit_learns_with_its_noise_given_a_cluster():
    rows = np.vstack([MOONS, [[-3, 0], [4, 0]]])
    found, theirs = tk.hdbscan(rows), HDBSCAN(copy=True).fit_predict(rows)
    assert found.noise.tolist() == (theirs < 0).tolist()
    assert tk.adjusted_rand(found.labels_at(2), [*SIDES, 0, 1]) == 1
    assert found.place(rows + 1e-6, 2).tolist() == found.labels_at(2).tolist()


def test_repeats_of_a_row_are_not_a_dense_region():
    assert tk.adjusted_rand(tk.hdbscan(np.repeat(MOONS, 8, axis=0)).labels_at(2), np.repeat(SIDES, 8)) == 1


def test_hdbscan_finds_its_own_k_in_every_resample():
    found = tk.ensemble(MOONS, tk.Plan(k=(5,), inputs="hdbscan"))
    assert tk.adjusted_rand(found.labels, SIDES) == 1
    assert consensus_stability(MOONS, found, resamples=5).finding.found
    assert tk.stability(MOONS, method="hdbscan", resamples=5).finding.found
    with pytest.raises(tk.InputError, match="finds k itself"):
        tk.stability(MOONS, 3, method="hdbscan")


def test_hdbscan_that_finds_nothing_is_left_out_and_named():
    found = tk.ensemble(MOONS[:9], tk.Plan(k=(2,), inputs=("hdbscan", "ward:silhouette")))
    assert list(found.chosen) == ["ward:silhouette"]
    assert "HDBSCAN is left out" in found.summary()
