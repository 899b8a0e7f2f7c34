"""Each family's log-likelihood and its derivatives, for a block of rows at a time.

Arrays have one line for each quantity and one entry for each row, so that the loops vectorise.
`eta` holds the linear predictors: one for each level but the reference, and for a negative
binomial a second, constant one, log(1/θ). `y` holds the levels' indicators or, for counts, the
lines that `count_response` makes. The results, each already weighted, are `residual`, the first
derivatives by `eta`, and `curvature`, minus the second, with equations a ≥ b on line `pair(a, b)`.
"""

import math

import numpy as np

from bnengine.arrays import Floats
from bnengine.compiled import inner, kernel

GAUSSIAN, CATEGORICAL, POISSON, NEGATIVE_BINOMIAL = range(4)
KIND = {
    "gaussian": GAUSSIAN,
    "binomial": CATEGORICAL,
    "multinomial": CATEGORICAL,
    "poisson": POISSON,
    "negative_binomial": NEGATIVE_BINOMIAL,
}
LARGE_COUNT = 1e4

_LN2 = math.log(2)
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(1, 13))
_ATANH_SERIES = tuple(2 / power for power in range(1, 24, 2))
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_SUMMED_TERMS = 32


def count_response(counts: Floats, offset: Floats, weight: Floats) -> tuple[Floats, float]:
    """The lines (count, base, start) of a count node, and the constant of its log-likelihood.

    `eta` is `start` plus the regression, and the mean is `base * exp(eta)`. Large counts are their
    own base, or `y·log(mean)` and `log(y!)` would cancel each other's digits.
    """
    base = np.maximum(counts, 1) if counts.max() > LARGE_COUNT else np.ones_like(counts)
    if counts.max() > LARGE_COUNT:
        large, small = np.maximum(counts, 1e3), np.minimum(counts, 1e3)
        stirling = -0.5 * np.log(2 * np.pi * large) - 1 / (12 * large) + 1 / (360 * large**3)
        terms = np.where(counts > 1e3, stirling, small * np.log(base) + _count_constant(small))
    else:
        terms = _count_constant(counts)
    return np.array([counts, base, offset - np.log(base)]), float((weight * terms).sum())


def _count_constant(counts: Floats) -> Floats:
    table = np.array([-y - math.lgamma(y + 1) for y in range(int(counts.max()) + 1)])
    return table[counts.astype(np.intp)]


@kernel
def _series(c: tuple[float, ...], x: float) -> float:
    """Twelve terms by Estrin's scheme, whose short chains the processor runs side by side."""
    square = x * x
    low = c[0] + c[1] * x + square * (c[2] + c[3] * x)
    middle = c[4] + c[5] * x + square * (c[6] + c[7] * x)
    high = c[8] + c[9] * x + square * (c[10] + c[11] * x)
    return low + square * square * (middle + square * square * high)


@kernel
def exp(x: float) -> float:
    """As `math.exp` to the last digit or two, but in arithmetic that vectorises."""
    x = min(max(x, -700.0), 300.0)
    power = np.floor(x * (1 / _LN2) + 0.5)
    rest = x - power * _LN2
    series = 1 + rest * _series(_EXP_SERIES, rest)
    return float(series * np.int64((np.int32(power) + 1023) << 52).view(np.float64))


@kernel
def log1p(x: float) -> float:
    """As `math.log1p` for x ≥ 0, but in arithmetic that vectorises."""
    bits = np.float64(1 + x).view(np.int64)
    power = (bits - _ROOT_HALF_BITS) >> 52
    excess = x if power == 0 else np.int64(bits - (power << 52)).view(np.float64) - 1
    ratio = excess / (2 + excess)
    return float(np.int32(power) * _LN2 + ratio * _series(_ATANH_SERIES, ratio * ratio))


@inner
def _sum_log1p(weight: Floats, excess: Floats) -> float:
    """Σ weight·log(1 + excess). With weights of 0 and 1, one logarithm serves for all the rows."""
    product, uneven = 1.0, 0.0
    for i in range(len(weight)):
        product *= 1 + weight[i] * excess[i]
        uneven += abs(weight[i] * (weight[i] - 1))
    if not uneven and product < np.inf:
        return math.log(product)
    total = 0.0
    for i in range(len(weight)):
        total += weight[i] * log1p(excess[i])
    return total


@kernel
def pair(a: int, b: int) -> int:
    return max(a, b) * (max(a, b) + 1) // 2 + min(a, b)


@inner
def derivatives(
    kind: int, eta: Floats, y: Floats, weight: Floats, residual: Floats, curvature: Floats
) -> float:
    """Fill `residual` and `curvature`, and return the block's log-likelihood.

    Counts lack the constant of `count_response`, and a negative binomial its `dispersion_term`.
    """
    if kind == POISSON:
        return _poisson(eta[0], y[0], y[1], weight, residual[0], curvature[0])
    if kind == NEGATIVE_BINOMIAL:
        return _negative_binomial(eta, y[0], y[1], weight, residual, curvature)
    if len(eta) == 1:
        return _binomial(eta[0], y[0], weight, residual[0], curvature[0])
    return _multinomial(eta, y, weight, residual, curvature)


