"""A picture of a network as plain data, for the app, the offline page and the figures."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bnengine.families import FAMILIES
from bnengine.graph.compare import compare
from bnengine.graph.network import Arc, Network
from bnengine.search.result import Result
from bnengine.share.drawing import geometry, shapes
from bnengine.share.drawing.labels import Labeller, label_size
from bnengine.share.drawing.layout import arrange, layers
from bnengine.share.drawing.shapes import LOOKS, UNKNOWN_FAMILY, Look, Point

Layout = Mapping[str, Point]

# Arc colours that can be told apart with colour blindness, on light and on dark backgrounds.
BLUE, ORANGE, GREEN, PURPLE, GREY = "#2b83d6", "#dd6410", "#009e73", "#c56ba0", "#9aa0a8"

THINNEST, THICKEST = 1.1, 4.0

MANY_NODES = 25
"""With more, a picture needs all the room that it can get to keep its names legible."""


@dataclass(frozen=True)
class ArcStyle:
    """`colour` is "#rrggbb", or None for the theme's own. `marked` puts a dot on the arc's tail."""

    label: str = ""
    colour: str | None = None
    width: float = 1.8
    dashed: bool = False
    dotted: bool = False
    marked: bool = False
    arrow: bool = True
    faded: bool = False
    tooltip: str = ""

    @property
    def head(self) -> float:
        """The length of the arrowhead."""
        return 7 + 1.5 * self.width if self.arrow else 0


@dataclass(frozen=True)
class NodeStyle:
    """`badge` is a word or two on the node's edge, such as "exposure"."""

    badge: str = ""
    faded: bool = False
    tooltip: str = ""


class DrawnNode(NamedTuple):
    """`outline` is relative to `centre`."""

    name: str
    lines: tuple[str, ...]
    centre: Point
    size: Point
    outline: tuple[Point, ...]
    colour: str
    style: NodeStyle
    badge_at: Point


class DrawnArc(NamedTuple):
    arc: Arc
    path: tuple[Point, ...]
    label_at: Point
    style: ArcStyle


