"""The order audit that Ward and the linkages share, after PermuCLUSTER (van der Kloot, Spaans and Heiser 2005).

Ties make a tree depend on the order of the rows. So grow it from many orders, and keep the one whose cophenetic values
c are closest to the distances d, by SSDIFN = sum (d - c)² / sum d² over pairs of rows. Two clusters that are each
other's only nearest merge in every order, so such merges are made once, and an order grows only what they leave.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from toolkit.cluster.hierarchical.chain import Forest, among, merged
from toolkit.cluster.hierarchical.neighbours import Neighbours, neighbours_in
from toolkit.cluster.hierarchical.trees import (
    average_explained,
    cut_is_tied,
    fingerprint,
    leaf_order,
    linkage_explained,
    roots,
    standard_order,
    ward_explained,
    ward_squares,
)
from toolkit.cluster.validation.tiles import room_for_matrices
from toolkit.core.errors import listed
from toolkit.core.parallel import run_tasks
from toolkit.core.streams import stream
from toolkit.measures.space import blocks

_PAIRS_PER_TASK = 40_000_000
_FEWEST_IN_A_TASK = 10  # on several machines, each task carries the matrices with it
_SAME_FIT = 1e-11


@dataclass(frozen=True, eq=False)
class _Orders:
    """All that it takes to grow the tree of any one row order."""

    method: str
    weights: np.ndarray
    sure: Forest  # the merges that every order makes
    owners: np.ndarray  # the cluster that those leave each row in
    seed: int
    neighbours: Neighbours | None = None  # among those clusters, for a linkage
    mean_distances: np.ndarray | None = None  # between them, for complete linkage

    def laid_out(self, leaves: np.ndarray) -> "_Orders":
        """With a linkage's lists of neighbours. In the order of one tree's `leaves`, neighbours share the cache."""
        sure = self.sure
        sure = sure._replace(state=among(sure.state, leaves), mass=sure.mass[leaves], nodes=sure.nodes[leaves])
        owners = np.argsort(leaves)[self.owners]
        return replace(self, sure=sure, owners=owners, neighbours=neighbours_in(sure.state, sure.mass))

    def with_means(self, distances: np.ndarray) -> "_Orders":
        shares = csr_array((self.weights / self.sure.mass[self.owners], (self.owners, np.arange(len(self.owners)))))
        means = np.empty_like(self.sure.state)
        for band in blocks(len(means), len(distances)):
            means[band] = (shares @ (shares[band] @ distances).T).T
        return replace(self, mean_distances=means)

    def grow(self, permutation: int) -> Forest:
        """The rest of the tree, whose nodes count from the clusters left."""
        order = stream(self.seed, "row order", permutation).permutation(len(self.weights))
        ranks = np.full(len(self.sure.mass), len(order))
        np.minimum.at(ranks, self.owners[order], np.arange(len(order)))
        return merged(self.sure.state, self.sure.mass, self.method, ranks, self.neighbours)

    def whole(self, rest: Forest) -> np.ndarray:
        nodes = np.append(self.sure.nodes, len(self.weights) + len(self.sure.merges) + np.arange(len(rest.merges)))
        renumbered = np.column_stack([nodes[rest.merges[:, :2].astype(np.intp)], rest.merges[:, 2]])
        return np.concatenate([self.sure.merges, renumbered])

    def judge(self, rest: Forest) -> tuple[float, int]:
        """How much of the distances a tree explains, apart from a term that all orders share, and its fingerprint."""
        merges = self.whole(rest)
        if self.method == "ward":
            return ward_explained(merges, self.weights), fingerprint(merges)
        if self.method == "average":
            return average_explained(rest.merges, self.sure.mass), fingerprint(merges)
        assert self.mean_distances is not None
        return linkage_explained(rest.merges, self.sure.mass, self.mean_distances), fingerprint(merges)


@dataclass(frozen=True, eq=False)
class BestTree:
    method: str
    tree: np.ndarray  # in SciPy's linkage format, with the costs of a `Forest`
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
        if self.method == "single":
            return "Some merges were tied, but any row order joins each pair at the same height, so one run was enough."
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


def best_tree(method: str, state: np.ndarray, weights: np.ndarray, permutations: int, seed: int) -> BestTree:
    """`state` is the (rows, columns) coordinates for Ward and the distance matrix otherwise."""
    n = len(weights)
    if method == "single" or permutations == 1:
        sure = Forest(np.empty((0, 3)), state, weights, np.arange(n), False)
    else:
        sure = merged(state, weights, method, None)
    places = np.empty(2 * n, np.intp)
    places[sure.nodes] = np.arange(len(sure.nodes))
    orders = _Orders(method, weights, sure, places[roots(sure.merges, n)], seed)
    first = orders.grow(0)
    merges, tied = orders.whole(first), first.tied or sure.tied
    if method == "ward":
        squares, explained = ward_squares(state, weights), ward_explained(merges, weights)
    else:
        squares = float((np.einsum("ij,ij,j->i", state, state, weights) * weights).sum() / 2)
        explained = linkage_explained(merges, weights, state)
    fit = 1 - explained / squares if squares else 0.0
    if not tied or method == "single" or permutations == 1:
        return BestTree(method, standard_order(merges), np.array([max(fit, 0.0)]), 1, tied)

    left = len(sure.mass)
    if method != "ward":
        del sure  # so that only the copy in the order of the leaves is kept
        orders = orders.laid_out(leaf_order(first.merges))
        orders = orders.with_means(state) if method == "complete" else orders
    step = max(_FEWEST_IN_A_TASK, _PAIRS_PER_TASK // (left + 500) ** 2)
    tasks = [(orders, range(i, min(i + step, permutations))) for i in range(0, permutations, step)]
    with room_for_matrices(0 if method == "ward" else left):
        runs = [run for batch in run_tasks(_judge_orders, tasks, "Row orders") for run in batch]
    fits = [(max(fit - (part - runs[0][0]) / (squares or 1), 0.0), tree) for part, tree in runs]
    lowest = min(fits)[0]
    # Among equal fits the fingerprint decides, not the luck of which came first.
    _, kept = min((tree, i) for i, (each, tree) in enumerate(fits) if each <= lowest + _SAME_FIT)
    if kept:
        merges = orders.whole(orders.grow(kept))
    different = np.sort(list({tree: each for each, tree in fits}.values()))
    return BestTree(method, standard_order(merges), different, permutations, tied)


def _judge_orders(orders: _Orders, permutations: range) -> list[tuple[float, int]]:
    return [orders.judge(orders.grow(permutation)) for permutation in permutations]
