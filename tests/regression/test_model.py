import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import toolkit as tk
from toolkit.regression.estimation import solver as newton
from toolkit.regression.families import FAMILIES

R = json.loads((Path(__file__).parents[1] / "reference" / "counts.json").read_text(encoding="utf-8"))
MODEL = "y ~ x + log(size) + sector"
BOTH = ["director", "firm"]


def rows_for(family, table):
    return table[table["y"] > 0] if family.startswith("truncated") else table


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("family", FAMILIES)
def test_agrees_with_glm_mass_and_vgam(table, family, weights):
    expected = R["weighted" if weights else "unweighted"][family]
    fit = tk.count_model(MODEL, rows_for(family, table), family=family, weights=weights)
    assert_allclose(fit.table["coef"], expected["coef"], atol=1e-5)
    assert_allclose(fit.predicted.iloc[:5], expected["predicted"], rtol=1e-5)
    assert fit.alpha == pytest.approx(expected["alpha"], rel=1e-4)
    assert fit.log_likelihood == pytest.approx(expected["log_likelihood"], abs=1e-6)
    if "se" in expected:  # R's negative binomial errors use the expected information, and ours the observed
        assert_allclose(fit.table["se"], expected["se"], rtol=1e-5)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(("cluster", "key"), [("firm", "se_firm"), (BOTH, "se_two_way"), (BOTH[::-1], "se_two_way")])
def test_clustered_errors_agree_with_sandwich(table, weights, cluster, key):
    fit = tk.count_model(MODEL, table, cluster=cluster, weights=weights)
    assert_allclose(fit.table["se"], R["weighted" if weights else "unweighted"]["poisson"][key], rtol=1e-6)


@pytest.mark.parametrize("family", ["negbin", "truncated_poisson", "truncated_negbin"])
def test_errors_of_other_families_follow_from_the_likelihood_of_statsmodels(table, family):
    from statsmodels.discrete.discrete_model import NegativeBinomialP
    from statsmodels.discrete.truncated_model import TruncatedLFNegativeBinomialP, TruncatedLFPoisson
    from statsmodels.tools.numdiff import approx_fprime, approx_hess

    data = rows_for(family, table)
    fit = tk.count_model("y ~ x + log(size)", data, family=family, cluster=BOTH, weights="w")
    peer = dict(
        zip(list(FAMILIES)[1:], [NegativeBinomialP, TruncatedLFPoisson, TruncatedLFNegativeBinomialP], strict=True)
    )
    model = peer[family](data["y"].to_numpy(), np.column_stack([np.ones(len(data)), data["x"], np.log(data["size"])]))
    at, w = np.append(fit.table["coef"], [fit.alpha] if fit.alpha else []), data["w"].to_numpy()
    bread = np.linalg.inv(approx_hess(at, lambda params: w @ model.loglikeobs(params)))
    influence = pd.DataFrame(w[:, None] * approx_fprime(at, model.loglikeobs, centered=True) @ bread, data.index)
    sums = [influence.groupby([data[name] for name in way]).sum() for way in (["director"], ["firm"], BOTH)]
    by_director, by_firm, by_both = ((each**2).sum() * len(each) / (len(each) - 1) for each in sums)
    assert_allclose(fit.table["se"], np.sqrt(by_director + by_firm - by_both)[:3], rtol=1e-4)


def test_ornstein_table(reference_data):
    folder = reference_data / "counts"
    fit = tk.count_model("interlocks ~ log(assets) + sector + nation", pd.read_csv(folder / "ornstein.csv"))
    assert_allclose(fit.table[["coef", "se"]], pd.read_csv(folder / "ornstein-poisson.csv")[["coef", "se"]], atol=1e-5)


def test_published_recreation_demand(reference_data):
    trips = pd.read_csv(reference_data / "counts" / "recreation-demand.csv")
    formula, terms = ("trips", trips.columns[2:].tolist()), ["Intercept", "quality", "costS"]
    poisson = tk.count_model(formula, trips, cluster="rownames")
    assert_allclose(poisson.table.loc[terms, "coef"], [0.26499, 0.47173, -0.04254], atol=1e-5)
    # The published sandwich has no factor n / (n - 1).
    assert_allclose(poisson.table.loc[terms, "se"] * np.sqrt(658 / 659), [0.43248, 0.04885, 0.01173], atol=1e-5)
    assert round(poisson.log_likelihood) == -1529
    dispersion = tk.count_model(formula, trips).dispersion()
    assert (round(dispersion.ratio, 3), round(dispersion.z, 1)) == (6.566, 2.4)
    negbin = tk.count_model(formula, trips, family="negbin")
    assert_allclose(negbin.table.loc[terms, "coef"], [-1.12194, 0.72200, -0.09269], atol=1e-5)
    assert round(negbin.log_likelihood, 1) == -825.6


