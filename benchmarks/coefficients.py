"""The size and power of the 5% test on a coefficient, with two-way errors, on a study's own boards.

    python benchmarks/coefficients.py [FOLDER] [--draws 400] [--seed 0]

FOLDER holds a study.toml; without one, the synthetic example. Each draw fits the full model with the firms' variables
shuffled across firms, and with traits dealt to random directors. Then it plants a difference in directors with a trait.
"""

from pathlib import Path

import click
import numpy as np
import pandas as pd
from scipy.special import ndtr

import toolkit as tk
from toolkit.core.streams import stream
from toolkit.regression.covariance import LEVEL
from toolkit.terms.term import parse_term

SHARES = (0.02, 0.1, 0.5)  # of directors with each trait
PLANTED = {"twice as common if busy": 2.0, "half as common if busy": 0.5}  # of a trait that a tenth have
BOTH = ["director_id", "firm_id"]


@click.command(help=__doc__)
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--draws", default=400)
@click.option("--seed", default=0)
def main(folder: Path | None, draws: int, seed: int) -> None:
    sample = tk.open_study(folder and folder / "study.toml", cache=False).main
    specification = sample.fit().specification
    read = {term: parse_term(term, sample.seats.columns).column for term in specification.terms}
    seats = sample.seats[[specification.outcome, *dict.fromkeys(read.values())]]
    person, firm = (pd.factorize(sample.seats[column])[0] for column in BOTH)
    seats = seats.assign(director_id=person, firm_id=firm)
    of_firm = [column for column in set(read.values()) if seats.groupby(firm)[column].nunique().max() == 1]
    firms, held = seats.groupby(firm)[of_firm].first(), np.bincount(person)
    busy = np.where(held > 1, np.array(list(PLANTED.values()))[:, None], 1)
    chances = {f"trait of {share:.0%}": share for share in SHARES} | dict(zip(PLANTED, 0.1 * busy, strict=True))

    tables = []
    for draw in range(draws):
        rng = stream(seed, "coefficients", draw)
        shuffled = firms.iloc[rng.permutation(len(firms))[firm]].set_axis(seats.index)
        traits = {name: (rng.random(len(held)) < chance)[person] for name, chance in chances.items()}
        for unit, weights in (("seats", None), ("directors", 1 / held[person])):
            formula = specification.outcome, [*specification.terms, *traits]
            fit = tk.count_model(formula, seats.assign(**shuffled, **traits), cluster=BOTH, weights=weights)
            terms = fit.observations.design.terms
            kinds = {name: "firm terms" for term, column in read.items() if column in of_firm for name in terms[term]}
            table = fit.table.assign(unit=unit, kind=pd.Series(kinds | {name: name for name in traits}))
            tables.append(table.dropna(subset=["kind", "p"]))
    found = pd.concat(tables)
    found = found.assign(reported=100 * (found["p"] < LEVEL), from_z=100 * (2 * ndtr(-found["z"].abs()) < LEVEL))
    print(f"Per cent of {draws} draws that reject, by the reported p and by z alone")
    print(found.groupby(["kind", "unit"])[["reported", "from_z"]].mean().unstack().round(1).to_string())
    worst = found[found["kind"] == "firm terms"].groupby("term")[["reported", "from_z"]].mean().max()
    print(f"The worst firm term: {worst['reported']:.1f} ({worst['from_z']:.1f} by z alone)")


if __name__ == "__main__":
    main()