@dataclass(frozen=True)
class Drawing:
    """`families` and `legend` give the meaning of the nodes' looks and of the arcs' styles."""

    nodes: tuple[DrawnNode, ...]
    arcs: tuple[DrawnArc, ...]
    families: Mapping[str, Look]
    legend: Mapping[str, ArcStyle]

    @property
    def positions(self) -> dict[str, Point]:
        """As the `layout` of another drawing, these keep its nodes in the same places."""
        return {node.name: node.centre for node in self.nodes}

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom of all that is drawn."""
        boxes = [(*node.centre, *node.size) for node in self.nodes]
        for node in self.nodes:
            if node.style.badge:
                boxes.append((*node.badge_at, *label_size(node.style.badge)))
        for arc in self.arcs:
            boxes += [(*point, 0, 0) for point in arc.path]
            if arc.style.label:
                boxes.append((*arc.label_at, *label_size(arc.style.label)))
        centres, sizes = np.hsplit(np.array(boxes or [(0, 0, 0, 0)]), 2)
        low, high = (centres - sizes / 2).min(axis=0), (centres + sizes / 2).max(axis=0)
        return float(low[0]), float(low[1]), float(high[0]), float(high[1])


def draw(
    network: Network,
    families: Mapping[str, str],
    styles: Mapping[Arc, ArcStyle] | None = None,
    layout: Layout | None = None,
    legend: Mapping[str, ArcStyle] | None = None,
    node_styles: Mapping[str, NodeStyle] | None = None,
    scaffold: Iterable[Arc] | None = None,
) -> Drawing:
    """Lay a network out in layers, but with the nodes of `layout` where it says.

    `legend` maps a caption to a sample style. Labels on arcs make a small layout roomier. Given
    a `scaffold`, the nodes stand as they would with those arcs, whatever arcs are drawn.
    """
    arcs = {arc: (styles or {}).get(arc, ArcStyle()) for arc in network.arcs}
    return _drawing(
        network.nodes, arcs, families, layout or {}, legend or {}, node_styles or {}, scaffold
    )


def draw_result(
    result: Result,
    layout: Layout | None = None,
    styles: Mapping[Arc, ArcStyle] | None = None,
    legend: Mapping[str, ArcStyle] | None = None,
    node_styles: Mapping[str, NodeStyle] | None = None,
) -> Drawing:
    """A result with `result_styles`, or with `styles` for the arcs that it names.

    The legend explains the dashes, dots and widths that remain, and then has those of `legend`.
    """
    own = result_styles(result)
    arcs = own | dict(styles or {})
    captions = {}
    if own and all(arcs[arc].width == style.width for arc, style in own.items()):
        captions["Thicker: more score lost without it"] = ArcStyle(width=3.5)
    if any(style.dashed and arcs[arc].dashed for arc, style in own.items()):
        captions["Direction undecided"] = ArcStyle(dashed=True)
    if any(style.marked and arcs[arc].marked for arc, style in own.items()):
        captions["Required"] = ArcStyle(marked=True)
    captions |= legend or {}
    return draw(result.network, result.families, arcs, layout, captions, node_styles)


def result_styles(result: Result) -> dict[Arc, ArcStyle]:
    """Width by the score lost on removal, undecided arcs dashed and required arcs marked."""
    styles = {}
    greatest = max([0, *-result.arc_table["on_removal"].dropna()])
    for row in result.arc_table.to_dict("records"):
        change = row["on_removal"]
        facts = {
            f"Removing it changes the score by {change:+,.2f}": math.isfinite(change),
            "Its direction is undecided": row["undecided"],
            "Required by the constraints": row["required"],
        }
        styles[row["parent"], row["child"]] = ArcStyle(
            width=_width(-change, greatest),
            dashed=bool(row["undecided"]),
            marked=bool(row["required"]),
            tooltip="\n".join(fact for fact, holds in facts.items() if holds),
        )
    return styles


def _width(loss: float, greatest: float) -> float:
    """Logarithmic and bounded: one huge loss cannot thin the rest, nor trifles look strong."""
    full = min(max(greatest, 20), 1000)
    share = min(math.log1p(loss) / math.log1p(full), 1) if loss > 0 else 0
    return round(THINNEST + share * (THICKEST - THINNEST), 2)


def draw_comparison(
    network: Network,
    reference: Network,
    families: Mapping[str, str],
    layout: Layout | None = None,
    words: Sequence[str] = ("Shared", "Reversed", "Extra", "Missing"),
) -> Drawing:
    """Both networks in one picture. Each kind of difference has a colour and a line of its own.

    The legend has those of the four `words` that apply to some arc.
    """
    found = compare(network, reference)
    looks = [
        (found.shared, ArcStyle(colour=GREY, width=1.4)),
        (found.reversed, ArcStyle(colour=PURPLE, width=2.4, dashed=True)),
        (found.extra, ArcStyle(colour=ORANGE, width=3.4)),
        (found.missing, ArcStyle(colour=BLUE, width=2.6, dotted=True)),
    ]
    kinds = {kind: look for kind, look in zip(words, looks, strict=True) if look[0]}
    arcs = {
        arc: replace(style, tooltip=kind) for kind, (some, style) in kinds.items() for arc in some
    }
    legend = {f"{kind} ({len(some)})": style for kind, (some, style) in kinds.items()}
    return _drawing({*network.nodes, *reference.nodes}, arcs, families, layout or {}, legend, {})


def _drawing(
    nodes: Iterable[str],
    styles: Mapping[Arc, ArcStyle],
    families: Mapping[str, str],
    layout: Layout,
    legend: Mapping[str, ArcStyle],
    node_styles: Mapping[str, NodeStyle],
    scaffold: Iterable[Arc] | None = None,
) -> Drawing:
    names, arcs = sorted(nodes), sorted(styles)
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
    boxes, routes = arrange(layered, list(links.values()), pinned)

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
