"""What a user can decide about one arc: in the network itself, or as a rule for the next search."""

from dataclasses import replace

from bnengine.errors import InputError
from bnengine.graph.constraints import Constraints
from bnengine.graph.network import Arc, Network, arrows


def edited(network: Network, move: str, arc: Arc) -> Network:
    """The network after "add", "remove" or "reverse". A cycle is refused and shown."""
    if arc[0] == arc[1]:
        raise InputError("An arc joins two different variables.")
    if move == "add" and arc in network.arcs:
        raise InputError(f"The network has the arc {arrows(arc)} already.")
    if move != "add" and arc not in network.arcs:
        raise InputError(f"The network has no arc {arrows(arc)} to {move}.")
    new = {"add": [arc], "remove": [], "reverse": [(arc[1], arc[0])]}[move]
    return network.changed(add=new, remove=[arc])


def ruled(constraints: Constraints, rule: str, arc: Arc) -> Constraints:
    """The constraints after "forbid", "forbid both ways", "require", "release" or "reverse".

    The rule replaces an earlier requirement of this arc. Any other contradiction is refused.
    """
    back = arc[1], arc[0]
    forbidden = {"forbid": [arc], "forbid both ways": [arc, back]}.get(rule, [])
    required = {"require": [arc], "reverse": [back]}.get(rule, [])
    return replace(
        constraints,
        blacklist=(*constraints.blacklist, *forbidden),
        whitelist=(*(set(constraints.whitelist) - {arc}), *required),
    )


def nodes_at_limit(network: Network, constraints: Constraints) -> list[str]:
    """Nodes with as many parents as their limit allows, though the other rules allow more."""
    space = constraints.among(network.nodes).space(network.nodes)
    return [
        node
        for node, limit, allowed in zip(network.nodes, space.limits, space.allowed, strict=True)
        if 0 < limit == len(network.parents(node)) < allowed.sum()
    ]
