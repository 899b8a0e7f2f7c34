"""Reading a network in the format of another program."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from xml.etree import ElementTree

from bnengine.data.files.decoding import as_utf8
from bnengine.errors import InputError, listing, require_choice
from bnengine.graph.diagram import Diagram
from bnengine.graph.network import Network, as_arcs
from bnengine.share.exchange import read_tables
from bnengine.share.exchange.dagitty import OPENING, read_dagitty
from bnengine.share.exchange.spreadsheet import read_cells
from bnengine.share.exchange.write import MATRIX_CORNERS

MOST_CHARACTERS = 5_000_000

_ARC_HEADINGS = [("parent", "child"), ("from", "to"), ("source", "target")]
_ENTRIES = {"0": False, "0.0": False, "false": False, "1": True, "1.0": True, "true": True}
_ARROW = re.compile("-{1,2}>|→")
_OTHER_EDGE = re.compile(r"<-|←|↔|\s(--+|o-[o>])\s|[{}]")


class AmbiguousMatrixError(InputError):
    """The matrix does not say which axis is the parent."""


def read_network(
    content: str | bytes,
    name: str = "",
    nodes: Sequence[str] | None = None,
    matrix_rows: str | None = None,
) -> Network:
    """Read any format but DOT, recognised from its content.

    Of BIF, NET and XDSL it takes the nodes and arcs, and not the probabilities.

    Args:
        content: the text, or the bytes of a file.
        name: the file's, for messages.
        nodes: if given, the network has exactly these. Other names are refused, unless they are
            marked as unmeasured or as selection.
        matrix_rows: "parents" (bnlearn) or "children" (abn), for a matrix that does not say.

    Raises:
        InputError: no network is recognised, or it has an edge without a direction, or a cycle.

    >>> read_network("smoking -> cancer").arcs
    (('smoking', 'cancer'),)
    """
    if matrix_rows is not None:
        require_choice("meaning of a matrix's rows", matrix_rows, MATRIX_CORNERS)
    try:
        if len(content) > MOST_CHARACTERS:
            raise InputError("It is over 5 MB, which is too large to be a network.")
        network = _parse(content if isinstance(content, str) else decode(content), matrix_rows)
        return network if nodes is None else _matched(network, nodes)
    except InputError as error:
        raise type(error)(f'In "{name}": {error}' if name else str(error)) from None


def decode(content: bytes) -> str:
    try:
        return as_utf8(content, None)[0].decode()
    except InputError:
        raise InputError("This is not a text file. Save it as CSV or as text, in UTF-8.") from None


def _parse(text: str, matrix_rows: str | None) -> Network:
    text = text.removeprefix("\ufeff")
    bare = text.strip()
    if not bare:
        raise InputError("There is no network: the text is empty.")
    if re.match(r"<(\?xml|graphml|smile|!)", bare):
        root = _parse_xml(bare)
        return read_tables.read_xdsl(root) if root.tag == "smile" else _read_graphml(root)
    if read_tables.OPENING.match(bare):
        return read_tables.read_blocks(bare)
    if OPENING.match(bare):
        return read_dagitty(bare)
    if re.match(r"(strict\s+)?(di)?graph\b[^,;\n]*\{", bare):
        raise InputError("DOT files are written but not read. Use GraphML or dagitty text.")
    if re.match(r"Graph Nodes:", bare):
        return _read_tetrad(bare)
    if found := re.fullmatch(r'(?:\[1\] )?"(\[[^"]*\])"|(\[.*\])', bare, re.DOTALL):
        return Network.from_modelstring(found[1] or found[2])
    if _ARROW.search(bare) and not bare.startswith('"'):
        return _read_arrows(bare)
    return _read_table(read_cells(text), matrix_rows)


def _read_arrows(text: str) -> Network:
    lines = re.split(r"[\r\n;]", text)
    if odd := [line for line in lines if _OTHER_EDGE.search(re.sub(r'"[^"]*"', "", line))]:
        raise InputError(
            f'"{odd[0].strip()[:60]}" cannot be read. Write each arc as A -> B, or give dagitty '
            "text that begins with dag {."
        )
    return _from_paths([name.strip().strip('"') for name in _ARROW.split(line)] for line in lines)


def _read_tetrad(text: str) -> Network:
    """Its nodes on one line, the unmeasured ones in brackets, and then numbered edges."""
    listed = text.removeprefix("Graph Nodes:").partition("Graph Edges:")[0]
    names = [name.strip() for name in re.split(r"[;,]", listed) if name.strip()]
    latent = {name: name[1:-1] for name in names if name[0] == "(" and name[-1] == ")"}
    arcs = []
    for first, edge, second in re.findall(r"(?m)^\d+\. (.+?) ([<o-]-[>o-]) (\S+)", text):
        if edge not in ("-->", "<--"):
            raise InputError(
                f'The edge {edge} between "{first}" and "{second}" has no single direction. In '
                "Tetrad, save a DAG of the class, or give the edge a direction with -->."
            )
        arcs.append((first, second) if edge == "-->" else (second, first))
    return Network([latent.get(name, name) for name in names], arcs, latent.values())


def _from_paths(paths: Iterable[list[str]]) -> Network:
    """A path of one name is a lone node."""
    named = [[name for name in path if name] for path in paths]
    arcs = [arc for path in named for arc in pairwise(path)]
    if not any(named):
        raise InputError("There is no network: no node is named.")
    return Network(dict.fromkeys(name for path in named for name in path), arcs)


def _read_table(rows: list[list[str]], matrix_rows: str | None) -> Network:
    if not rows:
        raise InputError("There is no network: the table is empty.")
    header, *body = rows
    if body and all(len(row) == len(header) + 1 for row in body):
        header = ["", *header]  # R writes no heading over row names.
    entries = {cell.strip().lower() for row in body for cell in row}
    if entries <= _ENTRIES.keys() and len(body) == len(header) > 1:  # A matrix without row names.
        body = [[name, *row] for name, row in zip(header, body, strict=True)]
        return _read_matrix(["", *header], body, matrix_rows)
    headings = [cell.strip().lower() for cell in header]
    entry = next((cell.strip().lower() for row in body for cell in row[1:]), None)
    named_twice = {row[0] for row in body} & set(header[1:])
    if named_twice and entry in _ENTRIES and tuple(headings) not in _ARC_HEADINGS:
        return _read_matrix(header, body, matrix_rows)
    for pair in _ARC_HEADINGS:
        if set(pair) <= set(headings):
            first, second = map(headings.index, pair)
            return _from_paths(row[first : first + 1] + row[second : second + 1] for row in body)
    if len(header) == 2 and all(len(row) <= 2 for row in body):
        return _from_paths(rows)
    raise InputError(
        "No network was recognised. Give dagitty text, a model string such as [A][B|A], lines such "
        "as A -> B, a table with the columns parent and child, a 0/1 matrix with names on its rows "
        "and columns, GraphML, BIF, NET or XDSL."
    )


def _read_matrix(header: list[str], body: list[list[str]], matrix_rows: str | None) -> Network:
    corner, *names = header
    if odd := set(names) ^ {row[0] for row in body}:
        raise InputError(f"The matrix has {listing(sorted(odd))} on one axis only.")
    if len(body) != len(set(names)):
        raise InputError("The matrix has two rows of the same name.")
    pairs = []
    for label, *cells in body:
        entries = [_ENTRIES.get(cell.strip().lower()) for cell in cells]
        if len(cells) != len(names) or None in entries:
            raise InputError(f'The matrix\'s row "{label}" needs a 0 or a 1 in every column.')
        pairs += [(label, name) for name, entry in zip(names, entries, strict=True) if entry]
    stated = {text: meaning for meaning, text in MATRIX_CORNERS.items()}.get(corner, matrix_rows)
    if pairs and stated is None:
        raise AmbiguousMatrixError(
            "The matrix does not say whether its rows are parents, as in bnlearn, or children, as "
            f"in abn. Say which, or name its rows under {' or '.join(MATRIX_CORNERS.values())}."
        )
    return Network(names, pairs if stated == "parents" else [pair[::-1] for pair in pairs])


def _parse_xml(text: str) -> ElementTree.Element:
    if "<!ENTITY" in text:
        raise InputError("XML that declares entities is not read.")
    try:
        return ElementTree.fromstring(text)
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"The XML is damaged: {error}.") from None


def _read_graphml(root: ElementTree.Element) -> Network:
    graph = root.find("{*}graph")
    if graph is None:
        raise InputError("The XML holds no GraphML graph, and is not XDSL.")
    # igraph, Gephi and yEd number their nodes and keep the names beside them.
    keys = {k.get("id") for k in root.findall("{*}key") if k.get("attr.name") in ("name", "label")}
    names = {}
    for node in graph.findall("{*}node"):
        labels = [data for data in node.findall("{*}data") if data.get("key") in keys]
        labels += node.findall(".//{*}NodeLabel")
        names[node.get("id", "")] = (labels and labels[0].text) or node.get("id", "")
    usual = "false" if graph.get("edgedefault") == "undirected" else "true"
    edges = graph.findall("{*}edge")
    if any(edge.get("directed", usual) == "false" for edge in edges):
        raise InputError("The GraphML has edges without a direction. Save it as a directed graph.")
    ends = [(edge.get("source", ""), edge.get("target", "")) for edge in edges]
    return Network(names.values(), [[names.get(end, end) for end in pair] for pair in ends])


def _matched(network: Network, nodes: Sequence[str]) -> Network:
    known = set(nodes)
    own = {name: name if name in known else name.strip() for name in network.nodes}
    unmeasured, selected = (
        {own[name] for name in names} for names in (network.unmeasured, network.selected)
    )
    if unknown := [name for name in own.values() if name not in known | unmeasured | selected]:
        raise InputError(
            f"The network has {listing(unknown, 30)}, but the nodes are {listing(nodes)}. "
            "Names must match exactly. In dagitty text, mark what was not measured as [latent]."
        )
    arcs = as_arcs((own[parent], own[child]) for parent, child in network.arcs)
    return Diagram(arcs, tuple(unmeasured), tuple(selected)).over(nodes)
