"""A search over orderings, in which each node in turn moves to its best place.

Passing a node changes only the two parent sets concerned, and only if one was a parent of the other
or would gain as one. So a move costs a few regressions, however long the ordering is. The scheme is
that of BOSS (Andrews et al. 2023) and FLOP (Wienöbst, Henckel and Weichwald 2025).
"""

from typing import NamedTuple

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.compiled import inner, kernel
from bnengine.models.linalg import add_multiple, assign
from bnengine.search.common import ancestors
from bnengine.search.surrogate.correlations import Surrogate
from bnengine.search.surrogate.selection import (
    GAIN,
    MOST_PARENTS,
    Workspace,
    scan,
    select,
    workspace,
)
from bnengine.work import Progress, part

_NODES_PER_CALL = 64
_MOST_SWEEPS = 30
_PATIENCE = 10
"""A move ends after this many changes that have not bettered its best place."""


class Sets(NamedTuple):
    """Row i has `counts[i]` parents of `children[i]`."""

    children: Ints
    parents: Ints
    counts: Ints
    scores: Floats

    @classmethod
    def empty(cls, size: int, width: int) -> "Sets":
        parents = np.zeros((size, width), np.int64)
        return cls(np.full(size, -1), parents, np.zeros(size, np.int64), np.zeros(size))

    def arcs(self) -> Bools:
        """[child, parent], given a row for each node."""
        arcs = np.zeros((len(self.children),) * 2, bool)
        children, places = np.nonzero(np.arange(self.parents.shape[1]) < self.counts[:, None])
        arcs[children, self.parents[children, places]] = True
        return arcs


class Ordering(NamedTuple):
    """`sets` has a row for each node, and `gains` is [child, further parent].

    `changes` lists what one move has changed so far.
    """

    order: Ints
    sets: Sets
    gains: Floats
    changes: Sets
    available: Bools
    own_gains: Floats


def search_orderings(surrogate: Surrogate, progress: Progress) -> Bools:
    """The arcs of the best network found."""
    size = len(surrogate.curve)
    width = max(min(MOST_PARENTS, size), int(surrogate.required.sum(axis=1).max()))
    state = Ordering(
        _first_order(surrogate),
        Sets.empty(size, width),
        np.zeros((size, size)),
        Sets.empty(4 * size + 2, width),
        np.zeros(size, bool),
        np.zeros((2, size)),
    )
    work = workspace(surrogate)
    _start(surrogate, work, state)
    for sweep in range(_MOST_SWEEPS):
        step, before = (
            part(progress, 1 - 0.6**sweep, 1 - 0.6 ** (sweep + 1)),
            state.sets.scores.sum(),
        )
        turns = state.order.copy()
        for start in range(0, size, _NODES_PER_CALL):
            step(start / size, "Searching over orderings")
            _move_all(surrogate, work, state, turns[start : start + _NODES_PER_CALL])
        if not state.sets.scores.sum() > before + GAIN:
            break
    return state.sets.arcs()


def further_gains(surrogate: Surrogate, arcs: Bools) -> Floats:
    """[child, parent]: about what each would add to this network, cycles aside."""
    gains, work = np.zeros(arcs.shape), workspace(surrogate)
    for child, own in enumerate(arcs):
        scan(surrogate, work, child, np.flatnonzero(own), gains[child])
    return gains


def _first_order(surrogate: Surrogate) -> Ints:
    """Each node is the one that those before it explain best, as far as the constraints allow."""
    own = surrogate.first[:-1]
    order = _by_explained_variance(surrogate.correlations[np.ix_(own, own)])
    order = order[np.argsort(surrogate.allowed.sum(axis=1)[order], kind="stable")]
    return order[np.argsort(ancestors(surrogate.required).sum(axis=1)[order], kind="stable")]


@kernel
def _by_explained_variance(correlations: Floats) -> Ints:
    size = len(correlations)
    order, factor, left = np.empty(size, np.int64), np.empty((size, size)), np.ones(size)
    node, strongest = 0, 0.0
    for one in range(size):
        for other in range(one):
            if abs(correlations[one, other]) > strongest + 1e-9:
                node, strongest = other, abs(correlations[one, other])
    for place in range(size):
        order[place] = node
        assign(factor[place], correlations[node])
        for earlier in range(place):
            add_multiple(factor[place], -factor[earlier, node], factor[earlier])
        reciprocal = 1 / np.sqrt(left[node]) if left[node] > 1e-6 else 0.0
        left[node] = np.inf
        for other in range(size):
            factor[place, other] *= reciprocal
            left[other] -= factor[place, other] ** 2
        for other in range(size):
            if left[other] < left[node] - 1e-9:
                node = other
    return order


