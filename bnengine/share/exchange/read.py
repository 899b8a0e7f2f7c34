"""Reading a network in the format of another program."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from xml.etree import ElementTree

from bnengine.errors import InputError, listing, require_choice
from bnengine.graph.network import Network
from bnengine.share.exchange.dagitty import OPENING, read_dagitty
from bnengine.share.exchange.spreadsheet import read_cells
from bnengine.share.exchange.write import MATRIX_CORNERS

MOST_CHARACTERS = 5_000_000

_ARC_HEADINGS = [("parent", "child"), ("from", "to"), ("source", "target")]
_ENTRIES = {"0": False, "0.0": False, "false": False, "1": True, "1.0": True, "true": True}
_ARROW = re.compile("->|→")


class AmbiguousMatrixError(InputError):
    """The matrix does not say which axis is the parent."""


def read_network(
    content: str | bytes,
    name: str = "",
    nodes: Sequence[str] | None = None,
    matrix_rows: str | None = None,
) -> Network:
    """Read any format but DOT, recognised from its content; `name` is the file's, for messages.

    Given `nodes`, the network has exactly those, and other names are refused. `matrix_rows` is
    "parents" (bnlearn) or "children" (abn), for a matrix whose first cell does not say.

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
    import chardet

    encoding = chardet.detect(content)["encoding"]
    if encoding is None:
        raise InputError("This is not a text file. Save it as CSV or as plain text.")
    return content.decode(encoding, errors="replace")


def _parse(text: str, matrix_rows: str | None) -> Network:
    text = text.removeprefix("\ufeff")
    bare = text.strip()
    if not bare:
        raise InputError("There is no network: the text is empty.")
    if re.match(r"<(\?xml|graphml|!)", bare):
        return _read_graphml(bare)
    if OPENING.match(bare):
        return read_dagitty(bare)
    if re.match(r"(strict\s+)?(di)?graph\b[^,;\n]*\{", bare):
        raise InputError("DOT files are written but not read. Use GraphML or dagitty text.")
    if found := re.fullmatch(r'(?:\[1\] )?"(\[[^"]*\])"|(\[.*\])', bare, re.DOTALL):
        return Network.from_modelstring(found[1] or found[2])
    if _ARROW.search(bare) and not bare.startswith('"'):
        return _from_paths(
            [name.strip().strip('"') for name in _ARROW.split(line)]
            for line in re.split(r"[\r\n;]", bare)
        )
    return _read_table(read_cells(text), matrix_rows)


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
        "and columns, or GraphML."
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
            f"in abn. Put {' or '.join(MATRIX_CORNERS.values())} in its first cell."
        )
    return Network(names, pairs if stated == "parents" else [pair[::-1] for pair in pairs])


def _read_graphml(text: str) -> Network:
    if "<!ENTITY" in text:
        raise InputError("GraphML that declares entities is not read.")
    try:
        root = ElementTree.fromstring(text)
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"The GraphML is damaged: {error}.") from None
    graph = root.find("{*}graph")
    if graph is None:
        raise InputError("The XML holds no GraphML graph.")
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
    if unknown := [name for name in own.values() if name not in known]:
        raise InputError(
            f"The network has {listing(unknown, 30)}, but the nodes are {listing(nodes)}. "
            "Names must match exactly."
        )
    return Network(nodes, [(own[parent], own[child]) for parent, child in network.arcs])
