"""Hopkins' statistic: whether rows lie nearer to one another than random points lie to them."""

import numpy as np
from scipy.spatial import KDTree

from toolkit.core.streams import stream

_PROBES = 500


def hopkins(values: np.ndarray, seed: int) -> float:
    """u / (u + w) for distinct rows: about 0.5 if they fill their box evenly, near 1 if they clump.

    u is the mean distance from a random point of the box to the nearest row, w that from a row to the nearest other.
    """
    rng, tree = stream(seed, "hopkins"), KDTree(values)
    probes = rng.uniform(values.min(axis=0), values.max(axis=0), (_PROBES, values.shape[1]))
    from_probe = tree.query(probes)[0].mean()
    from_row = tree.query(values[rng.permutation(len(values))[:_PROBES]], k=2)[0][:, 1].mean()
    return float(from_probe / (from_probe + from_row))
