"""How variables become the columns of a regression. Nothing else encodes a parent.

A term is frozen, with whatever it learned from the data, so it encodes new rows as it did the old.
Values come by variable name: numbers, or for a categorical variable the codes of its levels.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import ClassVar

import numpy as np

from bnengine.arrays import Floats

Values = Mapping[str, Floats]

TREND, ABOVE_ZERO, AMOUNT = "trend", "above zero", "amount"


@dataclass(frozen=True, eq=False)
class Term(ABC):
    """`name` is what a table of coefficients calls it."""

    name: str

    standardised: ClassVar[bool] = True
    """Whether the solvers centre and scale its columns."""

    @property
    def variables(self) -> tuple[str, ...]:
        """It is in a model only if all of these are."""
        return (self.name,)

    @property
    def labels(self) -> tuple[str | None, ...]:
        """What each column stands for; None where the name says it all."""
        return (None,)

    @property
    def width(self) -> int:
        return len(self.labels)

    @property
    def prior_in_own_units(self) -> bool:
        """Whether abn's prior is on its coefficient as it is, and not per standard deviation."""
        return False

    @abstractmethod
    def columns(self, values: Values) -> Floats:
        """Shaped (rows, width)."""

    def times(self, slopes: Floats, values: Values) -> Floats:
        """Its share of the linear predictors, shaped (equations, rows)."""
        columns = self.columns(values).T
        return slopes * columns if len(columns) == 1 else slopes @ columns


class Linear(Term):
    def columns(self, values: Values) -> Floats:
        return values[self.name][:, None]


class LinearCount(Linear):
    @property
    def prior_in_own_units(self) -> bool:
        return True


@dataclass(frozen=True, eq=False)
class Indicators(Term):
    """One column for each level but the first, which is the reference."""

    levels: tuple[str, ...]

    standardised = False

    @property
    def labels(self) -> tuple[str | None, ...]:
        return self.levels[1:]

    def columns(self, values: Values) -> Floats:
        return np.equal.outer(np.arange(1, len(self.levels)), values[self.name]).T.astype(float)

    def times(self, slopes: Floats, values: Values) -> Floats:
        if len(self.levels) == 2:
            return slopes * values[self.name]
        return np.insert(slopes, 0, 0.0, axis=1).take(values[self.name].astype(np.intp), axis=1)


class Trend(Linear):
    """The rank of an ordered level, so that each step up counts the same."""

    @property
    def labels(self) -> tuple[str | None, ...]:
        return (TREND,)


class Logarithm(Term):
    def columns(self, values: Values) -> Floats:
        return np.log(values[self.name])[:, None]


class ZeroAndLogarithm(Term):
    """Whether the value is above zero, and if so its logarithm."""

    @property
    def labels(self) -> tuple[str | None, ...]:
        return ABOVE_ZERO, AMOUNT

    def columns(self, values: Values) -> Floats:
        positive = values[self.name] > 0
        return np.array([positive, np.log(np.where(positive, values[self.name], 1.0))]).T


class Absent(Term):
    """For a variable that is never a parent."""

    @property
    def labels(self) -> tuple[str | None, ...]:
        return ()

    def columns(self, values: Values) -> Floats:
        return np.zeros((len(values[self.name]), 0))


@dataclass(frozen=True, eq=False)
class Spline(Term):
    """A natural cubic spline in the last column of `line`, whose columns come first.

    Each further column is `weights` times 1, u and (u − knot)₊³ for each of the `knots`, where u
    is that last column less `centre`, over `scale`.
    """

    line: Term
    centre: float
    scale: float
    knots: Floats
    weights: Floats

    @property
    def labels(self) -> tuple[str | None, ...]:
        return *self.line.labels, *(f"curve {j + 1}" for j in range(len(self.weights)))

    def columns(self, values: Values) -> Floats:
        straight = self.line.columns(values).T
        powers = truncated_powers((straight[-1] - self.centre) / self.scale, self.knots)
        return np.vstack([straight, self.weights @ powers]).T


def truncated_powers(u: Floats, knots: Floats) -> Floats:
    lines = np.empty((2 + len(knots), len(u)))
    lines[0], lines[1] = 1.0, u
    for line, knot in zip(lines[2:], knots, strict=True):
        beyond = np.maximum(u - knot, 0.0)
        np.multiply(beyond * beyond, beyond, out=line)
    return lines


@dataclass(frozen=True, eq=False)
class Product(Term):
    """An interaction: each column of one term times each of another."""

    first: Term
    second: Term

    @classmethod
    def of(cls, first: Term, second: Term) -> "Product":
        return cls(f"{first.name} × {second.name}", first, second)

    @property
    def variables(self) -> tuple[str, ...]:
        return self.first.name, self.second.name

    @property
    def labels(self) -> tuple[str | None, ...]:
        pairs = product(self.first.labels, self.second.labels)
        return tuple(" × ".join(filter(None, pair)) or None for pair in pairs)

    def columns(self, values: Values) -> Floats:
        first, second = self.first.columns(values).T, self.second.columns(values).T
        return (first[:, None] * second).reshape(self.width, -1).T


@dataclass(frozen=True, eq=False)
class Extension(Term):
    """The columns of `wider` that a model needs if it has a narrower form of `skipped` columns."""

    wider: Term
    skipped: int

    @property
    def labels(self) -> tuple[str | None, ...]:
        return self.wider.labels[self.skipped :]

    def columns(self, values: Values) -> Floats:
        return self.wider.columns(values)[:, self.skipped :]
