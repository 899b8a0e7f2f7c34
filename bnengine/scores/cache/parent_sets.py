"""The parent sets that a Space allows: counting, sampling and listing them."""

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.compiled import kernel
from bnengine.graph.constraints import Space

_DRAWS = 4
_LARGEST_SAMPLED = 12


def count_sets(space: Space) -> Floats:
    """The number of parent sets, by child and by number of parents beyond the required ones."""
    required = space.required.sum(axis=1)
    choices, room = space.allowed.sum(axis=1) - required, space.limits - required
    sizes = np.arange(room.max() + 1)
    counts = np.ones((len(room), len(sizes)))
    counts[:, 1:] = ((choices[:, None] - sizes[:-1]) / sizes[1:]).cumprod(axis=1).round()
    return np.where(sizes <= room[:, None], counts, 0.0)


def sample_sets(space: Space) -> tuple[Ints, Ints, Floats]:
    """Children and parents of a few sets of each node and size, and how many each stands for."""
    counts, k = count_sets(space), len(space.limits)
    order = np.random.default_rng(0).random((_DRAWS, k, k)) - 2 * space.required - space.allowed
    child, level = np.nonzero(counts[:, : _LARGEST_SAMPLED + 1])
    sizes = space.required.sum(axis=1)[child] + level
    width = int(sizes.max())
    parents = np.where(np.arange(width) < sizes[:, None], order.argsort()[:, child, :width], -1)
    parents = parents.astype(np.int32).reshape(_DRAWS * len(child), width)
    parents.view(np.uint32).sort(axis=1)  # Unsigned, so that the padding goes last.
    weights = np.tile(counts[child, level], _DRAWS)
    return (
        np.tile(child, _DRAWS).astype(np.int32),
        parents,
        weights * (counts.sum() / weights.sum()),
    )


@kernel
def set_sizes(parents: Ints) -> Ints:
    sizes = np.zeros(len(parents), np.int64)
    for s in range(len(parents)):
        for parent in parents[s]:
            sizes[s] += parent >= 0
    return sizes


@kernel
def extended(
    children: Ints, parents: Ints, last: Ints, optional: Bools, limits: Ints
) -> tuple[Ints, Ints, Ints]:
    """Each set with one more optional parent, later than its `last` so that none comes twice."""
    sizes, count = set_sizes(parents), 0
    for s, child in enumerate(children):
        for added in range(last[s] + 1, len(optional) if sizes[s] < limits[child] else 0):
            count += optional[child, added]
    new_children, new_last = np.empty(count, np.int32), np.empty(count, np.int64)
    new_parents, count = np.full((count, parents.shape[1] + 1), -1, np.int32), 0
    for s, child in enumerate(children):
        for added in range(last[s] + 1, len(optional) if sizes[s] < limits[child] else 0):
            if optional[child, added]:
                new_children[count], new_last[count], place = child, added, 0
                for position in range(sizes[s]):
                    parent = parents[s, position]
                    if parent < added:
                        place += 1
                    new_parents[count, position if parent < added else position + 1] = parent
                new_parents[count, place] = added
                count += 1
    return new_children, new_parents, new_last
