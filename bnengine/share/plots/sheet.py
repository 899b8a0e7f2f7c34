"""A page measured in points, with y downwards, on which later marks lie on top.

Marks go straight to matplotlib's renderer. With an artist for each, and axes for each panel, a
chart of a few hundred labels takes several times as long.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from bnengine.share.charts import INK
from bnengine.share.drawing.shapes import SMALL_FONT_SIZE, Point
from bnengine.share.legible import one_line

# As shares of the font's size: from line to line, and from a line's middle down to its baseline.
_SPACING, _TO_BASELINE = 1.2, 0.35
# Text is laid out as Arial, and matplotlib's own font is this much wider.
_DEJAVU_WIDTH = 1.12
_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2


class Sheet(Artist):
    """Text is `measured` in this computer's fonts, or else left to the program that shows it."""

    def __init__(self, paint: Callable[["Sheet"], None], height: float, measured: bool) -> None:
        super().__init__()
        self._paint, self._height, self._measured = paint, height, measured
        self._fonts: dict[tuple[object, ...], FontProperties] = {}
        self._anchor = Text()  # SVG takes the alignment from it.
        usual = get_font(findfont(FontProperties()))
        self._letters = usual.get_charmap() if measured else {}
        self._shrinkage = _DEJAVU_WIDTH if measured and usual.family_name == "DejaVu Sans" else 1

    def draw(self, renderer: Any) -> None:
        self._renderer = renderer
        self.start_at((0, 0))
        self._paint(self)

    def start_at(self, corner: Point) -> None:
        """Give the top left corner these coordinates."""
        scale = self._renderer.points_to_pixels(1)
        shift = Affine2D().translate(-corner[0], -corner[1] - self._height)
        self._to_device = shift.scale(scale, -scale)

    def line(
        self, points: ArrayLike, colour: str, width: float = 0.7, dashes: Sequence[float] = ()
    ) -> None:
        """It has a gap wherever a point is missing."""
        pen = self._pen(colour, width)
        pen.set_dashes(0, dashes or None)
        self._renderer.draw_path(pen, Path(points), self._to_device)

    def polygon(self, corners: ArrayLike, fill: str, border: str, width: float = 0.7) -> None:
        points = np.asarray(corners, float)
        if np.isfinite(points).all():
            path, pen = Path(np.vstack([points, points[:1]]), closed=True), self._pen(border, width)
            self._renderer.draw_path(pen, path, self._to_device, to_rgba(fill))

    def box(self, centre: Point, size: Point, fill: str, border: str, width: float = 0.7) -> None:
        self.polygon(_CORNERS * size + centre, fill, border, width)

    def dot(self, centre: Point, fill: str, border: str, radius: float = 3) -> None:
        if np.isfinite(centre).all():
            circle, pen = Path.circle(centre, radius), self._pen(border, 1)
            self._renderer.draw_path(pen, circle, self._to_device, to_rgba(fill))

    def text(
        self,
        lines: str | Sequence[str],
        at: Point,
        colour: str = INK,
        size: float = SMALL_FONT_SIZE,
        align: Literal["left", "center", "right"] = "left",
    ) -> None:
        """One line or several, whose middle is at the height of `at`."""
        lines, renderer = [lines] if isinstance(lines, str) else lines, self._renderer
        self._anchor.set_horizontalalignment(align)
        for row, line in enumerate(map(one_line, lines)):
            down = ((row - (len(lines) - 1) / 2) * _SPACING + _TO_BASELINE) * size
            x, y, _ = self._to_device.get_matrix() @ (at[0], at[1] + down, 1)
            self._anchor.set_position((x, y))
            font = self._font(line, size)
            if self._measured and align != "left":
                width = renderer.get_text_width_height_descent(line, font, False)[0]
                x -= width if align == "right" else width / 2
            y = renderer.get_canvas_width_height()[1] - y if renderer.flipy() else y
            if line:
                renderer.draw_text(self._pen(colour, 0), x, y, line, font, 0, False, self._anchor)

    def _pen(self, colour: str, width: float) -> Any:
        pen = self._renderer.new_gc()
        pen.set_foreground(colour)
        pen.set_linewidth(width)
        return pen

    def _font(self, line: str, size: float) -> FontProperties:
        lacking = (letter for letter in map(ord, line) if letter not in self._letters)
        others = dict.fromkeys(filter(None, map(_font_with, lacking))) if self._measured else {}
        if (key := (size, *others)) not in self._fonts:
            families = ["sans-serif", *others]
            self._fonts[key] = FontProperties(family=families, size=size / self._shrinkage)
        return self._fonts[key]


@cache
def _font_with(character: int) -> str | None:
    """matplotlib falls back only on fonts that it is told of."""
    fonts = (font for font in fontManager.ttflist if "Last Resort" not in font.name)
    return next((one.name for one in fonts if get_font(one.fname).get_char_index(character)), None)
