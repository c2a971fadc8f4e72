import numpy as np
import pandas as pd
import pytest
from legibility import NAMES, assert_legible
from numpy.testing import assert_allclose

import toolkit as tk
from toolkit.regression.families import FAMILIES
from toolkit.regression.gaps.decomposition import PARTS

BOTH = ["director_id", "firm_id"]
OWN, FIRM = "age + partner + civil_servant", "gti + log(market_value) + family_firm + country"


def decomposed(seats, own=OWN, firm=FIRM, labels=None, **options):
    fits = [
        tk.count_model(f"directorships ~ {terms}", seats, cluster=BOTH, **options) for terms in (own, f"{own} + {firm}")
    ]
    return tk.decompose(*fits, seats["type"] if labels is None else labels), *fits


@pytest.mark.parametrize("weights", [None, "share"])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_parts_are_differences_of_means_and_add_up(seats, family, weights):
    result, partial, full = decomposed(seats, family=family, weights=weights)
    w = seats[weights] if weights else pd.Series(1.0, seats.index)
    actual, own, both = (
        (w * each).groupby(seats["type"]).sum() / w.groupby(seats["type"]).sum()
        for each in (seats["directorships"], partial.predicted, full.predicted)
    )
    market = np.average(seats["directorships"], weights=w)
    assert_allclose(result.table[list(PARTS)].T, [actual - market, own - market, both - own, actual - both], atol=1e-10)
    assert_allclose(result.terms.sum(axis=1), result.table["firms"], atol=1e-12)
    assert result.terms.columns.tolist() == ["gti", "log(market_value)", "family_firm", "country"]
    assert result.table.notna().all(axis=None) and result.terms_low.lt(result.terms).all(axis=None)


@pytest.mark.parametrize("extra", ["age:gti", "I(gti - 9 * family_firm)"])
def test_the_order_and_the_units_of_terms_do_not_matter(seats, extra):
    terms = [*FIRM.split(" + "), extra]
    first = decomposed(seats, firm=" + ".join(terms))[0]
    second = decomposed(
        seats.assign(market_value=seats["market_value"] * 100, age=seats["age"] * 12), firm=" + ".join(terms[::-1])
    )[0]
    pd.testing.assert_frame_equal(first.table, second.table, atol=1e-7)
    for table in ("terms", "terms_low"):
        pd.testing.assert_frame_equal(getattr(first, table), getattr(second, table), check_like=True, atol=1e-7)
    assert first.terms.shape[1] == (5 if extra == "age:gti" else 3)


def test_small_effects_split_as_in_a_linear_model():
    """Gelbach's split: each term's coefficient times the cluster's mean of what the partial model leaves of it."""
    rng = np.random.default_rng(0)
    firm = np.arange(300).repeat(5)
    data = pd.DataFrame(rng.normal(size=(300, 2))[firm], columns=["a", "b"]).assign(
        firm_id=firm, director_id=range(1500)
    )
    data = data.assign(b=data["a"] + data["b"], x=data["a"] + rng.normal(size=1500), type=data["a"] > data["b"])
    data["directorships"] = rng.poisson(10_000 + 20 * data["x"] + 30 * data["a"] - 50 * data["b"])
    ones = data.assign(one=1)
    slopes = np.linalg.lstsq(ones[["a", "b", "x", "one"]], data["directorships"], rcond=None)[0][:2]
    own = ones[["x", "one"]].to_numpy()
    left = data[["a", "b"]] - own @ np.linalg.lstsq(own, data[["a", "b"]], rcond=None)[0]
    assert_allclose(decomposed(data, "x", "a + b")[0].terms, left.groupby(data["type"]).mean() * slopes, rtol=0.01)


def test_the_errors_are_those_of_a_jackknife_over_firms(seats):
    seats = seats.assign(director_id=seats["firm_id"], block=pd.factorize(seats["firm_id"])[0] % 50)
    halves = (seats["market_value"] > seats["market_value"].median()).astype(int)

    def estimates(rows):
        fits = [tk.count_model(f"directorships ~ {terms}", rows, cluster="block") for terms in (OWN, f"{OWN} + gti")]
        return tk.decompose(*fits, halves[rows.index])

    whole = estimates(seats)
    left_out = [estimates(seats[seats["block"] != block]).table[list(PARTS)] for block in range(50)]
    assert_allclose(whole.table[[f"{part}_se" for part in PARTS]], np.sqrt(49 * np.var(left_out, axis=0)), rtol=0.12)
    margins = (whole.terms_high - whole.terms)["gti"], whole.table["firms_high"] - whole.table["firms"]
    assert_allclose(*margins, rtol=0.05)  # the only term is the whole of the firms' part


def test_an_absorbed_effect_is_split_as_its_dummies_are(panel):
    panel = panel.assign(sector=pd.factorize(panel["firm_id"])[0] % 7)
    models = {
        "absorbed": ("age | year", "age + size | year + sector"),
        "dummies": ("age + category(year)", "age + category(year) + size + category(sector)"),
    }
    absorbed, dummies = (
        tk.decompose(*(tk.count_model(f"directorships ~ {each}", panel, cluster=BOTH) for each in pair), panel["type"])
        for pair in models.values()
    )
    pd.testing.assert_frame_equal(absorbed.table, dummies.table, atol=1e-6)
    assert absorbed.terms.columns.tolist() == ["size", "sector"] and "year effects" in absorbed.summary()
    assert_allclose(absorbed.terms, dummies.terms, atol=1e-6)


def test_an_untestable_cluster_keeps_its_other_parts(seats):
    labels = seats["family_firm"].mask(seats["firm_id"] == seats["firm_id"].iloc[0], 2)
    result = decomposed(seats[labels < 3], labels=labels, firm="gti + family_firm")[0]
    assert not result.table["testable"].any() and result.table["firms_low"].notna().tolist() == [True, True, False]
    assert "left is not testable" in result.sentence(1) and "not testable" in repr(result)


def test_fits_that_do_not_belong_together_are_refused(seats):
    _, partial, full = decomposed(seats)
    with pytest.raises(tk.InputError, match="Give the partial model first"):
        tk.decompose(full, partial, seats["type"])
    with pytest.raises(tk.InputError, match="different weights"):
        tk.decompose(partial, decomposed(seats, weights="share")[2], seats["type"])
    assert tk.decompose(partial, partial, seats["type"]).table["firms"].eq(0).all()


@pytest.mark.parametrize("name", [NAMES["long"], NAMES["chinese"]])
def test_every_figure_can_be_read_on_a_phone(panel, name):
    labels = pd.Series(pd.factorize(panel["firm_id"])[0] % 10 + 1).where(panel.index > 9, 11)
    names, words = {j: name.format(j) for j in range(1, 12)}, {"size": name.format(0), "age": name.format(1)}
    partial, full = (
        tk.count_model(f"directorships ~ {terms}", panel, cluster=BOTH, labels=words) for terms in ("age", "age + size")
    )
    parts = tk.decompose(partial, full, labels, names=names)
    for result in (
        parts,
        tk.compare(full, labels, names=names),
        tk.gaps_by_period(full, labels, panel["year"], names=names),
        tk.slopes_by_cluster(full, labels, names=names),
        tk.placebo(full, labels.map(names), draws=5),
    ):
        assert_legible(result.plot())
    assert_legible(parts.plot_terms())
