import numpy as np

from toolkit.core.display import counted, number, p_clause


def test_a_count_may_come_from_numpy():
    assert [counted(count, "firm") for count in np.array([0, 1, 1794])] == ["0 firms", "1 firm", "1,794 firms"]


def test_a_tiny_number_keeps_its_digits():
    assert [number(-1.17e-11), number(0.0), number(1e-11, 2)] == ["−1.17e−11", "0", "0.00"]


def test_p_in_a_sentence():
    assert [p_clause(0.0009), p_clause(0.032)] == ["p < 0.001", "p = 0.032"]
