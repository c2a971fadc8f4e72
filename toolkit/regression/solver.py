"""Weighted maximum likelihood by Newton's method, on plain arrays. Fits and placebo draws both come through here."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from toolkit.regression.families import likelihood
from toolkit.regression.identify import gram, independent_columns, null_space, separated_rows

# Beyond these the negative binomial cannot be told from its limits: Poisson, and when truncated the log series.
LEAST_ALPHA, MOST_ALPHA = 1e-5, 1e6
TOLERANCE = 1e-17
_MOST_STEPS = 100


@dataclass(frozen=True, eq=False)
class CountProblem:
    matrix: np.ndarray  # (rows, columns), standardised, the intercept first
    counts: np.ndarray  # (rows,) floats, after any shift
    weights: np.ndarray  # (rows,)
    truncated: bool
    dispersed: bool


@dataclass(frozen=True, eq=False)
class Estimate:
    coefficients: np.ndarray  # (columns,) of the standardised matrix; 0 where not used
    alpha: float  # 0 for Poisson
    used: np.ndarray  # (columns,) flags
    separated: np.ndarray  # positions of the rows that are predicted perfectly, and so carry no information
    converged: bool = False

    @property
    def alpha_is_free(self) -> bool:
        return 0 < self.alpha < MOST_ALPHA


class Point:
    """The likelihood at an estimate. Its parameters are the used coefficients, then log alpha if that is free."""

    def __init__(self, problem: CountProblem, estimate: Estimate) -> None:
        self.problem, self.estimate = problem, estimate
        self.weights = problem.weights.copy()
        self.weights[estimate.separated] = 0
        eta = problem.matrix @ estimate.coefficients
        eta[estimate.separated] = 0
        with np.errstate(all="ignore"):  # a trial step may overflow, and is then halved
            self.rows = likelihood(problem.counts, eta, estimate.alpha, problem.truncated)
            self.value = float(self.weights @ self.rows.value)
        self.dispersed = self.rows.dispersed if estimate.alpha_is_free else None

    @cached_property
    def mean(self) -> np.ndarray:
        mean = self.rows.mean.copy()
        mean[self.estimate.separated] = self.problem.truncated
        return mean

    @cached_property
    def matrix(self) -> np.ndarray:
        """The used columns."""
        return self.problem.matrix if self.estimate.used.all() else self.problem.matrix[:, self.estimate.used]

    @cached_property
    def gradient(self) -> np.ndarray:
        gradient = (self.weights * self.rows.score) @ self.matrix
        return gradient if self.dispersed is None else np.append(gradient, self.weights @ self.dispersed.score)

    @cached_property
    def information(self) -> np.ndarray:
        """Minus the Hessian."""
        block = gram(self.matrix, self.weights * self.rows.curvature)
        if self.dispersed is None:
            return block
        cross = (self.weights * self.dispersed.cross_curvature) @ self.matrix
        return np.block([[block, cross[:, None]], [cross, self.weights @ self.dispersed.curvature]])

    def influence(self, response: np.ndarray) -> np.ndarray:
        """(rows, c): each row's weighted score times `response`, which is (parameters, c)."""
        influence = self.matrix @ response[: self.matrix.shape[1]] * (self.weights * self.rows.score)[:, None]
        if self.dispersed is not None:
            influence += np.outer(self.weights * self.dispersed.score, response[-1])
        return influence

    @cached_property
    def present(self) -> np.ndarray:
        """(columns,) flags: those that are not constant or collinear on all rows, the separated included."""
        matrix = self.problem.matrix
        if not len(self.estimate.separated):
            return self.estimate.used
        return independent_columns(gram(matrix, np.ones(len(matrix))))

    def unidentified(self) -> np.ndarray:
        """(columns, directions): the combinations of columns that move only separated rows."""
        present, used = self.present, self.estimate.used
        loose = np.zeros((len(present), (present & ~used).sum()))
        if loose.size:
            products = gram(self.problem.matrix, (self.weights > 0).astype(float))[np.ix_(present, present)]
            loose[present] = null_space(products, used[present])
        return np.where(np.abs(loose) > 1e-9, loose, 0)


def maximise(problem: CountProblem, start: Estimate | None = None, tolerance: float = TOLERANCE) -> Point:
    """The maximum, on the rows and columns for which one exists. `tolerance` bounds the gain left for each count."""
    separated = separated_rows(problem.matrix, problem.counts == problem.truncated)
    used = independent_columns(gram(problem.matrix, (~separated).astype(float)))
    coefficients = np.zeros(len(used))
    if start is None:
        coefficients[0] = np.log(np.average(problem.counts - problem.truncated, weights=problem.weights))
        alpha = float(problem.dispersed)
    else:
        coefficients[used] = start.coefficients[used]
        alpha = start.alpha if start.alpha_is_free else float(problem.dispersed)
        if start.alpha >= MOST_ALPHA:
            coefficients[0] += np.log(MOST_ALPHA)
    point = Point(problem, Estimate(coefficients, alpha, used, np.flatnonzero(separated)))
    enough = tolerance * float(problem.weights @ problem.counts)
    for _ in range(_MOST_STEPS):
        if not np.isfinite(point.information).all():
            break
        step, concave = _newton_step(point)
        # Near either limit of alpha the likelihood is flat, so a small gain alone does not mean a maximum.
        if concave and step @ point.gradient < enough and np.abs(step).max() < 1e-2:
            point.estimate = replace(point.estimate, converged=True)
            break
        if (better := _line_search(point, step)) is None:
            break
        point = better
    return point


def _newton_step(point: Point) -> tuple[np.ndarray, bool]:
    """Where the likelihood is not concave, turning its curvature over keeps the step uphill."""
    curvatures, axes = np.linalg.eigh(point.information)
    sizes = np.maximum(np.abs(curvatures), 1e-15 * curvatures[-1])
    return axes @ (point.gradient @ axes / sizes), bool(curvatures[0] > 0)


def _line_search(point: Point, step: np.ndarray) -> Point | None:
    estimate = point.estimate
    if estimate.alpha_is_free:
        step = step / max(1.0, abs(step[-1]) / 2)
    rounding = 1e-13 * float(point.weights @ np.abs(point.rows.value))
    for _ in range(40):
        coefficients, alpha = estimate.coefficients.copy(), estimate.alpha
        coefficients[estimate.used] += step[: estimate.used.sum()]
        if estimate.alpha_is_free:
            alpha *= float(np.exp(step[-1]))
            if alpha > MOST_ALPHA:
                # Towards the log series it is alpha x mu that settles, so the intercept follows alpha back.
                coefficients[0] += np.log(alpha / MOST_ALPHA) * point.problem.truncated
                alpha = MOST_ALPHA
            elif alpha < LEAST_ALPHA / max(1.0, point.problem.counts.max()):
                alpha = 0.0
        trial = Point(point.problem, replace(estimate, coefficients=coefficients, alpha=alpha))
        if np.isfinite(trial.value) and trial.value >= point.value - rounding:
            return trial
        step = step / 2
    return None
