"""The best ordering, by dynamic programming over subsets (Silander and Myllymäki 2006).

The best network on a subset has some sink, which takes its best parents from the rest. Tables of
best parents are the usual drain on memory, so they are made afresh for each block of subsets that
share their high bits, and only one number is kept for each subset.
"""

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.models.base import bit_masks
from bnengine.scores.cache.score_cache import TIE
from bnengine.search.choices import Choices
from bnengine.work import Progress

MOST_NODES = 25
"""This many take 270 MB."""
_SUBSETS_PER_CALL = 2**19


def cost(size: int) -> tuple[float, float]:
    """Seconds and bytes."""
    return 2.5e-9 * size * 2**size, 8 * 2**size


def best_order(choices: Choices, progress: Progress) -> Ints:
    size = choices.size
    masks = bit_masks(choices.parents)
    # Each block reads every set once, so the more sets there are, the larger the blocks.
    low_bits = min(size, max(7, (len(masks) // size).bit_length()))
    best = np.empty(2**size)
    blocks, stride = len(best) >> low_bits, max(_SUBSETS_PER_CALL >> low_bits, 1)
    for first in range(0, blocks, stride):
        progress(first / blocks, "Comparing all networks")
        last = min(first + stride, blocks)
        _fill(best, choices.children, masks, choices.scores, size, low_bits, first, last)
    return _trace(best, choices.starts, masks, choices.scores)


@kernel
def _fill(
    best: Floats,
    children: Ints,
    masks: Ints,
    scores: Floats,
    size: int,
    low_bits: int,
    first: int,
    last: int,
) -> None:
    length = 1 << low_bits
    local = np.empty(length * size)  # [low bits of the subset, node]: its best score from there
    with_high_sink = np.empty(length)
    for block in range(first, last):
        local[:] = -np.inf
        for row in range(len(masks)):
            if (masks[row] >> low_bits) & ~block == 0:
                cell = (masks[row] & (length - 1)) * size + children[row]
                local[cell] = max(local[cell], scores[row])
        for bit in range(low_bits):
            run = size << bit
            for base in range(0, len(local), 2 * run):
                without, within = local[base : base + run], local[base + run : base + 2 * run]
                for cell in range(run):
                    within[cell] = without[cell] if without[cell] > within[cell] else within[cell]

        with_high_sink[:] = -np.inf
        if block == 0:
            with_high_sink[0] = 0.0
        for bit in range(size - low_bits):
            if block >> bit & 1:
                rest, sink = best[(block ^ 1 << bit) << low_bits :], local[low_bits + bit :]
                for low in range(length):
                    total = rest[low] + sink[np.uint64(low * size)]
                    with_high_sink[low] = max(with_high_sink[low], total)
        own = best[block << low_bits : (block + 1) << low_bits]
        own[:] = -np.inf  # So a node outside the subset, which leads to a later one, cannot win.
        for low in range(length):
            value = with_high_sink[low]
            for bit in range(low_bits):
                total = own[np.uint64(low ^ 1 << bit)] + local[np.uint64(low * size + bit)]
                value = max(value, total)
            own[low] = value


@kernel
def _trace(best: Floats, starts: Ints, masks: Ints, scores: Floats) -> Ints:
    """Peel off sinks; of tied ones the last by name, so that tied arcs run from A to Z."""
    size = len(starts) - 1
    order = np.empty(size, np.int64)
    subset = len(best) - 1
    for place in range(size - 1, -1, -1):
        for node in range(size):
            if subset >> node & 1:
                for row in range(starts[node], starts[node + 1]):
                    if masks[row] & ~subset == 0:
                        if best[subset ^ 1 << node] + scores[row] >= best[subset] - TIE:
                            order[place] = node
                        break
        subset ^= 1 << order[place]
    return order
