import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import silhouette_score

import toolkit as tk
from toolkit.cluster.checks.cloud import fit_cloud
from toolkit.cluster.checks.margins import unimodal_knots
from toolkit.cluster.checks.noise import NoiseBands

SHORT = tk.Plan(k=range(2, 6), consensus_k=range(2, 6))


def bell(seed, rows=200, columns=5):
    rng = np.random.default_rng(seed)
    return 0.65 * rng.normal(size=(rows, 1)) + 0.75 * rng.normal(size=(rows, columns))


def awkward(rows):
    z = bell(0, rows, 8)
    return pd.DataFrame(
        {
            "skewed": np.exp(0.7 * z[:, 0]),
            "zeros": np.maximum(z[:, 1], 0),
            "years": np.round(30 + 10 * z[:, 2]),
            "rare": z[:, 3] > 1.6,
            "gaps": np.where(np.arange(rows) % 9 == 0, np.nan, z[:, 4]),
            "grade": pd.Categorical.from_codes(np.digitize(z[:, 5], [-1, 1]), ["low", "mid", "high"], ordered=True),
            "部門": np.array(list("cadb"))[np.digitize(z[:, 6], [-0.8, 0, 0.9])],
        }
    )


def verdict(table, plan=SHORT, **options):
    return tk.noise_bands(table, plan, shuffles=39, bands=False, **options)


def test_a_draw_keeps_each_columns_kind_and_shape_and_the_correlations():
    table, rng = awkward(600), np.random.default_rng(0)
    cloud = fit_cloud(table, rng)
    draws = [cloud.draw(rng) for _ in range(20)]
    for draw in draws:
        assert draw["rare"].sum() == table["rare"].sum()
        assert (draw["zeros"] == 0).sum() == (table["zeros"] == 0).sum()
        assert draw["years"].isin(table["years"]).all()
        assert draw["gaps"].isna().equals(table["gaps"].isna())
        assert draw["grade"].value_counts().equals(table["grade"].value_counts())
        assert stats.ks_2samp(draw["skewed"], table["skewed"]).statistic < 0.08

    def correlations(frame):
        return pd.get_dummies(frame.assign(grade=frame["grade"].cat.codes)).astype(float).corr()

    assert np.abs(correlations(pd.concat(draws)) - correlations(table)).max().max() < 0.06


def test_dummies_of_one_column_stay_exclusive():
    table, rng = tk.recode(awkward(200)[["skewed", "部門"]]), np.random.default_rng(0)
    assert (fit_cloud(table, rng).draw(rng).drop(columns="skewed").sum(axis=1) == 1).all()


def test_two_modes_become_one():
    rng = np.random.default_rng(0)
    values = np.sort(np.r_[rng.normal(-4, 1, 300), rng.normal(4, 1, 200)])
    knots = unimodal_knots(values)
    density = np.diff(knots) / np.diff(values[knots])
    peak = density.argmax()
    assert (np.diff(density[: peak + 1]) >= 0).all()
    assert (np.diff(density[peak:]) <= 0).all()
    draw = fit_cloud(pd.DataFrame(values), rng).draw(rng)[0]
    assert draw.std(ddof=0) == pytest.approx(values.std())
    assert draw.between(-1, 1).sum() > draw.between(3, 5).sum() / 2 > np.sum(np.abs(values) < 1)


def test_one_correlated_cloud_seldom_has_clusters():
    assert sum(verdict(np.exp(0.5 * bell(seed)), seed=seed).beats_noise for seed in range(10)) <= 1
    assert not verdict(awkward(200), tk.Plan(k=SHORT.k, measure="gower")).beats_noise


def test_clusters_are_found_along_one_column_and_beside_a_rare_dummy():
    rng = np.random.default_rng(1)
    kind = np.arange(300) % 2
    table = pd.DataFrame({"x": 6 * kind + rng.normal(size=300), "y": rng.normal(size=300), "rare": np.arange(300) < 6})
    assert verdict(table).p == 1 / 40
    alone = verdict(table[["x"]])
    assert alone.beats_noise
    assert alone.table.loc[2, "real"] == pytest.approx(silhouette_score(table[["x"]], table["x"] > 3), abs=0.002)


