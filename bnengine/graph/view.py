"""The part of a large network that a picture shows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from bnengine.errors import InputError, listing, require_type, whole_number
from bnengine.graph.network import Arc, Network, as_tuple

MANY_ARCS = 120
"""More make a crowd, which is not drawn in layers."""


@dataclass(frozen=True)
class View:
    """What figures and the report draw of a network. Tables always have all of it.

    >>> View("stroke", steps=2, strongest=20).focus
    ('stroke',)

    Args:
        focus: one node, for its neighbourhood; or two, for the paths between them that have no
            collider or, failing those, the shortest.
        steps: how many arcs away a neighbour may be.
        strongest: draw only this many of those arcs, the ones whose removal costs the most score.
        layout: the places of the nodes, once one has been moved in a view that `rearranges`.

    Raises:
        InputError: for more than two nodes, or a number below 1.
    """

    focus: tuple[str, ...] = ()
    steps: int = 1
    strongest: int | None = None
    layout: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        names = [self.focus] if isinstance(self.focus, str) else as_tuple(self.focus, "the focus")
        for name in names:
            require_type(name, str, "the focus as names of nodes")
        vars(self)["focus"] = tuple(dict.fromkeys(names))
        if len(self.focus) > 2:
            raise InputError(f"A view has one or two nodes in focus, but got {listing(names)}.")
        vars(self)["steps"] = whole_number("The number of steps", self.steps, 1)
        if self.strongest is not None:
            vars(self)["strongest"] = whole_number(
                "The number of strongest arcs", self.strongest, 1
            )

    def check(self, nodes: Iterable[str]) -> None:
        """Raise InputError if the focus is not among these nodes."""
        if unknown := sorted(set(self.focus) - set(nodes)):
            raise InputError(f"The network has no node {listing(unknown)} to focus on.")

    def among(self, nodes: Iterable[str]) -> Self:
        """Without its focus, if that is on a variable which this network lacks."""
        return self if set(self.focus) <= set(nodes) else replace(self, focus=(), layout={})

    def rearranges(self, network: Network) -> bool:
        """Whether its nodes are laid out afresh, and not left where they stand in the whole."""
        return bool(self.focus) or self.thins_a_crowd(network)

    def thins_a_crowd(self, network: Network) -> bool:
        return len(network.arcs) > max(MANY_ARCS, self.strongest or len(network.arcs))

    def part(self, network: Network) -> Network:
        """What is in focus, weak arcs included."""
        if not self.focus:
            return Network(network.nodes, network.arcs)  # Without unmeasured variables.
        if len(self.focus) == 2:
            arcs = _between(network, *self.focus)
            return Network(sorted({*self.focus, *(node for arc in arcs for node in arc)}), arcs)
        near = set(self.focus)
        for _ in range(min(self.steps, len(network.nodes))):
            near |= {node for arc in network.arcs if near.intersection(arc) for node in arc}
        return Network(sorted(near), [arc for arc in network.arcs if near.issuperset(arc)])


def _between(network: Network, one: str, other: str) -> set[Arc]:
    import networkx as nx

    from bnengine.graph.causal import back_door_arcs, causal_arcs

    if unblocked := causal_arcs(network, one, other) | back_door_arcs(network, one, other):
        return unblocked
    graph: nx.Graph[str] = nx.Graph(network.arcs)
    graph.add_nodes_from(network.nodes)
    here, there = (nx.single_source_shortest_path_length(graph, end) for end in (one, other))
    on_the_way = {
        node for node in here if other in here and here[node] + there[node] == here[other]
    }
    return {(a, b) for a, b in network.arcs if {a, b} <= on_the_way and here[a] != here[b]}
