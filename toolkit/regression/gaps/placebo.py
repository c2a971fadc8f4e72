"""How often the gap test finds something in the user's own data, once it is shuffled to hold nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from toolkit.core.errors import InputError, check_choice, check_count, listed
from toolkit.core.parallel import run_tasks, single_threaded_blas
from toolkit.core.results import Result
from toolkit.core.rows import aligned_codes
from toolkit.core.streams import stream
from toolkit.regression.covariance import crossed
from toolkit.regression.design import compact
from toolkit.regression.gaps.compare import read_clusters
from toolkit.regression.gaps.draws import Refits, Steps, one_step_will_do
from toolkit.regression.gaps.roles import firm_column
from toolkit.regression.gaps.shuffles import KINDS, Arrangement, PlaceboKind
from toolkit.regression.gaps.statistic import LEVEL
from toolkit.regression.model import CountFit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DRAWS_IN_A_TASK = 20  # on several machines, each task carries the data with it
_MOST_ROWS = {True: 400_000, False: 60_000}  # of a panel, if a draw takes one step, and if it takes a whole fit
_LEAST_PERIODS = 2


@dataclass(frozen=True, eq=False, repr=False)
class Placebo(Result):
    """Shares of tests that reject at the 5% level. A sound test stays near 0.05.

    Attributes
    ----------
    rates, table : DataFrame
        By placebo: gap_test, t_test, any_adjusted (some cluster, after Holm's adjustment) and draws.
    by_cluster : DataFrame
        By placebo and cluster: gap_test, t_test and draws (those in which it could be tested).
    p : DataFrame
        By placebo and draw: the gap test's p-value in each cluster.
    shuffles : dict
        What each placebo shuffles, in words.
    notes : tuple of str
        How to read the rates.
    """

    rates: pd.DataFrame
    by_cluster: pd.DataFrame
    p: pd.DataFrame
    shuffles: dict[str, str]
    notes: tuple[str, ...]

    @property
    def table(self) -> pd.DataFrame:
        return self.rates

    def summary(self) -> str:
        sentences = [
            f"With {self.shuffles[kind]} (placebo {kind}, {row.draws:,.0f} draws), the 5% gap test rejects "
            f"{row.gap_test:.1%} of the time and a plain t-test {row.t_test:.1%}; some cluster is significant after "
            f"Holm's adjustment in {row.any_adjusted:.1%} of draws."
            for kind, row in self.rates.dropna(subset="gap_test").iterrows()
        ]
        return " ".join([*(sentences or ["No cluster could be tested in the shuffled data."]), *self.notes])

    def overview(self) -> pd.DataFrame:
        shown = self.rates.drop(columns="draws").map(lambda rate: f"{rate:.1%}", na_action="ignore")
        names = {"t_test": "Plain t-test", "any_adjusted": "Any cluster, adjusted"}
        return shown.rename(columns=names).assign(draws=self.rates["draws"])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.gaps import placebo_plot

        return placebo_plot(self.by_cluster, LEVEL, ax)


def placebo(
    fit: CountFit,
    labels: Any,
    *,
    roles: Any = None,
    periods: Any = None,
    kinds: Sequence[PlaceboKind] = ("A", "B"),
    draws: int = 200,
    seed: int = 0,
) -> Placebo:
    """Shuffle the data behind `fit`, refit, and count how often ``compare(fit, labels)`` would report a gap.

    Parameters
    ----------
    fit : CountFit
        Clustered by person and firm. Its variables that never vary within a firm count as the firm's.
    labels : Series or array
        The cluster of each row of the fit.
    roles : Series or DataFrame, optional
        Placebo A shuffles within each combination of these, such as ``seats[["executive", "independent"]]``.
    periods : Series or array, optional
        The period of each row of a panel, so that whole histories move. By default those of the fit's Dataset.
    kinds : sequence of {"A", "B"}
        A shuffles people across seats. B keeps the boards, and shuffles firms' features and clusters across firms.
    draws : int
        Shuffles of each kind.
    seed : int
        Fixes the shuffles.

    Returns
    -------
    Placebo

    Examples
    --------
    >>> import toolkit as tk
    >>> market = tk.example_market(firms=200)
    >>> seats = market.joined()
    >>> fit = tk.count_model("directorships ~ age", seats, cluster=["director_id", "firm_id"])
    >>> tk.placebo(fit, seats["firm_id"].map(market.types), draws=20).table["draws"].tolist()
    [20, 20]
    """
    check_count("draws", draws)
    check_count("seed", seed, least=0)
    for kind in (kinds := list(dict.fromkeys(kinds))):
        check_choice("placebo", kind, KINDS)
    seats, names = read_arrangement(fit, labels, roles, periods)
    observations = fit.observations
    firm = firm_column(observations, seats.clusters)
    (person,) = set(observations.error_groups) - {firm}
    rows, people, firms = map(observations.plural, (None, person, firm))
    shuffles = {"A": f"{people} shuffled across {rows}", "B": f"features and clusters shuffled across {firms}"}
    if seats.periods.any():
        shuffles = {"A": f"{people}' whole spells shuffled across {firms}", "B": f"{firms}' whole histories shuffled"}
    notes = []
    if "B" in kinds and not seats.clusters_hold_whole_firms:
        kinds.remove("B")
        notes.append(f"Placebo B needs clusters that hold whole {firms}, so it is not run.")
    if not kinds:
        raise InputError(" ".join([*notes, 'Name a placebo that can be run, such as kinds=["A"].']))

    with single_threaded_blas():
        regressors = fit.table.index.tolist()
        stepwise = not fit.specification.dispersed and one_step_will_do(seats, regressors)
        if (fewer := _fewer_periods(seats, _MOST_ROWS[stepwise])) is not seats:
            notes.append(
                f"To save time, the placebos use {fewer.periods.max() + 1} evenly spaced periods of the "
                f"{seats.periods.max() + 1}, with {len(fewer.periods):,} {rows}."
            )
            seats, stepwise = fewer, stepwise and one_step_will_do(fewer, regressors)
        tester = Steps(seats, len(names), regressors) if stepwise else Refits(seats, len(names))
    batches = [range(first, min(first + _DRAWS_IN_A_TASK, draws)) for first in range(0, draws, _DRAWS_IN_A_TASK)]
    tasks = [(tester, kind, seed, batch) for kind in kinds for batch in batches]
    outcomes = np.concatenate(run_tasks(_draw, tasks, "placebos"))
    index = pd.MultiIndex.from_product([kinds, range(draws)], names=["placebo", "draw"])
    gap_p, t_p = (pd.DataFrame(outcomes[:, j], index, names) for j in range(2))
    return _tabulate(gap_p, t_p, shuffles, notes, stepwise)


def read_arrangement(fit: CountFit, labels: Any, roles: Any, periods: Any = None) -> tuple[Arrangement, pd.Index]:
    clusters, names = read_clusters(fit, labels)
    observations, index = fit.observations, fit.predicted.index
    if len(observations.error_groups) != 2:
        raise InputError(
            "A placebo must know directors and firms, or whatever stands for them. "
            'Fit with two columns, such as cluster=["director_id", "firm_id"].'
        )
    columns = [roles] if not isinstance(roles, pd.DataFrame) else [column for _, column in roles.items()]
    strata = np.zeros(len(index), dtype=np.intp)
    dates = observations.periods if periods is None else aligned_codes(periods, index, "periods")
    dates = strata if dates is None else dates
    for column in columns:
        strata = strata if column is None else crossed(strata, aligned_codes(column, index, "roles"))
    firm = firm_column(observations, clusters.codes)
    firms, people = (observations.groups[name] for name in sorted(observations.groups, key=lambda name: name != firm))
    kinds, firms, people, dates = (codes.astype(np.intp) for codes in (clusters.codes, firms, people, dates))
    with single_threaded_blas():
        return Arrangement(fit.solution(), kinds, firms, people, dates, compact(strata)), names


def _fewer_periods(seats: Arrangement, most_rows: int) -> Arrangement:
    """Leaving out periods keeps the firms, their network and their persistence, as leaving out firms would not."""
    count = int(seats.periods.max()) + 1
    kept = max(_LEAST_PERIODS, count * most_rows // len(seats.periods))
    if kept >= count:
        return seats
    fewer = seats.among(np.isin(seats.periods, (2 * np.arange(kept) + 1) * count // (2 * kept)))
    return fewer if fewer.solution.converged else seats


def _draw(tester: Steps | Refits, kind: PlaceboKind, seed: int, draws: range) -> np.ndarray:
    return np.array([tester.p_values(tester.seats.donors(kind, stream(seed, "placebo", kind, i))) for i in draws])


def _tabulate(
    gap_p: pd.DataFrame, t_p: pd.DataFrame, shuffles: dict[str, str], notes: list[str], stepwise: bool
) -> Placebo:
    flags = {"gap_test": gap_p < LEVEL, "t_test": t_p < LEVEL, "draws": gap_p.notna()}
    counts = pd.DataFrame({name: flag.groupby("placebo").sum().stack() for name, flag in flags.items()})
    totals = counts.groupby("placebo").sum()
    by_cluster, rates = (table[["gap_test", "t_test"]].div(table["draws"], axis=0) for table in (counts, totals))
    usable = gap_p.notna().any(axis=1).groupby("placebo").sum()
    # Holm's adjustment multiplies the least p by the number of tests.
    alarms = (gap_p.min(axis=1) * gap_p.count(axis=1) < LEVEL).groupby("placebo").sum()
    # Draws are independent, but the tests within one are not; so it is the draws with an alarm that are judged.
    excess = usable.index[bdtrc(alarms - 1, usable, LEVEL) < 0.002]
    if len(excess):
        notes.append(
            f"Placebo {listed(excess)} raises more false alarms than chance explains, so read the gaps with caution. "
            "Under A, a likely cause is a role that matters and is not a term of the model."
        )
    if stepwise:
        notes.append("Each draw's fit is one Newton step from the model without the shuffled variables.")
    rates = rates.assign(any_adjusted=alarms / usable, draws=usable)
    return Placebo(rates, by_cluster.assign(draws=counts["draws"]), gap_p, shuffles, tuple(notes))