@given(seed=st.integers(0, 10_000), family=st.sampled_from(list(FAMILIES)))
def test_weights_give_the_fit_of_repeated_rows(table, seed, family):
    data = rows_for(family, table)
    copies = np.random.default_rng(seed).integers(1, 4, len(data))
    weighted = tk.count_model(MODEL, data, family=family, weights=copies, cluster=BOTH)
    repeated = tk.count_model(MODEL, data.loc[data.index.repeat(copies)], family=family, cluster=BOTH)
    assert_allclose(weighted.table, repeated.table, rtol=1e-5, atol=1e-7)
    assert weighted.log_likelihood == pytest.approx(repeated.log_likelihood)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_shift_moves_only_the_predictions(table, family):
    data = rows_for(family, table)
    plain = tk.count_model(MODEL, data, family=family)
    shifted = tk.count_model(MODEL, data.assign(y=data["y"] + 1), family=family, shift=1)
    pd.testing.assert_frame_equal(shifted.table, plain.table)
    pd.testing.assert_series_equal(shifted.predicted, plain.predicted + 1)


@pytest.mark.parametrize(("scale", "offset"), [(1e12, 0), (1e-12, 0), (1, 1e6)])
def test_units_do_not_matter(table, scale, offset):
    fit = tk.count_model(MODEL, table.assign(x=table["x"] * scale + offset))
    assert fit.table.at["x", "coef"] * scale == pytest.approx(R["unweighted"]["poisson"]["coef"][1])


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("dummy", "missing"), [([0, 0, 0, 1, 1], ["d"]), ([1, 1, 1, 0, 0], ["Intercept", "d"])])
def test_a_dummy_on_the_lowest_counts_has_no_estimate(family, dummy, missing):
    floor = int(family.startswith("truncated"))
    fit = tk.count_model("y ~ d", pd.DataFrame({"y": np.array([1, 2, 3, 0, 0]) + floor, "d": dummy}), family=family)
    assert fit.dropped == dict.fromkeys(missing, "separated")
    assert fit.table.loc[missing].isna().all(axis=None)
    assert_allclose(fit.predicted, np.array([2, 2, 2, 0, 0]) + floor)
    assert "No estimate for" in fit.summary()


def test_separation_by_a_combination_of_terms_leaves_the_others_their_estimates(table):
    hidden = (table["y"] == 0) & (table["firm"] < 10)
    fit = tk.count_model("y ~ x + size + other", table.assign(other=table["size"] + hidden * table["w"]))
    assert fit.dropped == {"size": "separated", "other": "separated"}
    rest = tk.count_model("y ~ x + size", table[~hidden])
    assert_allclose(fit.table.loc[["Intercept", "x"]], rest.table.loc[["Intercept", "x"]], rtol=1e-6)


def test_a_term_that_varies_only_among_zeros_but_both_ways_has_an_estimate():
    fit = tk.count_model("y ~ x", pd.DataFrame({"y": [1, 2, 3, 0, 0], "x": [0, 0, 0, -1, 1]}))
    assert fit.table.at["x", "coef"] == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize("family", FAMILIES)
def test_an_outlier_whose_rate_underflows_changes_nothing(table, family):
    data = rows_for(family, table)
    outlier = data.iloc[:1].assign(x=-5000.0, y=int(family.startswith("truncated")))
    fit = tk.count_model(MODEL, pd.concat([data, outlier], ignore_index=True), family=family)
    assert_allclose(fit.table["coef"], R["unweighted"][family]["coef"], atol=1e-5)
    assert np.isfinite(fit.dispersion().p) and tk.compare(fit, np.arange(len(data) + 1) % 2)["testable"].all()


def test_constant_and_collinear_terms_are_dropped_and_named(table):
    data = table.join(pd.get_dummies(table["sector"])).assign(
        chair=0, country="SG", third=(table["x"] + 0.1) - table["x"]
    )
    fit = tk.count_model("y ~ chair + x + log(size) + b + c + a + country + third", data)
    assert fit.dropped == {"chair": "constant", "a": "collinear", "country": "constant", "third": "constant"}
    assert_allclose(fit.table["coef"].dropna(), R["unweighted"]["poisson"]["coef"], atol=1e-8)
    assert all(name in " ".join(fit.notes) for name in fit.dropped)


