import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.preprocessing import MinMaxScaler, RobustScaler

import toolkit as tk
from toolkit.measures.choice import prepare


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
