"""One variable as the models see it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from bnengine.arrays import Bools, Floats, Ints
from bnengine.families import family_named
from bnengine.terms import Term


@dataclass(frozen=True, eq=False)
class Column:
    """Valid values, with NaN where one is to be imputed.

    Attributes:
        values: for a categorical variable, codes into `levels`, which have the reference or the
            lowest first; for a time to event, 1 for the event and 0 for censoring.
        times: of a time to event, as in a `Response`.
    """

    family: str
    values: Floats
    levels: tuple[str, ...] = ()
    times: Floats | None = None

    @property
    def codes(self) -> Ints:
        """-1 where missing."""
        values = np.where(self.missing, -1, self.values) if self.n_missing else self.values
        return values.astype(np.intp)

    @property
    def missing(self) -> Bools:
        return np.isnan(self.values)

    @cached_property
    def n_missing(self) -> int:
        """Of the stored rows."""
        return int(np.count_nonzero(self.missing))

    @property
    def observed(self) -> Floats:
        return self.values[~self.missing] if self.n_missing else self.values

    @property
    def width(self) -> int:
        """The number of its columns as a parent."""
        return self.term("").width

    @property
    def n_predictors(self) -> int:
        """The number of its regressions as a child."""
        return len(family_named(self.family).predictor_labels(self.levels))

    @property
    def constant(self) -> bool:
        """Whether it has nothing to explain: one value or, for a time to event, no event."""
        values = self.observed
        if self.times is not None:
            return not values.any()
        return not len(values) or bool(values.min() == values.max())

    def term(self, name: str) -> Term:
        """The simplest way in which it is a parent."""
        return family_named(self.family).term(name, self.levels)

    def design(self) -> Floats:
        """The columns of that term, shaped (rows, width)."""
        return self.term("").columns({"": self.values})

    def take(self, rows: Ints | Bools | slice) -> "Column":
        times = None if self.times is None else self.times[rows]
        return Column(self.family, self.values[rows], self.levels, times)

    def without_unused_levels(self) -> "Column":
        if not self.levels:
            return self
        seen = np.bincount(self.observed.astype(np.intp), minlength=len(self.levels)) > 0
        if seen.all():
            return self
        levels = tuple(level for level, kept in zip(self.levels, seen, strict=True) if kept)
        values = np.append(seen.cumsum() - 1.0, np.nan)[self.codes]
        return replace(self, values=values, levels=levels)

    def decoded(self) -> "pd.Categorical[str] | Floats":
        if self.levels:
            ordered = family_named(self.family).ordered
            return pd.Categorical.from_codes(self.codes, pd.Index(self.levels), ordered)
        return self.values
