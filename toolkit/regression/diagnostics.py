"""Checks on a count model: its dispersion, its fitted frequencies, and the overlap between its terms."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import gammaln, ndtr

from toolkit.core.display import number, p_clause
from toolkit.core.results import Result
from toolkit.regression.covariance import LEVEL
from toolkit.regression.design import constant_within
from toolkit.regression.families import likelihood
from toolkit.regression.identify import gram, independent_columns
from toolkit.regression.observations import Observations
from toolkit.regression.solver import Point, maximise

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SURPRISING_ZEROS = 5.0  # with this many zeros expected, finding none has a chance below 1%


@dataclass(frozen=True, eq=False, repr=False)
class Dispersion(Result):
    """Whether counts vary more than a Poisson model allows.

    Attributes
    ----------
    table : DataFrame
        One row: ratio, se, z and p.
    tested : str
        The counts that were tested, such as "directorships − 1".
    against : str
        The distribution that they were tested against.
    ratio, se : float
        Their variance over that distribution's, and its standard error. 1 means no overdispersion.
    z, p : float
        The test, which is one-sided: for overdispersion.
    notes : tuple of str
        How to read it.
    """

    tested: str
    against: str
    ratio: float
    se: float
    z: float
    p: float
    notes: tuple[str, ...]

    def summary(self) -> str:
        if np.isnan(self.p):
            return " ".join([f"The dispersion of {self.tested} cannot be tested on this data.", *self.notes])
        verdict = "overdispersed" if self.p < LEVEL else "no sign of overdispersion"
        finding = (
            f"The variance of {self.tested} is {number(self.ratio, 2)} times that of {self.against} counts "
            f"(z = {number(self.z, 1)}, one-sided {p_clause(self.p)}): {verdict}."
        )
        return " ".join([finding, *self.notes])

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame({"ratio": self.ratio, "se": self.se, "z": self.z, "p": self.p}, [self.tested])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.counts import dispersion_plot

        return dispersion_plot(self.ratio, self.se, self.tested, self.against, ax)


@dataclass(frozen=True, eq=False, repr=False)
class Frequencies(Result):
    """How many rows have each count, beside how many the model expects.

    Attributes
    ----------
    table : DataFrame
        By count: observed and fitted. The last row holds that count or more.
    outcome : str
        What was counted.
    unit : str
        What the table counts: "rows", "weighted rows" or, say, "directors".
    notes : tuple of str
        How to read it.
    """

    table: pd.DataFrame
    outcome: str
    unit: str
    notes: tuple[str, ...]

    def summary(self) -> str:
        miss = self.table["fitted"] - self.table["observed"]
        worst = self.overview().iloc[int(miss.abs().argmax())]
        finding = (
            f"The model misplaces {miss.abs().sum() / 2 / self.table['observed'].sum():.1%} of the {self.unit}. "
            f"It is furthest off at {self.outcome} = {worst.name}, "
            f"where it expects {worst['fitted']:,.0f} and finds {worst['observed']:,.0f}."
        )
        return " ".join([finding, *self.notes])

    def overview(self) -> pd.DataFrame:
        counts = [*map(str, self.table.index[:-1]), f"{self.table.index[-1]}+"]
        return self.table.round().set_axis(pd.Index(counts, name=self.outcome))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.counts import frequency_plot

        return frequency_plot(self.table.set_axis(self.overview().index), self.unit, ax)


def dispersion_test(observations: Observations, outcome: str, truncated: bool, shift: int | None) -> Dispersion:
    """Cameron and Trivedi's (1990) regression test, with the fit's weights and clustered errors.

    With no `shift` given, counts that lack the zeros which Poisson expects are tested less one.
    """
    family, notes = "truncated_poisson" if truncated else "poisson", []
    point = maximise(observations.problem(family, shift or 0))
    if shift is None and not truncated and observations.outcome.min() > 0 and observations.outcome.max() > 1:
        weights = point.weights / max(1.0, point.weights.min())
        if (zeros := float(weights @ np.exp(-point.mean))) > _SURPRISING_ZEROS:
            shift, point = 1, maximise(observations.problem(family, 1))
            notes.append(f"One is subtracted because no row is 0, where Poisson expects {zeros:,.0f}.")
    if truncated:
        notes += _repeats(observations)
    excess, se = _excess_variance(point, observations) if point.estimate.converged else (np.nan, np.nan)
    z = excess / se
    tested = f"{outcome} − {shift}" if shift else outcome
    against = "zero-truncated Poisson" if truncated else "Poisson"
    return Dispersion(tested, against, 1 + excess, se, z, float(ndtr(-z)), tuple(notes))


def fitted_frequencies(point: Point, observations: Observations, outcome: str, shift: int, most: int) -> Frequencies:
    problem, estimate = point.problem, point.estimate
    floor = shift + problem.truncated
    top = max(min(most, int(observations.outcome.max())), floor + 1)
    eta = np.delete(problem.matrix @ estimate.coefficients, estimate.separated)
    weights = np.delete(problem.weights, estimate.separated)
    fitted = np.zeros(top + 1)
    fitted[floor] = problem.weights[estimate.separated].sum()
    for count in range(problem.truncated, top - shift):
        rows = likelihood(np.full(len(eta), float(count)), eta, estimate.alpha, problem.truncated)
        fitted[count + shift] += weights @ np.exp(rows.value - gammaln(count + 1))
    fitted[top] = max(problem.weights.sum() - fitted.sum(), 0)
    observed = np.bincount(np.minimum(observations.outcome.astype(np.intp), top), problem.weights, top + 1)
    table = pd.DataFrame({"observed": observed, "fitted": fitted}).rename_axis("count").iloc[floor:]
    return Frequencies(table, outcome, _unit(observations), tuple(_repeats(observations)))


def inflation_factors(observations: Observations) -> pd.DataFrame:
    products = gram(observations.design.matrix(), observations.row_weights())
    kept = independent_columns(products)
    spread = np.diag(products) - products[0] ** 2 / products[0, 0]
    factors = np.full(len(kept), np.nan)
    factors[kept] = np.diag(np.linalg.inv(products[np.ix_(kept, kept)])) * spread[kept]
    return pd.DataFrame({"vif": factors}, pd.Index(observations.design.names, name="term")).iloc[1:]


def _excess_variance(point: Point, observations: Observations) -> tuple[float, float]:
    """By what share the variance exceeds the model's, and the standard error of that share."""
    from statsmodels.regression.linear_model import WLS

    live = (point.weights > 0) & (point.rows.slope > 1e-8)  # a count that is as good as certain shows nothing
    mean, variance = point.mean[live], point.rows.slope[live]
    residuals = point.problem.counts[live] - mean
    # Taking off the residual times dvariance/dmean makes the statistic insensitive to error in the fitted means.
    growth = np.ones(len(mean))
    if point.problem.truncated:
        rate = np.exp(point.problem.matrix @ point.estimate.coefficients)[live]
        growth = variance / mean + mean * (rate - variance) / variance
    excess = (residuals**2 - growth * residuals) / variance - 1
    groups = [pd.factorize(codes[live])[0] for codes in observations.groups.values()]
    if live.sum() <= point.estimate.used.sum() or any(codes.max() == 0 for codes in groups):
        return np.nan, np.nan
    model = WLS(excess, np.ones(len(excess)), point.weights[live])
    errors = {"cov_type": "cluster", "cov_kwds": {"groups": np.column_stack(groups)}} if groups else {"cov_type": "HC1"}
    result = model.fit(**errors)
    sampling_variance = float(result.cov_params()[0, 0])
    return float(result.params[0]), np.sqrt(sampling_variance) if sampling_variance > 1e-20 else np.nan


def _unit(observations: Observations) -> str:
    if observations.weights is None:
        return observations.plural(None)
    for column, codes in observations.groups.items():
        if np.allclose(np.bincount(codes, observations.weights), 1):
            return observations.plural(column)
    return f"weighted {observations.plural(None)}"


def _repeats(observations: Observations) -> list[str]:
    """A note if the outcome belongs to a group, such as a director, who counts once for each of its rows."""
    for column, codes in observations.groups.items() if observations.weights is None else ():
        if int(codes.max()) + 1 < len(codes) and constant_within(observations.outcome, codes):
            return [
                f"A {column} with n rows counts n times here, which favours high counts; "
                "to count each once, fit with weights of 1 / n."
            ]
    return []
