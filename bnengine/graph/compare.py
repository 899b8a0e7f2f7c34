"""How one network differs from another."""

from typing import NamedTuple

from bnengine.graph.equivalence import undecided_arcs
from bnengine.graph.network import Arc, Network


class Comparison(NamedTuple):
    """`missing` arcs are the reference's; the others point as in the network compared with it.

    `shd` is the structural Hamming distance between the two equivalence classes, as bnlearn's
    `shd` counts it (Tsamardinos, Brown and Aliferis 2006): the pairs of nodes that differ in being
    joined, in having a decided direction, or in that direction. Equivalent networks are 0 apart.
    """

    shared: tuple[Arc, ...]
    missing: tuple[Arc, ...]
    extra: tuple[Arc, ...]
    reversed: tuple[Arc, ...]
    shd: int

    @property
    def edits(self) -> int:
        """The distance between the networks as drawn: arcs to add, remove or reverse."""
        return len(self.missing) + len(self.extra) + len(self.reversed)


def compare(network: Network, reference: Network) -> Comparison:
    """Nodes are matched by name. One that a network lacks counts there as having no arcs.

    Returns:
        The arcs that are shared, reversed or in one alone, and the distances between the two.

    >>> found = compare(Network("AB", [("B", "A")]), Network("AB", [("A", "B")]))
    >>> found.reversed, found.edits, found.shd
    ((('B', 'A'),), 1, 0)
    """
    ours, theirs = set(network.arcs), set(reference.arcs)
    differing = _class_arcs(network) ^ _class_arcs(reference)
    return Comparison(
        shared=tuple(arc for arc in network.arcs if arc in theirs),
        missing=tuple(arc for arc in reference.arcs if ours.isdisjoint({arc, arc[::-1]})),
        extra=tuple(arc for arc in network.arcs if theirs.isdisjoint({arc, arc[::-1]})),
        reversed=tuple(arc for arc in network.arcs if arc[::-1] in theirs),
        shd=len(set(map(frozenset, differing))),
    )


def _class_arcs(network: Network) -> set[Arc]:
    """The arcs of its equivalence class, the undecided ones in both directions."""
    return set(network.arcs) | {(child, parent) for parent, child in undecided_arcs(network)}
