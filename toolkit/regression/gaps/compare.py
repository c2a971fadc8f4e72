"""Actual against predicted counts, cluster by cluster."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError
from toolkit.core.findings import Finding
from toolkit.core.parallel import single_threaded_blas
from toolkit.core.results import Result
from toolkit.core.rows import aligned
from toolkit.regression.covariance import Grouping
from toolkit.regression.design import compact
from toolkit.regression.gaps import claims, joint
from toolkit.regression.gaps.claims import Words
from toolkit.regression.gaps.roles import absorbing_effects, firm_column
from toolkit.regression.gaps.statistic import ResidualTotals, Tests, cluster_totals, holm
from toolkit.regression.model import CountFit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CELLS = 80_000_000  # rows x clusters; the test holds several arrays of that size
_MOST_PAIRED = 100  # clusters


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """Each cluster's gap. It can be used as its table: ``result["gap"]``, ``result.loc[1, "p"]``.

    Attributes
    ----------
    table : DataFrame
        By cluster: actual, predicted, gap, se, p, p_adjusted (Holm), testable, low and high (95%, not adjusted),
        seats (its rows), firms (its independent groups) and df.
    finding : Finding
        The answer: which clusters account for the gaps, or the bound on any gap, or why there is no test.
    findings : dict
        A `Finding` for each cluster.
    verdicts : Series
        By cluster: "a gap", "offsets another gap", "no gap larger than ..." or "not testable"; or "a gap, or offsets
        another" where the data cannot tell.
    joint_p : float
        Of the hypothesis that every testable gap is zero. NaN if none is testable.
    sources : list of tuple
        The smallest sets of clusters whose own shifts account for the gaps, best first. Empty unless joint_p < 0.05.
    contrasts : DataFrame
        By pair of clusters: difference (the first's gap less the second's), se, p, p_adjusted, testable, low, high.
    cautions : tuple of str
        How to read the gaps.
    """

    table: pd.DataFrame
    findings: dict[Any, Finding]
    words: Words
    cautions: tuple[str, ...]
    fit: CountFit
    codes: np.ndarray  # (rows,) each row's position in the table

    @property
    def joint_p(self) -> float:
        return self._jointly[0]

    @property
    def sources(self) -> list[tuple[Any, ...]]:
        return [tuple(self.table.index[list(source.members)].tolist()) for source in self._jointly[1]]

    @cached_property
    def finding(self) -> Finding:
        return claims.headline(self.findings, self._jointly[1], self.joint_p, self.words)

    @cached_property
    def verdicts(self) -> pd.Series:
        accounts = [{*source.members, *source.remaining} for source in self._jointly[1]]
        verdicts = [
            claims.verdict(finding, [j in account for account in accounts])
            for j, finding in enumerate(self.findings.values())
        ]
        return pd.Series(verdicts, self.table.index, name="verdict")

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        names = self.table.index
        if len(names) > _MOST_PAIRED:
            raise InputError(f"Contrasts take up to {_MOST_PAIRED} clusters, not {len(names):,}. Merge some.")
        first, second = np.triu_indices(len(names), 1)
        weight = np.bincount(self.codes, self.fit.observations.row_weights())
        with single_threaded_blas():
            tests = joint.contrasts(self._totals(), weight, first, second)
        gaps = self.table["gap"].to_numpy()
        columns = tested_columns(gaps[first] - gaps[second], tests, 1.0)
        pairs = pd.MultiIndex.from_arrays([names[first], names[second]], names=["cluster", "against"])
        return pd.DataFrame({"difference": gaps[first] - gaps[second], **columns}, pairs)

    @property
    def untestable(self) -> dict[Any, str]:
        """Why, for each cluster that has no test."""
        return {name: finding.figures["reason"] for name, finding in self.findings.items() if not finding.testable}

    @property
    def notes(self) -> tuple[str, ...]:
        return (*map(str, self.untestable_findings()), *self.cautions)

    def untestable_findings(self) -> list[Finding]:
        """One finding for all the clusters that lack a test for the same reason."""
        return claims.by_reason(self.findings.values())

    def summary(self) -> str:
        return " ".join([str(self.finding), *(self.notes if self.finding.testable else self.cautions)])

    def overview(self) -> pd.DataFrame:
        shown = self.table[["seats", "firms", "actual", "predicted", "gap", "se", "low", "high", "p", "p_adjusted"]]
        if self.words.firms == self.words.rows:
            shown = shown.drop(columns="firms")
        return shown.assign(verdict=self.verdicts).rename(columns={"seats": self.words.rows, "firms": self.words.firms})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.gaps import gap_plot

        return gap_plot({"Gap": self.table.rename(self.words.title)}, ax, self.words.outcome)

    @cached_property
    def _jointly(self) -> tuple[float, list[joint.Source]]:
        with single_threaded_blas():
            totals = self._totals()
            return joint.joint_p(totals.each.p, totals.response), joint.sources(totals)

    def _totals(self) -> ResidualTotals:
        """Worked out afresh, since it is many times the size of the fit."""
        observations = self.fit.observations
        dependence = observations.dependence(firm_column(observations, self.codes))
        return cluster_totals(self.fit.solution(), Grouping(self.codes), dependence)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "table":
            raise AttributeError(name)
        return getattr(self.table, name)

    def __getitem__(self, key: Any) -> Any:
        return self.table[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.table)

    def __len__(self) -> int:
        return len(self.table)


def compare(
    fit: CountFit, labels: Any, *, names: Mapping[Any, str] | None = None, predictors: str | None = None
) -> Comparison:
    """Test whether each cluster's mean outcome differs from the mean that `fit` predicts for it.

    The test allows for the fitted parameters, for the fit's clustering of errors, and for the few firms behind a
    small cluster. Unless the fit names its firm, that is the error group within which the clusters are constant.

    Parameters
    ----------
    fit : CountFit
        A result of `count_model`.
    labels : Series or array
        The cluster of each row of the fit.
    names : dict, optional
        A few words for each cluster, for sentences and plots.
    predictors : str, optional
        The model's terms in words, to stand between "than" and "predict", such as "their own traits".

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import toolkit as tk
    >>> market = tk.example_market()
    >>> seats = market.joined()
    >>> fit = tk.count_model("directorships ~ age + partner", seats, cluster=["director_id", "firm_id"])
    >>> market.busy_type in tk.compare(fit, seats["firm_id"].map(market.types)).sources[0]
    True
    """
    clusters, index = read_clusters(fit, labels)
    observations = fit.observations
    firm = firm_column(observations, clusters.codes)
    with single_threaded_blas():
        solution = fit.solution()
        tests = cluster_totals(solution, clusters, observations.dependence(firm)).each
    table, words = gap_table(fit, clusters, tests).set_axis(index), Words.of(fit, firm, names, predictors)
    effects = absorbing_effects(solution, clusters, tests.absorbed)
    findings = {
        name: claims.cluster_finding(name, table.iloc[j], claims.why_untestable(tests, j, words.firms, effects.get(j)))
        for j, name in enumerate(index.tolist())
    }
    cautions = () if firm else ("The test takes rows as independent; if some belong together, fit with cluster.",)
    return Comparison(table, findings, words, cautions, fit, compact(clusters.codes))


def gap_table(fit: CountFit, groups: Grouping, tests: Tests) -> pd.DataFrame:
    """A row for each group of rows, from the tests of their residual totals."""
    observations = fit.observations
    weights = observations.row_weights()
    weight = groups.sums(weights)
    actual = groups.sums(weights * observations.outcome) / weight
    gap = groups.sums(weights * (observations.outcome - fit.predicted.to_numpy())) / weight
    gap = np.where(tests.absorbed & (np.abs(gap) < 1e-7 * actual), 0.0, gap)
    means = {"actual": actual, "predicted": actual - gap, "gap": gap}
    counts = {"seats": np.bincount(groups.codes), "firms": tests.firms, "df": tests.df}
    return pd.DataFrame(means | tested_columns(gap, tests, weight) | counts)


def tested_columns(estimate: np.ndarray, tests: Tests, weight: np.ndarray | float) -> dict[str, np.ndarray]:
    """The columns that go with an estimate, which is each test's total over `weight`."""
    return {
        "se": tests.se / weight,
        "p": tests.p,
        "p_adjusted": holm(tests.p),
        "testable": tests.testable,
        "low": estimate - tests.margin / weight,
        "high": estimate + tests.margin / weight,
    }


def read_clusters(fit: CountFit, labels: Any) -> tuple[Grouping, pd.Index]:
    """The cluster of each row of a fit that can be tested, and the clusters' names in order."""
    if not isinstance(fit, CountFit):
        raise InputError(f"The first argument must be a result of count_model, not a {type(fit).__name__}.")
    fit.require_convergence()
    codes, names = pd.factorize(aligned(labels, fit.predicted.index, "labels"), sort=True)
    if len(names) * max(len(codes), len(names)) > _MOST_CELLS:
        raise InputError(
            f"{len(names):,} clusters are too many to test on {len(codes):,} rows. Merge or split the job."
        )
    return Grouping(codes), pd.Index(names.tolist(), name="cluster", tupleize_cols=False)
