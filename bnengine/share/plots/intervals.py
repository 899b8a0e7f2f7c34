"""Estimates with their intervals, one under another, between their labels and their numbers."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bnengine.share.charts import INK, MUTED, RULE, WHITE, chart
from bnengine.share.drawing.shapes import (
    FONT_SIZE,
    LINE_HEIGHT,
    SMALL_FONT_SIZE,
    SMALL_LINE_HEIGHT,
    text_width,
)
from bnengine.share.plots.axis import Axis

if TYPE_CHECKING:
    from bnengine.share.plots.sheet import Sheet

# Lengths are in points.
_MARGIN, _GAP, _PLOT, _AXIS, _KEY = 14, 26, 300, 36, 18
_LABEL_LENGTH = 46

Limits = Sequence[float]
"""An estimate, its lower limit and its upper one. What is missing is not drawn."""


class Row(NamedTuple):
    """`own` has a filled mark unless it is `minor`, and an estimate `beside` it an open one."""

    label: str
    text: str
    own: Limits
    beside: Limits = (np.nan,) * 3
    minor: bool = False

    @property
    def lines(self) -> list[str]:
        return textwrap.wrap(self.label, _LABEL_LENGTH) or [""]

    @property
    def paired(self) -> bool:
        return not np.isnan(self.beside[0])

    @property
    def height(self) -> float:
        return len(self.lines) * SMALL_LINE_HEIGHT + (12 if self.paired else 7)


class Panel(NamedTuple):
    """`heading` stands over the numbers. Ratios have a logarithmic axis."""

    title: str
    heading: str
    ratio: bool
    rows: Sequence[Row]


def intervals(panels: Sequence[Panel], key: str, format: str) -> bytes:
    """`key` is a line at the foot."""

    def widest(texts: list[str]) -> float:
        return max([150, *(text_width(text, SMALL_FONT_SIZE) for text in texts)])

    rows = [row for panel in panels for row in panel.rows]
    left = _MARGIN + 12 + widest([line for row in rows for line in row.lines]) + _GAP
    width = left + _PLOT + _GAP + widest([row.text for row in rows]) + _MARGIN
    titles = [
        textwrap.wrap(one.title, int((width - widest([one.heading]) - 60) / 9)) or [""]
        for one in panels
    ]
    headings = [len(title) * LINE_HEIGHT + 8 for title in titles]
    height = sum(headings) + sum(row.height for row in rows) + _AXIS * len(panels)

    def paint(sheet: "Sheet") -> None:
        top, right = float(_MARGIN), width - _MARGIN
        for panel, title, heading in zip(panels, titles, headings, strict=True):
            middle, top = top + heading / 2 - 2, top + heading
            sheet.text(title, (_MARGIN, middle), size=FONT_SIZE)
            sheet.text(panel.heading, (right, middle), MUTED, align="right")
            sheet.line([(_MARGIN, top - 2), (right, top - 2)], RULE, 0.6)
            top = _paint_rows(sheet, panel, left, top, right) + _AXIS
        sheet.text(key, (_MARGIN, top + 4), MUTED)

    return chart(paint, (width, height + _MARGIN + _KEY * bool(key)), format)


def _paint_rows(sheet: "Sheet", panel: Panel, left: float, top: float, right: float) -> float:
    """Paint them from `top` down, and the axis under them, whose position it returns."""
    values, none = np.array([(row.own, row.beside) for row in panel.rows], float), int(panel.ratio)
    axis = Axis(np.append(values, none), left, left + _PLOT, panel.ratio)
    bottom = top + sum(row.height for row in panel.rows)
    sheet.line([(axis(none), top), (axis(none), bottom)], MUTED)
    axis.paint_across(sheet, bottom)
    for row, (own, beside) in zip(panel.rows, axis(values), strict=True):
        middle, top = top + row.height / 2, top + row.height
        colour = MUTED if row.minor else INK
        sheet.text(row.lines, (_MARGIN + 12, middle), colour)
        sheet.text(row.text, (right, middle), colour, align="right")
        _paint_mark(sheet, own, middle - 3 * row.paired, row.minor)
        _paint_mark(sheet, beside, middle + 5, True)
    return bottom


def _paint_mark(sheet: "Sheet", places: Limits, y: float, minor: bool) -> None:
    effect, lower, upper = places
    if not np.isnan(lower):
        sheet.line([(lower, y), (upper, y)], MUTED if minor else INK, 0.9 if minor else 1.3)
    if minor:
        sheet.dot((effect, y), WHITE, MUTED, 2.8)
    else:
        sheet.box((effect, y), (6, 6), INK, INK)
