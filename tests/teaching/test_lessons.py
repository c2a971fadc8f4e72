"""The demonstrations show what the notebooks say that they show."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from legibility import NAMES, assert_legible
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist
from scipy.stats import binom

import toolkit as tk
from toolkit import lessons


@pytest.fixture(scope="module")
def study():
    market = tk.example_market(firms=200)
    settings = {
        "synthetic": True,
        "clustering": {"features": ["gti", "family_firm", "log(market_value)"], "max_k": 4, "restarts": 5},
        "regression": {"director": ["age"]},
        "labels": {"gti": "governance score"},
    }
    return tk.open_study(settings, seats=market.seats, firms=market.firms)


def test_variance_shares_are_shares_of_the_squared_distances():
    table = lessons.noise(rows=40) * [1, 2, 3, 4, 5, 6, 7]
    sums = np.array([pdist(table[[name]], "sqeuclidean").sum() for name in table])
    assert lessons.variance_shares(table.assign(text="a")).to_numpy() == pytest.approx(100 * sums / sums.sum())


def test_chance_matches_are_binomial():
    mean, low, high = lessons.chance_matches([64], pairs=20_000).loc[64]
    assert mean == pytest.approx(32, abs=0.1)
    assert [low, high] == pytest.approx(binom.ppf([0.05, 0.95], 64, 0.5) / 64, abs=1 / 64)


def test_row_order_moves_scipys_clusters_and_not_ours():
    ratings = pd.DataFrame(np.random.default_rng(0).integers(1, 6, size=(60, 3)))
    theirs = lessons.reordered(ratings, lambda rows: fcluster(linkage(rows, "ward"), 4, "maxclust"), orders=6)
    ours = lessons.reordered(ratings, lambda rows: tk.ward(rows, 4, permutations=10).labels_at(4), orders=6)
    assert theirs["Different partitions"] > 1
    assert ours.tolist() == [6, 1, 1.0]


def test_most_single_starts_miss_the_best_and_none_beats_it():
    points, _ = lessons.blobs([150, 100, 50, 50, 25, 25], apart=8)
    ratios = lessons.single_starts(points, 6, starts=30) / tk.kmeans(points, 6, restarts=50).scores.loc[6, "sse"]
    assert ratios.min() == pytest.approx(1)
    assert ratios.median() > 1.2


def test_plain_errors_raise_false_alarms_and_two_way_errors_few():
    rates = lessons.false_alarms(lessons.random_boards(), fits=20)
    assert rates.loc["Plain", "director traits, %"] > 20
    assert rates.loc["Clustered by both"].between(1, 11).all()


def test_a_mixture_follows_the_stripes_and_k_means_cuts_them():
    points, truth = lessons.stripes()
    assert tk.adjusted_rand(tk.mixture(points, 2).labels_at(2), truth) > 0.95
    assert tk.adjusted_rand(tk.linkage(points, 2, "single").labels_at(2), truth) > 0.95
    assert tk.adjusted_rand(tk.kmeans(points, 2, restarts=20).labels_at(2), truth) < 0.1


def test_two_kinds_of_firm_differ_but_have_no_gap():
    market = lessons.two_kinds_of_firm()
    table = tk.compare(tk.count_model("directorships ~ age", market), market["kind"]).table
    assert np.ptp(table["actual"]) > 10 * table["gap"].abs().max()


def test_views_call_synthetic_data_synthetic_and_use_the_studys_words(study):
    assert "synthetic" in lessons.about(study)
    firms = lessons.firm_table(study.main, study.main.features)
    assert firms.shape == (200, 3)
    assert list(firms.columns) == ["Governance score", "Family firm", "Market value (log)"]
    ticks = [label.get_text() for label in lessons.rate_ratios(study, study.main.fit()).get_yticklabels()]
    assert "Governance score, +1 SD" in ticks


def test_conclusions_label_the_sizes_and_give_each_models_finding(study):
    main = study.main
    busy = main.dataset.outcome.groupby(main.dataset.firms).transform("mean")
    labels = pd.Series(np.where(busy > busy.median(), 5, 2), busy.index)
    sizes, partial, _ = lessons.conclusions(main, labels)
    assert f"{(labels == 2).sum():,} in cluster 2 and {(labels == 5).sum():,} in cluster 5" in sizes
    assert "adjusted p < 0.001" in partial or "joint p < 0.001" in partial
    assert "not testable" in lessons.conclusions(main, 1 + main.seats["family_firm"])[2]


def test_a_cluster_with_its_own_intercept_has_no_gap_left(study):
    main = study.main
    before, after = (tk.compare(lessons.shifted_fit(main, cluster), main.labels).table for cluster in (None, 2))
    assert abs(before.loc[2, "gap"]) > 0.01
    assert after.loc[2, "gap"] == pytest.approx(0, abs=1e-6)


def test_busy_boards_show_their_planted_harm_only_within_clusters():
    market = tk.example_panel()
    table = lessons.panel_study().firms().merge(market.accounts[["firm_id", "year", "net_income", "assets"]])
    table = table.astype({"cluster": int})
    pooled, within = (
        smf.ols(f"I(net_income / assets) ~ busy_share + C(year){more}", table).fit().params["busy_share"]
        for more in ("", " + C(cluster)")
    )
    assert within == pytest.approx(market.busy_effect, abs=0.01)
    assert pooled > market.busy_effect / 2


@pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)
def test_plots_of_a_studys_features_are_legible(name):
    assert_legible(lessons.bars(pd.Series(range(25), [name.format(i) for i in range(25)], name="share")))


def test_the_other_plots_are_legible():
    points, groups = lessons.stripes()
    assert_legible(lessons.scatter(points, {"The truth": groups, "The consensus": groups}))
    assert_legible(lessons.histogram(points["x"], "starts", {"The toolkit's best": 0}))
    assert_legible(lessons.curves(lessons.noise(8, 4, 0).rename_axis("k"), "BIC, less that at k = 1"))


def test_reclustering_follows_the_scaling_and_leaves_the_study_alone(study):
    before = study.main.labels.copy()
    usual, other = (lessons.recluster(study.main, scaling=scaling) for scaling in ("zscore", "none"))
    assert tk.adjusted_rand(usual, other) < 0.9
    assert study.main.labels.equals(before)
    with pytest.raises(tk.InputError, match="No feature"):
        lessons.recluster(study.main, features=study.main.features[[]])


def test_only_mcla_recovers_uneven_groups_from_noisy_labellings():
    _, truth = lessons.blobs([240, 40, 20])
    rng = np.random.default_rng(0)
    slips, guesses = rng.random((300, 9)) < 0.3, rng.integers(1, 4, (300, 9))
    noisy = pd.DataFrame(np.where(slips, guesses, truth.to_numpy()[:, None]))
    assert tk.adjusted_rand(tk.consensus(noisy, 3).labels, truth) > 0.9
    assert tk.adjusted_rand(tk.consensus(noisy, 3, method="cspa").labels, truth) < 0.5
