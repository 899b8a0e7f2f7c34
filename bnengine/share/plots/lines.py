"""Curves with their bands, in one panel or in a grid of small ones."""

import math
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bnengine.arrays import Floats
from bnengine.share.charts import INK, MUTED, RULE, WHITE, chart, tint
from bnengine.share.drawing import BLUE, ORANGE
from bnengine.share.drawing.shapes import SMALL_FONT_SIZE, Point, text_width
from bnengine.share.plots.axis import Axis

if TYPE_CHECKING:
    from bnengine.share.plots.sheet import Sheet

COLOURS = BLUE, ORANGE
ACROSS = 3
# Lengths are in points.
_ALONE, _IN_A_GRID = (540, 290), (260, 220)
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 18, 44, 46


class Curve(NamedTuple):
    """`points` has the columns x, y, lower and upper. A curve with a `name` is in the key."""

    points: Floats
    name: str = ""


class Panel(NamedTuple):
    """A ring marks the `reference`, with a line across at its height."""

    title: str
    x_title: str
    y_title: str
    curves: Sequence[Curve]
    reference: Point | None = None
    log_x: bool = False
    log_y: bool = False
    percent: bool = False


def lines(panels: Sequence[Panel], format: str, small: bool = False) -> bytes:
    width, height = _IN_A_GRID if small else _ALONE
    across = ACROSS if small else 1

    def paint(sheet: "Sheet") -> None:
        for number, panel in enumerate(panels):
            row, column = divmod(number, across)
            sheet.start_at((-column * width, -row * height))
            _paint_panel(sheet, panel, width, height)

    return chart(paint, (across * width, math.ceil(len(panels) / across) * height), format)


def _paint_panel(sheet: "Sheet", panel: Panel, width: float, height: float) -> None:
    curves = [one.points[np.isfinite(one.points[:, 1])] for one in panel.curves]
    marked = [(*panel.reference, np.nan, np.nan)] if panel.reference else []
    every, bottom = np.vstack([*curves, *marked]), height - _BOTTOM
    x = Axis(every[:, 0], _LEFT, width - _RIGHT, panel.log_x, 0.02)
    y = Axis(every[:, 1:], bottom, _TOP, panel.log_y)
    for points, colour in zip(curves, COLOURS, strict=False):
        if len(known := points[np.isfinite(points).all(axis=1)]):
            outline = np.vstack([known[:, [0, 2]], known[::-1, [0, 3]]])
            band = tint(colour, 0.18)
            sheet.polygon(np.column_stack([x(outline[:, 0]), y(outline[:, 1])]), band, band)
    if panel.reference:
        level = y(panel.reference[1])
        sheet.line([(x.start, level), (x.stop, level)], RULE)
    for number, (points, colour) in enumerate(zip(curves, COLOURS, strict=False)):
        dashes, places = (6, 3) * number, x(points[:, 0])  # Told apart in grey too.
        for limit in (2, 3) if len(curves) > 1 else ():  # One band may hide the other.
            sheet.line(np.column_stack([places, y(points[:, limit])]), tint(colour, 0.5), 0.6)
        sheet.line(np.column_stack([places, y(points[:, 1])]), colour, 1.8, dashes)
        if name := _cut(panel.curves[number].name, width - _LEFT - 80):
            row = bottom - 18 * (len(curves) - number)
            sheet.line([(_LEFT + 12, row), (_LEFT + 40, row)], colour, 1.8, dashes)
            sheet.text(name, (_LEFT + 46, row))
    if panel.reference:
        sheet.dot((x(panel.reference[0]), y(panel.reference[1])), WHITE, INK)
    x.paint_across(sheet, bottom)
    y.paint_upright(sheet, _LEFT, panel.percent)
    sheet.text(_cut(panel.title, width - 16), (8, 12))
    sheet.text(_cut(panel.y_title, width - 16), (8, 28), MUTED)
    middle = (x.start + x.stop) / 2
    sheet.text(_cut(panel.x_title, width - _LEFT), (middle, bottom + 30), align="center")


def _cut(text: str, room: float) -> str:
    if (needed := text_width(text, SMALL_FONT_SIZE)) <= room:
        return text
    return textwrap.wrap(text, max(int(len(text) * room / needed) - 2, 1))[0] + "…"
