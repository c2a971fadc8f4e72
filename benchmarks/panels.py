"""Whether a panel study finds what was planted: python benchmarks/panels.py [--markets 10] [--inflation 0.03]

Each synthetic market is written as a vendor's extract, and studied at the settings of --quick.
"""

import argparse
from tempfile import TemporaryDirectory

import pandas as pd

import toolkit as tk

KEYS = ["firm_id", "year"]


def recovered(seed: int, inflation: float) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        market = tk.write_example_panel(folder, seed, inflation=inflation)
        sample = tk.open_study(f"{folder}/study.toml", quick=True).main
        found = sample.labels.groupby([sample.seats[key] for key in KEYS]).first()
        estimates = sample.fit("partial", "director").table
        sources = sample.comparison("partial").sources
    planted = market.types.loc[found.index]
    as_types = found.map(planted.groupby(found).agg(lambda types: types.mode()[0]))
    before, found_before = (each.groupby("firm_id").shift().dropna() for each in (planted, as_types))
    moved, seen = before != planted[before.index], found_before != as_types[before.index]
    right = (found_before == before) & (as_types == planted)[before.index]
    effects = market.effects.drop("Intercept")
    return {
        "k": found.nunique(),
        "adjusted Rand": tk.adjusted_rand(found, planted),
        "moves found": right[moved].mean(),
        "found moves real": moved[seen].mean(),
        "effects in their interval": effects.between(
            *(estimates[end][effects.index] for end in ("low", "high"))
        ).mean(),
        "busy type is the source": sources[:1] == [(found[planted == market.busy_type].mode()[0],)],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--markets", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=2000)
    parser.add_argument("--inflation", type=float, default=0.03)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.markets)
    table = pd.DataFrame([recovered(seed, arguments.inflation) for seed in seeds], seeds)
    print(table.round(3).to_string(), table.mean().round(3).to_string(), sep="\n\n")
