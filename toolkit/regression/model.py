"""Regression of counts: Poisson and negative binomial, whole or zero-truncated, with weights and two-way errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import gammaln

from toolkit.core.display import capitalised, heading, number
from toolkit.core.errors import InputError, check_choice, check_count, listed
from toolkit.core.parallel import single_threaded_blas
from toolkit.core.results import Result
from toolkit.core.rows import as_frame
from toolkit.regression.coefficients import REASONS, coefficient_table, missing_terms
from toolkit.regression.data import Sample
from toolkit.regression.design import (
    Formula,
    compact,
    read_counts,
    read_design,
    read_groups,
    read_weights,
    split_formula,
)
from toolkit.regression.diagnostics import (
    Dispersion,
    Frequencies,
    dispersion_test,
    fitted_frequencies,
    inflation_factors,
)
from toolkit.regression.families import FAMILIES, LARGEST_NEGBIN_COUNT, Family
from toolkit.regression.solver import MOST_ALPHA, Estimate, Point, maximise

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SMALLEST_SHARED = 0.001


@dataclass(frozen=True, eq=False, repr=False)
class CountFit(Result):
    table: pd.DataFrame  # by term: coef, se, z, p, low, high (95%), rate_ratio; NaN where no estimate exists
    predicted: pd.Series  # the expected outcome of each row, with truncation and shift allowed for
    log_likelihood: float
    alpha: float  # the variance before truncation is mu + alpha mu^2: 0 for Poisson, NaN if it has no estimate
    dropped: dict[str, str]  # the terms with no estimate: "constant", "collinear", "separated" or "unbounded"
    notes: tuple[str, ...]
    outcome: str
    family: str
    shift: int
    sample: Sample
    estimate: Estimate

    @property
    def converged(self) -> bool:
        return self.estimate.converged

    def point(self) -> Point:
        """The likelihood and its derivatives at the estimate, rebuilt from the compact sample."""
        self.require_convergence()
        return Point(self.sample.problem(self.family, self.shift), self.estimate)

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
            _check_range(pd.Series(self.sample.outcome, self.predicted.index, name=self.outcome), self.family, shift)
        with single_threaded_blas():
            chosen = self.shift or None if shift is None else shift
            return dispersion_test(self.sample, self.outcome, self.family.startswith("truncated"), chosen)

    def frequencies(self, most: int = 20) -> Frequencies:
        """How many rows have each count, beside how many the model expects. Counts from `most` up are pooled."""
        check_count("most", most)
        with single_threaded_blas():
            return fitted_frequencies(self.point(), self.sample, self.outcome, self.shift, most)

    def vif(self) -> pd.DataFrame:
        """Variance inflation factors by term, under the fit's weights; NaN for a constant or collinear term."""
        with single_threaded_blas():
            return inflation_factors(self.sample)

    def summary(self) -> str:
        outcome = f"{self.outcome} − {self.shift}" if self.shift else self.outcome
        rows = f"{len(self.predicted):,} {'rows' if self.sample.weights is None else 'weighted rows'}"
        errors = f"errors clustered by {listed(self.sample.groups)}" if self.sample.groups else "model-based errors"
        sentences = [f"{capitalised(FAMILIES[self.family])} regression of {outcome} on {rows}, with {errors}."]
        if self.converged:
            dispersion = f"; dispersion alpha {number(self.alpha)}" if self.alpha > 0 else ""
            sentences.append(f"Log-likelihood {number(self.log_likelihood, 1)}{dispersion}.")
        return " ".join([*sentences, *self.notes])

    def overview(self) -> pd.DataFrame:
        """The table. Under shared decimal places, a term in small units such as dollars would show as 0.000."""
        tiny = self.table[["coef", "se"]].abs().max(axis=1) < _SMALLEST_SHARED
        return self.table.astype(dict.fromkeys(["coef", "se", "low", "high"], object)) if tiny.any() else self.table

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Rate ratios with their 95% intervals: for 1 against 0 of a dummy, else for one standard deviation."""
        from toolkit.plot.counts import rate_ratio_plot

        design = self.sample.design
        dummy = np.array([len(levels) <= 2 for levels in design.levels])
        steps = np.where(dummy, [np.ptp(levels) for levels in design.levels], 1.0) * np.nan_to_num(design.scales)
        ratios = np.exp(self.table[["coef", "low", "high"]].mul(steps, axis=0))
        labels = [heading(name) + ("" if flag else ", +1 SD") for name, flag in zip(design.names, dummy, strict=True)]
        return rate_ratio_plot(ratios.set_axis(labels).iloc[1:], ax)


def count_model(
    formula: Formula,
    data: pd.DataFrame,
    *,
    family: Family = "poisson",
    cluster: str | Sequence[str] | None = None,
    weights: Any = None,
    shift: int = 0,
) -> CountFit:
    """Fit a count regression with a log link and an intercept.

    formula: ``"seats ~ age + log(size) + category(industry)"``, or ``(outcome, [terms])``. It is parsed, never run.
        Text columns become dummies against their first category. Put backticks around a name that holds + or ~.
    cluster: one or two columns by which to cluster the errors. Without it they are model-based.
    weights: a column's name, or a positive number for each row. Model-based errors read them as frequencies.
    shift: model ``outcome - shift``; 1 suits counts that start at one. Predictions stay on the outcome's scale.
    """
    check_choice("family", family, FAMILIES)
    check_count("shift", shift, least=0)
    data = as_frame(data).rename(columns=str)
    outcome, terms = split_formula(formula)
    counts = read_counts(outcome, data)
    _check_range(counts, family, shift)
    sample = Sample(
        read_design(terms, data), compact(counts.to_numpy()), read_weights(weights, data), read_groups(cluster, data)
    )
    if counts.name in sample.design.names:
        raise InputError(f"{counts.name!r} is both the outcome and a term. Take it out of the terms.")
    with single_threaded_blas():
        point = maximise(sample.problem(family, shift))
        dropped = missing_terms(point, sample.design)
        table, error_notes = coefficient_table(point, sample, dropped)
        log_likelihood = point.value - float(point.weights @ gammaln(point.problem.counts + 1))
    estimate = point.estimate
    return CountFit(
        table=table,
        predicted=pd.Series(point.mean + shift if estimate.converged else np.nan, data.index, name="predicted"),
        log_likelihood=log_likelihood if estimate.converged else np.nan,
        alpha=estimate.alpha if estimate.converged and estimate.alpha < MOST_ALPHA else np.nan,
        dropped=dropped,
        notes=(*_notes(point, sample, dropped), *error_notes),
        outcome=str(counts.name),
        family=family,
        shift=int(shift),
        sample=sample,
        estimate=estimate,
    )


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


def _notes(point: Point, sample: Sample, dropped: dict[str, str]) -> tuple[str, ...]:
    notes = []
    for reason, wording in REASONS.items():
        if names := [name for name, why in dropped.items() if why == reason]:
            notes.append(f"No estimate for {listed(names, most=20)}: {wording}.")
    if not point.estimate.converged:
        notes.append("The fit did not converge, so nothing is estimated. Try fewer terms, or the Poisson family.")
    elif point.problem.dispersed and point.estimate.alpha == 0:
        notes.append("The counts vary no more than Poisson counts do, so alpha is 0 and this is the Poisson fit.")
    if sample.weights is not None and not sample.groups:
        notes.append("The errors read each weight as a number of identical rows; for other weights, set cluster.")
    return tuple(notes)
