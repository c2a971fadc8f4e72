import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import toolkit as tk

BOTH = ["director_id", "firm_id"]
MODEL = "directorships ~ age + partner + gti"


@pytest.fixture(scope="module")
def kinds(seats):
    return pd.Series(pd.factorize(seats["firm_id"])[0] % 3 + 1)


@pytest.mark.parametrize("options", [{}, {"family": "negbin", "shift": 1, "weights": "share"}])
def test_the_slopes_are_those_of_a_model_with_interactions(seats, kinds, options):
    result = tk.slopes_by_cluster(tk.count_model(f"{MODEL} | country", seats, cluster=BOTH, **options), kinds)
    own = {f"{term}_{kind}": seats[term] * (kinds == kind) for term in ("age", "partner") for kind in (1, 2, 3)}
    terms = [*own, "gti", "category(kind)", "country"]
    by_hand = tk.count_model(("directorships", terms), seats.assign(kind=kinds, **own), cluster=BOTH, **options)
    assert_allclose(result.table[["coef", "se"]], by_hand.table.loc[list(own), ["coef", "se"]], rtol=1e-5)
    assert result.finding.outcome == "not found"


def test_a_planted_difference_is_found_and_named(seats, kinds):
    planted = seats.assign(directorships=seats["directorships"] + 4 * seats["partner"] * (kinds == 2))
    result = tk.slopes_by_cluster(tk.count_model(MODEL, planted, cluster=BOTH), kinds, names={2: "large"})
    assert result.joint_p < 0.001 and result.by_term["p"].lt(0.05).tolist() == [False, True]
    assert "“Partner” in cluster 2 (large)" in repr(result)


def test_a_trait_does_not_take_the_blame_for_one_that_goes_with_it(seats, kinds):
    twin = seats["partner"] + np.random.default_rng(0).normal(0, 0.1, len(seats))
    planted = seats.assign(twin=twin, directorships=seats["directorships"] + 4 * seats["partner"] * (kinds == 2))
    result = tk.slopes_by_cluster(tk.count_model("directorships ~ partner + twin", planted, cluster=BOTH), kinds)
    assert result.by_term["p"].lt(0.05).tolist() == [True, False]


def test_units_do_not_matter(seats, kinds):
    fits = (tk.count_model(MODEL, seats.assign(age=seats["age"] * unit), cluster=BOTH) for unit in (1e-9, 1e12))
    small, large = (tk.slopes_by_cluster(fit, kinds) for fit in fits)
    assert_allclose(small.table["p"], large.table["p"], rtol=1e-6, equal_nan=False)


def test_a_trait_that_a_cluster_lacks_is_not_testable_there(seats, kinds):
    fit = tk.count_model(MODEL, seats.assign(partner=seats["partner"] * (kinds != 1)), cluster=BOTH)
    table = tk.slopes_by_cluster(fit, kinds, "partner").table
    assert table["testable"].tolist() == table["coef"].notna().tolist() == [False, True, True]
    assert tk.slopes_by_cluster(fit, np.ones(len(seats))).finding.outcome == "not testable"


def test_bad_terms_are_named(seats, kinds):
    with pytest.raises(tk.InputError, match="Did you mean 'age'"):
        tk.slopes_by_cluster(tk.count_model(MODEL, seats), kinds, ["agee"])


def test_no_slope_or_too_many_is_not_testable(seats, kinds):
    none = tk.slopes_by_cluster(tk.count_model("directorships ~ gti", seats, cluster=BOTH), kinds)
    many = tk.slopes_by_cluster(tk.count_model(MODEL, seats, cluster=BOTH), seats.index % 600)
    for result, reason in ((none, "estimates no slope"), (many, "too many slopes")):
        assert result.table.empty and not result.finding.testable and reason in result._repr_html_() + repr(result)
