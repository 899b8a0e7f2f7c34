"""Reading the nodes and arcs of BIF, Hugin's NET and GeNIe's XDSL. The tables are passed over."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from bnengine.errors import InputError, listing
from bnengine.graph.network import Network
from bnengine.share.exchange.identifiers import restored

_STRING = r'"(?:\\.|[^"\\])*"?'
_COMMENT = r"//[^\n]*|%[^\n]*|/\*.*?(?:\*/|\Z)"
OPENING = re.compile(
    rf"(?:\s|(?>{_COMMENT}))*+(?:net\s*\{{|(?:network|class)\s[^{{}}]{{0,200}}\{{|(?:variable|node)\s+\S+\s*\{{)",
    re.DOTALL,
)
"""The start of a BIF or NET file."""

_TOKEN = re.compile(rf'{_COMMENT}|({_STRING}|[{{}}();]|[^\s{{}}()|,;="]+)', re.DOTALL)
_LABEL = re.compile(r"(?m)^(?://|%) (\w+) stands for (\S+)")
_NOT_CHANCE = {"decision", "utility", "mau", "instance"}


def read_blocks(text: str) -> Network:
    """BIF and NET both declare each variable, and list it before its parents above its table."""
    heads: list[list[str]] = [[]]
    depth = 0
    for token in filter(None, _TOKEN.findall(text)):
        # A class of Hugin's wraps the whole network.
        if token == "{" and heads[-1][:1] == ["class"]:
            heads[-1] = []
        elif token in ("{", "}"):
            depth = max(depth + (1 if token == "{" else -1), 0)
            heads += [[]] if heads[-1] else []
        elif not depth and token == ";":  # The end of one of a class's own attributes.
            heads[-1] = []
        elif not depth and token not in ("(", ")"):
            heads[-1].append(token.strip('"'))
    declared, parents = [], {}
    for keyword, *names in filter(None, heads):
        if keyword in ("probability", "potential") and names:
            parents[names[0]] = names[1:]
        elif keyword in _NOT_CHANCE:
            raise _not_chance(names[:1])
        elif keyword in ("variable", "node", "discrete", "continuous") and names:
            declared.append(names[-1])
    if depth or heads[-1] or not parents or set(declared) - parents.keys():
        raise InputError("The network ends before all its tables are given. Copy all of it.")
    return _network(declared, parents, {own: unquote(name) for own, name in _LABEL.findall(text)})


def read_xdsl(root: Element) -> Network:
    nodes = root.findall("nodes/*")
    if others := [node.get("id", "") for node in nodes if node.tag in _NOT_CHANCE]:
        raise _not_chance(others)
    if not nodes or root.find("dynamic") is not None:
        raise InputError("The XDSL has no nodes, or is a dynamic network. In GeNIe, unroll that.")
    parents = {node.get("id", ""): node.findtext("parents", "").split() for node in nodes}
    looks = root.iterfind("extensions//node")
    return _network(
        list(parents), parents, {one.get("id", ""): one.findtext("name", "") for one in looks}
    )


def _network(
    nodes: Sequence[str], parents: Mapping[str, Sequence[str]], labels: Mapping[str, str]
) -> Network:
    names = restored(labels)
    names = names if len(set(names.values())) == len(names) else {}
    arcs = [(parent, child) for child, own in parents.items() for parent in own]
    return Network(
        [names.get(node, node) for node in nodes],
        [[names.get(end, end) for end in arc] for arc in arcs],
    )


def _not_chance(names: Sequence[str]) -> InputError:
    return InputError(
        f"{listing(names)} is a decision, a utility or a sub-network, and only random variables "
        "are read. Remove it."
    )
