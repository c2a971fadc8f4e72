"""The M step: from each component's sums of terms to its parameters, and on to the coefficients of its log density.

The terms are, in order: 1; the d Gaussian columns; an indicator for each category but the first of each categorical
column; the products x[i] x[j] for j <= i; and 1 / weight, whose weighted sum counts a component's distinct rows.
"""

from typing import NamedTuple

import numpy as np

from toolkit.cluster.lanes import inner
from toolkit.cluster.mixture.structures import Constraint, constrain

TOO_FEW_ROWS = -1.0
_LEAST_PROBABILITY = 1e-10  # keeps the logarithm of a category that a component lacks finite
_SLIVER_ROWS = 5  # times the d + 1 rows that span d dimensions
_SPECK_ROWS = 2  # likewise
_SLIVER_SHARE = 0.1
_SLIVER_THINNESS = 20.0  # longest over shortest standard deviation, each relative to the typical component's


class ComponentForm(NamedTuple):
    spike_variances: np.ndarray  # (d,) a conditional variance below this is a spike on tied values
    levels: np.ndarray  # (categorical columns,) how many categories each has
    fewest_rows: float
    equal_proportions: bool
    diagonal: bool


class State(NamedTuple):
    """One fit in progress, on standardised columns."""

    moments: np.ndarray  # (k, terms)
    coefficients: np.ndarray  # (k, terms)
    sizes: np.ndarray  # (k,) each component's share of the weight
    means: np.ndarray  # (k, d)
    covariances: np.ndarray  # (k, d, d)
    probabilities: np.ndarray  # (k, categories of all categorical columns)
    axes: np.ndarray  # (k, d, d) see `constrain`
    conditional: np.ndarray  # (k, d) each column's variance given the others
    inverse: np.ndarray  # (d, d) working space


def new_state(form: ComponentForm, k: int, terms: int) -> State:
    d = len(form.spike_variances)
    return State(
        moments=np.zeros((k, terms)),
        coefficients=np.zeros((k, terms)),
        sizes=np.zeros(k),
        means=np.zeros((k, d)),
        covariances=np.zeros((k, d, d)),
        probabilities=np.zeros((k, form.levels.sum())),
        axes=np.tile(np.eye(d), (k, 1, 1)),
        conditional=np.zeros((k, d)),
        inverse=np.zeros((d, d)),
    )


@inner
def maximise(moments: np.ndarray, form: ComponentForm, constraint: Constraint | None, state: State) -> float:
    """Fill `state` from `moments`, and return the condition number, by which the fit magnifies rounding errors.

    The condition number is infinite if a covariance is singular, and TOO_FEW_ROWS if a component has too few.
    """
    sizes, means, covariances = state.sizes, state.means, state.covariances
    k, d = means.shape
    products = moments.shape[1] - 1 - d * (d + 1) // 2
    for c in range(k):
        if not (moments[c, -1] >= form.fewest_rows and moments[c, 0] > 0):
            return TOO_FEW_ROWS
        sizes[c] = moments[c, 0]
        scale, term = 1 / sizes[c], products
        for i in range(d):
            means[c, i] = moments[c, 1 + i] * scale
            for j in range(i + 1):
                covariance = moments[c, term] * scale - means[c, i] * means[c, j]
                covariances[c, i, j] = covariances[c, j, i] = 0.0 if form.diagonal and j < i else covariance
                term += 1
    if constraint is not None:
        constrain(covariances, sizes, state.axes, constraint)
    _set_categorical(moments, form, 1 + d, state.probabilities, state.coefficients)
    return _set_gaussian(state, products)


