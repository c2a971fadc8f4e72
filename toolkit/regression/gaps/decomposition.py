"""Where each cluster's difference from the market comes from.

With means over a cluster's rows, and predictions from a partial and a full model:

    actual - market  =  (partial - market)  +  (full - partial)  +  (actual - full)
       difference          directors               firms                gap

The firms' part is split as Gelbach (2016) splits a linear model's. What a firm term adds to the full model's log rate
is first cleared of what the partial model's terms already predict of it. A row's rate, (full - partial) over the
difference of its two log rates, then turns that into counts. No step takes the terms in any order.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from toolkit.core.display import capitalised, number, phrase, signed
from toolkit.core.errors import InputError, listed
from toolkit.core.parallel import single_threaded_blas
from toolkit.core.results import Result
from toolkit.regression.covariance import Dependence, Grouping
from toolkit.regression.gaps.claims import Words
from toolkit.regression.gaps.compare import compare, read_clusters
from toolkit.regression.gaps.roles import firm_column
from toolkit.regression.gaps.statistic import Noise, Tests, indicators
from toolkit.regression.model import CountFit
from toolkit.regression.solution import Solution

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PARTS = ("difference", "directors", "firms", "gap")
_TIED = " & "  # joins the names of collinear terms


@dataclass(frozen=True, eq=False, repr=False)
class Decomposition(Result):
    """Each cluster's difference from the market, as directors + firms + gap.

    Attributes
    ----------
    table : DataFrame
        By cluster: actual; difference, directors, firms and gap, each also with _se, _low and _high (95%); and the
        gap's testable and p_adjusted. An interval is NaN where it would rest on too few firms.
    terms : DataFrame
        By cluster, a column for each term or effect that only the full model has. Rows add up to firms. Terms that
        are collinear share a column, "a & b".
    terms_low, terms_high : DataFrame
        Their 95% intervals. An absorbed effect or an offset has none.
    market : float
        The mean outcome of all rows.
    notes : tuple of str
        How to read the parts.
    """

    table: pd.DataFrame
    terms: pd.DataFrame
    terms_low: pd.DataFrame
    terms_high: pd.DataFrame
    market: float
    notes: tuple[str, ...]
    words: Words
    phrases: dict[str, str]  # each term in words

    def sentence(self, cluster: Any) -> str:
        """One cluster's difference and its parts."""
        row, words = self.table.loc[cluster], self.words
        firms = f"{_estimate(row, 'firms')} from {self._added}"
        if leading := self.leading_terms(cluster):
            firms += f", chiefly {listed(f'{term} {signed(share)}' for term, share in leading.items())}"
        left = (
            f"{_estimate(row, 'gap')} is left" if row["testable"] else f"the {signed(row['gap'])} left is not testable"
        )
        return (
            f"{capitalised(words.subjects)} in {words.cluster(cluster)} {words.verb} {number(row['actual'], 2)} "
            f"{words.outcome}, {_estimate(row, 'difference')} against the market. Of that, "
            f"{_estimate(row, 'directors')} comes from their own traits; {firms}; and {left}."
        )

    def leading_terms(self, cluster: Any, most: int = 2) -> dict[str, float]:
        """The largest shares of a cluster's firms' part, in words, but for those that round to zero or may be zero."""
        shares = self.terms.loc[cluster]
        doubtful = (self.terms_low.loc[cluster] <= 0) & (self.terms_high.loc[cluster] >= 0)
        sizes = shares[~doubtful & (shares.abs() >= 0.005)].abs()
        return {self.phrases[term]: float(shares[term]) for term in sizes.nlargest(most).index}

    def summary(self) -> str:
        market = f"The market's mean is {number(self.market, 2)} {self.words.outcome}; intervals are 95%."
        return " ".join([market, self.sentence(self.table["difference"].abs().idxmax()), *self.notes])

    def overview(self) -> pd.DataFrame:
        shown = {part: [_estimate(row, part) for _, row in self.table.iterrows()] for part in PARTS}
        table = pd.DataFrame({"actual": self.table["actual"], **shown})
        table.loc[~self.table["testable"], "gap"] += " (not testable)"
        return table.rename(columns=self._parts())

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """For each cluster, its difference and the three parts, with their intervals."""
        from toolkit.plot.decomposition import decomposition_plot

        titles = {cluster: self.words.title(cluster) for cluster in self.table.index}
        return decomposition_plot(self.table, titles, self._parts(), self.words.outcome, self.market, ax)

    def plot_terms(self, ax: "Axes | None" = None) -> "Axes":
        """Each term's share of each cluster's firms' part."""
        from toolkit.plot.decomposition import terms_plot

        if self.terms.empty:
            raise InputError("The full model adds no term to the partial one, so there is nothing to draw.")
        shares = self.terms.rename(index=self.words.title, columns=lambda term: capitalised(self.phrases[term]))
        return terms_plot(shares, self.terms_low, self.terms_high, self.words.outcome, ax)

    @property
    def _added(self) -> str:
        return "the added terms" if self.words.firms == self.words.rows else f"their {self.words.firms}' traits"

    def _parts(self) -> dict[str, str]:
        firms = capitalised(self._added.removeprefix("their "))
        return {"difference": "Difference", "directors": "Own traits", "firms": firms, "gap": "Gap left"}


