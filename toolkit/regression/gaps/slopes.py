"""Do the kinds of firm reward different traits?

The slopes come from one fit, in which each cluster has a level and slopes of its own and shares every other term.
Their test is the gap test, in the fit that has the levels alone, of each trait times each cluster's indicator: a score
test. Unlike Wald's, it inverts no large estimated covariance, and it allows for traits that few firms have.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from toolkit.core.display import signed
from toolkit.core.errors import InputError, check_choice
from toolkit.core.findings import Claim, Finding
from toolkit.core.parallel import single_threaded_blas
from toolkit.core.results import Result
from toolkit.regression.covariance import Dependence, Grouping
from toolkit.regression.design import INTERCEPT, constant_within
from toolkit.regression.gaps.claims import Words
from toolkit.regression.gaps.compare import read_clusters
from toolkit.regression.gaps.joint import joint_p
from toolkit.regression.gaps.roles import firm_column
from toolkit.regression.gaps.statistic import LEVEL, Noise, ResidualTotals, Tests, holm, indicators
from toolkit.regression.model import CountFit
from toolkit.regression.solution import Solution

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SLOPES, _MOST_CELLS = 1_000, 150_000_000  # terms x clusters, and that times the rows

EQUAL_SLOPES = Claim(
    found="The slopes differ between clusters (joint {p:p}). The clearest case is {term} in {cluster}: {coef}, "
    "against {common} in all clusters together.",
    not_found="No difference between the clusters' slopes is found ({terms:count term}, joint {p:p}).",
    not_testable="Whether the slopes differ between clusters is not testable: {reason}.",
)


class _NoTestError(Exception):
    """Why a sound fit has no slopes by cluster."""


@dataclass(frozen=True, eq=False, repr=False)
class Slopes(Result):
    """Each cluster's own coefficients.

    Attributes
    ----------
    table : DataFrame
        By term and cluster: coef, se, low and high (95%); and p, p_adjusted (Holm) and testable, of its difference
        from the other clusters' slope, with the other terms' slopes free. Empty if no slope can be fitted.
    by_term : DataFrame
        By term: common, its slope if that is the same in every cluster; and the joint p that it is.
    joint_p : float
        Of the hypothesis that every term has the same slope in every cluster. NaN if nothing is testable.
    finding : Finding
        The answer.
    """

    table: pd.DataFrame
    by_term: pd.DataFrame
    joint_p: float
    words: Words
    titles: dict[str, str]  # each term in words
    obstacle: str = ""  # why the tables are empty, if they are

    @property
    def finding(self) -> Finding:
        reason = self.obstacle or f"no term varies at enough {self.words.firms} in two of them"
        figures = {"p": self.joint_p, "terms": int(self.by_term["p"].count()), "reason": reason}
        if np.isnan(self.joint_p) or self.joint_p >= LEVEL:
            return Finding(EQUAL_SLOPES, "not testable" if np.isnan(self.joint_p) else "not found", figures)
        term, cluster = self.table["p"].idxmin()
        coef, common = self.table.loc[(term, cluster), "coef"], self.by_term.loc[term, "common"]
        figures |= {"term": f"“{self.titles[term]}”", "cluster": self.words.cluster(cluster)}
        return Finding(EQUAL_SLOPES, "found", figures | {"coef": _slope(coef), "common": _slope(common)})

    def summary(self) -> str:
        untested = int((~self.table["testable"]).sum())
        few = f" Not testable: {untested:,} of the {len(self.table):,} slopes." if untested else ""
        return f"{self.finding}{few if self.finding.testable else ''}"

    def overview(self) -> pd.DataFrame:
        """A row for each term, with each cluster's slope and its error in brackets."""
        cells = [
            f"{_slope(row.coef)} ({_slope(row.se).lstrip('+')})" if row.se > 0 else "not testable"
            for row in self.table.itertuples()
        ]
        clusters = self.table.index.unique("cluster")
        shown = pd.DataFrame(np.reshape(cells, (len(self.by_term), len(clusters))), self.by_term.index, clusters)
        return shown.assign(p=self.by_term["p"]).rename(self.titles)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.slopes import slopes_plot

        if self.obstacle:
            raise InputError(f"There is nothing to draw. {self.finding}")
        clusters = {cluster: self.words.title(cluster) for cluster in self.table.index.unique("cluster")}
        return slopes_plot(self.table, self.by_term, self.titles, clusters, ax)


