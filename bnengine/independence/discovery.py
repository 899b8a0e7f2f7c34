"""PC-stable and FCI, from any test of independence.

Links are removed level by level, with each level's candidates fixed before its tests (Colombo and
Maathuis 2014). A collider needs the consent of all separating sets, as in conservative PC.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Protocol

import networkx as nx
import numpy as np

from bnengine.arrays import Bools, Floats
from bnengine.graph.constraints import Space
from bnengine.graph.mixed import HEAD, MixedGraph
from bnengine.independence.orientation import Orientation, Triple
from bnengine.independence.p_values import Question
from bnengine.work import Progress, part, silent

_SKELETON_SECONDS, _FURTHER_SECONDS = 120.0, 10.0
"""Of one core, for the sets of one size. Their number grows exponentially."""
_LARGER_VOTERS = 3
"""By how many nodes a separator that votes may exceed the smallest."""

Pair = tuple[int, int]
Pools = Callable[[Pair, int], list[list[int]]]
"""Gives the lists of nodes from which a pair's separators of some size are drawn."""


class Test(Protocol):
    def log_p(self, questions: Sequence[Question], progress: Progress = silent) -> Floats: ...

    def seconds(self, sample: Sequence[Question]) -> float: ...


class Discovery:
    """Finds the class of networks that the tests leave, as `graph`.

    Attributes:
        separators: by pair, the sets that were found to make it independent.
        untestable: the pairs for which no test was possible. They have no link.
        stopped_at: the size of the sets that were too many to try on a link, if there was one.
        contradicted: whether a collider had to give way to a clearer one, or to the constraints.
    """

    def __init__(
        self, test: Test, space: Space, alpha: float, hidden: bool, progress: Progress = silent
    ) -> None:
        self._test, self._space, self._level, self._hidden = test, space, math.log(alpha), hidden
        self._allowed = self._causes = space.allowed & (space.limits > 0)[:, None]
        size = len(space.allowed)
        for _ in range(size.bit_length() if hidden else 0):  # A separator may hold any ancestor.
            self._causes = self._causes | (1.0 * self._causes @ self._causes > 0)
        self.separators: dict[Pair, set[tuple[int, ...]]] = defaultdict(set)
        self.untestable: list[Pair] = []
        self.stopped_at: int | None = None
        self.contradicted = False

        pairs = combinations(range(size), 2)
        self.graph = MixedGraph(size, (p for p in pairs if hidden or _either(self._allowed, p)))
        self._search(self._optional(), self._neighbours, _SKELETON_SECONDS, part(progress, 0, 0.5))
        orientation = self._colliders(part(progress, 0.5, 0.8 if hidden else 1))
        if hidden:
            pools, step = self._distant_pools(orientation), part(progress, 0.8, 0.95)
            self._search(list(pools), lambda pair, _: [pools[pair]], _FURTHER_SECONDS, step)
            orientation = self._colliders(part(progress, 0.95, 1))
        orientation.complete()

    def _optional(self) -> list[Pair]:
        return [pair for pair in self.graph.links() if not _either(self._space.required, pair)]

    def _neighbours(self, pair: Pair, size: int) -> list[list[int]]:
        """Without unmeasured causes, the parents of one of two unlinked nodes separate them."""
        pools = []
        for node in pair:
            causes = np.asarray(self._causes[list(pair) if self._hidden else [node]].any(axis=0))
            if self._hidden or size <= self._space.limits[node]:
                pools.append([n for n in self.graph.marks[node] if causes[n] and n not in pair])
        return pools

    def _search(
        self, pairs: list[Pair], pools_of: Pools, seconds: float, progress: Progress, more: int = 0
    ) -> None:
        """Try ever larger sets on each pair, up to `more` nodes beyond its smallest separator."""
        for size in range(len(self.graph.marks)):
            pools = {
                pair: [own for own in pools_of(pair, size) if size <= len(own)]
                for pair in pairs
                if size <= min(map(len, self.separators.get(pair, ())), default=size) + more
            }
            pairs = [pair for pair, own in pools.items() if own]
            if not pairs:
                return
            count = sum(math.comb(len(own), size) for pair in pairs for own in pools[pair])
            sample = [
                Question(*p, tuple(pools[p][0][:size])) for p in pairs[:: len(pairs) // 20 + 1]
            ]
            if size > 1 and count * self._test.seconds(sample) > seconds:
                if any(self.graph.linked(*pair) for pair in pairs):
                    self.stopped_at = self.stopped_at or size
                return
            questions = [
                Question(*pair, given)
                for pair in pairs
                for own in pools[pair]
                for given in combinations(own, size)
            ]
            step = part(progress, 1 - 0.7**size, 1 - 0.7 ** (size + 1))
            self._record(questions, self._test.log_p(questions, step))
            pairs = pairs if more else [pair for pair in pairs if self.graph.linked(*pair)]

    def _record(self, questions: Sequence[Question], log_p: Floats) -> None:
        for position in np.flatnonzero(~(log_p <= self._level)).tolist():
            a, b, given, _ = questions[position]
            if not math.isnan(log_p[position]):
                self.separators[a, b].add(given)
            elif given or not self.graph.linked(a, b):
                continue
            else:
                self.untestable.append((a, b))
            if self.graph.linked(a, b):
                self.graph.unlink(a, b)

    def _colliders(self, progress: Progress) -> Orientation:
        """Mark the links afresh: by the constraints, and then by the colliders, clearest first.

        Paths that are weak or cancel make false separators. Going by one separator, or by their
        majority, FCI would see unmeasured causes everywhere.
        """
        graph = self.graph = MixedGraph(len(self.graph.marks), self.graph.links())
        passing: set[Triple] = set()
        orientation = Orientation(graph, self._hidden, passing, self._separates)
        for a, b in graph.ends():
            if self._space.required[b, a]:
                orientation.direct(a, b)
        for a, b in graph.ends():
            if not self._allowed[a, b]:
                orientation.point(a, b)
        triples = [
            (a, middle, b)
            for a, middle, b in graph.unshielded()
            if not graph.marks[a][middle] == graph.marks[b][middle] == HEAD
        ]
        pairs = sorted({(a, b) for a, _, b in triples})
        self._search(pairs, self._neighbours, _FURTHER_SECONDS, progress, _LARGER_VOTERS)
        self.contradicted = False
        for a, middle, b in sorted(triples, key=lambda one: -len(self.separators[one[::2]])):
            separates = self._separates(a, middle, b)
            if separates:
                passing |= {(a, middle, b), (b, middle, a)}
            elif separates is None:
                continue
            elif orientation.may_point(a, middle) and orientation.may_point(b, middle):
                orientation.point(a, middle)
                orientation.point(b, middle)
            else:
                self.contradicted = True
        return orientation

    def _separates(self, a: int, middle: int, b: int) -> bool | None:
        """Whether the middle node is in the separators of a and b; None unless they all agree."""
        votes = {middle in one for one in self.separators.get((min(a, b), max(a, b)), ())}
        return votes.pop() if len(votes) == 1 else None

    def _distant_pools(self, orientation: Orientation) -> dict[Pair, list[int]]:
        """Possible-D-SEP, for the links that only nodes beyond the neighbours could remove.

        Such a separator is a set of ancestors of the pair, joined to one end by colliders. Either
        end has one, so the smaller pool will do, and a link is real if one end has nothing new.
        """
        pools, optional = {}, self._optional()
        for block in nx.biconnected_components(nx.Graph(self.graph.links())):
            for a, b in filter(block.issuperset, optional):
                sides = [_beyond(orientation, *ends, block) for ends in ((a, b), (b, a))]
                if all(sides):
                    pools[a, b] = sorted(sides[len(sides[1]) < len(sides[0])])
        return dict(sorted(pools.items()))


def _beyond(orientation: Orientation, a: int, b: int, block: set[int]) -> set[int]:
    """The pool on a's side, or nothing if it would hold only a's neighbours."""
    graph, marks = orientation.graph, orientation.graph.marks

    def ancestors(end: int, avoided: int) -> set[int]:
        def step(node: int, cause: int) -> bool:
            return cause != avoided and cause in block and graph.may_be_arc(cause, node)

        return graph.reached(end, step) - {end}

    of_b = ancestors(b, a)
    useful = of_b | ancestors(a, b)
    # The first collider is no cause of a, so it has to be one of b.
    waiting = [(a, first) for first in marks[a] if first in of_b]
    seen = set(waiting)
    while waiting:
        before, node = waiting.pop()
        for after in marks[node].keys() & useful - {before}:
            if (before, node, after) not in orientation.passing and (node, after) not in seen:
                seen.add((node, after))
                waiting.append((node, after))
    distant = {node for _, node in seen} - marks[a].keys()
    return distant and distant | (marks[a].keys() & useful)


def _either(arcs: Bools, pair: Pair) -> bool:
    return bool(arcs[pair] or arcs[pair[::-1]])
