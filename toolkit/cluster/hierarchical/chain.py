"""Agglomeration by nearest-neighbour chains on weighted rows, watching for ties.

Ward's method and the single, complete and average linkages can all merge any two clusters that are each other's
nearest, in any order, and arrive at the tree that always merging the closest pair gives (Murtagh 1983).
A tie goes to the cluster with the earliest row, as it does in a scan of the whole matrix. The usual chain gives it to
the link before, and then some trees, the best included, come from no row order at all.
"""

from typing import NamedTuple

import numpy as np

from toolkit.cluster.hierarchical.blocks import TIE, Blocks, in_blocks, join_centres, near_centres
from toolkit.cluster.hierarchical.neighbours import (
    Members,
    Neighbours,
    apart,
    between_clusters,
    join_members,
    near_listed,
)
from toolkit.cluster.lanes import inner
from toolkit.core.kernels import kernel

METHODS = ("ward", "single", "complete", "average")

_SINGLE, _COMPLETE = 1, 2
_DONE, _TIED, _SLOT, _BEFORE = range(4)  # merges; whether any was tied; the next start; merges before this sweep
_PAIRS_PER_CALL = 500_000_000
_FEW = 200  # clusters that are not worth packing more tightly
_STALLED = 0.01  # a sweep that makes sure merges of no more than this share of the clusters is the last
_LISTS_SPENT = 0.2  # and likewise one that looks only at lists of neighbours


class Forest(NamedTuple):
    """Merges so far, and the clusters that they leave.

    A merge holds two nodes and its cost, which for Ward is the rise in the sum of squares. Merge i of n clusters makes
    node n + i.
    """

    merges: np.ndarray  # (merges, 3), in the order found
    state: np.ndarray  # (clusters, columns) centres for Ward, and otherwise the distances between the clusters
    mass: np.ndarray
    nodes: np.ndarray
    tied: bool  # whether any merge was a choice between equals


def agglomerate(state: np.ndarray, weights: np.ndarray, order: np.ndarray, method: str) -> tuple[np.ndarray, bool]:
    """All the merges, and whether any was tied. `order` settles ties.

    `state` is the (columns, rows) coordinates for Ward and the distance matrix otherwise.
    """
    forest = merged(state.T if method == "ward" else state, weights, method, np.argsort(order))
    return forest.merges, forest.tied


class _Clusters(NamedTuple):
    """By slot. An empty slot has no mass."""

    mass: np.ndarray
    nodes: np.ndarray
    ranks: np.ndarray
    blocked: np.ndarray  # left out for the rest of this sweep


class _Stage(NamedTuple):
    """Sweeps go on until few clusters are left, or one merges no more than a share of them."""

    method: int
    sure_only: bool
    few: int
    share: float


def merged(
    state: np.ndarray, mass: np.ndarray, method: str, ranks: np.ndarray | None, neighbours: Neighbours | None = None
) -> Forest:
    """Merge clusters, each with the rank of its earliest row. Without ranks, make only merges that no tie touches."""
    n, sure_only = len(mass), ranks is None
    merges, progress, blocks, matrix, members = np.empty((n - 1, 3)), np.zeros(4, np.int64), None, None, None
    nodes, ranks, live = np.arange(n), np.arange(n) if ranks is None else ranks, np.arange(n)
    while len(live) > 1:
        slots, share = np.arange(len(live)), _STALLED if sure_only else 0.0
        few = int(0.7 * len(live)) if 0.7 * len(live) > _FEW else 1
        if method == "ward":
            blocks, slots = in_blocks(state[live], mass[live])
            state = blocks[0]
        elif members is not None:
            (matrix, live), members = between_clusters(members, mass), None
            state = matrix
        elif neighbours is not None and matrix is None:
            members, few, share = apart(neighbours, method), 1, _LISTS_SPENT
        else:
            state = matrix = state.copy() if len(live) == n else among(state, live)
        mass, nodes, ranks = (_placed(each[live], slots, len(state)) for each in (mass, nodes, ranks))
        clusters = _Clusters(mass, nodes, ranks, np.zeros(len(mass), np.bool_))
        stage, starts = _Stage(METHODS.index(method), sure_only, few, share), 1 + _PAIRS_PER_CALL // len(mass)
        while not _sweeps(blocks, matrix, members, stage, clusters, starts, merges, progress):
            pass  # coming back to Python now and then lets Ctrl-C through
        live = np.flatnonzero(mass)
        if sure_only and len(live) > few:
            break
    state = state[live] if method == "ward" else among(state, live)
    return Forest(merges[: progress[_DONE]], state, mass[live], nodes[live], bool(progress[_TIED]))


def _placed(values: np.ndarray, slots: np.ndarray, count: int) -> np.ndarray:
    placed = np.zeros(count, values.dtype)
    placed[slots] = values
    return placed


def among(matrix: np.ndarray, live: np.ndarray) -> np.ndarray:
    smaller = np.empty((len(live), len(live)))
    for first in range(0, len(live), 64):  # a few rows at a time, which stay in cache
        matrix[live[first : first + 64]].take(live, axis=1, out=smaller[first : first + 64], mode="clip")
    return smaller


