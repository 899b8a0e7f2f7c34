"""Changing constraints one rule at a time, and telling which of them a network breaks.

Each change gives new Constraints, or raises InputError for a contradiction.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import permutations
from typing import Any

from bnengine.errors import InputError, count, require_type
from bnengine.graph.constraints import Constraints
from bnengine.graph.network import Arc, Network, arrows, as_tuple

Change = Callable[[Constraints], Constraints]


def rules_on_arcs(rules: Constraints) -> bool:
    """Whether there is any rule but parent limits."""
    return bool(rules.blacklist or rules.whitelist or any(rules.tiers) or rules.no_parents)


def among_nodes(rules: Constraints, nodes: Collection[str], change: Change) -> Constraints:
    """Make a change. A required arc that rests, as one end is no node, gives way to it."""
    resting = [arc for arc in rules.whitelist if not set(arc) <= set(nodes)]
    changed = change(replace(rules, whitelist=tuple(set(rules.whitelist) - set(resting))))
    for arc in resting:
        with suppress(InputError):
            changed = with_arcs(changed, "whitelist", [arc])
    return changed


def with_arcs(rules: Constraints, kind: str, arcs: Iterable[Arc]) -> Constraints:
    """`kind` is "blacklist" or "whitelist"."""
    changed: dict[str, Any] = {kind: [*getattr(rules, kind), *arcs]}
    return replace(rules, **changed)


def without_arc(rules: Constraints, kind: str, arc: Arc) -> Constraints:
    changed: dict[str, Any] = {kind: set(getattr(rules, kind)) - {arc}}
    return replace(rules, **changed)


def with_tick(rules: Constraints, kind: str, arc: Arc, ticked: bool) -> Constraints:
    """A click in the grid. A cell that a tier or a like rule closes takes no tick."""
    if arc[0] == arc[1]:
        raise InputError("A variable is never its own parent.")
    if arc not in rules.blacklist and (reason := rules.objection(arc)):
        raise InputError(f"The arc {arrows(arc)} is {reason}. Change that rule to allow it.")
    return with_arcs(rules, kind, [arc]) if ticked else without_arc(rules, kind, arc)


def with_tier(
    rules: Constraints, nodes: Collection[str], position: int, members: list[str]
) -> Constraints:
    """A node that was in another tier moves, and a tier left empty closes up. Others rest.

    Where arcs within a tier were forbidden, they are among its new members.
    """
    shut = [number for number in range(len(rules.tiers)) if forbidden_within(rules, number)]
    rules = forbid_within_tiers(rules, shut, forbidden=False)
    tiers = [[name for name in tier if name not in members] for tier in [*rules.tiers, ()]]
    position = min(position, len(tiers) - 1)
    tiers[position] = members + [name for name in tiers[position] if name not in nodes]
    rules = forbid_within_tiers(replace(rules, tiers=tuple(map(tuple, tiers))), shut)
    return replace(rules, tiers=tuple(filter(None, rules.tiers)))


def forbid_within_tiers(
    constraints: Constraints, positions: Iterable[int] | None = None, forbidden: bool = True
) -> Constraints:
    """Forbid every arc between two members of a tier, such as measurements of one visit.

    Args:
        constraints: with tiers.
        positions: of the tiers concerned, counted from 0; by default all.
        forbidden: False allows those arcs again.

    Returns:
        The constraints with those arcs in the blacklist, or out of it.

    Raises:
        InputError: if there is no such tier, or one of the arcs is required.

    >>> forbid_within_tiers(Constraints(tiers=[["age", "sex"], ["a", "b"]]), [0]).blacklist
    (('age', 'sex'), ('sex', 'age'))
    """
    require_type(constraints, Constraints, "the constraints as Constraints(tiers=...)")
    tiers, arcs = constraints.tiers, set[Arc]()
    for position in range(len(tiers)) if positions is None else as_tuple(positions, "positions"):
        if position not in range(len(tiers)):
            raise InputError(
                f"There is no tier at position {position!r}: the constraints have "
                f"{count(len(tiers), 'tier')}, counted from 0."
            )
        arcs.update(permutations(tiers[position], 2))
    others = set(constraints.blacklist) - arcs
    return replace(constraints, blacklist=tuple(others | arcs if forbidden else others))


def forbidden_within(rules: Constraints, position: int) -> bool:
    """Whether the tier has several members, and no arc may join any two."""
    arcs = set(permutations(rules.tiers[position], 2))
    return bool(arcs) and arcs <= set(rules.blacklist)


def with_uncaused(rules: Constraints, nodes: Collection[str], names: list[str]) -> Constraints:
    resting = [name for name in rules.no_parents if name not in nodes]
    return replace(rules, no_parents=(*names, *resting))


def with_limit(rules: Constraints, limit: int | None) -> Constraints:
    """Another overall parent limit, or none; those of single nodes stay."""
    return replace(rules, max_parents=rules.node_limits or limit, default_limit=limit)


def with_node_limit(rules: Constraints, node: str, limit: int | None) -> Constraints:
    """None takes the node's own limit away."""
    limits = {**rules.node_limits, node: limit}
    own = {name: value for name, value in limits.items() if value is not None}
    return replace(rules, max_parents=own or rules.default_limit)


def resting_rules(rules: Constraints, nodes: Collection[str]) -> list[str]:
    """In words, the rules that mention a column which is no node at present."""
    arcs = {"forbidden": rules.blacklist, "required": rules.whitelist}
    tiers = [(name, number) for number, tier in enumerate(rules.tiers, 1) for name in tier]
    return [
        *(
            f"{arrows(arc)} is {kind}"
            for kind, some in arcs.items()
            for arc in some
            if not set(arc) <= set(nodes)
        ),
        *(f'"{name}" is in tier {number}' for name, number in tiers if name not in nodes),
        *(f'Nothing causes "{name}"' for name in rules.no_parents if name not in nodes),
        *(
            f'"{name}" has at most {count(limit, "parent")}'
            for name, limit in rules.node_limits.items()
            if name not in nodes
        ),
    ]


def broken_rules(rules: Constraints, network: Network) -> list[str]:
    """A sentence for each rule that the network does not keep. A search breaks none."""
    rules = rules.among(network.nodes)
    parents = Counter(child for _, child in network.arcs)
    return [
        *(
            f"The arc {arrows(arc)} is in the network, but is {objection}."
            for arc in network.arcs
            if (objection := rules.objection(arc))
        ),
        *(
            f"The arc {arrows(arc)} is required, but is not in the network."
            for arc in rules.whitelist
            if arc not in network.arcs
        ),
        *(
            f'"{node}" has {count(number, "parent")}, but its limit is {rules.limit(node)}.'
            for node, number in parents.items()
            if (limit := rules.limit(node)) is not None and number > limit
        ),
    ]
