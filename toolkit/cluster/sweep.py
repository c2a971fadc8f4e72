"""The result of one algorithm over a range of k."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from toolkit.core.display import Result, heading
from toolkit.core.errors import InputError, check_choice, check_count, listed
from toolkit.core.rows import Rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

KRange = int | Iterable[int]

_HIGHEST_WINS = {"silhouette": True, "c_index_minimum": False, "bic": False, "icl": False}


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Result):
    method: str
    rows: Rows
    partitions: pd.DataFrame  # (distinct rows, a column for each k that has a fit): clusters from 1, largest first
    scores: pd.DataFrame  # by k; NaN where a k has no sound fit
    notes: tuple[str, ...]

    @property
    def labels(self) -> pd.DataFrame:
        """The cluster of each row of the input, with a column for each k."""
        return self.partitions.iloc[self.rows.inverse].set_axis(self.rows.index)

    def labels_at(self, k: int) -> pd.Series:
        check_choice(f"k of this {heading(self.method)} fit", k, list(self.partitions.columns))
        return self.rows.expand(self.partitions[k].to_numpy(), "cluster")

    @property
    def criteria(self) -> list[str]:
        """The names that `best` accepts."""
        return [
            name for name in ("silhouette", "c_index", "c_index_minimum", "bic", "icl") if _score(name) in self.scores
        ]

    def best(self, criterion: str | None = None) -> int:
        """The k that `criterion` picks. "c_index" is the steepest fall from k - 1; "c_index_minimum" is the lowest."""
        criterion = criterion or self.criteria[0]
        check_choice("criterion", criterion, self.criteria)
        curve = self.scores[_score(criterion)].dropna()
        if curve.empty:
            raise InputError(f"No k has a {heading(criterion)}. {' '.join(self.notes)}")
        if len(curve) == 1:
            return int(curve.index[0])
        if criterion == "c_index":
            return int(curve.diff().idxmin())
        return int(curve.idxmax() if _HIGHEST_WINS[criterion] else curve.idxmin())

    def summary(self) -> str:
        picks = listed(f"{heading(name)} picks k = {self.best(name)}" for name in self.criteria)
        return " ".join([f"{heading(self.method)} on {len(self.rows.index):,} rows: {picks}.", *self.notes])

    def overview(self) -> pd.DataFrame:
        return self.scores

    def plot(self, criterion: str | None = None, ax: "Axes | None" = None) -> "Axes":
        from toolkit.plot.curves import index_curve

        criterion = criterion or self.criteria[0]
        return index_curve(self.scores[_score(criterion)], self.best(criterion), ax=ax)


def usable_k(k: KRange, rows: Rows) -> tuple[list[int], tuple[str, ...]]:
    """The values of `k` that the rows can support, sorted, and a note if some were left out."""
    asked = list(k) if isinstance(k, Iterable) else [k]
    for value in asked:
        check_count("k", value)
    most = min(len(rows.values), len(rows.index) - 1)
    usable = sorted({int(value) for value in asked if value <= most})
    size = f"the data has {len(rows.index):,} rows, {len(rows.values):,} of them distinct"
    if not usable:
        raise InputError(f"No k of those asked can be fitted: {size}. Ask for a k of at most {most}.")
    return usable, () if max(asked) <= most else (f"k stops at {usable[-1]}, because {size}.",)


def _score(criterion: str) -> str:
    return criterion.removesuffix("_minimum")
