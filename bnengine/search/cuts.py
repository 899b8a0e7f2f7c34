"""Rules that every network keeps, and that a fractional choice of parent sets may break.

In any group of nodes, at least one has no parent inside the group (Jaakkola et al. 2010), and at
most one has all the others as parents (Bartlett and Cussens 2017). The first rules out cycles; the
second makes proofs much shorter.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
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
    for group in _groups_without_source(support, weights):
        rows, inside = _parents_inside(choices, group)
        # Each node takes one set, so either side states the rule. The shorter solves faster.
        if 2 * np.count_nonzero(inside) < len(rows):
            yield Cut(rows[inside > 0], -np.inf, len(group) - 1.0)
        else:
            yield Cut(rows[inside == 0], 1.0, np.inf)
    for group in _groups_with_two_sinks(support, weights):
        rows, inside = _parents_inside(choices, group)
        yield Cut(rows[inside == len(group) - 1], -np.inf, 1.0)


def _parents_inside(choices: Choices, group: Group) -> tuple[Ints, Ints]:
    """The sets of a group's nodes, and how many parents each has in the group."""
    member = np.zeros(choices.size + 1, dtype=np.int32)
    member[list(group)] = 1
    rows = np.flatnonzero(member[choices.children])
    return rows, member[choices.parents[rows]].sum(axis=1)


def _groups_without_source(support: Choices, weights: Floats) -> list[Group]:
    found = _search(support.starts, support.parents, weights)
    groups = [np.flatnonzero(members) for members in found if members.any()]
    groups = groups or strong_components(support.arcs(weights > 1 - 1e-6))
    return sorted({tuple(group.tolist()) for group in groups if len(group) > 1})


def _groups_with_two_sinks(support: Choices, weights: Floats) -> list[Group]:
    totals: dict[Group, float] = defaultdict(float)
    sets = support.children.tolist(), support.parents.tolist(), weights.tolist()
    for child, row, weight in zip(*sets, strict=True):
        parents = [parent for parent in row if parent >= 0]
        for others in (*combinations(parents, 2), *combinations(parents, 3)):
            totals[tuple(sorted((child, *others)))] += weight
    return sorted(group for group, total in totals.items() if total > 1 + _LEAST_BREACH)


@kernel
def _search(starts: Ints, parents: Ints, weights: Floats) -> Bools:
    """From each node, the most broken small group that a depth-first search reaches."""
    size = len(starts) - 1
    found = np.zeros((size, size), np.bool_)
    state, trail = np.empty(size + 1, np.int8), np.empty(size, np.int64)
    for seed in range(size):
        state[:] = _FREE
        state[-1], state[seed], trail[0] = _OUTSIDE, _INSIDE, seed
        depth, merit = 1, 0.0
        for _ in range(_TRIALS_PER_NODE):
            # `lost` is the weight that no further member could bring inside.
            members, outside, lost, heaviest, recruit = 0, 0.0, 0.0, 0.0, -1
            for step in range(depth):
                if state[trail[step]] == _INSIDE:
                    members += 1
                    for row in range(starts[trail[step]], starts[trail[step] + 1]):
                        inside, free = False, -1
                        for slot in range(parents.shape[1]):
                            inside |= state[parents[row, slot]] == _INSIDE
                            if state[parents[row, slot]] == _FREE:
                                free = parents[row, slot]
                        if not inside:
                            outside += weights[row]
                            if free < 0:
                                lost += weights[row]
                            elif weights[row] > heaviest:
                                heaviest, recruit = weights[row], free
            if outside < 1 - _LEAST_BREACH and (1 - outside) / members > merit:
                merit = (1 - outside) / members
                for node in range(size):
                    found[seed, node] = state[node] == _INSIDE
            if recruit >= 0 and (1 - _LEAST_BREACH - lost) / (members + 1) > merit:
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
