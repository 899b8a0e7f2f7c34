"""From the surrogate's network to one that the real score cannot easily better."""

import numpy as np

from bnengine.arrays import Bools, Ints
from bnengine.graph.constraints import Space
from bnengine.scores.cache.score_cache import TIE, ScoreCache
from bnengine.search.choices import Choices
from bnengine.search.common import changed_sets, parent_sets, parents_first
from bnengine.search.heuristic import orderings
from bnengine.search.heuristic.local import climb
from bnengine.search.heuristic.walk import Walk
from bnengine.search.surrogate.correlations import Surrogate, is_exact, surrogate_of
from bnengine.search.surrogate.reinsertion import further_gains, search_orderings
from bnengine.work import Progress, part

CANDIDATES = 6
"""The further parents that are fitted for each node: those that the surrogate likes best."""
_MOST_ROUNDS = 4


def search_quickly(walk: Walk, rng: np.random.Generator, progress: Progress) -> None:
    """Go to the surrogate's best network. Then climb, and search over orderings, in rounds."""
    cache, space = walk.cache, walk.space
    surrogate = surrogate_of(cache, space)
    found = search_orderings(surrogate, part(progress, 0, 0.3))
    children, parents = found.sets.padded()
    arcs = np.zeros((len(children), len(children) + 1), bool)
    arcs[children[:, None], parents] = True
    scorable = np.isfinite(cache.score(children, parents, part(progress, 0.3, 0.4)))
    walk.jump(np.where(scorable[:, None], arcs[:, :-1], space.required), "reorder")
    if is_exact(cache.data):
        return climb_nearby(walk, surrogate, part(progress, 0.4, 1))
    pool = [found.rivals.padded(), (children, parents), parent_sets(space.required)]
    for number in range(_MOST_ROUNDS):
        step = part(progress, 1 - 0.6 * 0.4**number, 1 - 0.6 * 0.4 ** (number + 1))
        climb_nearby(walk, surrogate, part(step, 0, 0.5))
        pool += [parent_sets(walk.arcs), changed_sets(walk.arcs, _turns(walk.arcs, space))]
        choices = _scored(cache, pool, part(step, 0.5, 0.8))
        order = orderings.improve(
            choices, parents_first(walk.arcs), rng, part(step, 0.8, 1), quick=True
        )
        if choices.total(order) <= walk.score + TIE:
            return None
        walk.jump(choices.arcs(choices.chosen(orderings.settled(choices, order))), "reorder")
    return climb_nearby(walk, surrogate, part(progress, 1, 1))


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


def _scored(cache: ScoreCache, pool: list[tuple[Ints, Ints]], progress: Progress) -> Choices:
    width = max(parents.shape[1] for _, parents in pool)
    rows = np.full((sum(len(children) for children, _ in pool), 1 + width), -1, np.int32)
    start = 0
    for children, parents in pool:
        own = rows[start : start + len(children)]
        own[:, 0], own[:, 1 : 1 + parents.shape[1]] = children, parents
        start += len(children)
    rows = np.unique(rows, axis=0)
    children, parents = rows[:, 0].copy(), rows[:, 1:].copy()
    scores = cache.score(children, parents, progress)
    kept = np.isfinite(scores)
    return Choices.of(len(cache.nodes), children[kept], parents[kept], scores[kept])
