"""A graph whose links have a mark at each end: a class of networks, as PC and FCI find it."""

from collections.abc import Callable, Iterable, Iterator

OPEN, HEAD, TAIL = "o", ">", "-"
"""An arrowhead at a node says that it does not cause the other, and a tail that it does."""


class MixedGraph:
    """Nodes are numbers. `marks[a][b]` is the mark at b's end of the link between a and b."""

    def __init__(self, size: int, links: Iterable[tuple[int, int]] = ()) -> None:
        self.marks: list[dict[int, str]] = [{} for _ in range(size)]
        for a, b in sorted(map(sorted, links)):
            self.marks[a][b] = self.marks[b][a] = OPEN

    def links(self) -> list[tuple[int, int]]:
        return [(a, b) for a, b in self.ends() if a < b]

    def ends(self) -> Iterator[tuple[int, int]]:
        """Each link in both directions."""
        return ((a, b) for a, own in enumerate(self.marks) for b in own)

    def linked(self, a: int, b: int) -> bool:
        return b in self.marks[a]

    def unlink(self, a: int, b: int) -> None:
        del self.marks[a][b], self.marks[b][a]

    def is_arc(self, a: int, b: int) -> bool:
        """Whether it has a → b."""
        return self.marks[a].get(b) == HEAD and self.marks[b][a] == TAIL

    def may_be_arc(self, a: int, b: int) -> bool:
        """Whether its open marks could be filled in to give a → b."""
        return self.marks[a].get(b, TAIL) != TAIL and self.marks[b][a] != HEAD

    def unshielded(self) -> Iterator[tuple[int, int, int]]:
        """Each a, middle, b with a before b, where only the middle one is linked to the others."""
        for middle, own in enumerate(self.marks):
            yield from ((a, middle, b) for a in own for b in own if a < b and not self.linked(a, b))

    def reached(self, start: int, step: Callable[[int, int], bool]) -> set[int]:
        """The start, and all nodes that links lead to from it, where `step` allows the way."""
        found, waiting = {start}, [start]
        while waiting:
            node = waiting.pop()
            new = [other for other in self.marks[node] if other not in found and step(node, other)]
            found.update(new)
            waiting += new
        return found
