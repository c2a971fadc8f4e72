import numpy as np
import pytest

import toolkit as tk


@pytest.mark.parametrize("seed", range(100, 106))
def test_long_parallel_clusters_are_found(seed):
    rng = np.random.default_rng(seed)
    stripe = np.repeat([0, 1], 150)
    along, across = rng.uniform(-5, 5, 300), rng.normal(2 * stripe - 1, 0.2)
    points = np.column_stack([along - across, along + across])
    from_the_truth = tk.mixture(points, 2, start=stripe).scores.loc[2, "log_likelihood"]
    assert tk.mixture(points, 2).scores.loc[2, "log_likelihood"] == pytest.approx(from_the_truth)
