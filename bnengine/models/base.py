"""What the score cache asks of a local model.

Nodes are numbered in the order of their names, so that column order changes nothing. A batch of
parent sets is an int32 array `children`, shaped (sets,), and a C-ordered int32 array `parents`,
shaped (sets, width), with each row ascending and padded with -1.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import inlined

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

Forecast = Literal["lines", "typical", "known"]
"""What a cost takes the forms to be. To make them "known", a model may fit a little."""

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


class Fits(NamedTuple):
    """`value` is a log-likelihood or a log marginal likelihood, and is ignored when UNSCORABLE."""

    value: Floats
    df: Floats
    flags: Ints

    @classmethod
    def zeros(cls, size: int) -> "Fits":
        return cls(np.zeros(size), np.zeros(size), np.zeros(size, np.int32))


class Model(ABC):
    """A kind of local model, prepared for one Dataset.

    It keeps arrays and not the Dataset, whose memo keeps it: a cycle would delay freeing both.
    """

    threadsafe = True
    """Whether `fit` may be called from several threads at once."""

    shares_out_work = False
    """Whether `fit` itself spreads a batch over the cores, and so is best given large ones."""

    @abstractmethod
    def fit(self, batch: Batch) -> Fits:
        """Fit each set. The answer for one must not depend on the others in the batch."""

    @abstractmethod
    def cost(self, children: Ints, parents: Ints) -> Floats:
        """Typical seconds on one core for each set, from counts of work and not from a clock."""

    def forecast(self, children: Ints, parents: Ints, forms: Forecast) -> Floats:
        """As `cost`, for a model whose parents may take wider forms."""
        return self.cost(children, parents)

    def state_size(self, children: Ints, parents: Ints) -> Ints:
        return np.zeros(len(children), np.int64)
