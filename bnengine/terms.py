"""How variables become the columns of a regression. Nothing else encodes a parent.

A term is frozen, with whatever it learned from the data, so it encodes new rows as it did the old.
Values come by variable name: numbers, or for a categorical variable the codes of its levels.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bnengine.arrays import Floats

Values = Mapping[str, Floats]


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
