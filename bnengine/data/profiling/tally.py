"""The distinct values of a column, and what follows from how often each occurs."""

from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats


class Tally(NamedTuple):
    """The distinct finite values in rising order, and the rows that have each."""

    values: Floats
    counts: Floats

    @property
    def rows(self) -> float:
        return float(self.counts.sum())

    @property
    def whole(self) -> bool:
        return all((some == np.round(some)).all() for some in (self.values[:100], self.values))

    def without(self, values: Floats | list[float]) -> "Tally":
        if not len(values):
            return self
        kept = ~np.isin(self.values, values)
        return Tally(self.values[kept], self.counts[kept])

    def moments(self) -> tuple[float, float, float]:
        """Mean, variance and skewness."""
        rows = self.rows
        mean = float(np.einsum("i,i", self.counts, self.values)) / rows
        gaps = self.values - mean
        squares = gaps * gaps
        squares *= self.counts
        variance = float(squares.sum()) / rows
        third = float(np.einsum("i,i", squares, gaps)) / rows
        return mean, variance, third / variance**1.5 if variance**1.5 else 0.0

    def quantile(self, share: float) -> float:
        """As `numpy.quantile` gives on the rows."""
        position = share * (self.rows - 1)
        around = np.searchsorted(self.counts.cumsum(), [position // 1, position // 1 + 1], "right")
        below, above = self.values[np.minimum(around, len(self.values) - 1)]
        return float(below + (above - below) * (position % 1))

    def quartile_cuts(self) -> tuple[float, ...]:
        """Round cut points, of which none leaves a group empty."""
        cuts = {float(f"{self.quantile(share):.3g}") for share in (0.25, 0.5, 0.75)}
        inside = tuple(sorted(cut for cut in cuts if self.values[0] < cut <= self.values[-1]))
        return inside or tuple(map(float, self.values[1:2]))


def tally(values: Floats, counts: Floats | None = None) -> Tally:
    """`counts` says how many times each row counts."""
    with np.errstate(invalid="ignore"):
        codes = values.astype(np.uint8)
    if (codes == values).all():  # Nearly all levels and counts, which then need no sort.
        totals = np.bincount(codes, counts)
        distinct = np.arange(len(totals), dtype=float)
    elif counts is None:
        distinct, totals = np.unique(values, return_counts=True)
    else:
        distinct, positions = np.unique(values, return_inverse=True)
        totals = np.bincount(positions, counts)
    kept = np.isfinite(distinct) & (totals > 0)
    return Tally(distinct[kept], totals[kept].astype(float))
