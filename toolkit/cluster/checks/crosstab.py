"""Whether clusters are little more than a cross-tab of yes-or-no features."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from toolkit.core.findings import Claim, Finding
from toolkit.core.labels import contingency
from toolkit.core.rows import aligned_codes

_EXPLAINED = 0.9  # of the rows that would be misplaced by putting all in the largest cluster: Goodman and Kruskal's λ
_MOST_COLUMNS = 4  # a larger cross-tab has cells enough to copy any clusters

_CROSS_TAB = Claim(
    found="The clusters are little more than a cross-tab of yes-or-no features: knowing only {names:list} gives the "
    "cluster of {share:.0%} of the {row}s.",
    not_found="The clusters are more than a cross-tab of yes-or-no features, which give the cluster of {share:.0%} of "
    "the {row}s.",
    not_testable="No feature is yes-or-no, or there is one cluster, so the clusters cannot be a cross-tab.",
)


def cross_tab(features: pd.DataFrame, labels: Any, *, phrase: Callable[[Any], str] = str, row: str = "row") -> Finding:
    """Whether a few two-valued columns give nearly every row's cluster. `phrase` and `row` are the sentence's words.

    The figures are `columns`, most telling first, and `share`: the rows that are in their cell's commonest cluster.
    """
    clusters = aligned_codes(labels, features.index, "labels")
    waiting = {name: pd.factorize(column)[0] + 1 for name, column in features.items() if column.nunique() == 2}
    if not waiting or clusters.max() == 0:
        return Finding(_CROSS_TAB, "not testable")

    def placed(cells: np.ndarray) -> float:
        return float(contingency(cells, clusters).max(axis=1).sum() / len(clusters))

    cells = np.zeros(len(clusters), np.intp)
    columns: list[Any] = []
    share = largest = placed(cells)
    while waiting and len(columns) < _MOST_COLUMNS:
        shares = {name: placed(3 * cells + codes) for name, codes in waiting.items()}
        best = max(shares, key=shares.__getitem__)
        if shares[best] <= share:
            break
        cells, share = 3 * cells + waiting.pop(best), shares[best]
        columns.append(best)
    copied = share - largest >= _EXPLAINED * (1 - largest)
    figures = {"columns": columns, "names": [phrase(name) for name in columns], "share": share, "row": row}
    return Finding(_CROSS_TAB, "found" if copied else "not found", figures)
