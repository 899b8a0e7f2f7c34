"""Where nodes stand and arcs run. Graphviz sees numbered boxes, never a name."""

import math
import threading
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pygraphviz

from bnengine.arrays import Floats
from bnengine.graph.view import MANY_ARCS
from bnengine.share.drawing import crowd
from bnengine.share.drawing.geometry import Link, as_boxes, flatten, nearest_free_place, touched
from bnengine.share.drawing.shapes import Point

_Boxes = tuple[tuple[float, ...], ...]

GRAPHVIZ = threading.Lock()
"""Graphviz keeps global state, and each visitor has a thread."""

_SCREEN = np.array([760, 560])
_MOST_IN_LAYERS = 70
_CLEARANCE = 7
# If two nodes stand too close for an arc to pass, Graphviz gives up and draws every arc straight.
_GAP = 2 * _CLEARANCE + 4


class Arrangement(NamedTuple):
    """A box for each node, and for each link a path from centre to centre. A crowd has none yet."""

    boxes: Floats
    paths: dict[Link, Floats]
    crowded: bool = False


def arrange(
    layered: Arrangement, links: Sequence[Link], pinned: Mapping[int, Point]
) -> Arrangement:
    """Move the `pinned` nodes, and give each of `links` a path that crosses no other node.

    In a crowd it crosses few.
    """
    boxes = layered.boxes.copy()
    for node, place in pinned.items():
        boxes[node, :2] = place
    # A node that was dropped on another gives way, as does one that has no place of its own.
    stayed = (boxes == layered.boxes).all(axis=1)
    order = sorted(range(len(boxes)), key=lambda node: (node not in pinned, not stayed[node]))
    for position, node in enumerate(order if pinned else ()):
        boxes[node, :2] = nearest_free_place(boxes[node], boxes[order[:position]], _GAP)
    if layered.crowded or len(links) > MANY_ARCS:
        return Arrangement(boxes, crowd.bows(boxes, links))
    moved = set(np.flatnonzero((boxes != layered.boxes).any(axis=1)))

    known = {(head, tail): path[::-1] for (tail, head), path in layered.paths.items()}
    known |= layered.paths
    paths = {
        link: known[link]
        for link in links
        if link in known and moved.isdisjoint(link) and touched(known[link], boxes, 2) <= {*link}
    }
    if rest := tuple(link for link in links if link not in paths):
        paths |= _routed(_hashable(boxes), rest)
    return Arrangement(boxes, paths)


@lru_cache(maxsize=32)
def layers(sizes: tuple[Point, ...], links: tuple[Link, ...], labelled: bool) -> Arrangement:
    """Parents above, unless closer layers or left to right fit a screen much better."""
    if len(links) > MANY_ARCS or len(np.unique(links)) > _MOST_IN_LAYERS:
        return _crowded(sizes, links)
    down = _dot(sizes, links, "TB", *((34, 58) if labelled else (22, 44)))
    too_wide, too_tall = _excess(down)
    if too_wide > 2 and not labelled:
        down = _dot(sizes, links, "TB", 8, 36, ratio="compress", size="10,1000")
    elif too_wide > max(1.25, too_tall) and not labelled:
        down = _dot(sizes, links, "TB", 13, 44)
    elif too_tall > 1 and not labelled:
        down = min(_dot(sizes, links, "TB", 40 if too_wide < 1 else 14, 24), down, key=_shrinkage)
    if _shrinkage(down) <= 1.25:
        return down
    across = _dot(sizes, links, "LR", *((24, 96) if labelled else (12, 28)))
    return across if 1.1 * _shrinkage(across) < _shrinkage(down) else down


def _crowded(sizes: tuple[Point, ...], links: tuple[Link, ...]) -> Arrangement:
    boxes = as_boxes(np.zeros((len(sizes), 2)), np.divide(sizes, 2))
    joined = np.unique(links)
    among, aspect = np.searchsorted(joined, links), _SCREEN[0] / _SCREEN[1]
    boxes[joined, :2] = crowd.centres(2 * boxes[joined, 2:], among, _GAP, aspect)
    _shelve(boxes, joined.tolist(), ())
    return Arrangement(boxes, {}, crowded=True)


def _excess(arrangement: Arrangement) -> Floats:
    """Its width and height, in screens."""
    low, high = _corners(arrangement.boxes, arrangement.paths.values())
    return np.asarray((high - low) / _SCREEN)


def _shrinkage(arrangement: Arrangement) -> float:
    return float(max(1, *_excess(arrangement)))


