"""Where nodes stand and arcs run. Graphviz sees numbered boxes, never a name."""

import threading
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pygraphviz

from bnengine.arrays import Floats
from bnengine.share.geometry import as_boxes, flatten, nearest_free_place, overlaps
from bnengine.share.shapes import Point

Link = tuple[int, int]

GRAPHVIZ = threading.Lock()
"""Graphviz keeps global state, and each visitor has a thread."""

_SCREEN = np.array([760, 620])
_CLEARANCE = 7
# If two nodes stand too close for an arc to pass, Graphviz gives up and draws every arc straight.
_GAP = 2 * _CLEARANCE + 4


class Arrangement(NamedTuple):
    """A box for each node, and for each link a path from centre to centre."""

    boxes: Floats
    paths: list[Floats]


def arrange(
    sizes: tuple[Point, ...], links: tuple[Link, ...], pinned: Mapping[int, Point]
) -> Arrangement:
    """Layers with parents first, but `pinned` nodes where given. No path crosses another node."""
    layered = _layered(sizes, links)
    boxes = layered.boxes.copy()
    for node, place in pinned.items():
        boxes[node, :2] = place
    # A node that was dropped on another gives way, as does one that has no place of its own.
    stayed = (boxes == layered.boxes).all(axis=1)
    order = sorted(range(len(sizes)), key=lambda node: (node not in pinned, not stayed[node]))
    for position, node in enumerate(order if pinned else ()):
        boxes[node, :2] = nearest_free_place(boxes[node], boxes[order[:position]], _GAP)
    stayed = (boxes == layered.boxes).all(axis=1)

    def spoiled(link: Link, path: Floats) -> bool:
        others = np.delete(boxes, link, axis=0)
        return not stayed[list(link)].all() or bool(overlaps(as_boxes(path[::2]), others, 2).any())

    paths = dict(zip(links, layered.paths, strict=True))
    if redo := tuple(link for link, path in paths.items() if spoiled(link, path)):
        paths.update(zip(redo, _routed(tuple(map(tuple, boxes.tolist())), redo), strict=True))
    return Arrangement(boxes, list(paths.values()))


@lru_cache(maxsize=32)
def _layered(sizes: tuple[Point, ...], links: tuple[Link, ...]) -> Arrangement:
    """Top to bottom, unless left to right fits a screen much better."""

    def shrinkage(arrangement: Arrangement) -> float:
        low, high = _corners(arrangement.boxes)
        return max(1.0, float(((high - low) / _SCREEN).max()))

    down = _dot(sizes, links, "TB")
    if shrinkage(down) <= 1.25:
        return down
    across = _dot(sizes, links, "LR")
    return across if 1.25 * shrinkage(across) < shrinkage(down) else down


def _dot(sizes: tuple[Point, ...], links: tuple[Link, ...], direction: str) -> Arrangement:
    boxes = as_boxes(np.zeros((len(sizes), 2)), np.reshape(sizes, (-1, 2)) / 2)
    degree = Counter(node for link in links for node in link)
    joined = sorted(degree)
    # The limits on iterations bind only on large networks, where they save many seconds.
    effort = {"nslimit": 2, "mclimit": 0.3} if len(links) > 150 else {"mclimit": 4}
    with GRAPHVIZ:
        graph = _graph(rankdir=direction, nodesep=18 / 72, ranksep=44 / 72, **effort)
        for node in joined:
            graph.add_node(node, width=(sizes[node][0] + 6) / 72, height=(sizes[node][1] + 6) / 72)
        leaves = Counter(parent for parent, child in links if degree[child] == 1)
        for parent, child in links:
            # Many leaves of one parent are staggered over layers, to keep the picture compact.
            layers = 1 + leaves[parent] // 7 if degree[child] == 1 else 1
            graph.add_edge(parent, child, minlen=1 + child % min(layers, 4))
        graph.layout("dot")
        for node in joined:
            boxes[node, :2] = _points(graph.get_node(node))[0].round()
        paths = [flatten(_points(graph.get_edge(*link))) for link in links]
        graph.close()
    _shelve(boxes, joined)
    return Arrangement(boxes, paths)


def _shelve(boxes: Floats, joined: list[int]) -> None:
    """Put the nodes without arcs in centred rows under the rest."""
    lone = [node for node in range(len(boxes)) if node not in joined]
    low, high = _corners(boxes[joined])
    room = max(high[0] - low[0], 420, 100 * np.sqrt(len(lone)))
    top = high[1] + 44
    while lone:
        ends = (2 * boxes[lone, 2] + 24).cumsum()
        count = max(1, int((ends <= room).sum()))
        row, lone = lone[:count], lone[count:]
        left = (low[0] + high[0] - ends[count - 1]) / 2
        boxes[row, 0] = (left + ends[:count] - boxes[row, 2] - 12).round()
        boxes[row, 1] = top + boxes[row, 3].max()
        top += 2 * boxes[row, 3].max() + 24


@lru_cache(maxsize=32)
def _routed(boxes: tuple[tuple[float, ...], ...], links: tuple[Link, ...]) -> list[Floats]:
    """Smooth paths round nodes that stand where they are."""
    with GRAPHVIZ:
        graph = _graph(splines=True, esep=f"+{_CLEARANCE}", sep=f"+{_GAP}", notranslate=True)
        for node, (x, y, half_width, half_height) in enumerate(boxes):
            graph.add_node(node, pos=f"{x},{-y}", width=half_width / 36, height=half_height / 36)
        graph.add_edges_from(links)
        graph.layout("nop2")
        paths = [flatten(_points(graph.get_edge(*link))) for link in links]
        graph.close()
    return paths


def _graph(**attributes: object) -> Any:
    graph = pygraphviz.AGraph(directed=True, **attributes)
    graph.node_attr.update(shape="box", label="", fixedsize=True)
    graph.edge_attr.update(dir="none", headclip=False, tailclip=False)
    return graph


def _points(item: Any) -> Floats:
    pairs = [pair.split(",") for pair in item.attr["pos"].split()]
    return np.array(pairs, dtype=float) * (1, -1)


def _corners(boxes: Floats) -> tuple[Floats, Floats]:
    if not len(boxes):
        return np.zeros(2), np.zeros(2)
    return (boxes[:, :2] - boxes[:, 2:]).min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0)
