"""Hill climbing, tabu search and simulated annealing: three rules for choosing a walk's moves."""

from collections import deque
from collections.abc import Callable

import numpy as np

from bnengine.arrays import Bools, Floats
from bnengine.graph.constraints import Space
from bnengine.scores.cache.score_cache import TIE
from bnengine.search.heuristic.walk import REMOVE, REVERSE, Walk, legal_moves, unpack
from bnengine.work import Progress, part

LocalSearch = Callable[[Walk, np.random.Generator, Progress], None]

TABU_PATIENCE = 5
"""Steps for each node that tabu search takes without finding a better network."""
ANNEALING_STEPS = 30
"""Steps for each node."""
_HEAT, _COLDEST = 0.1, 0.3


def climb(walk: Walk, rng: np.random.Generator, progress: Progress) -> None:
    """Take the best move until none improves the score."""
    size, taken = len(walk.arcs), 0
    while True:
        # Nobody knows how far the top is; a sparse network has an arc or two for each node.
        step = part(progress, taken / (taken + size), (taken + 1) / (taken + 1 + size))
        step(0.0, "Climbing")
        gains = walk.gains(step, uphill_only=True)
        if gains.max() <= 2 * TIE:
            return
        walk.take(_first_best(gains))
        taken += 1


def tabu(walk: Walk, rng: np.random.Generator, progress: Progress) -> None:
    """From the top, take the best move that touches no recently changed pair of nodes."""
    climb(walk, rng, part(progress, 0.0, 0.3))
    size = len(walk.arcs)
    patience = TABU_PATIENCE * max(size, 10)
    recent: deque[tuple[int, int]] = deque(maxlen=size)
    taken = fruitless = 0
    while fruitless < patience:
        share = 0.3 + 0.7 * taken / (taken + patience)
        progress(share, "Walking on past the top")
        gains = walk.gains(part(progress, share, share))
        record = walk.best_score
        barred = np.zeros((size, size), dtype=bool)
        for one, other in recent:
            barred[one, other] = barred[other, one] = True
        gains[barred & (walk.score + gains <= record + TIE)] = -np.inf
        if gains.max() == -np.inf:
            return
        move = _first_best(gains)
        walk.take(move)
        recent.append(unpack(move, size)[1:])
        taken += 1
        fruitless = 0 if walk.best_score > record else fruitless + 1


def anneal(walk: Walk, rng: np.random.Generator, progress: Progress) -> None:
    """From the top, take random moves at a falling temperature, then climb from the best passed.

    All moves are valued at each step, so one is drawn by its gain and none is wasted on a
    rejection. The last move may not be undone at once, or a cold walk would only flicker.
    """
    climb(walk, rng, part(progress, 0.0, 0.1))
    size, pair = len(walk.arcs), (0, 0)
    # An arc's worth grows with the rows, and so must the temperature at which it can be lost.
    removals = walk.gains(part(progress, 0.1, 0.1))[REMOVE]
    hottest = max(-_HEAT * removals[np.isfinite(removals)].sum() / size, 5 * _COLDEST)
    temperatures = np.geomspace(hottest, _COLDEST, ANNEALING_STEPS * max(size, 10))
    for number, temperature in enumerate(temperatures):
        share = 0.1 + 0.85 * number / len(temperatures)
        progress(share, "Annealing")
        gains = walk.gains(part(progress, share, share))
        gains[:, pair, pair[::-1]] = -np.inf
        if gains.max() == -np.inf:
            break
        move = _draw(np.exp((gains - gains.max()) / temperature), np.isfinite(gains), rng)
        walk.take(move)
        pair = unpack(move, size)[1:]
    walk.return_to_best()
    climb(walk, rng, part(progress, 0.95, 1.0))


def with_restarts(
    search: LocalSearch, walk: Walk, restarts: int, rng: np.random.Generator, progress: Progress
) -> None:
    """Search, and search again from random changes to the best network so far."""
    for run in range(restarts + 1):
        if run:
            walk.jump(_shaken(walk.best, walk.space, rng), "restart")
        search(walk, rng, part(progress, run / (restarts + 1), (run + 1) / (restarts + 1)))


def _first_best(gains: Floats) -> int:
    return int(np.argmax(gains >= gains.max() - TIE))


def _draw(weights: Floats | float, possible: Bools, rng: np.random.Generator) -> int:
    """A move by its weight, shared within its kind so that the many additions do not swamp all."""
    totals = np.cumsum(weights * possible / np.maximum(possible.sum(axis=(1, 2), keepdims=True), 1))
    return int(np.searchsorted(totals, rng.random() * totals[-1], side="right"))


def _shaken(arcs: Bools, space: Space, rng: np.random.Generator) -> Bools:
    """A few random moves, each kind as likely as the others."""
    arcs, size = arcs.copy(), len(arcs)
    for _ in range(max(size // 2, 3)):
        legal = legal_moves(arcs, space)
        if legal.any():
            kind, parent, child = unpack(_draw(1.0, legal, rng), size)
            arcs[child, parent] ^= True
            arcs[parent, child] = kind == REVERSE
    return arcs