@kernel(error_model="numpy")
def _sweeps(
    blocks: Blocks | None,
    matrix: np.ndarray | None,
    members: Members | None,
    stage: _Stage,
    clusters: _Clusters,
    starts: int,
    merges: np.ndarray,
    progress: np.ndarray,
) -> bool:
    """Follow a chain from each of the next `starts` slots, round and round. Returns whether the stage is over.

    A chain is left, and its clusters are blocked, if it finds no nearest cluster or a tie that it must not settle.
    """
    mass, nodes, ranks, blocked = clusters
    slots, done, tied = len(mass), progress[_DONE], False
    found, costs = np.empty(slots, np.int64), np.empty(slots)
    chain, choices, link_costs = np.empty(slots + 1, np.int64), np.empty(slots + 1, np.int64), np.empty(slots + 1)
    for _ in range(starts):
        start, first_new = progress[_SLOT], len(merges) + 1 + progress[_BEFORE]
        # A cluster that has just been made waits for the next sweep, so that all grow at one rate.
        chain[0], link_costs[0] = start, np.inf
        length = int(mass[start] > 0 and nodes[start] < first_new and not blocked[start])
        while length and done < len(merges):
            tip, count = chain[length - 1], 0
            if blocks is not None:
                count = near_centres(blocks, mass, tip, link_costs[length - 1], found, costs)
            if matrix is not None:
                count = _near_in_matrix(matrix, mass, tip, found, costs)
            if members is not None:
                count = near_listed(members, mass, tip, link_costs[length - 1], found, costs)
            nearest, cost, choices[length - 1] = _earliest_of_least(found, costs, count, ranks)
            if count == 0 or blocked[nearest] or (stage.sure_only and choices[length - 1] > 1):
                for link in range(length):
                    blocked[chain[link]] = True
                break
            for link in range(length - 2):
                if chain[link] == nearest:  # ties have led round in a circle, so this pair is as close as any
                    chain[0], chain[1], length, tied = nearest, tip, 2, True
                    break
            if length == 1 or nearest != chain[length - 2]:
                chain[length], link_costs[length], length = nearest, cost, length + 1
                continue
            keep, drop = (tip, nearest) if mass[tip] > mass[nearest] else (nearest, tip)
            merges[done, 0], merges[done, 1], merges[done, 2] = nodes[keep], nodes[drop], cost
            tied |= choices[length - 1] + choices[length - 2] > 2
            if blocks is not None:
                join_centres(blocks, keep, drop, mass)
            if matrix is not None:
                _join_in_matrix(matrix, stage.method, keep, drop, mass)
            if members is not None:
                join_members(members, keep, drop)
            mass[keep], mass[drop] = mass[keep] + mass[drop], 0
            nodes[keep], ranks[keep] = len(merges) + 1 + done, min(ranks[keep], ranks[drop])
            done, length = done + 1, length - 2
        progress[_DONE], progress[_TIED], progress[_SLOT] = done, progress[_TIED] | tied, start + 1
        if start + 1 == slots:
            left, made = len(merges) + 1 - done, done - progress[_BEFORE]
            progress[_SLOT], progress[_BEFORE] = 0, done
            if left <= stage.few or made <= stage.share * left:
                return True
            for slot in range(slots):
                blocked[slot] = False
    return False


@inner
def _earliest_of_least(found: np.ndarray, costs: np.ndarray, count: int, ranks: np.ndarray) -> tuple[int, float, int]:
    """The earliest cluster among those of least cost, its cost, and how many those are."""
    least, best, equals = np.inf, 0, 0
    for i in range(count):
        least = min(least, costs[i])
    for i in range(count):
        if costs[i] <= least * (1 + TIE):
            if equals == 0 or ranks[found[i]] < ranks[found[best]]:
                best = i
            equals += 1
    return found[best], costs[best], equals


@inner
def _near_in_matrix(matrix: np.ndarray, mass: np.ndarray, tip: int, found: np.ndarray, costs: np.ndarray) -> int:
    """As `near_centres` does."""
    count, limit, slots = 0, np.inf, len(mass)
    for first in range(0, slots, 64):
        near = 0
        for i in range(np.uint64(first), np.uint64(min(first + 64, slots))):  # unsigned, or it would not vectorise
            near += (matrix[tip, i] <= limit) & (mass[i] > 0)
        for i in range(first, min(first + 64, slots) if near else first):
            if matrix[tip, i] <= limit and mass[i] > 0 and i != tip:
                found[count], costs[count], count = i, matrix[tip, i], count + 1
                limit = min(limit, matrix[tip, i] * (1 + TIE))
    return count


@inner
def _join_in_matrix(matrix: np.ndarray, method: int, keep: int, drop: int, mass: np.ndarray) -> None:
    share = mass[drop] / (mass[keep] + mass[drop])
    for i in range(len(mass)):
        a, b = matrix[keep, i], matrix[drop, i]
        matrix[keep, i] = min(a, b) if method == _SINGLE else max(a, b) if method == _COMPLETE else a + share * (b - a)
    for i in range(len(mass)):
        if mass[i] > 0:
            matrix[i, keep] = matrix[keep, i]
