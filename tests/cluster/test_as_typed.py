"""Labels, groups and settings in the forms in which people have them to hand."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_score

import toolkit as tk
from toolkit.cluster.checks.stability import Stability

LIGHT = tk.Plan(k=(2, 3, 4), restarts=3, permutations=3, consensus_k=(2, 3, 4))
TRUTH = np.repeat([1, 2, 3], [30, 20, 14])


@pytest.fixture
def blobs():
    centres = np.array([[0, 0, 0], [7, 7, 0], [0, 7, 7]])
    return pd.DataFrame(centres[TRUTH - 1] + np.random.default_rng(0).normal(size=(64, 3)), columns=list("abc"))


@pytest.fixture
def resorted(blobs):
    """A table that was sorted after it was read, so that its index is out of order."""
    table = blobs.assign(label=TRUTH, firm=np.arange(64) // 2).sort_values("c")
    return table[list("abc")].to_numpy(), table["label"], table["firm"]


def test_an_array_takes_a_sorted_series_by_position(resorted):
    values, labels, _ = resorted
    assert tk.silhouette(values, labels) == pytest.approx(silhouette_score(values, labels))
    assert tk.adjusted_rand(labels.to_numpy(), labels) == adjusted_rand_score(labels.to_numpy(), labels) == 1
    assert tk.anmi([labels.to_numpy()], labels) == pytest.approx(1)
    assert tk.match_counts((labels == 1).to_numpy(), labels == 1) == (30, 0, 0, 34)
    assert np.allclose(tk.profiles(values, labels).typical, pd.DataFrame(values).groupby(labels.to_numpy()).median())


@pytest.mark.parametrize(
    "figures",
    [
        lambda x, groups: tk.mixture(x, start=groups % 2).scores,
        lambda x, groups: tk.stability(x, 5, groups=groups, resamples=3).jaccard,
        lambda x, groups: tk.noise_bands(x, LIGHT, groups=groups, shuffles=1).curves,
        lambda x, groups: pd.Series(tk.tendency(x, groups=groups).null_hopkins),
    ],
)
def test_an_array_takes_sorted_groups_by_position(resorted, figures):
    values, _, firms = resorted
    assert figures(values, firms).equals(figures(values, firms.to_numpy()))


def test_the_labels_of_a_sweep_over_one_k_serve_as_labels(blobs):
    labels = tk.ward(blobs, k=np.array(3)).labels
    assert tk.silhouette(blobs, labels) == pytest.approx(silhouette_score(blobs, TRUTH))
    assert tk.adjusted_rand(labels, TRUTH) == tk.adjusted_rand(TRUTH, labels) == 1


def test_inputs_to_a_consensus_may_share_a_name(blobs):
    sweep = tk.ward(blobs, k=[3, 4])
    inputs = [sweep.labels_at(3), sweep.labels_at(4), sweep.labels_at(3)]
    assert tk.consensus(pd.concat(inputs, axis=1), k=3).labels.tolist() == TRUTH.tolist()
    assert tk.consensus(pd.concat({"ward": sweep.labels}, axis=1), k=3).agreement().shape == (3, 3)
    assert tk.consensus({"consensus": TRUTH, "coarse": TRUTH > 1}, k=3).agreement().shape == (3, 3)


@pytest.mark.parametrize("fit", [tk.ward, tk.mixture])
def test_new_rows_without_names_are_placed_by_position(blobs, fit):
    numbered = blobs.set_axis([2, 0, 1], axis=1)
    assert fit(numbered, 3).place(numbered.to_numpy(), 3).tolist() == TRUTH.tolist()
    assert fit(numbered, 3).place(numbered.sort_index(axis=1), 3).tolist() == TRUTH.tolist()
    assert fit(blobs, 3).place(pd.DataFrame(blobs.to_numpy()), 3).tolist() == TRUTH.tolist()


def test_a_plan_takes_k_as_every_function_does():
    plan = tk.Plan(k=np.int64(3), consensus_k=range(4, 1, -1), inputs="ward:silhouette")
    assert (plan.k, plan.consensus_k, plan.inputs) == ((3,), (2, 3, 4), ("ward:silhouette",))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: tk.Plan(consensus_method="mlca"), "Did you mean 'mcla'"),
        (lambda x: tk.ensemble(x, range(2, 5)), "must be a tk.Plan"),
        (lambda x: tk.ensemble(x, LIGHT).recombined(inputs=["average:silhouette"]), "did not run average"),
        (lambda x: tk.ensemble(x, LIGHT).recombined(k=9), "leaves the sweeps as they are"),
        (lambda x: tk.stability(x, 3, starts=0), "starts must be"),
        (lambda x: tk.noise_bands(tk.distance(x), tk.Plan(measure=tk.measure("precomputed"))), "no columns to draw"),
        (lambda x: tk.ward(x, 3, measure=tk.distance(x)), "measure must be one value"),
        (lambda x: tk.mixture(x, 3, groups="a"), r"such as table\['a'\]"),
        (lambda x: tk.nmi([], []), "empty"),
        (lambda x: tk.profiles(x * 0, TRUTH), "No column varies"),
        (lambda x: tk.profiles(x, TRUTH, raw=x[["a"]]), "a column for each of the 3 features"),
    ],
)
def test_a_slip_is_named(blobs, call, message):
    with pytest.raises(tk.InputError, match=message):
        call(blobs)


def test_stability_on_a_distance_matrix_in_any_order(blobs):
    matrix = tk.distance(blobs).iloc[:, ::-1]
    found = tk.stability(matrix, 3, method="average", measure=tk.measure("precomputed"), resamples=3)
    assert (found.jaccard == 1).all().all()


def test_stability_speaks_only_of_resamples_that_were_clustered():
    some = Stability(pd.DataFrame({1: [0.9, np.nan, 1.0], 2: np.nan}), ())
    assert some.verdict().startswith("Every cluster that was drawn is stable: over 2 bootstrap resamples")
    assert some.overview()["verdict"].tolist() == ["stable", "not judged"]
    assert Stability(some.jaccard * np.nan, ()).verdict() == "Stability cannot be judged."


def test_profiles_do_not_depend_on_how_the_table_is_held(blobs):
    expected = blobs.groupby(TRUTH).median()
    for described in (
        tk.profiles(blobs.astype(object), TRUTH),
        tk.profiles(blobs, pd.Categorical(TRUTH, categories=range(6))),
        tk.profiles(blobs, TRUTH, raw=blobs.sort_values("a")),
        tk.profiles(blobs.set_axis(["firm_age", "firm age", "c"], axis=1), TRUTH),
    ):
        assert np.allclose(described.typical, expected)
        assert described.overview()["rows"].tolist() == [30, 20, 14]
    assert "high column 2" in tk.profiles(blobs.to_numpy(), TRUTH).names[3]


def test_a_tied_cut_is_not_said_to_have_no_tie():
    summary = tk.ward([0, 1, 10, 11], k=3).summary()
    assert "merges of equal height" in summary
    assert "No merge was tied" not in summary
