"""Single, complete and average linkage on weighted rows, under any measure."""

from typing import Literal

import numpy as np

from toolkit.cluster.hierarchical.hierarchy import Hierarchy, hierarchy
from toolkit.cluster.hierarchical.orders import Grower, audit_orders
from toolkit.cluster.plan import LINKAGES
from toolkit.cluster.sweep import usable_k
from toolkit.cluster.validation.tiles import room_for_matrices, whole_matrix
from toolkit.core.errors import KRange, check_choice, check_count
from toolkit.core.rows import Data
from toolkit.measures.options import Measure
from toolkit.measures.space import measure_space


def linkage(
    data: Data,
    k: KRange = range(2, 36),
    method: Literal["single", "complete", "average"] = "average",
    *,
    permutations: int = 500,
    measure: str | Measure = "euclidean",
    seed: int = 0,
) -> Hierarchy:
    """Merge, again and again, the two clusters whose nearest, farthest or average pair of rows is closest.

    Where merges tie, the tree is grown from `permutations` row orders and the one with the lowest SSDIFN is kept. It
    compares each pair's distance with the height of the pair's merge. Without a tie, one run is enough.
    """
    check_choice("linkage method", method, LINKAGES)
    check_count("permutations", permutations)
    space = measure_space(data, measure)
    ks, notes = usable_k(k, space.rows)
    label, weights = f"{method.capitalize()} linkage", space.rows.weights
    distances = whole_matrix(space, label)
    squares = float((np.einsum("ij,ij,j->i", distances, distances, weights) * weights).sum() / 2)
    with room_for_matrices(len(weights)):
        audit = audit_orders(Grower(method, distances, weights, squares, seed), permutations, label)
    return hierarchy(method, space, space, audit, ks, notes, seed)
