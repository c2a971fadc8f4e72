import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import toolkit as tk
from toolkit.regression.formula import plain_pieces


@pytest.fixture(scope="module")
def data(table):
    return table.assign(kind=np.array(["p", "q"])[np.arange(len(table)) % 2])


@pytest.mark.parametrize(
    "terms",
    [
        "x * w",
        "x:w + x",
        "x * sector",
        "x:sector",
        "sector * kind",
        "sector + sector:kind",
        "x * w * kind",
        "(x + w):kind + sector",
        "I(x ** 2) + I(w / size)",
    ],
)
def test_terms_mean_what_they_mean_in_statsmodels(data, terms):
    import statsmodels.formula.api as smf

    fit, peer = tk.count_model(f"y ~ {terms}", data), smf.poisson(f"y ~ {terms}", data).fit(disp=False)
    assert_allclose(fit.predicted, peer.predict(), rtol=1e-6)
    assert_allclose(np.sort(fit.table["coef"]), np.sort(peer.params), atol=1e-6)


def test_interactions_are_named_and_titled_by_their_parts(data):
    fit = tk.count_model("y ~ x * kind + kind:x | sector:firm", data, labels={"x": "age"})
    assert fit.table.index.tolist() == ["x", "kind: q", "x:kind: q"]
    assert (fit.title("x:kind: q"), fit.title("sector:firm")) == ("Age × Kind: q", "Sector × Firm")


def test_a_condition_is_a_dummy(data):
    assert_allclose(*(tk.count_model(f"y ~ {term}", data.assign(d=data["x"] > -1)).table for term in ("x > -1", "d")))


def test_an_offset_has_a_coefficient_of_one(data):
    fit = tk.count_model("y ~ offset(log(size))", data)
    assert fit.table.at["Intercept", "rate_ratio"] == pytest.approx(data["y"].sum() / data["size"].sum())


@pytest.mark.parametrize("chosen", ['category(sector, base="b")', "C(sector, 'b')", "category(sector, base = b)"])
def test_a_chosen_base_holds_in_every_term(data, chosen):
    fit, first = tk.count_model(f"y ~ {chosen} + x + x:sector", data), tk.count_model("y ~ sector * x", data)
    assert fit.table.index.tolist()[1:] == ["sector: a", "sector: c", "x", "x:sector: a", "x:sector: c"]
    assert fit.table.at["sector: a", "coef"] == pytest.approx(-first.table.at["sector: b", "coef"])


@pytest.mark.parametrize("term", ["level", "category(level)"])
def test_ordered_categories_keep_their_order(data, term):
    level = pd.Categorical.from_codes(data["firm"] % 3, ["low", "medium", "high"], ordered=True)
    names = tk.count_model(f"y ~ {term}", data.assign(level=level)).table.index
    assert names.tolist() == ["Intercept", "level: medium", "level: high"]


@pytest.mark.parametrize("name", ["P/E", "a:b", "a * b", "a|b", "director's age", "size (USD", "0", "年齡 - 1"])
def test_a_term_that_is_a_column_is_that_column(data, name):
    renamed, expected = data.rename(columns={"x": name}), tk.count_model("y ~ x * w | sector", data).table["coef"]
    assert_allclose(tk.count_model(f"y ~ {name} + w + `{name}`:w | sector", renamed).table["coef"], expected)
    assert tk.count_model(("y", [name]), renamed).table.index[1] == name


def test_the_plain_pieces_of_terms():
    terms = ["a * log(b)", "offset(log(c))", "category(d, base=2):a", "e:f", "c^d"]
    assert plain_pieces(terms, ["a", "b", "c", "d", "e:f"]) == ["a", "log(b)", "log(c)", "category(d)", "e:f", "c", "d"]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("stored_as", [np.float32, float])
def test_collinearity_shows_through_single_precision(data, order, stored_as):
    tenure = (5 + data["x"]).astype(np.float32)
    rounded = data.assign(tenure=tenure.astype(stored_as), joined=(2020.5 - tenure).astype(stored_as))
    terms = ["tenure", "joined"][::order]
    fit = tk.count_model(("y", terms), rounded)
    assert fit.dropped == {terms[1]: "collinear"}
    assert fit.table["coef"].iloc[1] == pytest.approx(order * tk.count_model("y ~ x", data).table.at["x", "coef"], 1e-4)
    assert not tk.count_model(
        ("y", terms), rounded.assign(joined=rounded["joined"] + np.float32(0.01) * data["w"])
    ).dropped


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("x - 1", "always has an intercept"),
        ("0 + x", "always has an intercept"),
        ("x / w", r"write I\(x / w\)"),
        ("x ** 2", r"write I\(x \*\* 2\)"),
        ("x - w", "neither a column nor a term"),
        ("x * ", "a term on each side"),
        ("x | firm | sector", "not a formula"),
        ("x | firm * sector", "cannot be absorbed"),
        ("x:offset(w)", "offset in an interaction"),
        ("offset(sector)", "must hold numbers"),
        ("x:y", "both the outcome and a term"),
        ("category(sector, base='z')", "cannot be the base"),
        ("category(sector, base='b') + x:category(sector, base='c')", "two bases"),
        ("category(director):category(firm)", "absorb them"),
        (" * ".join(["x"] * 30), "more than 2,000 interactions"),
    ],
)
def test_a_mistake_in_a_formula_is_named(data, terms, message):
    with pytest.raises(tk.InputError, match=message):
        tk.count_model(f"y ~ {terms}", data)


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*"xw+*:|()`'-,=1 ", "kind", "offset(", "category(", "log("]), max_size=8).map("".join))
def test_any_text_gives_a_fit_or_a_message(data, text):
    for attempt in (lambda: tk.count_model(f"y ~ {text}", data), lambda: tk.count_model("y ~ x * w", data).test(text)):
        try:
            answer = attempt().summary()
        except tk.InputError as error:
            answer = str(error)
        assert answer.endswith((".", "?")) or "^" in answer
