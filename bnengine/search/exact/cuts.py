"""Rules that every network keeps, and that a fractional choice of parent sets may break.

In any group of nodes, the first has no parent inside the group (Jaakkola et al. 2010), and the
first two have fewer than two (Cussens 2011). The rule of rank 1 excludes cycles; that of rank 2
makes proofs much shorter.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.compiled import kernel
from bnengine.search.choices import Choices
from bnengine.search.common import strong_components

Group = tuple[int, ...]

_LEAST_BREACH = 0.01
_TRIALS_PER_NODE = 1000
_FREE, _INSIDE, _OUTSIDE = range(3)


class Cut(NamedTuple):
    """The weights of these parent sets must sum to between `least` and `most`."""

    rows: Ints
    least: float
    most: float


def broken_cuts(choices: Choices, weights: Floats) -> Iterator[Cut]:
    """Some rules that these weights on the sets break; always one, if whole sets form a cycle."""
    used = weights > 1e-6
    support, weights = choices.where(used), weights[used]
    for rank in (1, 2):
        for group in _groups(support, weights, rank):
            rows, inside = _parents_inside(choices, group)
            few = inside < rank
            # Each node takes one set, so either side states the rule. The shorter solves faster.
            if 2 * np.count_nonzero(few) < len(rows):
                yield Cut(rows[few], rank, np.inf)
            else:
                yield Cut(rows[~few], -np.inf, len(group) - rank)


def _parents_inside(choices: Choices, group: Group) -> tuple[Ints, Ints]:
    """The sets of a group's nodes, and how many parents each has in the group."""
    member = np.zeros(choices.size + 1, dtype=np.int32)
    member[list(group)] = 1
    rows = np.flatnonzero(member[choices.children])
    return rows, member[choices.parents[rows]].sum(axis=1)


def _groups(support: Choices, weights: Floats, rank: int) -> list[Group]:
    found = _search(support.starts, support.parents, weights, rank)
    groups: list[Ints] = [np.flatnonzero(members) for members in found if members.any()]
    if rank == 1 and not groups:
        groups = strong_components(support.arcs(weights > 1 - 1e-6))
    return sorted({tuple(group.tolist()) for group in groups if len(group) > 1})


@kernel
def _search(starts: Ints, parents: Ints, weights: Floats, rank: int) -> Bools:
    """From each node, the most broken small group that a depth-first search reaches."""
    size = len(starts) - 1
    found = np.zeros((size, size), np.bool_)
    state, trail = np.empty(size + 1, np.int8), np.empty(size, np.int64)
    for seed in range(size):
        state[:] = _FREE
        state[-1], state[seed], trail[0] = _OUTSIDE, _INSIDE, seed
        depth, merit = 1, 0.0
        for _ in range(_TRIALS_PER_NODE):
            # `outside` weighs the sets with too few parents inside; `lost`, those that stay so.
            members, outside, lost, heaviest, recruit = 0, 0.0, 0.0, 0.0, -1
            for step in range(depth):
                if state[trail[step]] == _INSIDE:
                    members += 1
                    for row in range(starts[trail[step]], starts[trail[step] + 1]):
                        inside, undecided, free = 0, 0, -1
                        for slot in range(parents.shape[1]):
                            inside += state[parents[row, slot]] == _INSIDE
                            if state[parents[row, slot]] == _FREE:
                                undecided, free = undecided + 1, parents[row, slot]
                        if inside < rank:
                            outside += weights[row]
                            if inside + undecided < rank:
                                lost += weights[row]
                            elif weights[row] > heaviest:
                                heaviest, recruit = weights[row], free
            breach = rank - _LEAST_BREACH - outside
            if members > rank and breach / members > merit:
                merit = breach / members
                for node in range(size):
                    found[seed, node] = state[node] == _INSIDE
            if recruit >= 0 and (rank - _LEAST_BREACH - lost) / (members + 1) > merit:
                state[recruit], trail[depth] = _INSIDE, recruit
                depth += 1
                continue
            while depth > 1 and state[trail[depth - 1]] == _OUTSIDE:
                depth -= 1
                state[trail[depth]] = _FREE
            if depth == 1:
                break
            state[trail[depth - 1]] = _OUTSIDE
    return found
