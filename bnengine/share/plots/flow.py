"""A flow diagram: boxes down the left, and those who leave between them on the right."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from bnengine.share.charts import INK, WHITE, chart
from bnengine.share.drawing.shapes import SMALL_FONT_SIZE, Point, text_width

if TYPE_CHECKING:
    from bnengine.share.plots.sheet import Sheet

# Lengths are in points.
_MARGIN, _PADDING, _LINE, _GAP, _BRANCH = 8, 10, 14.4, 14, 60
_LINE_LENGTH = 56


class Stage(NamedTuple):
    """The lines of a box, and of the one for those who left on the way to it."""

    lines: Sequence[str]
    left: Sequence[str] = ()


def flow_diagram(stages: Sequence[Stage], format: str) -> bytes:
    boxes, sides = ([_wrapped(stage[part]) for stage in stages] for part in (0, 1))
    width, side_width = _width(boxes), _width(sides) if any(sides) else 0
    spine = _MARGIN + width / 2
    side_left = spine + _BRANCH
    drops = [0, *((_height(side) if side else 0) + 2 * _GAP for side in sides[1:])]

    def paint(sheet: "Sheet") -> None:
        top = float(_MARGIN)
        for box, side, drop in zip(boxes, sides, drops, strict=True):
            if drop:
                _arrow(sheet, (spine, top), (spine, top + drop))
            if side:
                middle = top + drop / 2
                _arrow(sheet, (spine, middle), (side_left, middle))
                centre = side_left + side_width / 2, middle
                sheet.box(centre, (side_width, _height(side)), WHITE, INK)
                sheet.text(side, (side_left + _PADDING, middle))
            centre, top = (spine, top + drop + _height(box) / 2), top + drop + _height(box)
            sheet.box(centre, (width, _height(box)), WHITE, INK, 1.1)
            sheet.text(box, centre, align="center")

    right = max(_MARGIN + width, side_left + side_width) + _MARGIN
    return chart(paint, (right, sum(map(_height, boxes)) + sum(drops) + 2 * _MARGIN), format)


def _wrapped(lines: Sequence[str]) -> list[str]:
    return [part for line in lines for part in textwrap.wrap(line, _LINE_LENGTH)]


def _width(boxes: list[list[str]]) -> float:
    widths = (text_width(line, SMALL_FONT_SIZE) for box in boxes for line in box)
    return max(150, *widths) + 2 * _PADDING


def _height(lines: list[str]) -> float:
    return len(lines) * _LINE + 2 * _PADDING


def _arrow(sheet: "Sheet", start: Point, tip: Point) -> None:
    """Down or to the right."""
    (x, y), down = tip, start[0] == tip[0]
    sheet.line([start, tip], INK, 1)
    barbs = [(x - 3.5, y - 8), (x + 3.5, y - 8)] if down else [(x - 8, y - 3.5), (x - 8, y + 3.5)]
    sheet.polygon([tip, *barbs], INK, INK)
