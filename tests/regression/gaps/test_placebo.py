import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import ttest_1samp

import toolkit as tk
from toolkit.boards.dataset import PANEL_ROLES, Dataset
from toolkit.regression.gaps.draws import Refits, Steps, one_step_will_do
from toolkit.regression.gaps.placebo import read_arrangement

BOTH = ["director_id", "firm_id"]
MODEL = "directorships ~ age + partner + gti + family_firm"
OF_THE_FIRM = ["gti", "family_firm", "firm_age", "country"]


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
@pytest.mark.parametrize("more", ["", " + age:gti + offset(log(firm_age + 50)) | country + degree"])
def test_a_draw_is_what_refitting_the_shuffled_table_gives(seats, kind, more):
    real, _ = read_arrangement(tk.count_model(MODEL + more, seats, cluster=BOTH), seats["type"], seats["executive"])
    donors = real.donors(kind, np.random.default_rng(0))
    table = seats.assign(**seats.iloc[donors].set_axis(seats.index)[[*OF_THE_FIRM, "firm_id", "type"]])
    refit = tk.count_model(MODEL + more, table, cluster=BOTH)
    gap_p, t_p = Refits(real, 5).p_values(donors)
    assert_allclose(gap_p, tk.compare(refit, table["type"])["p"], atol=5e-3)
    residuals = (table["directorships"] - refit.predicted).groupby(table["type"])
    assert_allclose(t_p, residuals.agg(lambda values: ttest_1samp(values, 0).pvalue), atol=5e-3)

    assert (table["type"] != seats["type"]).mean() > 0.5
    assert (table.groupby(seats["firm_id"])["firm_id"].nunique() == 1).all() == (kind == "B")
    executives = [sorted(each.groupby("firm_id")["executive"].sum()) for each in (seats, table)]
    assert executives[0] == executives[1]


@pytest.mark.parametrize("kind", ["A", "B"])
@pytest.mark.parametrize(
    ("more", "options"),
    [("", {}), (" | country", {}), (" + I(2 * gti) + offset(log(age)) | degree", {"weights": "share", "shift": 1})],
)
def test_one_step_gives_nearly_the_p_values_of_a_whole_fit(seats, kind, more, options):
    fit = tk.count_model(MODEL + more, seats, cluster=BOTH, **options)
    real, _ = read_arrangement(fit, seats["type"], None)
    assert one_step_will_do(real, fit.table.index.tolist())
    steps, shuffles = Steps(real, 5, fit.table.index.tolist()), np.random.default_rng(0).spawn(10)
    differences = [
        steps.p_values(d) - Refits(real, 5).p_values(d) for d in (real.donors(kind, rng) for rng in shuffles)
    ]
    assert np.abs(differences).mean() < 0.01


@pytest.mark.parametrize("more", [" + age:gti", " | country:degree", " + offset(log(firm_age + 1))"])
def test_what_one_step_cannot_move_gets_whole_fits(seats, more):
    result = tk.placebo(tk.count_model(MODEL + more, seats, cluster=BOTH), seats["type"], draws=2)
    assert "Newton" not in result.summary() and result.p.notna().all(axis=None)


@pytest.mark.parametrize("kind", ["A", "B"])
def test_a_panel_moves_whole_histories(panel, kind):
    fit = tk.count_model("directorships ~ age + size | year", Dataset(panel, PANEL_ROLES))
    real, _ = read_arrangement(fit, panel["type"], None)
    given = panel.iloc[real.donors(kind, np.random.default_rng(0))].set_axis(panel.index)
    moved = ["firm_id"] if kind == "B" else BOTH
    assert (given["firm_id"].groupby([panel[column] for column in moved]).nunique() == 1).all()
    assert (given["firm_id"] != panel["firm_id"]).mean() > 0.9
    years = panel.groupby("firm_id")["year"].unique()
    nearest = [np.abs(years[firm] - year).min() for firm, year in zip(given["firm_id"], panel["year"], strict=True)]
    assert (given["year"] - panel["year"]).abs().tolist() == nearest and 0 < np.mean(nearest) < 1


@pytest.mark.parametrize("effects", ["year", "year + firm_id"])
def test_the_gap_test_keeps_its_size_in_a_panel(panel, effects):
    fit = tk.count_model(f"directorships ~ age + size | {effects}", panel, cluster=BOTH)
    result = tk.placebo(fit, panel["type"], periods=panel["year"], draws=100)
    assert result.rates["gap_test"].between(0.02, 0.085).all() and "whole histories" in result.summary()


def test_a_long_panel_uses_some_of_its_periods_and_says_so(panel, monkeypatch):
    monkeypatch.setattr("toolkit.regression.gaps.placebo._MOST_ROWS", {True: len(panel) // 2 + 1})
    model, kept = "directorships ~ age + size | year", panel[panel["year"].isin([2002, 2004, 2006])]
    result = tk.placebo(tk.count_model(model, Dataset(panel, PANEL_ROLES)), panel["type"], draws=3, kinds=["A"])
    assert f"3 evenly spaced periods of the 6, with {len(kept):,} seat-years" in result.summary()
    monkeypatch.undo()
    direct = tk.placebo(tk.count_model(model, Dataset(kept, PANEL_ROLES)), kept["type"], draws=3, kinds=["A"])
    assert_allclose(result.p, direct.p, atol=1e-5)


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
