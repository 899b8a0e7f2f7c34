"""Writing a network in the formats of other programs."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple, cast
from xml.etree import ElementTree

from bnengine.errors import require_choice, require_type
from bnengine.graph.network import Network
from bnengine.share.exchange.dagitty import quoted
from bnengine.share.exchange.spreadsheet import guard

if TYPE_CHECKING:
    from bnengine.data.dataset import Dataset
    from bnengine.inference.fit import FittedNetwork
    from bnengine.inference.prediction.queries import Predictor

TABLE_FORMATS = {"bif": "BIF (pgmpy, pyAgrum, bnlearn)", "net": "Hugin NET", "xdsl": "GeNIe XDSL"}
"""Their titles. Each one's name is its suffix."""
MATRIX_CORNERS = {"parents": "parent \\ child", "children": "child \\ parent"}
"""What a matrix's rows are, and the first cell that says so."""


class Format(NamedTuple):
    title: str
    suffix: str
    write: Callable[[Network], str]


def write_network(network: "Network | FittedNetwork | Predictor", format: str) -> str:
    """The network as text.

    Args:
        network: a Network or, for the formats with probability tables, the result of
            `fit_network` on categorical variables. Its tables are written exactly, unmasked.
        format: "dagitty", "modelstring", "arcs", "matrix", "abn", "graphml" or "dot"; or, with
            tables, "bif", "net" or "xdsl".

    Raises:
        InputError: there is no such format, or it needs tables that the network lacks.
    """
    require_choice("network format", format, [*FORMATS, *TABLE_FORMATS])
    if format in TABLE_FORMATS:
        from bnengine.share.exchange.write_tables import write_tables  # Slow to import.

        return write_tables(network, format)
    graph = getattr(network, "network", network)
    require_type(graph, Network, "a Network, such as a result's .network")
    return FORMATS[format].write(cast(Network, graph))


def has_tables(data: "Dataset") -> bool:
    """Whether each variable of a network for these data has a probability for each level."""
    categorical = all(column.levels for column in data.columns.values())
    return categorical and not (data.case_control or data.follow_up)


def _dagitty(network: Network) -> str:
    """The only format that can say which nodes are unmeasured or selected."""
    marks = {"latent": network.unmeasured, "selected": network.selected}
    own = {name: [mark for mark in marks if name in marks[mark]] for name in network.whole().nodes}
    return _statements(
        "dag", network.whole(), {name: f" [{','.join(one)}]" for name, one in own.items() if one}
    )


def _statements(opening: str, network: Network, marks: Mapping[str, str]) -> str:
    nodes = (quoted(name) + marks.get(name, "") for name in network.nodes)
    lines = [*nodes, *(" -> ".join(map(quoted, arc)) for arc in network.arcs)]
    return opening + " {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _csv(rows: Iterable[Iterable[str | int]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows(map(guard, row) for row in rows)
    return text.getvalue()


def _arc_list(network: Network) -> str:
    joined = {name for arc in network.arcs for name in arc}
    lone = [(name, "") for name in network.nodes if name not in joined]
    return _csv([("parent", "child"), *network.arcs, *lone])


def _matrix(network: Network, rows: str) -> str:
    arcs = {arc if rows == "parents" else arc[::-1] for arc in network.arcs}
    body: list[list[str | int]] = [
        [row, *(int((row, column) in arcs) for column in network.nodes)] for row in network.nodes
    ]
    return _csv([[MATRIX_CORNERS[rows], *network.nodes], *body])


def _graphml(network: Network) -> str:
    root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    graph = ElementTree.SubElement(root, "graph", edgedefault="directed")
    for name in network.nodes:
        ElementTree.SubElement(graph, "node", id=name)
    for parent, child in network.arcs:
        ElementTree.SubElement(graph, "edge", source=parent, target=child)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


FORMATS = {
    "dagitty": Format("dagitty text", ".dagitty", _dagitty),
    "modelstring": Format("bnlearn model string", ".txt", lambda network: network.modelstring),
    "arcs": Format("Arc list", ".arcs.csv", _arc_list),
    "matrix": Format(
        "Matrix, rows are parents (bnlearn)", ".matrix.csv", lambda net: _matrix(net, "parents")
    ),
    "abn": Format(
        "Matrix, rows are children (abn)", ".abn.csv", lambda net: _matrix(net, "children")
    ),
    "graphml": Format("GraphML", ".graphml", _graphml),
    "dot": Format("Graphviz DOT", ".dot", lambda network: _statements("digraph", network, {})),
}
