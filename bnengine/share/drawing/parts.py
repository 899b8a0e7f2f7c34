"""What a drawing is made of: styles, and nodes and arcs in their places."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bnengine.graph.network import Arc
from bnengine.share.drawing.labels import label_size
from bnengine.share.drawing.shapes import Look, Point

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
    bold: bool = False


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
    """`families` and `legend` give the meaning of the nodes' looks and of the arcs' styles.

    `caption` says what is left out, if it shows only part of a network.
    """

    nodes: tuple[DrawnNode, ...]
    arcs: tuple[DrawnArc, ...]
    families: Mapping[str, Look]
    legend: Mapping[str, ArcStyle]
    caption: str = ""

    @property
    def positions(self) -> dict[str, Point]:
        """As the `layout` of another drawing, these keep its nodes in the same places."""
        return {node.name: node.centre for node in self.nodes}

    @cached_property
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
