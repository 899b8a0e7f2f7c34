"""A numeric variable's values as its user knows them, and round ones to compare."""

import math
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.dataset import Dataset


class Scale(NamedTuple):
    """Between the values that the models have and the user's, which differ after a log recode."""

    logged: bool = False
    shift: float = 0.0

    @classmethod
    def of(cls, data: Dataset, name: str) -> "Scale":
        recode = data.recodes.get(name)
        return cls(True, recode.shift) if recode and recode.log else cls()

    def to_user(self, values: Floats) -> Floats:
        return np.exp(values) - self.shift if self.logged else values

    def to_model(self, values: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(values + self.shift) if self.logged else values


def percentiles(data: Dataset, name: str, shares: list[float], above: float = -np.inf) -> Floats:
    """In the user's units and rounded, so that they read well and are nobody's own value."""
    column = data.columns[name]
    rows = column.values > above
    wanted = [*shares, 0.1, 0.9]
    found = np.quantile(
        column.values[rows], wanted, weights=data.row_weights[rows], method="inverted_cdf"
    )
    *found, low, high = Scale.of(data, name).to_user(found).tolist()
    spread = high - low or abs(high) or 1.0
    # Near zero, a skewed variable needs digits of its own.
    sizes = [min(spread, abs(value)) if low >= 0 and value else spread for value in found]
    return np.array(
        [round(v, 1 - math.floor(math.log10(size))) for v, size in zip(found, sizes, strict=True)]
    )


def number(value: float) -> str:
    return (
        f"{value:,.10g}".replace("-", "−")
        if abs(value) >= 1e4
        else f"{value:.6g}".replace("-", "−")
    )
