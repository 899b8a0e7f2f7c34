"""A search over orderings, in which each node in turn moves to its best place.

Passing a node changes only the two parent sets concerned, and only if one was a parent of the other
or would gain as one. So a move costs a few regressions, however long the ordering is. The scheme is
that of BOSS (Andrews et al. 2023) and FLOP (Wienöbst, Henckel and Weichwald 2025).
"""

from typing import NamedTuple

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.compiled import inner, kernel
from bnengine.models.linalg import assign
from bnengine.search.common import ancestors
from bnengine.search.surrogate.correlations import Surrogate
from bnengine.search.surrogate.selection import (
    GAIN,
    MOST_PARENTS,
    Workspace,
    scan,
    score,
    select,
    workspace,
)
from bnengine.work import Progress, part

_NODES_PER_CALL = 32
_MOST_SWEEPS = _MOST_SHAKES = 30
_SHAKEN = 8
_PATIENCE = 30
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

    @classmethod
    def of(cls, arcs: Bools, width: int) -> "Sets":
        sets = cls.empty(len(arcs), width)
        sets.children[:], sets.counts[:] = np.arange(len(arcs)), arcs.sum(axis=1)
        sets.parents[np.arange(width) < sets.counts[:, None]] = np.nonzero(arcs)[1]
        return sets

    def arcs(self) -> Bools:
        """[child, parent], given a row for each node."""
        arcs = np.zeros((len(self.children),) * 2, bool)
        children, places = np.nonzero(np.arange(self.parents.shape[1]) < self.counts[:, None])
        arcs[children, self.parents[children, places]] = True
        return arcs


class Ordering(NamedTuple):
    """`sets` has a row for each node, and `gains` is [child, further parent].

    `restless` marks the nodes around which something has changed since they last tried to move.
    """

    order: Ints
    sets: Sets
    gains: Floats
    restless: Bools

    def copy(self) -> "Ordering":
        sets = Sets._make(one.copy() for one in self.sets)
        return Ordering(self.order.copy(), sets, self.gains.copy(), self.restless.copy())


class Move(NamedTuple):
    """Room for one move: the sets that it has changed so far, and two lines of gains."""

    changes: Sets
    available: Bools
    gains: Floats


def search_orderings(
    surrogate: Surrogate, patience: int, rng: np.random.Generator, progress: Progress
) -> Bools:
    """The best network found, once `patience` shakes of its ordering have led to no better."""
    size = len(surrogate.curve)
    width = max(min(MOST_PARENTS, size), int(surrogate.required.sum(axis=1).max()))
    work = workspace(surrogate)
    move = Move(Sets.empty(4 * size + 2, width), np.zeros(size, bool), np.zeros((2, size)))

    def settle(state: Ordering, stale: Bools, progress: Progress) -> float:
        _repair(surrogate, work, state, move.available, stale)
        for sweep in range(_MOST_SWEEPS):
            turns = state.order[state.restless[state.order]]
            for start in range(0, len(turns), _NODES_PER_CALL):
                progress(
                    1 - 0.6**sweep * (1 - 0.4 * start / len(turns)), "Searching over orderings"
                )
                _move_all(surrogate, work, state, move, turns[start : start + _NODES_PER_CALL])
            if not len(turns):
                break
        return float(state.sets.scores.sum())

    everyone = np.ones(size, bool)
    best = Ordering(
        _first_order(surrogate),
        Sets.of(surrogate.required, width),
        np.zeros((size, size)),
        everyone,
    )
    record, fruitless = settle(best, everyone.copy(), part(progress, 0, 0.5)), 0
    for shake in range(_MOST_SHAKES * patience):
        state = best.copy()
        state.order[:] = _shaken(best.order, surrogate.required, rng)
        places = np.argsort(state.order)
        stale = np.where(places < places[:, None], state.gains > GAIN, state.sets.arcs()).any(
            axis=1
        )
        reached = settle(
            state, np.asarray(stale), part(progress, 1 - 0.5 * 0.8**shake, 1 - 0.4 * 0.8**shake)
        )
        fruitless = 0 if reached > record + GAIN else fruitless + 1
        if reached > record - GAIN:
            best, record = state, reached
        if fruitless == patience:
            break
    return best.sets.arcs()


def _shaken(order: Ints, required: Bools, rng: np.random.Generator) -> Ints:
    """With a few nodes put anywhere between their required parents and children."""
    places = np.argsort(order).astype(float)
    for node in rng.integers(len(order), size=_SHAKEN).tolist():
        low = places[required[node]].max(initial=-1.0)
        places[node] = rng.uniform(low, places[required[:, node]].min(initial=len(order)))
    return np.argsort(places)


