"""The inputs to a consensus as a hypergraph, and the agreement of a partition with them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from toolkit.core.errors import InputError, listed
from toolkit.core.labels import number_by_size, table_nmi
from toolkit.core.rows import as_frame, unique_rows


@dataclass(frozen=True, eq=False)
class Votes:
    """Rows with the same labels throughout are one weighted vertex. Each cluster of each input is a hyperedge."""

    codes: np.ndarray  # (vertices, inputs) clusters from 0; -1 where unlabelled
    weights: np.ndarray  # (vertices,)
    incidence: np.ndarray  # (vertices, hyperedges) 0/1
    bounds: np.ndarray  # (inputs + 1,) where each input's hyperedges start
    inverse: np.ndarray  # (rows,) the vertex of each row

    def overlaps(self, partition: np.ndarray) -> np.ndarray:
        """(clusters, hyperedges): the rows that each cluster of `partition` shares with each hyperedge."""
        members = partition == np.arange(partition.max() + 1)[:, None]
        return (members * self.weights) @ self.incidence

    def tables(self, partition: np.ndarray) -> list[np.ndarray]:
        """The contingency table of `partition` with each input, on the rows which that input labels."""
        overlaps = self.overlaps(partition)
        return [overlaps[:, start:stop] for start, stop in pairwise(self.bounds)]

    def anmi(self, partition: np.ndarray) -> float:
        tables = self.tables(partition)
        return float(np.average([table_nmi(table) for table in tables], weights=[table.sum() for table in tables]))

    def association(self, partition: np.ndarray) -> np.ndarray:
        """(vertices, clusters): how often, on average, a vertex shares an input's cluster with a cluster's rows."""
        sizes = np.bincount(partition, self.weights)
        return self.incidence @ self.overlaps(partition).T / np.maximum(sizes, 1)

    def influence(self, partition: np.ndarray) -> np.ndarray:
        """(vertices,): the change in ANMI for one more row at each vertex, from which standard errors follow."""
        influence, score = np.zeros(len(self.weights)), self.anmi(partition)
        for codes, table in zip(self.codes.T, self.tables(partition), strict=True):
            seen, agreement = codes >= 0, table_nmi(table)
            influence[seen] += agreement - score
            if min(np.count_nonzero(table.sum(axis=0)), np.count_nonzero(table.sum(axis=1))) < 2:
                continue
            ours, theirs, shares = partition[seen], codes[seen], table / table.sum()
            surprise = -np.log([shares.sum(axis=1)[ours], shares.sum(axis=0)[theirs], shares[ours, theirs]])
            entropy = np.average(surprise, axis=1, weights=self.weights[seen])
            first, second, joint = surprise - entropy[:, None]
            influence[seen] += (first + second - joint) / np.sqrt(entropy[0] * entropy[1])
            influence[seen] -= agreement / 2 * (first / entropy[0] + second / entropy[1])
        return influence / (self.weights @ self.incidence).sum()


def labelling_frame(labelings: Any) -> pd.DataFrame:
    """A column for each input. A list holds one labelling an item. Inputs that share a name are numbered."""
    if isinstance(labelings, list | tuple) and labelings and np.ndim(labelings[0]) == 1:
        labelings = dict(enumerate(labelings, start=1))
    if isinstance(labelings, pd.DataFrame):
        names = labelings.columns.to_flat_index()
        labelings = labelings.set_axis(range(1, len(names) + 1) if names.has_duplicates else names, axis=1)
    frame = as_frame(labelings)
    if len(unused := frame.columns[frame.isna().all()]):
        raise InputError(f"Input {listed(map(repr, unused))} labels no row. Leave it out.")
    if len(unlabelled := frame.index[frame.isna().all(axis=1)]):
        raise InputError(f"No input labels row {listed(unlabelled)}, so there is nothing to agree on. Drop those rows.")
    return frame


def votes_of(frame: pd.DataFrame) -> Votes:
    """The hypergraph in a canonical form, which the order and names of the inputs and of their labels do not touch."""
    inputs = sorted((_canonical(frame[name]) for name in frame.columns), key=_signature)
    first, inverse = unique_rows(np.column_stack(inputs))
    codes = np.column_stack([labels[first] for labels in inputs])
    sizes = codes.max(axis=0) + 1
    incidence = np.hstack([labels[:, None] == np.arange(size) for labels, size in zip(codes.T, sizes, strict=True)])
    return Votes(codes, np.bincount(inverse).astype(float), incidence.astype(float), np.r_[0, sizes.cumsum()], inverse)


def _canonical(labels: pd.Series) -> np.ndarray:
    codes = pd.factorize(labels)[0]
    codes[codes >= 0] = number_by_size(codes[codes >= 0]) - 1
    return codes


def _signature(codes: np.ndarray) -> tuple[list[int], bytes]:
    return np.bincount(codes + 1).tolist(), codes.tobytes()
