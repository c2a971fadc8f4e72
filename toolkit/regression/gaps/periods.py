"""Each cluster's gap in each period of a panel."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from toolkit.core.display import counted, p_clause, signed
from toolkit.core.errors import InputError, listed
from toolkit.core.parallel import single_threaded_blas
from toolkit.core.results import Result
from toolkit.core.rows import aligned
from toolkit.regression.covariance import Grouping
from toolkit.regression.gaps.claims import Words, bound
from toolkit.regression.gaps.compare import gap_table, read_clusters
from toolkit.regression.gaps.roles import firm_column
from toolkit.regression.gaps.statistic import LEVEL, Noise, ResidualTotals, Tests
from toolkit.regression.model import CountFit

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_CELLS = 2_000  # periods x clusters
_AT_ONCE = 20  # cells, each of which takes several arrays as long as the data


@dataclass(frozen=True, eq=False, repr=False)
class PeriodGaps(Result):
    """The gaps of one fit, period by period.

    Attributes
    ----------
    table : DataFrame
        By period and cluster, the columns of a `Comparison`. Holm's adjustment is over all of its rows.
    """

    table: pd.DataFrame
    words: Words

    def summary(self) -> str:
        tested = self.table[self.table["testable"]]
        if tested.empty:
            return "The gaps of single periods are not testable."
        found = tested[tested["p_adjusted"] < LEVEL]
        cells = counted(len(tested), "test")
        if found.empty:
            largest = bound(tested["low"].min(), tested["high"].max())
            sentence = f"In {cells} of a cluster in a period, no gap is clear, and none is larger than {largest:g}."
        else:
            periods = [
                f"{self.words.cluster(cluster)} in {listed(rows.index.get_level_values(0))}"
                for cluster, rows in found.groupby(level="cluster")
            ]
            period, cluster = found["p"].idxmin()
            clearest = found.loc[(period, cluster)]
            sentence = (
                f"After Holm's adjustment for {cells}, there is a gap for {'; '.join(periods)}. The clearest is "
                f"{signed(clearest['gap'])}, for {self.words.cluster(cluster)} in {period} "
                f"(adjusted {p_clause(clearest['p_adjusted'])})."
            )
        untested = len(self.table) - len(tested)
        return f"{sentence} Not testable: {untested:,} more." if untested else sentence

    def overview(self) -> pd.DataFrame:
        """The gaps, with a row for each period. A star marks a gap that is found."""
        table = self.table
        text = table["gap"].map(signed) + np.where(table["p_adjusted"] < LEVEL, "*", "")
        return text.where(table["testable"], "not testable").unstack("cluster")

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.gaps import period_plot

        return period_plot(self.table.rename(self.words.title, level="cluster"), self.words.outcome, ax)


def gaps_by_period(fit: CountFit, labels: Any, periods: Any, *, names: Mapping[Any, str] | None = None) -> PeriodGaps:
    """Test each cluster's gap in each period, against the one fit to all periods.

    Parameters
    ----------
    fit : CountFit
        A result of `count_model`. Unless it holds the periods' effects, a period's gaps share its general level.
    labels : Series or array
        The cluster of each row of the fit.
    periods : Series or array
        The period of each row, such as ``seats["year"]``.
    names : dict, optional
        A few words for each cluster, for sentences and plots.

    Returns
    -------
    PeriodGaps

    Examples
    --------
    >>> import toolkit as tk
    >>> market = tk.example_market(firms=200)
    >>> seats = market.joined()
    >>> fit = tk.count_model("directorships ~ age", seats, cluster=["director_id", "firm_id"])
    >>> len(tk.gaps_by_period(fit, seats["family_firm"], 2007 + seats.index % 2).table)
    4
    """
    clusters, index = read_clusters(fit, labels)
    given = aligned(periods, fit.predicted.index, "periods")
    codes, dates = pd.factorize(given, sort=True)
    present, cells = np.unique(codes * len(index) + clusters.codes, return_inverse=True)
    if len(present) > _MOST_CELLS:
        raise InputError(f"{len(dates):,} periods of {len(index):,} clusters are too many to test. Use longer periods.")
    firm = firm_column(fit.observations, clusters.codes)
    with single_threaded_blas():
        solution = fit.solution()
        noise = Noise.of(solution, fit.observations.dependence(firm))
        blocks = np.array_split(np.arange(len(present)), -(-len(present) // _AT_ONCE))
        tests = Tests.joined([ResidualTotals(solution, (cells[:, None] == at) * 1.0, noise).each for at in blocks])
    rows = pd.MultiIndex.from_arrays(
        [dates[present // len(index)], index[present % len(index)]], names=[given.name or "period", "cluster"]
    )
    return PeriodGaps(gap_table(fit, Grouping(cells), tests).set_axis(rows), Words.of(fit, firm, names))