def slopes_by_cluster(
    fit: CountFit, labels: Any, terms: Sequence[str] | None = None, *, names: Mapping[Any, str] | None = None
) -> Slopes:
    """Fit some terms' slopes in each cluster, and test jointly that they are the same in all.

    Parameters
    ----------
    fit : CountFit
        A result of `count_model`, with one slope for each term.
    labels : Series or array
        The cluster of each row of the fit.
    terms : list of str, optional
        Terms of the formula, or rows of the fit's table. By default all that describe neither the firm nor the period.
    names : dict, optional
        A few words for each cluster, for sentences and plots.

    Returns
    -------
    Slopes

    Examples
    --------
    >>> import toolkit as tk
    >>> market = tk.example_market(firms=200)
    >>> seats = market.joined()
    >>> fit = tk.count_model("directorships ~ age + partner + gti", seats, cluster=["director_id", "firm_id"])
    >>> tk.slopes_by_cluster(fit, seats["firm_id"].map(market.types)).by_term.index.tolist()
    ['age', 'partner']
    """
    clusters, index = read_clusters(fit, labels)
    firm = firm_column(fit.observations, clusters.codes)
    dependence, words = fit.observations.dependence(firm), Words.of(fit, firm, names)
    with single_threaded_blas():
        solution = fit.solution()
        chosen = _chosen_terms(fit, solution, terms, None if firm is None else dependence.firms)
        try:
            table, by_term, together = _fit_and_test(solution, chosen, clusters, index, dependence)
        except _NoTestError as obstacle:
            table = pd.DataFrame(index=_rows([], index), columns=["coef", "se", "low", "high", "p", "p_adjusted"])
            by_term = pd.DataFrame(index=pd.Index([], name="term"), columns=["common", "p"], dtype=float)
            return Slopes(table.astype(float).assign(testable=False), by_term, np.nan, words, {}, str(obstacle))
    titles = {term: fit.observations.design.title(term, fit.labels) for term in chosen}
    return Slopes(table, by_term, together, words, titles)


def _fit_and_test(
    solution: Solution, terms: list[str], clusters: Grouping, index: pd.Index, dependence: Dependence
) -> tuple[pd.DataFrame, pd.DataFrame, float]:
    if not terms:
        raise _NoTestError("the fit estimates no slope that could be split")
    if (slopes := len(terms) * len(index)) > _MOST_SLOPES or slopes * len(clusters.codes) > _MOST_CELLS:
        raise _NoTestError(f"{len(terms):,} terms in {len(index):,} clusters are too many slopes for these rows")
    levels, totals = equal_slopes(solution, terms, clusters, dependence)
    tests, each = _term_by_term(totals, len(terms))
    together = joint_p(totals.each.p, totals.response) if tests.testable.any() else np.nan
    del totals  # it is as large as the next fit
    coef, se = _own_slopes(solution, terms, clusters, tests.testable.reshape(len(terms), -1), dependence)
    margin = stdtrit(tests.df, 1 - LEVEL / 2) * se
    columns = {"coef": coef, "se": se, "low": coef - margin, "high": coef + margin}
    columns |= {"p": tests.p, "p_adjusted": holm(tests.p), "testable": tests.testable}
    by_term = pd.DataFrame({"common": levels.coefficients(terms)[0], "p": each}, pd.Index(terms, name="term"))
    return pd.DataFrame(columns, _rows(terms, index)), by_term, together


def _rows(terms: list[str], clusters: pd.Index) -> pd.MultiIndex:
    return pd.MultiIndex.from_product([terms, clusters], names=["term", "cluster"])


def equal_slopes(
    solution: Solution, terms: list[str], clusters: Grouping, dependence: Dependence
) -> tuple[Solution, ResidualTotals]:
    """The fit with a level for each cluster, and the totals that test its slopes: term by term, then by cluster."""
    members = indicators(clusters)
    levels = _converged(solution.refit(extra=members[:, 1:]))
    return levels, ResidualTotals(levels, _products(solution, terms, clusters), Noise.of(levels, dependence))


