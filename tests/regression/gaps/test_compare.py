import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import toolkit as tk
from toolkit.plot.gaps import gap_plot
from toolkit.regression.covariance import Grouping
from toolkit.regression.families import FAMILIES
from toolkit.regression.gaps.statistic import _influence, holm

BOTH = ["director_id", "firm_id"]
PARTIAL = "directorships ~ age + partner + civil_servant"


@pytest.fixture(scope="module")
def fit(seats):
    return tk.count_model(PARTIAL, seats, cluster=BOTH)


@pytest.mark.parametrize("weights", [None, "share"])
def test_large_clusters_get_the_textbook_sandwich(seats, weights):
    labels = seats["firm_id"].str[1:].astype(int) % 2
    fit = tk.count_model(PARTIAL, seats, cluster=BOTH, weights=weights)
    result = tk.compare(fit, labels)
    x = seats[["age", "partner", "civil_servant"]].assign(one=1).to_numpy()
    w, m = (seats[weights].to_numpy() if weights else 1), fit.predicted.to_numpy()
    e, g = seats["directorships"] - m, (labels == 1).to_numpy()
    a = g - x @ np.linalg.solve(x.T * (w * m) @ x, x.T @ (w * m * g))
    u = w * a * e / np.sum(w * g)
    variance = sum((u.groupby(seats[name]).sum() ** 2).sum() for name in BOTH) - (u**2).sum()
    assert result.loc[1, "gap"] == pytest.approx(np.sum(w * g * e) / np.sum(w * g))
    assert result.loc[1, "predicted"] == pytest.approx(np.sum(w * g * m) / np.sum(w * g))
    assert result.loc[1, "se"] == pytest.approx(np.sqrt(variance), rel=0.02)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_influence_of_a_row_is_what_refitting_with_more_of_it_shows(table, family):
    data = table[table["y"] > 0] if family.startswith("truncated") else table
    codes, weights = (data["firm"] % 3).to_numpy(), data["w"].to_numpy()
    clusters, member = Grouping(codes), np.eye(3)[codes]

    def totals(weights):
        predicted = tk.count_model("y ~ x + log(size)", data, family=family, weights=weights).predicted
        return (weights * (data["y"] - predicted)) @ member

    point = tk.count_model("y ~ x + log(size)", data, family=family, weights=weights).point()
    shifts = (point.matrix.T * weights * point.rows.slope) @ member
    for row in (0, 7, 50):
        more = weights * 0.01 * (np.arange(len(data)) == row)
        moved = (totals(weights + more) - totals(weights - more)) / 0.02
        assert_allclose(_influence(point, clusters, member, shifts)[row], moved, atol=2e-4)


@pytest.mark.parametrize(("family", "shift"), [*((family, 0) for family in FAMILIES), ("poisson", 1), ("negbin", 1)])
def test_every_family_finds_the_planted_gap_and_knows_what_it_cannot_test(seats, family, shift):
    fit = tk.count_model(f"{PARTIAL} + index_member", seats, family=family, shift=shift, cluster=BOTH)
    result = tk.compare(fit, seats["type"])
    busy, absorbed = result.loc["widely held mid caps"], result.loc["state-linked blue chips"]
    assert busy["low"] > 0 and busy["p_adjusted"] < 0.01
    assert not absorbed["testable"] and absorbed[["se", "p", "p_adjusted", "low", "high"]].isna().all()
    assert "not testable" in result._repr_html_()
    assert_allclose(result["actual"], seats.groupby("type")["directorships"].mean())
    assert_allclose(result["predicted"], fit.predicted.groupby(seats["type"]).mean())


@pytest.mark.parametrize(("firms", "least_p"), [(1, None), (5, None), (6, 1 / 32), (8, 1 / 128)])
def test_a_few_firms_cannot_give_a_confident_p_however_large_their_gap(seats, firms, least_p):
    inside = seats["firm_id"].isin(seats["firm_id"].unique()[:firms])
    fit = tk.count_model(PARTIAL, seats.assign(directorships=seats["directorships"] + 6 * inside), cluster=BOTH)
    row = tk.compare(fit, inside.astype(int)).loc[1]
    assert row["firms"] == firms and row["testable"] == (least_p is not None)
    assert row["p"] == pytest.approx(least_p or np.nan, nan_ok=True)


def test_a_cluster_that_a_term_marks_out_but_for_one_firm_is_not_testable(seats):
    inside = seats["family_firm"] | (seats["firm_id"] == seats.loc[seats["family_firm"] == 0, "firm_id"].iloc[0])
    result = tk.compare(tk.count_model(f"{PARTIAL} + family_firm", seats, cluster=BOTH), inside)
    assert not result["testable"].any() and "too few firms" in result.summary()


def test_one_cluster_is_not_testable(fit, seats):
    assert tk.compare(fit, np.ones(len(seats), dtype=int)).table[["gap", "testable"]].to_numpy().tolist() == [
        [0, False]
    ]


def test_labels_are_matched_by_index(fit, seats):
    shuffled = seats["type"].sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(tk.compare(fit, shuffled).table, tk.compare(fit, seats["type"].to_numpy()).table)
    with pytest.raises(tk.InputError, match="one value for each"):
        tk.compare(fit, [1, 2])


@pytest.mark.parametrize("p", [[0.3], [0.04, 0.011, 0.6, 0.01, 0.04, 0.0, 0.7]])
def test_holm_agrees_with_statsmodels_and_skips_absent_tests(p):
    from statsmodels.stats.multitest import multipletests

    assert_allclose(holm(np.array([np.nan, *p])), [np.nan, *multipletests(p, method="holm")[1]])


def test_the_plot_has_a_row_for_each_cluster_of_either_table(fit, seats):
    result = tk.compare(fit, seats["type"])
    ax = gap_plot({"Partial model": result.table.iloc[:3], "Full model": result.table.iloc[1:]})
    assert [label.get_text().replace("\n", " ") for label in ax.get_yticklabels()] == result.index.tolist()
    assert "widely held mid caps" in result.plot().figure.get_label()
