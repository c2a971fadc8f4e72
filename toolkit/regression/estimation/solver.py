"""Weighted maximum likelihood by Newton's method, on plain arrays. Fits and placebo draws both come through here."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from toolkit.regression.estimation.identify import independent_columns, separated_among, separated_rows
from toolkit.regression.estimation.point import LEAST_ALPHA, MOST_ALPHA, Estimate, Point
from toolkit.regression.estimation.problem import EXACT, ROUGH, CountProblem, Within

TOLERANCE = 1e-17
_MOST_STEPS = 100
_SETTLED = 1e-2  # a step that moves nothing by more than this


class Step(NamedTuple):
    parameters: np.ndarray  # (columns + 1,) the coefficients, then log alpha
    levels: np.ndarray  # (levels,)
    gain: float  # twice what the step would add to a quadratic likelihood
    concave: bool


def maximise(problem: CountProblem, start: Estimate | None = None, tolerance: float = TOLERANCE) -> Point:
    """The maximum, on the rows and columns for which one exists. `tolerance` bounds the gain left for each count."""
    separated, used, within = separated_rows(problem)
    point = _first_point(problem, start, used, separated)
    enough = tolerance * float(problem.weights @ problem.counts)
    for _ in range(_MOST_STEPS):
        within, step = _newton_step(point, within)
        if step is None:
            break
        moves = problem.linear(step.parameters[:-1], step.levels)
        moves[point.estimate.separated] = 0
        sizes = step.parameters if problem.effects is None else np.append(step.parameters, np.abs(moves).max())
        # Near either limit of alpha the likelihood is flat, so a small gain alone does not mean a maximum.
        if step.concave and step.gain < enough and np.abs(sizes).max() < _SETTLED:
            within.refine(EXACT)
            point.within, point.estimate = within, replace(point.estimate, converged=within.sound)
            break
        if problem.effects is not None and (found := _running_off(point, step, moves)).any():
            point, within = _without_rows(point, found)
        elif (better := _line_search(point, step, moves)) is not None:
            point = better
        else:
            break
    return point


def _first_point(problem: CountProblem, start: Estimate | None, used: np.ndarray, separated: np.ndarray) -> Point:
    coefficients, alpha = np.zeros(len(used)), float(problem.dispersed)
    levels = np.zeros(problem.effects.count if problem.effects else 0)
    if start is not None:
        coefficients[used] = start.coefficients[used]
        levels = start.levels if len(start.levels) == len(levels) else levels
        # A limit is flat and cannot be left, so the search starts a few steps short of it.
        alpha *= start.alpha if start.alpha_is_free else (MOST_ALPHA / 100 if start.alpha else LEAST_ALPHA * 100)
    estimate = Estimate(coefficients, levels, alpha, used, np.flatnonzero(separated))
    if start is not None and start.alpha >= MOST_ALPHA:
        estimate = _raised(problem, estimate, np.log(MOST_ALPHA / alpha))
    if start is not None and (problem.effects is None or (alpha > 0 and levels is start.levels)):
        return Point(problem, estimate)

    # Each effect in turn, or the intercept, is set so that the rates add up to the counts.
    eta = problem.linear(estimate.coefficients, estimate.levels) + (0 if problem.offset is None else problem.offset)
    highest = eta[~separated].max()
    estimate = _raised(problem, estimate, -highest)
    rates = problem.weights * ~separated * np.exp(np.clip(eta - highest, -300, 0))
    counts = problem.weights * (problem.counts - problem.truncated)
    if problem.effects is None:
        return Point(problem, _raised(problem, estimate, np.log(counts.sum() / rates.sum())))
    levels = estimate.levels.copy()
    for grouping, first in zip(problem.effects.groupings, problem.effects.starts, strict=False):
        expected = grouping.sums(rates)
        ratios = np.divide(grouping.sums(counts), expected, out=np.ones(grouping.count), where=expected > 0)
        levels[first : first + grouping.count] += np.log(ratios)
        rates *= ratios.take(grouping.codes)
    return Point(problem, replace(estimate, levels=levels))


def _raised(problem: CountProblem, estimate: Estimate, amount: float) -> Estimate:
    """The estimate with every log rate higher by `amount`."""
    coefficients, levels = estimate.coefficients.copy(), estimate.levels.copy()
    if problem.effects is None:
        coefficients[0] += amount
    else:
        levels[: problem.effects.starts[1]] += amount
    return replace(estimate, coefficients=coefficients, levels=levels)


def _newton_step(point: Point, previous: Within) -> tuple[Within, Step | None]:
    """Where the likelihood is not concave, turning its curvature over keeps the step uphill."""
    for upturned in (False, True):
        within = point.curvature(ROUGH, previous, upturned)
        if within.sound:
            sums, levels = (each[:, 0] for each in within.solve_levels(point.scores[:, None], ROUGH))
        if within.sound:
            break
    else:
        return within, None
    gradient = point.scores @ point.problem.matrix
    if point.dispersed is not None:
        gradient = np.append(gradient, point.weights @ point.dispersed.score)
    gradient -= sums @ within.projection + levels @ within.residual
    free, change = point.free, np.zeros(len(point.estimate.used) + 1)
    curvatures, axes = np.linalg.eigh(within.products[np.ix_(free, free)])
    sizes = np.maximum(np.abs(curvatures), 1e-15 * curvatures.max(initial=1e-280))
    change[: len(free)][free] = axes @ (gradient[free] @ axes / sizes)
    own = change[: len(free)]
    concave = not upturned and bool((curvatures > 0).all())
    return within, Step(change, levels - within.projection @ own, float(own @ gradient + sums @ levels), concave)


def _running_off(point: Point, step: Step, moves: np.ndarray) -> np.ndarray:
    """(rows,) flags for rows that prove to be separated.

    While there are any, each of Newton's steps lowers some log rates by about 1 and soon leaves all others alone. So a
    fit that settles has none left, and in one that does not, the step itself shows where to look.
    """
    problem = point.problem
    at_floor = problem.counts == problem.truncated
    if moves.min() > -0.5 or np.abs(moves[~at_floor]).max() > 2 * _SETTLED:
        return np.zeros(len(moves), dtype=bool)
    live = point.weights > 0
    suspects = live & at_floor & ((np.abs(moves) > 5 * _SETTLED) | (point.eta < -15))
    return separated_among(problem, suspects, live & ~suspects, (step.parameters[:-1], step.levels))


def _without_rows(point: Point, separated: np.ndarray) -> tuple[Point, Within]:
    problem, estimate = point.problem, point.estimate
    separated[estimate.separated] = True
    within = Within(problem, 1.0 - separated)
    used = independent_columns(within, problem.rounding)
    if (used == estimate.used).all():
        return Point(problem, replace(estimate, separated=np.flatnonzero(separated))), within
    return _first_point(problem, None, used, separated), within


def _line_search(point: Point, step: Step, moves: np.ndarray) -> Point | None:
    problem, estimate = point.problem, point.estimate
    length = 1 / max(1.0, abs(step.parameters[-1]) / 2)
    rounding = 1e-13 * float(point.weights @ np.abs(point.rows.value))
    for _ in range(40):
        eta = point.eta + length * moves
        moved = replace(
            estimate,
            coefficients=estimate.coefficients + length * step.parameters[:-1],
            levels=estimate.levels + length * step.levels,
            alpha=estimate.alpha * float(np.exp(length * step.parameters[-1])),
        )
        if moved.alpha > MOST_ALPHA:
            # Towards the log series it is alpha x mu that settles, so the rates follow alpha back.
            back = np.log(moved.alpha / MOST_ALPHA) * problem.truncated
            moved, eta = replace(_raised(problem, moved, back), alpha=MOST_ALPHA), eta + back
        elif estimate.alpha_is_free and moved.alpha < LEAST_ALPHA / max(1.0, problem.counts.max()):
            moved = replace(moved, alpha=0.0)
        trial = Point(problem, moved, eta)
        if np.isfinite(trial.value) and trial.value >= point.value - rounding:
            return trial
        length /= 2
    return None