@kernel
def _start(surrogate: Surrogate, work: Workspace, state: Ordering) -> None:
    sets = state.sets
    state.available[:] = False
    for node in state.order:
        count = 0
        for parent in range(len(state.order)):
            if surrogate.required[node, parent]:
                sets.parents[node, count] = parent
                count += 1
        sets.children[node] = node
        sets.counts[node], sets.scores[node] = select(
            surrogate, work, node, sets.parents[node], count, state.available, state.gains[node]
        )
        state.available[node] = True


@kernel
def _move_all(surrogate: Surrogate, work: Workspace, state: Ordering, nodes: Ints) -> None:
    order, changes = state.order, state.changes
    for node in nodes:
        home = 0
        while order[home] != node:
            home += 1
        best, place, first, last, logged = GAIN, home, 0, 0, 0
        for direction in (-1, 1):
            gain, reached, needed, end = _walk(surrogate, work, state, home, direction, logged)
            if gain > best:
                best, place, first, last = gain, reached, logged, needed
            logged = end
        for change in range(first, last):
            child = changes.children[change]
            _copy(changes, change, state.sets, child)
            scan(
                surrogate,
                work,
                child,
                changes.parents[change][: changes.counts[change]],
                state.gains[child],
            )
        step = 1 if place > home else -1
        for vacant in range(home, place, step):
            order[vacant] = order[vacant + step]
        order[place] = node


@inner
def _walk(
    surrogate: Surrogate, work: Workspace, state: Ordering, home: int, direction: int, logged: int
) -> tuple[float, int, int, int]:
    """Move a node one way, and log the sets that change, from row `logged` on.

    Returns the best gain, its place, the end of the rows that lead there, and the end of all.
    """
    order, sets, changes, available = state.order, state.sets, state.changes, state.available
    node, gains, others_gains = order[home], state.own_gains[0], state.own_gains[1]
    for place in range(len(order)):
        available[order[place]] = place < home
    assign(gains, state.gains[node])
    own, row = sets, node  # Where the node's present set is.
    gain = best = 0.0
    best_place, needed, fruitless = home, logged, 0
    for place in range(home + direction, len(order) if direction > 0 else -1, direction):
        other, before = order[place], logged
        if (
            surrogate.required[other, node]
            or surrogate.required[node, other]
            or fruitless == _PATIENCE
        ):
            break
        # The other node loses this one as a candidate, or gains it.
        available[other], available[node] = False, direction < 0
        if _has(sets, other, node) if direction > 0 else state.gains[other, node] > GAIN:
            _reselect(surrogate, work, state, sets, other, node, logged, others_gains)
            gain, logged = gain + changes.scores[logged] - sets.scores[other], logged + 1
        # And this one the reverse.
        available[other], available[node] = direction > 0, False
        if gains[other] > GAIN if direction > 0 else _has(own, row, other):
            _reselect(surrogate, work, state, own, row, other, logged, gains)
            gain += changes.scores[logged] - own.scores[row]
            own, row, logged = changes, logged, logged + 1
        if gain > best + GAIN:
            best, best_place, needed, fruitless = gain, place, logged, 0
        elif logged > before:
            fruitless += 1
    return best, best_place, needed, logged


@inner
def _reselect(
    surrogate: Surrogate,
    work: Workspace,
    state: Ordering,
    source: Sets,
    row: int,
    passed: int,
    logged: int,
    gains: Floats,
) -> None:
    """Log the best set that is reached from this row, once `passed` is no longer in it."""
    changes = state.changes
    _copy(source, row, changes, logged)
    parents, count = changes.parents[logged], 0
    for place in range(changes.counts[logged]):
        if parents[place] != passed:
            parents[count] = parents[place]
            count += 1
    changes.counts[logged], changes.scores[logged] = select(
        surrogate, work, changes.children[logged], parents, count, state.available, gains
    )


@inner
def _has(sets: Sets, row: int, parent: int) -> bool:
    found = False
    for place in range(sets.counts[row]):
        found |= sets.parents[row, place] == parent
    return found


@inner
def _copy(source: Sets, row: int, target: Sets, to: int) -> None:
    target.children[to], target.counts[to] = source.children[row], source.counts[row]
    target.scores[to] = source.scores[row]
    for place in range(source.counts[row]):
        target.parents[to, place] = source.parents[row, place]
