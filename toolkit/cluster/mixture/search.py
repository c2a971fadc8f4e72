"""The search for the likeliest sound fit: many starts, of which the best are run to convergence."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from toolkit.cluster.mixture.columns import Column, categorical, gaussian, term_count, terms_of
from toolkit.cluster.mixture.constraints import Constraint, constraint_for
from toolkit.cluster.mixture.em import Pace, Work, climb, converge
from toolkit.cluster.mixture.expectation import scratch_for, term_table
from toolkit.cluster.mixture.lanes import aligned_zeros
from toolkit.cluster.mixture.maximisation import Model, State, new_state
from toolkit.cluster.mixture.starts import start_draws
from toolkit.cluster.mixture.structures import fewest_rows
from toolkit.core.errors import InputError
from toolkit.core.parallel import run_tasks
from toolkit.core.rows import Rows

_STARTS_PER_FINALIST = 50
_FINALIST_TOLERANCE = 1e-7
_WINNER_TOLERANCE = 1e-10
_PLAIN_TOLERANCE = 1e-13  # without leaps, small gains can go on for much longer
_MOST_ROUNDS = 5000
_STARTS_PER_LAST_ROUND = 2
_MOST_LAST_ROUNDS = 150
_PASSES_PER_START = 80
_TASK_PRODUCTS = 4e9  # rows x terms x components x passes: a few tenths of a second
_MOST_BYTES = 4e9


@dataclass(frozen=True, eq=False)
class Problem:
    """What every fit to one table shares."""

    columns: tuple[Column, ...]
    single: np.ndarray  # see `term_table`
    double: np.ndarray
    rows: int
    equal_proportions: bool

    @property
    def terms(self) -> np.ndarray:
        return self.double[: term_count(self.columns), : self.rows]


@dataclass(frozen=True, eq=False)
class Outcome:
    """The end of the search for one structure and k. `state` is None if every start collapsed."""

    structure: str
    k: int
    state: State | None
    mean_log_likelihood: float  # of the standardised columns
    collapsed: int
    converged: bool


def pose(rows: Rows, columns: tuple[Column, ...], equal_proportions: bool) -> Problem:
    needed = 32 * term_count(columns) * len(rows.values)
    if needed > _MOST_BYTES:
        raise InputError(
            f"A mixture of {len(rows.values):,} distinct rows in {len(columns):,} columns needs about "
            f"{needed / 1e9:,.0f} GB. Use fewer columns, such as the first principal components, or a sample of rows."
        )
    weights = rows.weights / rows.weights.sum()
    terms = np.vstack([terms_of(rows.values, columns), 1 / weights])
    single, double = (term_table(terms, weights, dtype) for dtype in (np.float32, np.float64))
    return Problem(columns, single, double, len(weights), equal_proportions)


def search(problem: Problem, structures: list[str], ks: list[int], restarts: int, seed: int) -> list[Outcome]:
    tasks = []
    for k in reversed(ks):  # the longest first, so that the workers finish together
        draws = start_draws(seed, k, 1 if k == 1 else restarts)
        each = max(1, _passes_per_task(problem, k) // _PASSES_PER_START)
        for structure in structures:
            tasks += [(problem, structure, k, draws[first : first + each]) for first in range(0, len(draws), each)]
    climbs = zip(tasks, run_tasks(_climb, tasks, "Mixture starts"), strict=True)
    finals = [
        (problem, structure, k, seed, np.concatenate([reached for _, reached in parts]))
        for (structure, k), parts in groupby(climbs, key=lambda pair: pair[0][1:3])
    ]
    return run_tasks(_finish, finals, "Mixture winners")


def from_partition(problem: Problem, structures: list[str], shares: np.ndarray) -> list[Outcome]:
    """Plain EM from `shares` (k, distinct rows): the part of each distinct row that starts in each component."""
    return run_tasks(_from_partition, [(problem, structure, shares) for structure in structures], "Mixtures")


def collapse_rate(problem: Problem, structure: str, k: int, restarts: int) -> float:
    """The share of starts that collapse. They are always the same starts, so this depends on the data alone."""
    return float(np.isinf(_climb(problem, structure, k, start_draws(0, k, restarts))).mean())


def _climb(problem: Problem, structure: str, k: int, draws: np.ndarray) -> np.ndarray:
    return climb(*_setting(problem, structure, k), _new_state(problem, structure, k), draws)


def _finish(problem: Problem, structure: str, k: int, seed: int, reached: np.ndarray) -> Outcome:
    """Starts end too early to be ranked finely, so several go on. One that then collapses gives way to the next."""
    setting, draws = _setting(problem, structure, k), start_draws(seed, k, len(reached))
    sound = np.argsort(-reached, kind="stable")[: np.isfinite(reached).sum()].tolist()
    collapsed = len(reached) - len(sound)
    finalists: list[tuple[float, State]] = []
    while sound or finalists:
        if sound and len(finalists) <= len(reached) // _STARTS_PER_FINALIST:
            start, state = sound.pop(0), _new_state(problem, structure, k)
            climb(*setting, state, draws[start : start + 1])  # repeating a start is cheaper than storing them all
            score, _ = _converge(problem, setting, state, _FINALIST_TOLERANCE, leap=True)
            if np.isfinite(score):
                finalists = sorted([*finalists, (score, state)], key=lambda finalist: -finalist[0])
                continue
        else:
            _, state = finalists.pop(0)
            score, converged = _converge(problem, setting, state, _WINNER_TOLERANCE, leap=True)
            if np.isfinite(score) and (rounds := min(len(reached) // _STARTS_PER_LAST_ROUND, _MOST_LAST_ROUNDS)):
                # The parameters still move when the likelihood has all but stopped, enough to tip a borderline row.
                score, _ = converge(*setting, state, Pace(-np.inf, rounds, leap=True, precise=True))
            if np.isfinite(score):
                return Outcome(structure, k, state, score, collapsed, converged)
        collapsed += 1
    return Outcome(structure, k, None, np.nan, collapsed, True)


def _from_partition(problem: Problem, structure: str, shares: np.ndarray) -> Outcome:
    k = len(shares)
    state = _new_state(problem, structure, k)
    terms, weights = problem.double[: state.moments.shape[1], : problem.rows], problem.double[-1, : problem.rows]
    state.moments[:] = (shares * weights) @ terms.T
    # A leap might land in another basin than the one that this start leads to.
    score, converged = _converge(problem, _setting(problem, structure, k), state, _PLAIN_TOLERANCE, leap=False)
    if np.isfinite(score):
        return Outcome(structure, k, state, score, 0, converged)
    return Outcome(structure, k, None, np.nan, 1, True)


def _converge(
    problem: Problem, setting: tuple[Work, Model, Constraint | None], state: State, tolerance: float, *, leap: bool
) -> tuple[float, bool]:
    """Ctrl-C cannot interrupt a kernel, so it is called for a few rounds at a time."""
    rounds = int(np.clip(_passes_per_task(problem, len(state.sizes)) // 6, 10, _MOST_ROUNDS))
    for _ in range(_MOST_ROUNDS // rounds):
        score, settled = converge(*setting, state, Pace(tolerance, rounds, leap, precise=True))
        if settled:
            break
    return score, settled


def _passes_per_task(problem: Problem, k: int) -> int:
    # The constants stand for the work of a pass that does not grow with the rows or the terms.
    return int(_TASK_PRODUCTS / ((problem.rows + 500) * (len(problem.single) + 10) * k))


def _setting(problem: Problem, structure: str, k: int) -> tuple[Work, Model, Constraint | None]:
    single, double = problem.single, problem.double
    distances = aligned_zeros(2, single.shape[1], np.float32)
    work = Work(single, double, scratch_for(single, k), scratch_for(double, k), distances)
    scales = np.array([column.scale for column in gaussian(problem.columns)])
    return work, _model(problem, structure), constraint_for(structure, scales)


def _new_state(problem: Problem, structure: str, k: int) -> State:
    return new_state(_model(problem, structure), k, term_count(problem.columns) + 1)


def _model(problem: Problem, structure: str) -> Model:
    spikes = np.array([column.spike_variance for column in gaussian(problem.columns)], dtype=float)
    levels = np.array([len(column.categories) for column in categorical(problem.columns)], dtype=np.intp)
    # Posteriors never quite reach 1, so a component that holds just enough rows counts a little under that number.
    return Model(spikes, levels, fewest_rows(structure, len(spikes)) - 0.1, problem.equal_proportions)
