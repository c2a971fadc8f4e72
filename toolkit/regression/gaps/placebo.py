"""How often the gap test finds something in the user's own data, once it is shuffled to hold nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc, stdtr

from toolkit.core.errors import InputError, check_choice, check_count, listed
from toolkit.core.parallel import run_tasks
from toolkit.core.results import Result
from toolkit.core.rows import aligned_codes, unique_rows
from toolkit.core.streams import stream
from toolkit.regression.covariance import Grouping
from toolkit.regression.design import compact
from toolkit.regression.gaps.compare import read_clusters
from toolkit.regression.gaps.shuffles import KINDS, Kind, Seats
from toolkit.regression.gaps.statistic import LEVEL, gap_test, holm
from toolkit.regression.model import CountFit
from toolkit.regression.solver import Estimate, Point, maximise

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROWS_IN_A_TASK = 150_000
_TOLERANCE = 1e-8  # leaves an error of about 0.01 in a z-value at worst, and saves a Newton step


@dataclass(frozen=True, eq=False, repr=False)
class Placebo(Result):
    """Shares of tests that reject at the 5% level. A sound test stays near 0.05."""

    rates: pd.DataFrame  # by placebo: gap_test, t_test, any_adjusted (some cluster, after Holm), draws
    by_cluster: pd.DataFrame  # by placebo and cluster: gap_test, t_test, draws (in which it could be tested)
    p: pd.DataFrame  # by placebo and draw: the gap test's p-value in each cluster
    notes: tuple[str, ...]

    def summary(self) -> str:
        sentences = [
            f"With {KINDS[kind]} (placebo {kind}, {row.draws:,.0f} draws), the 5% gap test rejects {row.gap_test:.1%} "
            f"of the time and a plain t-test {row.t_test:.1%}; some cluster is significant after Holm's adjustment in "
            f"{row.any_adjusted:.1%} of draws."
            for kind, row in self.rates.dropna(subset="gap_test").iterrows()
        ]
        return " ".join([*(sentences or ["No cluster could be tested in the shuffled data."]), *self.notes])

    def overview(self) -> pd.DataFrame:
        shown = self.rates.drop(columns="draws").map(lambda rate: f"{rate:.1%}", na_action="ignore")
        names = {"t_test": "Plain t-test", "any_adjusted": "Any cluster, adjusted"}
        return shown.rename(columns=names).assign(draws=self.rates["draws"])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.counts import placebo_plot

        return placebo_plot(self.by_cluster, LEVEL, ax)


def placebo(
    fit: CountFit,
    labels: Any,
    *,
    roles: Any = None,
    kinds: Sequence[Kind] = ("A", "B"),
    draws: int = 200,
    seed: int = 0,
) -> Placebo:
    """Shuffle the data behind `fit`, refit, and count how often ``compare(fit, labels)`` would report a gap.

    A shuffles directors across seats, within each combination of `roles` (a column or a table of them, such as
    ``seats[["executive", "independent"]]``). B keeps the boards and shuffles firms' features and clusters across firms.
    `fit` must be clustered by director and firm. Its terms that never vary within a firm count as the firm's.
    """
    check_count("draws", draws)
    check_count("seed", seed, least=0)
    for kind in (kinds := list(dict.fromkeys(kinds))):
        check_choice("placebo", kind, KINDS)
    seats, names = read_seats(fit, labels, roles)
    notes = []
    if "B" in kinds and not seats.clusters_hold_whole_firms:
        kinds.remove("B")
        notes.append("Placebo B needs all seats of a firm in one cluster, so it is not run.")
    if not kinds:
        raise InputError(" ".join([*notes, 'Name a placebo that can be run, such as kinds=["A"].']))

    start, size = warm_start(fit, seats), max(1, _ROWS_IN_A_TASK // len(seats.roles))
    batches = [range(first, min(first + size, draws)) for first in range(0, draws, size)]
    tasks = [(seats, start, kind, seed, batch) for kind in kinds for batch in batches]
    outcomes = np.concatenate(run_tasks(_draw, tasks, "placebos"))
    index = pd.MultiIndex.from_product([kinds, range(draws)], names=["placebo", "draw"])
    gap_p, t_p = (pd.DataFrame(outcomes[:, j], index, names) for j in range(2))
    return _tabulate(gap_p, t_p, notes)


def read_seats(fit: CountFit, labels: Any, roles: Any) -> tuple[Seats, pd.Index]:
    clusters, names = read_clusters(fit, labels)
    if len(fit.sample.groups) != 2:
        raise InputError('A placebo must know directors and firms. Fit with cluster=["director_id", "firm_id"].')
    index = fit.predicted.index
    columns = [roles] if not isinstance(roles, pd.DataFrame) else [column for _, column in roles.items()]
    codes = [np.zeros(len(index)), *(aligned_codes(column, index, "roles") for column in columns if column is not None)]
    problem = fit.sample.problem(fit.family, fit.shift)
    return Seats.of(problem, clusters, fit.sample.dependence(), compact(unique_rows(np.column_stack(codes))[1])), names


def warm_start(fit: CountFit, seats: Seats) -> Estimate:
    """The fit without the firm terms, which no shuffle alters and which every draw's fit is close to."""
    kept = ~seats.of_firm
    kept[0] = True
    estimate = maximise(replace(seats.problem, matrix=seats.problem.matrix * kept)).estimate
    return estimate if estimate.converged else fit.estimate


