"""A drawing as a figure for a journal: SVG and PDF with real text, or PNG at print resolution."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bnengine.share.charts import FORMATS as FORMATS
from bnengine.share.charts import INK, WHITE, chart, in_points
from bnengine.share.drawing import GREY, ORANGE, ArcStyle, Drawing, shapes
from bnengine.share.drawing.labels import label_size
from bnengine.share.drawing.shapes import Point

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ARC = "#454c57"
# By lightness alone the arc colours would all be one grey.
_ARC_GREYS = {ORANGE: "#8c8c8c", GREY: "#b4b4b4"}
_MARGIN = 12
_LEGEND_ROW = 22
# From the middle of a line of text down to its baseline, as a share of the font's size.
_TO_BASELINE = 0.35


def figure(drawing: Drawing, format: str = "svg", greyscale: bool = False) -> bytes:
    """The drawing and its legend on white. Shapes and lines say all that the colours say.

    Raises InputError unless `format` is "svg", "pdf" or "png".
    """
    left, top, right, bottom = drawing.bounds
    rows = _legend_rows([*drawing.families, *drawing.legend], max(right - left, 440))
    width = max([right - left, *(sum(map(_entry_width, row)) for row in rows)]) + 2 * _MARGIN
    height = bottom - top + 2 * _MARGIN + (14 + len(rows) * _LEGEND_ROW if rows else 0)
    middle = (left + right) / 2

    def paint(page: "Figure") -> None:
        painter = _Painter(page, (middle - width / 2, top - _MARGIN), greyscale)
        _paint_network(painter, drawing)
        for number, row in enumerate(rows):
            start = middle - sum(map(_entry_width, row)) / 2
            _paint_legend_row(painter, drawing, row, (start, bottom + 28 + number * _LEGEND_ROW))

    return chart(paint, (width, height), format)


class _Painter:
    """Draws a network's parts in the drawing's own points. `corner` is the top left."""

    def __init__(self, page: "Figure", corner: Point, greyscale: bool) -> None:
        self.page, self.greyscale = page, greyscale
        # With one z-order for all, what is drawn later lies on top.
        self.placed: dict[str, Any] = {"transform": in_points(page, *corner), "zorder": 1}

    def polygon(self, corners: ArrayLike, fill: str, border: str, width: float) -> None:
        from matplotlib.patches import Polygon

        self.page.add_artist(Polygon(corners, fc=fill, ec=border, lw=width, **self.placed))

    def text(self, lines: Sequence[str], centre: Point, colour: str, small: bool = False) -> None:
        """Line by line, so that each stays centred in whatever font an SVG is shown with."""
        from matplotlib.text import Text

        size = shapes.SMALL_FONT_SIZE if small else shapes.FONT_SIZE
        spacing = shapes.SMALL_LINE_HEIGHT if small else shapes.LINE_HEIGHT
        for row, line in enumerate(lines):
            y = centre[1] + (row - (len(lines) - 1) / 2) * spacing + _TO_BASELINE * size
            look = {"color": colour, "size": size, "ha": "center", **self.placed}
            self.page.add_artist(Text(centre[0], y, line, **look))

    def node(
        self, outline: ArrayLike, colour: str, width: float = 1.6, faded: bool = False
    ) -> None:
        border = INK if self.greyscale else colour
        fill = _tint(border, 0.05 if faded or self.greyscale else 0.16)
        self.polygon(outline, fill, _tint(border, 0.35) if faded else border, width)

    def arc(self, path: Iterable[Point], style: ArcStyle) -> None:
        from matplotlib.lines import Line2D
        from matplotlib.patches import Circle

        colour = style.colour or _ARC
        colour = _ARC_GREYS.get(colour, INK) if self.greyscale else colour
        colour = _tint(colour, 0.25) if style.faded else colour
        # Measured from the tip, so that the head always has a dash behind it.
        points = np.array(path)[::-1]
        along = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())

        def at(*distances: float) -> Any:
            return np.column_stack([np.interp(distances, along, axis) for axis in points.T])

        # matplotlib measures dashes in line widths.
        dashes = (8 / style.width, 5 / style.width) if style.dashed else (1, 1.4) * style.dotted
        look = {"color": colour, "lw": style.width, "solid_capstyle": "butt", **self.placed}
        shaft = at(style.head, *along[along > style.head]).T
        self.page.add_artist(Line2D(*shaft, linestyle=(0, dashes) if dashes else "-", **look))
        if style.arrow:
            tip, base = at(0, style.head)
            side = 0.4 * (tip - base)[::-1] * (1, -1)
            self.polygon([tip, base + side, base - side], colour, colour, 0.3)
        if style.marked:
            radius = 3.5 + style.width / 2
            self.page.add_artist(Circle(at(along[-1] - 9)[0], radius, fc=colour, **self.placed))

    def tag(self, text: str, centre: Point, colour: str, border: str = WHITE) -> None:
        box = np.multiply([(-1, -1), (1, -1), (1, 1), (-1, 1)], label_size(text)) / 2 + centre
        self.polygon(box, WHITE, border, 0.8)
        self.text(text.split("\n"), centre, colour, small=True)


def _paint_network(painter: _Painter, drawing: Drawing) -> None:
    def ink(faded: bool) -> str:
        return _tint(INK, 0.4) if faded else INK

    for arc in sorted(drawing.arcs, key=lambda arc: not arc.style.faded):
        painter.arc(arc.path, arc.style)
    for _, lines, (x, y), _, outline, colour, style, badge_at in drawing.nodes:
        painter.node(np.add(outline, (x, y)), colour, 3 if style.badge else 1.4, style.faded)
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


def _tint(colour: str, strength: float) -> str:
    """Mixed with white, since journals turn transparency down."""
    channels = bytes.fromhex(colour[1:])
    return "#" + bytes(round(255 - strength * (255 - channel)) for channel in channels).hex()
