"""Each method's adjusted Rand on tables with known classes, given the true k.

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


def scores(table: pd.DataFrame) -> dict[str, float]:
    k, z = table["label"].nunique(), tk.zscore(table.drop(columns="label"))
    inputs = pd.DataFrame({name: sweep(name, z, tk.Plan(k=(k,))).labels_at(k) for name in ALGORITHMS})
    agreed = {method: tk.consensus(inputs, k, method=method) for method in METHODS}
    found = inputs.assign(**{method: each.labels for method, each in agreed.items()})
    lead = agreed["best"].anmi - max(tk.anmi(inputs, inputs[name]) for name in inputs)
    return {name: tk.adjusted_rand(found[name], table["label"]) for name in found} | {"best's lead in ANMI": lead}


if __name__ == "__main__":
    results = {path.stem: scores(pd.read_csv(path)) for path in sorted(Path(sys.argv[1]).glob("*.csv"))}
    print(pd.DataFrame(results).to_string(float_format="{:z.2f}".format))
    print("least lead:", min(each["best's lead in ANMI"] for each in results.values()))
