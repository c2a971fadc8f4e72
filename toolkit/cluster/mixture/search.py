"""The search for the likeliest sound fit at each k: many starts, of which the best are run to convergence.

Most of the work would go to values of k whose BIC is hopeless, so those run only the first heat of starts. They
make up for the rest by splitting a component of the fit at k - 1, which does better at a large k than random starts.
Starts cannot be raced against each other instead: the eventual winner is mid-field until its last steps.
"""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from toolkit.cluster.mixture.columns import gaussian, in_classes, tied
from toolkit.cluster.mixture.em import EMOptions
from toolkit.cluster.mixture.maximisation import State
from toolkit.cluster.mixture.result import parameter_count
from toolkit.cluster.mixture.runs import Runs, TermTables, term_tables
from toolkit.cluster.mixture.starts import split_component, start_draws
from toolkit.core.parallel import run_tasks
from toolkit.core.rows import Rows
from toolkit.core.streams import stream

HEAT = 50  # starts that every k runs
_GROWN = 2  # fits at each k that are kept, to be split for the next
_NEIGHBOURS = 2  # values of k beyond the leader that run all their starts, whatever their BIC
_SAMPLE = 4000  # distinct rows on which the starts run, if there are more than twice as many
_SAMPLE_PER_DIMENSION = 12  # or this many for each component and Gaussian column
_PLAIN_TOLERANCE = 1e-13  # without acceleration, small gains can go on for much longer
_PASSES_PER_START = 80
_TRIAL_K = 3
_TRIAL_STARTS = 12
_MOST_COLLAPSED = 0.7
_LEAST_ROWS = 50  # with fewer, it is the lack of rows that makes components collapse


class _Effort(NamedTuple):
    """How the best starts are finished. They end too early to be ranked finely, so several go on."""

    finalists: int
    finalist_tolerance: float
    winner_tolerance: float
    last_rounds: int = 0  # parameters still move when the likelihood has all but stopped, enough to tip a row


@dataclass(frozen=True, eq=False)
class Solution:
    """The end of the search for one structure and k. `state` is None if every start collapsed."""

    structure: str
    k: int
    state: State | None
    mean_log_likelihood: float  # of the standardised columns
    starts: int
    collapsed: int
    converged: bool


@dataclass(eq=False)
class _Entry:
    """The search so far for one structure and k."""

    structure: str
    k: int
    draws: np.ndarray
    reached: np.ndarray = field(default_factory=lambda: np.empty(0))  # by each start that has run
    heat_score: float = -np.inf  # of the heat's best start, on all rows
    grown: list[tuple[float, State]] = field(default_factory=list)  # that fit and the splits of k - 1, best first
    has_smaller: bool = False  # whether k - 1 is in the sweep


def screening_tables(tables: TermTables, largest_k: int, seed: int) -> TermTables:
    """The rows on which random starts run: all of them, or a weighted sample of a large table."""
    size = max(_SAMPLE, _SAMPLE_PER_DIMENSION * largest_k * (len(gaussian(tables.columns)) + 1))
    return tables if tables.rows <= 2 * size else tables.sampled(size, stream(seed, "mixture sample"))


