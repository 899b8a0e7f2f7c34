"""A white sheet to draw on, saved as SVG or PDF with real text, or as PNG at print resolution.

Graphviz renders it. The shapes are the graph's background, in xdot operations, and each line of
text is a node, because text in a background crashes Graphviz 14.
"""

import html
import math
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
import pygraphviz
from numpy.typing import ArrayLike

from bnengine.errors import require_choice
from bnengine.share.drawing import shapes
from bnengine.share.drawing.layout import GRAPHVIZ
from bnengine.share.drawing.shapes import Point

FORMATS = ("svg", "pdf", "png")

# Where Helvetica is missing, asking for it alone brings the wider DejaVu.
_FONT = "Arial,Liberation Sans,Helvetica,sans-serif"
_DPI = 300
_MOST_PIXELS = 25e6


class Sheet:
    """`corner` is the top left, and y points down."""

    def __init__(self, corner: Point, size: Point) -> None:
        self.size = size
        self._origin = corner[0], corner[1] + size[1]  # xdot's y points up.
        self._operations: list[str] = []
        self._texts: list[dict[str, object]] = []

    def line(self, points: ArrayLike, colour: str, width: float) -> None:
        self._pen(colour, colour, width)
        self._operations.append(f"L {self._points(points)}")

    def polygon(self, corners: ArrayLike, fill: str, border: str, width: float) -> None:
        self._pen(border, fill, width)
        self._operations.append(f"P {self._points(corners)}")

    def dot(self, centre: ArrayLike, colour: str, radius: float) -> None:
        self._pen(colour, colour, 0.3)
        self._operations.append(f"E {self._points(np.atleast_2d(centre))[2:]} {radius} {radius}")

    def text(
        self,
        lines: Sequence[str],
        at: Point,
        colour: str,
        small: bool = False,
        align: Literal["left", "centre", "right"] = "centre",
    ) -> None:
        """Lines centred on the height of `at`, which is their left edge, centre or right edge."""
        size = shapes.SMALL_FONT_SIZE if small else shapes.FONT_SIZE
        spacing = shapes.SMALL_LINE_HEIGHT if small else shapes.LINE_HEIGHT
        x = at[0] - self._origin[0]
        # Graphviz aligns text within a box, so the box reaches to the far side of the sheet.
        far, ending = {"left": (self.size[0], r"\l"), "centre": (x, ""), "right": (0, r"\r")}[align]
        for row, line in enumerate(lines):
            y = self._origin[1] - at[1] - (row - (len(lines) - 1) / 2) * spacing
            self._texts.append(
                {
                    "label": html.escape(line, quote=False).replace("\\", "\\\\") + ending,
                    "pos": f"{(x + far) / 2},{y}",
                    "width": abs(far - x) / 72,
                    "fontsize": size,
                    "fontcolor": colour,
                }
            )

    def render(self, format: str) -> bytes:
        require_choice("figure format", format, FORMATS)
        width, height = self.size
        dpi = min(_DPI, 72 * math.sqrt(_MOST_PIXELS / (width * height))) if format == "png" else 72
        with GRAPHVIZ:
            _load_fonts()
            graph = pygraphviz.AGraph(
                name="figure", pad=0, dpi=dpi, bgcolor="#ffffff", notranslate=True
            )
            graph.graph_attr["_background"] = " ".join(self._operations)
            graph.node_attr.update(shape="plaintext", margin=0, width=0, height=0, fontname=_FONT)
            centre = f"{width / 2},{height / 2}"
            graph.add_node("sheet", label="", pos=centre, width=width / 72, height=height / 72)
            for number, text in enumerate(self._texts):
                graph.add_node(number, **text)
            graph.layout("nop2")
            rendered = bytes(graph.draw(format=format))
            graph.close()
        return rendered

    def _pen(self, colour: str, fill: str, width: float) -> None:
        thickness = _counted(f"setlinewidth({width})")
        self._operations.append(f"S {thickness} c {_counted(colour)} C {_counted(fill)}")

    def _points(self, points: ArrayLike) -> str:
        placed = (np.asarray(points) - self._origin) * (1, -1)
        return f"{len(placed)} " + " ".join(f"{value:.2f}" for value in placed.ravel())


@cache
def _load_fonts() -> None:
    """On first use, Graphviz's own fontconfig prints harmless complaints about the system's."""
    errors = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        pygraphviz.AGraph("graph { a }").layout("dot")
    finally:
        os.dup2(errors, 2)
        os.close(errors)


def _counted(text: str) -> str:
    return f"{len(text)} -{text}"
