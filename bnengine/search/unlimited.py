"""The search where no parent limit is set: answer first, then prove as far as is affordable.

A proof needs some limit. It takes the highest that the budget allows, and stands only if no network
known is better. A climb with no limit follows, so the limit never holds the answer back.
"""

import numpy as np

from bnengine.arrays import Bools
from bnengine.graph.constraints import CLASSIC_MAX_PARENTS, Space
from bnengine.scores.cache.parent_sets import count_sets
from bnengine.scores.cache.score_cache import ScoreCache
from bnengine.search.exact import dynamic
from bnengine.work import silent

_MOST_SETS = 1_000_000
_FIXED_SECONDS = 0.015
_TIMES_THE_SEARCH = 4
_TIMES_CLASSIC = 1.2
_UNNOTICED_SECONDS = 0.2


def search_seconds(cache: ScoreCache, space: Space) -> tuple[int, float]:
    """The sets that the first answer typically takes, and their time on one core."""
    typical, size = cache.estimate(space.within(3)), len(cache.nodes)
    sets = min(size * (44), typical.sets)
    return sets, _FIXED_SECONDS + sets * typical.core_seconds / typical.sets + 4e-6 * size**2


def proof_budget(cache: ScoreCache, space: Space) -> float:
    """Seconds of one core: a few times the search's own, and little more than a classic run's."""
    classic = cache.estimate(space.within(CLASSIC_MAX_PARENTS)).core_seconds
    generous = max(_TIMES_THE_SEARCH * search_seconds(cache, space)[1], _UNNOTICED_SECONDS)
    return min(_TIMES_CLASSIC * classic + _FIXED_SECONDS, generous)


def needed_limit(arcs: Bools, space: Space) -> int:
    beyond = space.unlimited & (arcs & ~space.required).any(axis=1)
    return int(arcs.sum(axis=1)[beyond].max(initial=1))


def affordable_limit(cache: ScoreCache, space: Space, least: int, budget: float) -> int | None:
    """The highest from `least` on, or None if even that is too dear."""
    size, found = len(cache.nodes), None
    ordering = (
        dynamic.cost(int(space.allowed.any(axis=1).sum()))[0]
        if size <= dynamic.MOST_NODES
        else np.inf
    )
    left = budget - min(ordering, 0.02 * size)
    for limit in range(least, max(int(space.limits.max()), least) + 1):
        within = space.within(limit)
        if count_sets(within).sum() > _MOST_SETS:
            break
        lines = cache.estimate(within).core_seconds
        if lines > left or lines + cache.trial_seconds(within, silent) > left:
            break
        found = limit
    return found