def search(
    tables: TermTables,
    screen: TermTables,
    structures: list[str],
    ks: list[int],
    restarts: int,
    observations: float,
    seed: int,
) -> list[Solution]:
    """A solution for each structure and k. `screen` is from `screening_tables`, and `observations` is BIC's n."""
    sampled = screen.rows < tables.rows
    sweeps = [[_Entry(name, k, start_draws(seed, k, 1 if k == 1 else restarts)) for k in ks] for name in structures]
    contenders = [entry for sweep in sweeps for entry in sweep]
    if sampled or (restarts > HEAT and len(ks) > 1 + _NEIGHBOURS):
        _run_starts(screen, contenders, HEAT)
        splits = 1 + restarts // (125 if sampled else 12)
        sweeps = run_tasks(_grow, [(tables, screen, sweep, splits, seed) for sweep in sweeps], "Mixture splits")
        contenders = [entry for sweep in sweeps for entry in _contenders(tables, sweep, observations)]
    _run_starts(screen, contenders, restarts)

    finals = []
    for entry in sorted((entry for sweep in sweeps for entry in sweep), key=lambda entry: -entry.k):
        starts = len(entry.reached)
        if entry not in contenders:
            effort = _Effort(1, 1e-5, 1e-6) if sampled else _Effort(1, 1e-6, 1e-8)
        elif sampled:
            effort = _Effort(1 + starts // 125, 1e-5, 1e-8 if starts > HEAT else 1e-6)
        else:
            effort = _Effort(1 + starts // 50, 1e-7, 1e-10, min(starts // 2, 150))
            entry.grown = []  # the choice of k rests on random starts alone, whatever else is in the sweep
        finals.append((tables, screen, entry, effort))
    return run_tasks(_finish, finals, "Mixture winners")


def from_partition(tables: TermTables, structures: list[str], shares: np.ndarray) -> list[Solution]:
    """Plain EM from `shares` (k, distinct rows): the part of each distinct row that starts in each component."""
    return run_tasks(_from_partition, [(tables, structure, shares) for structure in structures], "Mixtures")


def without_fatal_ties(tables: TermTables, rows: Rows, structure: str) -> TermTables:
    """Cut tied columns into classes, the most tied first, until small fits stand. If they never do, cut none.

    A column's own counts cannot tell: a third of the rows at zero is harmless if the other values lie close by, and
    fatal if those rows are a cluster. The trial's starts are always the same, so this depends on the data alone.
    """
    if tables.rows < _LEAST_ROWS or not tied(tables.columns):
        return tables
    trial, draws = tables, start_draws(0, _TRIAL_K, _TRIAL_STARTS)
    while np.isinf(_climb(trial, structure, _TRIAL_K, draws)).mean() > _MOST_COLLAPSED:
        if not (suspects := tied(trial.columns)):
            return tables
        most = max(column.ties for column in suspects)
        columns = tuple(
            in_classes(column.name, values) if column in suspects and column.ties > most / 2 else column
            for column, values in zip(trial.columns, rows.values.T, strict=True)
        )
        trial = term_tables(rows, columns, tables.equal_proportions)
    return trial


def _run_starts(screen: TermTables, entries: list[_Entry], up_to: int) -> None:
    batches = []
    for entry in sorted(entries, key=lambda entry: -entry.k):  # the longest first, so that workers finish together
        draws, each = entry.draws[len(entry.reached) : up_to], screen.passes_per_task(entry.k) // _PASSES_PER_START + 1
        batches += [(entry, draws[first : first + each]) for first in range(0, len(draws), each)]
    tasks = [(screen, entry.structure, entry.k, draws) for entry, draws in batches]
    for (entry, _), reached in zip(batches, run_tasks(_climb, tasks, "Mixture starts"), strict=True):
        entry.reached = np.concatenate([entry.reached, reached])


def _climb(tables: TermTables, structure: str, k: int, draws: np.ndarray) -> np.ndarray:
    return Runs(tables, structure, k).start(draws)[0]


def _sound_starts(screen: TermTables, entry: _Entry) -> Iterator[State]:
    """The ends of the starts that did not collapse, best first. Repeating a start is cheaper than storing them all."""
    runs = Runs(screen, entry.structure, entry.k)
    for start in np.argsort(-entry.reached, kind="stable")[: np.isfinite(entry.reached).sum()]:
        yield runs.start(entry.draws[start : start + 1])[1]


def _grow(tables: TermTables, screen: TermTables, sweep: list[_Entry], splits: int, seed: int) -> list[_Entry]:
    """Going up one structure's sweep, fit all rows from the heat's best start and from splits of the fits before."""
    sweep = [replace(entry) for entry in sweep]
    tolerance = 1e-5 if screen.rows < tables.rows else 1e-6
    for smaller, entry in zip([None, *sweep], sweep, strict=False):
        runs, rng = Runs(tables, entry.structure, entry.k), stream(seed, "mixture splits", entry.k)
        entry.has_smaller = smaller is not None and smaller.k == entry.k - 1
        parents = [state for _, state in smaller.grown] if smaller is not None and entry.has_smaller else []
        trials = []
        for parent in islice(cycle(parents), splits):
            split_component(parent, runs.form, rng, state := runs.new_state())
            if np.isfinite(score := runs.carry_on(state)[0]):
                trials.append((score, state))
        heat = list(islice(_sound_fits(runs, _sound_starts(screen, entry), tolerance), 1))
        split = islice(_sound_fits(runs, (state for _, state in _best_first(trials)), tolerance), _GROWN)
        entry.heat_score, entry.grown = heat[0][0] if heat else -np.inf, _best_first([*heat, *split])
    return sweep


def _sound_fits(runs: Runs, states: Iterable[State], tolerance: float) -> Iterator[tuple[float, State]]:
    """Those of `states` that still stand when they are run further."""
    for state in states:
        if np.isfinite(score := runs.converge(state, tolerance)[0]):
            yield score, state


def _best_first(fits: list[tuple[float, State]]) -> list[tuple[float, State]]:
    return sorted(fits, key=lambda fit: -fit[0])


def _contenders(tables: TermTables, sweep: list[_Entry], observations: float) -> list[_Entry]:
    """The entries of one structure that run all their starts: those that BIC may yet pick, and any smaller k.

    More starts are taken to gain at most twice what the best of the heat gained over its median.
    """

    def bic(entry: _Entry, score: float) -> float:
        parameters = parameter_count(entry.structure, entry.k, tables.columns, tables.equal_proportions)
        return float(-2 * observations * score + parameters * np.log(observations))

    def at_best(entry: _Entry) -> float:
        sound = entry.reached[np.isfinite(entry.reached)]
        hope = 2 * (sound.max() - np.median(sound)) if len(sound) else 0
        return bic(entry, entry.grown[0][0] + hope) if entry.grown else np.inf

    leader = min(sweep, key=lambda entry: bic(entry, entry.heat_score))
    lowest = bic(leader, leader.heat_score)
    return [
        entry
        for entry in sweep
        if entry.k <= leader.k + _NEIGHBOURS or not entry.has_smaller or at_best(entry) <= lowest
    ]


def _finish(tables: TermTables, screen: TermTables, entry: _Entry, effort: _Effort) -> Solution:
    """Run the best starts further, and the best of those to convergence. One that collapses gives way to the next."""
    runs, starts = Runs(tables, entry.structure, entry.k), len(entry.reached)
    collapsed = starts - int(np.isfinite(entry.reached).sum())
    grown, random = [deepcopy(state) for _, state in entry.grown], _sound_starts(screen, entry)
    finalists: list[tuple[float, State]] = []
    places = effort.finalists
    while True:
        if len(finalists) < places:
            # The best grown fit goes first. With every start run, the random ones follow.
            is_grown = bool(grown) and (not finalists or starts < len(entry.draws))
            if (state := grown.pop(0) if is_grown else next(random, None)) is None:
                places = 0
            elif np.isfinite(score := runs.converge(state, effort.finalist_tolerance)[0]):
                finalists = _best_first([*finalists, (score, state)])
            elif not is_grown:
                collapsed += 1
            continue
        if not finalists:
            return Solution(entry.structure, entry.k, None, np.nan, starts, starts, True)
        _, state = finalists.pop(0)
        score, converged = runs.converge(state, effort.winner_tolerance)
        if np.isfinite(score) and effort.last_rounds:
            score, _ = runs.carry_on(state, EMOptions(-np.inf, effort.last_rounds, accelerate=True, precise=True))
        if np.isfinite(score):
            return Solution(entry.structure, entry.k, state, score, starts, min(collapsed, starts), converged)
        collapsed += 1


def _from_partition(tables: TermTables, structure: str, shares: np.ndarray) -> Solution:
    k = len(shares)
    runs = Runs(tables, structure, k)
    state = runs.new_state()
    state.moments[:] = (shares * tables.weights) @ tables.double[: state.moments.shape[1], : tables.rows].T
    # An accelerated step might land in another basin than the one that this start leads to.
    score, converged = runs.converge(state, _PLAIN_TOLERANCE, accelerate=False)
    if np.isfinite(score):
        return Solution(structure, k, state, score, 1, 0, converged)
    return Solution(structure, k, None, np.nan, 1, 1, True)
