"""Giving a result the unmeasured and selection variables of the user's diagram."""

from dataclasses import replace

from bnengine.errors import listing
from bnengine.graph.diagram import Diagram
from bnengine.graph.network import arrows
from bnengine.search.result import Result


def with_marks(result: Result, diagram: Diagram) -> Result:
    """A network that has such variables of its own keeps them. The notes name them."""
    network, notes = result.network, []
    if diagram.marked and not (network.unmeasured or network.selected):
        network, cyclic = diagram.around(network)
        notes += [
            f"The drawn arc {arrows(arc)} would close a cycle in this network, and is left out."
            for arc in cyclic
        ]
    if network.unmeasured:
        notes.append(f"Adjustment sets allow for the unmeasured {listing(network.unmeasured)}.")
    if network.selected:
        notes.append(f"Adjustment sets allow for selection on {listing(network.selected)}.")
    return replace(result, network=network, notes=(*result.notes, *notes)) if notes else result