def _term_by_term(totals: ResidualTotals, terms: int) -> tuple[Tests, list[float]]:
    """The test of each slope and the joint p of each term, with the other terms' slopes free: otherwise a trait would
    take the blame for one that goes with it."""
    whole, spread = totals.each, np.sqrt(np.diag(totals.response))
    tests, p = [], []
    for block in np.split(np.arange(len(spread)), terms):
        others = np.setdiff1d(np.flatnonzero(~whole.absorbed), block)
        scaled = totals.response[others] / spread[others, None]
        weights = np.eye(len(spread))[:, block]
        solved = np.linalg.lstsq(scaled[:, others] / spread[others], scaled[:, block], rcond=1e-9)[0]
        weights[others] = -solved / spread[others, None]
        tests.append(totals.combined(weights, whole.firms[block] * whole.testable[block]))
        p.append(joint_p(tests[-1].p, weights.T @ totals.response @ weights))
    return Tests.joined(tests), p


def _products(solution: Solution, terms: list[str], clusters: Grouping) -> np.ndarray:
    """(rows, terms x clusters). Each term is measured from its median in the cluster, so that a rare trait's column is
    0 at the firms that lack it, and they do not count towards its test."""
    values = pd.DataFrame(solution.regressors(terms))
    centred = (values - values.groupby(clusters.codes).transform("median")).to_numpy()
    centred = np.where(np.abs(centred) > 1e-12 * np.ptp(values.to_numpy(), axis=0), centred, 0)
    return (centred[:, :, None] * indicators(clusters)[:, None, :]).reshape(len(centred), -1)


def _own_slopes(
    solution: Solution, terms: list[str], clusters: Grouping, testable: np.ndarray, dependence: Dependence
) -> tuple[np.ndarray, np.ndarray]:
    """(terms x clusters,) slopes and errors. A term's own coefficient is its slope in one cluster that can be tested,
    and the other clusters each add to it."""
    apart = np.ones(testable.shape, dtype=bool)
    apart[np.arange(len(terms)), (testable * np.bincount(clusters.codes)).argmax(axis=1)] = False
    extra = np.hstack([indicators(clusters)[:, 1:], _products(solution, terms, clusters)[:, apart.ravel()]])
    own = _converged(solution.refit(extra=extra))
    coef, influence = (np.repeat(each, clusters.count, axis=-1) for each in own.coefficients(terms))
    added, of_added = own.extra_coefficients()
    coef[apart.ravel()] += added[clusters.count - 1 :]
    influence[:, apart.ravel()] += of_added[:, clusters.count - 1 :]
    known, se = testable.ravel() & ~np.isnan(coef), np.full(len(coef), np.nan)
    if known.any():
        se[known] = np.sqrt(np.diag(dependence.covariance(influence[:, known])))
    return np.where(known, coef, np.nan), se


def _chosen_terms(fit: CountFit, solution: Solution, terms: Sequence[str] | None, firms: Grouping | None) -> list[str]:
    estimated, periods = (
        [name for name in fit.table["coef"].dropna().index if name != INTERCEPT],
        fit.observations.periods,
    )
    if terms is not None:
        rows = {name: [name] for name in estimated} | fit.observations.design.by_term()
        for term in (terms := [terms] if isinstance(terms, str) else list(terms)):
            check_choice("term", term, rows)
        chosen = [name for name in estimated if any(name in rows[term] for term in terms)]
    else:
        theirs = [] if firms is None else solution.parts_with(solution.firm_variables(firms.codes, periods))
        chosen = [name for name in estimated if name not in theirs]
        if periods is not None:
            chosen = [name for name in chosen if not constant_within(solution.regressors([name])[:, 0], periods)]
    return chosen


def _converged(solution: Solution) -> Solution:
    if not solution.converged:
        raise _NoTestError("the fit by cluster did not converge")
    return solution


def _slope(value: float) -> str:
    """With three decimals, or two digits if it is smaller."""
    if not abs(value) > 0:
        return signed(value, 3) if value == 0 else "no finite estimate"
    return signed(value, max(3, 1 - int(np.floor(np.log10(abs(value))))))
