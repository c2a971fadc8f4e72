"""Estimates with their errors, and the table of coefficients, with a blank and a reason wherever one does not exist."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from toolkit.core.errors import listed
from toolkit.regression.covariance import Grouping, effective_number, valid_covariance
from toolkit.regression.design import INTERCEPT, Design, constant_within
from toolkit.regression.estimation.point import MOST_ALPHA, Point, Response
from toolkit.regression.observations import Observations

# why a term has no estimate: how a sentence says so
REASONS = {
    "constant": "constant in this sample",
    "collinear": "collinear with earlier terms",
    "absorbed": "collinear with the absorbed effects",
    "separated": "the estimate is infinite, since rows at the lowest count are predicted perfectly",
    "unbounded": "the dispersion grows without limit (the log-series distribution); the other terms are unaffected",
}
# Effective groups behind an estimate: below the first its clustered error is void, and from the second z is normal.
_LEAST_GROUPS, _AMPLE_GROUPS = 2.5, 30
# Raised the whole way, tests of firm terms rejected 3% of the time; raised halfway, those of a rare trait up to 7.4%.
_POOLED_SHARE = 2 / 3


@dataclass(frozen=True, eq=False)
class Errors:
    """The uncertainty of c estimates."""

    sandwich: np.ndarray  # (c, c): model-based, one-way or two-way. The last can be negative.
    one_way: list[np.ndarray]  # (c, c) for each grouping
    groups: np.ndarray  # (c,) the effective number of groups behind each estimate
    shortfall: np.ndarray | float = 0.0  # (c,) the variance that p-values and intervals add: see `_shortfall`

    @property
    def covariance(self) -> np.ndarray:
        """(c, c). NaN for an estimate that rests on too few groups."""
        lone = self.groups < _LEAST_GROUPS
        return np.where(lone | lone[:, None], np.nan, valid_covariance(self.sandwich, self.one_way))

    @property
    def df(self) -> np.ndarray:
        return np.where(
            self.groups < _LEAST_GROUPS, np.nan, np.where(self.groups < _AMPLE_GROUPS, self.groups - 1, np.inf)
        )

    def table(self, estimates: np.ndarray, names: pd.Index) -> pd.DataFrame:
        """coef, se, z, p, low and high."""
        with np.errstate(all="ignore"):
            se, df = np.sqrt(np.diag(self.covariance)), self.df
            widened = np.sqrt((se**2 + self.shortfall) * (1 + 1 / df))  # G / (G - 1), for the groups that count
            margin, p = stdtrit(df, 0.975) * widened, 2 * stdtr(df, -np.abs(estimates) / widened)
            columns = {"coef": estimates, "se": se, "z": estimates / se, "p": p}
        return pd.DataFrame(columns | {"low": estimates - margin, "high": estimates + margin}, names)

    def notes(self, names: pd.Index) -> list[str]:
        lone, few = np.isnan(self.df), np.isfinite(self.df)
        negative = (np.diag(self.sandwich) <= 0) & ~lone & (len(self.one_way) == 2)
        calm = (self.shortfall > 0.1 * np.diag(self.covariance)) & ~lone
        notes = [
            (lone, "No standard error for {}: the estimate rests on one or two groups."),
            (few, "Student's t gives p for {}, since few independent units bear on it."),
            (calm, "For {}, p and the interval are widened, since a few high counts decide the error."),
            (negative, "The two-way variance of {} is not positive, so the larger one-way error stands in for it."),
        ]
        return [note.format(listed(names[flags])) for flags, note in notes if flags.any()]


def errors_of(response: Response, point: Point, observations: Observations, informative: np.ndarray) -> Errors:
    """`informative` flags the rows that are neither separated nor singletons. `response.rows` is overwritten."""
    if not observations.error_groups:
        return Errors(response.covariance, [response.covariance], np.full(len(response.alpha), np.inf))
    dependence = observations.dependence(counted=None if informative.all() else informative)
    influence = (response.rows, point.scores) if point.dispersed is None else (point.influence(response), None)
    sandwich, one_way = dependence.sandwiches(*influence)
    precision, ways = point.weights * point.rows.slope, [way for way in (dependence.firms, dependence.people) if way]
    with np.errstate(invalid="ignore"):
        shortfalls = [
            _shortfall(way, np.diag(own), response.rows, precision, point.scores)
            for way, own in zip(ways, one_way, strict=True)
        ]
        squares = np.square(response.rows, out=response.rows)
        groups = np.nan_to_num(np.min([effective_number(way.sums(squares, precision)) for way in ways], axis=0))
    factor = _small_sample_factor(point, observations, informative)
    return Errors(sandwich * factor, [each * factor for each in one_way], groups, np.max(shortfalls, axis=0))


def _shortfall(
    way: Grouping, variances: np.ndarray, response: np.ndarray, precision: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    """(c,): how far each one-way variance should be raised towards what the spread of all groups implies.

    Counts are skewed, so a rare trait that no busy director happens to have shows a low estimate and a low variance
    together. A variance from G groups of kurtosis k has 2 G / (k - 1) degrees of freedom. The fewer, the further it is
    raised; with ample, it stands.
    """
    sizes, totals = way.sums(precision), way.sums(scores)
    inverse = np.divide(1, sizes, out=np.zeros(len(sizes)), where=sizes > 0)
    squares = (totals**2 * inverse)[sizes > 0]
    kurtosis = max(np.mean(squares**2) / np.mean(squares) ** 2, 3)
    expected = way.sums(response, precision)
    expected *= expected
    expected *= inverse[:, None]
    pooled = expected.sum(axis=0) * (totals @ totals) / sizes.sum()
    doubt = 1 - 2 * effective_number(expected) / (kurtosis - 1) / _AMPLE_GROUPS
    return np.nan_to_num(_POOLED_SHARE * np.maximum(doubt, 0) * np.maximum(pooled - variances, 0))


def _small_sample_factor(point: Point, observations: Observations, informative: np.ndarray) -> float:
    """With absorbed effects, fixest's (n - 1) / (n - K). An effect that lies within an error group costs nothing."""
    if point.problem.effects is None:
        return 1.0
    rows, parameters = int(informative.sum()), int(point.estimate.used.sum()) + 1
    for effect in point.problem.effects.groupings:
        levels = effect.codes[informative]
        if rows and not any(constant_within(codes[informative], levels) for codes in observations.groups.values()):
            parameters += effect.count_among(informative) - 1
    return max(rows - 1, 1) / max(rows - parameters, 1)


