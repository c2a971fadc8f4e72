import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import toolkit as tk
from toolkit.regression.gaps.placebo import p_values, read_arrangement

BOTH = ["director_id", "firm_id"]
MODEL = "directorships ~ age + partner + gti + family_firm"


@pytest.fixture(scope="module")
def fit(seats):
    return tk.count_model(MODEL, seats, cluster=BOTH)


@pytest.mark.parametrize(("family", "weights"), [("poisson", None), ("poisson", "share"), ("truncated_negbin", None)])
def test_the_gap_test_keeps_its_size_even_in_a_cluster_of_ten_firms(seats, family, weights):
    labels = seats["type"].mask(seats["firm_id"].isin(seats["firm_id"].unique()[:10]), "ten")
    result = tk.placebo(tk.count_model(MODEL, seats, family=family, cluster=BOTH, weights=weights), labels)
    assert result.rates["gap_test"].between(0.025, 0.075).all() and (result.rates["draws"] == 200).all()
    assert 0.015 < result.by_cluster.xs("ten", level="cluster")["gap_test"].mean() < 0.085
    assert (result.rates["any_adjusted"] < 0.1).all()


@pytest.mark.parametrize("kind", ["A", "B"])
def test_a_draw_is_what_refitting_the_shuffled_table_gives(seats, fit, kind):
    from scipy.stats import ttest_1samp

    real, _ = read_arrangement(fit, seats["type"], seats["executive"])
    drawn = real.shuffled(kind, np.random.default_rng(0))
    donors = seats.iloc[drawn.donors].set_axis(seats.index)
    table = seats.assign(gti=donors["gti"], family_firm=donors["family_firm"], firm_id=drawn.dependence.firms.codes)
    refit, labels = tk.count_model(MODEL, table, cluster=BOTH), drawn.clusters.codes
    gap_p, t_p = p_values(drawn)
    assert_allclose(gap_p, tk.compare(refit, labels)["p"], atol=5e-3)
    residuals = (table["directorships"] - refit.predicted).groupby(labels)
    assert_allclose(t_p, residuals.agg(lambda values: ttest_1samp(values, 0).pvalue), atol=5e-3)

    assert real.firm_variables == ["gti", "family_firm"]
    assert (labels == real.clusters.codes[drawn.donors]).all()
    assert (labels != real.clusters.codes).mean() > 0.5
    before, after = real.dependence.firms, drawn.dependence.firms
    assert (before.codes == after.codes).all() == (kind == "B")
    assert_allclose(before.sums(seats["executive"].to_numpy()), after.sums(seats["executive"].to_numpy()))


def test_draws_do_not_depend_on_workers_or_on_how_many_are_made(seats, fit):
    with tk.workers(1):
        many = tk.placebo(fit, seats["type"], draws=80, seed=3)
    with tk.workers(2):
        few = tk.placebo(fit, seats["type"], draws=75, seed=3)
    pd.testing.assert_frame_equal(few.p, many.p.loc[few.p.index], check_exact=True)
    assert few.plot().figure.get_label() and "placebo B" in repr(few)


def test_a_role_that_the_model_omits_shows_as_false_alarms(seats, fit):
    result = tk.placebo(fit, seats["executive"], roles=seats[["executive", "independent"]], draws=20)
    assert result.rates.index.tolist() == ["A"] and "B needs clusters that hold whole firms" in result.summary()
    assert result.rates.at["A", "gap_test"] == 1 and "more false alarms" in result.summary()


def test_a_table_with_nothing_testable_says_so(seats, fit):
    result = tk.placebo(fit, seats["family_firm"], draws=3)
    assert result.rates["gap_test"].isna().all() and "No cluster could be tested" in repr(result)


def test_bad_input_is_named(seats, fit):
    with pytest.raises(tk.InputError, match="must know directors and firms"):
        tk.placebo(tk.count_model(MODEL, seats), seats["type"])
    with pytest.raises(tk.InputError, match="not a known placebo"):
        tk.placebo(fit, seats["type"], kinds=["C"])
