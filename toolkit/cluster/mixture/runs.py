"""One model on one table: the arrays that the kernels need, and the calls to them."""

from dataclasses import dataclass

import numpy as np

from toolkit.cluster.geometry import coreset
from toolkit.cluster.lanes import aligned_zeros, padded_table
from toolkit.cluster.mixture.columns import MixtureColumn, categorical, gaussian, term_count, terms_of
from toolkit.cluster.mixture.em import MOST_START_ROUNDS, START_TOLERANCE, EMOptions, Workspace, climb
from toolkit.cluster.mixture.expectation import scratch_for
from toolkit.cluster.mixture.maximisation import ComponentForm, State, new_state
from toolkit.cluster.mixture.structures import constraint_for, fewest_rows
from toolkit.core.errors import InputError
from toolkit.core.rows import Rows

_MOST_ROUNDS = 5000
_TASK_PRODUCTS = 4e9  # rows x terms x components x passes: a few tenths of a second
_MOST_BYTES = 4e9
_NO_DRAWS = np.empty((1, 0))
_AS_A_START = EMOptions(START_TOLERANCE, MOST_START_ROUNDS, accelerate=True, precise=False)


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

    @property
    def weights(self) -> np.ndarray:
        return self.double[-1, : self.rows]

    def sampled(self, size: int, rng: np.random.Generator) -> "TermTables":
        d = len(gaussian(self.columns))
        linear = self.terms[1 : len(self.terms) - d * (d + 1) // 2]
        rows, weights = coreset(linear.T, self.weights, size, rng)
        return _tables(self.terms[:, rows], weights, self.columns, self.equal_proportions)

    def passes_per_task(self, k: int) -> int:
        # The constants stand for the work of a pass that does not grow with the rows or the terms.
        return int(_TASK_PRODUCTS / ((self.rows + 500) * (len(self.single) + 10) * k))


def check_memory(rows: Rows, columns: tuple[MixtureColumn, ...]) -> None:
    needed = 32 * term_count(columns) * len(rows.values)
    if needed > _MOST_BYTES:
        raise InputError(
            f"A mixture of {len(rows.values):,} distinct rows in {len(columns):,} columns needs about "
            f"{needed / 1e9:,.0f} GB. Use fewer columns, such as the first principal components, or a sample of rows."
        )


def term_tables(rows: Rows, columns: tuple[MixtureColumn, ...], equal_proportions: bool) -> TermTables:
    check_memory(rows, columns)
    return _tables(terms_of(rows.values, columns), rows.weights, columns, equal_proportions)


def _tables(
    terms: np.ndarray, weights: np.ndarray, columns: tuple[MixtureColumn, ...], equal_proportions: bool
) -> TermTables:
    weights = weights / weights.sum()
    terms = np.vstack([terms, 1 / weights])
    single, double = (padded_table(terms, weights, dtype) for dtype in (np.float32, np.float64))
    return TermTables(columns, single, double, len(weights), equal_proportions)


class Runs:
    """EM for one covariance structure and k, with working space for one thread. Scores are mean log-likelihoods."""

    def __init__(self, tables: TermTables, structure: str, k: int) -> None:
        single, double, numeric = tables.single, tables.double, gaussian(tables.columns)
        spikes = np.array([column.spike_variance for column in numeric], dtype=float)
        levels = np.array([len(column.categories) for column in categorical(tables.columns)], dtype=np.intp)
        # Posteriors never quite reach 1, so a component that holds just enough rows counts a little under that number.
        fewest = fewest_rows(structure, len(spikes)) - 0.1
        self.form = ComponentForm(spikes, levels, fewest, tables.equal_proportions, structure == "VVI")
        distances = aligned_zeros(2, single.shape[1], np.float32)
        self._work = Workspace(single, double, scratch_for(single, k), scratch_for(double, k), distances)
        self._constraint = constraint_for(structure, np.array([column.scale for column in numeric]))
        self._blank = new_state(self.form, k, term_count(tables.columns) + 1)
        self._rounds_per_call = min(max(tables.passes_per_task(k) // 6, 10), _MOST_ROUNDS)

    def new_state(self) -> State:
        return State(*(array.copy() for array in self._blank))

    def start(self, draws: np.ndarray) -> tuple[np.ndarray, State]:
        """What each random start, a row of `draws`, reaches; and the end of the last."""
        state = self.new_state()
        return self._climb(state, draws, _AS_A_START)[0], state

    def carry_on(self, state: State, options: EMOptions = _AS_A_START) -> tuple[float, bool]:
        """Run from `state.moments`; return the score and whether it has settled."""
        scores, settled = self._climb(state, _NO_DRAWS, options)
        return float(scores[0]), settled

    def converge(self, state: State, tolerance: float, *, accelerate: bool = True) -> tuple[float, bool]:
        """The same in double precision. Ctrl-C cannot interrupt a kernel, so it is called a few rounds at a time."""
        options = EMOptions(tolerance, self._rounds_per_call, accelerate, precise=True)
        for _ in range(_MOST_ROUNDS // options.rounds):
            score, settled = self.carry_on(state, options)
            if settled:
                break
        return score, settled

    def _climb(self, state: State, draws: np.ndarray, options: EMOptions) -> tuple[np.ndarray, bool]:
        scores = np.empty(len(draws))
        return scores, climb(self._work, self.form, self._constraint, state, draws, options, scores)