def test_a_negative_binomial_of_underdispersed_counts_is_the_poisson_fit(seats):
    fit, poisson = (
        tk.count_model("directorships ~ age", seats, family=family, weights="share") for family in ("negbin", "poisson")
    )
    assert fit.alpha == 0 and "this is the Poisson fit" in fit.summary()
    assert_allclose(fit.table, poisson.table, rtol=1e-6)


def test_a_truncated_negative_binomial_that_runs_off_to_the_log_series_keeps_its_slopes():
    from scipy import optimize, special, stats

    rng = np.random.default_rng(0)
    x = rng.normal(size=800)
    y = stats.logser.rvs(special.expit(0.5 * x + rng.normal(0, 1.2, 800)), random_state=rng)
    fit = tk.count_model("y ~ x", pd.DataFrame({"y": y, "x": x}), family="truncated_negbin")
    limit = optimize.minimize(lambda b: -stats.logser.logpmf(y, special.expit(b[0] + b[1] * x)).sum(), [0, 0])
    assert fit.dropped == {"Intercept": "unbounded"} and np.isnan(fit.alpha)
    assert fit.table.at["x", "coef"] == pytest.approx(limit.x[1], abs=1e-4)
    assert fit.log_likelihood == pytest.approx(-limit.fun, abs=1e-3)


def test_a_fit_that_does_not_converge_holds_no_number(table, monkeypatch):
    monkeypatch.setattr(newton, "_MOST_STEPS", 1)
    fit = tk.count_model(MODEL, table)
    assert fit.table.isna().all(axis=None) and fit.predicted.isna().all() and np.isnan(fit.log_likelihood)
    assert "did not converge" in repr(fit)
    with pytest.raises(tk.InputError, match="did not converge"):
        tk.compare(fit, table["sector"])


def test_a_term_that_rests_on_few_firms_gets_no_false_confidence(table):
    from scipy.stats import norm

    data = table.assign(one=table["firm"] == 1, six=table["firm"].between(2, 7))
    terms = tk.count_model("y ~ x + one + six", data, cluster=BOTH).table
    assert terms.loc["one", ["se", "p", "low"]].isna().all() and np.isfinite(terms.at["one", "coef"])
    assert terms.at["six", "p"] > 2 * norm.sf(abs(terms.at["six", "z"]))
    assert terms.at["six", "high"] - terms.at["six", "coef"] > 2.4 * terms.at["six", "se"]


def test_formulas_take_odd_names_and_categories(table):
    data = table.rename(columns={"x": "R+D ~ spend"}).assign(code=table["sector"].map({"a": 7, "b": 8, "c": 9}))
    fit = tk.count_model("y ~ 1 + `R+D ~ spend` + LOG( size ) + category(code)", data)
    assert fit.table.index.tolist() == ["Intercept", "R+D ~ spend", "log(size)", "code: 8", "code: 9"]
    assert_allclose(fit.table["coef"], R["unweighted"]["poisson"]["coef"], atol=1e-8)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ __import__('os')", {}, "never run as code"),
        ("y ~ sise", {}, "Did you mean 'size'"),
        ("y ~ x +", {}, "not a formula"),
        (("y", "x"), {}, "outcome, \\[terms\\]"),
        ("x ~ size", {}, "must hold counts"),
        ("y ~ gappy", {}, "missing"),
        ("y ~ typed", {}, "'n/a'"),
        ("y ~ x + y", {}, "both the outcome and a term"),
        ("y ~ x", {"family": "negbinom"}, "Did you mean 'negbin'"),
        ("y ~ x", {"family": "truncated_poisson"}, "at least 1"),
        ("y ~ x", {"shift": 1}, "smaller shift"),
        ("y ~ x", {"weights": "x"}, "above 0"),
        ("y ~ x", {"weights": [1, 2]}, "one value for each"),
        ("y ~ x", {"cluster": "zero"}, "has one value"),
        ("y ~ x", {"cluster": [*BOTH, "sector"]}, "one or two columns"),
        ("zero ~ x", {}, "nothing to fit"),
    ],
)
def test_bad_input_is_named(table, formula, options, message):
    typed = table["firm"].astype(str).mask(table.index == 3, "n/a")
    with pytest.raises(tk.InputError, match=message):
        tk.count_model(formula, table.assign(gappy=table["x"].mask(table.index == 3), typed=typed, zero=0), **options)
