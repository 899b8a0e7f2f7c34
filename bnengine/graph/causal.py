"""What a network, read as causal, says about the effect of an exposure on an outcome."""

from collections.abc import Collection, Iterator
from itertools import combinations, islice
from typing import TypeAlias

import networkx as nx

from bnengine.errors import InputError, listing
from bnengine.graph.network import Arc, Network

_Directed: TypeAlias = "nx.DiGraph[str]"
_Undirected: TypeAlias = "nx.Graph[str]"

MAX_SETS = 50


def causal_arcs(network: Network, exposure: str, outcome: str) -> set[Arc]:
    """The arcs on directed paths from the exposure to the outcome."""
    graph = _graph(network, exposure, outcome)
    return set(graph.subgraph(_on_causal_paths(graph, exposure, outcome)).edges) & set(network.arcs)


def back_door_arcs(network: Network, exposure: str, outcome: str) -> set[Arc]:
    """The arcs on open back-door paths: those that enter the exposure and have no collider.

    Such a path descends both ways from a common cause. Paths can be too many to list, but the
    common causes are the nodes that no one other node cuts off from both ends, and every way
    down from one to either end is part of a back-door path.
    """
    graph = _graph(network, exposure, outcome)
    graph.remove_edges_from(list(graph.out_edges(exposure)))
    both = ""  # No node has an empty name.
    upwards = graph.reverse()
    upwards.add_edges_from([(both, exposure), (both, outcome)])
    bottleneck = nx.immediate_dominators(upwards, both)
    causes = {node for node in graph if bottleneck.get(node) == both} - {exposure}
    if not nx.has_path(graph, outcome, exposure):
        causes.discard(outcome)
    below = causes.union(*(nx.descendants(graph, cause) for cause in causes))
    return set(graph.subgraph(below & set(bottleneck)).edges) & set(network.arcs)


def adjustment_sets(
    network: Network, exposure: str, outcome: str, unavailable: Collection[str] = ()
) -> list[tuple[str, ...]]:
    """Up to MAX_SETS minimal sets that close every back-door path, the smallest first.

    `[()]` says that no adjustment is needed, and `[]` that none is valid. No set has an
    unmeasured node, and each also closes the paths that selection into the study has opened.

    Args:
        network: read as causal.
        exposure, outcome: two of its nodes.
        unavailable: further nodes that cannot be adjusted for.

    Returns:
        Tuples of names.

    Raises:
        InputError: a name is no node, or exposure and outcome are the same.

    >>> confounded = Network.from_modelstring("[C][X|C][Y|C:X]")
    >>> adjustment_sets(confounded, "X", "Y"), adjustment_sets(confounded, "X", "Y", ["C"])
    ([('C',)], [])
    """
    graph = _graph(network, exposure, outcome, *unavailable)
    selected = set(network.selected) - {exposure}
    causal = _on_causal_paths(graph, exposure, outcome) - {exposure}
    # Conditioning on a mediator, the outcome or an effect of either biases the total effect.
    forbidden = causal.union(*(nx.descendants(graph, node) for node in causal))
    if selected & forbidden or outcome in selected:
        return []
    ends = {exposure, outcome}
    graph.remove_edges_from([(exposure, node) for node in causal])
    ancestors = (ends | selected).union(*(nx.ancestors(graph, end) for end in ends | selected))
    barred = forbidden.union(unavailable, network.unmeasured) & ancestors - ends - selected
    # Among ancestors, d-separation is plain separation in the moral graph.
    moral = nx.moral_graph(graph.subgraph(ancestors))
    moral.remove_nodes_from(selected)
    for node in barred:
        moral.add_edges_from(combinations(list(moral[node]), 2))
        moral.remove_node(node)
    found = islice(_minimal_separators(moral, exposure, outcome), MAX_SETS)
    return sorted((tuple(sorted(nodes)) for nodes in found), key=lambda nodes: (len(nodes), nodes))


def decisive_arcs(network: Network, exposure: str, outcome: str) -> set[Arc]:
    """The arcs whose direction bears on the effect.

    They are those on causal and back-door paths, and those that join the exposure to any other
    route to the outcome: turned round, such an arc can make a confounder of a common effect.
    """
    others = _graph(network, exposure, outcome).to_undirected()
    others.remove_node(exposure)
    linked = nx.node_connected_component(others, outcome)
    return (
        causal_arcs(network, exposure, outcome)
        | back_door_arcs(network, exposure, outcome)
        | {arc for arc in network.arcs if exposure in arc and linked.intersection(arc)}
    )


def ancestors(network: Network, node: str) -> set[str]:
    return nx.ancestors(as_networkx(network), node)


def descendants(network: Network, node: str) -> set[str]:
    return nx.descendants(as_networkx(network), node)


def _on_causal_paths(graph: _Directed, exposure: str, outcome: str) -> set[str]:
    after = nx.descendants(graph, exposure) | {exposure}
    return after & (nx.ancestors(graph, outcome) | {outcome})


def _minimal_separators(graph: _Undirected, source: str, target: str) -> Iterator[set[str]]:
    """Each minimal separator once, with no dead ends, by growing the source's side of it."""
    if graph.has_edge(source, target):
        return
    pending: list[tuple[set[str], set[str]]] = [({source}, set(graph[target]))]
    while pending:
        side, kept_out = pending.pop()
        rest = graph.subgraph(set(graph) - side - nx.node_boundary(graph, side))
        separator = nx.node_boundary(graph, nx.node_connected_component(rest, target))
        side = nx.node_connected_component(graph.subgraph(set(graph) - separator), source)
        if side & kept_out:
            continue
        yield separator
        for node in sorted(separator - kept_out):
            pending.append((side | {node}, kept_out))
            kept_out = kept_out | {node}


def _graph(network: Network, exposure: str, outcome: str, *others: str) -> _Directed:
    if unknown := [name for name in (exposure, outcome, *others) if name not in network.nodes]:
        raise InputError(f"The network has no {listing(unknown)}: it has {listing(network.nodes)}.")
    if exposure == outcome:
        raise InputError(f'"{exposure}" is both the exposure and the outcome. Choose two nodes.')
    return as_networkx(network.whole())


def as_networkx(network: Network) -> _Directed:
    graph: _Directed = nx.DiGraph(network.arcs)
    graph.add_nodes_from(network.nodes)
    return graph
