"""A forest plot of the effects table, for the app, the report and a journal alike."""

import math
import textwrap
from typing import Any

import numpy as np
import pandas as pd

from bnengine.inference.effects import (
    INTERVAL,
    LIMITS,
    UNADJUSTED,
    format_interval,
    is_ratio,
    outcome_label,
)
from bnengine.share.drawing.shapes import (
    LINE_HEIGHT,
    SMALL_FONT_SIZE,
    SMALL_LINE_HEIGHT,
    text_width,
)
from bnengine.share.sheet import Sheet

_INK, _MUTED, _RULE, _WHITE = "#111111", "#505050", "#bbbbbb", "#ffffff"
_MARGIN, _GAP, _PLOT = 14, 26, 300
_LABEL_LENGTH = 46


def forest_plot(effects: pd.DataFrame, format: str = "svg") -> bytes:
    """A panel for each outcome, since units differ; ratios are on a logarithmic axis."""
    rows: list[dict[Any, Any]] = effects.assign(ratio=is_ratio(effects)).to_dict("records")
    panels: dict[str, list[dict[str, Any]]] = {}
    for row in rows:
        row["label"] = textwrap.wrap(f"{row['parent']}, {row['comparison']}", _LABEL_LENGTH)
        effect, lower, upper = (row[name] for name in LIMITS)
        row["text"] = format_interval(effect, lower, upper, row["ratio"])
        panels.setdefault(outcome_label(row["node"], row["outcome"]), []).append(row)

    def widest(texts: list[str]) -> float:
        return max([150, *(text_width(text, SMALL_FONT_SIZE) for text in texts)])

    left = _MARGIN + 12 + widest([line for row in rows for line in row["label"]]) + _GAP
    width = left + _PLOT + _GAP + widest([row["text"] for row in rows]) + 30 + _MARGIN
    titles = {title: textwrap.wrap(title, int((left + _PLOT) / 10)) for title in panels}
    paired = UNADJUSTED[0] in effects
    height = 2 * _MARGIN + (18 if paired or not rows else 0)
    for title, own in panels.items():
        height += (
            (len(titles[title]) * LINE_HEIGHT + 8)
            + sum(_height(row["label"], paired) for row in own)
            + 34
        )

    sheet, top = Sheet((0, 0), (width, height)), float(_MARGIN)
    for title, own in panels.items():
        heading = len(titles[title]) * LINE_HEIGHT + 8
        middle = top + heading / 2 - 2
        sheet.text(titles[title], (_MARGIN, middle), _INK, align="left")
        measure = f"{own[0]['measure'].capitalize()} ({INTERVAL})"
        sheet.text([measure], (width - _MARGIN, middle), _MUTED, small=True, align="right")
        sheet.line([(_MARGIN, top + heading - 2), (width - _MARGIN, top + heading - 2)], _RULE, 0.6)
        top = _paint_panel(sheet, own, (left, top + heading), width - _MARGIN, paired) + 34
    if paired or not rows:
        key = "Filled: within clusters. Open: ignoring clusters." if rows else "No arcs."
        sheet.text([key], (_MARGIN, top + 8), _MUTED, small=True, align="left")
    return sheet.render(format)


def _height(lines: list[str], paired: bool = False) -> int:
    return len(lines) * SMALL_LINE_HEIGHT + (14 if paired else 7)


def _paint_panel(
    sheet: Sheet,
    rows: list[dict[str, Any]],
    corner: tuple[float, float],
    right: float,
    paired: bool,
) -> float:
    """Paint the rows from `corner` down, and the axis under them, whose position it returns."""
    (left, top), ratio = corner, rows[0]["ratio"]
    values = np.array([[row[name] for name in LIMITS + UNADJUSTED * paired] for row in rows])
    with np.errstate(divide="ignore"):
        scaled = np.log10(values) if ratio else values
    span = np.append(scaled[np.isfinite(scaled)], 0)
    margin = 0.05 * np.ptp(span) or 0.5
    low, high = span.min() - margin, span.max() + margin

    def place(value: Any) -> Any:
        return left + _PLOT * np.clip((value - low) / (high - low), 0, 1)

    bottom = top + sum(_height(row["label"], paired) for row in rows) + 2
    sheet.line([(place(0), top), (place(0), bottom)], _MUTED, 0.7)
    sheet.line([(left, bottom), (left + _PLOT, bottom)], _INK, 0.7)
    for tick in _ratio_ticks(low, high) if ratio else _round_numbers(low, high):
        x = place(math.log10(tick) if ratio else tick)
        sheet.line([(x, bottom), (x, bottom + 4)], _INK, 0.7)
        sheet.text([f"{tick:,.7g}".replace("-", "−")], (x, bottom + 13), _MUTED, small=True)

    for row, positions in zip(rows, place(scaled), strict=True):
        middle = top + _height(row["label"], paired) / 2
        top += _height(row["label"], paired)
        sheet.text(row["label"], (_MARGIN + 12, middle), _INK, small=True, align="left")
        sheet.text([row["text"]], (right, middle), _INK, small=True, align="right")
        _paint_interval(sheet, positions[:3], middle - 4 * paired, _INK, _INK)
        if paired:
            _paint_interval(sheet, positions[3:], middle + 6, _MUTED, _WHITE)
    return bottom


def _paint_interval(sheet: Sheet, positions: Any, y: float, colour: str, fill: str) -> None:
    effect, lower, upper = positions
    if not math.isnan(lower + upper):
        sheet.line([(lower, y), (upper, y)], colour, 1.3)
    if not math.isnan(effect):
        square = 3 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        sheet.polygon(np.add(square, (effect, y)), fill, colour, 1)


def _round_numbers(low: float, high: float, most: int = 6) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(power * size for size in (1, 2, 5, 10) if (high - low) / (power * size) <= most)
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _ratio_ticks(low: float, high: float) -> list[float]:
    """Round ratios between two powers of ten."""
    if high - low < 0.7:
        return _round_numbers(10**low, 10**high)
    if high - low > 2.4:
        return [10.0**power for power in _round_numbers(low, high) if power.is_integer()]
    powers = range(math.floor(low), math.ceil(high))
    ticks = [size * 10.0**power for power in powers for size in (1, 2, 5)]
    return [tick for tick in ticks if low <= math.log10(tick) <= high]
