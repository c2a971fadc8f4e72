import pytest
from numpy.testing import assert_allclose

import toolkit as tk

BOTH = ["director_id", "firm_id"]
MODEL = "directorships ~ age + size | year"


def test_each_cell_is_tested_as_a_cluster_of_its_own(panel):
    fit = tk.count_model(MODEL, panel, cluster=BOTH, firm="firm_id")
    result = tk.gaps_by_period(fit, panel["type"], panel["year"])
    assert result.table.index.names == ["year", "cluster"] and "no gap is clear" in repr(result)
    cells = tk.compare(fit, 10 * panel["year"] + panel["type"]).table
    assert_allclose(result.table.astype(float), cells.astype(float), atol=1e-9)


def test_a_gap_in_one_year_is_found_there(panel):
    extra = 2 * ((panel["year"] == 2004) & (panel["type"] == 2))
    fit = tk.count_model(MODEL, panel.assign(directorships=panel["directorships"] + extra), cluster=BOTH)
    result = tk.gaps_by_period(fit, panel["type"], panel["year"])
    assert result.table["gap"].idxmax() == (2004, 2) and "cluster 2 in 2004" in result.summary()
    assert result.table.query("p_adjusted < 0.05").index.unique("year").tolist() == [2004]


def test_firm_effects_absorb_a_cluster_that_firms_never_leave(panel):
    fit = tk.count_model(f"{MODEL} + firm_id", panel, cluster=BOTH)
    result = tk.compare(fit, panel["type"].mask(panel["before"] == panel["after"], 0))
    assert result["testable"].tolist() == [False, True, True, True]
    assert "the effects of firm_id absorb any gap" in result.summary()


@pytest.mark.parametrize("effect", ["firm_id", "before:year"])
def test_absorbed_effects_give_the_gaps_of_dummies(panel, effect):
    panel = panel.assign(level=panel.groupby(effect.split(":")).ngroup())
    absorbed, dummies = (
        tk.compare(tk.count_model(f"directorships ~ age {end}", panel, cluster=BOTH), panel["type"]).table
        for end in (f"| {effect}", "+ category(level)")
    )
    assert_allclose(absorbed[["gap", "se", "p"]], dummies[["gap", "se", "p"]], rtol=1e-5)