def missing_terms(point: Point, design: Design) -> dict[str, str]:
    """The terms that have no estimate, each with a key of REASONS."""
    estimate, present, loose = point.estimate, point.present, point.unidentified()
    infinite = np.count_nonzero(loose, axis=1) > 0
    # Centring mixes every column into the intercept, so judge that one in the data's own units.
    to_intercept = design.to_raw_units()[0]
    infinite[0] = (np.abs(to_intercept @ loose) > 1e-6 * (np.abs(to_intercept) @ np.abs(loose))).any()
    reasons = {INTERCEPT: "unbounded"} if estimate.alpha >= MOST_ALPHA and point.problem.truncated else {}
    for j, name in enumerate(design.names):
        if np.isinf(design.scales[j]):
            reasons[name] = "constant"
        elif not present[j]:
            left = point.within.products[j, j] / point.within.raw[j, j] if design.effects and estimate.converged else 1
            reasons[name] = "absorbed" if left < 1e-9 + design.rounding[j] else "collinear"
        elif infinite[j]:
            reasons[name] = "separated"
    if design.effects:
        del reasons[INTERCEPT]
    return reasons


def coefficient_table(
    point: Point, observations: Observations, missing: dict[str, str], informative: np.ndarray
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The table, the covariance, and notes on the errors. Absorbed effects take the place of the intercept."""
    design = observations.design
    shown = slice(int(bool(design.effects)), None)
    names = pd.Index(design.names[shown], name="term")
    exists = ~names.isin(missing) & point.estimate.converged
    change = design.to_raw_units()[shown][exists]
    errors = Errors(np.zeros((0, 0)), [np.zeros((0, 0))], np.zeros(0))
    if exists.any():
        errors = errors_of(point.response(direct=np.pad(change.T, ((0, 1), (0, 0)))), point, observations, informative)
    table = errors.table(change @ point.estimate.coefficients, names[exists]).reindex(names)
    with np.errstate(over="ignore"):
        table["rate_ratio"] = np.exp(table["coef"].to_numpy())
    covariance = pd.DataFrame(errors.covariance, names[exists], names[exists]).reindex(index=names, columns=names)
    return table, covariance, errors.notes(names[exists])
