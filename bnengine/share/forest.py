"""A forest plot of the effects table, for the app, the report and a journal alike."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bnengine.arrays import Floats
from bnengine.inference.effects import (
    INTERVAL,
    LIMITS,
    UNADJUSTED,
    effect_texts,
    is_ratio,
    outcome_label,
)
from bnengine.share.charts import INK, MUTED, RULE, WHITE, add_axes, chart, number
from bnengine.share.drawing.shapes import (
    FONT_SIZE,
    LINE_HEIGHT,
    SMALL_FONT_SIZE,
    SMALL_LINE_HEIGHT,
    text_width,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Lengths are in points.
_MARGIN, _GAP, _PLOT, _AXIS, _KEY = 14, 26, 300, 36, 18
_LABEL_LENGTH = 46
# Further out a ratio is drawn at the edge; matplotlib's ticks would overflow.
_LARGEST_RATIO = 1e100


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
        from matplotlib.lines import Line2D

        def write(lines: list[str], x: float, middle: float, **look: Any) -> None:
            spacing = LINE_HEIGHT if look.get("size") == FONT_SIZE else SMALL_LINE_HEIGHT
            for row, line in enumerate(lines):
                baseline = middle + (row - (len(lines) - 1) / 2) * spacing + 4
                figure.text(x / width, 1 - baseline / height, line, **look)

        top, right = float(_MARGIN), width - _MARGIN
        for (title, own), heading in zip(panels, headings, strict=True):
            measure = f"{own['measure'].iloc[0].capitalize()} ({INTERVAL})"
            write(title, _MARGIN, top + heading / 2 - 2, size=FONT_SIZE)
            write([measure], right, top + heading / 2 - 2, color=MUTED, ha="right")
            top += heading
            ends, level = [_MARGIN / width, right / width], [1 - (top - 2) / height] * 2
            figure.add_artist(Line2D(ends, level, color=RULE, lw=0.6))
            middles = (own["height"].cumsum() - own["height"] / 2).to_numpy(float)
            for label, text, middle in zip(own["label"], own["text"], top + middles, strict=True):
                write(label, _MARGIN + 12, middle)
                write([text], right, middle, ha="right")
            _paint_panel(add_axes(figure, left, top, _PLOT, own["height"].sum()), own, middles)
            top += own["height"].sum() + _AXIS
        write([key] * bool(key), _MARGIN, top + 8, color=MUTED)

    return chart(paint, (width, height), format)


def _paint_panel(axes: "Axes", rows: pd.DataFrame, middles: Floats) -> None:
    paired, ratio = UNADJUSTED[0] in rows, bool(rows["ratio"].iloc[0])
    values = rows[LIMITS + UNADJUSTED * paired].to_numpy(float)
    values = np.clip(values, *_set_scale(axes, values, ratio))
    axes.set_ylim(rows["height"].sum(), 0)
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    axes.axvline(float(ratio), color=MUTED, lw=0.7)
    series = [(values[:, :3], middles - 4 * paired, INK, INK)]
    series += [(values[:, 3:], middles + 6, MUTED, WHITE)] * paired
    for limits, heights, colour, fill in series:
        effect, lower, upper = limits.T
        axes.hlines(heights, lower, upper, colour, lw=1.3)
        axes.plot(effect, heights, "s", ms=6, mec=colour, mfc=fill, clip_on=False)


def _set_scale(axes: "Axes", values: Floats, ratio: bool) -> tuple[float, float]:
    """From the lowest value to the highest, no effect included. Returns the two ends."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

    with np.errstate(divide="ignore", invalid="ignore"):
        scaled = np.log10(values) if ratio else values
    reach = np.log10(_LARGEST_RATIO) if ratio else np.inf
    span = np.append(scaled[np.abs(scaled) < reach], 0)
    margin = 0.05 * np.ptp(span) or 0.5
    low, high = span.min() - margin, span.max() + margin
    decades = high - low if ratio else 0
    if ratio:
        axes.set_xscale("log")
        low, high = 10**low, 10**high
    axes.set_xlim(low, high)
    ticks = LogLocator(numticks=5) if decades > 2.4 else LogLocator(subs=(1, 2, 5), numticks=9)
    axes.xaxis.set_major_locator(ticks if decades > 0.7 else MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(number)
    return low, high
