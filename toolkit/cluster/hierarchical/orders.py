"""The order audit that Ward and the linkages share, after PermuCLUSTER (van der Kloot, Spaans and Heiser 2005).

Ties make a tree depend on the order of the rows. So grow it from many orders, and keep the one whose cophenetic values
c are closest to the distances d, by SSDIFN = sum (d - c)² / sum d² over pairs of rows.
"""

from dataclasses import dataclass

import numpy as np

from toolkit.cluster.hierarchical.chain import agglomerate
from toolkit.cluster.hierarchical.trees import (
    cut_is_tied,
    fingerprint,
    linkage_explained,
    standard_order,
    ward_explained,
)
from toolkit.core.errors import listed
from toolkit.core.parallel import run_tasks
from toolkit.core.streams import stream

_PAIRS_PER_TASK = 50_000_000
_SAME_FIT = 1e-11


@dataclass(frozen=True, eq=False)
class Grower:
    """All that it takes to grow the tree of any one row order."""

    method: str
    state: np.ndarray  # as `agglomerate` takes it
    weights: np.ndarray
    squares: float  # SSDIFN's denominator
    seed: int

    def grow(self, permutation: int) -> tuple[np.ndarray, bool]:
        order = stream(self.seed, "row order", permutation).permutation(len(self.weights))
        return agglomerate(self.state, self.weights, order, self.method)

    def ssdifn(self, merges: np.ndarray) -> float:
        if self.method == "ward":
            explained = ward_explained(merges, self.weights)
        else:
            explained = linkage_explained(merges, self.weights, self.state)
        return max(0.0, 1 - explained / self.squares) if self.squares else 0.0


@dataclass(frozen=True, eq=False)
class BestTree:
    tree: np.ndarray  # in SciPy's linkage format, with the costs of `agglomerate`
    ssdifn: np.ndarray  # of each different tree, lowest first
    permutations: int  # how many were run
    tied: bool

    def notes(self, ks: list[int]) -> tuple[str, ...]:
        if cuts := [k for k in ks if cut_is_tied(self.tree, k)]:
            verdict = self._verdict() if self.tied else "Every row order gives this tree, so one run was enough."
            return verdict, (
                f"At k = {listed(cuts)} the cut falls between merges of equal height, so another partition is as good."
            )
        return (self._verdict(),)

    def _verdict(self) -> str:
        if not self.tied:
            return "No merge was tied, so every row order gives this tree and one run was enough."
        if self.permutations == 1:
            return "Some merges were tied and only one row order was tried, so another order may give another tree."
        if len(self.ssdifn) == 1:
            return f"Some merges were tied, but all {self.permutations:,} row orders gave the same tree."
        found = f"Tied merges gave {len(self.ssdifn):,} different trees in {self.permutations:,} row orders"
        if (equals := np.sum(self.ssdifn <= self.ssdifn[0] + _SAME_FIT)) > 1:
            return (
                f"{found}; {equals:,} trees tie for the lowest SSDIFN, {self.ssdifn[0]:.4g}, and one of them is kept."
            )
        return f"{found}; the one kept has the lowest SSDIFN, {self.ssdifn[0]:.4g}."


def best_tree(grower: Grower, permutations: int, label: str) -> BestTree:
    merges, tied = grower.grow(0)
    runs = [(grower.ssdifn(merges), fingerprint(merges))]
    if tied:
        step = max(1, _PAIRS_PER_TASK // (len(grower.weights) + 500) ** 2)
        tasks = [(grower, range(i, min(i + step, permutations))) for i in range(1, permutations, step)]
        runs += [run for batch in run_tasks(_judge_orders, tasks, label) for run in batch]
    lowest = min(fit for fit, _ in runs)
    # Among equal fits the fingerprint decides, not the luck of which came first.
    _, kept = min((tree, i) for i, (fit, tree) in enumerate(runs) if fit <= lowest + _SAME_FIT)
    if kept:
        merges = grower.grow(kept)[0]
    return BestTree(standard_order(merges), np.sort(list({tree: fit for fit, tree in runs}.values())), len(runs), tied)


def _judge_orders(grower: Grower, permutations: range) -> list[tuple[float, int]]:
    trees = (grower.grow(permutation)[0] for permutation in permutations)
    return [(grower.ssdifn(merges), fingerprint(merges)) for merges in trees]
