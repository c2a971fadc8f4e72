"""The size, power and coverage of everything that tests gaps, on a study's own boards.

    python benchmarks/calibration.py STUDY CHECK... [--draws 200] [--seed 0]

The clusters are k-means' five on the first sample of STUDY, a study file. Each CHECK prints a table of per cents:

\b
size      false alarms of the gap test, also in clusters of 6 to 30 firms that are carved out afresh in every draw
power     how often +0.15 seats is found, in each cluster and in random firms
joint     false alarms of joint_p, the contrasts, the sources and, in a panel, the gaps by period
slopes    false alarms of the test of equal slopes, and how often it finds +0.3 seats for one trait in one cluster
coverage  how often the decomposition's intervals hold the truth, with firms and outcomes redrawn on the real network
steps     how far the placebos' one-step p-values lie from those of whole fits, and the time of each
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from time import process_time
from typing import Any

import click
import numpy as np
import pandas as pd

import toolkit as tk
from toolkit.core.parallel import run_tasks
from toolkit.core.streams import stream
from toolkit.regression.covariance import Grouping, crossed
from toolkit.regression.gaps import joint
from toolkit.regression.gaps.decomposition import PARTS
from toolkit.regression.gaps.draws import Refits, Steps, one_step_will_do
from toolkit.regression.gaps.placebo import read_arrangement
from toolkit.regression.gaps.shuffles import KINDS, Arrangement, PlaceboKind
from toolkit.regression.gaps.slopes import equal_slopes
from toolkit.regression.gaps.statistic import LEVEL, cluster_totals, holm
from toolkit.regression.model import fit_model
from toolkit.study.models import MODELS, UNITS
from toolkit.study.opening import open_study

CLUSTERS = 5
CARVED = (6, 10, 30)  # firms in the small clusters whose size is measured
PLANTED_SEATS, PLANTED_SLOPE = 0.15, 0.3
PLANTED_IN = (10, 30, 200)  # firms in the random clusters whose power is measured


class Boards:
    def __init__(self, study: Path, draws: int, seed: int) -> None:
        self.sample, self.draws, self.seed = open_study(study, cache=False).main, draws, seed
        self.labels = tk.kmeans(self.sample.scaled, k=CLUSTERS, restarts=100, seed=seed).labels[CLUSTERS]

    def tables(self, units: tuple[Any, ...] = UNITS) -> Iterator[tuple[tuple[str, str], Any, Arrangement]]:
        roles = self.sample.seats.filter(["executive", "independent"])
        for unit in units:
            for model in MODELS:
                fit = self.sample.fit(model, unit)
                yield (unit, model), fit, read_arrangement(fit, self.labels, roles)[0]

    def repeat(self, draw: Callable[..., Any], *arguments: Any, streams: tuple[str | int, ...] = ()) -> np.ndarray:
        """`draw` takes a random stream first. Unless they are named, each row of a table has streams of its own."""
        name = streams or [draw.__name__, *(str(each) for each in arguments if isinstance(each, str | int | tuple))]
        tasks = [(stream(self.seed, *name, i), *arguments) for i in range(self.draws)]
        return np.array(run_tasks(draw, tasks, draw.__name__))


def carve(clusters: np.ndarray, firms: np.ndarray, sizes: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """The clusters, with a new one of random firms for each size."""
    carved = np.full(firms.max() + 1, -1)
    carved[rng.permutation(len(carved))[: sum(sizes)]] = np.repeat(np.arange(len(sizes)), sizes)
    return np.where(carved[firms] < 0, clusters, CLUSTERS + carved[firms])


def share(p: np.ndarray) -> float:
    return 100 * np.count_nonzero(p < LEVEL) / np.count_nonzero(~np.isnan(p)) if (p >= 0).any() else np.nan


def with_t_test(p: np.ndarray) -> str:
    """`p` is (draws, 2, ...): the gap test's rate, with the plain t-test's in brackets."""
    return f"{share(p[:, 0]):.1f} ({share(p[:, 1]):.1f})" if (p >= 0).any() else "not testable"


def size_draw(rng: np.random.Generator, seats: Arrangement, kind: PlaceboKind) -> np.ndarray:
    donors = seats.donors(kind, rng)
    clusters = carve(seats.clusters[donors], seats.firms[donors] if kind == "A" else seats.firms, CARVED, rng)
    return Refits.tested(*seats.fitted(donors), clusters, CLUSTERS + len(CARVED))


def size(boards: Boards) -> dict[Any, Any]:
    rows = {}
    for key, _, seats in boards.tables():
        for kind in KINDS:
            p = boards.repeat(size_draw, seats, kind, streams=("size", kind))
            small = {f"{count} firms": with_t_test(p[..., CLUSTERS + j]) for j, count in enumerate(CARVED)}
            rows[*key, kind] = {"k-means clusters": with_t_test(p[..., :CLUSTERS]), **small}
    return rows


def power_draw(rng: np.random.Generator, seats: Arrangement, cluster: int, firms: int) -> np.ndarray:
    """Plant a gap in shuffled data: in one of the clusters, or in a new one of so many random `firms`."""
    donors = seats.donors("B", rng)
    clusters = carve(seats.clusters[donors], seats.firms, (firms,), rng) if firms else seats.clusters[donors]
    counts = seats.solution.counts + ((clusters == cluster) & (rng.random(len(donors)) < PLANTED_SEATS))
    return Refits.tested(*seats.fitted(donors, counts), clusters, CLUSTERS + 1)[:, cluster]


def power(boards: Boards) -> dict[Any, Any]:
    firms = boards.sample.dataset.firms.groupby(boards.labels).nunique()
    targets = {f"k-means cluster of {count} firms": (j, 0) for j, count in enumerate(firms)}
    targets |= {f"{count} random firms": (CLUSTERS, count) for count in PLANTED_IN}
    tables = [(model, seats) for (_, model), _, seats in boards.tables(("seat",))]
    return {
        name: {
            model: with_t_test(boards.repeat(power_draw, seats, *target, streams=("power", *target)))
            for model, seats in tables
        }
        for name, target in targets.items()
    }


def joint_draw(rng: np.random.Generator, seats: Arrangement, kind: PlaceboKind, _: Any) -> np.ndarray:
    donors = seats.donors(kind, rng)
    (solution, dependence), clusters = seats.fitted(donors), Grouping(seats.clusters[donors])
    totals = cluster_totals(solution, clusters, dependence)
    pairs = joint.contrasts(totals, clusters.sums(solution.weights), *np.triu_indices(CLUSTERS, 1))
    by_period = np.nan
    if seats.periods.any():
        cells = Grouping(crossed(seats.periods, clusters.codes))
        by_period = np.nanmin(holm(cluster_totals(solution, cells, dependence).each.p))
    none = not joint.sources(totals)
    return np.array([joint.joint_p(totals.each.p, totals.response), none, by_period, *totals.each.p, *pairs.p])


def jointly(boards: Boards) -> dict[Any, Any]:
    columns = {"joint_p": 0, "a source": 1, "a period": 2, "gaps": slice(3, 3 + CLUSTERS)}
    columns["contrasts"] = slice(3 + CLUSTERS, None)
    rows = {}
    for key, _, seats in boards.tables():
        for kind in KINDS:
            p = boards.repeat(joint_draw, seats, kind, key)
            rows[*key, kind] = {name: share(p[:, at]) for name, at in columns.items()}
    return rows


def slopes_draw(rng: np.random.Generator, seats: Arrangement, terms: list[str], planted: str, _: Any) -> float:
    """Under placebo B, with more seats for those in the third cluster who are above the median of `planted`."""
    donors = seats.donors("B", rng)
    clusters, counts = Grouping(seats.clusters[donors]), seats.solution.counts
    if planted:
        trait = seats.solution.regressors([planted])[:, 0]
        counts = counts + (
            (clusters.codes == 2) & (trait > np.median(trait)) & (rng.random(len(trait)) < PLANTED_SLOPE)
        )
    solution, dependence = seats.fitted(donors, counts)
    totals = equal_slopes(solution, terms, clusters, dependence)[1]
    return joint.joint_p(totals.each.p, totals.response)


def slopes(boards: Boards) -> dict[Any, Any]:
    rows = {}
    for key, fit, seats in boards.tables():
        terms = tk.slopes_by_cluster(fit, boards.labels).by_term.index.tolist()
        plants = {"false alarms": "", f"planted in {terms[0]}": terms[0]}
        rows[key] = {name: share(boards.repeat(slopes_draw, seats, terms, term, key)) for name, term in plants.items()}
    return rows


def coverage_draw(rng: np.random.Generator, boards: Boards, seats: Arrangement, unit: Any) -> np.ndarray:
    """(3, clusters, parts + terms): estimates, and the ends of their intervals.

    Each firm copies a random firm's features and cluster, and each of its seats the traits of one of that firm's. The
    outcome follows the real full model, with a gap in the first cluster and with a level for each person and firm.
    """
    sample, sizes = boards.sample, np.bincount(seats.firms)
    twin = rng.integers(len(sizes), size=len(sizes))[seats.firms]
    donors = np.argsort(seats.firms, kind="stable")[np.cumsum(sizes)[twin] - 1 - rng.integers(sizes[twin])]
    rate = np.maximum(sample.fit("full").predicted.to_numpy() - 1, 0.05) * np.where(seats.clusters == 0, 1.3, 1)
    person, firm = rng.gamma(0.7, 1 / 0.7, seats.people.max() + 1), rng.gamma(5, 1 / 5, len(sizes))
    roles, real = sample.dataset.roles, sample.seats
    frame = real.iloc[donors].set_axis(real.index).assign(**real[roles.keys], weight=sample.director_weights)
    frame[roles.outcome] = 1 + rng.poisson(rate[donors] * person[seats.people] * firm[seats.firms])
    weights = None if unit == "seat" else "weight"
    partial, full = (
        fit_model(replace(sample.specification(model), weights=weights), replace(sample.dataset, frame=frame))
        for model in MODELS
    )
    result = tk.decompose(partial, full, seats.clusters[donors])
    terms = {"": result.terms, "_low": result.terms_low, "_high": result.terms_high}
    return np.array([result.table[[part + end for part in PARTS]].join(shares) for end, shares in terms.items()])


def coverage(boards: Boards) -> dict[Any, Any]:
    """The truth is taken to be the mean of all draws' estimates."""
    rows, seats = {}, next(boards.tables())[2]
    firms = boards.sample.dataset.firms.groupby(boards.labels).nunique()
    columns = {**{part: j for j, part in enumerate(PARTS)}, "terms": slice(len(PARTS), None)}
    for unit in UNITS:
        estimate, low, high = boards.repeat(coverage_draw, boards, seats, unit).swapaxes(0, 1)
        truth = estimate.mean(axis=0)
        missed = np.where(np.isnan(low), np.nan, (low > truth) | (high < truth))  # below LEVEL where it is held
        for name, clusters in {"all": slice(None), f"of {firms.iloc[-1]} firms": -1}.items():
            rows[unit, name] = {part: share(missed[:, clusters, at]) for part, at in columns.items()}
    return rows


