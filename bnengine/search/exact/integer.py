"""The best network by integer programming: branch and cut (Cussens 2011), on HiGHS's simplex.

HiGHS's own branching cannot be handed cuts on the way, and would start afresh for each cycle
found. So the tree is kept here, which also lets the work be counted, and ended, without a clock.
"""

import heapq
from contextlib import suppress

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.scores.cache.score_cache import TIE
from bnengine.search.choices import Choices
from bnengine.search.common import OutOfTimeError, parents_first
from bnengine.search.exact.cuts import broken_cuts
from bnengine.search.exact.relaxation import Relaxation, Rule, Solution
from bnengine.work import Progress

_PROVED = 10 * TIE
_WHOLE = 1e-6
_STALLED = 0.2
_TRIED_ARCS = 2


def prove(choices: Choices, order: Ints, effort: float, progress: Progress) -> tuple[Ints, float]:
    """This ordering or a better, and how much higher the best could still score: 0 is a proof.

    It gives up after about `effort` seconds' worth of work.
    """
    tree = _Tree(choices, order, effort, progress)
    with suppress(OutOfTimeError):
        while tree.gap:
            tree.explore()
    return tree.order, tree.gap


class _Tree:
    def __init__(self, choices: Choices, order: Ints, effort: float, progress: Progress) -> None:
        self.choices, self.effort, self.progress = choices, effort, progress
        self.order, self.score = order, choices.total(order)
        self.relaxation = Relaxation(choices)
        # A heap of (minus the bound, rules). A branch stays on it until it has been dealt with.
        self.open: list[tuple[float, tuple[Rule, ...]]] = [(-self.relaxation.ceiling, ())]
        # What ruling an arc out, and in, was seen to cost for each unit of weight that it moved.
        self.rates = np.full((2, choices.size, choices.size), np.nan)
        # Arcs that gain much on their own are tried out first.
        gains = choices.scores - choices.scores[choices.starts[1:] - 1][choices.children]
        alone = (choices.parents >= 0).sum(axis=1) == 1
        self.stakes = np.ones((choices.size, choices.size))
        self.stakes[choices.children[alone], choices.parents[alone].max(axis=1)] += (
            gains[alone] ** 0.5
        )

    @property
    def gap(self) -> float:
        gap = -self.open[0][0] - self.score if self.open else 0.0
        return gap if gap > _PROVED else 0.0

    def explore(self) -> None:
        """Close the most promising branch, or split it on an arc."""
        rules = self.open[0][1]
        self.relaxation.impose(rules)
        branches = []
        if found := self._tighten(rules):
            bound, arcs = found
            if _is_whole(arcs):
                self.order = max(self.order, parents_first(arcs > 0.5), key=self.choices.total)
                self.score = self.choices.total(self.order)
            else:
                child, parent = self._decisive_arc(rules, bound, arcs)
                branches = [(-bound, (*rules, Rule(child, parent, side))) for side in (False, True)]
        heapq.heappop(self.open)
        for branch in branches:
            heapq.heappush(self.open, branch)

    def _tighten(self, rules: tuple[Rule, ...]) -> tuple[float, Floats] | None:
        """Add cuts while they pay. Gives the bound and the arcs' weights; None if it is beaten."""
        relaxation, previous = self.relaxation, np.inf
        while solution := self._solve():
            bound, arcs = solution.bound, relaxation.arc_weights(solution.weights)
            room = bound - self.score
            if rules and previous - bound < _STALLED * room and not _is_whole(arcs):
                return bound, arcs
            cuts = list(broken_cuts(relaxation.choices, solution.weights))
            relaxation.add(cuts)
            if not rules:
                self.open[0] = -bound, rules
                relaxation.keep(solution.losses < room)
            if not cuts:
                return bound, arcs
            previous = bound
        return None

    def _decisive_arc(self, rules: tuple[Rule, ...], bound: float, arcs: Floats) -> tuple[int, int]:
        """The arc expected to lower both branches most. Each is tried out when first in doubt."""
        doubt, moved = np.minimum(arcs, 1 - arcs), np.array([arcs, 1 - arcs])
        for position in np.argsort(-doubt * self.stakes, axis=None, kind="stable")[:_TRIED_ARCS]:
            arc = divmod(int(position), len(arcs))
            if doubt[arc] > _WHOLE and np.isnan(self.rates[0][arc]):
                for side in (0, 1):
                    self._report()
                    lower = self.relaxation.try_out((*rules, Rule(*arc, bool(side))))
                    self.rates[side][arc] = (
                        max(bound - max(lower, self.score), 0) / moved[side][arc]
                    )
        falls = np.nan_to_num(self.rates) * moved + 1e-3
        return divmod(int(np.argmax(falls.prod(axis=0) * (doubt > _WHOLE))), len(arcs))

    def _solve(self) -> Solution | None:
        return self.relaxation.solve(self.score + _PROVED, self._report)

    def _report(self) -> None:
        if self.relaxation.work >= self.effort:
            raise OutOfTimeError
        activity = f"Proving: no network scores more than {self.gap:,.1f} higher"
        self.progress((self.relaxation.work / self.effort) ** 0.5, activity)


def _is_whole(arcs: Floats) -> bool:
    return bool(np.minimum(arcs, 1 - arcs).max() <= _WHOLE)
