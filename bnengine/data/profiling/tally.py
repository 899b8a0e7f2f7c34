"""The distinct values of a column, and what follows from how often each occurs."""

from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats

_QUICK_TO_SORT = 5000


class Tally(NamedTuple):
    """The distinct finite values in rising order, and the rows that have each."""

    values: Floats
    counts: Floats

    @property
    def rows(self) -> float:
        return float(self.counts.sum())

    @property
    def whole(self) -> bool:
        values = self.values
        return all(map(float.is_integer, values[:20].tolist())) and (
            len(values) <= 20 or bool((values == values.round()).all())
        )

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
    if counts is not None:
        distinct, positions = np.unique(values, return_inverse=True)
        totals = np.bincount(positions, counts, len(distinct))
        kept = np.isfinite(distinct) & (totals > 0)
        return Tally(distinct[kept], totals[kept].astype(float))
    if (
        len(values) > _QUICK_TO_SORT
        and float(values[0]).is_integer()
        and (found := _of_small_codes(values))
    ):
        return found
    ordered = np.sort(values)
    finite = ordered[ordered.searchsorted(-np.inf, "right") : ordered.searchsorted(np.inf)]
    changes = np.ones(len(finite) + 1, bool)
    np.not_equal(finite[1:], finite[:-1], out=changes[1:-1])
    starts = changes.nonzero()[0]
    return Tally(finite[starts[:-1]] + 0.0, (starts[1:] - starts[:-1]).astype(float))


def _of_small_codes(values: Floats) -> Tally | None:
    """Nearly all levels and counts, which then need no sort."""
    with np.errstate(invalid="ignore"):
        codes = values.astype(np.uint8)
    if not (codes == values).all():
        return None
    totals = np.bincount(codes)
    return Tally(totals.nonzero()[0].astype(float), totals[totals > 0].astype(float))
