"""The rules that give links their marks: Meek's for PC, and Zhang's for FCI.

Tests err, and so can contradict each other. A mark is therefore never overwritten, and no arc is
made that would close a cycle.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import combinations

from bnengine.graph.mixed import HEAD, OPEN, TAIL, MixedGraph

Triple = tuple[int, int, int]


@dataclass
class Orientation:
    """Attributes:
    hidden: whether there may be unmeasured causes. If not, an arrowhead implies a tail.
    passing: the unshielded triples, both ways round, whose middle is known to be no collider.
    separates: whether the middle of three nodes is among those that make the others
        independent; None if that is not known.
    """

    graph: MixedGraph
    hidden: bool
    passing: Collection[Triple]
    separates: Callable[[int, int, int], bool | None]

    def may_point(self, a: int, b: int) -> bool:
        """Whether an arrowhead at b agrees with the marks so far."""
        graph = self.graph
        if graph.marks[a][b] != OPEN:
            return graph.marks[a][b] == HEAD
        return self.hidden or a not in graph.reached(b, graph.is_arc)

    def point(self, a: int, b: int) -> None:
        """Put an arrowhead at b."""
        if not self.hidden:
            self.direct(a, b)
        elif self.graph.marks[a][b] == OPEN:
            self.graph.marks[a][b] = HEAD

    def direct(self, a: int, b: int) -> None:
        """Make the link a → b."""
        graph = self.graph
        if graph.may_be_arc(a, b) and a not in graph.reached(b, graph.is_arc):
            graph.marks[a][b], graph.marks[b][a] = HEAD, TAIL

    def complete(self) -> None:
        """Apply the rules until none changes a mark. The cheap ones go first."""
        rules = [self._no_cycle, self._no_new_collider, self._between_colliders]
        rules += [self._discriminate, self._tails] if self.hidden else [self._round_a_chain]
        marks, position = self.graph.marks, 0
        while position < len(rules):
            changed = False
            for a, b in self.graph.ends():
                if marks[a][b] == OPEN:
                    rules[position](a, b)
                    changed |= marks[a][b] != OPEN
            position = 0 if changed else position + 1

    # Each rule looks at the open mark at b, on its link with a.

    def _no_new_collider(self, a: int, b: int) -> None:
        marks = self.graph.marks
        if any(marks[c][b] == HEAD and (c, b, a) in self.passing for c in marks[b]):
            self.direct(b, a)

    def _no_cycle(self, a: int, b: int) -> None:
        graph, marks = self.graph, self.graph.marks
        for c in marks[a].keys() & marks[b].keys():
            if marks[a][c] == marks[c][b] == HEAD and TAIL in (marks[c][a], marks[b][c]):
                self.point(a, b)
        if a not in graph.reached(b, graph.is_arc) and b in graph.reached(a, graph.is_arc):
            self.direct(a, b)

    def _between_colliders(self, a: int, b: int) -> None:
        marks = self.graph.marks
        into_b = [c for c in marks[a] if marks[c].get(b) == HEAD]
        if any((c, a, d) in self.passing for c, d in combinations(into_b, 2)):
            self.point(a, b)

    def _round_a_chain(self, a: int, b: int) -> None:
        """Meek's fourth rule, which only constraints call for."""
        graph = self.graph
        for c in graph.marks[a]:
            if (c, a, b) in self.passing and any(
                graph.is_arc(c, d) and graph.is_arc(d, b) for d in graph.marks[c]
            ):
                self.direct(a, b)

    def _discriminate(self, a: int, b: int) -> None:
        """A path of colliders, all parents of a, from a node that is not linked to a, to b."""
        graph, marks = self.graph, self.graph.marks
        for first in marks[b]:
            if marks[b][first] != HEAD or not graph.is_arc(first, a):
                continue
            colliders = graph.reached(
                first,
                lambda c, d: d != b and marks[c][d] == marks[d][c] == HEAD and graph.is_arc(d, a),
            )
            starts = {d for c in colliders for d in marks[c] if marks[d][c] == HEAD}
            for start in sorted(starts - marks[a].keys() - {a}):
                if (separates := self.separates(start, b, a)) is None:
                    continue
                if separates:
                    self.direct(b, a)
                else:
                    for ends in (first, b), (a, b), (b, a):
                        self.point(*ends)
                return

    def _tails(self, a: int, b: int) -> None:
        """Zhang's ninth and tenth rules, which make b → a of b o→ a."""
        graph = self.graph
        if graph.marks[b][a] != HEAD:
            return
        parents = {c for c in graph.marks[a] if graph.is_arc(c, a)}
        leading = []
        for first in graph.marks[b]:
            if first == a or not graph.may_be_arc(b, first):
                continue
            reached = set(self._uncovered(b, first))
            if a in reached and (first, b, a) in self.passing:
                self.direct(b, a)
            if reached & parents:
                leading.append(first)
        if any((c, b, d) in self.passing for c, d in combinations(leading, 2)):
            self.direct(b, a)

    def _uncovered(self, start: int, first: int) -> Iterator[int]:
        """The nodes that must descend from `start` if its neighbour `first` does."""
        graph, seen, waiting = self.graph, {(start, first)}, [(start, first)]
        while waiting:
            before, node = waiting.pop()
            yield node
            for after in graph.marks[node]:
                follows = (before, node, after) in self.passing and graph.may_be_arc(node, after)
                if follows and after != start and (node, after) not in seen:
                    seen.add((node, after))
                    waiting.append((node, after))
