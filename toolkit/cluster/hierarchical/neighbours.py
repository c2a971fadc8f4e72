"""A linkage's first merges, found from short lists of neighbours while the distance matrix is only read.

Two clusters are never closer than their closest pair of members. So a cluster's nearest is on some member's list,
unless a list ends too soon to tell. Every row order shares the lists and the matrix, and takes a matrix of its own
only for the few clusters that are left when the lists run out.
"""

from typing import NamedTuple

import numpy as np

from toolkit.cluster.hierarchical.blocks import TIE
from toolkit.cluster.lanes import inner
from toolkit.core.kernels import kernel

_LISTED = 32  # neighbours of each member


class Neighbours(NamedTuple):
    distances: np.ndarray  # (members, members)
    weights: np.ndarray
    nearest: np.ndarray  # (members, listed), nearest first
    reach: np.ndarray  # the distances of those


class Members(NamedTuple):
    """Who is in which cluster. A cluster's slot is that of one of its members."""

    neighbours: Neighbours
    owner: np.ndarray
    following: np.ndarray  # the next member of the same cluster, round in a ring
    priced: np.ndarray  # marks the clusters that a search has met
    complete: bool  # whether the farthest pair gives the cost, and not the average


def neighbours_in(distances: np.ndarray, weights: np.ndarray) -> Neighbours:
    listed = min(_LISTED, len(weights))
    nearest = np.array([np.argpartition(row, listed - 1)[:listed].astype(np.uint32) for row in distances])
    reach = np.take_along_axis(distances, nearest, axis=1)
    rising = reach.argsort(axis=1)
    return Neighbours(distances, weights, *(np.take_along_axis(each, rising, axis=1) for each in (nearest, reach)))


def apart(neighbours: Neighbours, method: str) -> Members:
    """Each member in a cluster of its own."""
    slots = np.arange(len(neighbours.weights), dtype=np.uint32)
    return Members(neighbours, slots, slots.copy(), np.zeros(len(slots), np.bool_), method == "complete")


def between_clusters(members: Members, mass: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distances between the clusters, and the slot of each."""
    slots, from_end = np.unique(members.owner[::-1], return_index=True)
    order = np.argsort(-from_end)
    places, distances = np.empty(len(mass), np.uint32), np.zeros((len(slots), len(slots)))
    places[slots[order]] = np.arange(len(slots))
    _collapse(members, mass, len(mass) - 1 - from_end[order], places[members.owner], distances)
    return distances, slots[order]


@kernel(error_model="numpy", fastmath={"nnan", "nsz"})
def _collapse(members: Members, mass: np.ndarray, lasts: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    """Clusters come in the order of their `lasts` members, so each needs only the columns before its own last."""
    distances, weights = members.neighbours.distances, members.neighbours.weights
    shares, line = np.empty(len(mass)), np.empty(len(mass))
    for i in range(len(mass)):
        shares[i] = weights[i] / mass[members.owner[i]]
    for cluster in range(len(lasts)):
        last = member = lasts[cluster]
        for j in range(last):
            line[j] = 0.0
        while True:
            share = shares[member]
            for j in range(last):
                line[j] = _pooled(line[j], distances[member, j], share, members.complete)
            member = np.int64(members.following[member])
            if member == last:
                break
        for j in range(last):
            out[cluster, places[j]] = _pooled(out[cluster, places[j]], line[j], shares[j], members.complete)
    for first in range(0, len(lasts), 16):  # a band of columns at a time, which stays in cache
        for i in range(first + 16):
            for j in range(max(first, i), min(first + 16, len(lasts))):
                out[i, j] = out[j, i] if j > i else 0.0


@inner
def _pooled(so_far: float, distance: float, share: float, complete: bool) -> float:
    return max(so_far, distance) if complete else so_far + share * distance


@inner
def join_members(members: Members, keep: int, drop: int) -> None:
    following, member = members.following, np.uint32(drop)
    while members.owner[member] != keep:
        members.owner[member], member = keep, following[member]
    following[keep], following[drop] = following[drop], following[keep]


@inner
def near_listed(
    members: Members, mass: np.ndarray, tip: int, least: float, found: np.ndarray, costs: np.ndarray
) -> int:
    """As `near_centres` does; or none, if the lists are too short to tell."""
    nearest, reach = members.neighbours.nearest, members.neighbours.reach
    count, limit, covered, member = 0, least * (1 + TIE), np.inf, np.uint32(tip)
    while True:
        for place in range(nearest.shape[1]):
            if reach[member, place] > limit:
                break
            other = members.owner[nearest[member, place]]
            if other != tip and not members.priced[other]:
                cost = _cost(members, mass, np.uint32(tip), other, limit)
                found[count], costs[count], members.priced[other] = other, cost, True
                count, limit = count + 1, min(limit, cost * (1 + TIE))
        covered, member = min(covered, reach[member, -1]), members.following[member]
        if member == tip or members.complete:  # then every pair is as close as the clusters are, so one list will do
            break
    for i in range(count):
        members.priced[found[i]] = False
    return count if limit < covered else 0


@inner
def _cost(members: Members, mass: np.ndarray, first: np.uint32, second: np.uint32, limit: float) -> float:
    """The distance between two clusters, or some value over `limit` if it is beyond that."""
    distances, weights, following = members.neighbours.distances, members.neighbours.weights, members.following
    cost, scale, i, j = 0.0, 1 / (mass[first] * mass[second]), first, second
    while True:
        cost, j = _pooled(cost, distances[i, j], weights[i] * weights[j] * scale, members.complete), following[j]
        if j == second:
            i = following[i]
            if i == first or cost > limit:
                return cost