def _first_order(surrogate: Surrogate) -> Ints:
    """Each node is the one that those before it explain best, as far as the constraints allow."""
    own = surrogate.first[:-1]
    order = _by_explained_variance(surrogate.correlations[np.ix_(own, own)])
    order = order[np.argsort(surrogate.allowed.sum(axis=1)[order], kind="stable")]
    return order[np.argsort(ancestors(surrogate.required).sum(axis=1)[order], kind="stable")]


def _by_explained_variance(correlations: Floats) -> Ints:
    """A Cholesky factorisation that takes the smallest pivot, from the most correlated pair."""
    size = len(correlations)
    order, factor, left = np.empty(size, np.int64), np.zeros((size, size)), np.ones(size)
    node = int(np.triu(np.abs(correlations), 1).max(axis=1).round(9).argmax())
    for place in range(size):
        order[place] = node
        if left[node] > 1e-6:
            covariances = correlations[node] - factor[:place, node] @ factor[:place]
            factor[place] = covariances / np.sqrt(left[node])
            left -= factor[place] ** 2
        left[node] = np.inf
        node = int((left <= left.min() + 1e-9).argmax())
    return order


@kernel
def _repair(
    surrogate: Surrogate, work: Workspace, state: Ordering, available: Bools, stale: Bools
) -> None:
    """The `stale` nodes drop any parents that now come after them, and choose again."""
    sets = state.sets
    available[:] = False
    for node in state.order:
        if stale[node]:
            _stir(state, node)
            sets.counts[node], sets.scores[node] = select(
                surrogate,
                work,
                node,
                sets.parents[node],
                sets.counts[node],
                available,
                state.gains[node],
            )
            _stir(state, node)
        available[node] = True


@kernel
def _move_all(
    surrogate: Surrogate, work: Workspace, state: Ordering, move: Move, nodes: Ints
) -> None:
    order, changes = state.order, move.changes
    for node in nodes:
        home = 0
        while order[home] != node:
            home += 1
        best, place, first, last, logged = GAIN, home, 0, 0, 0
        for direction in (-1, 1):
            gain, reached, needed, end = _walk(
                surrogate, work, state, move, home, direction, logged
            )
            if gain > best + GAIN:
                best, place, first, last = gain, reached, logged, needed
            logged = end
        for change in range(first, last):
            child = changes.children[change]
            _stir(state, child)
            _copy(changes, change, state.sets, child)
            _stir(state, child)
            parents = changes.parents[change][: changes.counts[change]]
            score(surrogate, work, child, parents, -1)
            scan(surrogate, work, child, parents, state.gains[child])
        step = 1 if place > home else -1
        for vacant in range(home, place, step):
            order[vacant] = order[vacant + step]
        order[place], state.restless[node] = node, False


@inner
def _walk(
    surrogate: Surrogate,
    work: Workspace,
    state: Ordering,
    move: Move,
    home: int,
    direction: int,
    logged: int,
) -> tuple[float, int, int, int]:
    """Move a node one way, and log the sets that change, from row `logged` on.

    Returns the best gain, its place, the end of the rows that lead there, and the end of all.
    """
    order, sets, changes, available = state.order, state.sets, move.changes, move.available
    node, gains, others_gains = order[home], move.gains[0], move.gains[1]
    for place in range(len(order)):
        available[order[place]] = place < home
    assign(gains, state.gains[node])
    own, row = sets, node  # Where the node's present set is.
    gain = best = 0.0
    best_place, needed, fruitless = home, logged, 0
    for place in range(home + direction, len(order) if direction > 0 else -1, direction):
        other, before = order[place], logged
        tied = surrogate.required[other, node] or surrogate.required[node, other]
        if tied or fruitless == _PATIENCE:
            break
        # The other node loses this one as a candidate, or gains it.
        available[other], available[node] = False, direction < 0
        if _has(sets, other, node) if direction > 0 else state.gains[other, node] > GAIN:
            gain += _reselect(surrogate, work, move, sets, other, node, logged, others_gains)
            logged += 1
        # And this one the reverse.
        available[other], available[node] = direction > 0, False
        if gains[other] > GAIN if direction > 0 else _has(own, row, other):
            gain += _reselect(surrogate, work, move, own, row, other, logged, gains)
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
    move: Move,
    source: Sets,
    row: int,
    passed: int,
    to: int,
    gains: Floats,
) -> float:
    """Log the best set reached from this row, with or without `passed`. Returns its gain."""
    log = move.changes
    _copy(source, row, log, to)
    room = min(surrogate.limits[log.children[to]], log.parents.shape[1])
    if move.available[passed] and log.counts[to] < room:
        log.parents[to, log.counts[to]] = passed
        log.counts[to] += 1
    log.counts[to], log.scores[to] = select(
        surrogate, work, log.children[to], log.parents[to], log.counts[to], move.available, gains
    )
    return float(log.scores[to] - source.scores[row])


@inner
def _stir(state: Ordering, child: int) -> None:
    state.restless[child] = True
    for place in range(state.sets.counts[child]):
        state.restless[state.sets.parents[child, place]] = True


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