@inner
def _set_categorical(
    moments: np.ndarray, form: ComponentForm, first: int, probabilities: np.ndarray, out: np.ndarray
) -> None:
    """The coefficients of the indicators, and the part of the constant due to them and to the proportions."""
    k = len(moments)
    for c in range(k):
        scale, term, category = 1 / moments[c, 0], first, 0
        constant, factor = 0.0, 1 / k if form.equal_proportions else moments[c, 0]
        for levels in form.levels:
            rest = 1.0
            for level in range(1, levels):
                probabilities[c, category + level] = max(moments[c, term + level - 1] * scale, _LEAST_PROBABILITY)
                rest -= probabilities[c, category + level]
            base = max(rest, _LEAST_PROBABILITY)
            rescale = 1 / (1 + base - rest)
            probabilities[c, category] = base * rescale
            for level in range(1, levels):
                out[c, term + level - 1] = np.log(probabilities[c, category + level] / base)
                probabilities[c, category + level] *= rescale
            factor *= probabilities[c, category]
            if factor < 1e-200:  # logarithms are slow, so factors are multiplied up until they near underflow
                constant, factor = constant + np.log(factor), 1.0
            term, category = term + levels - 1, category + levels
        out[c, 0] = constant + np.log(factor)


@inner
def _set_gaussian(state: State, products: int) -> float:
    """The coefficients of x and its products, and their part of the constant. Returns the condition number."""
    means, covariances, inverse, out = state.means, state.covariances, state.inverse, state.coefficients
    k, d = means.shape
    condition_number = 0.0
    for c in range(k):
        for i in range(d):
            for j in range(d):
                inverse[i, j] = covariances[c, i, j]
        log_determinant, determinant = 0.0, 1.0
        for p in range(d):  # Gauss-Jordan, which needs no exchange of rows on a positive definite matrix
            pivot = inverse[p, p]
            if not 0 < pivot < np.inf:
                return np.inf
            determinant *= 2 * np.pi * pivot
            if not 1e-200 < determinant < 1e200:
                log_determinant, determinant = log_determinant + np.log(determinant), 1.0
            inverse[p, p], scale = 1.0, 1 / pivot
            for j in range(d):
                inverse[p, j] *= scale
            for i in range(d):
                if i != p:
                    multiple, inverse[i, p] = inverse[i, p], 0.0
                    for j in range(d):
                        inverse[i, j] -= multiple * inverse[p, j]
        distance, term = 0.0, products
        for i in range(d):
            pull = 0.0
            for j in range(d):
                pull += inverse[i, j] * means[c, j]
            out[c, 1 + i] = pull
            distance += pull * means[c, i]
            for j in range(i):
                out[c, term + j] = -inverse[i, j]
            out[c, term + i] = -inverse[i, i] / 2
            term += i + 1
            state.conditional[c, i] = 1 / inverse[i, i]
            condition_number = max(condition_number, (1 + means[c, i] ** 2 + covariances[c, i, i]) * inverse[i, i])
        out[c, 0] -= (distance + log_determinant + np.log(determinant)) / 2
    return condition_number


@inner
def is_degenerate(form: ComponentForm, state: State) -> bool:
    """Whether some component is a spike, a sliver or a speck.

    A spike is narrower than the rounding of a coarse column. A sliver is a handful of rows that lie almost in a
    plane, and a speck still fewer that lie almost at a point. Any large table holds some, and only the odd start
    meets one, so letting them win ties k to the seed.
    """
    k, d = state.means.shape
    for c in range(k):
        for i in range(d):
            if state.conditional[c, i] < form.spike_variances[i]:
                return True
    for c in range(k):
        if not (state.moments[c, -1] < _SLIVER_ROWS * (d + 1) and state.sizes[c] < _SLIVER_SHARE):
            continue
        shortest, longest = np.inf, 0.0
        for i in range(d):
            typical_conditional = typical_variance = 0.0
            for other in range(k):
                typical_conditional += state.sizes[other] * state.conditional[other, i]
                typical_variance += state.sizes[other] * state.covariances[other, i, i]
            shortest = min(shortest, state.conditional[c, i] / typical_conditional)
            longest = max(longest, state.covariances[c, i, i] / typical_variance)
        if longest > _SLIVER_THINNESS**2 * shortest:
            return True
        if d > 0 and state.moments[c, -1] < _SPECK_ROWS * (d + 1) and longest * _SLIVER_THINNESS**2 < 1:
            return True
    return False
