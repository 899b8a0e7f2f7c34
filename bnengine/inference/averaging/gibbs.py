"""A Gibbs step over DAGs that redraws the parents of a block of nodes together.

The draw is from their exact joint distribution given the rest of the network (after Goudie and
Mukherjee 2016), so one step can turn a whole chain of strong arcs round, which moves of single
arcs cannot. Within the block the problem is a small DAG of its own, which `dag_sums` solves.
"""

from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.inference.averaging.dag_sums import add_subsets, scales, sum_downwards, sum_upwards

_BAND = 300.0
_NEGLIGIBLE = 12.0


class Menu(NamedTuple):
    """Parent sets by child, best first: a node's are the rows from `first[node]` to the next's.

    exp(score) is `weight * exp(band)`, which spares the inner loop an exponential and cannot
    underflow. `tails` is the log of the weight of a row and all the node's rows after it.
    """

    first: Ints
    parents: Ints
    scores: Floats
    weights: Floats
    bands: Floats
    tails: Floats


def make_menu(first: Ints, parents: Ints, scores: Floats) -> Menu:
    bands = np.ceil(scores / _BAND) * _BAND
    tails = [np.logaddexp.accumulate(own[::-1])[::-1] for own in np.split(scores, first[1:-1])]
    return Menu(first, parents, scores, np.exp(scores - bands), bands, np.concatenate(tails))


@kernel
def walk(
    menu: Menu,
    chosen: Ints,
    affinity: Floats,
    block_size: int,
    steps: int,
    rng: np.random.Generator,
) -> Floats:
    """How often each arc was present, indexed [child, parent].

    `chosen` holds each node's row of the menu, and is updated.
    """
    counts = np.zeros(affinity.shape)
    for _ in range(steps):
        _redraw(menu, chosen, _pick_block(affinity, block_size, rng), rng)
        for child in range(len(chosen)):
            for parent in menu.parents[chosen[child]]:
                if parent >= 0:
                    counts[child, parent] += 1
    return counts


@kernel
def _pick(weights: Floats, rng: np.random.Generator) -> int:
    totals = np.cumsum(weights)
    return int(np.searchsorted(totals, rng.random() * totals[-1], side="right"))


@kernel
def _pick_block(affinity: Floats, size: int, rng: np.random.Generator) -> Ints:
    """Related nodes. The choice must not look at the current network, or the chain is biased."""
    block = np.empty(size, np.int64)
    pull = np.full(len(affinity), 1e-9)
    for position in range(size):
        block[position] = _pick(pull, rng)
        for node in range(len(pull)):
            if pull[node] > 0:
                pull[node] += affinity[block[position], node]
        pull[block[position]] = 0.0
    return block


@kernel
def _lineage(parents: Ints, row: int, lineages: Ints) -> int:
    mask = 0
    for column in range(parents.shape[1]):
        mask |= lineages[parents[row, column]]
    return mask


@kernel
def _lineages(parents: Ints, chosen: Ints, block: Ints) -> Ints:
    """For each node, a mask of the block's nodes that it is or descends from, once they are cut
    off from their parents. A last entry of 0 answers for the padding of parent sets."""
    lineages = np.zeros(len(chosen) + 1, np.int64)
    outside = np.ones(len(chosen), np.bool_)
    for position, node in enumerate(block):
        lineages[node], outside[node] = 1 << position, False
    changed = True
    while changed:
        changed = False
        for node in range(len(chosen)):
            mask = _lineage(parents, chosen[node], lineages)
            if outside[node] and mask != lineages[node]:
                lineages[node], changed = mask, True
    return lineages


@kernel
def _block_sums(menu: Menu, block: Ints, lineages: Ints) -> Floats:
    """The table that `dag_sums` works on, with each parent set standing for its lineage."""
    first, parents, scores, weights, bands, tails = menu
    sums = np.empty((1 << len(block), len(block)))
    for position, node in enumerate(block):
        tops, totals = np.full(len(sums), -np.inf), np.zeros(len(sums))
        enough = -np.inf
        for row in range(first[node], first[node + 1]):
            if tails[row] < enough:
                break
            mask = _lineage(parents, row, lineages)
            if bands[row] == tops[mask]:
                totals[mask] += weights[row]
            elif bands[row] == tops[mask] - _BAND:
                totals[mask] += weights[row] * np.exp(-_BAND)
            elif bands[row] > tops[mask]:
                tops[mask], totals[mask] = bands[row], weights[row]
                if mask == 0:  # This set is open to the node whatever the others choose.
                    enough = scores[row] - _NEGLIGIBLE
        for mask in range(len(sums)):
            sums[mask, position] = tops[mask] + np.log(totals[mask])
    for bit in range(len(block)):
        add_subsets(sums, bit)
    return sums


@kernel
def _redraw(menu: Menu, chosen: Ints, block: Ints, rng: np.random.Generator) -> None:
    """Draw the last node's non-descendants and then its parents; drop it from the block; repeat."""
    first, parents, scores = menu.first, menu.parents, menu.scores
    lineages = _lineages(parents, chosen, block)
    sums = _block_sums(menu, block, lineages)
    for last in range(len(block) - 1, -1, -1):
        node, bit, scale = block[last], 1 << last, scales(sums)
        inner, outer, chances = np.zeros(len(sums)), np.zeros(len(sums)), np.zeros_like(sums)
        sum_upwards(sums, scale, inner, 0, len(sums))
        sum_downwards(sums, scale, inner, outer, chances, 0, len(sums))
        within = _pick(np.maximum(chances[:, last], 0.0), rng)

        left = rng.random()
        for row in range(first[node], first[node + 1]):
            if not _lineage(parents, row, lineages) & ~within:
                chosen[node] = row
                left -= np.exp(scores[row] - sums[within, last])
                if left < 0:
                    break

        above = _lineage(parents, chosen[node], lineages)
        for other in range(len(chosen)):
            if lineages[other] & bit:
                lineages[other] = lineages[other] ^ bit | above
        smaller = np.empty((bit, last))
        for mask in range(bit):
            for position in range(last):
                smaller[mask, position] = sums[mask if above & ~mask else mask | bit, position]
        sums = smaller
