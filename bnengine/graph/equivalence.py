"""Networks that state the same independences, and so the directions that data leave open."""

from collections import deque
from collections.abc import Iterator

from bnengine.graph.constraints import Constraints
from bnengine.graph.network import Arc, Network


def undecided_arcs(network: Network, constraints: Constraints | None = None) -> set[Arc]:
    """The arcs that some equivalent network, allowed by the constraints, reverses.

    Every such network can be built by taking nodes away one at a time, each as the child of the
    neighbours it has left (Dor and Tarsi 1992). Taking one away never blocks another, parent limits
    included, so an arc is undecided exactly when its parent can go while its child is held back.

    A network edited by hand may break a rule; its equivalents may then break the same one.

    >>> chain = Network.from_modelstring("[A][B|A][C|B]")
    >>> sorted(undecided_arcs(chain, Constraints(no_parents=["A"])))
    []
    """
    parents = _parent_sets(network)
    limits = _limits(parents, constraints)
    neighbours = {node: set(own) for node, own in parents.items()}
    for parent, child in network.arcs:
        neighbours[parent].add(child)

    fixed = _fixed_by_rules(network, constraints)
    fixed_children: dict[str, set[str]] = {node: set() for node in parents}
    for parent, child in network.arcs:
        collides = not parents[child] - {parent} <= neighbours[parent]
        if collides or (parent, child) in fixed:
            fixed_children[parent].add(child)

    def can_go(node: str, left: set[str]) -> bool:
        around = neighbours[node] & left
        return (
            fixed_children[node].isdisjoint(around)
            and len(around) <= limits[node]
            and all(around - {new} <= neighbours[new] for new in around - parents[node])
        )

    undecided: set[Arc] = set()
    lineage: dict[str, set[str]] = {}
    for held in network.order():
        lineage[held] = {held}.union(*(lineage[parent] for parent in parents[held]))
        if all(held in fixed_children[parent] for parent in parents[held]):
            continue
        # All but the ancestors can go at once, in the network's own order.
        left, waiting = set(lineage[held]), set(lineage[held])
        while waiting:
            node = waiting.pop()
            if node != held and can_go(node, left):
                left.remove(node)
                waiting |= neighbours[node] & left
        undecided |= {(parent, held) for parent in parents[held] - left}
    return undecided


def equivalent_networks(
    network: Network, constraints: Constraints | None = None
) -> Iterator[tuple[Arc, ...]]:
    """Each allowed member of the equivalence class, as the arcs of `network` that it reverses.

    The nearest come first, beginning with the network itself. There can be very many. All are
    reached by reversing, in turn, arcs whose ends share their other parents (Chickering 1995).
    """
    start = _parent_sets(network)
    limits = _limits(start, constraints)
    open_arcs = sorted(undecided_arcs(network, constraints))
    seen: set[frozenset[Arc]] = {frozenset()}
    queue = deque([(frozenset[Arc](), start)])
    while queue:
        turned, parents = queue.popleft()
        yield tuple(sorted(turned))
        for parent, child in open_arcs:
            covered = parents[child] == parents[parent] | {parent}
            if not covered or len(parents[child]) > limits[parent]:
                continue
            further = turned | {(parent, child)}
            if further not in seen:
                seen.add(further)
                change = {parent: parents[parent] | {child}, child: parents[parent]}
                queue.append((further, parents | change))


def markov_blanket(network: Network, node: str) -> dict[str, str]:
    """The nodes that, once known, leave the rest nothing to say about `node`, each with its role.

    >>> markov_blanket(Network.from_modelstring("[A][B][C|A:B][D|C]"), "A")
    {'B': 'other parent of a child', 'C': 'child'}
    """
    children = network.children(node)
    others = (parent for parent, child in network.arcs if child in children and parent != node)
    return (
        dict.fromkeys(others, "other parent of a child")
        | dict.fromkeys(children, "child")
        | dict.fromkeys(network.parents(node), "parent")
    )


def _parent_sets(network: Network) -> dict[str, set[str]]:
    parents: dict[str, set[str]] = {node: set() for node in network.nodes}
    for parent, child in network.arcs:
        parents[child].add(parent)
    return parents


def _limits(parents: dict[str, set[str]], constraints: Constraints | None) -> dict[str, int]:
    given = {node: constraints.limit(node) if constraints else None for node in parents}
    return {
        node: len(parents) if limit is None else max(limit, len(parents[node]))
        for node, limit in given.items()
    }


def _fixed_by_rules(network: Network, constraints: Constraints | None) -> set[Arc]:
    if constraints is None:
        return set()
    turned_down = {arc for arc in network.arcs if constraints.objection(arc[::-1])}
    return turned_down | set(constraints.whitelist)
