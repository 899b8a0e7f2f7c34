"""The causal diagram that a user draws, which may have variables that the data lack."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

from bnengine.errors import InputError
from bnengine.graph.network import Arc, Network, arrows, as_arcs, topological_order

MARKS = {"unmeasured": "Unmeasured", "selected": "Selection"}
_LONGEST_NAME = 80


@dataclass(frozen=True)
class Diagram:
    """It has no list of nodes, and so outlasts changes to the variables.

    `unmeasured` and `selected` are as in `Network`. Each change gives a new diagram, or raises
    InputError.
    """

    arcs: tuple[Arc, ...] = ()
    unmeasured: tuple[str, ...] = ()
    selected: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        topological_order((), self.arcs, "The arcs")

    def __bool__(self) -> bool:
        return bool(self.arcs or self.marked)

    @classmethod
    def of(cls, network: Network) -> Self:
        return cls(network.whole().arcs, network.unmeasured, network.selected)

    @property
    def marked(self) -> set[str]:
        return {*self.unmeasured, *self.selected}

    @property
    def outer(self) -> "Diagram":
        """The part that a learned network takes over."""
        return replace(self, arcs=tuple(arc for arc in self.arcs if self.marked.intersection(arc)))

    def among(self, columns: Collection[str]) -> "Diagram":
        """Without the arcs of variables that are neither among these nor marked."""
        return replace(self, arcs=tuple(filter({*columns, *self.marked}.issuperset, self.arcs)))

    def whole(self, nodes: Sequence[str]) -> Network:
        """As it was drawn. A column that is no longer a node is still a cause, but unmeasured."""
        lost = set().union(*self.arcs) - {*nodes, *self.selected}
        names = dict.fromkeys([*nodes, *sorted(lost | self.marked)])
        return Network(names, self.arcs, lost.union(self.unmeasured), self.selected)

    def over(self, nodes: Sequence[str]) -> Network:
        """A network that can be fitted to these nodes."""
        whole, known, arcs = self.whole(nodes), set(nodes), set(self.arcs)
        outer = {arc for arc in arcs if not known.issuperset(arc)}
        for name in set(whole.unmeasured) - known:  # What acts through a mediator still acts.
            parents = [parent for parent, child in arcs if child == name]
            arcs.update(product(parents, [child for parent, child in arcs if parent == name]))
        marks = whole.unmeasured, whole.selected
        return Network(nodes, filter(known.issuperset, arcs), *marks, outer)

    def around(self, network: Network) -> tuple[Network, list[Arc]]:
        """The network with the marked variables, and those of their arcs that would close a cycle.

        Arcs out of them go in first, since it is as common causes that they bar an estimate.
        """
        own = self.outer.over(network.nodes)
        arcs = sorted(own.outer_arcs, key=lambda arc: arc[0] not in self.marked)
        network = network.beside(Network(own.nodes, (), own.unmeasured, own.selected))
        for arc in arcs:
            marks = network.unmeasured, network.selected, (*network.outer_arcs, arc)
            with suppress(InputError):
                network = Network(network.nodes, network.arcs, *marks)
        return network, [arc for arc in arcs if arc not in network.outer_arcs]

    def changed(self, add: Collection[Arc] = (), remove: Collection[Arc] = ()) -> "Diagram":
        if loops := [arc for arc in add if arc[0] == arc[1]]:
            raise InputError(f"An arc joins two different variables, unlike {arrows(loops[0])}.")
        return replace(self, arcs=as_arcs(set(self.arcs) - set(remove) | set(add)))

    def with_variable(self, name: str, mark: str, taken: Collection[str]) -> "Diagram":
        """`mark` is one of `MARKS`, and `taken` are the names of the data's nodes."""
        name = " ".join(name.split())
        if not 0 < len(name) <= _LONGEST_NAME:
            raise InputError(f"Give the variable a name of up to {_LONGEST_NAME} characters.")
        if name in {*taken, *self.marked}:
            raise InputError(f'The diagram has a variable "{name}" already.')
        names = tuple(sorted([*getattr(self, mark), name]))
        return replace(self, **{mark: names})  # type: ignore[arg-type]

    def without(self, name: str, nodes: Collection[str]) -> "Diagram":
        """One of the data's `nodes` only loses its mark, and any other variable its arcs too."""
        return Diagram(
            tuple(arc for arc in self.arcs if name in nodes or name not in arc),
            tuple(one for one in self.unmeasured if one != name),
            tuple(one for one in self.selected if one != name),
        )