def _dot(
    sizes: tuple[Point, ...],
    links: tuple[Link, ...],
    direction: str,
    beside: int,
    between: int,
    **more: str,
) -> Arrangement:
    """`beside` is the space between the arcs that pass a layer, and `between` that between layers.

    Nodes keep at least `_GAP` apart.
    """
    boxes = as_boxes(np.zeros((len(sizes), 2)), np.reshape(sizes, (-1, 2)) / 2)
    degree = Counter(node for link in links for node in link)
    joined = sorted(degree)
    # Graphviz holds Python's lock, so that every visitor waits while it works.
    effort = {"nslimit": 2, "mclimit": 0.5} if len(links) > 70 else {"mclimit": 4}
    with GRAPHVIZ:
        graph = _graph(
            rankdir=direction, nodesep=beside / 72, ranksep=between / 72, **effort, **more
        )
        for node in joined:
            width, height = np.add(sizes[node], (max(6, _GAP + 1 - beside), 6)) / 72
            graph.add_node(node, width=width, height=height)
        leaves = Counter(parent for parent, child in links if degree[child] == 1)
        for parent, child in links:
            # Many leaves of one parent are staggered over layers, to keep the picture compact.
            depth = 1 + leaves[parent] // 7 if degree[child] == 1 else 1
            graph.add_edge(parent, child, minlen=1 + child % min(depth, 4))
        graph.layout("dot")
        for node in joined:
            boxes[node, :2] = _points(graph.get_node(node))[0].round()
        paths = {link: flatten(_points(graph.get_edge(*link))) for link in links}
        graph.close()
    _shelve(boxes, joined, paths.values())
    return Arrangement(boxes, paths)


def _shelve(boxes: Floats, joined: list[int], paths: Iterable[Floats]) -> None:
    """Put the nodes without arcs in rows under the rest, or in columns beside a narrow picture."""
    lone = [node for node in range(len(boxes)) if node not in joined]
    low, high = _corners(boxes[joined], paths)
    shares = (high - low) / _SCREEN
    along, out = (1, 0) if shares[0] < 1 and shares[1] > max(shares[0], 0.8) else (0, 1)
    room = max(high[along] - low[along], 420, 100 * np.sqrt(len(lone)))
    edge = high[out] + 40
    while lone:
        ends = (2 * boxes[lone, 2 + along] + 24).cumsum()
        count = max(1, int((ends <= room).sum()))
        shelf, lone = lone[:count], lone[count:]
        start = (low[along] + high[along] - ends[count - 1]) / 2
        depth = boxes[shelf, 2 + out].max()
        boxes[shelf, along] = (start + ends[:count] - boxes[shelf, 2 + along] - 12).round()
        boxes[shelf, out] = round(edge + depth)
        edge += 2 * depth + 24


@lru_cache(maxsize=32)
def _routed(places: _Boxes, links: tuple[Link, ...]) -> dict[Link, Floats]:
    """Smooth paths round nodes that stand where they are.

    Paths that hug the same corners would merge into one line, so the longer of two is routed again
    round boxes that have been enlarged as far as their neighbours allow.
    """
    boxes = np.array(places)
    gaps = (abs(boxes[:, None, :2] - boxes[:, :2]) - boxes[:, None, 2:] - boxes[:, 2:]).max(axis=2)
    np.fill_diagonal(gaps, np.inf)
    spare = np.maximum(gaps.min(axis=1) - _GAP, 0) / 2
    berths = [boxes + np.outer(np.minimum(spare, by), (0, 0, 1, 1)) for by in (0, 8, 16, 24)]
    tries = max(1, 120 // max(len(boxes), len(links)))  # In a crowd, more are slow and seldom help.
    paths, used = {}, set[complex]()
    for link in sorted(links, key=lambda link: math.dist(*boxes[link, :2])):
        for enlarged in berths[:tries]:
            paths[link] = _detour(enlarged, link)
            cells = set((paths[link][15:-15] // 5 @ (1, 1j)).tolist())
            if len(cells & used) <= 8:
                break
        used |= cells
    return paths


def _detour(boxes: Floats, link: Link) -> Floats:
    """Graphviz takes time with the cube of the boxes, so it sees only those that get in the way."""
    path, seen = flatten(np.linspace(boxes[link[0], :2], boxes[link[1], :2], 4)), list(link)
    while obstacles := touched(path, boxes, _CLEARANCE - 1) - {*seen}:
        seen += sorted(obstacles)
        path = _spline(_hashable(boxes[seen]))
    return path


@lru_cache(maxsize=2048)
def _spline(boxes: _Boxes) -> Floats:
    """From the first box to the second, round the rest."""
    with GRAPHVIZ:
        graph = _graph(splines=True, esep=f"+{_CLEARANCE}", sep=f"+{_GAP}", notranslate=True)
        for node, (x, y, half_width, half_height) in enumerate(boxes):
            graph.add_node(node, pos=f"{x},{-y}", width=half_width / 36, height=half_height / 36)
        graph.add_edge(0, 1)
        graph.layout("nop2")
        path = flatten(_points(graph.get_edge(0, 1)))
        graph.close()
    return path


def _hashable(boxes: Floats) -> _Boxes:
    return tuple(map(tuple, boxes.tolist()))


def _graph(**attributes: object) -> Any:
    graph = pygraphviz.AGraph(directed=True, **attributes)
    graph.node_attr.update(shape="box", label="", fixedsize=True)
    graph.edge_attr.update(dir="none", headclip=False, tailclip=False)
    return graph


def _points(item: Any) -> Floats:
    pairs = [pair.split(",") for pair in item.attr["pos"].split()]
    return np.array([(float(x), -float(y)) for x, y in pairs])


def _corners(nodes: Floats, paths: Iterable[Floats]) -> tuple[Floats, Floats]:
    boxes = np.vstack([nodes, *map(as_boxes, paths)])
    if not len(boxes):
        return np.zeros(2), np.zeros(2)
    return (boxes[:, :2] - boxes[:, 2:]).min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0)
