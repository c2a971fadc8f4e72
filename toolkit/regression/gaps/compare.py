"""Actual against predicted counts, cluster by cluster."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from toolkit.core.display import number
from toolkit.core.errors import InputError, listed
from toolkit.core.parallel import single_threaded_blas
from toolkit.core.results import Result
from toolkit.core.rows import aligned
from toolkit.regression.covariance import Grouping
from toolkit.regression.gaps.statistic import LEAST_FIRMS, LEVEL, Gaps, gap_test, holm
from toolkit.regression.model import CountFit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CELLS = 50_000_000  # rows x clusters; the test holds several arrays of that size


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """A table by cluster, with notes. It can be used as that DataFrame: ``result["gap"]``, ``result.loc[1, "p"]``."""

    table: pd.DataFrame  # actual, predicted, gap, se, p, p_adjusted, testable, low, high, seats, firms, df
    untestable: dict[Any, str]  # why, for each cluster that has no test
    notes: tuple[str, ...]

    def summary(self) -> str:
        tested = self.table[self.table["testable"]]
        found = tested[tested["p_adjusted"] < LEVEL]
        if tested.empty:
            opening = "No cluster's gap can be tested."
        elif found.empty:
            which = "testable cluster" if self.untestable else "cluster"
            opening = f"No {which} differs from its prediction at the 5% level, after Holm's adjustment."
        else:
            gaps = [f"{name} ({'+' * (gap > 0)}{number(gap)})" for name, gap in found["gap"].items()]
            opening = f"Actual differs from predicted in cluster {listed(gaps)}, at 5% after Holm's adjustment."
        return " ".join([opening, *self.notes])

    def overview(self) -> pd.DataFrame:
        shown = self.table[["seats", "firms", "actual", "predicted", "gap", "se", "low", "high", "p", "p_adjusted"]]
        return shown.assign(p=shown["p"].astype(object).where(self.table["testable"], "not testable"))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.gaps import gap_plot

        return gap_plot({"Gap": self.table}, ax)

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

    `labels` gives the cluster of each row of the fit. The test allows for the fitted parameters, for the fit's
    clustering of errors, and for the few firms behind a small cluster. `low` and `high` bound a 95% interval that is
    not adjusted for the number of clusters; `p_adjusted` is, by Holm's method. `firms` counts the groups of the fit's
    coarser `cluster` column, or the rows if it has none.
    """
    clusters, names = read_clusters(fit, labels)
    with single_threaded_blas():
        gaps = gap_test(fit.point(), clusters, fit.sample.dependence())
    weights = fit.sample.row_weights()
    actual = clusters.sums(weights * fit.sample.outcome) / clusters.sums(weights)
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
    units = _units(fit)
    untestable = {name: _why_untestable(gaps, j, units) for j, name in enumerate(names.tolist()) if np.isnan(gaps.p[j])}
    notes = []
    for reason in dict.fromkeys(untestable.values()):
        which = [name for name, why in untestable.items() if why == reason]
        subject = (
            f"Clusters {listed(which)} are not testable, each because"
            if which[1:]
            else f"Cluster {which[0]} is not testable:"
        )
        notes.append(f"{subject} {reason}.")
    if (columns["p_adjusted"] < LEVEL).any():
        notes.append("Gaps offset each other, so one real gap shows with the opposite sign in the other clusters.")
    if not fit.sample.groups:
        notes.append("The test takes rows as independent; if they share directors or firms, fit with cluster.")
    return Comparison(pd.DataFrame(columns, names), untestable, tuple(notes))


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


def _units(fit: CountFit) -> str:
    """What the test counts as independent."""
    groups = fit.sample.groups
    if not groups:
        return "rows"
    coarse = min(groups, key=lambda column: groups[column].max())
    return "firms" if "firm" in coarse.lower() else f"values of {coarse}"


def _why_untestable(gaps: Gaps, cluster: int, units: str) -> str:
    if gaps.absorbed[cluster]:
        return "the model's own terms mark it out, so the fit absorbs any gap"
    if gaps.firms[cluster] < LEAST_FIRMS:
        return f"it has fewer than {LEAST_FIRMS} {units}"
    return f"what the model leaves of its gap rests on too few {units}"
