"""False alarms and power of the test of mixing: python benchmarks/mixing.py [SEATS.csv] [--draws 400]

SEATS.csv has director_id, firm_id and perhaps year. Without it, a synthetic panel is used.
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd

import toolkit as tk

CLUSTERS, SHUFFLES = 4, 39


def labellings(seats: pd.DataFrame, rng: np.random.Generator) -> dict[str, Callable[[], np.ndarray]]:
    """Ways to draw a cluster for each seat. Only in the last two does sharing a director make firms alike."""
    firm, year = (pd.factorize(seats[name], sort=True)[0] for name in ("firm_id", "year"))
    firms, years = firm.max() + 1, year.max() + 1
    pairs = seats.assign(firm=firm).pipe(lambda rows: rows.merge(rows, on=["director_id", "year"]))
    pairs = pairs.loc[pairs["firm_x"] != pairs["firm_y"], ["firm_x", "firm_y"]].to_numpy()
    in_all = np.bincount(pairs[:, 0], minlength=firms)[firm]
    that_year = seats.join(tk.interlocks(seats, year="year").firms["degree"], on=["firm_id", "year"])["degree"]
    entry = seats.groupby("firm_id")["year"].transform("min")

    def following(measure: np.ndarray | pd.Series) -> Callable[[], np.ndarray]:
        rank = pd.Series(measure).rank(pct=True).to_numpy()
        return lambda: np.digitize(rank + rng.normal(0, 0.2, firms)[firm], [0.5, 0.8])

    def moving() -> np.ndarray:
        """A tenth of firms draw again each year, with chances that drift to the first cluster."""
        history = [rng.integers(CLUSTERS, size=firms)]
        for step in range(1, years):
            fresh = np.where(rng.random(firms) < step / years, 0, rng.integers(CLUSTERS, size=firms))
            history.append(np.where(rng.random(firms) < 0.1, fresh, history[-1]))
        return np.array(history)[year, firm]

    def copying(share: float) -> np.ndarray:
        """This share of the interlocked firms take the cluster that one of their partners drew."""
        drawn, partner = rng.integers(CLUSTERS, size=firms), np.arange(firms)
        order = rng.permutation(len(pairs))
        partner[pairs[order, 0]] = pairs[order, 1]
        return np.where(rng.random(firms) < share, drawn[partner], drawn)[firm]

    return {
        "random clusters": lambda: rng.integers(CLUSTERS, size=firms)[firm],
        "one cluster of 85%": lambda: rng.choice(CLUSTERS, firms, p=[0.85, 0.05, 0.05, 0.05])[firm],
        "clusters follow a firm's shared seats over all years": following(in_all),
        "clusters follow its partners in that year": following(that_year),
        "clusters follow its first year": following(entry),
        "firms move, shares drift": moving,
        "10% copy a partner": lambda: copying(0.1),
        "25% copy a partner": lambda: copying(0.25),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seats", nargs="?")
    parser.add_argument("--draws", type=int, default=400)
    arguments = parser.parse_args()
    seats = pd.read_csv(arguments.seats) if arguments.seats else tk.example_panel(43, types=1).seats
    seats = seats.assign(year=seats.get("year", 0))[["director_id", "firm_id", "year"]]
    net = tk.interlocks(seats, year="year")
    for name, draw in labellings(seats, np.random.default_rng(1)).items():
        tests = [net.mixing(draw(), draws=SHUFFLES, seed=seed) for seed in range(arguments.draws)]
        found = np.mean([each.finding.found for each in tests])
        starred = np.mean([each.table["p_adjusted"].min() <= 0.05 for each in tests])
        print(f"{name}: found in {found:.1%}, and some cell marked in {starred:.1%}", flush=True)
