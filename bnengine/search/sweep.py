"""The best score at each parent limit, to see where allowing more parents stops paying."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from bnengine.scores.cache import TIE
from bnengine.search.learn import solve
from bnengine.search.result import Problem, Search
from bnengine.work import Progress, part, silent


class Sweep(NamedTuple):
    """`table` has max_parents, score, arcs and optimal, by rising limit.

    `flat_from` is the lowest limit that scores as well as the highest; None if only that one does,
    so that a still higher limit might do better.
    """

    table: pd.DataFrame
    flat_from: int | None


def sweep(problem: Problem, search: Search, progress: Progress = silent) -> Sweep:
    """Search at every overall limit up to the problem's own. Limits set for single nodes stay.

    The highest goes first: its fits serve the others, and its network answers for every limit
    that it keeps.
    """
    rules = problem.constraints
    general = [node for node in problem.data.nodes if node not in rules.node_limits]
    highest = min(rules.default_limit, len(problem.data.nodes) - 1)
    required = [child for _, child in rules.whitelist]
    lowest = max([min(1, highest), *map(required.count, general)])
    rows, used = [], highest + 1
    for limit in range(highest, lowest - 1, -1):
        if limit < used:
            limited = replace(rules, max_parents=rules.node_limits or limit, default_limit=limit)
            step = part(progress, 1 - 0.3 ** (highest - limit), 1 - 0.3 ** (highest - limit + 1))
            result = solve(replace(problem, constraints=limited), search, step)
            used = max((len(result.network.parents(node)) for node in general), default=0)
        rows.append((limit, result.score, len(result.network.arcs), result.optimal))
    rows.reverse()
    for number in range(1, len(rows)):
        if rows[number][1] < rows[number - 1][1] - TIE:  # A heuristic did better with fewer.
            rows[number] = rows[number][0], *rows[number - 1][1:3], False
    table = pd.DataFrame(rows, columns=["max_parents", "score", "arcs", "optimal"])
    first = next(limit for limit, score, *_ in rows if score >= rows[-1][1] - TIE)
    exhausted = highest == len(problem.data.nodes) - 1
    return Sweep(table, first if first < highest or exhausted else None)
