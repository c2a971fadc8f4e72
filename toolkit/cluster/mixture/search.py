"""The search for the likeliest sound fit: many starts, of which the best are run to convergence."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from toolkit.cluster.lanes import aligned_zeros
from toolkit.cluster.mixture.columns import MixtureColumn, categorical, gaussian, in_classes, term_count, terms_of, tied
from toolkit.cluster.mixture.em import EMOptions, Workspace, climb, converge
from toolkit.cluster.mixture.expectation import padded_table, scratch_for
from toolkit.cluster.mixture.maximisation import ComponentForm, State, new_state
from toolkit.cluster.mixture.starts import start_draws
from toolkit.cluster.mixture.structures import Constraint, constraint_for, fewest_rows
from toolkit.core.errors import InputError
from toolkit.core.parallel import run_tasks
from toolkit.core.rows import Rows

_STARTS_PER_FINALIST = 50
_FINALIST_TOLERANCE = 1e-7
_WINNER_TOLERANCE = 1e-10
_PLAIN_TOLERANCE = 1e-13  # without acceleration, small gains can go on for much longer
_MOST_ROUNDS = 5000
_STARTS_PER_LAST_ROUND = 2
_MOST_LAST_ROUNDS = 150
_PASSES_PER_START = 80
_TASK_PRODUCTS = 4e9  # rows x terms x components x passes: a few tenths of a second
_MOST_BYTES = 4e9
_TRIAL_K = 3
_TRIAL_STARTS = 12
_MOST_COLLAPSED = 0.7
_LEAST_ROWS = 50  # with fewer, it is the lack of rows that makes components collapse


@dataclass(frozen=True, eq=False)
class TermTables:
    """What every fit to one table shares."""

    columns: tuple[MixtureColumn, ...]
    single: np.ndarray  # see `padded_table`
    double: np.ndarray
    rows: int
    equal_proportions: bool

    @property
    def terms(self) -> np.ndarray:
        return self.double[: term_count(self.columns), : self.rows]


@dataclass(frozen=True, eq=False)
class Solution:
    """The end of the search for one structure and k. `state` is None if every start collapsed."""

    structure: str
    k: int
    state: State | None
    mean_log_likelihood: float  # of the standardised columns
    collapsed: int
    converged: bool


def check_memory(rows: Rows, columns: tuple[MixtureColumn, ...]) -> None:
    needed = 32 * term_count(columns) * len(rows.values)
    if needed > _MOST_BYTES:
        raise InputError(
            f"A mixture of {len(rows.values):,} distinct rows in {len(columns):,} columns needs about "
            f"{needed / 1e9:,.0f} GB. Use fewer columns, such as the first principal components, or a sample of rows."
        )


def term_tables(rows: Rows, columns: tuple[MixtureColumn, ...], equal_proportions: bool) -> TermTables:
    check_memory(rows, columns)
    weights = rows.weights / rows.weights.sum()
    terms = np.vstack([terms_of(rows.values, columns), 1 / weights])
    single, double = (padded_table(terms, weights, dtype) for dtype in (np.float32, np.float64))
    return TermTables(columns, single, double, len(weights), equal_proportions)


def search(tables: TermTables, structures: list[str], ks: list[int], restarts: int, seed: int) -> list[Solution]:
    tasks = []
    for k in reversed(ks):  # the longest first, so that the workers finish together
        draws = start_draws(seed, k, 1 if k == 1 else restarts)
        each = max(1, _passes_per_task(tables, k) // _PASSES_PER_START)
        for structure in structures:
            tasks += [(tables, structure, k, draws[first : first + each]) for first in range(0, len(draws), each)]
    climbs = zip(tasks, run_tasks(_climb, tasks, "Mixture starts"), strict=True)
    finals = [
        (tables, structure, k, seed, np.concatenate([reached for _, reached in parts]))
        for (structure, k), parts in groupby(climbs, key=lambda pair: pair[0][1:3])
    ]
    return run_tasks(_finish, finals, "Mixture winners")


def from_partition(tables: TermTables, structures: list[str], shares: np.ndarray) -> list[Solution]:
    """Plain EM from `shares` (k, distinct rows): the part of each distinct row that starts in each component."""
    return run_tasks(_from_partition, [(tables, structure, shares) for structure in structures], "Mixtures")


def collapse_rate(tables: TermTables, structure: str, k: int, restarts: int) -> float:
    """The share of starts that collapse. They are always the same starts, so this depends on the data alone."""
    return float(np.isinf(_climb(tables, structure, k, start_draws(0, k, restarts))).mean())


def _climb(tables: TermTables, structure: str, k: int, draws: np.ndarray) -> np.ndarray:
    return climb(*_setting(tables, structure, k), _new_state(tables, structure, k), draws)


def _finish(tables: TermTables, structure: str, k: int, seed: int, reached: np.ndarray) -> Solution:
    """Starts end too early to be ranked finely, so several go on. One that then collapses gives way to the next."""
    setting, draws = _setting(tables, structure, k), start_draws(seed, k, len(reached))
    sound = np.argsort(-reached, kind="stable")[: np.isfinite(reached).sum()].tolist()
    collapsed = len(reached) - len(sound)
    finalists: list[tuple[float, State]] = []
    while sound or finalists:
        if sound and len(finalists) <= len(reached) // _STARTS_PER_FINALIST:
            start, state = sound.pop(0), _new_state(tables, structure, k)
            climb(*setting, state, draws[start : start + 1])  # repeating a start is cheaper than storing them all
            score, _ = _converge(tables, setting, state, _FINALIST_TOLERANCE, accelerate=True)
            if np.isfinite(score):
                finalists = sorted([*finalists, (score, state)], key=lambda finalist: -finalist[0])
                continue
        else:
            _, state = finalists.pop(0)
            score, converged = _converge(tables, setting, state, _WINNER_TOLERANCE, accelerate=True)
            if np.isfinite(score) and (rounds := min(len(reached) // _STARTS_PER_LAST_ROUND, _MOST_LAST_ROUNDS)):
                # The parameters still move when the likelihood has all but stopped, enough to tip a borderline row.
                score, _ = converge(*setting, state, EMOptions(-np.inf, rounds, accelerate=True, precise=True))
            if np.isfinite(score):
                return Solution(structure, k, state, score, collapsed, converged)
        collapsed += 1
    return Solution(structure, k, None, np.nan, collapsed, True)


def _from_partition(tables: TermTables, structure: str, shares: np.ndarray) -> Solution:
    k = len(shares)
    state = _new_state(tables, structure, k)
    terms, weights = tables.double[: state.moments.shape[1], : tables.rows], tables.double[-1, : tables.rows]
    state.moments[:] = (shares * weights) @ terms.T
    # An accelerated step might land in another basin than the one that this start leads to.
    score, converged = _converge(tables, _setting(tables, structure, k), state, _PLAIN_TOLERANCE, accelerate=False)
    if np.isfinite(score):
        return Solution(structure, k, state, score, 0, converged)
    return Solution(structure, k, None, np.nan, 1, True)


def _converge(
    tables: TermTables,
    setting: tuple[Workspace, ComponentForm, Constraint | None],
    state: State,
    tolerance: float,
    *,
    accelerate: bool,
) -> tuple[float, bool]:
    """Ctrl-C cannot interrupt a kernel, so it is called for a few rounds at a time."""
    rounds = int(np.clip(_passes_per_task(tables, len(state.sizes)) // 6, 10, _MOST_ROUNDS))
    for _ in range(_MOST_ROUNDS // rounds):
        score, settled = converge(*setting, state, EMOptions(tolerance, rounds, accelerate, precise=True))
        if settled:
            break
    return score, settled


def _passes_per_task(tables: TermTables, k: int) -> int:
    # The constants stand for the work of a pass that does not grow with the rows or the terms.
    return int(_TASK_PRODUCTS / ((tables.rows + 500) * (len(tables.single) + 10) * k))


def _setting(tables: TermTables, structure: str, k: int) -> tuple[Workspace, ComponentForm, Constraint | None]:
    single, double = tables.single, tables.double
    distances = aligned_zeros(2, single.shape[1], np.float32)
    work = Workspace(single, double, scratch_for(single, k), scratch_for(double, k), distances)
    scales = np.array([column.scale for column in gaussian(tables.columns)])
    return work, _form(tables, structure), constraint_for(structure, scales)


def _new_state(tables: TermTables, structure: str, k: int) -> State:
    return new_state(_form(tables, structure), k, term_count(tables.columns) + 1)


def _form(tables: TermTables, structure: str) -> ComponentForm:
    spikes = np.array([column.spike_variance for column in gaussian(tables.columns)], dtype=float)
    levels = np.array([len(column.categories) for column in categorical(tables.columns)], dtype=np.intp)
    # Posteriors never quite reach 1, so a component that holds just enough rows counts a little under that number.
    return ComponentForm(spikes, levels, fewest_rows(structure, len(spikes)) - 0.1, tables.equal_proportions)


def without_fatal_ties(tables: TermTables, rows: Rows, structure: str) -> TermTables:
    """Cut tied columns into classes, the most tied first, until small fits stand. If they never do, cut none.

    A column's own counts cannot tell: a third of the rows at zero is harmless if the other values lie close by, and
    fatal if those rows are a cluster.
    """
    if tables.rows < _LEAST_ROWS or not tied(tables.columns):
        return tables
    trial = tables
    while collapse_rate(trial, structure, _TRIAL_K, _TRIAL_STARTS) > _MOST_COLLAPSED:
        if not (suspects := tied(trial.columns)):
            return tables
        most = max(column.ties for column in suspects)
        columns = tuple(
            in_classes(column.name, values) if column in suspects and column.ties > most / 2 else column
            for column, values in zip(trial.columns, rows.values.T, strict=True)
        )
        trial = term_tables(rows, columns, tables.equal_proportions)
    return trial
