"""Actual against predicted counts, cluster by cluster."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from toolkit.core.display import in_words, number
from toolkit.core.errors import InputError, listed
from toolkit.core.findings import Claim, Finding
from toolkit.core.parallel import single_threaded_blas
from toolkit.core.results import Result
from toolkit.core.rows import aligned
from toolkit.regression.covariance import Grouping
from toolkit.regression.gaps.roles import firm_column
from toolkit.regression.gaps.statistic import LEAST_FIRMS, LEVEL, Gaps, gap_test, holm
from toolkit.regression.model import CountFit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CELLS = 50_000_000  # rows x clusters; the test holds several arrays of that size

GAP = Claim(
    "gap",
    found="In {clusters:list cluster}, actual differs from predicted by {gap:signed} (adjusted {p:p}).",
    not_found="In {clusters:list cluster}, no gap is found: it lies between {low:signed} and {high:signed}.",
    not_testable="The gap is not testable in {clusters:list cluster}: {reason}.",
)
OFFSETTING = "Gaps offset each other, so one real gap shows with the opposite sign in the other clusters."


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """Each cluster's gap. It can be used as its table: ``result["gap"]``, ``result.loc[1, "p"]``.

    Attributes
    ----------
    table : DataFrame
        By cluster: actual, predicted, gap, se, p, p_adjusted (Holm), testable, low and high (95%, not adjusted),
        seats (its rows), firms (its independent groups) and df.
    findings : dict
        A `Finding` for each cluster.
    words : dict
        What the data calls its "outcome", "seats" and "firms".
    cautions : tuple of str
        How to read the gaps.
    """

    table: pd.DataFrame
    findings: dict[Any, Finding]
    words: dict[str, str]
    cautions: tuple[str, ...]

    @property
    def untestable(self) -> dict[Any, str]:
        """Why, for each cluster that has no test."""
        return {name: finding.figures["reason"] for name, finding in self.findings.items() if not finding.testable}

    @property
    def notes(self) -> tuple[str, ...]:
        return (*map(str, self.untestable_findings()), *self.cautions)

    def untestable_findings(self) -> list[Finding]:
        """One finding for all the clusters that lack a test for the same reason."""
        clusters: dict[str, list[Any]] = {}
        for name, reason in self.untestable.items():
            clusters.setdefault(reason, []).append(name)
        return [Finding(GAP, "not testable", {"clusters": names, "reason": why}) for why, names in clusters.items()]

    def summary(self) -> str:
        tested = self.table[self.table["testable"]]
        found = tested[tested["p_adjusted"] < LEVEL]
        if tested.empty:
            opening = "No cluster's gap can be tested."
        elif found.empty:
            which = "testable cluster" if self.untestable else "cluster"
            opening = f"No {which} differs from its prediction at the 5% level, after Holm's adjustment."
        else:
            gaps = [f"{name} ({'+' if gap > 0 else ''}{number(gap)})" for name, gap in found["gap"].items()]
            opening = f"Actual differs from predicted in cluster {listed(gaps)}, at 5% after Holm's adjustment."
        return " ".join([opening, *self.notes])

    def overview(self) -> pd.DataFrame:
        shown = self.table[["seats", "firms", "actual", "predicted", "gap", "se", "low", "high", "p", "p_adjusted"]]
        shown = shown.assign(p=shown["p"].astype(object).where(self.table["testable"], "not testable"))
        if self.words["firms"] == self.words["seats"]:
            shown = shown.drop(columns="firms")
        return shown.rename(columns=self.words)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.gaps import gap_plot

        return gap_plot({"Gap": self.table}, ax, self.words["outcome"])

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


def compare(fit: CountFit, labels: Any) -> Comparison:
    """Test whether each cluster's mean outcome differs from the mean that `fit` predicts for it.

    The test allows for the fitted parameters, for the fit's clustering of errors, and for the few firms behind a
    small cluster. Unless the fit names its firm, that is the error group within which the clusters are constant.

    Parameters
    ----------
    fit : CountFit
        A result of `count_model`.
    labels : Series or array
        The cluster of each row of the fit.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import toolkit as tk
    >>> market = tk.example_market(firms=200)
    >>> seats = market.joined()
    >>> fit = tk.count_model("directorships ~ age", seats, cluster=["director_id", "firm_id"])
    >>> int(tk.compare(fit, seats["firm_id"].map(market.types))["firms"].sum())
    200
    """
    clusters, names = read_clusters(fit, labels)
    observations = fit.observations
    firm = firm_column(observations, clusters.codes)
    with single_threaded_blas():
        gaps = gap_test(fit.solution(), clusters, observations.dependence(firm))
    weights = observations.row_weights()
    actual = clusters.sums(weights * observations.outcome) / clusters.sums(weights)
    gap = np.where(gaps.absorbed & (np.abs(gaps.gap) < 1e-7 * actual), 0.0, gaps.gap)
    margin = stdtrit(gaps.df, 0.975) * gaps.se
    columns = {
        "actual": actual,
        "predicted": actual - gap,
        "gap": gap,
        "se": gaps.se,
        "p": gaps.p,
        "p_adjusted": holm(gaps.p),
        "testable": ~np.isnan(gaps.p),
        "low": gap - margin,
        "high": gap + margin,
        "seats": np.bincount(clusters.codes),
        "firms": gaps.firms,
        "df": gaps.df,
    }
    table = pd.DataFrame(columns, names)
    outcome = fit.labels.get(fit.outcome, in_words(fit.outcome))
    words = {"outcome": outcome, "seats": observations.plural(None), "firms": observations.plural(firm)}
    findings = {
        name: _finding(name, table.iloc[j], _why_untestable(gaps, j, words["firms"]))
        for j, name in enumerate(names.tolist())
    }
    cautions = []
    if any(finding.found for finding in findings.values()):
        cautions.append(OFFSETTING)
    if firm is None:
        cautions.append("The test takes rows as independent; if some belong together, fit with cluster.")
    return Comparison(table, findings, words, tuple(cautions))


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


def _finding(cluster: Any, row: pd.Series, reason: str) -> Finding:
    figures = {"clusters": [cluster], **{name: float(row[name]) for name in ("actual", "predicted", "gap")}}
    if not row["testable"]:
        return Finding(GAP, "not testable", figures | {"reason": reason})
    figures |= {"low": float(row["low"]), "high": float(row["high"]), "p": float(row["p_adjusted"])}
    return Finding(GAP, "found" if row["p_adjusted"] < LEVEL else "not found", figures)


def _why_untestable(gaps: Gaps, cluster: int, units: str) -> str:
    if gaps.absorbed[cluster]:
        return "the model's own terms mark out the same rows, so the fit absorbs any gap"
    if gaps.firms[cluster] < LEAST_FIRMS:
        return f"a test needs at least {LEAST_FIRMS} {units}"
    return f"what the model leaves of it rests on too few {units}"
