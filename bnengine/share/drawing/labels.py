"""Where to write arcs' labels and nodes' badges so that they hide the least."""

from collections.abc import Sequence

import numpy as np

from bnengine.arrays import Floats
from bnengine.share.drawing import shapes
from bnengine.share.drawing.geometry import as_boxes, nearby, overlaps
from bnengine.share.drawing.shapes import Point

_ALONG = np.linspace(0.1, 0.8, 15)
_ASIDE = np.array([(0, 0), (-1, 0), (1, 0)])
_AROUND = np.array([(0, -1), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1)])


def label_size(text: str) -> Point:
    if not text:
        return 0, 0
    lines = text.split("\n")
    width = max(shapes.text_width(line, shapes.SMALL_FONT_SIZE) for line in lines)
    return width + 8, len(lines) * shapes.SMALL_LINE_HEIGHT + 2


class Labeller:
    """Each text takes the best spot that is left, clear of nodes, arrowheads, texts and arcs."""

    def __init__(self, nodes: Floats, paths: Sequence[Floats]) -> None:
        heads = [as_boxes(path[-4:][:1], (5, 5)) for path in paths]
        self._taken = np.vstack([nodes, *heads])
        self._ink = as_boxes(np.vstack([np.empty((0, 2)), *(path[::4] for path in paths)]))

    def badge(self, text: str, node: Floats) -> Point:
        """On the edge of a node's box."""
        if not text:
            return 0, 0
        places = node[:2] + _AROUND * (node[2:] + np.array([-6, 4]))
        options = as_boxes(places, np.divide(label_size(text), 2))
        return self._take(options, np.linspace(0, 0.9, len(options)))

    def label(self, text: str, path: Floats) -> Point:
        """Near the middle of a path: on it, or failing that beside it."""
        if not text:
            return 0, 0
        half = np.divide(label_size(text), 2)
        places = path[(_ALONG * len(path)).astype(int), None] + _ASIDE * (half - 3)
        options = as_boxes(places.reshape(-1, 2), half)
        dislike = 4 * abs(_ALONG[:, None] - 0.45) + 3 * abs(_ASIDE[:, 0])
        own_ink = overlaps(options, as_boxes(path[::4])).sum(axis=1)
        return self._take(options, dislike.ravel() - own_ink)

    def _take(self, options: Floats, dislike: Floats) -> Point:
        clashes = overlaps(options, self._taken, 1).sum(axis=1)
        hidden = overlaps(options, self._ink[nearby(options, self._ink)]).sum(axis=1)
        best = options[np.argmin(50 * clashes + hidden + dislike)]
        self._taken = np.vstack([self._taken, best])
        return round(float(best[0]), 1), round(float(best[1]), 1)
