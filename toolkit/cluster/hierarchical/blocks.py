"""Ward's nearest neighbours, without looking at every cluster.

Clusters that lie close together share a block of slots. Each block has a bounding box, and so has each group of
blocks, so most are passed over whole. Boxes and slots are screened in single precision, with room for its rounding,
and what passes is priced in double precision, so the neighbours are exact.
"""

import numpy as np

from toolkit.cluster.lanes import (
    TILE,
    WIDTH,
    add_product,
    aligned_zeros,
    below,
    inner,
    larger,
    load,
    lowest_bit,
    rounded_up,
    spread,
)
from toolkit.core.kernels import kernel

TIE = 1e-9  # costs this close, relatively, differ only by rounding

# Single precision moves a squared distance by less than this share of it, plus this share of a row's squared length.
_RELATIVE, _ABSOLUTE, _UNDERFLOW = 2e-3, 1e-10, 1e-30
_LARGEST = 1e12  # coordinates are scaled to this
_PROBES = 16  # rows from which a cell's widest column is judged

# The (slots, columns) centres; their scale in what follows; a line for each column and one for 1 / mass; and for the
# blocks and then for their groups, lines of lows, of highs, and one for the highest 1 / mass.
Blocks = tuple[np.ndarray, float, np.ndarray, np.ndarray, np.ndarray]


def in_blocks(centres: np.ndarray, mass: np.ndarray) -> tuple[Blocks, np.ndarray]:
    """The index of (clusters, columns) `centres`, and the slot of each."""
    n, d = centres.shape
    slots = np.empty(n, np.int64)
    count = _arrange(centres, np.arange(n), np.empty(n + 1, np.int64), slots)
    placed, table = np.zeros((count * TILE, d)), aligned_zeros(d + 1, count * TILE + WIDTH, np.float32)
    boxes = [np.full((2 * d + 1, rounded_up(-(-count // per), WIDTH)), -np.inf, np.float32) for per in (1, WIDTH)]
    placed[slots], table[d], boxes[0][:d], boxes[1][:d] = centres, -np.inf, np.inf, np.inf
    blocks = placed, _LARGEST / max(float(np.abs(centres).max()), 1e-100), table, boxes[0], boxes[1]
    _enter_all(blocks, slots, mass)
    return blocks, slots


@kernel(error_model="numpy")
def _arrange(centres: np.ndarray, order: np.ndarray, ends: np.ndarray, slots: np.ndarray) -> int:
    """Halve cells at the mean of their widest column until each fits a block. Returns the number of blocks."""
    first, waiting, blocks, ends[0] = 0, 1, 0, len(order)
    while waiting:
        last = ends[waiting - 1]
        if last - first <= TILE:
            for i in range(first, last):
                slots[order[i]] = blocks * TILE + i - first
            first, waiting, blocks = last, waiting - 1, blocks + 1
            continue
        column, border, widest, step = 0, 0.0, -1.0, (last - first) // _PROBES
        for j in range(centres.shape[1]):
            total = squares = 0.0
            for probe in range(_PROBES):
                value = centres[order[first + probe * step], j]
                total, squares = total + value, squares + value * value
            if squares - total * total / _PROBES > widest:
                column, border, widest = j, total / _PROBES, squares - total * total / _PROBES
        middle = first
        for i in range(first, last):
            row = order[i]
            order[i], order[middle] = order[middle], row
            middle += centres[row, column] < border
        ends[waiting], waiting = middle if first < middle < last else (first + last) // 2, waiting + 1
    return blocks


@kernel(error_model="numpy")
def _enter_all(blocks: Blocks, slots: np.ndarray, mass: np.ndarray) -> None:
    for i in range(len(slots)):
        _enter(blocks, slots[i], mass[i])


@inner
def _enter(blocks: Blocks, slot: int, mass: float) -> None:
    centres, scale, table, small, large = blocks
    d, block, group = centres.shape[1], slot // TILE, slot // TILE // WIDTH
    for j in range(d):
        value = table[j, slot] = np.float32(centres[slot, j] * scale)
        small[j, block], small[d + j, block] = min(small[j, block], value), max(small[d + j, block], value)
        large[j, group], large[d + j, group] = min(large[j, group], value), max(large[d + j, group], value)
    value = table[d, slot] = np.float32(1 / mass)
    small[2 * d, block], large[2 * d, group] = max(small[2 * d, block], value), max(large[2 * d, group], value)


@inner
def join_centres(blocks: Blocks, keep: int, drop: int, mass: np.ndarray) -> None:
    centres, share = blocks[0], mass[drop] / (mass[keep] + mass[drop])
    for j in range(centres.shape[1]):
        centres[keep, j] += share * (centres[drop, j] - centres[keep, j])
    blocks[2][centres.shape[1], drop] = -np.inf
    _enter(blocks, keep, mass[keep] + mass[drop])


@inner
def near_centres(blocks: Blocks, mass: np.ndarray, tip: int, least: float, found: np.ndarray, costs: np.ndarray) -> int:
    """List some slots and their costs of merging with `tip`, the cheapest among them. Returns how many.

    `least` is a cost that some merge is known to have, or infinity.
    """
    centres, scale, table, small, large = blocks
    d, count, home, length = centres.shape[1], 0, tip // TILE, 0.0
    for j in range(d):
        length += table[j, tip] ** 2
    own, slack = spread(table[d, tip], table), spread(_ABSOLUTE * length + _UNDERFLOW, table)
    stretch = scale * scale * (1 + _RELATIVE)
    bound = spread(least * stretch, table)
    # The tip's own block goes first, since it nearly always holds a tight bound.
    first_group, groups, first_block, inside = -WIDTH, 0, home, 1
    while True:
        if inside:
            block, inside = first_block + lowest_bit(inside), inside & (inside - 1)
            a = b = spread(0, table)
            for j in range(d):
                value = spread(table[j, tip], table)
                gap_a, gap_b = load(table, j, block * TILE) - value, load(table, j, block * TILE + WIDTH) - value
                a, b = add_product(a, gap_a, gap_a), add_product(b, gap_b, gap_b)
            ratio_a, ratio_b = load(table, d, block * TILE) + own, load(table, d, block * TILE + WIDTH) + own
            near = ~(1 << (tip % TILE)) if block == home else -1
            while True:
                near &= (
                    below(a, add_product(slack, bound, ratio_a)) | below(b, add_product(slack, bound, ratio_b)) << WIDTH
                )
                if near == 0:
                    break
                slot, cost = block * TILE + lowest_bit(near), 0.0
                near &= near - 1
                for j in range(d):
                    cost += (centres[slot, j] - centres[tip, j]) ** 2
                cost *= mass[slot] * mass[tip] / (mass[slot] + mass[tip])
                found[count], costs[count], count, least = slot, cost, count + 1, min(least, cost)
                bound = spread(least * stretch, table)
            continue
        if groups:
            first_block, groups = (first_group + lowest_bit(groups)) * WIDTH, groups & (groups - 1)
            boxes, first, of_blocks = small, first_block, True
        else:
            first_group += WIDTH
            if first_group == large.shape[1]:
                return count
            boxes, first, of_blocks = large, first_group, False
        a = zero = spread(0, table)
        for j in range(d):
            value = spread(table[j, tip], table)
            gap_a = larger(larger(load(boxes, j, first) - value, value - load(boxes, d + j, first)), zero)
            a = add_product(a, gap_a, gap_a)
        reached = below(a, add_product(slack, bound, load(boxes, 2 * d, first) + own))
        if of_blocks:
            inside = reached & ~(1 << (home - first)) if 0 <= home - first < WIDTH else reached
        else:
            groups = reached
