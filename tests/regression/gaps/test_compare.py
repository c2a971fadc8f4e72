import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.stats.multitest import multipletests

import toolkit as tk
from toolkit.boards.dataset import BOARD_ROLES, Dataset
from toolkit.plot.gaps import gap_plot
from toolkit.regression.families import FAMILIES
from toolkit.regression.gaps.statistic import holm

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
    member = np.eye(3)[codes]

    def totals(weights):
        predicted = tk.count_model("y ~ x + log(size)", data, family=family, weights=weights).predicted
        return (weights * (data["y"] - predicted)) @ member

    influence = tk.count_model("y ~ x + log(size)", data, family=family, weights=weights).solution().influence(member)
    for row in (0, 7, 50):
        more = weights * 0.01 * (np.arange(len(data)) == row)
        moved = (totals(weights + more) - totals(weights - more)) / 0.02
        assert_allclose(influence[row], moved, atol=2e-4)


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


def test_holm_skips_absent_tests():
    assert_allclose(holm(np.array([np.nan, 0.04, 0.01, 0.6])), [np.nan, 0.08, 0.03, 0.6])


def test_each_cluster_has_a_finding(seats):
    result = tk.compare(tk.count_model(f"{PARTIAL} + index_member", seats, cluster=BOTH), seats["type"])
    outcomes = pd.Series({name: finding.outcome for name, finding in result.findings.items()})
    assert outcomes.eq("found").equals(result["p_adjusted"].lt(0.05).rename_axis(None))
    assert outcomes["state-linked blue chips"] == "not testable"
    assert str(result.findings["state-linked blue chips"]) in result.summary()


@pytest.mark.parametrize("trait", ["partner", "academic", "civil_servant"])
@pytest.mark.parametrize("order", [1, -1])
def test_the_firm_is_told_from_the_data_whatever_its_name_or_count(trait, order):
    market = tk.example_market()
    seats = market.joined().query(f"{trait} == 1").rename(columns={"director_id": "firm_id", "firm_id": "ward"})
    labels, groups = seats["ward"].map(market.types), ["firm_id", "ward"][::order]
    fit = tk.count_model("directorships ~ age + gti", seats, cluster=groups)
    result = tk.compare(fit, labels)
    assert result["firms"].tolist() == seats.groupby(labels)["ward"].nunique().tolist()
    named = tk.count_model("directorships ~ age + gti", seats, cluster=groups, firm="ward")
    pd.testing.assert_frame_equal(result.table, tk.compare(named, labels).table)
    shuffled = tk.placebo(fit, labels, draws=5)
    assert shuffled.table["draws"].to_dict() == {"A": 5, "B": 5}
    assert "across values of ward" in shuffled.summary() and "values of ward" in result.overview()


def test_a_dataset_names_its_firm_and_its_words(seats):
    fit = tk.count_model(PARTIAL, Dataset(seats, BOARD_ROLES), labels={"age": "age in years"})
    assert "seats, with errors clustered by director_id and firm_id" in fit.summary() and "Age in years" in repr(fit)
    by_person = tk.compare(fit, seats["partner"])
    assert by_person["firms"].tolist() == seats.groupby("partner")["firm_id"].nunique().tolist()
    with pytest.raises(tk.InputError, match="one of the columns in cluster"):
        tk.count_model(PARTIAL, seats, cluster="director_id", firm="firm_id")


def test_the_plot_has_a_row_for_each_cluster_of_either_table(fit, seats):
    result = tk.compare(fit, seats["type"])
    ax = gap_plot({"Partial model": result.table.iloc[:3], "Full model": result.table.iloc[1:]})
    assert [text.get_text() for text in ax.texts if text.get_weight() == "bold"] == result.index.tolist()
    assert "widely held mid caps" in result.plot().figure.get_label()


def test_holm_agrees_with_statsmodels():
    p = np.random.default_rng(0).random(40).round(2) ** 4
    assert_allclose(holm(p), multipletests(p, method="holm")[1])
