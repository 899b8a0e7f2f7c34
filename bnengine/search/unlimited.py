"""The search where no parent limit is set: answer first, then prove as far as is affordable.

A proof needs some limit. It takes the highest that the budget allows, and stands only if no network
known is better. A climb with no limit follows, so the limit never holds the answer back.
"""

from collections.abc import Callable

import numpy as np

from bnengine.arrays import Bools
from bnengine.graph.constraints import CLASSIC_MAX_PARENTS, Space
from bnengine.scores.cache.parent_sets import count_sets
from bnengine.scores.cache.score_cache import ScoreCache, Work
from bnengine.search.exact import dynamic
from bnengine.search.heuristic.wide import MANY_LEVELS

USEFUL_LIMIT = 3
_MOST_SETS = 1_000_000
_FIXED_SECONDS = 0.02
_SETS_PER_NODE = 190
"""What the first answer fits, in sets of average cost: its own are likelier, and so dearer."""
_TIMES_THE_SEARCH = 4
_TIMES_CLASSIC = 1.2
UNNOTICED_SECONDS, _LONGEST_WAIT = 0.3, 5.0


def first_answer(cache: ScoreCache, space: Space) -> Work:
    """What it typically takes. It seldom fits a set with a variable of many levels."""
    few = np.array([len(cache.data.columns[node].levels) <= MANY_LEVELS for node in cache.nodes])
    typical = cache.estimate(space.only(np.outer(few, few)).within(USEFUL_LIMIT))
    size = len(cache.nodes)
    share = min(size * _SETS_PER_NODE / typical.sets, 2)
    ordering = _FIXED_SECONDS + 4e-4 * size + 3e-6 * size**2
    return Work(
        int(min(share, 1) * typical.sets),
        ordering + share * typical.seconds,
        share * typical.bytes + 100 * size**2,
        ordering + share * typical.core_seconds,
    )


def proof_budget(cache: ScoreCache, space: Space) -> float:
    """Seconds of one core: a few times the search's own, and little more than a classic run's."""
    classic = cache.estimate(space.within(CLASSIC_MAX_PARENTS)).core_seconds
    generous = max(_TIMES_THE_SEARCH * first_answer(cache, space).core_seconds, UNNOTICED_SECONDS)
    return min(_TIMES_CLASSIC * classic + _FIXED_SECONDS, generous, _LONGEST_WAIT)


def needed_limit(arcs: Bools, space: Space) -> int:
    beyond = space.unlimited & (arcs & ~space.required).any(axis=1)
    return int(arcs.sum(axis=1)[beyond].max(initial=1))


def affordable_limit(
    cache: ScoreCache,
    space: Space,
    least: int,
    budget: float,
    trials: Callable[[Space], float],
    most: int | None = None,
) -> int | None:
    """The highest from `least` on, or None if even that is too dear.

    `trials` gives the seconds that wider forms add.
    """
    size, found = len(cache.nodes), None
    ordering = (
        dynamic.cost(int(space.allowed.any(axis=1).sum()))[0]
        if size <= dynamic.MOST_NODES
        else np.inf
    )
    left = budget - min(ordering, 0.02 * size)
    for limit in range(least, (most or max(int(space.limits.max()), least)) + 1):
        within = space.within(limit)
        if count_sets(within).sum() > _MOST_SETS:
            break
        lines = cache.estimate(within).core_seconds
        if lines > left or lines + trials(within) > left:
            break
        found = limit
    return found
