"""Prior beliefs about the structure, which add to any score."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from numbers import Real

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.errors import InputError, listing, require_choice
from bnengine.graph.network import arrows, as_tuple

PRIORS = {
    "uniform": "Every network is equally likely.",
    "koivisto": "Every number of parents is equally likely, which favours sparse networks.",
}


@dataclass(frozen=True)
class StructurePrior:
    """A prior over networks.

    Args:
        kind: "uniform" or "koivisto".
        arcs: (parent, child, probability); ½ is the same as leaving the arc out.

    Raises:
        InputError: if a probability is not between 0 and 1, or an arc is repeated.
    """

    kind: str = "uniform"
    arcs: tuple[tuple[str, str, float], ...] = ()

    def __post_init__(self) -> None:
        require_choice("structure prior", self.kind, PRIORS)
        entries = as_tuple(self.arcs, "the arcs' priors")
        vars(self)["arcs"] = tuple(as_tuple(entry, "an arc's prior") for entry in entries)
        seen: set[tuple[str, str]] = set()
        for entry in self.arcs:
            if len(entry) != 3 or not isinstance(entry[2], Real) or not 0 < entry[2] < 1:
                raise InputError(
                    "An arc's prior is (parent, child, probability), with a probability between 0 "
                    f"and 1, but got {entry!r}. To be certain of an arc, forbid or require it."
                )
            if entry[:2] in seen or entry[0] == entry[1]:
                raise InputError(f"The prior for {arrows(entry[:2])} is repeated or is a loop.")
            seen.add(entry[:2])

    @property
    def flat(self) -> bool:
        return self.kind == "uniform" and not self.arcs

    def by_size(self, n_nodes: int) -> Floats:
        """What its kind adds for each number of parents, from 0 to `n_nodes`."""
        return _koivisto(n_nodes) if self.kind == "koivisto" else np.zeros(n_nodes + 1)

    def arc_cost(self, n_nodes: int) -> float:
        """About what its kind takes off for each of a node's first few parents."""
        return math.log(max((n_nodes - 1) / 2, 1)) if self.kind == "koivisto" else 0.0

    def names(self) -> set[str]:
        return {name for arc in self.arcs for name in arc[:2]}

    def among(self, nodes: Collection[str]) -> "StructurePrior":
        """This prior without the arcs that mention other nodes."""
        return replace(self, arcs=tuple(arc for arc in self.arcs if set(arc[:2]) <= set(nodes)))

    def check(self, nodes: Sequence[str]) -> None:
        if unknown := self.names() - set(nodes):
            raise InputError(f"The prior names {listing(sorted(unknown))}, not among the nodes.")

    def log_prior(self, nodes: Sequence[str], children: Ints, parents: Ints) -> Floats:
        """Each parent set's share of the log prior, up to a constant."""
        total: Floats = self.by_size(len(nodes))[np.count_nonzero(parents >= 0, axis=1)]
        for parent, child, probability in self.arcs:
            own = children == nodes.index(child)
            present = (parents[own] == nodes.index(parent)).any(axis=1)
            total[own] += np.log(2 * np.where(present, probability, 1 - probability))
        return total


@lru_cache(8)
def _koivisto(n_nodes: int) -> Floats:
    sizes = np.arange(1, n_nodes)
    return np.pad(np.log(sizes / (n_nodes - sizes)).cumsum(), 1)


UNIFORM = StructurePrior()
