"""How far two categorical variables are from independence, within the strata of some others."""

import math

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.models.tables.counting import Factors, whole_table

_LARGE_CELL = 20.0
"""From this expected count on, a cell's mean deviance follows from its variance."""
_FURTHEST = 45
"""No smaller cell exceeds its expected count by more than this."""


@kernel
def associations(factors: Factors, tables: Ints) -> Floats:
    """For each row of variables, padded with -1, of which the last two are compared.

    Returns:
        [table, 4]: a χ² for a trend that is common to the strata, its degrees of freedom (0 or 1),
        the likelihood ratio G² of the whole table, and its degrees of freedom.
    """
    found = np.zeros((len(tables), 4))
    for number, padded in enumerate(tables):
        variables = padded[padded >= 0]
        height, width = factors.levels[variables[-2]], factors.levels[variables[-1]]
        counts = whole_table(factors, variables).reshape(-1, height, width)
        rows, columns = np.empty(height), np.empty(width)
        deviance = free = by_chance = excess = variance = 0.0
        for stratum in counts:
            total = _margins(stratum, rows, columns)
            df = (np.count_nonzero(rows) - 1) * (np.count_nonzero(columns) - 1)
            if total <= 1 or df == 0:
                continue
            free += df
            row_mean, row_squares = _moments(rows, total)
            column_mean, column_squares = _moments(columns, total)
            variance += row_squares * column_squares / (total - 1)
            for i in range(height):
                for j in range(width):
                    count = stratum[i, j]
                    if count > 0:
                        deviance += 2 * count * math.log(count * total / (rows[i] * columns[j]))
                        excess += count * (i - row_mean) * (j - column_mean)
                    by_chance += _mean_deviance(rows[i], columns[j], total)
        if variance > 0:
            # Mantel's statistic, as the deviance of a Poisson count of the same variance. The
            # plain square would make much of a single coincidence of two rare levels.
            shift = abs(excess) / variance
            found[number, 0] = 2 * variance * ((1 + shift) * math.log1p(shift) - shift)
            found[number, 1] = 1.0
        # Where cells expect a few rows each, G² runs above its nominal degrees of freedom.
        found[number, 2], found[number, 3] = deviance, max(free, by_chance)
    return found


@kernel
def _margins(counts: Floats, rows: Floats, columns: Floats) -> float:
    rows[:], columns[:], total = 0.0, 0.0, 0.0
    for i in range(len(rows)):
        for j in range(len(columns)):
            rows[i] += counts[i, j]
            columns[j] += counts[i, j]
        total += rows[i]
    return total


@kernel
def _moments(margin: Floats, total: float) -> tuple[float, float]:
    """The mean rank of the levels, and the sum of squares about it."""
    mean = squares = 0.0
    for level, count in enumerate(margin):
        mean += level * count / total
    for level, count in enumerate(margin):
        squares += count * (level - mean) ** 2
    return mean, squares


@kernel
def _mean_deviance(row: float, column: float, total: float) -> float:
    """What a cell with these margins adds to G² on average, by the hypergeometric distribution."""
    expected = row * column / total
    if expected == 0:
        return 0.0
    if expected >= _LARGE_CELL:
        return (total - row) * (total - column) / (total * (total - 1))
    rest = total - row - column
    count = max(-rest, 0.0)
    chance = math.exp(
        _log_choose(row, count)
        + _log_choose(total - row, column - count)
        - _log_choose(total, column)
    )
    mean = 0.0
    while count <= min(row, column, expected + _FURTHEST):
        if count > 0:
            mean += 2 * chance * count * math.log(count / expected)
        chance *= (row - count) * (column - count) / ((count + 1) * (rest + count + 1))
        count += 1
    return mean


@kernel
def _log_choose(n: float, k: float) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
