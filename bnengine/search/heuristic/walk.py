"""A network that changes one arc at a time, within the constraints, scoring only what it needs."""

from typing import NamedTuple

import numpy as np

from bnengine.arrays import Bools, Floats
from bnengine.graph.constraints import Space
from bnengine.scores.cache.score_cache import TIE, ScoreCache
from bnengine.search.common import ancestors, changed_sets, parent_sets, reversible
from bnengine.work import Progress

MOVES = ("remove", "add", "reverse")
REMOVE, ADD, REVERSE = range(3)


class Move(NamedTuple):
    """A move and the score after it. A reversed arc is named as it was before."""

    move: str
    parent: str | None
    child: str | None
    score: float


class Walk:
    """Remembers its steps and the best network it has passed.

    Arrays of moves are indexed [kind, parent, child], and a move is a flat position in one. So the
    first of several tied moves is the simplest, and then the first by name.
    """

    def __init__(self, cache: ScoreCache, space: Space, start: Bools) -> None:
        self.cache, self.space = cache, space
        self.arcs = start.copy()
        self.scores = cache.score(*parent_sets(start))
        # The child's score with this one parent added or removed: NaN until it is needed. Where
        # `_capped`, all that is known is that the addition does not pay.
        self._changed = np.full(start.shape, np.nan)
        self._capped = np.zeros_like(start)
        self.best, self.best_score = start.copy(), self.score
        self.steps = [Move("start", None, None, self.score)]

    @property
    def score(self) -> float:
        return float(self.scores.sum())

    def gains(self, progress: Progress, uphill_only: bool = False) -> Floats:
        """What each move adds to the score, or -inf if it is not possible.

        With `uphill_only`, moves that add an arc which does not pay may count as not possible,
        which spares most of the fitting. A reversal of that kind never beats the plain removal.
        """
        legal = legal_moves(self.arcs, self.space)
        needed = legal[REMOVE].T | legal[ADD].T | legal[REVERSE]
        unknown = np.isnan(self._changed)
        needed &= unknown if uphill_only else unknown | self._capped
        if needed.any():
            children, parents = changed_sets(self.arcs, needed)
            floor = np.where(self.arcs[needed] | (not uphill_only), -np.inf, self.scores[children])
            scores = self.cache.score(children, parents, progress, floor if uphill_only else None)
            self._capped[needed] = capped = (scores <= floor + TIE) & (floor > -np.inf)
            self._changed[needed] = np.where(capped, -np.inf, scores)
        change = self._changed - self.scores[:, None]
        return np.where(legal, (change.T, change.T, change.T + change), -np.inf)

    def take(self, move: int) -> None:
        """Make a move that the last call of `gains` found possible."""
        kind, parent, child = unpack(move, len(self.arcs))
        self._toggle(child, parent)
        if kind == REVERSE:
            self._toggle(parent, child)
        self._record(MOVES[kind], self.cache.nodes[parent], self.cache.nodes[child])

    def jump(self, arcs: Bools, reason: str) -> None:
        """Go to another network, unless it is the same or cannot be scored."""
        moved = (arcs != self.arcs).any(axis=1)
        if moved.any() and np.isfinite(scores := self.cache.score(*parent_sets(arcs))).all():
            self.arcs, self.scores = arcs.copy(), scores
            self._changed[moved] = np.nan
            self._record(reason, None, None)

    def return_to_best(self) -> None:
        self.jump(self.best, "back to the best")

    def _toggle(self, child: int, parent: int) -> None:
        self.arcs[child, parent] ^= True
        self.scores[child] = self._changed[child, parent]
        self._changed[child] = np.nan

    def _record(self, move: str, parent: str | None, child: str | None) -> None:
        score = self.score
        self.steps.append(Move(move, parent, child, score))
        if score > self.best_score + TIE:
            self.best, self.best_score = self.arcs.copy(), score


def legal_moves(arcs: Bools, space: Space) -> Bools:
    """The moves that keep the constraints and make no cycle."""
    lineage = ancestors(arcs)
    addable = space.allowed & ~arcs & (arcs.sum(axis=1) < space.limits)[:, None]
    removable = arcs & ~space.required
    turnable = removable & addable.T & reversible(arcs, lineage)
    return np.array((removable.T, addable.T & ~lineage, turnable.T))


def unpack(move: int, size: int) -> tuple[int, int, int]:
    """(kind, parent, child)"""
    kind, arc = divmod(move, size * size)
    return kind, *divmod(arc, size)


def nearest_allowed(wanted: Bools, space: Space) -> Bools:
    """The required arcs, and as many of the wanted ones as can then be added, by name."""
    arcs = space.required.copy()
    for child, parent in np.argwhere(wanted & space.allowed & ~arcs):
        arcs[child, parent] = legal_moves(arcs, space)[ADD, parent, child]
    return arcs
