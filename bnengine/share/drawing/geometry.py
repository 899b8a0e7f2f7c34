"""Paths, as arrays of points shaped (points, 2), and the boxes that they must keep out of.

A box is a row of centre x, centre y, half width and half height.
"""

import numpy as np

from bnengine.arrays import Bools, Floats
from bnengine.share.drawing.shapes import Point

Link = tuple[int, int]
"""An arc, by the numbers of its nodes."""

_STEP = 2.0
_T = np.linspace(0, 1, 24)[:, None]
_BEZIER = np.hstack([(1 - _T) ** 3, 3 * _T * (1 - _T) ** 2, 3 * _T**2 * (1 - _T), _T**3])


def flatten(controls: Floats) -> Floats:
    """A chain of cubic Bézier curves as a path with a point every two pixels."""
    path = np.vstack([_BEZIER @ controls[at : at + 4] for at in range(0, len(controls) - 1, 3)])
    along = np.append(0, np.hypot(*np.diff(path, axis=0).T).cumsum())
    even = np.linspace(0, along[-1], int(along[-1] / _STEP) + 2)
    return np.column_stack([np.interp(even, along, axis) for axis in path.T])


def overlaps(boxes: Floats, others: Floats, gap: float = 0.0) -> Bools:
    """Which of `boxes` come within `gap` of which `others`."""
    across, down = (
        abs(boxes[:, None, axis] - others[:, axis])
        < boxes[:, None, axis + 2] + others[:, axis + 2] + gap
        for axis in (0, 1)
    )
    return np.asarray(across & down)


def nearby(boxes: Floats, others: Floats, gap: float = 0.0) -> Bools:
    """Which `others` come within `gap` of the rectangle round `boxes`: a quick first sieve."""
    x, y, half_width, half_height = boxes.T
    left, right = (x - half_width).min(), (x + half_width).max()
    top, bottom = (y - half_height).min(), (y + half_height).max()
    around = np.array([[left + right, top + bottom, right - left, bottom - top]]) / 2
    return np.asarray(overlaps(around, others, gap)[0])


def touched(path: Floats, boxes: Floats, gap: float) -> set[int]:
    """The boxes that a path comes within `gap` of."""
    points = as_boxes(path[::2])
    near = np.flatnonzero(nearby(points, boxes, gap))
    return set(near[overlaps(boxes[near], points, gap).any(axis=1)].tolist())


def as_boxes(points: Floats, half_size: Floats | Point = (0, 0)) -> Floats:
    boxes = np.empty((len(points), 4), order="F")  # `overlaps` reads them column by column.
    boxes[:, :2], boxes[:, 2:] = points, half_size
    return boxes


def clip(path: Floats, tail: Floats, head: Floats) -> Floats:
    """The part between two outlines, stopping just short of the head to leave the arrow clear."""
    start = np.flatnonzero(_outside_by(path, tail) <= 0).max(initial=0)
    stop = np.flatnonzero(_outside_by(path[start:], head) <= 2).min(initial=len(path))
    return path[start : start + max(stop + 1, 2)]


def _outside_by(path: Floats, outline: Floats) -> Floats:
    sides = np.roll(outline, -1, axis=0) - outline
    normals = sides[:, ::-1] * (1, -1) / np.hypot(*sides.T)[:, None]
    return np.asarray((path @ normals.T - (outline * normals).sum(axis=1)).max(axis=1))


def simplify(path: Floats) -> tuple[Point, ...]:
    """Only the points at which the path has turned by another two degrees."""
    steps = np.diff(path, axis=0)
    turns = abs(np.diff(np.unwrap(np.arctan2(steps[:, 1], steps[:, 0]))))
    bends = np.diff(np.append(0, turns).cumsum() // np.radians(2)) > 0
    kept = path[np.concatenate([[True], bends, [True]])]
    return tuple((x, y) for x, y in kept.round(1).tolist())


def nearest_free_place(box: Floats, taken: Floats, gap: float) -> Floats:
    """The centre closest to the box's own at which it keeps `gap` from all that are taken."""
    turns = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    directions = np.column_stack([np.cos(turns), np.sin(turns)])
    places, radius = box[None, :2], 0
    while (blocked := overlaps(as_boxes(places, box[2:]), taken, gap).any(axis=1)).all():
        radius += 6
        places = (box[:2] + radius * directions).round()
    return np.asarray(places[blocked.argmin()])
