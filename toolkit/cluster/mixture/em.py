"""EM itself: the climb from a random start, and the run to convergence. A fit that collapses scores minus infinity."""

from typing import NamedTuple

import numpy as np
from numba import njit

from toolkit.cluster.mixture.constraints import Constraint
from toolkit.cluster.mixture.expectation import Scratch, expect
from toolkit.cluster.mixture.maximisation import TOO_FEW_ROWS, Model, State, maximise
from toolkit.cluster.mixture.starts import begin

START_TOLERANCE = 1e-4  # a start ends when a row's mean log-likelihood gains less than this
_MOST_STEPS = 1000
_SINGLE_STRAIN = 1e3  # beyond this, rounding in single precision nears the tolerance
_SINGULAR_STRAIN = 1e10  # and beyond this, double precision cannot tell a variance from 0


class Work(NamedTuple):
    """The terms at both precisions, and one task's working space."""

    single: np.ndarray
    double: np.ndarray
    single_scratch: Scratch
    double_scratch: Scratch
    distances: np.ndarray


@njit(cache=True, nogil=True, error_model="numpy")
def climb(work: Work, model: Model, constraint: Constraint | None, state: State, draws: np.ndarray) -> np.ndarray:
    """The mean log-likelihood that each start, a row of `draws`, reaches. `state` is left at the last one's end.

    A start runs in single precision, at twice the speed, until a component grows too narrow for that.
    """
    k, d = state.means.shape
    terms = state.moments.shape[1]
    reached = np.empty(len(draws))
    before = np.empty((k, terms))
    for start in range(len(draws)):
        begin(work.single, d, terms - 2 - d * (d + 1) // 2, draws[start], work.distances, state.coefficients)
        for c in range(k):
            for i in range(d):
                for j in range(d):
                    state.axes[c, i, j] = i == j
        precise, steps, previous, current = False, 0, -np.inf, -np.inf
        while steps < _MOST_STEPS:
            if precise:
                current = expect(work.double, work.double_scratch, state.coefficients, state.moments)
            else:
                _copy(state.coefficients, before)
                current = expect(work.single, work.single_scratch, state.coefficients, state.moments)
            strain = maximise(state.moments, model, constraint, state)
            if strain > _SINGLE_STRAIN and not precise:
                precise = True
                _copy(before, state.coefficients)
                continue
            if _has_collapsed(strain):
                current = -np.inf
                break
            # The first pass scores the start's spheres, which are no density.
            if steps > 1 and current - previous < START_TOLERANCE:
                break
            previous, steps = current, steps + 1
        reached[start] = -np.inf if _has_spike(model, state) else current
    return reached


@njit(cache=True, nogil=True, error_model="numpy")
def converge(
    work: Work, model: Model, constraint: Constraint | None, state: State, tolerance: float, leap: bool, rounds: int
) -> tuple[float, bool]:
    """Carry on from `state.moments` in double precision; return the mean log-likelihood and whether it has settled.

    Near an optimum EM crawls along a curve. With `leap`, each round of two steps is followed by a jump along that
    curve, which is kept only if the likelihood rises (SQUAREM: Varadhan and Roland 2008).
    """
    here = state.moments
    k, terms = here.shape
    once, twice, beyond = np.empty((k, terms)), np.empty((k, terms)), np.empty((k, terms))
    longest, second, settled = 4.0, -np.inf, False
    for _ in range(rounds):
        first = _step(work, model, constraint, state, here, once)
        second = _step(work, model, constraint, state, once, twice) if first > -np.inf else first
        if second == -np.inf:
            return second, True
        settled = second - first < tolerance
        if settled:
            break
        if leap:
            length = _extrapolate(here, once, twice, longest, beyond)
            if _step(work, model, constraint, state, beyond, here) >= second:
                longest *= 4 if length == longest else 1
                continue
            longest = max(length / 4, 2.0)
        _copy(twice, here)
    second = _step(work, model, constraint, state, twice, here)
    return (-np.inf, True) if _has_spike(model, state) else (second, settled)


@njit(cache=True, nogil=True, error_model="numpy")
def _step(
    work: Work, model: Model, constraint: Constraint | None, state: State, moments: np.ndarray, following: np.ndarray
) -> float:
    if _has_collapsed(maximise(moments, model, constraint, state)):
        return -np.inf
    return expect(work.double, work.double_scratch, state.coefficients, following)


@njit(cache=True, nogil=True, error_model="numpy")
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


@njit(cache=True, nogil=True)
def _has_collapsed(strain: float) -> bool:
    return strain == TOO_FEW_ROWS or strain > _SINGULAR_STRAIN


@njit(cache=True, nogil=True)
def _has_spike(model: Model, state: State) -> bool:
    narrowness = 0.0
    for i in range(len(state.sharpest)):
        narrowness = max(narrowness, state.sharpest[i] * model.spike_variances[i])
    return narrowness > 1


@njit(cache=True, nogil=True)
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """``target[:] = source``, which numba takes seconds to compile."""
    for c in range(source.shape[0]):
        for t in range(source.shape[1]):
            target[c, t] = source[c, t]
