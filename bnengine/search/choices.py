"""The scored parent sets that each node may choose from, and its choice under an ordering."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.compiled import kernel
from bnengine.scores.cache.score_cache import TIE


@dataclass(frozen=True)
class Choices:
    """Parent sets grouped by child, the best first. A -1 anywhere in `parents` is no parent.

    An ordering of the nodes stands for the best network in which parents precede their children.
    """

    size: int
    children: Ints
    parents: Ints
    scores: Floats

    @classmethod
    def of(cls, size: int, children: Ints, parents: Ints, scores: Floats) -> Self:
        rows = np.lexsort((-scores, children))
        return cls(size, children[rows], parents[rows], scores[rows])

    @cached_property
    def starts(self) -> Ints:
        """Where each node's sets begin, and where the last end."""
        return np.searchsorted(self.children, np.arange(self.size + 1))

    @cached_property
    def candidates(self) -> Bools:
        """The arcs that any set holds."""
        return self.arcs(slice(None))

    @property
    def ceiling(self) -> float:
        """The score if every node could have its best set."""
        return float(self.scores[self.starts[:-1]].sum())

    def arcs(self, rows: Ints | Bools | slice) -> Bools:
        """The arcs that these sets hold."""
        arcs = np.zeros((self.size, self.size + 1), dtype=bool)
        arcs[self.children[rows, None], self.parents[rows]] = True
        return arcs[:, :-1].copy()

    def where(self, kept: Bools) -> "Choices":
        return Choices(self.size, self.children[kept], self.parents[kept], self.scores[kept])

    def among(self, nodes: Ints) -> "Choices":
        """The choices of these nodes, renumbered, when all the others come before them."""
        number = np.full(self.size + 1, -1, dtype=np.int32)
        number[nodes] = np.arange(len(nodes))
        own = self.where(number[self.children] >= 0)
        return Choices(len(nodes), number[own.children], number[own.parents], own.scores)

    def chosen(self, order: Ints) -> Ints:
        """The row of each node's best set under an ordering; -1 if it breaks a required arc."""
        return _choose(self.starts, self.parents, self.scores, order)

    def total(self, order: Ints) -> float:
        rows = self.chosen(order)
        return float(self.scores[rows].sum()) if rows.min() >= 0 else -np.inf


@kernel
def places_in(order: Ints) -> Ints:
    """Each node's place. The extra last entry puts the padding, -1, before every node."""
    places = np.empty(len(order) + 1, np.int64)
    places[-1] = -1
    for place in range(len(order)):
        places[order[place]] = place
    return places


@kernel
def last_place(parents: Ints, row: int, places: Ints) -> int:
    """The place of a set's last parent."""
    last = -1
    for slot in range(parents.shape[1]):
        last = max(last, places[parents[row, slot]])
    return last


@kernel
def _choose(starts: Ints, parents: Ints, scores: Floats, order: Ints) -> Ints:
    places = places_in(order)
    chosen = np.empty(len(order), np.int64)
    for node in range(len(order)):
        choice, floor = -1, -np.inf
        for row in range(starts[node], starts[node + 1]):
            if scores[row] < floor:
                break
            if last_place(parents, row, places) < places[node]:
                if choice < 0:
                    choice, floor = row, scores[row] - TIE
                # Of tied sets take the smaller, and then the first by name.
                for slot in range(parents.shape[1] - 1, -1, -1):
                    if parents[row, slot] != parents[choice, slot]:
                        if parents[row, slot] < parents[choice, slot]:
                            choice = row
                        break
        chosen[node] = choice
    return chosen
