"""One variable as the models see it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bnengine.arrays import Floats, Ints
from bnengine.families import FAMILIES
from bnengine.families.base import Response
from bnengine.terms import Term


@dataclass(frozen=True, eq=False)
class Column:
    """Complete, valid values; for a categorical variable, codes into `levels` (reference first)."""

    family: str
    values: Floats
    levels: tuple[str, ...] = ()

    @property
    def codes(self) -> Ints:
        return self.values.astype(np.intp)

    @property
    def width(self) -> int:
        """The number of its columns as a parent."""
        return self.term("").width

    @property
    def constant(self) -> bool:
        return bool(self.values.min() == self.values.max())

    def term(self, name: str) -> Term:
        """The simplest way in which it is a parent."""
        return FAMILIES[self.family].term(name, self.levels)

    def design(self) -> Floats:
        """The columns of that term, shaped (rows, width)."""
        return self.term("").columns({"": self.values})

    def response(self, offset: Floats | None = None) -> Response:
        return Response(self.values, self.levels, offset)

    def take(self, rows: Ints) -> "Column":
        """These rows, without the levels that they lack."""
        if not self.levels:
            return replace(self, values=self.values[rows])
        codes = self.codes[rows]
        seen = np.bincount(codes, minlength=len(self.levels)) > 0
        levels = tuple(level for level, kept in zip(self.levels, seen, strict=True) if kept)
        return replace(self, values=(seen.cumsum() - 1.0)[codes], levels=levels)

    def decoded(self) -> "pd.Categorical[str] | Floats":
        if self.levels:
            return pd.Categorical.from_codes(self.codes, categories=pd.Index(self.levels))
        return self.values