def decompose(
    partial: CountFit, full: CountFit, labels: Any, *, names: Mapping[Any, str] | None = None
) -> Decomposition:
    """Split each cluster's difference from the market into what its people's traits predict, what its firms' traits
    add, and the gap that is left.

    Parameters
    ----------
    partial : CountFit
        The model of people's own traits.
    full : CountFit
        The same model, on the same rows, with the firms' terms or effects added.
    labels : Series or array
        The cluster of each row.
    names : dict, optional
        A few words for each cluster, for sentences and plots.

    Returns
    -------
    Decomposition

    Examples
    --------
    >>> import toolkit as tk
    >>> market = tk.example_market(firms=200)
    >>> seats, both = market.joined(), ["director_id", "firm_id"]
    >>> partial = tk.count_model("directorships ~ age", seats, cluster=both)
    >>> full = tk.count_model("directorships ~ age + gti + family_firm", seats, cluster=both)
    >>> parts = tk.decompose(partial, full, seats["firm_id"].map(market.types))
    >>> parts.terms.columns.tolist()
    ['gti', 'family_firm']
    """
    read_clusters(partial, labels)
    gaps = compare(full, labels, names=names)
    _check_same_rows(partial, full)
    observations, clusters, index = full.observations, Grouping(gaps.codes), gaps.table.index
    means = _Means(observations.row_weights(), clusters, observations.dependence(firm_column(observations, gaps.codes)))
    outcome, weights = observations.outcome.astype(float), means.weights
    with single_threaded_blas():
        small, large = partial.solution(), full.solution()
        own, added = partial.predicted.to_numpy(), (full.predicted - partial.predicted).to_numpy()
        market = float(weights @ outcome / weights.sum())
        of_market = (weights * (outcome - market) / weights.sum())[:, None]
        of_partial, of_full = (solution.mean_influence(means.columns) for solution in (small, large))
        parts = {
            "difference": means.tested(outcome - market, -of_market),
            "directors": means.tested(own - market, of_partial - of_market),
            "firms": means.tested(added, of_full - of_partial),
        }
        shares = _split(small, large, _untangled(_added_terms(full, small, large), full, large), full, means)

    columns = {"actual": gaps.table["actual"]}
    for part, (mean, tests) in parts.items():
        columns |= {part: mean, f"{part}_se": tests.se}
        columns |= {f"{part}_low": mean - tests.margin, f"{part}_high": mean + tests.margin}
    columns |= {"gap": gaps.table["gap"], **{f"gap_{name}": gaps.table[name] for name in ("se", "low", "high")}}
    table = pd.DataFrame(columns | {name: gaps.table[name] for name in ("testable", "p_adjusted")}, index)
    terms, margins = (pd.DataFrame({term: pair[j] for term, pair in shares.items()}, index) for j in range(2))
    terms = _adding_up(terms, table["firms"])
    notes = (*_notes(partial), *gaps.notes)
    phrases = {term: _in_words(term, full) for term in terms}
    return Decomposition(table, terms, terms - margins, terms + margins, market, notes, gaps.words, phrases)


class _Means:
    """Weighted means by cluster, whose errors allow for the rows that happen to be in it."""

    def __init__(self, weights: np.ndarray, clusters: Grouping, dependence: Dependence) -> None:
        self.weights, self.clusters, self._dependence = weights, clusters, dependence
        self.columns = indicators(clusters) / clusters.sums(weights)  # each row's weight in each mean, over w
        self._counts = np.count_nonzero(dependence.firms.sums(self.columns), axis=0)

    def of(self, values: np.ndarray) -> np.ndarray:
        return (self.weights * values) @ self.columns

    def tested(self, values: np.ndarray, indirect: np.ndarray) -> tuple[np.ndarray, Tests]:
        """`indirect` is each row's influence on the means through what was estimated to get `values`."""
        mean = self.of(values)
        deviations = self.weights * (values - mean[self.clusters.codes])
        noise = Noise(deviations, self.weights, np.zeros(self._dependence.firms.count), self._dependence)
        influence = self.columns * deviations[:, None] + indirect
        return mean, noise.test(self.columns, influence, self.weights @ self.columns**2, self._counts)


def _added_terms(full: CountFit, small: Solution, large: Solution) -> dict[str, list[str]]:
    """What only the full model has, each with its keys in `linear_parts`."""
    before, after = small.linear_parts(), large.linear_parts()
    for name in before.keys() - after.keys():
        part = before[name][:, None]
        if large.precision @ large.unexplained(part) ** 2 > 1e-8 * (large.precision @ part**2):
            raise InputError(f"The full model lacks {name!r}, which the partial one has. Give the partial model first.")
    # A category's dummies go together, but "a * b" is three terms: the narrowest name for a row wins.
    widest_first = sorted(full.observations.design.by_term().items(), key=lambda pair: -len(pair[1]))
    term_of = {row: term for term, rows in widest_first for row in rows}
    terms: dict[str, list[str]] = {}
    for name in after:
        if name not in before:
            terms.setdefault(term_of.get(name, name.removeprefix("| ")), []).append(name)
    return terms


