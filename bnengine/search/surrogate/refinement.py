"""From the surrogate's network to one that the real score cannot easily better.

The surrogate cannot tell which way an arc between two families fits best, and a wrong ordering
shows as needless links beside the true ones. So the better parent sets are mostly among the nodes
nearby. Each round scores those, and a search over orderings puts them together.
"""

from collections.abc import Iterator

import numpy as np

from bnengine.arrays import Bools, Floats
from bnengine.families import FAMILIES
from bnengine.graph.constraints import Space
from bnengine.scores.cache.parent_sets import count_sets
from bnengine.scores.cache.score_cache import TIE, ScoreCache, Scored, joined
from bnengine.search.choices import Choices
from bnengine.search.common import changed_sets, parent_sets, parents_first
from bnengine.search.surrogate.annealing import anneal
from bnengine.search.surrogate.correlations import Surrogate, surrogate_of
from bnengine.search.surrogate.reinsertion import search_orderings
from bnengine.search.surrogate.selection import further_gains
from bnengine.work import Progress, part

_SHAKES = 3
_MOST_ROUNDS = 12
_FURTHER = 4
"""Candidates for each node beyond those it is linked with."""
_HOPELESS = 0.7
"""A parent that the surrogate finds short by this share of its price is not fitted."""
_MOST_PARENTS, _MOST_SETS = 6, 400
_BY_NAME = 1e-4
"""What an arc from Z to A loses, so that the names break ties."""
_GAIN = 0.01


def improvements(
    cache: ScoreCache,
    space: Space,
    known: Bools,
    patience: int,
    rng: np.random.Generator,
    progress: Progress,
) -> Iterator[Bools]:
    """Ever better networks than `known`, until `patience` rounds in a row have found none."""
    surrogate = surrogate_of(cache, space, part(progress, 0, 0.05))
    proposed = search_orderings(surrogate, _SHAKES * patience, rng, part(progress, 0.05, 0.25))
    scores = cache.score(*parent_sets(proposed), part(progress, 0.25, 0.3))
    proposed = np.where(np.isfinite(scores)[:, None], proposed, space.required)
    pool = [Scored(*sets, cache.score(*sets)) for sets in map(parent_sets, (known, proposed))]
    arcs = known if pool[0].scores.sum() >= pool[1].scores.sum() - TIE else proposed
    yield arcs

    alike = all(FAMILIES[family].least_squares for family in cache.data.families.values())
    alone, fruitless = _hopes(surrogate, space.required), 0
    for number in range(_MOST_ROUNDS * patience):
        step = part(progress, 1 - 0.7 * 0.4**number, 1 - 0.7 * 0.4 ** (number + 1))
        hopes, scores = _hopes(surrogate, arcs), cache.score(*parent_sets(arcs))
        further = _FURTHER * (not alike) + 2 * fruitless
        nearby = _nearby(
            space, arcs, alone, hopes, further, _MOST_SETS // (4 if alike else 1) * (1 + fruitless)
        )
        pool.append(cache.enumerate(nearby, part(step, 0, 0.7), thrifty=True))
        pool.append(_single_changes(cache, space, arcs, scores, hopes, part(step, 0.7, 0.8)))
        arcs = anneal(_choices(cache, pool), parents_first(arcs), rng, part(step, 0.8, 1))
        yield arcs
        gained = cache.score(*parent_sets(arcs)).sum() > scores.sum() + _GAIN
        fruitless = 0 if gained else fruitless + 1
        if fruitless == patience:
            return


def _hopes(surrogate: Surrogate, arcs: Bools) -> Floats:
    """[child, parent]: above 0 where it is worth fitting as a further parent, and then the more
    the likelier."""
    usual = np.outer(surrogate.price, surrogate.curve - surrogate.first[:-1]) + surrogate.surcharge
    prices = usual - min(surrogate.size_prior[1], 0.0)
    return np.maximum(further_gains(surrogate, arcs) + _HOPELESS * prices, 0.0)


def _nearby(
    space: Space, arcs: Bools, alone: Floats, hopes: Floats, further: int, most: int
) -> Space:
    """Each node may have those it is linked with and a few two links away, in `most` sets."""
    links = arcs | arcs.T
    if further:
        shared = links.astype(np.float32) @ links.astype(np.float32)
        possible = (shared > 0) & ~links & (alone + hopes > 0)
        links |= _best(np.where(possible, shared + np.log1p(alone) / 10, 0.0), further)
    nearby, fixed = space.only(links), space.required.sum(axis=1)
    counts = count_sets(nearby._replace(limits=np.minimum(nearby.limits, fixed + _MOST_PARENTS)))
    room = np.maximum((counts.cumsum(axis=1) <= most).sum(axis=1) - 1, 1)
    return nearby._replace(limits=np.minimum(nearby.limits, fixed + room))


def _single_changes(
    cache: ScoreCache, space: Space, arcs: Bools, scores: Floats, hopes: Floats, progress: Progress
) -> Scored:
    """Each node's parents with one fewer or, where that pays, with a child or a likely one more."""
    room = (arcs.sum(axis=1) < space.limits)[:, None]
    added = (_best(hopes, _FURTHER) | arcs.T) & space.allowed & room
    changes = arcs & ~space.required | added
    children, parents = changed_sets(arcs, changes)
    floor = np.where(added[changes], scores[children], -np.inf)
    found = cache.score(children, parents, progress, floor)
    return Scored(children, parents, np.where(found > floor + TIE, found, -np.inf))


def _best(merit: Floats, count: int) -> Bools:
    """In each row, the `count` highest that are above 0."""
    merit, best, rows = merit.round(6), np.zeros(merit.shape, bool), np.arange(len(merit))
    for _ in range(count):
        columns = merit.argmax(axis=1)
        best[rows, columns] |= merit[rows, columns] > 0
        merit[rows, columns] = 0.0
    return best


def _choices(cache: ScoreCache, pool: list[Scored]) -> Choices:
    """The scorable sets, once each."""
    children, parents, scores = joined(pool)
    kept = np.flatnonzero(np.isfinite(scores))
    with cache.store.lock:
        numbers = cache.store.index.add(children[kept], parents[kept])
    kept = kept[np.sort(np.unique(numbers, return_index=True)[1])]
    children, parents = children[kept], parents[kept]
    backward = (parents > children[:, None]).sum(axis=1)
    return Choices.of(len(cache.nodes), children, parents, scores[kept] - _BY_NAME * backward)
