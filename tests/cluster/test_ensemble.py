import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import toolkit as tk
from toolkit.cluster.checks.units import unit_codes

LIGHT = tk.Plan(k=tuple(range(2, 7)), restarts=10, permutations=10, consensus_k=tuple(range(2, 7)))


def blobs(seed, sizes=(60, 40, 25)):
    """Three groups, with columns in very different units."""
    rng = np.random.default_rng(seed)
    truth = np.repeat(np.arange(3), sizes)
    centres = np.array([[0, 0, 0], [7, 7, 0], [0, 7, 7]])
    return pd.DataFrame(
        (centres[truth] + rng.normal(size=(len(truth), 3))) * [1, 1000, 0.01], columns=list("abc")
    ), truth


def test_consensus_finds_blobs_and_places_new_rows():
    (features, truth), (new, new_truth) = blobs(0), blobs(1)
    found = tk.ensemble(features, LIGHT)
    assert found.labels.tolist() == (truth + 1).tolist()
    assert found.place(new[["c", "a", "b"]]).tolist() == (new_truth + 1).tolist()


def test_rows_are_placed_in_their_own_clusters_even_in_noise():
    features = pd.DataFrame(np.random.default_rng(2).normal(size=(150, 3)))
    found = tk.ensemble(features, LIGHT)
    assert found.place(features).equals(found.labels)


def test_one_worker_and_two_give_the_same_numbers():
    features, _ = blobs(3, (40, 40, 40))
    labels = []
    for count in (1, 2):
        with tk.workers(count):
            labels.append(tk.ensemble(features, LIGHT).labels)
    assert labels[0].equals(labels[1])


def test_a_constant_feature_is_left_out_and_named():
    features, truth = blobs(4)
    found = tk.ensemble(features.assign(listed=1), LIGHT)
    assert tk.adjusted_rand(found.labels, truth) == 1
    assert "'listed' is constant" in found.summary()


def test_any_algorithm_and_measure_can_feed_the_consensus():
    features, truth = blobs(5)
    features["kind"] = np.array(["x", "y", "z"])[truth]
    inputs = ("average:silhouette", "kmedoids:silhouette", "ward:silhouette")
    plan = tk.Plan(k=LIGHT.k, restarts=5, permutations=5, measure="gower", inputs=inputs)
    assert tk.adjusted_rand(tk.ensemble(features, plan).labels, truth) == 1


def test_equal_answers_to_a_survey_are_separate_people():
    answers = np.random.default_rng(0).integers(2, size=(200, 4))
    assert len(set(unit_codes(answers))) == 200


def test_real_clusters_are_stable_and_a_forced_split_is_not():
    z = tk.zscore(blobs(8, (50, 50, 50))[0])
    assert (tk.stability(z, 3, resamples=20).jaccard == 1).all().all()
    assert tk.stability(z, 6, resamples=20).jaccard.mean().min() < 0.75


def test_repeating_a_firm_does_not_make_its_cluster_stable():
    firms = pd.DataFrame(np.random.default_rng(9).normal(size=(60, 3)))
    firm = np.repeat(np.arange(60), 30)
    seats = firms.iloc[firm].reset_index(drop=True)
    by_firm = tk.stability(seats, 4, groups=firm, resamples=20).jaccard
    by_seat = tk.stability(seats, 4, groups=np.arange(len(seats)), resamples=20).jaccard
    assert np.allclose(by_firm, tk.stability(firms, 4, groups=np.arange(60), resamples=20).jaccard, equal_nan=True)
    assert by_firm.mean().mean() < by_seat.mean().mean() - 0.1


@parametrize_with_checks([tk.ConsensusClustering(max_k=4, restarts=2)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_an_unknown_input_is_refused():
    with pytest.raises(tk.InputError, match="Did you mean 'ward:silhouette'"):
        tk.Plan(inputs=("ward:silhoutte",))


def test_a_dozen_firms_do_not_become_a_dozen_clusters():
    firms, truth = blobs(10, (4, 4, 4))
    firm = np.repeat(np.arange(12), 7)
    found = tk.ensemble(firms.iloc[firm].reset_index(drop=True), tk.Plan(restarts=10), groups=firm)
    assert tk.adjusted_rand(found.labels, truth[firm]) == 1
    assert "k stops at 4" in found.summary()


def test_a_light_plan_estimates_its_indices_on_fewer_rows_than_a_full_one():
    table, truth = blobs(0, sizes=(4000, 3000, 1100))
    plan = tk.Plan(k=(2, 3, 4), inputs=("ward:silhouette",))
    full, light = (tk.ensemble(table, each) for each in (plan, plan.lighter(10)))
    exact, estimated = full.sweeps["ward"].scores, light.sweeps["ward"].scores
    assert "silhouette_se" not in exact
    for index in ("silhouette", "c_index"):
        assert (abs(estimated[index] - exact[index]) < 4 * estimated[f"{index}_se"]).all()
    assert tk.adjusted_rand(light.labels, truth) > 0.99
