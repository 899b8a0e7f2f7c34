"""The search for problems too large to prove: orderings over candidate parents, in rounds.

A round picks a few candidates for each node from around it in the best network so far (as in
Friedman, Nachman and Pe'er 1999), scores their subsets, searches over orderings, and then climbs
with every arc on offer. It begins from a hill climb, so it never does worse than one.
"""

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.graph.constraints import Space
from bnengine.models.base import pack
from bnengine.scores.cache.score_cache import TIE, ScoreCache
from bnengine.search.choices import Choices
from bnengine.search.common import changed_sets, parent_sets, parents_first
from bnengine.search.heuristic import orderings
from bnengine.search.heuristic.local import climb
from bnengine.search.heuristic.walk import Walk
from bnengine.work import Progress, part

CANDIDATES = 10
"""For each node. Every fruitless round allows the next a few more."""
_MOST_PARENTS = 4
"""Beyond those required. Larger sets come from the climbs."""
MANY_LEVELS = 10
"""A node with more gets half as many: each parent is slow to fit, and seldom earns its penalty."""
_MOST_ROUNDS = 12
_FRUITLESS_ROUNDS = 3


def search_widely(walk: Walk, rng: np.random.Generator, progress: Progress) -> None:
    """Go on from the top of a climb until rounds stop paying."""
    cache, space, size = walk.cache, walk.space, len(walk.arcs)
    alone = _gains_of_adding(walk, space.required, part(progress, 0, 0))
    pool: dict[tuple[int, ...], float] = {}
    fruitless = 0
    for number in range(_MOST_ROUNDS):
        step = part(progress, 1 - 0.7**number, 1 - 0.7 ** (number + 1))
        walk.return_to_best()
        record = walk.best_score
        further = _gains_of_adding(walk, walk.arcs, part(step, 0, 0))
        merit = _merit(walk.arcs, alone, further, rng)
        nearby = narrowed(cache, space, merit, CANDIDATES + 2 * fruitless)
        pool |= _by_set(*cache.enumerate(nearby, part(step, 0, 0.6)))
        pool |= _by_set(*parent_sets(walk.arcs), walk.scores)
        children, parents = np.array([key[0] for key in pool], np.int32), [key[1:] for key in pool]
        choices = Choices.of(size, children, pack(parents), np.array(list(pool.values())))
        order = orderings.improve(choices, parents_first(walk.arcs), rng, part(step, 0.6, 0.8))
        if choices.total(order) > record + TIE:
            walk.jump(choices.arcs(choices.chosen(orderings.settled(choices, order))), "reorder")
            climb(walk, rng, part(step, 0.8, 1))
        fruitless = 0 if walk.best_score > record else fruitless + 1
        if fruitless == _FRUITLESS_ROUNDS:
            return


def narrowed(cache: ScoreCache, space: Space, merit: Floats, candidates: int) -> Space:
    """The space in which each node has only its candidates of most merit, and few of them."""
    merit = np.where(space.allowed & ~space.required, merit, -np.inf)
    ranks = np.argsort(np.argsort(-merit, axis=1, kind="stable"), axis=1)
    allowed = space.required | space.allowed & (ranks < candidates)
    levels = np.array([len(cache.data.columns[node].levels) for node in cache.nodes])
    room = np.where(levels > MANY_LEVELS, _MOST_PARENTS // 2, _MOST_PARENTS)
    most = np.minimum(space.required.sum(axis=1) + room, allowed.sum(axis=1))
    return space._replace(allowed=allowed, limits=np.minimum(space.limits, most))


def _gains_of_adding(walk: Walk, arcs: Bools, progress: Progress) -> Floats:
    """What each parent adds to each child's score, cycles aside; 0 where it adds nothing."""
    cache, space = walk.cache, walk.space
    possible = space.allowed & ~arcs & (arcs.sum(axis=1) < space.limits)[:, None]
    children, parents = changed_sets(arcs, possible)
    floor = cache.score(*parent_sets(arcs))[children]
    gains = np.zeros(arcs.shape)
    gains[possible] = cache.score(children, parents, progress, floor) - floor
    return np.where(gains > TIE, gains, 0.0)


def _merit(arcs: Bools, alone: Floats, further: Floats, rng: np.random.Generator) -> Floats:
    """Parents first, then children and arcs that would gain, then a draw among near nodes."""
    links = (arcs | arcs.T).astype(np.float32)
    spouses, near = arcs.T.astype(np.float32) @ arcs.astype(np.float32) > 0, links @ links > 0
    strength = np.log1p(np.maximum(alone, alone.T))
    strength /= np.maximum(strength.max(axis=1, keepdims=True), 1.0)
    likely = spouses + near / 2 + (alone > 0) / 2 + strength + rng.random(arcs.shape)
    return np.asarray(9 * arcs + 3 * arcs.T + 2 * (further + further.T > 0) + likely)


def _by_set(children: Ints, parents: Ints, scores: Floats) -> dict[tuple[int, ...], float]:
    """Scores by (child, *parents)."""
    rows = np.column_stack([children, parents]).tolist()
    keys = (tuple(node for node in row if node >= 0) for row in rows)
    return dict(zip(keys, scores.tolist(), strict=True))
