"""What the score cache asks of a local model.

Nodes are numbered in the order of their names, so that column order changes nothing. A batch of
parent sets is an int32 array `children`, shaped (sets,), and a C-ordered int32 array `parents`,
shaped (sets, width), with each row ascending and padded with -1.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import inlined
from bnengine.work import CORES, Progress, in_parallel

# Flags of a fit, as bits: plain numbers, so that kernels can use them.
BOUNDED = 1  # Not fitted: the value is an upper bound, which shows that it cannot beat a subset.
SEPARATED = 2
UNOBSERVED = 4
COLLINEAR = 8
PERFECT = 16
TOO_FEW_ROWS = 32
FAILED = 64
NOT_ALLOWED = 128
UNSCORABLE = PERFECT | TOO_FEW_ROWS | FAILED | NOT_ALLOWED

_SHORTEST_CALL, _LONGEST_CALL = 0.0004, 0.03

FLAG_TEXT = {
    BOUNDED: "skipped: cannot beat a subset",
    SEPARATED: "separation",
    UNOBSERVED: "unobserved parent configurations",
    COLLINEAR: "collinear parents",
    PERFECT: "not scorable: perfect fit",
    TOO_FEW_ROWS: "not scorable: no fewer parameters than rows",
    FAILED: "not scorable: the solver failed",
    NOT_ALLOWED: "not scorable: the score does not allow it",
}


@inlined
def flag_if(flag: int, applies: bool) -> int:
    return flag if applies else 0


def describe_flags(flags: int) -> str:
    return "; ".join(text for flag, text in FLAG_TEXT.items() if flags & flag)


def pack(parent_sets: Sequence[Sequence[int]]) -> Ints:
    """Parent sets as the rows of one padded array."""
    width = max(map(len, parent_sets), default=0)
    rows = [sorted(parents) + [-1] * (width - len(parents)) for parents in parent_sets]
    return np.array(rows, dtype=np.int32).reshape(len(rows), width)


def bit_masks(parents: Ints) -> Ints:
    """Each parent set as one number, among at most 62 nodes."""
    return np.asarray((np.int64(1) << (parents + 1) >> 1).sum(axis=1))


class Batch(NamedTuple):
    """Parent sets to fit, with two hints that a model is free to ignore.

    A set is of no use unless `value - price * df` exceeds its `floor`. A model that proves it
    cannot may return the bound as the value, flagged BOUNDED.

    Each set owns `state_size` numbers of `states` from position `save`, to leave a warm start in.
    `start` is the position (or -1) of the state of its best subset, which lacks parent `added`.
    """

    children: Ints
    parents: Ints
    floor: Floats
    price: Floats
    states: Floats
    start: Ints
    added: Ints
    save: Ints

    def part(self, sets: slice) -> "Batch":
        hints = self.floor[sets], self.price[sets], self.states, self.start[sets], self.added[sets]
        return Batch(self.children[sets], self.parents[sets], *hints, self.save[sets])


class Fits(NamedTuple):
    """`value` is a log-likelihood or a log marginal likelihood, and is ignored when UNSCORABLE."""

    value: Floats
    df: Floats
    flags: Ints

    @classmethod
    def zeros(cls, size: int) -> "Fits":
        return cls(np.zeros(size), np.zeros(size), np.zeros(size, np.int32))


class Workload(ABC):
    """What fitting takes, from counts of work and never from a clock."""

    threadsafe = True
    """Whether sets may be fitted in several threads at once."""

    setup_seconds = 0.0
    """Before the first fit."""

    @abstractmethod
    def cost(self, children: Ints, parents: Ints) -> Floats:
        """Seconds on one core for each set, if it is fitted in its simplest form."""

    def forecast(self, children: Ints, parents: Ints) -> Floats:
        """The seconds to expect in a search, which skips some sets and tries wider forms."""
        return self.cost(children, parents)

    def state_size(self, children: Ints, parents: Ints) -> Ints:
        return np.zeros(len(children), np.int64)


class Model(Workload):
    """A kind of local model, prepared for one Dataset.

    It keeps arrays and not the Dataset, whose memo keeps it: a cycle would delay freeing both.
    """

    @abstractmethod
    def fit(self, batch: Batch) -> Fits:
        """Fit each set. The answer for one must not depend on the others in the batch."""

    def fit_in_parts(self, batch: Batch, progress: Progress) -> Iterator[tuple[slice, Fits]]:
        """Parts of equal work: enough to balance the cores, and short enough to cancel between."""
        parts = _split(self.cost(batch.children, batch.parents))
        each = in_parallel if self.threadsafe and len(parts) > 1 else map
        for part, fits in zip(parts, each(self.fit, map(batch.part, parts)), strict=True):
            yield part, fits
            progress(part.stop / len(batch.children), "Fitting models")

    def trial_seconds(self, children: Ints, parents: Ints, progress: Progress) -> Floats:
        """What trying wider forms adds to each set's cost. To know that, it may fit a little."""
        return np.zeros(len(children))


def _split(seconds: Floats) -> list[slice]:
    elapsed = np.cumsum(seconds)
    length = min(max(elapsed[-1] / (4 * CORES), _SHORTEST_CALL), _LONGEST_CALL)
    count = min(round(elapsed[-1] / length), len(seconds))
    if count <= 1:
        return [slice(0, len(seconds))]
    cuts = np.searchsorted(elapsed, np.arange(1, count) * (elapsed[-1] / count))
    return [slice(*ends) for ends in pairwise(sorted({0, *cuts.tolist(), len(seconds)}))]
