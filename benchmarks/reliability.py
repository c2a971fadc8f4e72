"""Whether a study's answer holds across seeds, and whether it finds nothing in shuffled data.

python benchmarks/reliability.py STUDY.toml
"""

import sys
from itertools import combinations

import numpy as np
import pandas as pd

import toolkit as tk
from toolkit.terms.term import parse_term


def across_seeds(study_file: str, seeds: range) -> None:
    studies = [tk.open_study(study_file, seed=seed) for seed in seeds]
    for name in studies[0].samples:
        agreed = [study.samples[name].consensus() for study in studies]
        least = min(tk.adjusted_rand(a.labels, b.labels) for a, b in combinations(agreed, 2))
        print(f"{name}: k = {[each.k for each in agreed]}, lowest adjusted Rand between seeds {least:.3f}", flush=True)


def shuffled(study_file: str, runs: int) -> None:
    """Each firm variable is shuffled across firms on its own; directors and their seats stay as they are."""
    study = tk.open_study(study_file)
    seats, settings = study.boards.seats, study.settings
    terms = [*settings.clustering.features, *settings.terms("full")]
    used = list(dict.fromkeys(parse_term(term, seats.columns).column for term in terms))
    of_firms = seats[used].columns[(seats[used].groupby(seats["firm_id"]).nunique() == 1).all()]
    settings = settings.model_dump() | {"data": {"directorships": "directorships"}}
    outcomes = []
    for run in range(runs):
        rng, by_firm = np.random.default_rng(run), seats.groupby("firm_id")
        firms, firm = by_firm[list(of_firms)].first(), by_firm.ngroup().to_numpy()
        noise = seats.assign(**{name: rng.permutation(firms[name])[firm] for name in of_firms})
        main = tk.open_study(settings, seats=noise, quick=True, seed=run, cache=False).main
        outcomes.append(
            {"no gap found": not main.comparison().finding.found, "no clusters": not main.noise.beats_noise}
        )
    print(f"Of {runs} runs on shuffled data:", pd.DataFrame(outcomes).sum().to_dict())


if __name__ == "__main__":
    shuffled(sys.argv[1], 20)
    across_seeds(sys.argv[1], range(5))
