"""Arcs whose direction a search settles by name, because the score cannot tell."""

import numpy as np

from bnengine.graph.network import Arc, Network
from bnengine.models.base import pack
from bnengine.scores.cache.score_cache import ScoreCache
from bnengine.search.result import Problem

_TIE = 1e-4


def tied_arcs(problem: Problem, network: Network) -> set[Arc]:
    """The arcs that an allowed network with the same independences and the same score reverses.

    They are found by turning round, one after another, arcs whose ends share their other parents.
    """
    cache = ScoreCache(problem.data, problem.score, problem.prior)
    space = cache.space(problem.constraints)
    number = {name: position for position, name in enumerate(cache.nodes)}
    waiting = [[frozenset(map(number.__getitem__, network.parents(node))) for node in cache.nodes]]
    untried = {
        (number[parent], number[child]): (parent, child)
        for parent, child in network.arcs
        if space.allowed[number[parent], number[child]]
    }
    tied = set()
    while waiting:
        parents = waiting.pop()
        for tail, head in list(untried):
            shared = parents[tail]
            if parents[head] != shared | {tail} or len(shared) >= space.limits[tail]:
                continue
            sets = pack([list(own) for own in (shared, parents[head], shared | {head}, shared)])
            scores = cache.score(np.array([tail, head, tail, head], np.int32), sets)
            if abs(scores[:2].sum() - scores[2:].sum()) < _TIE:
                tied.add(untried.pop((tail, head)))
                turned = parents.copy()
                turned[tail], turned[head] = shared | {head}, shared
                waiting.append(turned)
    return tied
