"""A drawing as a figure for a journal: SVG and PDF with real text, or PNG at print resolution."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from bnengine.share.drawing import GREY, ORANGE, ArcStyle, Drawing, shapes
from bnengine.share.drawing.labels import label_size
from bnengine.share.drawing.shapes import Point
from bnengine.share.sheet import FORMATS as FORMATS
from bnengine.share.sheet import Sheet

_TEXT, _ARC, _WHITE = "#111111", "#454c57", "#ffffff"
# By lightness alone the arc colours would all be one grey.
_ARC_GREYS = {ORANGE: "#8c8c8c", GREY: "#b4b4b4"}
_MARGIN = 12
_LEGEND_ROW = 22


def figure(drawing: Drawing, format: str = "svg", greyscale: bool = False) -> bytes:
    """The drawing and its legend on white. Shapes and lines say all that the colours say."""
    left, top, right, bottom = drawing.bounds
    rows = _legend_rows([*drawing.families, *drawing.legend], max(right - left, 440))
    width = max([right - left, *(sum(map(_entry_width, row)) for row in rows)]) + 2 * _MARGIN
    height = bottom - top + 2 * _MARGIN + (14 + len(rows) * _LEGEND_ROW if rows else 0)
    middle = (left + right) / 2
    sheet = _Sheet((middle - width / 2, top - _MARGIN), (width, height), greyscale)
    _paint_network(sheet, drawing)
    for number, row in enumerate(rows):
        start = middle - sum(map(_entry_width, row)) / 2
        _paint_legend_row(sheet, drawing, row, (start, bottom + 28 + number * _LEGEND_ROW))
    return sheet.render(format)


class _Sheet(Sheet):
    """A sheet that knows how a network's parts look."""

    def __init__(self, corner: Point, size: Point, greyscale: bool) -> None:
        super().__init__(corner, size)
        self.greyscale = greyscale

    def node(
        self, outline: ArrayLike, colour: str, width: float = 1.6, faded: bool = False
    ) -> None:
        border = _TEXT if self.greyscale else colour
        fill = _tint(border, 0.05 if faded or self.greyscale else 0.16)
        self.polygon(outline, fill, _tint(border, 0.35) if faded else border, width)

    def arc(self, path: Iterable[Point], style: ArcStyle) -> None:
        colour = style.colour or _ARC
        colour = _ARC_GREYS.get(colour, _TEXT) if self.greyscale else colour
        colour = _tint(colour, 0.25) if style.faded else colour
        # Measured from the tip, so that the head always has a dash behind it.
        points = np.array(path)[::-1]
        along = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())

        def at(*distances: float) -> ArrayLike:
            return np.column_stack([np.interp(distances, along, axis) for axis in points.T])

        for start, stop in _dashes(style, along[-1]):
            piece = at(start, *along[(start < along) & (along < stop)], stop)
            self.line(piece, colour, style.width)
        if style.arrow:
            tip, base = np.asarray(at(0, style.head))
            side = 0.4 * (tip - base)[::-1] * (1, -1)
            self.polygon([tip, base + side, base - side], colour, colour, 0.3)
        if style.marked:
            self.dot(at(along[-1] - 9), colour, 3.5 + style.width / 2)

    def tag(self, text: str, centre: Point, colour: str, border: str = _WHITE) -> None:
        box = np.multiply([(-1, -1), (1, -1), (1, 1), (-1, 1)], label_size(text)) / 2 + centre
        self.polygon(box, _WHITE, border, 0.8)
        self.text(text.split("\n"), centre, colour, small=True)


def _paint_network(sheet: _Sheet, drawing: Drawing) -> None:
    def ink(faded: bool) -> str:
        return _tint(_TEXT, 0.4) if faded else _TEXT

    for arc in sorted(drawing.arcs, key=lambda arc: not arc.style.faded):
        sheet.arc(arc.path, arc.style)
    for _, lines, (x, y), _, outline, colour, style, badge_at in drawing.nodes:
        sheet.node(np.add(outline, (x, y)), colour, 3 if style.badge else 1.4, style.faded)
        sheet.text(lines, (x, y), ink(style.faded), small=False)
        if style.badge:
            sheet.tag(style.badge, badge_at, _TEXT, border=_TEXT)
    for arc in drawing.arcs:
        if arc.style.label:
            sheet.tag(arc.style.label, arc.label_at, ink(arc.style.faded))


def _paint_legend_row(sheet: _Sheet, drawing: Drawing, captions: list[str], start: Point) -> None:
    x, y = start
    for caption in captions:
        if look := drawing.families.get(caption):
            sheet.node(np.divide(look.outline(64, 30), 2) + np.array([x + 24, y]), look.colour, 1)
        else:
            sheet.arc([(x + 4, y), (x + 40, y)], drawing.legend[caption])
        sheet.text([caption], (x + _entry_width(caption) / 2 + 19, y), _TEXT, small=True)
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


def _dashes(style: ArcStyle, length: float) -> Iterator[tuple[float, float]]:
    """The stretches that get ink. Graphviz's own dashes differ from one format to the next."""
    dots = style.width, 1.4 * style.width
    ink, gap = (8, 5) if style.dashed else dots if style.dotted else (length, 1)
    for start in np.arange(style.head, length, ink + gap).tolist():
        yield start, min(start + ink, length)


def _tint(colour: str, strength: float) -> str:
    """Mixed with white, since journals turn transparency down."""
    channels = bytes.fromhex(colour[1:])
    return "#" + bytes(round(255 - strength * (255 - channel)) for channel in channels).hex()
