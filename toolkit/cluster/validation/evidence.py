"""More evidence for the number of clusters: five further indices, and the k that each of them picks."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from toolkit.cluster.centroid.kmeans import best_means
from toolkit.cluster.geometry import sum_of_squares
from toolkit.cluster.hierarchical.hierarchy import Hierarchy
from toolkit.cluster.hierarchical.trees import cut
from toolkit.cluster.registry import ALGORITHMS, CRITERIA
from toolkit.cluster.sweep import Sweep
from toolkit.cluster.validation.gap import STARTS, first_gap_peak, gap_curve
from toolkit.cluster.validation.indices import calinski_harabasz, davies_bouldin, duda_hart, dunn
from toolkit.core.display import heading
from toolkit.core.errors import InputError, check_choice, check_count, listed
from toolkit.core.results import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_RULES = {
    "calinski_harabasz": "highest",
    "davies_bouldin": "lowest",
    "dunn": "highest",
    "duda_hart": "first not below its critical value",
    "gap": "first within an error of the next",
}


@dataclass(frozen=True, eq=False, repr=False)
class KEvidence(Result):
    """What several indices say of the number of clusters.

    Attributes
    ----------
    table, picks : DataFrame
        By index: the k that it picks, missing if none qualifies, and its rule.
    curves : DataFrame
        By k: each index, with ``gap_se`` and ``duda_hart_critical``.
    """

    curves: pd.DataFrame
    picks: pd.DataFrame
    notes: tuple[str, ...]

    def summary(self) -> str:
        votes = self.picks["k"].value_counts().sort_index()
        most, count = votes.max(), len(self.picks)
        leaders = " or ".join(f"k = {k}" for k in votes.index[votes == most])
        verdict = f"The commonest pick is {leaders}, by {most} of" if most > 1 else "No k is picked twice by"
        return " ".join([f"{verdict} the {count} indices.", *self.notes])

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.picks

    def overview(self) -> pd.DataFrame:
        return self.picks.rename(index=heading)

    def plot(self, index: str | None = None, ax: "Axes | None" = None) -> "Figure | Axes":
        """A panel for each index. Given `index` or `ax`, one curve alone: by default the first that picks a k."""
        from toolkit.plot.curves import index_curve, index_panels

        if index is None and ax is None:
            return index_panels(self.curves, self.picks)
        picked = self.picks["k"].dropna()
        index = index or picked.index[0]
        check_choice("index that picks a k", index, list(picked.index))
        return index_curve(self.curves[index], picked[index], ax=ax, error=self.curves.get(f"{index}_se"))


def k_evidence(sweep: Sweep, *, references: int = 50, seed: int = 0) -> KEvidence:
    """Judge the partitions of a sweep by Calinski-Harabasz, Davies-Bouldin, Dunn, Duda-Hart and the gap statistic.

    Dunn's index uses the sweep's measure, and the others its Euclidean coordinates. The gap statistic and Duda-Hart
    can pick k = 1, which is added to a sweep that starts at 2.

    Parameters
    ----------
    sweep : Sweep
        An algorithm's result over several values of k.
    references : int, default 50
        Sets of uniform data that the gap statistic clusters.
    seed : int, default 0
        For those sets.

    Returns
    -------
    KEvidence

    Examples
    --------
    >>> import toolkit as tk
    >>> tree = tk.ward([0, 1, 2, 10, 11, 12, 20, 21, 22], range(2, 5))
    >>> int(tk.k_evidence(tree, references=5).table.loc["calinski_harabasz", "k"])
    3
    """
    if not isinstance(sweep, Sweep):
        raise InputError("k_evidence takes the result of an algorithm, such as tk.ward(data).")
    check_count("references", references, least=2)
    codes = {int(k): sweep.partition(k) - 1 for k in sweep.partitions.columns}
    if len(codes) < 2:
        raise InputError("Choosing k needs a sweep over several values. Fit one with, say, k=range(2, 11).")
    space, weights = sweep.measured(), sweep.rows.weights
    if min(codes) == 2:
        codes = {1: np.zeros(len(weights), np.intp), **codes}
    # A mixture may leave a component without rows of its own.
    codes = {k: pd.factorize(labels)[0] for k, labels in codes.items()}
    split = {k: labels for k, labels in codes.items() if labels.max() > 0}
    if not split:
        raise InputError("Every partition of this sweep is a single cluster, so there is nothing to compare.")
    embedded = space.embedded()
    values = embedded.rows.values
    method = sweep.method if ALGORITHMS[sweep.method].search else "kmeans"

    own = [name for name in sweep.criteria if name in sweep.scores]
    curves = sweep.scores.filter([*own, *(f"{name}_se" for name in own)]).reindex(pd.Index(list(codes), name="k"))
    for index in (calinski_harabasz, davies_bouldin):
        curves[index.__name__] = pd.Series({k: index(values, weights, labels) for k, labels in split.items()})
    curves["dunn"] = pd.Series(dunn(space, np.column_stack(list(split.values()))), list(split))
    curves[["duda_hart", "duda_hart_critical"]] = [_next_split(sweep, values, k, c, seed) for k, c in codes.items()]
    curves = curves.join(gap_curve(method, values, weights, list(codes), references, seed))

    unsplit = curves.index[curves["duda_hart"] >= curves["duda_hart_critical"]]
    chosen = {name: sweep.best(name) if curves[name].notna().any() else None for name in own} | {
        "calinski_harabasz": curves["calinski_harabasz"].idxmax(),
        "davies_bouldin": curves["davies_bouldin"].idxmin(),
        "dunn": curves["dunn"].idxmax(),
        "duda_hart": unsplit[0] if len(unsplit) else None,
        "gap": first_gap_peak(curves),
    }
    rules = {name: CRITERIA[name].rule for name in own} | _RULES
    picks = pd.DataFrame({"k": pd.Series(chosen, dtype="Int64"), "rule": rules})
    return KEvidence(
        curves, picks.rename_axis("index"), (*embedded.notes, *_caveats(sweep, method, values, curves, picks))
    )


def _next_split(sweep: Sweep, values: np.ndarray, k: int, codes: np.ndarray, seed: int) -> tuple[float, float]:
    """Duda and Hart's test of the split that follows k: the tree's own, or else the best that 2-means finds."""
    weights = sweep.rows.weights
    clusters = [rows for code in range(codes.max() + 1) if len(rows := np.flatnonzero(codes == code)) > 1]
    if not clusters:
        return np.nan, np.nan
    if isinstance(sweep, Hierarchy):
        finer = cut(sweep.tree, k + 1)
        rows = next(rows for rows in clusters if np.ptp(finer[rows]))
        return duda_hart(values[rows], weights[rows], pd.factorize(finer[rows])[0])
    fits = [best_means(values[rows], weights[rows], [2], STARTS, seed) for rows in clusters]
    wholes = [sum_of_squares(values[rows], weights[rows]) for rows in clusters]
    best = int(np.argmax([whole - fit.objective[0] for whole, fit in zip(wholes, fits, strict=True)]))
    return duda_hart(values[clusters[best]], weights[clusters[best]], fits[best].labels[0].astype(np.intp))


def _caveats(sweep: Sweep, method: str, values: np.ndarray, curves: pd.DataFrame, picks: pd.DataFrame) -> list[str]:
    notes = []
    if undecided := [heading(name) for name in picks.index[picks["k"].isna()]]:
        notes.append(f"No k in the sweep meets the rule of {listed(undecided)}.")
    if edge := [heading(name) for name in picks.index[picks["k"].isin([sweep.partitions.columns[-1]])]]:
        notes.append(f"The pick of {listed(edge)} is the largest k tried, so a longer sweep might move it.")
    if pd.notna(first := picks.loc["gap", "k"]):
        peak = curves["gap"].idxmax()
        if peak > first and curves["gap"][peak] - curves["gap"][first] > 2 * curves["gap_se"][peak]:
            notes.append(f"The gap first levels off at k = {first}, but is clearly higher at k = {peak}.")
    if method != sweep.method:
        notes.append("The gap statistic is that of k-means on the same rows.")
    if any(len(np.unique(column)) == 2 for column in values.T):
        notes.append("Two-valued columns part the rows even in noise, and these indices count that as structure.")
    return notes
