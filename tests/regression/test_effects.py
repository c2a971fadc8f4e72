import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import toolkit as tk
from toolkit.regression.covariance import Grouping
from toolkit.regression.families import FAMILIES

FIXEST = json.loads((Path(__file__).parents[1] / "reference" / "effects.json").read_text(encoding="utf-8"))
BOTH = ["director", "firm"]


@pytest.fixture(scope="module")
def synthetic(table):
    row = np.arange(len(table))
    return table.assign(year=row % 7, team=row // 3 % 23)


@pytest.fixture(scope="module")
def norway(reference_data):
    spells = pd.read_csv(reference_data / "norway" / "appointments.csv").fillna({"end": "9999"})
    rows = spells.set_axis([*BOTH, *spells.columns[2:]], axis=1).merge(
        pd.Series(range(2002, 2012), name="year"), "cross"
    )
    day = rows["year"].map("{}-08-01".format)
    rows = rows[(rows["start"] <= day) & (day <= rows["end"])]
    y, board = rows.groupby(["director", "year"])["firm"].transform("size"), rows.groupby(["firm", "year"])["female"]
    return rows.assign(y=y, others=y - 1, w=1 / y, size=board.transform("size"), women=board.transform("mean"))


def random_panel(seed, rows=150, rate=1.0):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {name: rng.integers(levels, size=rows) for name, levels in {"director": 40, "firm": 14, "year": 3}.items()}
    )
    data = data.assign(x=rng.normal(size=rows), d=rng.integers(2, size=rows), w=rng.uniform(0.5, 2, rows))
    return data.assign(y=rng.poisson(rate * np.exp(0.3 * data["x"] + rng.normal(size=14)[data["firm"]])))


@pytest.mark.parametrize("case", FIXEST, ids=lambda case: case["formula"])
def test_agrees_with_fixest(request, case):
    data, weights = request.getfixturevalue(case["data"]), next(iter(case["weights"]), None)
    fit = tk.count_model(case["formula"], data, cluster=case["cluster"], weights=weights)
    covariance = np.reshape(case["covariance"], fit.covariance.shape)
    assert fit.counts["rows"] == case["rows"]
    assert_allclose(fit.table["coef"], case["coef"], atol=1e-8)
    assert_allclose(fit.table["se"], np.sqrt(np.diag(covariance)), rtol=1e-6)
    if np.linalg.eigvalsh(covariance).min() > 0:
        assert_allclose(fit.covariance, covariance, rtol=1e-4)
    assert fit.log_likelihood == pytest.approx(case["log_likelihood"])
    assert fit.pseudo_r2 == pytest.approx(1 - case["log_likelihood"] / case["null"])


@given(
    seed=st.integers(0, 10_000),
    effects=st.sampled_from([["firm"], ["year"], ["firm", "year"], ["director", "firm"], [*BOTH, "year"]]),
    rate=st.sampled_from([0.3, 3.0]),
)
def test_absorbing_an_effect_is_entering_its_dummies(seed, effects, rate):
    data, options = random_panel(seed, rate=rate), {"weights": "w", "cluster": BOTH, "firm": "firm"}
    terms = "y ~ x * d + offset(log(w))"
    absorbed = tk.count_model(f"{terms} | {' + '.join(effects)}", data, **options)
    dummies = tk.count_model(" + ".join([terms, *(f"category({name})" for name in effects)]), data, **options)
    assert absorbed.converged and absorbed.separated.equals(dummies.separated)
    assert_allclose(absorbed.table["coef"], dummies.table["coef"][absorbed.table.index], atol=1e-6)
    assert_allclose(absorbed.predicted, dummies.predicted, atol=1e-6)
    other = data.assign(x=data["x"] + 1, firm=data["firm"].to_numpy()[::-1])
    assert_allclose(absorbed.predict(other), dummies.predict(other), rtol=1e-5, atol=1e-6)
    labels = (data["firm"] + data["year"]) % 3
    gaps = [tk.compare(fit, labels)[["gap", "se", "p"]] for fit in (absorbed, dummies)]
    assert_allclose(*gaps, atol=1e-6)


@pytest.mark.parametrize("effects", [["year"], ["year", "sector"]])
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_absorbs_effects_with_few_levels(synthetic, family, effects):
    data = synthetic[synthetic["y"] > 0] if family.startswith("truncated") else synthetic
    absorbed = tk.count_model(f"y ~ x | {' + '.join(effects)}", data, family=family)
    dummies = tk.count_model(("y", ["x", *(f"category({name})" for name in effects)]), data, family=family)
    assert absorbed.table.index.tolist() == ["x"] and absorbed.alpha == pytest.approx(dummies.alpha)
    assert_allclose(absorbed.table, dummies.table.loc[["x"]], rtol=1e-6)
    assert_allclose(absorbed.predict(data), dummies.predicted, rtol=1e-6)
    assert_allclose(absorbed.marginal_effects().table, dummies.marginal_effects().table.loc[["x"]], rtol=1e-5)
    columns, firms = np.eye(3)[data["firm"] % 3], Grouping(pd.factorize(data["firm"])[0])
    for name, argument in {"unexplained": columns, "influence": columns, "leverage": firms}.items():
        assert_allclose(*(getattr(fit.solution(), name)(argument) for fit in (absorbed, dummies)), atol=1e-6)


