"""The best score at each parent limit, to see where allowing more parents stops paying."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from bnengine.graph.constraints import CLASSIC_MAX_PARENTS
from bnengine.graph.rules import with_limit
from bnengine.scores.cache.score_cache import TIE
from bnengine.search.learn import plan, solve
from bnengine.search.result import Problem, Result, Search
from bnengine.work import Progress, part, silent

_MOST_RAISES = 6


class Sweep(NamedTuple):
    """`table` has max_parents, score, arcs and optimal, by rising limit.

    `flat_from` is the lowest limit that scores as well as the highest; None if only that one does,
    so that a still higher limit might do better.
    """

    table: pd.DataFrame
    flat_from: int | None


def sweep(
    problem: Problem, search: Search, progress: Progress = silent, *, highest: int | None = None
) -> Sweep:
    """Search at each overall limit up to the problem's, and beyond while a node is at the limit.

    Limits set for single nodes stay. No model is fitted twice, and a network answers for every
    lower limit that it keeps. An exact sweep ends where a proof would no longer be quick. Given the
    `highest` limit, the sweep goes up to that one and no further.
    """
    rules, ceiling = problem.constraints, len(problem.data.nodes) - 1
    general = [node for node in problem.data.nodes if node not in rules.node_limits]
    results: dict[int, Result] = {}

    def at(limit: int) -> Problem:
        return replace(problem, constraints=with_limit(rules, limit))

    def learn_at(limit: int) -> Result:
        done = len(results)
        return solve(at(limit), search, part(progress, 1 - 0.6**done, 1 - 0.6 ** (done + 1)))

    def needs(result: Result) -> int:
        return max((len(result.network.parents(node)) for node in general), default=0)

    usual = CLASSIC_MAX_PARENTS if rules.default_limit is None else rules.default_limit
    top = own = min(usual if highest is None else highest, ceiling)
    results[top] = learn_at(top)
    while highest is None and needs(results[top]) == top < min(ceiling, own + _MOST_RAISES):
        if results[top].optimal and plan(at(top + 1), Search()).method != results[top].method:
            break
        top += 1
        results[top] = learn_at(top)
    required = [child for _, child in rules.whitelist]
    for limit in reversed(range(max([1, *map(required.count, general)]), own)):
        above = results[limit + 1]
        results[limit] = above if needs(above) <= limit else learn_at(limit)

    rows, best = [], results[min(results)]
    for limit, result in sorted(results.items()):
        best = result if result.score > best.score + TIE else best  # A heuristic may slip back.
        rows.append((limit, best.score, len(best.network.arcs), result.optimal))
    flat_from = next(limit for limit, score, *_ in rows if score == best.score)
    table = pd.DataFrame(rows, columns=["max_parents", "score", "arcs", "optimal"])
    return Sweep(table, flat_from if flat_from < top or top == ceiling else None)
