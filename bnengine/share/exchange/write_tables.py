"""Writing a categorical network with its probability tables: BIF, Hugin's NET and GeNIe's XDSL."""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple
from urllib.parse import quote
from xml.etree import ElementTree

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.column import Column
from bnengine.errors import InputError, listing
from bnengine.inference.fit import FittedNetwork
from bnengine.inference.prediction.encoding import Rows
from bnengine.inference.prediction.queries import Predictor
from bnengine.inference.prediction.rows import predict_rows
from bnengine.models.tables.fitted import MOST_CELLS
from bnengine.share.exchange.identifiers import identifiers

_SPACING = 170, 100


class _Node(NamedTuple):
    """`table` has a row for each configuration of the `parents`, the last changing fastest."""

    name: str
    identifier: str
    levels: tuple[str, ...]
    parents: list["_Node"]
    table: Floats
    place: tuple[int, int]


def write_tables(network: object, format: str) -> str:
    if not isinstance(network, FittedNetwork | Predictor):
        raise InputError(
            f'The format "{format}" holds probabilities, so give the result of `fit_network`.'
        )
    predictor = network.predictor() if isinstance(network, FittedNetwork) else network
    if reason := refusal(predictor):
        raise InputError(reason)
    lines = {"bif": _bif, "net": _net, "xdsl": _xdsl}[format](_nodes(predictor))
    return "".join(f"{line}\n" for line in lines)


def refusal(predictor: Predictor) -> str | None:
    """Why the network has no probability tables, if it has none."""
    locals = predictor.locals
    if others := [name for name, one in locals.items() if one.labels != one.model.levels]:
        return (
            "These formats hold a probability for each level of each variable, and there is none "
            f"for {listing(others)}. Cut numbers into groups, and leave out a time to event or a "
            "case-control design; or write the arcs alone, as dagitty text."
        )
    for name, local in locals.items():
        if math.prod(len(locals[one].labels) for one in (name, *local.model.parents)) > MOST_CELLS:
            return f'The table of "{name}" has over {MOST_CELLS:,} cells. Remove an arc into it.'
    return None


def _nodes(predictor: Predictor) -> list[_Node]:
    locals = predictor.locals
    nodes: dict[str, _Node] = {}
    for (name, local), own in zip(locals.items(), identifiers(list(locals), "v"), strict=True):
        parents = [nodes[parent] for parent in local.model.parents]
        sizes = [len(parent.levels) for parent in parents]
        grid = np.indices(sizes).reshape(len(sizes), math.prod(sizes))
        columns = {
            parent.name: Column(
                locals[parent.name].model.family, codes.astype(float), parent.levels
            )
            for parent, codes in zip(parents, grid, strict=True)
        }
        table = predict_rows(locals, Rows(grid.shape[1], columns, {}), name)
        y = max((parent.place[1] for parent in parents), default=0) + _SPACING[1]
        x = _SPACING[0] * (1 + sum(node.place[1] == y for node in nodes.values()))
        nodes[name] = _Node(name, own, local.labels, parents, table, (x, y))
    return list(nodes.values())


def _bif(nodes: Sequence[_Node]) -> Iterator[str]:
    states = {node.name: identifiers(node.levels, "s", numbers=True) for node in nodes}
    yield "network bnengine {\n}"
    for node in nodes:
        if node.name != node.identifier:  # Other readers take no label, and trip on most signs.
            yield f"// {node.identifier} stands for {quote(node.name, safe='')}"
        own = ", ".join(states[node.name])
        yield f"variable {node.identifier} {{"
        yield f"  type discrete [ {len(node.levels)} ] {{ {own} }};\n}}"
    for node in nodes:
        given = ", ".join(parent.identifier for parent in node.parents)
        yield f"probability ( {node.identifier}{given and ' | '}{given} ) {{"
        configurations = product(*(states[parent.name] for parent in node.parents))
        for levels, row in zip(configurations, node.table, strict=True):
            start = f"({', '.join(levels)})" if levels else "table"
            yield f"  {start} {_numbers(row, ', ')};"
        yield "}"


def _net(nodes: Sequence[_Node]) -> Iterator[str]:
    def nested(table: Floats) -> str:
        return f"({_numbers(table, ' ') if table.ndim == 1 else ' '.join(map(nested, table))})"

    yield "net\n{\n}"
    bottom = max(node.place[1] for node in nodes)
    for node in nodes:
        states = " ".join(f'"{one}"' for one in identifiers(node.levels, "s", numbers=True))
        if node.name != node.identifier:
            yield f"% {node.identifier} stands for {quote(node.name, safe='')}"
        yield f"node {node.identifier}\n{{\n  states = ({states});"
        yield f"  position = ({node.place[0]} {bottom - node.place[1]});\n}}"
    for node in nodes:
        given = " ".join(parent.identifier for parent in node.parents)
        table = node.table.reshape(*(len(parent.levels) for parent in node.parents), -1)
        yield f"potential ({node.identifier}{given and ' | '}{given})"
        yield f"{{\n  data = {nested(table)};\n}}"


def _xdsl(nodes: Sequence[_Node]) -> Iterator[str]:
    add = ElementTree.SubElement
    root = ElementTree.Element("smile", version="1.0", id="bnengine")
    tables = add(root, "nodes")
    looks = add(add(root, "extensions"), "genie", version="1.0", app="bnengine", name="bnengine")
    for node in nodes:
        table = add(tables, "cpt", id=node.identifier)
        for state in identifiers(node.levels, "s"):
            add(table, "state", id=state)
        if node.parents:
            add(table, "parents").text = " ".join(parent.identifier for parent in node.parents)
        add(table, "probabilities").text = _numbers(node.table.ravel(), " ")
        look, (x, y) = add(looks, "node", id=node.identifier), node.place
        add(look, "name").text = node.name if node.name.isprintable() else node.identifier
        add(look, "interior", color="e5f6f7")
        add(look, "outline", color="000080")
        add(look, "font", color="000000", name="Arial", size="8")
        add(look, "position").text = f"{x} {y} {x + 120} {y + 40}"
    ElementTree.indent(root)
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield ElementTree.tostring(root, "unicode")


def _numbers(values: Floats, between: str) -> str:
    """With no exponents, which not every reader takes."""
    return between.join(np.format_float_positional(one, 12, trim="0") for one in values)
