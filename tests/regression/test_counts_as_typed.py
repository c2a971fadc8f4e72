"""Formulas and columns in the forms in which people bring them from other tools."""

import numpy as np
import pandas as pd
import pytest

import toolkit as tk


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    return pd.DataFrame({"y": rng.poisson(2, 200), "age": rng.integers(30, 70, 200), "group": np.arange(200) // 4})


@pytest.mark.parametrize(
    "spelled",
    [
        lambda age: (age * 1000).map("{:,}".format),
        lambda age: age.map("{}%".format),
        lambda age: age.map("{} years".format),
        lambda age: pd.to_datetime(age, unit="D"),
        lambda age: pd.to_datetime(age, unit="D").dt.date,
        lambda age: pd.to_timedelta(age, unit="D"),
    ],
)
def test_numbers_and_dates_held_as_text_do_not_become_dummies(table, spelled):
    table["x"] = spelled(table["age"])
    with pytest.raises(tk.InputError, match="looks numeric"):
        tk.count_model("y ~ x", table)
    assert len(tk.count_model("y ~ category(x)", table).table) == table["age"].nunique()


def test_a_coefficient_in_small_units_is_not_shown_as_zero(table):
    fit = tk.count_model("y ~ age + group", table.assign(age=table["age"] * 1e9))
    shown = next(line for line in repr(fit).splitlines() if line.startswith("age")).replace("−", "-").split()
    assert list(map(float, shown[1:3])) == pytest.approx(fit.table.loc["age", ["coef", "se"]].tolist(), 0.01, 0)


@pytest.mark.parametrize(("cluster", "size", "units"), [(None, 3, "rows"), ("group", 12, "values of group")])
def test_a_small_cluster_is_counted_in_the_units_of_the_fit(table, cluster, size, units):
    labels = np.repeat([1, 2, 3, 4], [size, size, 100 - size, 100 - size])
    summary = tk.compare(tk.count_model("y ~ age", table, cluster=cluster), labels).summary()
    assert f"The gap is not testable in clusters 1 and 2: a test needs at least 6 {units}." in summary
