"""From the surrogate's network to one that the real score cannot easily better."""

import numpy as np

from bnengine.arrays import Bools
from bnengine.graph.constraints import Space
from bnengine.scores.cache.parent_sets import count_sets
from bnengine.scores.cache.score_cache import TIE, Scored, joined
from bnengine.search.choices import Choices
from bnengine.search.common import changed_sets, parent_sets, parents_first
from bnengine.search.heuristic import orderings
from bnengine.search.heuristic.local import climb
from bnengine.search.heuristic.walk import Walk
from bnengine.search.surrogate.correlations import Surrogate, surrogate_of
from bnengine.search.surrogate.reinsertion import further_gains, search_orderings
from bnengine.work import Progress, part

CANDIDATES = 6
"""The further parents that are fitted for each node: those that the surrogate likes best."""
_MOST_ROUNDS = 4
_MOST_PARENTS, _MOST_SETS = 5, 100


def search_quickly(walk: Walk, rng: np.random.Generator, progress: Progress) -> None:
    """Go to the surrogate's best network. Then climb, and turn arcs round, in rounds.

    A wrong ordering shows as needless links beside the true ones. So the better parent sets are
    mostly among each node's neighbours, and a search over orderings can put them together.
    """
    cache, space = walk.cache, walk.space
    surrogate = surrogate_of(cache, space)
    arcs = search_orderings(surrogate, part(progress, 0, 0.3))
    scorable = np.isfinite(cache.score(*parent_sets(arcs), part(progress, 0.3, 0.4)))
    walk.jump(np.where(scorable[:, None], arcs, space.required), "reorder")
    pool: list[Scored] = []
    for number in range(_MOST_ROUNDS):
        step = part(progress, 1 - 0.6 * 0.4**number, 1 - 0.6 * 0.4 ** (number + 1))
        climb_nearby(walk, surrogate, part(step, 0, 0.3))
        own, turned = parent_sets(walk.arcs), changed_sets(walk.arcs, _turns(walk.arcs, space))
        pool.append(cache.enumerate(_among_neighbours(walk.arcs, space), part(step, 0.3, 0.7)))
        pool += [Scored(*sets, cache.score(*sets, part(step, 0.7, 0.8))) for sets in (own, turned)]
        choices = _choices(len(arcs), pool)
        order = orderings.improve(
            choices, parents_first(walk.arcs), rng, part(step, 0.8, 1), quick=True
        )
        if choices.total(order) <= walk.score + TIE:
            return
        walk.jump(choices.arcs(choices.chosen(order)), "reorder")
    climb_nearby(walk, surrogate, part(progress, 1, 1))


def climb_nearby(walk: Walk, surrogate: Surrogate, progress: Progress) -> None:
    """Climb with each node's likeliest further parents, until these no longer change."""
    whole, tried = walk.space, np.zeros_like(walk.arcs)
    try:
        while True:
            gains = further_gains(surrogate, walk.arcs)
            ranks = np.argsort(np.argsort(-gains, axis=1, kind="stable"), axis=1)
            hopeful = (ranks < CANDIDATES) & (gains > -np.inf)
            if not (hopeful & ~tried).any() and tried.any():
                return
            tried |= hopeful | walk.arcs | walk.arcs.T | np.eye(len(tried), dtype=bool)
            walk.space = whole.only(tried)
            climb(walk, np.random.default_rng(0), progress)
    finally:
        walk.space = whole


def _turns(arcs: Bools, space: Space) -> Bools:
    """The changes to parent sets that removing or reversing one arc would make."""
    room = (arcs.sum(axis=1) < space.limits)[:, None]
    return np.asarray(arcs & ~space.required | arcs.T & space.allowed & room)


def _among_neighbours(arcs: Bools, space: Space) -> Space:
    """Each node may have those it is linked with, and as many of them as leaves few sets."""
    nearby = space.only(arcs | arcs.T)
    fixed = nearby.required.sum(axis=1)
    counts = count_sets(nearby._replace(limits=np.minimum(nearby.limits, fixed + _MOST_PARENTS)))
    room = np.maximum((counts.cumsum(axis=1) <= _MOST_SETS).sum(axis=1) - 1, 1)
    return nearby._replace(limits=np.minimum(nearby.limits, fixed + room))


def _choices(size: int, pool: list[Scored]) -> Choices:
    children, parents, scores = joined(pool)
    kept = np.isfinite(scores)
    return Choices.of(size, children[kept], parents[kept], scores[kept])
