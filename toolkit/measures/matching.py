"""Matching coefficients, from the counts a (1-1), b (1-0), c (0-1) and d (0-0). The special cases are Stata's."""

from typing import NamedTuple

import numpy as np


class Counts(NamedTuple):
    """Numbers for one pair of rows, or arrays for many."""

    a: np.ndarray
    b: np.ndarray
    c: np.ndarray
    d: np.ndarray


def count_matches(first: np.ndarray, second: np.ndarray) -> Counts:
    """(first rows, second rows) counts, from 0/1 floats."""
    a = first @ second.T
    b, c = first.sum(axis=1)[:, None] - a, second.sum(axis=1) - a
    return Counts(a, b, c, first.shape[1] - a - b - c)


def matching(n: Counts) -> np.ndarray:
    return (n.a + n.d) / sum(n)


def jaccard(n: Counts) -> np.ndarray:
    return _ratio(n.a, n.a + n.b + n.c, otherwise=1)


def russell_rao(n: Counts) -> np.ndarray:
    return n.a / sum(n)


def hamann(n: Counts) -> np.ndarray:
    return (n.a + n.d - n.b - n.c) / sum(n)


def dice(n: Counts) -> np.ndarray:
    return _ratio(2 * n.a, 2 * n.a + n.b + n.c, otherwise=1)


def anti_dice(n: Counts) -> np.ndarray:
    return _ratio(n.a, n.a + 2 * (n.b + n.c), otherwise=1)


def sneath(n: Counts) -> np.ndarray:
    return 2 * (n.a + n.d) / (2 * (n.a + n.d) + n.b + n.c)


def rogers(n: Counts) -> np.ndarray:
    return (n.a + n.d) / (n.a + n.d + 2 * (n.b + n.c))


def ochiai(n: Counts) -> np.ndarray:
    return _one_if_identical(n, _ratio(n.a, np.sqrt((n.a + n.b) * (n.a + n.c))))


def kulczynski(n: Counts) -> np.ndarray:
    return _one_if_identical(n, _shares(n.a, n) / 2)


def yule(n: Counts) -> np.ndarray:
    return _association(n, n.a * n.d + n.b * n.c)


def phi(n: Counts) -> np.ndarray:
    return _association(n, np.sqrt(_margins(n)))


def anderberg(n: Counts) -> np.ndarray:
    return _one_if_identical(n, np.where(_margins(n) > 0, (_shares(n.a, n) + _shares(n.d, n)) / 4, 0))


def gower2(n: Counts) -> np.ndarray:
    return _one_if_identical(n, _ratio(n.a * n.d, np.sqrt(_margins(n))))


def _association(n: Counts, denominator: np.ndarray) -> np.ndarray:
    return _one_if_identical(n, np.where(n.a + n.d == 0, -1, _ratio(n.a * n.d - n.b * n.c, denominator)))


def _margins(n: Counts) -> np.ndarray:
    return ((n.a + n.b) * (n.a + n.c)) * ((n.d + n.b) * (n.d + n.c))


def _shares(agreed: np.ndarray, n: Counts) -> np.ndarray:
    return _ratio(agreed, agreed + n.b) + _ratio(agreed, agreed + n.c)


def _one_if_identical(n: Counts, similarity: np.ndarray) -> np.ndarray:
    return np.where(n.b + n.c == 0, 1.0, similarity)


def _ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float = 0) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(np.shape(top), float(otherwise)), where=bottom != 0)
