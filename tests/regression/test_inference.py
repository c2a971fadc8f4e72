import io

import numpy as np
import pandas as pd
import pytest
from legibility import NAMES, assert_legible
from numpy.testing import assert_allclose

import toolkit as tk
from toolkit.regression.families import FAMILIES
from toolkit.study import storage

BOTH = ["director", "firm"]


def rows_for(family, table):
    return table[table["y"] > 0] if family.startswith("truncated") else table


@pytest.fixture(scope="module")
def fits(table):
    import statsmodels.formula.api as smf

    peer = smf.poisson("y ~ sector + x + w + x:w", table).fit(disp=False)
    return tk.count_model("y ~ sector + x * w", table), peer


def test_covariance_and_pseudo_r2_agree_with_statsmodels(fits):
    fit, peer = fits
    assert_allclose(fit.covariance, peer.cov_params(), rtol=1e-5)
    assert fit.covariance.columns.equals(fit.table.index) and fit.pseudo_r2 == pytest.approx(peer.prsquared)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("x = w", "x = w"),
        ("x:w", "x:w = 0"),
        ("x + 2 * x:w == 0.5", "x + 2 * x:w = 0.5"),
        ("`sector: b` - sector: c / 2 = -0.1", "sector[T.b] - 0.5 * sector[T.c] = -0.1"),
        ("sector", "sector[T.b] = 0, sector[T.c] = 0"),
        (["w", "x:w", "w = x:w"], "w = 0, x:w = 0"),
    ],
)
def test_wald_tests_agree_with_statsmodels(fits, ours, theirs):
    found, expected = fits[0].test(ours), fits[1].wald_test(theirs, scalar=True)
    assert (found.statistic, found.p) == pytest.approx((expected.statistic, expected.pvalue), rel=1e-4)


def test_a_test_of_one_term_is_its_row_of_the_table(table):
    data = table.assign(six=table["firm"].between(2, 7), one=table["firm"] == 1, twice=2 * table["x"])
    fit = tk.count_model("y ~ x + six + one + twice | sector", data, cluster=BOTH)
    assert [fit.test(term).p for term in ("x", "six")] == pytest.approx(fit.table["p"][:2].tolist())
    assert np.isnan(fit.test(["x", "one"]).p) and "cannot be tested" in fit.test("one").summary()
    messages = {"twice": "no estimate to test", "x = sux": "Did you mean 'six'", "x * six = 1": "not a linear"}
    for hypothesis, message in (*messages.items(), (["x = 1", "x = 2"], "contradict")):
        with pytest.raises(tk.InputError, match=message):
            fit.test(hypothesis)


