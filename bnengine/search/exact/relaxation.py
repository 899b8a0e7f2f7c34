"""The linear programme in which each node spreads a weight of one over its parent sets."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from highspy import Highs, HighsModelStatus

from bnengine.arrays import Bools, Floats
from bnengine.search.choices import Choices
from bnengine.search.common import OutOfTimeError, ancestors
from bnengine.search.exact.cuts import Cut

_IDLE_SOLVES = 2
_TRIAL_ITERATIONS = 40
_SECONDS_PER_ENTRY = 1.2e-9
_LONGEST_CALL = 0.2


class Rule(NamedTuple):
    child: int
    parent: int
    present: bool


class Solution(NamedTuple):
    """No network scores above `bound`, nor one that uses a set above `bound` less its loss."""

    bound: float
    weights: Floats
    losses: Floats


class Relaxation:
    """`work` is the seconds that the solves typically take, from their counts of iterations."""

    def __init__(self, choices: Choices) -> None:
        self.choices, self.work = choices, 0.0
        tops = choices.scores[choices.starts[:-1]]
        self.ceiling = choices.ceiling
        self._idle = np.zeros(0, dtype=int)
        self._highs = highs = Highs()  # type: ignore[no-untyped-call]
        highs.setOptionValue("output_flag", False)
        highs.setOptionValue("solver", "simplex")  # Its basis and iteration limit are relied on.
        highs.setOptionValue("presolve", "off")
        ones = np.ones(len(choices.scores))
        for _ in tops:
            highs.addRow(1, 1, 0, [], [])
        # Shortfalls from each node's best are small numbers, which keeps the tolerances tight.
        shortfalls, sets = tops[choices.children] - choices.scores, len(ones)
        nodes = choices.children.astype(np.int32)
        highs.addCols(sets, shortfalls, 0 * ones, ones, sets, np.arange(sets), nodes, ones)

    def impose(self, rules: Sequence[Rule]) -> None:
        """Close the sets that break these rules, or make a cycle with the arcs they require."""
        choices = self.choices
        required = np.zeros((choices.size + 1,) * 2, dtype=bool)
        usable = np.ones(len(choices.scores), dtype=bool)
        for child, parent, present in rules:
            own = slice(*choices.starts[child : child + 2])
            usable[own] &= (choices.parents[own] == parent).any(axis=1) == present
            required[child, parent] = present
        usable &= ~ancestors(required)[choices.parents, choices.children[:, None]].any(axis=1)
        sets = len(usable)
        self._highs.changeColsBounds(sets, np.arange(sets), np.zeros(sets), usable.astype(float))

    def solve(self, floor: float, report: Callable[[], None]) -> Solution | None:
        """None once the bound is known not to exceed `floor`."""
        highs = self._highs
        highs.setOptionValue("objective_bound", self.ceiling - floor)
        status = HighsModelStatus.kIterationLimit
        while status == HighsModelStatus.kIterationLimit:
            report()
            status = self._run(max(int(_LONGEST_CALL / self._iteration_seconds), 50))
        if status in (HighsModelStatus.kInfeasible, HighsModelStatus.kObjectiveBound):
            return None
        if status != HighsModelStatus.kOptimal:
            raise OutOfTimeError  # Numerical trouble ends the proof, and the gap so far stands.
        found, bound = highs.getSolution(), self.ceiling - highs.getObjectiveValue()
        unused = np.abs(found.row_dual[self.choices.size :]) < 1e-9
        self._idle = np.where(unused, self._idle + 1, 0)
        weights, losses = np.array(found.col_value), np.array(found.col_dual)
        return Solution(bound, weights, losses) if bound > floor else None

    def try_out(self, rules: Sequence[Rule]) -> float:
        """Roughly the bound under these rules, from a few iterations that are then undone."""
        basis = self._highs.getBasis()
        self.impose(rules)
        self._run(_TRIAL_ITERATIONS)
        bound = self.ceiling - self._highs.getObjectiveValue()
        self._highs.setBasis(basis)
        return bound

    def add(self, cuts: Sequence[Cut]) -> None:
        """Add cuts, and drop those that have long been slack, since each slows every iteration."""
        stale = np.flatnonzero(self._idle > _IDLE_SOLVES)
        self._highs.deleteRows(len(stale), stale + self.choices.size)
        self._idle = np.append(np.delete(self._idle, stale), [0] * len(cuts))
        for rows, least, most in cuts:
            self._highs.addRow(least, most, len(rows), rows.astype(np.int32), np.ones(len(rows)))

    def keep(self, kept: Bools) -> None:
        gone = np.flatnonzero(~kept)
        self._highs.deleteCols(len(gone), gone)
        self.choices = self.choices.where(kept)

    def arc_weights(self, weights: Floats) -> Floats:
        choices, used = self.choices, weights > 0
        arcs = np.zeros((choices.size, choices.size + 1))
        np.add.at(arcs, (choices.children[used, None], choices.parents[used]), weights[used, None])
        return arcs[:, :-1]

    @property
    def _iteration_seconds(self) -> float:
        return 1e-5 + _SECONDS_PER_ENTRY * self._highs.getNumNz()

    def _run(self, iterations: int) -> HighsModelStatus:
        self._highs.setOptionValue("simplex_iteration_limit", iterations)
        self._highs.run()
        self.work += (self._highs.getInfo().simplex_iteration_count + 50) * self._iteration_seconds
        return self._highs.getModelStatus()
