"""The arrays of a count regression, and their products once the absorbed effects are taken out."""

from dataclasses import dataclass

import numpy as np

from toolkit.regression.covariance import gram
from toolkit.regression.estimation.effects import Absorber, Effects

# Bounds on a projection's squared residual, as a share of the column's own square. Its error enters a product squared.
EXACT, ROUGH = 1e-18, 1e-7


@dataclass(frozen=True, eq=False)
class CountProblem:
    matrix: np.ndarray  # (rows, columns), standardised, the intercept first
    counts: np.ndarray  # (rows,) floats, after any shift
    weights: np.ndarray  # (rows,)
    truncated: bool
    dispersed: bool
    rounding: np.ndarray  # (columns,) the variance of each column's rounding error
    offset: np.ndarray | None = None  # (rows,)
    effects: Effects | None = None

    def linear(self, coefficients: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """(rows, ...): the regressors times `coefficients`, plus the effects' dummies times `levels`."""
        values = self.matrix @ coefficients
        if self.effects is not None:
            self.effects.add_spread(values, levels)
        return values


class Within:
    """The weighted products of the regressors, less what the absorbed effects explain of them.

    `border` adds a last parameter that is no regressor: its product with each row's log rate, and with itself.

    Attributes
    ----------
    raw, products : ndarray of shape (columns, columns)
        Before and after the effects are taken out.
    projection, residual : ndarray of shape (levels, columns)
        Each column's coefficients on the effects, and what their equations leave unsolved.
    """

    def __init__(
        self,
        problem: CountProblem,
        weights: np.ndarray,
        precision: float = EXACT,
        previous: "Within | None" = None,
        border: tuple[np.ndarray, float] | None = None,
    ) -> None:
        matrix, effects = problem.matrix, problem.effects
        self.raw = gram(matrix, weights)
        if border is not None:
            cross = border[0] @ matrix
            self.raw = np.block([[self.raw, cross[:, None]], [cross, border[1]]])
        self.products, self.absorber = self.raw, None
        self.projection = self.residual = np.zeros((0, len(self.raw)))
        if effects is None or not np.isfinite(self.raw).all():
            return
        self._sums = effects.sums(matrix, weights)
        if border is not None:
            self._sums = np.column_stack([self._sums, effects.sums(border[0])])
        self.absorber = Absorber(effects, weights, previous.absorber if previous else None)
        if previous is not None:
            self.projection = previous.projection
        self.refine(precision)

    @property
    def sound(self) -> bool:
        return bool(np.isfinite(self.products).all()) and (self.absorber is None or self.absorber.sound)

    def refine(self, precision: float) -> None:
        if self.absorber is None:
            return
        start = self.projection if self.projection.shape == self._sums.shape else None
        enough = precision * np.abs(np.diag(self.raw))
        self.projection, self.residual = self.absorber.solve(self._sums, enough, start)
        explained = self.projection.T @ (self._sums + self.residual)
        self.products = self.raw - (explained + explained.T) / 2

    def solve_levels(self, loads: np.ndarray, precision: float = EXACT) -> tuple[np.ndarray, np.ndarray]:
        """For `loads` (rows, c): their sums by level, and the coefficients of the effects alone that answer them."""
        if self.absorber is None:
            return np.zeros((0, loads.shape[1])), np.zeros((0, loads.shape[1]))
        sums = self.absorber.effects.sums(loads)
        return sums, self.absorber.solve(sums, precision * self.absorber.size(sums))[0]
