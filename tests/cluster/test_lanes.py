"""The vector arithmetic beside NumPy's."""

import numpy as np
import pytest
from numba import njit

from toolkit.cluster.lanes import WIDTH, exp2, load, log2, store


@njit
def powers_and_logs(table):
    for first in range(0, table.shape[1], WIDTH):
        store(table, 0, first, exp2(load(table, 0, first)))
        store(table, 1, first, log2(load(table, 1, first)))


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-6), (np.float64, 1e-14)])
def test_exp2_and_log2_keep_the_precision_of_their_lanes(dtype, tolerance):
    table = np.array([np.linspace(-60, 0, 500 * WIDTH), np.linspace(1, 100, 500 * WIDTH)], dtype)
    powers, logs = np.exp2(table[0], dtype=float), np.log2(table[1], dtype=float)
    powers_and_logs(table)
    np.testing.assert_allclose(table[0], powers, rtol=tolerance)
    np.testing.assert_allclose(table[1], logs, rtol=0, atol=tolerance)
