"""Ward's method on weighted rows, without a distance matrix."""

from toolkit.cluster.geometry import centred
from toolkit.cluster.hierarchical.hierarchy import Hierarchy, hierarchy
from toolkit.cluster.hierarchical.orders import Grower, audit_orders
from toolkit.cluster.hierarchical.trees import ward_squares
from toolkit.cluster.sweep import usable_k
from toolkit.core.errors import KRange, check_count
from toolkit.core.rows import Data
from toolkit.measures.options import Measure
from toolkit.measures.space import measure_space


def ward(
    data: Data,
    k: KRange = range(2, 36),
    *,
    permutations: int = 500,
    measure: str | Measure = "euclidean",
    seed: int = 0,
) -> Hierarchy:
    """Merge, again and again, the two clusters whose union least raises the sum of squares.

    Where merges tie, the tree is grown from `permutations` row orders and the one with the lowest SSDIFN is kept. It
    compares each pair's squared distance with twice the rise at the pair's merge. Without a tie, one run is enough.
    A `measure` that is not Euclidean is turned into coordinates first; the indices still use the measure itself.
    """
    check_count("permutations", permutations)
    space = measure_space(data, measure)
    ks, notes = usable_k(k, space.rows)
    fitted = space.embedded()
    points, weights = centred(fitted.rows.values), space.rows.weights
    audit = audit_orders(Grower("ward", points.T, weights, ward_squares(points, weights), seed), permutations, "Ward")
    return hierarchy("ward", space, fitted, audit, ks, notes, seed)
