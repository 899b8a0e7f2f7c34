"""A drawing as a figure for a journal: SVG and PDF with real text, or PNG at print resolution."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from bnengine.arrays import Floats
from bnengine.share.charts import FORMATS as FORMATS
from bnengine.share.charts import INK, WHITE, chart, tint
from bnengine.share.drawing import GREY, ORANGE, ArcStyle, Drawing, shapes
from bnengine.share.drawing.labels import label_size
from bnengine.share.drawing.shapes import Point

if TYPE_CHECKING:
    from bnengine.share.plots.sheet import Sheet

_ARC = "#454c57"
# By lightness alone the arc colours would all be one grey.
_ARC_GREYS = {ORANGE: "#8c8c8c", GREY: "#b4b4b4"}
_MARGIN = 12
_LEGEND_ROW = 22


def figure(drawing: Drawing, format: str = "svg", greyscale: bool = False) -> bytes:
    """The drawing and its legend on white. Shapes and lines say all that the colours say.

    Raises InputError unless `format` is "svg", "pdf" or "png".
    """
    left, top, right, bottom = drawing.bounds
    rows = _legend_rows([*drawing.families, *drawing.legend], max(right - left, 440))
    caption = textwrap.wrap(drawing.caption, int(max(right - left, 440) / 6))
    widths = [sum(map(_entry_width, row)) for row in rows]
    widths += [shapes.text_width(line, shapes.SMALL_FONT_SIZE) for line in caption]
    width = max([right - left, *widths]) + 2 * _MARGIN
    height = bottom - top + 2 * _MARGIN + (14 + len(widths) * _LEGEND_ROW if widths else 0)
    middle = (left + right) / 2

    def paint(sheet: "Sheet") -> None:
        sheet.start_at((middle - width / 2, top - _MARGIN))
        painter = _Painter(sheet, greyscale)
        _paint_network(painter, drawing)
        for number, row in enumerate(rows):
            start = middle - sum(map(_entry_width, row)) / 2
            _paint_legend_row(painter, drawing, row, (start, bottom + 28 + number * _LEGEND_ROW))
        for number, line in enumerate(caption, len(rows)):
            painter.text([line], (middle, bottom + 28 + number * _LEGEND_ROW), INK, small=True)

    return chart(paint, (width, height), format)


class _Painter:
    """Draws a network's parts in the drawing's own points."""

    def __init__(self, sheet: "Sheet", greyscale: bool) -> None:
        self.sheet, self.greyscale = sheet, greyscale

    def text(self, lines: Sequence[str], centre: Point, colour: str, small: bool = False) -> None:
        size = shapes.SMALL_FONT_SIZE if small else shapes.FONT_SIZE
        self.sheet.text(lines, centre, colour, size, "center")

    def node(
        self, outline: ArrayLike, colour: str, width: float = 1.6, faded: bool = False
    ) -> None:
        border = INK if self.greyscale else colour
        fill = tint(border, 0.05 if faded or self.greyscale else 0.16)
        self.sheet.polygon(outline, fill, tint(border, 0.35) if faded else border, width)

    def arc(self, path: Iterable[Point], style: ArcStyle) -> None:
        colour = style.colour or _ARC
        colour = _ARC_GREYS.get(colour, INK) if self.greyscale else colour
        colour = tint(colour, 0.25) if style.faded else colour
        # Measured from the tip, so that the head always has a dash behind it.
        points = np.array(path)[::-1]
        along = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())

        def at(distances: Floats) -> Floats:
            return np.column_stack([np.interp(distances, along, axis) for axis in points.T])

        dashes = (8, 5) if style.dashed else (style.width, 1.4 * style.width) * style.dotted
        shaft = at(np.append(style.head, along[along > style.head]))
        self.sheet.line(shaft, colour, style.width, dashes)
        if style.arrow:
            tip, base = points[0], shaft[0]
            side = 0.4 * (tip - base)[::-1] * (1, -1)
            self.sheet.polygon([tip, base + side, base - side], colour, colour, 0.3)
        if style.marked:
            self.sheet.dot(at(along[-1:] - 9)[0], colour, colour, 3.5 + style.width / 2)

    def tag(self, text: str, centre: Point, colour: str, border: str = WHITE) -> None:
        self.sheet.box(centre, label_size(text), WHITE, border, 0.8)
        self.text(text.split("\n"), centre, colour, small=True)


def _paint_network(painter: _Painter, drawing: Drawing) -> None:
    def ink(faded: bool) -> str:
        return tint(INK, 0.4) if faded else INK

    for arc in sorted(drawing.arcs, key=lambda arc: not arc.style.faded):
        painter.arc(arc.path, arc.style)
    for _, lines, (x, y), _, outline, colour, style, badge_at in drawing.nodes:
        border = 3 if style.badge or style.bold else 1.4
        painter.node(np.add(outline, (x, y)), colour, border, style.faded)
        painter.text(lines, (x, y), ink(style.faded))
        if style.badge:
            painter.tag(style.badge, badge_at, INK, border=INK)
    for arc in drawing.arcs:
        if arc.style.label:
            painter.tag(arc.style.label, arc.label_at, ink(arc.style.faded))


def _paint_legend_row(painter: _Painter, drawing: Drawing, captions: list[str], at: Point) -> None:
    x, y = at
    for caption in captions:
        if look := drawing.families.get(caption):
            painter.node(np.divide(look.outline(64, 30), 2) + np.array([x + 24, y]), look.colour, 1)
        else:
            painter.arc([(x + 4, y), (x + 40, y)], drawing.legend[caption])
        painter.text([caption], (x + _entry_width(caption) / 2 + 19, y), INK, small=True)
        x += _entry_width(caption)


def _legend_rows(captions: list[str], room: float) -> list[list[str]]:
    rows: list[list[str]] = []
    for caption in captions:
        if not rows or sum(map(_entry_width, [*rows[-1], caption])) > room:
            rows.append([])
        rows[-1].append(caption)
    return rows


def _entry_width(caption: str) -> float:
    return 56 + shapes.text_width(caption, shapes.SMALL_FONT_SIZE)