def test_neither_seats_nor_years_pass_for_clusters():
    firm, year = np.tile(np.arange(40), 10), np.repeat(np.arange(10), 40)
    panel = bell(2, 40)[firm] + np.random.default_rng(0).normal(0, 0.03, (400, 5)) + 5 * (year > 4)[:, None]
    found = verdict(panel, groups=firm, periods=year)
    assert (found.units, found.beats_noise) == (40, False)
    assert verdict(panel, groups=firm).beats_noise  # eras, unless the years are scaled apart
    assert not tk.tendency(tk.scale(panel, periods=year), groups=firm).beats_noise


@pytest.mark.parametrize("draws", [19, 30, 99])
def test_the_verdict_p_and_the_plot_agree_and_hold_their_level(draws):
    rng, found = np.random.default_rng(draws), []
    index = pd.MultiIndex.from_product([range(draws + 1), range(2, 8)], names=["trial", "k"])
    for _ in range(100):
        curves = pd.DataFrame({"value": rng.normal(0.3, 0.03, len(index))}, index).reset_index()
        bands = NoiseBands(curves.assign(algorithm="kmeans", index="silhouette"), SHORT, draws, 100, True, 100)
        above = (bands.table["real"] > bands.table["high"]).any()
        assert bands.beats_noise == above == (bands.p <= 0.05) == ("data rises above" in bands.caption())
        found.append(above)
    assert 0 < sum(found) <= 11


def test_every_curve_of_the_plan_has_a_band_on_any_number_of_workers():
    runs = []
    for count in (1, 2):
        with tk.workers(count):
            runs.append(tk.noise_bands(bell(3, 60), SHORT, shuffles=19))
    assert runs[0].curves.equals(runs[1].curves)
    for curve in (("ward", "c_index"), ("kmeans", "silhouette"), ("mixture", "bic"), ("consensus", "anmi")):
        assert runs[0].band_for(*curve).loc[2].notna().all()
        assert runs[0].plot(*curve).get_ylabel()
    assert runs[0].band_for("kmedoids", "silhouette") is None


def test_bic_of_firms_is_not_drawn_behind_that_of_seats():
    bands = tk.noise_bands(bell(3, 60).repeat(2, axis=0), SHORT, shuffles=1)
    assert bands.band_for("mixture", "bic") is None
    assert len(bands.band("mixture", "bic"))


@pytest.mark.parametrize("measure", tk.measure_table().index)
def test_every_measure_gets_a_verdict(measure):
    table = bell(4, 40, 6)
    table = table if measure in tk.suitable_measures(table) else table > 0
    assert tk.noise_bands(table, tk.Plan(k=(2, 3), measure=measure), shuffles=19, bands=False).finding.testable


@pytest.mark.parametrize(
    ("table", "options", "reason"),
    [
        (bell(5, 5), {}, "firms or rows, not 5"),
        (bell(5, 50), {"shuffles": 3}, "at least 19 draws"),
        (
            np.repeat(np.eye(2), 20, axis=0) * bell(5, 40, 1) ** 2,
            {"plan": tk.Plan(measure="cosine", scaling="none")},
            "refuses",
        ),
    ],
)
def test_what_cannot_be_tested_is_not_a_verdict(table, options, reason):
    bands = tk.noise_bands(table, **{"plan": SHORT, "shuffles": 19, "bands": False} | options)
    assert (bands.finding.outcome, bands.beats_noise, np.isnan(bands.p)) == ("not testable", False, True)
    assert reason in repr(bands)


def test_coin_flips_alone_are_not_clusters():
    assert verdict(np.arange(50) % 3 == 0).finding.outcome == "not found"
    assert verdict(np.random.default_rng(0).random((200, 3)) < 0.3).finding.outcome == "not found"
