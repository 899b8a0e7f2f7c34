"""What all charts share: one look, real text in SVG and PDF, and PNG at print resolution.

A chart is a function that paints on a matplotlib `Figure`. pyplot is not used, since its state is
shared between the app's threads, and matplotlib is imported only when a chart is drawn.
"""

import io
import math
import threading
import unicodedata
import warnings
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from bnengine.errors import require_choice

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.transforms import Transform

FORMATS = ("svg", "pdf", "png")
INK, MUTED, RULE, WHITE = "#111111", "#505050", "#bbbbbb", "#ffffff"

_DPI, _MOST_PIXELS, _LONGEST_SIDE = 300, 25e6, 30_000
_STYLE: dict[Any, Any] = {
    "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
    "font.size": 12,
    "text.color": INK,
    "text.parse_math": False,  # A name with two dollar signs is no formula.
    "axes.edgecolor": INK,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "svg.fonttype": "none",
    "svg.hashsalt": "bnengine",  # With no date either, the same chart is the same file.
    "pdf.fonttype": 42,  # TrueType, which journals ask for.
}
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
# Text is measured as Arial, and matplotlib's own font is this much wider.
_DEJAVU_WIDTH = 1.12

_drawing = threading.Lock()  # The style is global while it applies.


def chart(paint: Callable[["Figure"], None], size: tuple[float, float], format: str) -> bytes:
    """The file of what `paint` draws on a figure whose width and height are given in points.

    Raises InputError unless `format` is one of `FORMATS`.
    """
    require_choice("figure format", format, FORMATS)
    import matplotlib.style
    from matplotlib.figure import Figure

    width, height = size
    dots = 72 * min(math.sqrt(_MOST_PIXELS / (width * height)), _LONGEST_SIDE / max(size))
    content = io.BytesIO()
    with _drawing, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The manual states that limit.
        figure = Figure((width / 72, height / 72), dpi=72)
        paint(figure)
        _set_fonts(figure, as_installed=format != "svg")
        figure.savefig(content, format=format, dpi=min(_DPI, dots), metadata=_UNDATED.get(format))
    return content.getvalue()


def in_points(figure: "Figure", left: float = 0, top: float = 0) -> "Transform":
    """For a chart that is laid out in points, with y downwards, from this top left corner."""
    from matplotlib.transforms import Affine2D

    inches = Affine2D().translate(-left, -top).scale(1 / 72, -1 / 72)
    return inches.translate(0, figure.get_figheight()) + figure.dpi_scale_trans


def number(value: float, _: object = None) -> str:
    """A tick's label. matplotlib's own would be a formula on a logarithmic axis."""
    return f"{value:z,.7g}".replace("-", "−")


def _set_fonts(figure: "Figure", as_installed: bool) -> None:
    """An SVG names its fonts, and leaves it to the reader's program to find them."""
    from matplotlib.font_manager import FontProperties, findfont, get_font
    from matplotlib.text import Text

    usual = get_font(findfont(FontProperties()))
    known = usual.get_charmap()
    for text in figure.findobj(Text):
        words = "".join(
            " " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text.get_text()
        )
        text.set_text(words)
        if as_installed and usual.family_name == "DejaVu Sans":
            text.set_fontsize(float(text.get_fontsize()) / _DEJAVU_WIDTH)
        others = (_font_with(ord(letter)) for letter in words if ord(letter) not in known)
        if as_installed and (families := dict.fromkeys(filter(None, others))):
            text.set_fontfamily(["sans-serif", *families])


@cache
def _font_with(character: int) -> str | None:
    """matplotlib falls back only on fonts that it is told of."""
    from matplotlib.font_manager import fontManager, get_font

    fonts = (font for font in fontManager.ttflist if "Last Resort" not in font.name)
    return next((one.name for one in fonts if get_font(one.fname).get_char_index(character)), None)
