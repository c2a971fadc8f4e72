"""Each method's adjusted Rand on tables with known classes: given the true k, and left to find it.

    python benchmarks/labelled.py FOLDER

FOLDER holds CSV files of numeric columns and a `label` column.
"""

import sys
from pathlib import Path

import pandas as pd

import toolkit as tk
from toolkit.cluster.consensus import METHODS
from toolkit.cluster.ensemble import sweep
from toolkit.cluster.registry import ALGORITHMS

STARTS = 50


def scores(table: pd.DataFrame) -> dict[str, float]:
    k, z = table["label"].nunique(), tk.zscore(table.drop(columns="label"))
    plan = tk.Plan(k=(k,)).lighter(STARTS)
    inputs = pd.DataFrame(
        {each.title: sweep(name, z, plan).labels_at(k) for name, each in ALGORITHMS.items() if each.takes_k}
    )
    agreed = {method: tk.consensus(inputs, k, method=method) for method in METHODS}
    found = inputs.assign(**{method: each.labels for method, each in agreed.items()})
    found["default plan, no k"] = tk.ensemble(z, tk.Plan().lighter(STARTS)).labels
    dense = tk.hdbscan(z)
    found["HDBSCAN, no k"] = dense.labels_at(dense.best()) if dense.labels.size else 1
    lead = agreed["best"].anmi - max(tk.anmi(inputs, inputs[name]) for name in inputs)
    return {name: tk.adjusted_rand(found[name], table["label"]) for name in found} | {"best's lead in ANMI": lead}


if __name__ == "__main__":
    results = pd.DataFrame({path.stem: scores(pd.read_csv(path)) for path in sorted(Path(sys.argv[1]).glob("*.csv"))})
    print(results.assign(mean=results.mean(axis=1)).to_string(float_format="{:z.2f}".format))