def p_values(seats: Seats, start: Estimate) -> np.ndarray:
    """(2, clusters): of the gap test and of the plain t-test, after a fresh fit. NaN where there is no gap test."""
    point = maximise(seats.problem, start, _TOLERANCE)
    if not point.estimate.converged:
        return np.full((2, seats.clusters.count), np.nan)
    p = gap_test(point, seats.clusters, seats.dependence).p
    return np.array([p, np.where(np.isnan(p), np.nan, _t_test(point, seats.clusters))])


def _draw(seats: Seats, start: Estimate, kind: Kind, seed: int, draws: range) -> np.ndarray:
    return np.array([p_values(seats.shuffled(kind, stream(seed, "placebo", kind, draw)), start) for draw in draws])


def _t_test(point: Point, clusters: Grouping) -> np.ndarray:
    """The one-sample test on each cluster's residuals, which ignores the fit and every dependence between rows."""
    weights, residuals = point.problem.weights, point.problem.counts - point.mean
    count = clusters.sums(weights)
    mean = clusters.sums(weights * residuals) / count
    with np.errstate(invalid="ignore", divide="ignore"):
        se = np.sqrt((clusters.sums(weights * residuals**2) / count - mean**2) / (count - 1))
        return 2 * stdtr(count - 1, -np.abs(mean) / se)


def _tabulate(gap_p: pd.DataFrame, t_p: pd.DataFrame, notes: list[str]) -> Placebo:
    flags = {"gap_test": gap_p < LEVEL, "t_test": t_p < LEVEL, "draws": gap_p.notna()}
    counts = pd.DataFrame({name: flag.groupby("placebo").sum().stack() for name, flag in flags.items()})
    totals = counts.groupby("placebo").sum()
    by_cluster, rates = (table[["gap_test", "t_test"]].div(table["draws"], axis=0) for table in (counts, totals))
    usable = gap_p.notna().any(axis=1).groupby("placebo").sum()
    alarms = pd.Series([(holm(row) < LEVEL).any() for row in gap_p.to_numpy()], gap_p.index).groupby("placebo").sum()
    # Draws are independent, but the tests within one are not; so it is the draws with an alarm that are judged.
    excess = usable.index[bdtrc(alarms - 1, usable, LEVEL) < 0.002]
    if len(excess):
        notes.append(
            f"Placebo {listed(excess)} raises more false alarms than chance explains, so read the gaps with caution. "
            "Under A, a likely cause is a role that matters and is not a term of the model."
        )
    rates = rates.assign(any_adjusted=alarms / usable, draws=usable)
    return Placebo(rates, by_cluster.assign(draws=counts["draws"]), gap_p, tuple(notes))
