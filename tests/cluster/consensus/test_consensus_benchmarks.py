import pandas as pd
import pytest

import toolkit as tk


@pytest.mark.parametrize("name", ["hepta", "tetra", "lsun", "engytime", "wingnut", "mk1", "mk2", "mk3", "mk4"])
def test_best_is_never_below_an_input_with_the_same_k(reference_data, name):
    table = pd.read_csv(reference_data / "labelled" / f"{name}.csv")
    k, z = table["label"].nunique(), tk.zscore(table.drop(columns="label"))
    fits = [tk.ward(z, k, permutations=2), tk.kmeans(z, k, restarts=5), tk.mixture(z, k, restarts=5)]
    fits += [tk.linkage(z, k, method, permutations=2) for method in ("single", "average")]
    inputs = pd.DataFrame({fit.method: fit.labels_at(k) for fit in fits})
    best = tk.consensus(inputs, k, method="best", restarts=3)
    assert best.anmi >= max(tk.anmi(inputs, inputs[column]) for column in inputs) - 1e-12
