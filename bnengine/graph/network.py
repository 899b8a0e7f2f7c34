"""A directed acyclic graph over named variables."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Self, TypeVar

from bnengine.errors import InputError, listing, require_type

Arc = tuple[str, str]
"""(parent, child)"""

_Item = TypeVar("_Item")
_NAME = r"(?:\\.|[^\\\[\]|:])+"
_LOCAL_MODEL = re.compile(rf"\s*\[({_NAME})(?:\|({_NAME}(?::{_NAME})*))?\]\s*", re.DOTALL)


def arrows(path: Iterable[str]) -> str:
    """An arc or a path as messages show it."""
    return " → ".join(f'"{name}"' for name in path)


def as_tuple(items: Iterable[_Item] | None, what: str) -> tuple[_Item, ...]:
    """None stands for no items."""
    if items is None:
        return ()
    require_type(items, Iterable, f"{what} as a list")
    return tuple(items)


def as_arcs(pairs: Iterable[Iterable[str]]) -> tuple[Arc, ...]:
    """Check that each item is a (parent, child) pair; sort them and drop repeats."""
    arcs = set()
    for pair in as_tuple(pairs, "arcs"):
        match tuple(pair) if isinstance(pair, Iterable) and not isinstance(pair, str) else pair:
            case (str(parent), str(child)):
                arcs.add((parent, child))
            case _:
                raise InputError(f"An arc is a (parent, child) pair of names, but got {pair!r}.")
    return tuple(sorted(arcs))


def topological_order(nodes: Iterable[str], arcs: Iterable[Arc], what: str) -> tuple[str, ...]:
    """Parents before children. A cycle among `what` is refused and shown."""
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(nodes, ()))
    for parent, child in arcs:
        sorter.add(child, parent)
    try:
        return tuple(sorter.static_order())
    except CycleError as error:
        cycle = arrows(error.args[1])
        raise InputError(f"{what} form a cycle: {cycle}. Remove one of them.") from None


@dataclass(frozen=True, init=False, eq=False)
class Network:
    """Nodes and (parent, child) arcs. Networks are equal whatever the order of their nodes.

    A causal diagram may say more, which adjustment sets respect. Scores and fits see only `nodes`
    and `arcs`.

    Attributes:
        unmeasured: variables that cannot be adjusted for.
        selected: variables that decided who is in the study, and so are always conditioned on.
        outer_arcs: the arcs to and from those of them that are not among `nodes`.

    Raises:
        InputError: a name is repeated or unknown, or the arcs form a cycle.

    >>> Network(["A", "B"], [("A", "B")]).modelstring
    '[A][B|A]'
    """

    nodes: tuple[str, ...]
    arcs: tuple[Arc, ...]
    unmeasured: tuple[str, ...] = field(default=(), repr=False)
    selected: tuple[str, ...] = field(default=(), repr=False)
    outer_arcs: tuple[Arc, ...] = field(default=(), repr=False)

    def __init__(
        self,
        nodes: Iterable[str],
        arcs: Iterable[Iterable[str]] = (),
        unmeasured: Iterable[str] = (),
        selected: Iterable[str] = (),
        outer_arcs: Iterable[Iterable[str]] = (),
    ) -> None:
        object.__setattr__(self, "nodes", as_tuple(nodes, "the nodes"))
        object.__setattr__(self, "arcs", as_arcs(arcs))
        if not all(isinstance(name, str) and name for name in self.nodes):
            raise InputError("Every node needs a name, given as text.")
        if repeated := [name for name, count in Counter(self.nodes).items() if count > 1]:
            raise InputError(f"The network lists {listing(repeated)} more than once.")
        if unknown := {name for arc in self.arcs for name in arc} - set(self.nodes):
            raise InputError(f"Arcs name {listing(sorted(unknown))}, not among the nodes.")
        self.order()
        if unmeasured or selected or outer_arcs:
            vars(self).update(
                unmeasured=tuple(sorted(set(unmeasured))),
                selected=tuple(sorted(set(selected))),
                outer_arcs=as_arcs(outer_arcs),
            )
            self.whole()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Network):
            return NotImplemented
        return set(self.nodes) == set(other.nodes) and self._diagram() == other._diagram()

    def __hash__(self) -> int:
        return hash(self.arcs)

    def _diagram(self) -> object:
        return self.arcs, self.unmeasured, self.selected, self.outer_arcs

    def whole(self) -> "Network":
        """With its unmeasured and selection variables as ordinary nodes."""
        nodes = dict.fromkeys([*self.nodes, *self.unmeasured, *self.selected])
        return Network(nodes, self.arcs + self.outer_arcs)

    def beside(self, diagram: "Network") -> "Network":
        """These nodes and arcs, with the unmeasured and selection variables of another network.

        Raises:
            InputError: if a path through one of them closes a cycle.
        """
        marks = diagram.unmeasured, diagram.selected, diagram.outer_arcs
        return Network(self.nodes, self.arcs, *marks)

    def parents(self, node: str) -> tuple[str, ...]:
        return tuple(parent for parent, child in self.arcs if child == node)

    def children(self, node: str) -> tuple[str, ...]:
        return tuple(child for parent, child in self.arcs if parent == node)

    def order(self) -> tuple[str, ...]:
        """The nodes with parents before children, independent of the order they were given in."""
        return topological_order(sorted(self.nodes), self.arcs, "The arcs")

    def changed(self, add: Iterable[Arc] = (), remove: Iterable[Arc] = ()) -> "Network":
        arcs = set(self.arcs) - set(remove) | set(add)
        return Network(self.nodes, arcs, self.unmeasured, self.selected, self.outer_arcs)

    @property
    def modelstring(self) -> str:
        """bnlearn's notation, with a backslash before any of `[]|:\\` inside a name."""

        def local_model(node: str) -> str:
            names = (node, *self.parents(node))
            child, *parents = (re.sub(r"([\\\[\]|:])", r"\\\1", name) for name in names)
            return f"[{child}|{':'.join(parents)}]" if parents else f"[{child}]"

        return "".join(map(local_model, self.order()))

    @classmethod
    def from_modelstring(cls, text: str) -> Self:
        require_type(text, str, "the model string as text")
        nodes: list[str] = []
        arcs: list[Arc] = []
        position = 0
        while position < len(text) or not nodes:
            found = _LOCAL_MODEL.match(text, position)
            if not found:
                raise InputError(
                    f"The model string cannot be read from character {position + 1}. "
                    "It should look like [A][B][C|A:B]."
                )
            names = re.findall(_NAME, found[0].strip(), re.DOTALL)
            child, *parents = (re.sub(r"\\(.)", r"\1", name, flags=re.DOTALL) for name in names)
            nodes.append(child)
            arcs += [(parent, child) for parent in parents]
            position = found.end()
        return cls(nodes, arcs)
