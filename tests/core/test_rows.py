import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import toolkit as tk
from toolkit.core.rows import distinct_rows


@given(
    arrays(float, st.tuples(st.integers(1, 30), st.integers(1, 3)), elements=st.sampled_from([-1.5, -0.0, 0.0, 2.0]))
)
def test_distinct_rows_agree_with_numpy(values):
    rows = distinct_rows(values)
    expected, counts = np.unique(values + 0.0, axis=0, return_counts=True)
    assert np.array_equal(rows.values, expected)
    assert np.array_equal(rows.weights, counts)
    assert np.array_equal(rows.values[rows.inverse], values)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame({"size": [1, np.nan]}, index=["x", "y"]), "'size' has missing or infinite values, in row y"),
        (pd.DataFrame({"sector": ["a", "b"]}), "'sector' does not hold numbers"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "More than one column is called 'a'"),
        (np.empty((0, 2)), "0 rows"),
        (np.zeros((2, 2, 2)), "table of rows and columns"),
    ],
)
def test_unusable_data_is_named(data, message):
    with pytest.raises(tk.InputError, match=message):
        distinct_rows(data)
