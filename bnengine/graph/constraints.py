"""What the user knows before the search, and the parent sets that this leaves."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Bools, Ints
from bnengine.errors import InputError, listing, require_type, whole_number
from bnengine.graph.network import Arc, arrows, as_arcs, as_tuple, topological_order

CLASSIC_MAX_PARENTS = 4


class Space(NamedTuple):
    """Constraints by node number. The matrices are indexed [child, parent].

    `unlimited` marks the nodes for which the user set no parent limit.
    """

    allowed: Bools
    required: Bools
    limits: Ints
    unlimited: Bools

    def within(self, limit: int) -> "Space":
        """With this limit for those nodes, or room for their required parents."""
        lower = np.minimum(self.limits, np.maximum(limit, self.required.sum(axis=1)))
        limits = np.where(self.unlimited, lower, self.limits)
        return self._replace(limits=limits, unlimited=np.zeros_like(self.unlimited))

    def only(self, allowed: Bools) -> "Space":
        """Without the arcs that are neither `allowed` nor required."""
        allowed = self.required | self.allowed & allowed
        return self._replace(allowed=allowed, limits=np.minimum(self.limits, allowed.sum(axis=1)))


@dataclass(frozen=True, init=False)
class Constraints:
    """Rules that every search keeps. Contradictions among them are refused at once.

    Args:
        blacklist, whitelist: (parent, child) arcs that are forbidden, and required.
        tiers: groups of nodes, the earliest first. No arc may enter an earlier one, and nodes
            outside them are free.
        no_parents: nodes that nothing causes.
        max_parents: one limit, or {node: limit}.
        default_limit: for the nodes without one. None is as many parents as the data support.

    Raises:
        InputError: if the rules contradict each other.
    """

    blacklist: tuple[Arc, ...]
    whitelist: tuple[Arc, ...]
    tiers: tuple[tuple[str, ...], ...]
    no_parents: tuple[str, ...]
    max_parents: int | Mapping[str, int] | None
    default_limit: int | None

    def __init__(
        self,
        blacklist: Iterable[Iterable[str]] = (),
        whitelist: Iterable[Iterable[str]] = (),
        tiers: Iterable[Iterable[str]] = (),
        no_parents: Iterable[str] = (),
        max_parents: int | Mapping[str, int] | None = None,
        default_limit: int | None = None,
    ) -> None:
        if isinstance(max_parents, Mapping):
            max_parents = {node: _limit(max_parents[node]) for node in _names(max_parents)}
        elif max_parents is None:
            max_parents = default_limit
        else:
            max_parents = default_limit = _limit(max_parents)
        vars(self).update(
            blacklist=as_arcs(blacklist),
            whitelist=as_arcs(whitelist),
            tiers=tuple(map(_names, as_tuple(tiers, "the tiers"))),
            no_parents=_names(no_parents),
            max_parents=max_parents,
            default_limit=None if default_limit is None else _limit(default_limit),
        )
        self._refuse_contradictions()

    @property
    def node_limits(self) -> Mapping[str, int]:
        """The limits set for single nodes."""
        return self.max_parents if isinstance(self.max_parents, Mapping) else {}

    def limit(self, node: str) -> int | None:
        return self.node_limits.get(node, self.default_limit)

    def names(self) -> set[str]:
        """Every node that a rule mentions."""
        return set().union(
            *self.blacklist, *self.whitelist, *self.tiers, self.no_parents, self.node_limits
        )

    def among(self, nodes: Collection[str]) -> "Constraints":
        """These rules without the parts that mention other nodes."""
        return Constraints(
            [arc for arc in self.blacklist if set(arc) <= set(nodes)],
            [arc for arc in self.whitelist if set(arc) <= set(nodes)],
            [[name for name in tier if name in nodes] for tier in self.tiers],
            [name for name in self.no_parents if name in nodes],
            {name: limit for name, limit in self.node_limits.items() if name in nodes}
            or self.default_limit,
            self.default_limit,
        )

    def objection(self, arc: Arc) -> str | None:
        """Why an arc may not appear, to follow "the arc is"; None if it may."""
        parent, child = arc
        tier = {name: number for number, names in enumerate(self.tiers) for name in names}
        if arc in self.blacklist:
            return "forbidden"
        if child in self.no_parents:
            return f'ruled out because nothing causes "{child}"'
        if parent in tier and child in tier and tier[parent] > tier[child]:
            return "ruled out because it points into an earlier tier"
        return None

    def space(self, nodes: Sequence[str]) -> Space:
        """The rules as matrices over `nodes`, refusing names that are not among them."""
        if unknown := self.names() - set(nodes):
            raise InputError(
                f"The constraints name {listing(sorted(unknown))}, but the nodes are "
                f"{listing(nodes)}. Correct the name or remove the constraint."
            )
        number = {name: position for position, name in enumerate(nodes)}
        tier = np.full(len(nodes), np.nan)
        for position, names in enumerate(self.tiers):
            tier[[number[name] for name in names]] = position
        allowed = ~(np.eye(len(nodes), dtype=bool) | (tier[:, None] < tier))
        allowed[[number[name] for name in self.no_parents]] = False
        for parent, child in self.blacklist:
            allowed[number[child], number[parent]] = False
        required = np.zeros_like(allowed)
        for parent, child in self.whitelist:
            required[number[child], number[parent]] = True
        allowed &= ~required.T
        given = [self.limit(name) for name in nodes]
        limits = [len(nodes) if limit is None else min(limit, len(nodes)) for limit in given]
        unlimited = np.array([limit is None for limit in given])
        return Space(allowed, required, np.minimum(limits, allowed.sum(axis=1)), unlimited)

    def _refuse_contradictions(self) -> None:
        tiered = Counter(name for tier in self.tiers for name in tier)
        if repeated := [name for name, count in tiered.items() if count > 1]:
            raise InputError(f"More than one tier holds {listing(repeated)}. Keep one.")
        for arc in self.whitelist:
            if objection := self.objection(arc):
                raise InputError(
                    f"The arc {arrows(arc)} is required, but also {objection}. "
                    "Remove one of the two rules."
                )
        topological_order((), self.whitelist, "The required arcs")
        for node, count in Counter(child for _, child in self.whitelist).items():
            if (limit := self.limit(node)) is not None and count > limit:
                parents = listing(parent for parent, child in self.whitelist if child == node)
                raise InputError(
                    f'"{node}" is required to have {parents} as parents, but its parent limit is '
                    f"{self.limit(node)}. Raise the limit or require fewer arcs."
                )


def _names(names: Iterable[str]) -> tuple[str, ...]:
    listed = (names,) if isinstance(names, str) else as_tuple(names, "names")
    for name in listed:
        require_type(name, str, "each name as text")
    return tuple(dict.fromkeys(listed))


def _limit(value: object) -> int:
    return whole_number("A parent limit", value)
