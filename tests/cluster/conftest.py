import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import toolkit as tk

ALGORITHMS = {
    "ward": partial(tk.ward, permutations=10),
    "single": partial(tk.linkage, method="single", permutations=10),
    "complete": partial(tk.linkage, method="complete", permutations=10),
    "average": partial(tk.linkage, method="average", permutations=10),
    "kmeans": partial(tk.kmeans, restarts=10),
    "kmedoids": partial(tk.kmedoids, restarts=5),
}


@pytest.fixture(params=ALGORITHMS)
def fit(request):
    return ALGORITHMS[request.param]


@pytest.fixture(scope="session")
def r():
    return json.loads((Path(__file__).parents[1] / "reference" / "partitions.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def repeated():
    """Makes shuffled synthetic rows, each of which comes one to `most` times."""

    def make(seed, distinct=40, columns=3, most=5):
        rng = np.random.default_rng(seed)
        rows = np.repeat(rng.normal(size=(distinct, columns)), rng.integers(1, most + 1, distinct), axis=0)
        return rng.permutation(rows)

    return make


@pytest.fixture(scope="session")
def blobs():
    """Three well-parted synthetic clusters of 50, 30 and 20 rows, and their numbers."""
    truth = np.repeat([1, 2, 3], [50, 30, 20])
    return np.array([[0, 0], [12, 0], [6, 11]])[truth - 1] + np.random.default_rng(0).normal(size=(100, 2)), truth
