"""From nodes and styled arcs, which may hold a cycle, to a drawing."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from bnengine.families import FAMILIES
from bnengine.graph.network import Arc
from bnengine.graph.view import MANY_ARCS
from bnengine.share.drawing import geometry, shapes
from bnengine.share.drawing.labels import Labeller
from bnengine.share.drawing.layout import arrange, layers
from bnengine.share.drawing.parts import (
    MANY_NODES,
    ArcStyle,
    Drawing,
    DrawnArc,
    DrawnNode,
    Layout,
    NodeStyle,
)
from bnengine.share.drawing.shapes import LOOKS, UNKNOWN_FAMILY, Look


def compose(
    nodes: Iterable[str],
    styles: Mapping[Arc, ArcStyle],
    families: Mapping[str, str],
    layout: Layout,
    legend: Mapping[str, ArcStyle],
    node_styles: Mapping[str, NodeStyle],
    scaffold: Iterable[Arc] | None = None,
) -> Drawing:
    names, arcs = sorted(nodes), sorted(styles)
    if len(arcs) > MANY_ARCS:  # So many labels would hide each other, and all else.
        styles = {arc: replace(style, label="") for arc, style in styles.items()}
    number = {name: position for position, name in enumerate(names)}
    looks = [LOOKS.get(families.get(name, ""), UNKNOWN_FAMILY) for name in names]
    lines = [shapes.wrap(name) for name in names]
    sizes = tuple(map(Look.size, looks, lines))
    links = {arc: (number[arc[0]], number[arc[1]]) for arc in arcs}
    pinned = {number[name]: place for name, place in layout.items() if name in number}
    if scaffold is None:
        roomy = len(names) <= MANY_NODES and any(style.label for style in styles.values())
        layered = layers(sizes, tuple(links.values()), roomy)
    else:
        layered = layers(sizes, tuple(sorted((number[a], number[b]) for a, b in scaffold)), False)
    boxes, routes, _ = arrange(layered, list(links.values()), pinned)

    outlines = [look.outline(*size) for look, size in zip(looks, sizes, strict=True)]
    placed = [np.add(outline, box[:2]) for outline, box in zip(outlines, boxes, strict=True)]
    paths = {
        arc: geometry.clip(routes[parent, child], placed[parent], placed[child])
        for arc, (parent, child) in links.items()
    }
    labeller = Labeller(boxes, list(paths.values()))

    def drawn_node(at: int, name: str) -> DrawnNode:
        style = node_styles.get(name, NodeStyle())
        centre = float(boxes[at, 0]), float(boxes[at, 1])
        shape = sizes[at], outlines[at], looks[at].colour
        return DrawnNode(
            name, lines[at], centre, *shape, style, labeller.badge(style.badge, boxes[at])
        )

    def drawn_arc(arc: Arc) -> DrawnArc:
        spot = labeller.label(styles[arc].label, paths[arc])
        return DrawnArc(arc, geometry.simplify(paths[arc]), spot, styles[arc])

    return Drawing(
        tuple(drawn_node(at, name) for at, name in enumerate(names)),
        # Short arcs have the fewest spots for a label, so they choose first.
        tuple(sorted(map(drawn_arc, sorted(arcs, key=lambda arc: len(paths[arc]))))),
        {FAMILIES[family].title: look for family, look in LOOKS.items() if look in looks},
        legend,
    )
