"""How a node looks: its wrapped name, and an outline and colour for each family.

Lengths are in pixels at natural size, and y points down.
"""

import math
import re
import unicodedata
from collections.abc import Callable
from itertools import cycle
from typing import NamedTuple

Point = tuple[float, float]

FONT_SIZE = 15
LINE_HEIGHT = 18
SMALL_FONT_SIZE = 12
SMALL_LINE_HEIGHT = 14
_LINE_LENGTH = 18


def _pill(x: float, y: float) -> list[Point]:
    return _rounded(x, y, min(y, 26))


def _box(x: float, y: float) -> list[Point]:
    return _rounded(x, y, 2)


def _hexagon(x: float, y: float) -> list[Point]:
    return [(x, 0), (x - 13, y), (13 - x, y), (-x, 0), (13 - x, -y), (x - 13, -y)]


def _parallelogram(x: float, y: float) -> list[Point]:
    return [(x, -y), (x - 12, y), (-x, y), (12 - x, -y)]


def _trapezium(x: float, y: float) -> list[Point]:
    return [(x - 12, -y), (x, y), (-x, y), (12 - x, -y)]


def _leaf(x: float, y: float) -> list[Point]:
    return _rounded(x, y, 20, 1, 20, 1)


def _half_round(x: float, y: float) -> list[Point]:
    """Half a binomial node and half a Gaussian one."""
    return _rounded(x, y, min(y, 26), 2, 2, min(y, 26))


def _house(x: float, y: float) -> list[Point]:
    return [(x, 10 - y), (x, y), (-x, y), (-x, 10 - y), (0, -y)]


def _signpost(x: float, y: float) -> list[Point]:
    return [(x, 0), (x - 15, y), (-x, y), (-x, -y), (x - 15, -y)]


def _rounded(x: float, y: float, *radii: float) -> list[Point]:
    """One radius for all corners, or one for each, clockwise from the bottom right."""
    corners = zip([(1, 1), (-1, 1), (-1, -1), (1, -1)], cycle(radii))
    return [
        (
            across * (x - radius) + radius * math.cos((corner + turn) * math.pi / 2),
            down * (y - radius) + radius * math.sin((corner + turn) * math.pi / 2),
        )
        for corner, ((across, down), radius) in enumerate(corners)
        for turn in ([step / 8 for step in range(9)] if radius > 4 else [0, 1])
    ]


class Look(NamedTuple):
    """`corners(half width, half height)` goes clockwise round a convex shape."""

    colour: str
    corners: Callable[[float, float], list[Point]]
    padding: float

    def outline(self, width: float, height: float) -> tuple[Point, ...]:
        corners = self.corners(width / 2, height / 2)
        return tuple(dict.fromkeys((round(x, 2), round(y, 2)) for x, y in corners))

    def size(self, lines: tuple[str, ...]) -> Point:
        width = max(text_width(line, FONT_SIZE) for line in lines) + 2 * self.padding
        return max(2 * math.ceil(width / 2), 56), len(lines) * LINE_HEIGHT + 16


# The first five are Okabe and Ito's colours. No nine stay apart under colour blindness, so it is
# the shape that tells the family.
LOOKS = {
    "gaussian": Look("#3a9bdc", _pill, 16),
    "binomial": Look("#e69f00", _box, 12),
    "poisson": Look("#009e73", _hexagon, 19),
    "multinomial": Look("#cc79a7", _parallelogram, 19),
    "negative_binomial": Look("#d55e00", _trapezium, 19),
    "lognormal": Look("#7c6fe0", _leaf, 16),
    "two_part": Look("#8f9a27", _half_round, 15),
    "ordinal": Look("#a9744f", _house, 14),
    "time_to_event": Look("#e0445a", _signpost, 18),
}
UNKNOWN_FAMILY = Look("#8a919c", lambda x, y: _rounded(x, y, 8), 13)


def wrap(name: str) -> tuple[str, ...]:
    """The whole name, in lines that break after a space or punctuation where they can."""
    printable = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in name)
    length = max(_LINE_LENGTH, round(2.8 * math.sqrt(len(name))))
    lines = [""]
    for word in re.findall(rf"[^ _./-]{{1,{length}}}[ _./-]?|.", printable):
        if len(lines[-1] + word.rstrip()) > length and lines[-1]:
            lines.append("")
        lines[-1] += word
    return tuple(line.strip() for line in lines)


def text_width(text: str, font_size: float) -> float:
    """Close to Arial's widths. Measuring a real font would tie the layout to the machine."""

    def ems(character: str) -> float:
        if character in "ijlI.,:;'|!":
            return 0.25
        if character in " ftr/\\()[]-":
            return 0.32
        if character in "mwMW@%→" or unicodedata.east_asian_width(character) in "WF":
            return 0.9 if character.isascii() else 1.0
        return 0.7 if character.isupper() or character == "&" else 0.56

    return font_size * sum(map(ems, text))
