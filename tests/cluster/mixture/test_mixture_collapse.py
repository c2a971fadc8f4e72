"""Data on which a Gaussian likelihood is unbounded, or is highest by accident."""

import numpy as np
import pandas as pd
import pytest

import toolkit as tk


def kinds(fit):
    return [column.distribution for column in fit.columns]


@pytest.mark.parametrize("seed", range(3))
def test_a_normal_and_a_coin_are_one_cluster(seed):
    rng = np.random.default_rng(seed)
    table = tk.zscore(np.c_[rng.normal(size=200), rng.random(200) < 0.5])
    fit = tk.mixture(table, range(1, 6))
    assert kinds(fit) == ["gaussian", "bernoulli"]
    assert fit.best() == 1


def test_ten_rows_stop_at_nine_and_say_which_k_have_no_fit():
    fit = tk.mixture(np.random.default_rng(0).normal(size=(10, 2)) + [[0], [8]] * 5, restarts=20)
    assert fit.scores.index.tolist() == list(range(2, 10))
    assert "k stops at 9" in fit.summary()
    assert "No sound fit" in fit.summary()
    assert fit.scores.loc[4:, ["log_likelihood", "bic", "icl"]].isna().all(axis=None)
    assert (fit.scores.loc[4:, "collapsed"] == 20).all()
    assert fit.labels.columns.tolist() == [2]
    with pytest.raises(tk.InputError, match="k = 4 has no sound fit"):
        fit.labels_at(4)


def test_with_no_sound_fit_at_all_the_reason_and_a_working_remedy_are_given():
    wide = np.random.default_rng(0).normal(size=(12, 20))
    fit = tk.mixture(wide, [2, 3], restarts=5)
    assert fit.labels.shape == (12, 0)
    assert "needs 21 distinct rows" in repr(fit)
    with pytest.raises(tk.InputError, match="tied_diagonal"):
        fit.best()
    assert tk.mixture(wide, [2, 3], restarts=5, covariance="tied_diagonal").scores["bic"].notna().all()


def test_an_outlier_that_defeats_every_start_is_named():
    x = np.random.default_rng(0).normal(size=(200, 2))
    x[17] = 1e4, -1e4
    assert "Row 17 lies far from the rest" in tk.mixture(x, [1, 2], restarts=10).summary()


def test_constant_and_redundant_columns_are_left_out_and_named():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 2)) + 5 * rng.integers(2, size=(200, 1)), columns=["a", "b"])
    padded = tk.mixture(table.assign(one=1.0, name="x", both=table["a"] - 2 * table["b"]), [1, 2], restarts=5)
    pd.testing.assert_frame_equal(padded.scores, tk.mixture(table, [1, 2], restarts=5).scores)
    assert "constant: 'one' and 'name'" in padded.summary()
    assert "earlier columns: 'both'" in padded.summary()


def test_only_two_valued_columns_make_a_latent_class_model():
    rng = np.random.default_rng(0)
    kind = rng.integers(2, size=400)
    x = rng.random((400, 8)) < np.where(kind, 0.85, 0.2)[:, None]
    fit = tk.mixture(x, range(1, 5), restarts=10)
    p = x.mean(axis=0)
    assert fit.scores.loc[1, "log_likelihood"] == pytest.approx(400 * np.sum(p * np.log(p) + (1 - p) * np.log(1 - p)))
    assert fit.scores["parameters"].tolist() == [8, 17, 26, 35]
    assert fit.best() == 2
    assert tk.adjusted_rand(fit.labels[2], kind) > 0.85
    assert fit.means().shape == (2, 0)


def test_a_spike_that_is_not_singular_collapses():
    rng = np.random.default_rng(0)
    spike = rng.choice([0.43, 0.44], 150)
    x = np.c_[rng.normal(size=500), np.r_[spike, rng.normal(0.4, 0.15, 350).round(1)]]
    fit = tk.mixture(x, start=np.arange(500) < 150, coarse="gaussian")
    assert fit.scores.loc[2, "collapsed"] == 1
    x[:150, 1] += rng.normal(0, 1e-4, 150)  # as narrow, but no longer by rounding
    x[150:, 1] += rng.normal(0, 0.02, 350)
    assert tk.mixture(x, start=np.arange(500) < 150).scores.loc[2, "collapsed"] == 0


@pytest.mark.parametrize(
    ("rows", "spread", "collapsed"),
    [(8, (1, 0.005), 1), (8, (1, 1), 0), (8, (0.005, 0.005), 0), (40, (1, 0.005), 0), (4, (0.005, 0.005), 1)],
)
def test_only_a_small_component_that_is_flat_or_a_point_collapses(rows, spread, collapsed):
    rng = np.random.default_rng(0)
    x = np.r_[rng.normal(size=(300, 2)), 10 + rng.normal(size=(rows, 2)) * spread]
    assert tk.mixture(x, start=np.arange(len(x)) < 300).scores.loc[2, "collapsed"] == collapsed


def test_rating_scales_are_fitted_as_categories():
    rng = np.random.default_rng(0)
    kind = rng.integers(2, size=400)
    ratings = np.clip(np.round(rng.normal(np.where(kind, 4.2, 1.8)[:, None], 0.8, (400, 5))), 1, 5)
    fit = tk.mixture(ratings, range(1, 5), restarts=10)
    assert kinds(fit) == ["classes"] * 5
    assert fit.best() == 2
    assert tk.adjusted_rand(fit.labels[2], kind) > 0.95
    assert kinds(tk.mixture(ratings, 1, coarse="gaussian")) == ["gaussian"] * 5


def test_a_column_that_is_zero_throughout_one_cluster_is_cut_into_classes():
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=500)
    table = pd.DataFrame({"x": rng.normal(6 * kind), "spent": rng.lognormal(size=500) * (kind > 0)})
    fit = tk.mixture(table, range(2, 6), restarts=10)
    assert kinds(fit) == ["gaussian", "classes"]
    assert fit.probabilities()["spent"].columns[0] == 0
    assert fit.best() == 3
    assert tk.adjusted_rand(fit.labels[3], kind) > 0.97
    pd.testing.assert_series_equal(fit.place(table), fit.labels_at(3))


def test_a_health_survey_of_counts_and_dummies_has_sound_fits():
    from statsmodels.datasets import randhie

    fit = tk.mixture(randhie.load_pandas().data, [2, 3], restarts=10)
    assert fit.scores["bic"].notna().all()


def test_taiwan_has_one_answer_at_any_effort_and_no_spike(reference_data):
    folder = reference_data / "taiwan-2023"
    seats = pd.read_csv(folder / "seats.csv").merge(pd.read_csv(folder / "firms.csv"), on="firm_id")
    features = ["firm_age", "independent_share", "large_holder_pct", "state_director", "chair_is_gm", "main_board"]
    z = tk.zscore(seats[features].assign(size=np.log(seats["paid_in_capital_twd"])).dropna())
    few, many = (
        tk.mixture(z, range(2, 7), restarts=restarts, groups=seats["firm_id"], seed=seed)
        for seed, restarts in enumerate((100, 500))
    )
    assert few.best() == many.best() == 4
    pd.testing.assert_series_equal(few.labels[4], many.labels[4])
    for cluster in range(1, 5):
        precision = np.linalg.inv(many.covariances().loc[cluster])
        assert 1 / precision[1, 1] > 0.1  # of independent_share, whose variance over all seats is 1
