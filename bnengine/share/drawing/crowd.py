"""Where nodes stand and arcs run when there are too many arcs for layers.

Layers would be many screens long, and Graphviz would hold Python's lock for seconds while it made
them. Here neighbours stand close together on a grid of the screen's shape, and an arc may pass
behind a node.
"""

from collections.abc import Sequence

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.blas import one_thread
from bnengine.share.drawing.geometry import Link, flatten

_SLOTS_PER_NODE, _FEWEST_SLOTS = 1.3, 180
_ROUNDS = 40
_BENDS = np.array([0, 14, -14, 28, -28, 44, -44, 64, -64])


@one_thread()
def centres(sizes: Floats, links: Ints, gap: float, aspect: float) -> Floats:
    """A slot for each node, as near as can be to where the lengths of paths would put it."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    cell = sizes.max(axis=0) + gap + 2
    slots = max(_SLOTS_PER_NODE * len(sizes), min(_FEWEST_SLOTS, 3 * len(sizes)))
    columns = max(1, round(np.sqrt(slots * aspect * cell[1] / cell[0])))
    row, column = np.divmod(np.arange(columns * np.ceil(slots / columns)), columns)
    grid = (np.column_stack([column + row % 2 / 2, row]) * cell).round()
    # By rank, since a network is dense in its middle and a grid is not.
    ranks = _by_distances(len(sizes), links).argsort(axis=0).argsort(axis=0)
    wanted = ranks / (len(sizes) - 1) * grid.max(axis=0)
    return np.asarray(grid[linear_sum_assignment(cdist(wanted, grid, "sqeuclidean"))[1]])


def _by_distances(size: int, links: Ints) -> Floats:
    """By stress majorisation."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import shortest_path
    from scipy.spatial.distance import cdist

    graph = csr_array((np.ones(len(links)), links.T.astype(np.int32)), shape=(size, size))
    steps = shortest_path(graph, directed=False, unweighted=True)
    steps[np.isinf(steps)] = steps[np.isfinite(steps)].max() + 1
    weights = np.divide(1, steps**2, out=np.zeros_like(steps), where=steps > 0)
    solver = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / size)
    places = np.random.default_rng(0).normal(size=(size, 2))
    for _ in range(_ROUNDS):
        pull = weights * steps / np.maximum(cdist(places, places), 1e-9)
        places = solver @ (pull.sum(axis=1)[:, None] * places - pull @ places)
    return places


def bows(boxes: Floats, links: Sequence[Link]) -> dict[Link, Floats]:
    """For each link, the gentlest bow that spends the least of its way behind nodes."""
    low, high = boxes[:, :2] - boxes[:, 2:] - 3, boxes[:, :2] + boxes[:, 2:] + 3
    corner, pixel = low.min(axis=0), max(4, np.ptp([low, high], axis=(0, 1)).max() / 1000)

    def pixels(points: Floats) -> Ints:
        return np.asarray((points - corner) // pixel + 1, np.int32)

    owner = np.full(pixels(high.max(axis=0)) + 2, -1, np.int32)
    for node, ((left, top), (right, bottom)) in enumerate(
        zip(pixels(low), pixels(high), strict=True)
    ):
        owner[left : right + 1, top : bottom + 1] = node

    ends = np.reshape(links, (-1, 2)).astype(int)
    tails, heads = boxes[ends[:, 0], :2], boxes[ends[:, 1], :2]
    way = heads - tails
    aside = way[:, ::-1] * (1, -1) / np.hypot(*way.T)[:, None]
    t = np.linspace(0, 1, 48)[:, None]
    hidden = []
    for bend in _BENDS:
        points = tails[:, None] + t * way[:, None] + 4 * bend * t * (1 - t) * aside[:, None]
        behind = owner[*np.clip(pixels(points), 0, np.subtract(owner.shape, 1)).T]
        hidden.append(((behind >= 0) & (behind != ends[:, 0]) & (behind != ends[:, 1])).sum(axis=0))
    bulge = 4 / 3 * _BENDS[np.argmin(hidden, axis=0), None] * aside
    controls = np.stack([tails, tails + way / 3 + bulge, heads - way / 3 + bulge, heads], axis=1)
    return dict(zip(links, map(flatten, controls), strict=True))