def steps(boards: Boards) -> dict[Any, Any]:
    rows = {}
    for key, fit, seats in boards.tables():
        if not one_step_will_do(seats, regressors := fit.table.index.tolist()):
            continue
        for kind in KINDS:
            p, row = [], {}
            for name, tester in {"step": Steps(seats, CLUSTERS, regressors), "fit": Refits(seats, CLUSTERS)}.items():
                tester.p_values(seats.donors(kind, stream(0)))
                started, streams = process_time(), (stream(boards.seed, i) for i in range(boards.draws))
                with tk.workers(1):
                    p.append(np.array(run_tasks(one_draw, [(rng, tester, kind) for rng in streams], "steps")))
                row |= {f"{name}: alarms": share(p[-1]), f"{name}: ms": 1e3 * (process_time() - started) / boards.draws}
            rows[*key, kind] = row | {"same verdict": 100 * np.mean((p[0] < LEVEL) == (p[1] < LEVEL))}
    return rows


def one_draw(rng: np.random.Generator, tester: Steps | Refits, kind: PlaceboKind) -> np.ndarray:
    return tester.p_values(tester.seats.donors(kind, rng))[0]


CHECKS = {"size": size, "power": power, "joint": jointly, "slopes": slopes, "coverage": coverage, "steps": steps}


@click.command(help=__doc__)
@click.argument("study", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("checks", nargs=-1, required=True, type=click.Choice(list(CHECKS)))
@click.option("--draws", default=200)
@click.option("--seed", default=0)
def main(study: Path, checks: tuple[str, ...], draws: int, seed: int) -> None:
    boards = Boards(study, draws, seed)
    for check in checks:
        table = pd.DataFrame(CHECKS[check](boards)).T.dropna(axis=1, how="all")
        print(f"\n{check}, {draws} draws\n{table.to_string(float_format='{:.1f}'.format)}", flush=True)


if __name__ == "__main__":
    main()
