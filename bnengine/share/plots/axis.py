"""From values to places on a sheet, with round ticks."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bnengine.share.charts import INK, MUTED

if TYPE_CHECKING:
    from bnengine.share.plots.sheet import Sheet

# Further out a ratio is drawn at the edge; matplotlib's ticks would overflow.
_MOST_DECADES = 100


class Axis:
    """It runs from the place `start` to `stop`, and has room for all the finite `values`."""

    def __init__(
        self, values: ArrayLike, start: float, stop: float, log: bool = False, margin: float = 0.05
    ) -> None:
        self.start, self.stop, self._log = start, stop, log
        scaled = self._scaled(np.ravel(values))
        span = scaled[np.abs(scaled) < (_MOST_DECADES if log else np.inf)]
        low, high = (span.min(), span.max()) if len(span) else (0, 0)
        extra = margin * (high - low) if high > low else 0.5
        self._low, self._high = low - extra, high + extra

    def __call__(self, values: ArrayLike) -> Any:
        share = (self._scaled(values) - self._low) / (self._high - self._low)
        return self.start + (self.stop - self.start) * np.clip(share, 0, 1)

    def paint_across(self, sheet: "Sheet", y: float, percent: bool = False) -> None:
        sheet.line([(self.start, y), (self.stop, y)], INK)
        for x, label in self._ticks(percent):
            sheet.line([(x, y), (x, y + 4)], INK)
            sheet.text(label, (x, y + 13), MUTED, align="center")

    def paint_upright(self, sheet: "Sheet", x: float, percent: bool = False) -> None:
        sheet.line([(x, self.start), (x, self.stop)], INK)
        for y, label in self._ticks(percent):
            sheet.line([(x - 4, y), (x, y)], INK)
            sheet.text(label, (x - 7, y), MUTED, align="right")

    def _scaled(self, values: ArrayLike) -> Any:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log10(np.asarray(values, float)) if self._log else np.asarray(values, float)

    def _ticks(self, percent: bool) -> list[tuple[float, str]]:
        from matplotlib.ticker import Locator, LogLocator, MaxNLocator

        decades, most = self._high - self._low, 6 if abs(self.stop - self.start) > 250 else 5
        locator: Locator = MaxNLocator(most, steps=[1, 2, 5, 10])
        if self._log and decades > 0.7:
            locator = LogLocator(subs=(1, 2, 5) if decades < 2.4 else (1,), numticks=most)
        low, high = (10**self._low, 10**self._high) if self._log else (self._low, self._high)
        slack = 0 if self._log else 1e-9 * (high - low)
        ticks = [
            one for one in locator.tick_values(low, high) if low - slack <= one <= high + slack
        ]
        comma = "," * bool(max(abs(low), abs(high)) >= 1e4)  # A year has none.
        words = (f"{100 * one:z.4g}%" if percent else f"{one:z{comma}.7g}" for one in ticks)
        return [(x, one.replace("-", "−")) for x, one in zip(self(ticks), words, strict=True)]
