import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.preprocessing import MinMaxScaler, RobustScaler

import toolkit as tk
from toolkit.measures.choice import prepare
from toolkit.measures.standardise import rare_columns


def test_scalings_agree_with_scipy_and_scikit_learn(numbers):
    assert_allclose(tk.zscore(numbers), stats.zscore(numbers.to_numpy(), ddof=1))
    assert_allclose(tk.scale(numbers, "range"), MinMaxScaler().fit_transform(numbers), atol=1e-12)
    assert_allclose(tk.scale(numbers, "robust"), RobustScaler(unit_variance=True).fit_transform(numbers))
    assert tk.scale(numbers, "none").equals(numbers)


@pytest.mark.parametrize("constant", [7, [0.3, 0.1 + 0.2] * 30])
def test_a_constant_column_is_left_out_and_named(numbers, constant):
    table = numbers.assign(flat=constant)
    with pytest.warns(UserWarning, match="'flat' is constant"):
        z = tk.zscore(table)
    assert list(z) == list(numbers)
    assert z.attrs["dropped"] == ["flat"]
    assert "'flat'" in tk.fit_scaling(table).summary()


def test_robust_scaling_keeps_a_rare_dummy():
    table = pd.DataFrame({"rare": [0] * 19 + [1]})
    scaling = tk.fit_scaling(table, "robust")
    assert scaling.apply(table)["rare"].std() == pytest.approx(1)
    assert "'rare'" in scaling.notes[0]


def test_text_and_gaps_pass_through(mixed):
    scaled = tk.fit_scaling(mixed).apply(mixed)
    assert scaled[["grade", "sector"]].equals(mixed[["grade", "sector"]])
    assert scaled["size"].isna().equals(mixed["size"].isna())
    assert scaled["size"].std() == pytest.approx(1)


def test_new_rows_are_matched_by_name_or_else_by_position(numbers):
    table = numbers.assign(flat=1)[["flat", *numbers]]
    scaling = tk.fit_scaling(table)
    expected = tk.zscore(numbers).head(3)
    assert scaling.apply(numbers.head(3)[list("dcba")].assign(extra="x")).equals(expected)
    assert_allclose(scaling.apply(table.head(3).to_numpy()), expected)
    assert_allclose(tk.fit_scaling(table.to_numpy()).apply(table.head(3).to_numpy()), expected)
    with pytest.raises(tk.InputError, match="lack column 'b'"):
        scaling.apply(numbers.drop(columns="b"))
    with pytest.raises(tk.InputError, match="have 6 columns"):
        tk.fit_scaling(table.to_numpy()).apply(np.ones((2, 6)))


def test_z_scores_do_not_depend_on_row_order(numbers):
    assert tk.zscore(numbers.sample(frac=1, random_state=0)).sort_index().equals(tk.zscore(numbers))


@pytest.mark.parametrize(
    ("data", "message"),
    [({"x": [1, 1]}, "No column varies"), ({"x": ["a", "b"]}, "'x' does not"), ({"x": [1, None, 2]}, "row 1")],
)
def test_zscore_refuses(data, message):
    with pytest.raises(tk.InputError, match=message):
        tk.zscore(pd.DataFrame(data))


def test_prepare_scales_only_where_the_measure_needs_it(numbers, dummies):
    assert prepare(numbers, "manhattan", "range").method == "range"
    assert prepare(dummies, "jaccard").apply(dummies).equals(dummies)
    assert {prepare(numbers, name).method for name in ("gower", "canberra", "mahalanobis", "cattell")} == {"none"}
    square = tk.distance(numbers)
    assert prepare(square, "precomputed").apply(square).equals(square)
    with pytest.raises(tk.InputError, match="jaccard does not suit"):
        prepare(numbers, "jaccard")


def test_balanced_scaling_sets_two_values_two_apart(numbers):
    table = numbers.assign(rare=[1] * 2 + [0] * 58, coded=[1, 2, 2] * 20)
    scaled = tk.scale(table, "balanced")
    assert scaled[list(numbers)].equals(tk.zscore(numbers))
    assert_allclose(np.ptp(scaled[["rare", "coded"]], axis=0), 2)
    assert rare_columns(table) == ["rare"]


def test_rounding_is_no_interquartile_range():
    assert tk.scale([0.3, 0.1 + 0.2] * 8 + [0.9, 0.1, 0.5, 0.7], "robust").max().item() == pytest.approx(3.53, abs=0.01)


@pytest.mark.parametrize("dtype", [np.float32, float])
def test_single_precision_rounding_is_no_variation(numbers, dtype):
    table = numbers.assign(flat=np.float32([1, 0.99999994] * 30).astype(dtype), code=[10_000_000, 10_000_001] * 30)
    assert tk.fit_scaling(table).dropped == ("flat",)


def test_a_panel_is_scaled_within_years_but_for_its_coarse_columns(numbers):
    year = np.repeat([2001, 2002, 2003], 20)
    table = numbers.mul(year - 2000, axis=0).assign(state=np.arange(60) % 7 == 0, stars=np.arange(60) // 13)
    scaled = tk.scale(table, periods=year)
    by_year = table[list(numbers)].groupby(year)
    assert_allclose(
        scaled[list(numbers)], (table[list(numbers)] - by_year.transform("mean")) / by_year.transform("std")
    )
    assert scaled[["state", "stars"]].equals(tk.zscore(table[["state", "stars"]]))
    assert tk.scale(table, periods=year * 0).equals(tk.scale(table))
    for_gower = prepare(table, "gower", periods=year).apply(table, year)
    assert for_gower[list(numbers)].equals(scaled[list(numbers)])
    assert for_gower["state"].equals(table["state"])
    with pytest.raises(tk.InputError, match="no period 2004"):
        tk.fit_scaling(table, periods=year).apply(table, year + 1)


def test_a_year_of_one_firm_and_a_column_of_the_year_alone(numbers):
    year = np.arange(60) // 6 + (np.arange(60) == 59)
    scaling = tk.fit_scaling(numbers.assign(prices=1.1**year), periods=year)
    assert scaling.dropped == ("prices",)
    assert (scaling.apply(numbers, year).iloc[-1] == 0).all()


@pytest.mark.parametrize("fit", [tk.linkage, tk.kmeans, lambda square, _: tk.ensemble(square)])
def test_distances_are_not_taken_for_features(numbers, fit):
    for square in (tk.distance(numbers), tk.distance(numbers).to_numpy(), tk.similarity(numbers, "cosine")):
        with pytest.raises(tk.InputError, match='measure="precomputed"'):
            fit(square, 2)
