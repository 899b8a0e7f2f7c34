"""Hill climbing, tabu search and simulated annealing: three rules for choosing a walk's moves."""

from collections import deque
from collections.abc import Callable

import numpy as np

from bnengine.arrays import Bools, Floats
from bnengine.graph.constraints import Space
from bnengine.scores.cache import TIE
from bnengine.search.walk import REVERSE, Walk, legal_moves, unpack
from bnengine.work import Progress, part

LocalSearch = Callable[[Walk, np.random.Generator, Progress], None]

TABU_PATIENCE = 3
"""Steps for each node that tabu search takes without finding a better network."""
ANNEALING_STEPS = 30
"""Steps for each node."""
_COLDEST = 0.3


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
    recent: deque[tuple[int, int]] = deque(maxlen=max(size // 2, 2))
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
    """Metropolis moves at a falling temperature, then a climb from the best network passed.

    Each move is drawn in proportion to its chance of being accepted, which gives the same path
    without the rejections (Bortz, Kalos and Lebowitz 1975).
    """
    size = len(walk.arcs)
    # An arc's worth grows with the rows, and so must the temperature at which it can be lost.
    strongest = np.abs(np.nan_to_num(walk.gains(part(progress, 0, 0)), neginf=0)).max(axis=(0, 1))
    hottest = max(float(strongest.mean()) / 10, 10 * _COLDEST)
    temperatures = np.geomspace(hottest, _COLDEST, ANNEALING_STEPS * max(size, 10))
    for number, temperature in enumerate(temperatures):
        share = 0.95 * number / len(temperatures)
        progress(share, "Annealing")
        gains = walk.gains(part(progress, share, share))
        if gains.max() == -np.inf:
            break
        walk.take(_metropolis(gains, temperature, rng))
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


def _metropolis(gains: Floats, temperature: float, rng: np.random.Generator) -> int:
    """Draw a kind of move evenly, then a move of that kind, and condition on its acceptance."""
    possible = np.isfinite(gains).sum(axis=(1, 2), keepdims=True)
    losses = np.minimum(gains, 0.0)
    chances = np.cumsum(np.exp((losses - losses.max()) / temperature) / np.maximum(possible, 1))
    return int(np.searchsorted(chances, rng.random() * chances[-1], side="right"))


def _shaken(arcs: Bools, space: Space, rng: np.random.Generator) -> Bools:
    """A few random moves, each kind as likely as the others."""
    arcs, size = arcs.copy(), len(arcs)
    for _ in range(max(size // 2, 3)):
        legal = legal_moves(arcs, space)
        if legal.any():
            kind, parent, child = unpack(_metropolis(np.where(legal, 0, -np.inf), 1.0, rng), size)
            arcs[child, parent] ^= True
            arcs[parent, child] = kind == REVERSE
    return arcs
