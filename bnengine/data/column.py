"""One variable as the models see it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bnengine.arrays import Floats, Ints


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
        """Its terms as a parent, and its equations as a child."""
        return max(len(self.levels) - 1, 1)

    @property
    def constant(self) -> bool:
        return bool(self.values.min() == self.values.max())

    def design(self) -> Floats:
        """Its columns as a parent, shaped (rows, terms): indicators, or the values as they are."""
        if self.levels:
            return np.equal.outer(self.values, np.arange(1, len(self.levels))).astype(float)
        return self.values[:, None]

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
