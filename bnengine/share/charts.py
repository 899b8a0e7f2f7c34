"""What all charts share: one look, real text in SVG and PDF, and PNG at print resolution.

A chart is a function that paints on a `Sheet`. pyplot is not used, since its state is shared
between the app's threads, and matplotlib is imported only when a chart is drawn.
"""

import io
import math
import threading
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from bnengine.errors import require_choice

if TYPE_CHECKING:
    from bnengine.share.plots.sheet import Sheet

FORMATS = ("svg", "pdf", "png")
INK, MUTED, RULE, WHITE = "#111111", "#505050", "#bbbbbb", "#ffffff"

_DPI, _MOST_PIXELS, _LONGEST_SIDE = 300, 25e6, 30_000
_STYLE: dict[Any, Any] = {
    "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
    "svg.fonttype": "none",
    "svg.hashsalt": "bnengine",  # With no date either, the same chart is the same file.
    "pdf.fonttype": 42,  # TrueType, which journals ask for.
}
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}

_drawing = threading.Lock()  # The style is global while it applies.


def chart(paint: Callable[["Sheet"], None], size: tuple[float, float], format: str) -> bytes:
    """The file of what `paint` draws on a sheet whose width and height are given in points.

    Raises InputError unless `format` is one of `FORMATS`.
    """
    require_choice("figure format", format, FORMATS)
    import matplotlib.style
    from matplotlib.figure import Figure

    from bnengine.share.plots.sheet import Sheet

    width, height = size
    dots = 72 * min(math.sqrt(_MOST_PIXELS / (width * height)), _LONGEST_SIDE / max(size))
    content = io.BytesIO()
    with _drawing, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The manual states that limit.
        figure = Figure((width / 72, height / 72), dpi=72)
        figure.add_artist(Sheet(paint, height, measured=format != "svg"))
        figure.savefig(content, format=format, dpi=min(_DPI, dots), metadata=_UNDATED.get(format))
    return content.getvalue()


def tint(colour: str, strength: float) -> str:
    """Mixed with white, since journals turn transparency down."""
    channels = bytes.fromhex(colour[1:])
    return "#" + bytes(round(255 - strength * (255 - channel)) for channel in channels).hex()