def test_a_negative_two_way_variance_gives_way_to_the_larger_one_way():
    seen = set()
    terms = [f"x{j}" for j in range(5)]
    for seed in range(25):
        rng = np.random.default_rng(seed)
        data = pd.DataFrame(rng.normal(size=(80, 5)), columns=terms)
        data = data.assign(a=np.arange(80) // 10, b=np.arange(80) % 10, y=rng.poisson(2, 80), cell=range(80))
        order = ["a", "b"] if seed % 2 else ["b", "a"]
        fit = tk.count_model(("y", terms), data, cluster=order)
        by_a, by_b, by_cell = (
            tk.count_model(("y", terms), data, cluster=way).table["se"] for way in ("a", "b", "cell")
        )
        assert np.linalg.eigvalsh(fit.covariance.fillna(0)).min() > -1e-12
        assert_allclose(np.diag(fit.covariance), fit.table["se"] ** 2)
        for term in fit.table.index[by_a**2 + by_b**2 < by_cell**2]:
            assert fit.table.at[term, "se"] == pytest.approx(max(by_a[term], by_b[term]))
            assert fit.test(term).p == pytest.approx(fit.table.at[term, "p"])
            assert term in fit.notes[-1] and "the larger one-way error" in fit.notes[-1]
            seen.add(order.index("a" if by_a[term] > by_b[term] else "b"))
    assert seen == {0, 1}


@pytest.mark.parametrize("family", FAMILIES)
def test_predictions_of_the_same_rows_in_any_order_are_the_fitted_values(table, family):
    data = rows_for(family, table).assign(y=lambda rows: rows["y"] + 1)
    fit = tk.count_model("y ~ x * sector + offset(log(size)) | w:sector", data, family=family, shift=1)
    some = data.drop(columns="y").sample(5, random_state=0)
    pd.testing.assert_series_equal(fit.predict(some), fit.predicted[some.index])


def test_new_rows_are_predicted_as_statsmodels_does(table, fits):
    new = pd.DataFrame({"x": [-3.0, 2], "w": [10, 0], "sector": pd.Categorical(["c", "a"], ["c", "b", "a"])}, [7, 9])
    assert_allclose(fits[0].predict(new), fits[1].predict(new.astype({"sector": object})), rtol=1e-6)


@pytest.mark.parametrize(
    ("terms", "change", "message"),
    [
        ("sector", {"sector": "z"}, "'sector' is 'z' in row 0, which the fit never saw"),
        ("x | firm", {"firm": 999}, "'firm' is 999 in row 0, which the fit never saw"),
        ("x | firm:size", {"firm": 1}, "never saw the combination"),
        ("x", {"x": np.nan}, "missing"),
        ("winsor(x, 0.05)", {}, "depends on the other rows"),
    ],
)
def test_a_row_that_cannot_be_predicted_is_named(table, terms, change, message):
    with pytest.raises(tk.InputError, match=message):
        tk.count_model(f"y ~ {terms}", table).predict(table.head(1).assign(**change))


def test_a_prediction_that_the_fit_does_not_determine_is_missing(table):
    data = table.assign(chair=0, twice=2 * table["x"], half=table["firm"] % 2, team=table["firm"] % 4)
    fit, row = tk.count_model("y ~ x + twice + chair | half + team", data), data.head(1)
    changes = [{"x": 1, "twice": 2}, {"twice": 99}, {"chair": 1}, {"half": 1 - row["half"]}]
    assert [fit.predict(row.assign(**change)).isna().item() for change in changes] == [False, True, True, True]


@pytest.mark.parametrize("family", ["poisson", "negbin"])
def test_marginal_effects_agree_with_statsmodels(table, family):
    import statsmodels.formula.api as smf

    data = table.assign(big=(table["w"] > 1).astype(int))
    model = smf.poisson if family == "poisson" else smf.negativebinomial
    peer = model("y ~ x + size + big", data).fit(disp=False, method="newton").get_margeff(dummy=family == "poisson")
    found = tk.count_model("y ~ x + size + big", data, family=family).marginal_effects().table
    compared = 3 if family == "poisson" else 2
    assert_allclose(found[["effect", "se"]][:compared], np.c_[peer.margeff, peer.margeff_se][:compared], rtol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_marginal_effect_runs_through_every_term_that_holds_the_variable(table, family):
    data = rows_for(family, table)
    fit = tk.count_model("y ~ x * sector + square(x) + size + log(size)", data, family=family, weights="w")

    def change(name, high, low):
        return np.average(
            fit.predict(data.assign(**{name: high})) - fit.predict(data.assign(**{name: low})), 0, data["w"]
        )

    expected = {name: change(name, data[name] + 1e-5, data[name] - 1e-5) / 2e-5 for name in ("x", "size")}
    expected |= {f"sector: {name}": change("sector", name, "a") for name in "bc"}
    assert fit.marginal_effects().table["effect"].to_dict() == pytest.approx(expected, rel=1e-5)


def test_a_variable_that_the_effects_absorb_has_no_marginal_effect(table):
    effects = tk.count_model("y ~ x * size | firm", table).marginal_effects().table["effect"]
    assert effects.isna().to_dict() == {"x": False, "size": True}


def test_a_square_root_has_no_derivative_at_zero(table):
    effects = tk.count_model("y ~ x + a + sqrt(a)", table.assign(a=table["firm"] % 5)).marginal_effects().table
    assert effects["effect"].isna().to_dict() == {"x": False, "a": True}


def test_a_rare_trait_of_random_directors_raises_no_extra_alarms(seats):
    from scipy.stats import binomtest

    rng, person = np.random.default_rng(0), pd.factorize(seats["director_id"])[0]
    data, rows = seats[["directorships", "director_id", "firm_id"]], []
    for _ in range(60):
        traits = {f"t{j}": (rng.random(person.max() + 1) < 0.03)[person] for j in range(5)}
        fit = tk.count_model(("directorships", list(traits)), data.assign(**traits), cluster=["director_id", "firm_id"])
        rows.append(fit.table.iloc[1:])
    found = pd.concat(rows)
    assert fit.test("t0").p == pytest.approx(fit.table.at["t0", "p"])
    assert (found["z"].abs() > 1.96).mean() > 0.1
    assert binomtest((found["p"] < 0.05).sum(), len(found), 0.05, "greater").pvalue > 0.01


def test_a_stored_fit_answers_as_the_fresh_one_does(table):
    fit, file = tk.count_model("y ~ x * sector + square(x) | firm + w", table, cluster=BOTH), io.BytesIO()
    storage.dump(fit, file)
    file.seek(0)
    stored = storage.load(file)
    pd.testing.assert_series_equal(stored.predict(table), fit.predicted)
    assert stored.test("x").p == pytest.approx(fit.table.at["x", "p"]) and stored.counts == fit.counts


@pytest.mark.parametrize("name", ["long", "chinese"])
def test_plots_can_be_read(table, name):
    labels = {column: NAMES[name].format(j) for j, column in enumerate(["y", "x", "w", "sector"])}
    fit = tk.count_model("y ~ x * w + sector + one", table.assign(one=1), labels=labels)
    for result in (fit, fit.marginal_effects(), fit.test(["x = w", "sector"]), fit.dispersion(), fit.frequencies()):
        assert_legible(result.plot().figure)
