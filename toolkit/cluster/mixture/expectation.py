"""The E step: one pass over the rows, which is where a mixture's time goes.

A component's log density is linear in a row's terms (1, x, the category indicators, the products of x), and all that
the M step needs is each component's weighted sum of those terms. So a pass is two matrix products with a softmax
between them, done a block of rows at a time while the block is in cache.
"""

from typing import NamedTuple

import numpy as np

from toolkit.cluster.lanes import (
    TILE,
    WIDTH,
    add_product,
    aligned_zeros,
    exp2,
    inner,
    larger,
    load,
    log2,
    rounded_up,
    spread,
    store,
    total,
)

_GROUP = 4  # components taken at once
_BLOCK = 32 * TILE
_NEGLIGIBLE = -60.0  # log2 of the least posterior: smaller ones would underflow, which processors handle slowly


class Scratch(NamedTuple):
    """Working arrays, at the precision of the table that they serve."""

    coefficients: np.ndarray  # (components, terms) to base 2
    shares: np.ndarray  # (components, rows of a block): log densities, then weighted posteriors
    sums: np.ndarray  # (components, terms), always in double precision


def scratch_for(table: np.ndarray, k: int) -> Scratch:
    shape = rounded_up(k, _GROUP), len(table) - 1
    shares = aligned_zeros(shape[0], min(table.shape[1], _BLOCK + WIDTH), table.dtype.type)
    return Scratch(np.zeros(shape, table.dtype), shares, np.zeros(shape))


@inner
def expect(table: np.ndarray, scratch: Scratch, coefficients: np.ndarray, moments: np.ndarray, terms: int) -> float:
    """Fill `moments` from `coefficients`, both (components, terms), and return the weighted log-likelihood.

    Only the first `terms` are read and filled.
    """
    k = len(coefficients)
    for c in range(k):
        for t in range(terms):
            scratch.coefficients[c, t] = coefficients[c, t] * np.log2(np.e)
            scratch.sums[c, t] = 0.0
    rows = table.shape[1] - WIDTH
    log_likelihood = 0.0
    for first in range(0, rows, _BLOCK):
        size = min(_BLOCK, rows - first)
        log_likelihood += _share_out(table, first, size, scratch.coefficients, k, terms, scratch.shares)
        _add_moments(table, first, size, terms, scratch.shares, scratch.sums)
    for c in range(k):
        for t in range(terms):
            moments[c, t] = scratch.sums[c, t]
    return log_likelihood * np.log(2.0)


@inner
def _share_out(
    table: np.ndarray, first: int, size: int, coefficients: np.ndarray, k: int, terms: int, shares: np.ndarray
) -> float:
    """Share the weight of each row of a block among the components; return the block's log-likelihood to base 2."""
    zero, negligible = spread(0, table), spread(_NEGLIGIBLE, table)
    log_likelihood = zero
    for tile in range(0, size, TILE):
        for c in range(0, k, _GROUP):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = zero
            for t in range(terms):
                a, b = load(table, t, first + tile), load(table, t, first + tile + WIDTH)
                c0, c1 = spread(coefficients[c, t], table), spread(coefficients[c + 1, t], table)
                c2, c3 = spread(coefficients[c + 2, t], table), spread(coefficients[c + 3, t], table)
                a0, b0 = add_product(a0, a, c0), add_product(b0, b, c0)
                a1, b1 = add_product(a1, a, c1), add_product(b1, b, c1)
                a2, b2 = add_product(a2, a, c2), add_product(b2, b, c2)
                a3, b3 = add_product(a3, a, c3), add_product(b3, b, c3)
            store(shares, c, tile, a0)
            store(shares, c + 1, tile, a1)
            store(shares, c + 2, tile, a2)
            store(shares, c + 3, tile, a3)
            store(shares, c, tile + WIDTH, b0)
            store(shares, c + 1, tile + WIDTH, b1)
            store(shares, c + 2, tile + WIDTH, b2)
            store(shares, c + 3, tile + WIDTH, b3)
        for row in range(tile, tile + TILE, WIDTH):
            highest = load(shares, 0, row)
            for c in range(1, k):
                highest = larger(highest, load(shares, c, row))
            density = zero
            for c in range(k):
                share = exp2(larger(load(shares, c, row) - highest, negligible))
                store(shares, c, row, share)
                density = density + share
            weight = load(table, len(table) - 1, first + row)
            scale = weight / density
            for c in range(k):
                store(shares, c, row, load(shares, c, row) * scale)
            log_likelihood = add_product(log_likelihood, weight, highest + log2(density))
    return total(log_likelihood)


@inner
def _add_moments(table: np.ndarray, first: int, size: int, terms: int, shares: np.ndarray, sums: np.ndarray) -> None:
    for c in range(0, sums.shape[0], _GROUP):
        for t in range(0, terms, 2):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = spread(0, table)
            for row in range(0, size, WIDTH):
                a, b = load(table, t, first + row), load(table, t + 1, first + row)
                c0, c1 = load(shares, c, row), load(shares, c + 1, row)
                c2, c3 = load(shares, c + 2, row), load(shares, c + 3, row)
                a0, b0 = add_product(a0, a, c0), add_product(b0, b, c0)
                a1, b1 = add_product(a1, a, c1), add_product(b1, b, c1)
                a2, b2 = add_product(a2, a, c2), add_product(b2, b, c2)
                a3, b3 = add_product(a3, a, c3), add_product(b3, b, c3)
            sums[c, t] += total(a0)
            sums[c + 1, t] += total(a1)
            sums[c + 2, t] += total(a2)
            sums[c + 3, t] += total(a3)
            sums[c, t + 1] += total(b0)
            sums[c + 1, t + 1] += total(b1)
            sums[c + 2, t + 1] += total(b2)
            sums[c + 3, t + 1] += total(b3)
