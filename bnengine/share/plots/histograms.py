"""Two groups' distributions of a probability, back to back."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from bnengine.arrays import Floats
from bnengine.share.charts import INK, MUTED, chart, tint
from bnengine.share.plots.axis import Axis
from bnengine.share.plots.lines import COLOURS

if TYPE_CHECKING:
    from bnengine.share.plots.sheet import Sheet

# Lengths are in points.
_WIDTH, _HALF, _MARGIN, _AXIS = 540, 118, 24, 44


def back_to_back(groups: Mapping[str, Floats], title: str, format: str) -> bytes:
    """Each group has rows of a bin's two ends and its count. A bar's area is its share."""
    densities = [
        bins[:, 2] / (bins[:, 1] - bins[:, 0]) / max(bins[:, 2].sum(), 1)
        for bins in groups.values()
    ]
    scale = (_HALF - 40) / (np.concatenate(densities).max() or 1)

    def paint(sheet: "Sheet") -> None:
        x = Axis([0, 1], _MARGIN, _WIDTH - _MARGIN, margin=0)
        halves = zip(groups.items(), densities, COLOURS, (1, -1), strict=False)
        for (name, bins), density, colour, way in halves:
            sheet.text(name, (_MARGIN, _HALF + way * (_HALF - 12)), colour)
            for (low, high, count), length in zip(bins, way * scale * density, strict=True):
                if count:
                    middle, size = x((low + high) / 2), (x(high) - x(low), length)
                    sheet.box((middle, _HALF + length / 2), size, tint(colour, 0.35), colour)
                    place = middle, _HALF + length + way * 9
                    sheet.text(f"{count:,.0f}", place, MUTED, 11, "center")
        sheet.line([(x.start, _HALF), (x.stop, _HALF)], INK)
        x.paint_across(sheet, 2 * _HALF, percent=True)
        sheet.text(title, (_WIDTH / 2, 2 * _HALF + 31), align="center")

    return chart(paint, (_WIDTH, 2 * _HALF + _AXIS), format)
