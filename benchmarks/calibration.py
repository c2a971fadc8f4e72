"""The size and power of the gap test on a study's own boards, beside those of a plain t-test on the residuals.

    python benchmarks/calibration.py FOLDER [--draws 2000] [--seed 0]

FOLDER holds a study.toml. The clusters are k-means' five on its first sample. Clusters of 6 to 200 firms are then
carved out at random, afresh in every draw, so that no figure rests on a lucky choice of firms.
"""

from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import pandas as pd

import toolkit as tk
from toolkit.core.parallel import run_tasks
from toolkit.core.streams import stream
from toolkit.regression.covariance import Grouping
from toolkit.regression.gaps.placebo import p_values, read_arrangement
from toolkit.regression.gaps.shuffles import KINDS, Arrangement, PlaceboKind
from toolkit.regression.gaps.statistic import LEVEL
from toolkit.study.models import MODELS, UNITS
from toolkit.study.opening import open_study

CLUSTERS = 5
CARVED = (6, 10, 30)  # firms in the small clusters whose size is measured
PLANTED_SEATS = 0.15
PLANTED_IN = (10, 30, 200)  # firms in the random clusters whose power is measured


def carve(seats: Arrangement, sizes: tuple[int, ...], rng: np.random.Generator) -> Arrangement:
    """Add a cluster of each size, made of random firms."""
    firms = seats.dependence.firms
    carved = np.full(firms.count, -1)
    carved[rng.permutation(firms.count)[: sum(sizes)]] = np.repeat(np.arange(len(sizes)), sizes)
    new = carved[firms.codes]
    return replace(seats, clusters=Grouping(np.where(new < 0, seats.clusters.codes, seats.clusters.count + new)))


def plant(seats: Arrangement, cluster: int, rng: np.random.Generator) -> Arrangement:
    extra = (seats.clusters.codes == cluster) & (rng.random(len(seats.roles)) < PLANTED_SEATS)
    return replace(seats, counts=seats.counts + extra)


def size_draw(seats: Arrangement, kind: PlaceboKind, seed: int, draw: int) -> np.ndarray:
    rng = stream(seed, "size", kind, draw)
    return p_values(carve(seats.shuffled(kind, rng), CARVED, rng))


def power_draw(seats: Arrangement, cluster: int, firms: int | None, seed: int, draw: int) -> np.ndarray:
    """Plant a gap in shuffled data: in one of the clusters, or in a new one of so many random `firms`."""
    rng = stream(seed, "power", cluster, firms or 0, draw)
    seats = seats.shuffled("B", rng)
    return p_values(plant(carve(seats, (firms,), rng) if firms else seats, cluster, rng))[:, cluster]


def rejections(p: np.ndarray) -> str:
    """`p` is (draws, 2, ...): the gap test's rate, with the t-test's in brackets."""
    if not (tests := np.count_nonzero(~np.isnan(p[:, 0]))):
        return "no test"
    gap_test, t_test = (100 * np.count_nonzero(p[:, j] < LEVEL) / tests for j in range(2))
    return f"{gap_test:.1f} ({t_test:.1f})"


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--draws", default=2000, help="For each size; each power takes half as many.")
@click.option("--seed", default=0)
def main(folder: Path, draws: int, seed: int) -> None:
    sample = open_study(folder / "study.toml", cache=False).main
    labels = tk.kmeans(sample.scaled, k=CLUSTERS, restarts=100, seed=seed).labels[CLUSTERS]
    firms = sample.groups.groupby(labels).nunique().tolist()
    roles = sample.seats.filter(["executive", "independent"])
    size, power = {}, {}
    for unit in UNITS:
        for model in MODELS:
            fit = sample.fit(model, unit)
            seats = read_arrangement(fit, labels, roles)[0]
            for kind in KINDS:
                p = np.array(run_tasks(size_draw, [(seats, kind, seed, i) for i in range(draws)], "size"))
                small = {f"{count} firms": rejections(p[..., CLUSTERS + j]) for j, count in enumerate(CARVED)}
                size[unit, model, kind] = {"k-means clusters": rejections(p[..., :CLUSTERS]), **small}
            if unit == "seat":
                targets = {f"k-means cluster {j + 1}, {count} firms": (j, None) for j, count in enumerate(firms)}
                targets |= {f"{count} random firms": (CLUSTERS, count) for count in PLANTED_IN}
                for name, target in targets.items():
                    tasks = [(seats, *target, seed, i) for i in range(draws // 2)]
                    power.setdefault(name, {})[model] = rejections(np.array(run_tasks(power_draw, tasks, "power")))

    print(f"False alarms at {LEVEL:.0%}, per cent of the tests in {draws} draws: gap test (plain t-test)")
    print(pd.DataFrame(size).T.rename_axis(["unit", "model", "placebo"]).to_string())
    print(f"\n+{PLANTED_SEATS} seats found, per cent of {draws // 2} draws, counting seats: gap test (plain t-test)")
    print(pd.DataFrame(power).T.to_string())


if __name__ == "__main__":
    main()
