"""One acyclic network from the support of single arcs."""

from typing import NamedTuple

import networkx as nx
import pandas as pd

from bnengine.errors import InputError
from bnengine.graph.network import Arc, Network
from bnengine.inference.stability.support import ArcSupport

# Directions closer than this are a draw. Settling each by chance would invent colliders.
CLOSE = 0.1


class Consensus(NamedTuple):
    """`dropped` arcs had enough support, but each was the weakest of a cycle."""

    network: Network
    dropped: tuple[Arc, ...]


def consensus(support: ArcSupport, threshold: float = 0.5, by_direction: bool = False) -> Consensus:
    """The pairs that are joined with at least this support, in either direction unless told.

    An arc points the way with more support or, in a draw, as it does in the learned network.

    Args:
        support: of `bootstrap` or `arc_probabilities`.
        threshold: the least support, from 0 to 1.
        by_direction: count only the support for the direction drawn.

    Returns:
        The network, and the arcs that were dropped to break cycles.

    Raises:
        InputError: if the threshold is not a share.
    """
    if not 0 <= threshold <= 1:
        raise InputError(f"The threshold is a share from 0 to 1, not {threshold!r}.")
    # Sums of probabilities may miss 1, or each other, in the last digits.
    table = support.arc_table.round(9)
    measure = "support" if by_direction else "either_direction"
    table = table[(table[measure] >= threshold) & (table["support"] > 0)]
    learned = set(support.learned)
    ways: dict[frozenset[str], tuple[float, Arc]] = {}
    strength: dict[Arc, tuple[float, float]] = {}
    for parent, child, own, measured in sorted(
        zip(table["parent"], table["child"], table["support"], table[measure], strict=True)
    ):
        arc, pair = (parent, child), frozenset((parent, child))
        strength[arc] = measured, own
        claim = own + CLOSE * (arc in learned)
        if pair not in ways or claim > ways[pair][0]:
            ways[pair] = claim, arc

    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(support.nodes)
    dropped = []
    for arc in sorted((arc for _, arc in ways.values()), key=strength.__getitem__, reverse=True):
        if nx.has_path(graph, arc[1], arc[0]):
            dropped.append(arc)
        else:
            graph.add_edge(*arc)
    return Consensus(Network(support.nodes, graph.edges), tuple(dropped))


def consensus_table(support: ArcSupport, agreed: Consensus) -> pd.DataFrame:
    """A row for each pair with any support, pointing as in the consensus, with its fate."""
    fate = dict.fromkeys(agreed.network.arcs, "kept")
    fate |= dict.fromkeys(agreed.dropped, "dropped: closes a cycle")
    table = support.arc_table.query("either_direction > 0")
    arcs = list(zip(table["parent"], table["child"], strict=True))
    learned = dict.fromkeys((arc[::-1] for arc in support.learned), "reversed")
    learned |= dict.fromkeys(support.learned, "yes")
    table = table.assign(
        reverse=(table["either_direction"] - table["support"]).clip(lower=0),
        learned=[learned.get(arc, "no") for arc in arcs],
        consensus=[fate.get(arc, "below the threshold") for arc in arcs],
        pair=[repr(sorted(arc)) for arc in arcs],
        chosen=[arc in fate for arc in arcs],
    )
    table = table.sort_values(["chosen", "support"], ascending=False, kind="stable")
    table = table.drop_duplicates("pair")
    table = table.sort_values("either_direction", ascending=False, kind="stable")
    columns = ["parent", "child", "either_direction", "support", "reverse", "learned", "consensus"]
    return table[columns].reset_index(drop=True)
