"""The inputs to a consensus as a hypergraph, and the agreement of a partition with them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import entr

from toolkit.core.errors import InputError, listed
from toolkit.core.labels import number_by_size
from toolkit.core.rows import as_frame, unique_rows

_CELLS_AT_ONCE = 2_000_000  # partitions x vertices x clusters


@dataclass(frozen=True, eq=False)
class Votes:
    """Rows with the same labels throughout are one weighted vertex. Each cluster of each input is a hyperedge."""

    codes: np.ndarray  # (vertices, inputs) clusters from 0; -1 where unlabelled
    weights: np.ndarray  # (vertices,)
    incidence: np.ndarray  # (vertices, hyperedges) 0/1
    bounds: np.ndarray  # (inputs + 1,) where each input's hyperedges start
    inverse: np.ndarray  # (rows,) the vertex of each row
    appearance: np.ndarray  # (vertices,) in the order of their first rows

    @property
    def cluster_counts(self) -> np.ndarray:
        """(inputs,): how many clusters each has."""
        return np.diff(self.bounds)

    def overlaps(self, partitions: np.ndarray, k: int | None = None) -> np.ndarray:
        """(..., clusters, hyperedges): the rows that each cluster of (..., vertices) `partitions` shares with each."""
        members = partitions[..., None, :] == np.arange(k or partitions.max() + 1)[:, None]
        return (members * self.weights) @ self.incidence

    def tables(self, partition: np.ndarray) -> list[np.ndarray]:
        """The contingency table of `partition` with each input, on the rows which that input labels."""
        overlaps = self.overlaps(partition)
        return [overlaps[:, start:stop] for start, stop in pairwise(self.bounds)]

    def anmi(self, partitions: np.ndarray) -> np.ndarray:
        """The ANMI of each of (..., vertices) `partitions`."""
        rows, agreement = self._agreement(self.overlaps(partitions))[:2]
        return agreement @ rows / rows.sum()

    def highest_anmi(self, partitions: np.ndarray) -> int:
        """The first of (candidates, vertices) `partitions` with the highest ANMI, whatever the order of its sums."""
        step = max(1, _CELLS_AT_ONCE // (len(self.weights) * (partitions.max() + 1)))
        scores = [self.anmi(partitions[first : first + step]) for first in range(0, len(partitions), step)]
        return int(np.concatenate(scores).round(12).argmax())

    def association(self, partition: np.ndarray) -> np.ndarray:
        """(vertices, clusters): how often, on average, a vertex shares an input's cluster with a cluster's rows."""
        sizes = np.bincount(partition, self.weights)
        return self.incidence @ self.overlaps(partition).T / np.maximum(sizes, 1)

    def influence(self, partition: np.ndarray) -> np.ndarray:
        """(vertices,): the change in ANMI for one more row at each vertex, from which standard errors follow."""
        overlaps, starts = self.overlaps(partition), self.bounds[:-1]
        rows, agreement, ours, theirs = self._agreement(overlaps)
        seen, edges = self.codes >= 0, starts + np.maximum(self.codes, 0)
        counts = (
            np.add.reduceat(overlaps, starts, axis=1)[partition],
            overlaps.sum(axis=0)[edges],
            overlaps[partition[:, None], edges],
        )
        first, second, joint = (np.log(rows / np.maximum(count, 1)) for count in counts)  # (vertices, inputs)
        varied = ours * theirs > 0
        ours, theirs = np.where(varied, ours, 1), np.where(varied, theirs, 1)
        slope = (first + second - joint) / np.sqrt(ours * theirs) - agreement / 2 * (first / ours + second / theirs)
        change = agreement - agreement @ rows / rows.sum() + np.where(varied, slope, 0)
        return np.where(seen, change, 0).sum(axis=1) / rows.sum()

    def _agreement(self, overlaps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """By input: the rows that it labels, and on those the NMI, the partition's entropy and the input's."""
        starts, sizes = self.bounds[:-1], self.weights @ self.incidence
        rows = np.add.reduceat(sizes, starts)
        rows_by_edge = np.repeat(rows, self.cluster_counts)
        ours = entr(np.add.reduceat(overlaps, starts, axis=-1) / rows).sum(axis=-2)
        theirs = np.add.reduceat(entr(sizes / rows_by_edge), starts)
        joint = np.add.reduceat(entr(overlaps / rows_by_edge).sum(axis=-2), starts, axis=-1)
        scale = np.sqrt(ours * theirs)
        agreement = np.divide(ours + theirs - joint, scale, out=(ours == theirs).astype(float), where=scale > 0)
        return rows, agreement.clip(0, 1), ours, theirs


def labelling_frame(labelings: Any) -> pd.DataFrame:
    """A column for each input. A list holds one labelling an item. Inputs that share a name are numbered."""
    if isinstance(labelings, list | tuple) and labelings and np.ndim(labelings[0]) == 1:
        labelings = dict(enumerate(labelings, start=1))
    if isinstance(labelings, pd.DataFrame):
        names = labelings.columns.to_flat_index()
        labelings = labelings.set_axis(range(1, len(names) + 1) if names.has_duplicates else names, axis=1)
    frame = as_frame(labelings)
    missing = frame.isna().to_numpy()
    if len(unused := frame.columns[missing.all(axis=0)]):
        raise InputError(f"Input {listed(map(repr, unused))} labels no row. Leave it out.")
    if len(unlabelled := frame.index[missing.all(axis=1)]):
        raise InputError(f"No input labels row {listed(unlabelled)}, so there is nothing to agree on. Drop those rows.")
    return frame


def votes_of(frame: pd.DataFrame) -> Votes:
    """The hypergraph in a canonical form, which the order and names of the inputs and of their labels do not touch."""
    by_row = [pd.factorize(labels)[0] for _, labels in frame.items()]
    combination = np.zeros(len(frame), np.int64)
    for codes in by_row:
        combination = pd.factorize(combination * (codes.max() + 2) + codes + 1)[0]
    weights, example = np.bincount(combination).astype(float), np.empty(combination.max() + 1, np.intp)
    example[combination] = np.arange(len(frame))
    inputs = sorted(
        (_canonical(codes[example], weights) for codes in by_row),
        key=lambda codes: (np.bincount(codes + 1, weights).tolist(), codes.tobytes()),
    )
    order, vertex = unique_rows(np.column_stack(inputs))
    codes = np.column_stack(inputs)[order]
    sizes = codes.max(axis=0) + 1
    incidence = np.hstack([labels[:, None] == np.arange(size) for labels, size in zip(codes.T, sizes, strict=True)])
    return Votes(codes, weights[order], incidence.astype(float), np.r_[0, sizes.cumsum()], vertex[combination], vertex)


def _canonical(codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    seen = codes >= 0
    codes[seen] = number_by_size(codes[seen], weights[seen]) - 1
    return codes
