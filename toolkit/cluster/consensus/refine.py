"""Greedy improvement of a partition's ANMI."""

import numpy as np

from toolkit.cluster.consensus.votes import Votes
from toolkit.core.kernels import kernel


def refined(votes: Votes, partition: np.ndarray) -> np.ndarray:
    """Move vertices one at a time while ANMI rises. No cluster is emptied."""
    partition = np.unique(partition, return_inverse=True)[1]
    tables = np.zeros((votes.codes.shape[1], partition.max() + 1, votes.codes.max() + 1))
    for padded, table in zip(tables, votes.tables(partition), strict=True):
        padded[:, : table.shape[1]] = table
    _climb(
        partition, np.bincount(partition), votes.codes, votes.weights, tables, tables.sum(axis=2), tables.sum(axis=1)
    )
    return partition


@kernel()
def _xlogx(x: float) -> float:
    return x * np.log(x) if x > 0 else 0.0


@kernel()
def _shift(source: float, target: float, weight: float) -> float:
    """The change in the sum of x log x when `weight` moves between two cells."""
    return _xlogx(source - weight) + _xlogx(target + weight) - _xlogx(source) - _xlogx(target)


@kernel()
def _weighted_nmi(ours: float, theirs: float, joint: float, rows: float) -> float:
    """Rows times NMI, from the three entropies, each already multiplied by the rows."""
    if min(ours, theirs) < 1e-9 * rows:
        return rows if max(ours, theirs) < 1e-9 * rows else 0.0
    return rows * (ours + theirs - joint) / np.sqrt(ours * theirs)


@kernel()
def _climb(
    partition: np.ndarray,
    members: np.ndarray,
    codes: np.ndarray,
    weights: np.ndarray,
    tables: np.ndarray,
    our_sizes: np.ndarray,
    their_sizes: np.ndarray,
) -> None:
    inputs, clusters = our_sizes.shape
    rows, ours, theirs, joint = np.zeros(inputs), np.zeros(inputs), np.zeros(inputs), np.zeros(inputs)
    for q in range(inputs):
        rows[q] = our_sizes[q].sum()
        ours[q] = theirs[q] = joint[q] = _xlogx(rows[q])
        for size in their_sizes[q]:
            theirs[q] -= _xlogx(size)
        for size in our_sizes[q]:
            ours[q] -= _xlogx(size)
        for size in tables[q].ravel():
            joint[q] -= _xlogx(size)

    moved = True
    while moved:
        moved = False
        for vertex in range(len(partition)):
            home, weight = partition[vertex], weights[vertex]
            best, best_gain = home, 1e-10 * rows.sum()
            for cluster in range(clusters):
                if cluster == home or members[home] == 1:
                    continue
                gain = 0.0
                for q in range(inputs):
                    label = codes[vertex, q]
                    if label >= 0:
                        new_ours = ours[q] - _shift(our_sizes[q, home], our_sizes[q, cluster], weight)
                        new_joint = joint[q] - _shift(tables[q, home, label], tables[q, cluster, label], weight)
                        gain += _weighted_nmi(new_ours, theirs[q], new_joint, rows[q])
                        gain -= _weighted_nmi(ours[q], theirs[q], joint[q], rows[q])
                if gain > best_gain:
                    best, best_gain = cluster, gain
            if best == home:
                continue
            for q in range(inputs):
                label = codes[vertex, q]
                if label >= 0:
                    ours[q] -= _shift(our_sizes[q, home], our_sizes[q, best], weight)
                    joint[q] -= _shift(tables[q, home, label], tables[q, best, label], weight)
                    our_sizes[q, home] -= weight
                    our_sizes[q, best] += weight
                    tables[q, home, label] -= weight
                    tables[q, best, label] += weight
            members[home] -= 1
            members[best] += 1
            partition[vertex], moved = best, True
