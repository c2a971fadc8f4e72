"""A fitted count regression, and what can be asked of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from toolkit.core.display import capitalised, number
from toolkit.core.errors import InputError, check_count, listed
from toolkit.core.parallel import single_threaded_blas
from toolkit.core.results import Result
from toolkit.core.rows import as_frame
from toolkit.regression.covariance import Grouping
from toolkit.regression.estimation.point import Estimate, Point
from toolkit.regression.families import FAMILIES, Family, check_range
from toolkit.regression.inference.coefficients import REASONS, errors_of
from toolkit.regression.inference.diagnostics import (
    Dispersion,
    Frequencies,
    dispersion_test,
    fitted_frequencies,
    inflation_factors,
    null_log_likelihood,
)
from toolkit.regression.inference.prediction import MarginalEffects, marginal_effects, predicted_means
from toolkit.regression.inference.wald import WaldTest, read_restrictions, wald_test
from toolkit.regression.observations import Observations
from toolkit.regression.solution import Solution
from toolkit.regression.specification import Specification

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SMALLEST_SHARED = 0.001


@dataclass(frozen=True, eq=False, repr=False)
class CountFit(Result):
    """A fitted count regression.

    Attributes
    ----------
    table : DataFrame
        By term: coef, se, z, p, low and high (95%), and rate_ratio. NaN where no estimate exists.
    covariance : DataFrame
        Of the coefficients, by term. Its diagonal is the square of `se`.
    predicted : Series
        The expected outcome of each row, with truncation and shift allowed for.
    log_likelihood : float
        Of the rows that `counts` counts; weighted, if the fit is.
    alpha : float
        The variance before truncation is mu + alpha mu^2. It is 0 for Poisson, and NaN if it has no estimate.
    dropped : dict
        The terms with no estimate, each with "constant", "collinear", "absorbed", "separated" or "unbounded".
    singletons, separated : Series
        Flags for the rows that are alone in a level of an effect, or whose rate goes to zero. Both kinds are
        predicted exactly, and say nothing about any coefficient.
    notes : tuple of str
        What a reader of the table must know.
    specification : Specification
        The model.
    labels : dict
        The user's words for columns.
    """

    table: pd.DataFrame
    covariance: pd.DataFrame
    predicted: pd.Series
    log_likelihood: float
    alpha: float
    dropped: dict[str, str]
    singletons: pd.Series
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

    @cached_property
    def separated(self) -> pd.Series:
        flags = np.zeros(len(self.predicted), dtype=bool)
        flags[self.estimate.separated] = True
        return pd.Series(flags, self.predicted.index, name="separated")

    @cached_property
    def counts(self) -> dict[str, int]:
        """The rows that are neither singletons nor separated, and their groups: {"seats": 5012, "firms": 700}."""
        observations, used = self.observations, self._informative
        roles = observations.roles
        columns = dict.fromkeys(filter(None, [roles.person, roles.firm, *observations.error_groups]))
        groups = {observations.plural(name): Grouping(observations.codes[name]).count_among(used) for name in columns}
        return {observations.plural(None): int(used.sum())} | groups

    @cached_property
    def pseudo_r2(self) -> float:
        """McFadden's: 1 less the log-likelihood over that of an intercept and any offset, on the same rows."""
        with single_threaded_blas():
            return 1 - self.log_likelihood / null_log_likelihood(
                self.observations, self.specification, self._informative
            )

    @property
    def _outcome_label(self) -> str:
        return self.labels.get(self.outcome, self.outcome)

    @property
    def _informative(self) -> np.ndarray:
        return ~(self.separated.to_numpy() | self.singletons.to_numpy())

    def title(self, term: str) -> str:
        """A row of the table, or an absorbed effect, in words: "Age × Female"."""
        return self.observations.design.title(term, self.labels)

    def predict(self, rows: pd.DataFrame | None = None) -> pd.Series:
        """The expected outcome of other rows.

        Parameters
        ----------
        rows : DataFrame, optional
            With the columns that the terms, offsets and effects use. By default, the fit's own.

        Returns
        -------
        Series
            On the outcome's scale. NaN for a row that the estimates do not determine, such as a person at a firm to
            which no chain of movers links them. A category that the fit never saw is refused.

        Examples
        --------
        >>> import pandas as pd
        >>> import toolkit as tk
        >>> directors = pd.DataFrame({"seats": [1, 1, 2, 4, 3, 5], "chair": [0, 0, 0, 0, 1, 1]})
        >>> tk.count_model("seats ~ chair", directors).predict(pd.DataFrame({"chair": [1]})).round(2).tolist()
        [4.0]
        """
        self.require_convergence()
        if rows is None:
            return self.predicted.copy()
        frame = as_frame(rows).rename(columns=str)
        with single_threaded_blas():
            means = predicted_means(self._point(), self.observations.design, frame)
        return pd.Series(means + self.shift, frame.index, name="predicted")

    def test(self, hypothesis: str | Sequence[str]) -> WaldTest:
        """A Wald test of linear restrictions, with the fit's own errors.

        Parameters
        ----------
        hypothesis : str or list of str
            A restriction such as ``"a = b"`` or ``"a + 2 * b = 1"``, or several that are to hold together. A term alone
            means that it is zero, and one with categories that all of its dummies are.

        Returns
        -------
        WaldTest

        Examples
        --------
        >>> import toolkit as tk
        >>> fit = tk.count_model("directorships ~ partner + academic", tk.example_market(firms=200).joined())
        >>> fit.test("partner = academic").df, fit.test(["partner", "academic"]).df
        (1, 2)
        """
        point, design, names = self._point(), self.observations.design, self.table.index
        restrictions = read_restrictions(hypothesis, names.tolist(), design.by_term())
        multiples, constants = restrictions.to_numpy()[:, :-1], restrictions.to_numpy()[:, -1]
        for name in names[multiples.any(axis=0) & names.isin(self.dropped)]:
            raise InputError(f"{name!r} has no estimate to test: {REASONS[self.dropped[name]]}. Name the other terms.")
        change = multiples @ design.to_raw_units()[len(design.names) - len(names) :]
        with single_threaded_blas():
            response = point.response(direct=np.pad(change.T, ((0, 1), (0, 0))))
            errors = errors_of(response, point, self.observations, self._informative)
            return wald_test(change @ self.estimate.coefficients + constants, errors, restrictions.index)

    def marginal_effects(self) -> MarginalEffects:
        """The average change in the expected outcome with each variable, under the fit's weights.

        A variable acts through all of its terms at once, so "age * female + square(age)" gives one effect of age.

        Returns
        -------
        MarginalEffects

        Examples
        --------
        >>> import pandas as pd
        >>> import toolkit as tk
        >>> directors = pd.DataFrame({"seats": [1, 1, 2, 4, 3, 5], "chair": [0, 0, 0, 0, 1, 1]})
        >>> tk.count_model("seats ~ chair", directors).marginal_effects().table["effect"].round(2).tolist()
        [2.0]
        """
        with single_threaded_blas():
            table, notes = marginal_effects(self._point(), self.observations, self.dropped, self._informative)
        return MarginalEffects(table, self._outcome_label, self.labels, tuple(notes))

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
            check_range(
                pd.Series(self.observations.outcome, self.predicted.index, name=self.outcome), self.family, shift
            )
        with single_threaded_blas():
            chosen = self.shift or None if shift is None else shift
            return dispersion_test(self.observations, self._outcome_label, self.family.startswith("truncated"), chosen)

    def frequencies(self, most: int = 20) -> Frequencies:
        """How many rows have each count, beside how many the model expects. Counts from `most` up are pooled."""
        check_count("most", most)
        with single_threaded_blas():
            return fitted_frequencies(self._point(), self.observations, self._outcome_label, self.shift, most)

    def vif(self) -> pd.DataFrame:
        """Variance inflation factors by term, under the fit's weights; NaN for a constant or collinear term."""
        with single_threaded_blas():
            return inflation_factors(self.observations)

    def summary(self) -> str:
        outcome = self._outcome_label + (f" − {self.shift}" if self.shift else "")
        weighted = "" if self.observations.weights is None else "weighted "
        rows = f"{self._informative.sum():,} {weighted}{self.observations.plural(None)}"
        errors = (
            f"errors clustered by {listed(self.observations.groups)}"
            if self.observations.groups
            else "model-based errors"
        )
        sentences = [f"{capitalised(FAMILIES[self.family])} regression of {outcome} on {rows}, with {errors}."]
        if absorbed := self.specification.absorb:
            sentences.append(f"It absorbs the effects of {listed(absorbed)}.")
        if self.converged:
            dispersion = f"; dispersion alpha {number(self.alpha)}" if self.alpha > 0 else ""
            sentences.append(f"Log-likelihood {number(self.log_likelihood, 1)}{dispersion}.")
        return " ".join([*sentences, *self.notes])

    def overview(self) -> pd.DataFrame:
        """The table. Under shared decimal places, a term in small units such as dollars would show as 0.000."""
        tiny = self.table[["coef", "se"]].abs().max(axis=1) < _SMALLEST_SHARED
        shown = self.table.astype(dict.fromkeys(["coef", "se", "low", "high"], object)) if tiny.any() else self.table
        return shown.rename(self.title) if self.labels else shown

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Rate ratios with their 95% intervals: for 1 against 0 of a dummy, else for one standard deviation."""
        from toolkit.plot.counts import interval_plot

        design = self.observations.design
        steps, titles = {}, []
        for regressor, scale in zip(design.regressors[1:], design.scales[1:], strict=True):
            values = np.unique(regressor.values(design.variables))
            steps[regressor.name] = np.ptp(values) if len(values) <= 2 else scale
            titles.append(self.title(regressor.name) + ("" if len(values) <= 2 else ", +1 SD"))
        ratios = np.exp(self.table.loc[list(steps), ["coef", "low", "high"]].mul(list(steps.values()), axis=0))
        return interval_plot(ratios.set_axis(titles), "Rate ratio", 1, ax)