def _untangled(terms: dict[str, list[str]], full: CountFit, large: Solution) -> dict[str, list[str]]:
    """Collinear terms make one, since which of them the fit left out follows from their order alone."""
    rows = [name for names in terms.values() for name in names if name in full.table.index]
    kept = [name for name in rows if name not in full.dropped]
    if not kept or not (lost := [name for name in rows if full.dropped.get(name) == "collinear"]):
        return terms
    beyond = large.without(list(full.observations.design.variables))  # the full model's effects alone
    own = [name for name in full.table.index if name not in rows and name not in full.dropped]
    columns = large.regressors([*kept, *own, *lost])
    columns = beyond.unexplained(columns) / np.maximum(columns.std(axis=0), 1e-300)
    ties = np.linalg.lstsq(columns[:, : -len(lost)], columns[:, -len(lost) :], rcond=1e-9)[0][: len(kept)]
    groups = [({term}, names) for term, names in terms.items()]
    for name, tie in zip(lost, ties.T, strict=True):
        tied = {name, *np.array(kept)[np.abs(tie) > 1e-6]}
        joined = [group for group in groups if tied.intersection(group[1])]
        groups = [group for group in groups if group not in joined]
        groups.append(({term for each, _ in joined for term in each}, [row for _, each in joined for row in each]))
    return {_TIED.join(sorted(tied)): names for tied, names in groups}


def _split(
    small: Solution, large: Solution, terms: dict[str, list[str]], full: CountFit, means: _Means
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each term, its share of each cluster's firms' part and the margin of that share."""
    parts = large.linear_parts()
    change = sum(parts.values()) - sum(small.linear_parts().values())
    live = (small.precision > 0) & (large.precision > 0)
    tangent = small.precision / small.weights
    rate = live * np.divide(large.mean - small.mean, change, out=tangent, where=np.abs(change) > 1e-6)
    pull = means.weights * rate

    def cleared(columns: np.ndarray) -> np.ndarray:
        left = small.unexplained(columns)
        return rate[:, None] * (left - pull @ left / pull.sum())

    leaning = small.unexplained(means.columns)
    shares = {}
    for term, names in terms.items():
        values = cleared(np.sum([parts[name] for name in names], axis=0)[:, None])[:, 0]
        # The clearing was estimated too, which takes out of a row's influence what the partial model explains.
        indirect = (leaning - means.columns) * (means.weights * values)[:, None]
        margin = np.full(means.clusters.count, np.nan)
        used = [name for name in names if full.dropped.get(name, "separated") == "separated"]
        if used and full.table["se"].reindex(used).notna().all():
            response = (means.weights[:, None] * cleared(large.regressors(used))).T @ means.columns
            margin = means.tested(values, indirect + large.coefficients(used)[1] @ response)[1].margin
        shares[term] = means.of(values), margin
    return shares


def _adding_up(terms: pd.DataFrame, firms: pd.Series) -> pd.DataFrame:
    """The curve of the mean leaves a trace that no term owns. Each takes of it in proportion to its size."""
    sizes = terms.abs() + 1e-300
    return terms + sizes.div(sizes.sum(axis=1), axis=0).mul(firms - terms.sum(axis=1), axis=0)


def _check_same_rows(partial: CountFit, full: CountFit) -> None:
    first, second = partial.observations, full.observations
    agree = {
        "rows": partial.predicted.index.equals(full.predicted.index),
        "outcomes": np.array_equal(first.outcome, second.outcome),
        "weights": np.array_equal(first.row_weights(), second.row_weights()),
        "families or shifts": (partial.family, partial.shift) == (full.family, full.shift),
    }
    if differing := [what for what, same in agree.items() if not same]:
        raise InputError(f"The two fits have different {differing[0]}. Fit both alike, but for their terms.")


def _notes(partial: CountFit) -> list[str]:
    if effects := partial.observations.design.effects:
        words = listed(_in_words(effect, partial) for effect in effects)
        return [f"Both models hold {words}, which count with people's own traits."]
    return []


def _in_words(term: str, fit: CountFit) -> str:
    if _TIED in term and term not in fit.labels:
        return " with ".join(_in_words(each, fit) for each in term.split(_TIED))
    words = " × ".join(phrase(factor, fit.labels) for factor in re.split(r":(?! )", term))
    return f"{words} effects" if term in fit.observations.design.effects else words


def _estimate(row: pd.Series, part: str) -> str:
    """Such as "+0.16 (+0.10 to +0.22)"."""
    low, high = row[f"{part}_low"], row[f"{part}_high"]
    return signed(row[part]) if np.isnan(low) else f"{signed(row[part])} ({signed(low)} to {signed(high)})"
