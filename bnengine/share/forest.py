"""A forest plot of the effects table, for the app, the report and a journal alike."""

import textwrap
from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bnengine.inference.effects import (
    INTERVAL,
    LIMITS,
    UNADJUSTED,
    effect_texts,
    is_ratio,
    outcome_label,
)
from bnengine.share.charts import INK, MUTED, RULE, WHITE, chart, in_points, number
from bnengine.share.drawing.shapes import (
    FONT_SIZE,
    LINE_HEIGHT,
    SMALL_FONT_SIZE,
    SMALL_LINE_HEIGHT,
    Point,
    text_width,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Lengths are in points.
_MARGIN, _GAP, _PLOT, _AXIS, _KEY = 14, 26, 300, 36, 18
_LABEL_LENGTH = 46
# Further out a ratio is drawn at the edge; matplotlib's ticks would overflow.
_MOST_DECADES = 100


def forest_plot(effects: pd.DataFrame, format: str = "svg") -> bytes:
    """A panel for each outcome, since units differ; ratios are on a logarithmic axis.

    `effects` is a table from `effects_table`. Raises InputError unless `format` is "svg", "pdf"
    or "png".
    """
    paired = UNADJUSTED[0] in effects
    pairs = zip(effects["parent"], effects["comparison"], strict=True)
    labels = [textwrap.wrap(f"{parent}, {words}", _LABEL_LENGTH) for parent, words in pairs]
    rows = effects.assign(
        ratio=is_ratio(effects),
        text=effect_texts(effects),
        label=pd.Series(labels, effects.index, object),
        height=[len(lines) * SMALL_LINE_HEIGHT + (14 if paired else 7) for lines in labels],
    )

    def widest(texts: list[str]) -> float:
        return max([150, *(text_width(text, SMALL_FONT_SIZE) for text in texts)])

    left = _MARGIN + 12 + widest([line for lines in labels for line in lines]) + _GAP
    width = left + _PLOT + _GAP + widest(list(rows["text"])) + 30 + _MARGIN
    panels = [
        (textwrap.wrap(outcome_label(str(node), str(outcome)), int((left + _PLOT) / 10)), own)
        for (node, outcome), own in rows.groupby(["node", "outcome"], sort=False)
    ]
    key = "Filled: within clusters. Open: ignoring clusters." * paired if panels else "No arcs."
    headings = [len(title) * LINE_HEIGHT + 8 for title, _ in panels]
    height = 2 * _MARGIN + sum(headings) + rows["height"].sum() + _AXIS * len(panels)
    height += _KEY * bool(key)

    def paint(figure: "Figure") -> None:
        page, top, right = _Page(figure), float(_MARGIN), width - _MARGIN
        for (title, own), heading in zip(panels, headings, strict=True):
            measure = f"{own['measure'].iloc[0].capitalize()} ({INTERVAL})"
            page.write(title, _MARGIN, top + heading / 2 - 2, size=FONT_SIZE)
            page.write([measure], right, top + heading / 2 - 2, color=MUTED, ha="right")
            top += heading
            page.line((_MARGIN, top - 2), (right, top - 2), RULE, 0.6)
            top = _paint_panel(page, own, left, top, right) + _AXIS
        page.write([key] * bool(key), _MARGIN, top + 8, color=MUTED)
        page.finish()

    return chart(paint, (width, height), format)


class _Page:
    """Lines and squares are drawn all at once, five times as fast as with Axes for each panel."""

    def __init__(self, figure: "Figure") -> None:
        self.figure, self.points = figure, in_points(figure)
        self.lines: list[tuple[tuple[Point, Point], str, float]] = []
        self.squares: dict[tuple[str, str], list[Point]] = defaultdict(list)

    def write(self, lines: list[str], x: float, middle: float, **look: Any) -> None:
        spacing = LINE_HEIGHT if look.get("size") == FONT_SIZE else SMALL_LINE_HEIGHT
        for row, line in enumerate(lines):
            baseline = middle + (row - (len(lines) - 1) / 2) * spacing + 4
            self.figure.text(x, baseline, line, transform=self.points, **look)

    def line(self, start: Point, end: Point, colour: str, width: float) -> None:
        self.lines.append(((start, end), colour, width))

    def finish(self) -> None:
        from matplotlib.collections import LineCollection
        from matplotlib.lines import Line2D

        if self.lines:
            ends, colours, widths = zip(*self.lines, strict=True)
            lines = LineCollection(ends, colors=colours, linewidths=widths, transform=self.points)
            self.figure.add_artist(lines)
        for (colour, fill), centres in self.squares.items():
            look: dict[str, Any] = {"mec": colour, "mfc": fill, "ls": "", "transform": self.points}
            self.figure.add_artist(Line2D(*np.transpose(centres), marker="s", ms=6, **look))


def _paint_panel(page: _Page, rows: pd.DataFrame, left: float, top: float, right: float) -> float:
    """Paint the rows from `top` down, and the axis under them, whose position it returns."""
    paired, ratio = UNADJUSTED[0] in rows, bool(rows["ratio"].iloc[0])
    scale: Callable[[Any], Any] = np.log10 if ratio else np.asarray
    with np.errstate(divide="ignore", invalid="ignore"):
        scaled = scale(np.column_stack([rows[name] for name in LIMITS + UNADJUSTED * paired]))
    span = np.append(scaled[np.abs(scaled) < (_MOST_DECADES if ratio else np.inf)], 0)
    margin = 0.05 * np.ptp(span) or 0.5
    low, high = span.min() - margin, span.max() + margin

    def place(value: Any) -> Any:
        return left + _PLOT * np.clip((value - low) / (high - low), 0, 1)

    bottom = top + float(rows["height"].sum())
    page.line((place(0), top), (place(0), bottom), MUTED, 0.7)
    page.line((left, bottom), (left + _PLOT, bottom), INK, 0.7)
    for tick in _ticks(low, high, ratio):
        x = place(scale(tick))
        page.line((x, bottom), (x, bottom + 4), INK, 0.7)
        page.write([number(tick)], x, bottom + 13, color=MUTED, ha="center")
    for label, text, height, places in zip(
        rows["label"], rows["text"], rows["height"], place(scaled), strict=True
    ):
        middle, top = top + height / 2, top + height
        page.write(label, _MARGIN + 12, middle)
        page.write([text], right, middle, ha="right")
        series = [
            (places[:3], middle - 4 * paired, INK, INK),
            (places[3:], middle + 6, MUTED, WHITE),
        ]
        for (effect, lower, upper), y, colour, fill in series[: 1 + paired]:
            page.line(
                (lower, y), (upper, y), colour, 1.3
            )  # matplotlib passes over what is missing.
            page.squares[colour, fill].append((effect, y))
    return bottom


def _ticks(low: float, high: float, ratio: bool) -> list[float]:
    """Round values between two ends, which for a ratio are given as powers of ten."""
    from matplotlib.ticker import Locator, LogLocator, MaxNLocator

    locator: Locator = MaxNLocator(6, steps=[1, 2, 5, 10])
    if ratio and high - low > 0.7:
        locator = LogLocator(subs=(1, 2, 5) if high - low < 2.4 else (1,), numticks=6)
    ends = (10**low, 10**high) if ratio else (low, high)
    return [float(tick) for tick in locator.tick_values(*ends) if ends[0] <= tick <= ends[1]]
