"""The default mixture: its likelihood, its weights, its results and its refusals."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

import toolkit as tk


def mixed_table(seed=0, rows=300):
    rng = np.random.default_rng(seed)
    kind = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    table = pd.DataFrame(
        {
            "size": 1000 + 50 * (rng.normal(size=rows) + 5 * kind),
            "listed": np.where(rng.random(rows) < np.array([0.2, 0.5, 0.9])[kind], 1.7, -0.6),
            "age": rng.normal(size=rows) + 4 * (kind == 1),
            "sector": np.array(["bank", "mine", "shop"])[(kind + (rng.random(rows) < 0.3)) % 3],
        },
        index=[f"firm {i}" for i in range(rows)],
    )
    return table, kind


def blobs(seed=0, rows=300, gap=4.0):
    rng = np.random.default_rng(seed)
    kind = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    return rng.normal(size=(rows, 3)) + gap * np.eye(3)[kind], kind


@pytest.fixture(scope="module")
def fitted():
    table, kind = mixed_table()
    return table, kind, tk.mixture(table, range(1, 6), restarts=20)


def test_planted_clusters_are_found_and_numbered_by_size(fitted):
    table, kind, fit = fitted
    assert fit.best() == fit.best("bic") == fit.best("icl") == 3
    assert tk.adjusted_rand(fit.labels[3], kind) > 0.97
    assert fit.labels.index.equals(table.index)
    assert fit.labels[3].value_counts().index.tolist() == [1, 2, 3]


def test_scores_and_posteriors_follow_from_the_reported_parameters(fitted):
    table, _, fit = fitted
    chances = fit.probabilities(3)
    logs = np.column_stack(
        [
            np.log(fit.proportions(3)[c])
            + multivariate_normal(fit.means(3).loc[c], fit.covariances(3).loc[c]).logpdf(table[["size", "age"]])
            + sum(np.log([chances.loc[c, (name, value)] for value in table[name]]) for name in ("listed", "sector"))
            for c in (1, 2, 3)
        ]
    )
    densities = logsumexp(logs, axis=1)
    parameters = 2 + 3 * (2 + 3 + 1 + 2)
    scores = fit.scores.loc[3]
    assert scores["log_likelihood"] == pytest.approx(densities.sum(), rel=1e-11)
    assert scores["parameters"] == parameters
    assert scores["bic"] == pytest.approx(-2 * densities.sum() + parameters * np.log(300))
    assert scores["icl"] == pytest.approx(-2 * logs.max(axis=1).sum() + parameters * np.log(300))
    np.testing.assert_allclose(fit.posteriors(3), np.exp(logs - densities[:, None]), atol=1e-9)


def test_the_winner_is_a_fixed_point_of_em(fitted):
    table, _, fit = fitted
    shares = fit.posteriors(3) / fit.posteriors(3).sum()
    np.testing.assert_allclose(shares.T @ table[["size", "age"]], fit.means(3), atol=1e-5)
    np.testing.assert_allclose(
        shares[table["sector"] == "mine"].sum(), fit.probabilities(3)["sector", "mine"], atol=1e-6
    )


@pytest.mark.parametrize("covariance", ["full", "tied", "diag", "spherical"])
def test_agrees_with_scikit_learn(covariance):
    x, _ = blobs(rows=1100, gap=3.0)  # more rows than one block
    peer = GaussianMixture(3, covariance_type=covariance, tol=1e-13, reg_covar=0, max_iter=2000, random_state=0).fit(x)
    fit = tk.mixture(x, 3, restarts=10, covariance=covariance)
    assert fit.scores.loc[3, "bic"] == pytest.approx(peer.bic(x), rel=1e-10)
    np.testing.assert_allclose(fit.posteriors(), peer.predict_proba(x)[:, np.argsort(-peer.weights_)], atol=1e-4)


@given(st.integers(0, 1000))
def test_distinct_rows_with_weights_give_the_fit_of_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    x, kind = blobs(seed, rows=90, gap=6.0)
    repeats = rng.integers(1, 6, len(x))
    repeated, start = x.repeat(repeats, axis=0), kind.repeat(repeats)
    all_distinct = repeated + rng.normal(0, 1e-10, repeated.shape)
    weighted, plain = (tk.mixture(rows, start=start) for rows in (repeated, all_distinct))
    assert (len(weighted.partitions), len(plain.partitions)) == (len(x), len(repeated))
    pd.testing.assert_frame_equal(weighted.scores, plain.scores, rtol=1e-8)
    pd.testing.assert_frame_equal(weighted.labels, plain.labels)


def test_equal_groups_count_once_each():
    x, _ = blobs()
    firms = tk.mixture(x, [2, 3], restarts=5)
    seats = tk.mixture(x.repeat(7, axis=0), [2, 3], restarts=5, groups=np.arange(300).repeat(7))
    pd.testing.assert_frame_equal(firms.scores, seats.scores, rtol=1e-9)


def test_groups_that_share_a_row_are_still_separate_observations():
    x, _ = blobs(rows=60)
    x[1] = x[0]
    sizes = np.arange(60) % 4 + 1
    seats = x.repeat(sizes, axis=0)
    fit = tk.mixture(seats, 1, groups=np.arange(60).repeat(sizes))
    effective = sizes.sum() ** 2 / (sizes**2).sum()
    mean = multivariate_normal(seats.mean(axis=0), np.cov(seats.T, bias=True)).logpdf(seats).mean()
    assert fit.observations == pytest.approx(effective)
    assert fit.scores.loc[1, "bic"] == pytest.approx(-2 * effective * mean + 9 * np.log(effective))


def test_workers_row_order_and_the_other_values_of_k_change_nothing():
    x = pd.DataFrame(blobs()[0])
    with tk.workers(1):
        one = tk.mixture(x, range(2, 7), restarts=30)
    with tk.workers(2):
        two = tk.mixture(x.sample(frac=1, random_state=0), range(2, 7), restarts=30)
    pd.testing.assert_frame_equal(one.scores, two.scores, check_exact=True)
    pd.testing.assert_frame_equal(one.labels, two.labels.sort_index())
    pd.testing.assert_frame_equal(one.scores.loc[[5]], tk.mixture(x, 5, restarts=30).scores, check_exact=True)


@pytest.mark.parametrize("unit", [1e-170, 1e-3, 1e170])
def test_units_change_no_label(unit):
    x, _ = blobs()
    pd.testing.assert_frame_equal(tk.mixture(x * unit, 3, restarts=5).labels, tk.mixture(x, 3, restarts=5).labels)


def test_clusters_too_tight_for_single_precision_are_fitted():
    x, kind = blobs(gap=2e4)
    fit = tk.mixture(x, range(1, 5), restarts=6)
    assert fit.best() == 3
    np.testing.assert_allclose(fit.covariances(3).loc[1], np.cov(x[kind == 0].T, bias=True), atol=1e-5)


def test_many_separate_clusters_are_all_found():
    rng = np.random.default_rng(0)
    kind = np.arange(25).repeat(30)
    x = rng.normal(size=(750, 2)) + 12 * np.c_[kind // 5, kind % 5]
    assert tk.adjusted_rand(tk.mixture(x, 25, restarts=50).labels[25], kind) == 1


def test_new_rows_are_placed_by_column_name(fitted):
    table, _, fit = fitted
    new = table.iloc[::-7, ::-1].assign(extra=1)
    pd.testing.assert_series_equal(fit.place(new, 4), fit.labels_at(4)[new.index])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="age"), "lack column 'age'"),
        (lambda table: table.assign(sector="farm"), "'sector' holds farm"),
        (lambda table: table.assign(listed=1), "'listed' holds 1"),
        (lambda table: table.assign(age=np.nan), "'age' has missing"),
    ],
)
def test_unusable_new_rows_are_refused(fitted, change, message):
    table, _, fit = fitted
    with pytest.raises(tk.InputError, match=message):
        fit.place(change(table))


def test_a_measure_is_fitted_through_its_coordinates():
    x, _ = blobs()
    plain, whitened = (tk.mixture(x, 3, restarts=10, measure=name) for name in ("euclidean", "mahalanobis"))
    pd.testing.assert_frame_equal(plain.labels, whitened.labels)  # full covariances ignore a linear map
    assert whitened.place(x[:20]).tolist() == plain.labels[3][:20].tolist()


def test_coordinates_that_blend_in_categories_get_diagonal_covariances():
    table, _ = mixed_table(rows=120)
    fit = tk.mixture(table, [2, 3], restarts=5, measure="gower")
    assert [each.structure for each in fit.fits] == ["VVI", "VVI"]
    assert "covariances are diagonal" in fit.summary()
    pd.testing.assert_series_equal(fit.place(table, 3), fit.labels_at(3))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariance": "ful"}, "Did you mean 'full'"),
        ({"covariance": []}, "covariance is empty"),
        ({"proportions": "same"}, "proportions"),
        ({"criterion": "aic"}, "criterion"),
        ({"restarts": 0}, "restarts"),
        ({"groups": [1, 2]}, "one value for each"),
        ({"groups": [1] * 300}, "one group"),
        ({"start": [0, 1] * 150, "k": 3}, "start has 2 clusters"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(tk.InputError, match=message):
        tk.mixture(blobs()[0], **options)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame({"x": [1.0] * 5}), "Every row of the data is the same"),
        (pd.DataFrame({"x": [1.0, np.nan, 2.0]}), "missing"),
        (pd.DataFrame({"x": ["a", None, "b"]}), "'x' is missing in row 1"),
        (pd.DataFrame({"id": [f"firm {i}" for i in range(50)]}), "identifier"),
        (np.random.default_rng(0).normal(size=(2000, 400)), "GB"),
    ],
)
def test_unusable_tables_are_refused(table, message):
    with pytest.raises(tk.InputError, match=message):
        tk.mixture(table, 2)


def test_shows_itself_and_plots(fitted):
    fit = fitted[2]
    assert "BIC picks k = 3" in fit._repr_html_()
    assert fit.plot().get_ylabel() == "BIC"


def test_categories_are_equally_far_apart_when_the_clusters_are_judged():
    table = pd.DataFrame({"sector": ["bank", "mine", "shop"] * 4})
    np.testing.assert_allclose(tk.mixture(table, 1).measured().distances(), np.sqrt(2) * (1 - np.eye(3)))