@inner
def _binomial(eta: Floats, y: Floats, weight: Floats, residual: Floats, curvature: Floats) -> float:
    # Working from the less likely outcome keeps every digit of probabilities near 0 and 1.
    for i in range(len(weight)):
        curvature[i] = exp(-abs(eta[i]))
    total = -_sum_log1p(weight, curvature)
    for i in range(len(weight)):
        odds = curvature[i]
        unlikely = odds / (1 + odds)
        surprise = y[i] - 1 if eta[i] > 0 else y[i]
        total += weight[i] * surprise * eta[i]
        residual[i] = weight[i] * (surprise + (unlikely if eta[i] > 0 else -unlikely))
        curvature[i] = weight[i] * unlikely * (1 - unlikely)
    return total


@inner
def _poisson(
    eta: Floats, y: Floats, base: Floats, weight: Floats, residual: Floats, curvature: Floats
) -> float:
    total = 0.0
    for i in range(len(weight)):
        mean = base[i] * exp(eta[i])
        total += weight[i] * (y[i] * eta[i] + (y[i] - mean))
        residual[i] = weight[i] * (y[i] - mean)
        curvature[i] = weight[i] * mean
    return total


@inner
def probabilities(eta: Floats, shares: Floats, top: Floats, excess: Floats) -> None:
    """The softmax of each level but the reference. Its denominator is exp(top)·(1 + excess)."""
    top[:] = 0.0
    for a in range(len(eta)):
        for i in range(len(top)):
            top[i] = max(top[i], eta[a, i])
    for i in range(len(top)):
        excess[i] = exp(-top[i]) - 1
    for a in range(len(eta)):
        for i in range(len(top)):
            shares[a, i] = exp(eta[a, i] - top[i])
            excess[i] += shares[a, i]
    for a in range(len(eta)):
        for i in range(len(top)):
            shares[a, i] /= 1 + excess[i]


@inner
def _multinomial(
    eta: Floats, y: Floats, weight: Floats, residual: Floats, curvature: Floats
) -> float:
    shares, top, excess = residual, curvature[0], curvature[1]
    probabilities(eta, shares, top, excess)
    total = -_sum_log1p(weight, excess)
    for i in range(len(weight)):
        total -= weight[i] * top[i]
    for a in range(len(eta)):
        for b in range(a + 1):
            line, same = curvature[pair(a, b)], 1.0 * (a == b)
            for i in range(len(weight)):
                line[i] = weight[i] * shares[a, i] * (same - shares[b, i])
    for a in range(len(eta)):
        for i in range(len(weight)):
            total += weight[i] * y[a, i] * eta[a, i]
            residual[a, i] = weight[i] * (y[a, i] - shares[a, i])
    return total


@inner
def _negative_binomial(
    eta: Floats, y: Floats, base: Floats, weight: Floats, residual: Floats, curvature: Floats
) -> float:
    theta = math.exp(-eta[1, 0])
    total = 0.0
    for i in range(len(weight)):
        mean = base[i] * exp(eta[0, i])
        excess = mean / theta
        log_excess, damping = log1p(excess), 1 / (1 + excess)
        share, error = excess * damping, weight[i] * (y[i] - mean) * damping
        bend = (y[i] + theta) * share * damping
        total += weight[i] * (y[i] * eta[0, i] + y[i] - (y[i] + theta) * log_excess)
        residual[0, i] = error
        residual[1, i] = weight[i] * (theta * log_excess - (y[i] + theta) * share)
        curvature[0, i] = weight[i] * bend
        curvature[1, i] = error * share
        curvature[2, i] = weight[i] * (theta * (log_excess - 2 * share) + bend)
    return total


@kernel
def dispersion_term(tally: Floats, log_dispersion: float) -> tuple[float, float, float]:
    """Σ log(Γ(y + θ) / Γ(θ) / θ^y), its derivative by log(1/θ), and minus its second.

    `tally` has the distinct counts, ascending, on one line and their total weights on the next.
    Differences of `lgamma` lose all digits near the Poisson limit; sums of log(1 + j/θ) do not.
    """
    theta = math.exp(-log_dispersion)
    value = slope = bend = summed = summed_slope = summed_bend = 0.0
    j = 0
    for position in range(tally.shape[1]):
        count, weight = tally[0, position], tally[1, position]
        while j < min(count, _SUMMED_TERMS):
            share = j / (theta + j)
            summed += math.log1p(j / theta)
            summed_slope += share
            summed_bend += share * (1 - share)
            j += 1
        high, low = _stirling(count, theta), _stirling(float(j), theta)
        value += weight * (summed + (high[0] - low[0] if count > j else 0))
        slope += weight * (summed_slope + (high[1] - low[1] if count > j else 0))
        bend -= weight * (summed_bend + (high[2] - low[2] if count > j else 0))
    return value, slope, bend


@kernel
def _stirling(j: float, theta: float) -> tuple[float, float, float]:
    """An antidifference of log(1 + j/θ), with two derivatives by log(1/θ)."""
    log, z = math.log1p(j / theta), theta + j
    share, correction = j / z, theta / (12 * z**2) - theta / (120 * z**4)
    curve = theta**2 * (1 / (6 * z**3) - 1 / (30 * z**5)) - correction
    return (
        (z - 0.5) * log - j + 1 / (12 * z) - 1 / (360 * z**3),
        j - theta * log - share / 2 + correction,
        theta * (log - share) - share * (1 - share) / 2 + curve,
    )