@pytest.mark.parametrize("effects", [["year"], ["year", "category(firm > 190)"]])
def test_effects_follow_a_truncated_negative_binomial_to_the_log_series(norway, effects):
    options = {"family": "truncated_negbin", "weights": "w"}
    absorbed = tk.count_model(f"y ~ female | {' + '.join(effects)}", norway, **options)
    dummies = tk.count_model(("y", ["female", "category(year)", *effects[1:]]), norway, **options)
    assert dummies.dropped == {"Intercept": "unbounded"} and absorbed.dropped == {}
    assert_allclose(absorbed.predicted, dummies.predicted, rtol=1e-6)


def test_other_families_refuse_effects_with_few_rows_in_a_level(synthetic):
    with pytest.raises(tk.InputError, match="Use the Poisson family"):
        tk.count_model("y ~ x | director", synthetic, family="negbin")


@pytest.mark.parametrize("absorb", [True, False])
@pytest.mark.parametrize("number", range(1, 19))
def test_the_separated_rows_of_ppmlhdfe_are_found(reference_data, number, absorb):
    data = pd.read_csv(reference_data / "separation" / f"{number:02}.csv").assign(one=1)
    terms, effects = (data.filter(regex=rf"^{start}\d").columns.tolist() for start in ("x", "id"))
    formula = " + ".join(["y ~ 1", *terms])
    formula += f" | {' + '.join(effects) or 'one'}" if absorb else "".join(f" + category({name})" for name in effects)
    fit = tk.count_model(formula, data.assign(y=np.ceil(data["y"])))
    assert fit.converged and fit.separated.tolist() == data["separated"].astype(bool).tolist()
    assert (fit.predict(data)[fit.separated] == 0).all()


def test_rows_that_say_nothing_are_counted_and_change_no_error(synthetic):
    lone = synthetic.head(3).assign(firm=[900, 901, 901], director=[900, 901, 902], y=[4, 0, 0])
    fits = [
        tk.count_model("y ~ x | firm", data, cluster=BOTH)
        for data in (synthetic, pd.concat([synthetic, lone], ignore_index=True))
    ]
    assert_allclose(fits[0].table, fits[1].table, rtol=1e-7)
    assert fits[0].counts == fits[1].counts and fits[1].predicted.iloc[-3:].tolist() == pytest.approx([4, 0, 0])
    assert fits[1].singletons.iloc[-3:].tolist() == [True, False, False] and fits[1].separated.iloc[-2:].all()
    assert "Left out as singletons" in fits[1].summary() and "Left out as separated" in fits[1].summary()


def test_terms_that_the_effects_hold_are_dropped_and_named(synthetic):
    data = synthetic.assign(born=synthetic["director"] * 0.37, age=lambda rows: rows["year"] - rows["born"])
    fit = tk.count_model("y ~ born + age + x + I(2 * x) | director + year", data)
    assert fit.dropped == {"born": "absorbed", "age": "absorbed", "I(2 * x)": "collinear"}
    assert_allclose(fit.table.loc[["x"]], tk.count_model("y ~ x | director + year", data).table, rtol=1e-6)


def test_a_long_chain_of_firms_is_solved_as_exactly_as_dummies():
    rng = np.random.default_rng(0)
    director = np.repeat(np.arange(200), 6)
    data = pd.DataFrame({"director": director, "firm": director + np.arange(1200) % 2, "x": rng.normal(size=1200)})
    data["y"] = 1 + rng.poisson(np.exp(0.5 * data["x"]))
    dummies = tk.count_model("y ~ x + category(director) + category(firm)", data)
    assert_allclose(tk.count_model("y ~ x | director + firm", data).table, dummies.table.loc[["x"]], rtol=1e-6)


def test_a_refit_is_the_fit_of_the_changed_table(seats):
    data = seats.assign(year=np.arange(len(seats)) % 3)
    formula = "directorships ~ age * gti + country + offset(log(firm_age)) | family_firm:year"
    solution = tk.count_model(formula, data).solution()
    moved = solution.firm_variables(pd.factorize(data["firm_id"])[0])
    donors, columns = np.random.default_rng(0).permutation(len(data)), ["gti", "country", "firm_age", "family_firm"]
    table = data.assign(**{name: data[name].to_numpy()[donors] for name in columns})
    expected = tk.count_model(formula.replace("~", "~ tenure +"), table)
    refit = solution.refit(moved=moved, donors=donors, extra=data[["tenure"]].to_numpy(), start=solution.without(moved))
    assert_allclose(refit.mean, expected.predicted, rtol=1e-6)
    assert_allclose(refit.extra_coefficients()[0], expected.table["coef"][["tenure"]], rtol=1e-6)
    assert_allclose(refit.coefficients(["age:gti"])[0], expected.table["coef"][["age:gti"]], rtol=1e-6)
    assert_allclose(np.exp(sum(solution.linear_parts().values())), solution.mean)
    early = (data["year"] < 2).to_numpy()
    assert_allclose(solution.among(early).mean, tk.count_model(formula, data[early]).predicted, rtol=1e-6)
