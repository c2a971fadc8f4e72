import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import toolkit as tk


def poisson_directors(seed, count=1500):
    """Poisson seats, of which the zeros go unseen."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=count)
    directors = pd.DataFrame({"director_id": range(count), "x": x, "y": rng.poisson(np.exp(0.1 + 0.3 * x))})
    return directors[directors["y"] > 0]


def test_absent_zeros_do_not_hide_overdispersion(seats):
    fit = tk.count_model("directorships ~ age", seats, weights="share", cluster=["director_id", "firm_id"])
    assert fit.dispersion(shift=0).ratio < 1
    found = fit.dispersion()
    assert found.tested == "directorships − 1" and found.ratio > 2 and found.p < 0.001


def test_counts_too_large_for_zeros_are_not_shifted():
    counts = pd.DataFrame({"y": np.random.default_rng(0).poisson(30, 200)})
    assert tk.count_model("y ~ 1", counts).dispersion().tested == "y"


@pytest.mark.parametrize("rows", ["directors", "seats", "levels"])
def test_the_dispersion_ratio_is_unbiased_and_its_test_raises_no_extra_alarms(rows):
    """z is not standard normal: a sample with no large count has a low ratio and a small error together."""
    found = []
    for seed in range(120):
        data = poisson_directors(seed)
        if rows == "seats":  # a Poisson count seen once for each of its seats is one plus a Poisson count
            fit = tk.count_model("y ~ x", data.loc[data.index.repeat(data["y"])], cluster="director_id")
        elif rows == "levels":
            counts = np.random.default_rng([seed, 1]).poisson(np.exp(0.3 * data["x"]))
            fit = tk.count_model("y ~ x | team", data.assign(y=counts, team=np.arange(len(data)) // 5), cluster="team")
        else:
            fit = tk.count_model("y ~ x", data, family="truncated_poisson")
        found.append(fit.dispersion().table)
    found = pd.concat(found)
    assert abs(found["ratio"].mean() - 1) < 3 * found["ratio"].sem() < 0.025
    assert stats.binomtest((found["p"] < 0.05).sum(), len(found), 0.05, "greater").pvalue > 0.05


@pytest.mark.parametrize(("family", "shift"), [("poisson", 0), ("negbin", 1), ("truncated_negbin", 0)])
def test_fitted_frequencies_are_sums_of_scipy_probabilities(table, family, shift):
    data = table[table["y"] > 0]
    fit = tk.count_model("y ~ x", data, family=family, shift=shift, weights="w")
    mu = np.exp(fit.table["coef"].iloc[0] + fit.table["coef"].iloc[1] * data["x"].to_numpy())
    law = stats.nbinom(1 / fit.alpha, 1 / (1 + fit.alpha * mu), loc=shift) if fit.alpha else stats.poisson(mu)
    seen = law.sf(0) if family.startswith("truncated") else 1
    found = fit.frequencies(most=6).table
    expected = [*(law.pmf(count) for count in found.index[:-1]), law.sf(5)]
    assert_allclose(found["fitted"], np.array(expected) / seen @ data["w"])
    assert_allclose(found["observed"], data["w"].groupby(data["y"].clip(upper=6)).sum().reindex(found.index).fillna(0))


def test_frequencies_say_whether_they_count_seats_or_directors(seats):
    by_seat, by_director = (
        tk.count_model("directorships ~ age", seats, weights=weights, cluster="director_id").frequencies()
        for weights in (None, "share")
    )
    assert "counts n times" in by_seat.summary()
    assert by_director.unit == "directors"
    assert by_director.table["observed"].sum() == pytest.approx(seats["director_id"].nunique())


def test_vif_agrees_with_statsmodels(seats):
    from statsmodels.stats.outliers_influence import variance_inflation_factor

    terms = ["gti", "firm_age", "market_value", "state_linked"]
    found = tk.count_model(("directorships", [*terms, "twice"]), seats.assign(twice=2 * seats["gti"])).vif()["vif"]
    matrix = seats[terms].assign(one=1.0).to_numpy()
    assert_allclose(found, [*(variance_inflation_factor(matrix, j) for j in range(4)), np.nan])


def test_each_result_draws_itself(table):
    fit = tk.count_model("y ~ x + sector + one", table.assign(one=1))
    ax = fit.plot()
    ratios = ax.collections[-1].get_offsets()[:2, 0]
    assert_allclose(ratios, np.exp(fit.table["coef"].iloc[1:3] * [table["x"].std(ddof=0), 1]))
    for result in (fit.dispersion(), fit.frequencies()):
        assert result.plot().figure.get_label() and "<table" in result._repr_html_()
