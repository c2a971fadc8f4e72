"""Regression of counts: Poisson and negative binomial, whole or zero-truncated, with weights and two-way errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import gammaln

from toolkit.boards.dataset import Dataset, Roles
from toolkit.core.display import capitalised, heading, number
from toolkit.core.errors import InputError, check_count, listed
from toolkit.core.parallel import single_threaded_blas
from toolkit.core.results import Result
from toolkit.core.rows import as_frame
from toolkit.regression.coefficients import REASONS, coefficient_table, missing_terms
from toolkit.regression.design import compact, read_codes, read_counts, read_design, read_weights
from toolkit.regression.diagnostics import (
    Dispersion,
    Frequencies,
    dispersion_test,
    fitted_frequencies,
    inflation_factors,
)
from toolkit.regression.families import FAMILIES, LARGEST_NEGBIN_COUNT, Family
from toolkit.regression.observations import Observations
from toolkit.regression.solution import Solution
from toolkit.regression.solver import MOST_ALPHA, Estimate, Point, maximise
from toolkit.regression.specification import Formula, Specification, split_formula
from toolkit.terms.term import parse_term

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SMALLEST_SHARED = 0.001
_WEIGHTS = "(weights)"  # the column for weights that are given as values


@dataclass(frozen=True, eq=False, repr=False)
class CountFit(Result):
    """A fitted count regression.

    Attributes
    ----------
    table : DataFrame
        By term: coef, se, z, p, low and high (95%), and rate_ratio. NaN where no estimate exists.
    predicted : Series
        The expected outcome of each row, with truncation and shift allowed for.
    log_likelihood : float
        Weighted, if the fit is.
    alpha : float
        The variance before truncation is mu + alpha mu^2. It is 0 for Poisson, and NaN if it has no estimate.
    dropped : dict
        The terms with no estimate, each with "constant", "collinear", "separated" or "unbounded".
    notes : tuple of str
        What a reader of the table must know.
    specification : Specification
        The model.
    labels : dict
        The user's words for columns.
    """

    table: pd.DataFrame
    predicted: pd.Series
    log_likelihood: float
    alpha: float
    dropped: dict[str, str]
    notes: tuple[str, ...]
    specification: Specification
    labels: dict[str, str]
    observations: Observations
    estimate: Estimate

    @property
    def outcome(self) -> str:
        return self.specification.outcome

    @property
    def family(self) -> Family:
        return self.specification.family

    @property
    def shift(self) -> int:
        return self.specification.shift

    @property
    def converged(self) -> bool:
        return self.estimate.converged

    def solution(self) -> Solution:
        """What the gap test and the placebos need of the fit."""
        return Solution(self.observations.design, self._point())

    def _point(self) -> Point:
        self.require_convergence()
        return Point(self.observations.problem(self.family, self.shift), self.estimate)

    def require_convergence(self) -> None:
        if not self.converged:
            raise InputError(
                "The fit did not converge, so it predicts nothing. Try fewer terms, or the Poisson family."
            )

    def dispersion(self, shift: int | None = None) -> Dispersion:
        """Test whether the counts vary more than this model's Poisson form allows.

        Counts that cannot be zero look underdispersed whatever they are. So unless the family is truncated, or a
        `shift` is given here or in the fit, counts with no zeros where Poisson expects some are tested less one.
        """
        if shift is not None:
            check_count("shift", shift, least=0)
            _check_range(
                pd.Series(self.observations.outcome, self.predicted.index, name=self.outcome), self.family, shift
            )
        with single_threaded_blas():
            chosen = self.shift or None if shift is None else shift
            return dispersion_test(self.observations, self.outcome, self.family.startswith("truncated"), chosen)

    def frequencies(self, most: int = 20) -> Frequencies:
        """How many rows have each count, beside how many the model expects. Counts from `most` up are pooled."""
        check_count("most", most)
        with single_threaded_blas():
            return fitted_frequencies(self._point(), self.observations, self.outcome, self.shift, most)

    def vif(self) -> pd.DataFrame:
        """Variance inflation factors by term, under the fit's weights; NaN for a constant or collinear term."""
        with single_threaded_blas():
            return inflation_factors(self.observations)

    def summary(self) -> str:
        outcome = self.labels.get(self.outcome, self.outcome) + (f" − {self.shift}" if self.shift else "")
        weighted = "" if self.observations.weights is None else "weighted "
        rows = f"{len(self.predicted):,} {weighted}{self.observations.plural(None)}"
        errors = (
            f"errors clustered by {listed(self.observations.groups)}"
            if self.observations.groups
            else "model-based errors"
        )
        sentences = [f"{capitalised(FAMILIES[self.family])} regression of {outcome} on {rows}, with {errors}."]
        if self.converged:
            dispersion = f"; dispersion alpha {number(self.alpha)}" if self.alpha > 0 else ""
            sentences.append(f"Log-likelihood {number(self.log_likelihood, 1)}{dispersion}.")
        return " ".join([*sentences, *self.notes])

    def overview(self) -> pd.DataFrame:
        """The table. Under shared decimal places, a term in small units such as dollars would show as 0.000."""
        tiny = self.table[["coef", "se"]].abs().max(axis=1) < _SMALLEST_SHARED
        shown = self.table.astype(dict.fromkeys(["coef", "se", "low", "high"], object)) if tiny.any() else self.table
        return shown.rename(lambda term: heading(term, self.labels)) if self.labels else shown

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Rate ratios with their 95% intervals: for 1 against 0 of a dummy, else for one standard deviation."""
        from toolkit.plot.counts import rate_ratio_plot

        design = self.observations.design
        dummy = np.array([len(levels) <= 2 for levels in design.levels])
        steps = np.where(dummy, [np.ptp(levels) for levels in design.levels], 1.0) * np.nan_to_num(design.scales)
        ratios = np.exp(self.table[["coef", "low", "high"]].mul(steps, axis=0))
        labels = [
            heading(name, self.labels) + ("" if flag else ", +1 SD")
            for name, flag in zip(design.names, dummy, strict=True)
        ]
        return rate_ratio_plot(ratios.set_axis(labels).iloc[1:], ax)


def count_model(
    formula: Formula,
    data: pd.DataFrame | Dataset,
    *,
    family: Family = "poisson",
    cluster: str | Sequence[str] | None = None,
    firm: str | None = None,
    weights: Any = None,
    shift: int = 0,
    labels: Mapping[str, str] | None = None,
) -> CountFit:
    """Fit a count regression with a log link and an intercept.

    Parameters
    ----------
    formula : str or tuple
        ``"seats ~ age + log(size) + category(industry)"``, or ``(outcome, [terms])``. It is parsed, never run.
        Text columns become dummies against their first category. Put backticks around a name that holds + or ~.
    data : DataFrame or Dataset
        The rows, with no missing value in the columns that are used.
    family : {"poisson", "negbin", "truncated_poisson", "truncated_negbin"}
        The distribution of the counts.
    cluster : str or list of str, optional
        One or two columns by which to cluster the errors. By default the firm and a Dataset's person; if neither
        is named, or with ``cluster=[]``, errors are model-based.
    firm : str, optional
        The column of `cluster` that `compare` and `placebo` take as the firm. By default a Dataset's firm, or else
        the one within which their clusters are constant.
    weights : str or array, optional
        A column's name, or a positive number for each row. Model-based errors read them as frequencies.
    shift : int
        Model ``outcome - shift``; 1 suits counts that start at one. Predictions stay on the outcome's scale.
    labels : dict, optional
        Words for columns, which the fit shows in place of their names.

    Returns
    -------
    CountFit

    Examples
    --------
    >>> import pandas as pd
    >>> import toolkit as tk
    >>> directors = pd.DataFrame({"seats": [1, 1, 2, 4, 3, 5], "chair": [0, 0, 0, 0, 1, 1]})
    >>> tk.count_model("seats ~ chair", directors).table["rate_ratio"].round(2).tolist()
    [2.0, 2.0]
    """
    roles = data.roles if isinstance(data, Dataset) else Roles()
    frame = as_frame(data.frame if isinstance(data, Dataset) else data).rename(columns=str)
    if firm is not None:
        roles = replace(roles, firm=parse_term(firm, frame.columns).name)
    if cluster is None:
        cluster = [column for column in (roles.person, roles.firm) if column]
    if weights is not None and not isinstance(weights, str):
        frame, weights = frame.assign(**{_WEIGHTS: read_weights(weights, frame)}), _WEIGHTS
    outcome, terms = split_formula(formula)
    groups = (cluster,) if isinstance(cluster, str) else tuple(cluster)
    specification = Specification(outcome, terms, family, shift, weights, groups)
    if firm is not None and roles.firm not in _error_groups(specification, frame):
        raise InputError(f"firm={firm!r} must be one of the columns in cluster. Add it there, or leave cluster out.")
    return fit_model(specification, Dataset(frame, roles), labels)


def fit_model(specification: Specification, dataset: Dataset, labels: Mapping[str, str] | None = None) -> CountFit:
    """Fit a model to a dataset, whose roles say which column is the person, the firm and the period."""
    frame, family, shift = dataset.frame, specification.family, int(specification.shift)
    counts = read_counts(specification.outcome, frame)
    _check_range(counts, family, shift)
    observations = _observe(specification, dataset, counts)
    with single_threaded_blas():
        point = maximise(observations.problem(family, shift))
        dropped = missing_terms(point, observations.design)
        table, error_notes = coefficient_table(point, observations, dropped)
        log_likelihood = point.value - float(point.weights @ gammaln(point.problem.counts + 1))
    estimate = point.estimate
    return CountFit(
        table=table,
        predicted=pd.Series(point.mean + shift if estimate.converged else np.nan, frame.index, name="predicted"),
        log_likelihood=log_likelihood if estimate.converged else np.nan,
        alpha=estimate.alpha if estimate.converged and estimate.alpha < MOST_ALPHA else np.nan,
        dropped=dropped,
        notes=(*_notes(point, observations, dropped), *error_notes),
        specification=replace(specification, outcome=str(counts.name), shift=shift),
        labels=dict(labels or {}),
        observations=observations,
        estimate=estimate,
    )


def _error_groups(specification: Specification, frame: pd.DataFrame) -> tuple[str, ...]:
    return tuple(dict.fromkeys(parse_term(name, frame.columns).column for name in specification.error_groups))


def _observe(specification: Specification, dataset: Dataset, counts: pd.Series) -> Observations:
    frame, roles = dataset.frame, dataset.roles
    design = read_design(specification.terms, frame)
    if counts.name in design.names:
        raise InputError(f"{counts.name!r} is both the outcome and a term. Take it out of the terms.")
    groups = _error_groups(specification, frame)
    codes = {name: read_codes(name, frame, name == roles.period) for name in dict.fromkeys([*groups, *roles.keys])}
    for column in groups:
        if codes[column].max() == 0:
            raise InputError(f"Errors cannot be clustered by {column!r}, which has one value. Leave it out of cluster.")
    weights = read_weights(specification.weights, frame)
    return Observations(design, compact(counts.to_numpy()), weights, codes, groups, roles)


def _check_range(counts: pd.Series, family: str, shift: int) -> None:
    truncated = family.startswith("truncated")
    floor = shift + truncated
    if (low := counts < floor).any():
        remedy = "Use a smaller shift."
        if truncated:
            remedy = (
                "Truncation and a shift both account for absent zeros: use one"
                if shift
                else "Use an untruncated family"
            )
            remedy += f", or keep only the rows with at least {floor}."
        raise InputError(
            f"{family} with shift={shift} needs {counts.name!r} to be at least {floor}, "
            f"but it is less in row {listed(counts.index[low])}. {remedy}"
        )
    if (counts == floor).all():
        raise InputError(
            f"{counts.name!r} is {floor} in every row, the least that this model allows, so there is nothing to fit. "
            "Check the outcome and the sample."
        )
    if family.endswith("negbin") and counts.max() > LARGEST_NEGBIN_COUNT:
        raise InputError(f"{family} takes counts up to {LARGEST_NEGBIN_COUNT:,}. Use poisson with clustered errors.")


def _notes(point: Point, observations: Observations, dropped: dict[str, str]) -> tuple[str, ...]:
    notes = []
    for reason, wording in REASONS.items():
        if names := [name for name, why in dropped.items() if why == reason]:
            notes.append(f"No estimate for {listed(names, most=20)}: {wording}.")
    if not point.estimate.converged:
        notes.append("The fit did not converge, so nothing is estimated. Try fewer terms, or the Poisson family.")
    elif point.problem.dispersed and point.estimate.alpha == 0:
        notes.append("The counts vary no more than Poisson counts do, so alpha is 0 and this is the Poisson fit.")
    if observations.weights is not None and not observations.groups:
        notes.append("The errors read each weight as a number of identical rows; for other weights, set cluster.")
    return tuple(notes)
