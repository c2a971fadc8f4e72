"""EM itself: the climb from a random start, and the run to convergence. A fit that collapses scores minus infinity."""

from typing import NamedTuple

import numpy as np

from toolkit.cluster.lanes import inner
from toolkit.cluster.mixture.expectation import Scratch, expect
from toolkit.cluster.mixture.maximisation import TOO_FEW_ROWS, ComponentForm, State, is_degenerate, maximise
from toolkit.cluster.mixture.starts import begin
from toolkit.cluster.mixture.structures import Constraint
from toolkit.core.kernels import kernel

START_TOLERANCE = 1e-4  # a start ends when a row's mean log-likelihood gains less than this
MOST_START_ROUNDS = 400
_ROUNDING = 1e-14  # of a mean log-likelihood
_SINGLE_CONDITION = 1e3  # beyond this, rounding in single precision nears the tolerance
_SINGULAR_CONDITION = 1e10  # and beyond this, double precision cannot tell a variance from 0


class Workspace(NamedTuple):
    """The terms at both precisions, and one task's working space."""

    single: np.ndarray
    double: np.ndarray
    single_scratch: Scratch
    double_scratch: Scratch
    distances: np.ndarray


class EMOptions(NamedTuple):
    """How `climb` proceeds.

    Near an optimum EM crawls along a curve. With `accelerate`, each round of two steps is followed by a jump along that
    curve, which is kept only if the likelihood rises (SQUAREM: Varadhan and Roland 2008).
    """

    tolerance: float  # the gain of a plain step at which to stop
    rounds: int
    accelerate: bool
    precise: bool  # double precision throughout, for a fit that is being finished


@kernel(error_model="numpy")
def climb(
    work: Workspace,
    form: ComponentForm,
    constraint: Constraint | None,
    state: State,
    draws: np.ndarray,
    options: EMOptions,
    reached: np.ndarray,
) -> bool:
    """Fill in the mean log-likelihood `reached` by each start, a row of `draws`, and say whether the last has settled.

    A row of no draws carries on from `state.moments`. `state` is left at the last start's end.
    """
    k, d = state.means.shape
    settled = False
    for start in range(len(draws)):
        if draws.shape[1]:
            begin(work.single, work.single_scratch, draws[start], work.distances, state)
            expect(work.double, work.double_scratch, state.coefficients, state.moments, state.moments.shape[1])
            for c in range(k):
                for i in range(d):
                    for j in range(d):
                        state.axes[c, i, j] = i == j
        # A start runs in single precision, at twice the speed, until a component grows too narrow for that.
        for precise in (options.precise, True):
            reached[start], settled = _converge(work, form, constraint, state, options, precise)
            if not np.isnan(reached[start]):
                break
    return settled


@inner
def _converge(
    work: Workspace, form: ComponentForm, constraint: Constraint | None, state: State, options: EMOptions, precise: bool
) -> tuple[float, bool]:
    """Carry on from `state.moments`; return the mean log-likelihood and whether it has settled.

    The log-likelihood is NaN if single precision will not do. `state.moments` is then the last that can be trusted.
    """
    k, terms = state.moments.shape
    here, once, twice, beyond = np.empty((k, terms)), np.empty((k, terms)), np.empty((k, terms)), np.empty((k, terms))
    _copy(state.moments, here)
    longest, second, settled = 4.0, -np.inf, False
    for left in range(options.rounds - 1, -1, -1):
        first = _step(work, form, constraint, state, precise, here, once)
        if not np.isfinite(first):
            return first, True
        _copy(here, state.moments)
        second = _step(work, form, constraint, state, precise, once, twice)
        if not np.isfinite(second):
            return second, True
        if not options.precise and is_degenerate(form, state):  # hardly one start in a thousand recovers
            return -np.inf, True
        settled = second - first < options.tolerance
        if settled or left == 0:
            break
        if options.accelerate:
            length = _extrapolate(here, once, twice, longest, beyond)
            if _step(work, form, constraint, state, precise, beyond, here) >= second - _ROUNDING:
                longest *= 4 if length == longest else 1
                continue
            longest = max(length / 4, 2.0)
        _copy(twice, here)
    _copy(twice, state.moments)
    return (-np.inf, True) if is_degenerate(form, state) else (second, settled)


@inner
def _step(
    work: Workspace,
    form: ComponentForm,
    constraint: Constraint | None,
    state: State,
    precise: bool,
    moments: np.ndarray,
    following: np.ndarray,
) -> float:
    """An M step from `moments`, then an E step into `following`. Returns the mean log-likelihood between the two."""
    condition_number = maximise(moments, form, constraint, state)
    if condition_number == TOO_FEW_ROWS:
        return -np.inf
    if precise:
        if condition_number > _SINGULAR_CONDITION:
            return -np.inf
        return expect(work.double, work.double_scratch, state.coefficients, following, following.shape[1])
    if condition_number > _SINGLE_CONDITION:
        return np.nan
    return expect(work.single, work.single_scratch, state.coefficients, following, following.shape[1])


@inner
def _extrapolate(here: np.ndarray, once: np.ndarray, twice: np.ndarray, longest: float, beyond: np.ndarray) -> float:
    """Write to `beyond` a point further along the curve through three successive moments; return the jump's length."""
    k, terms = here.shape
    speed = bend = 0.0
    for c in range(k):
        for t in range(terms - 1):  # the last term counts rows, on another scale
            speed += (once[c, t] - here[c, t]) ** 2
            bend += (twice[c, t] - 2 * once[c, t] + here[c, t]) ** 2
    length = max(np.sqrt(speed / bend), 1.0) if speed < longest**2 * bend else longest
    for c in range(k):
        for t in range(terms):
            step, turn = once[c, t] - here[c, t], twice[c, t] - 2 * once[c, t] + here[c, t]
            beyond[c, t] = here[c, t] + 2 * length * step + length**2 * turn
    return length


@inner
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """``target[:] = source``, which numba takes seconds to compile."""
    for c in range(source.shape[0]):
        for t in range(source.shape[1]):
            target[c, t] = source[c, t]
