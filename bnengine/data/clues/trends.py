"""Whether numbered levels are a scale: other columns then rise or fall along them."""

from collections.abc import Sequence

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.profiling.profile import Profile

_MOST_ROWS = 20_000
_STRAIGHT, _CROOKED = 0.15, 0.35
"""Shares of the differences between the levels that a straight line leaves unexplained."""


def trends(
    coded: Sequence[Profile], others: Sequence[Profile], counts: Floats
) -> dict[str, bool | None]:
    """For each of `coded`: True for a scale, False for labels, and None if nothing tells.

    `counts` says how many times each row counts.
    """
    rows = np.flatnonzero(counts)
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    weights = counts[rows]
    lines = _standardised(np.array([one.values[rows] for one in others]), weights) * weights
    names = [one.name for one in others]
    found: dict[str, bool | None] = {}
    for column in coded:
        members = (column.values[rows] == column.outline.values[:, None]) * 1.0
        sizes = members @ weights
        totals, sizes = lines @ members[sizes > 0].T, sizes[sizes > 0]
        if (k := len(sizes)) < 3:
            found[column.name] = None
            continue
        steps = np.arange(k) - np.average(np.arange(k), weights=sizes)
        between = totals**2 @ (1 / sizes) - totals.sum(axis=1) ** 2 / sizes.sum()
        along = (totals @ steps) ** 2 / (sizes @ steps**2)
        related = between > k + 4 * np.sqrt(2 * k) + 2 * np.log(len(others))  # Beyond chance.
        related &= [name != column.name for name in names]
        left = (between - along - (k - 2))[related].sum() / max(between[related].sum(), 1)
        telling = related.any() and not _STRAIGHT < left < _CROOKED
        found[column.name] = bool(left <= _STRAIGHT) if telling else None
    return found


def _standardised(lines: Floats, weights: Floats) -> Floats:
    """With 0 for a gap, and with extreme values drawn in."""
    seen = np.abs(lines) < 1e100
    lines, rows = np.where(seen, lines, 0.0), np.maximum(seen @ weights, 1)
    lines -= (lines @ weights / rows)[:, None]
    lines *= seen
    lines /= np.sqrt((lines * lines) @ weights / rows)[:, None] + 1e-300
    return np.asarray(lines.clip(-3, 3, out=lines))
