"""`exp` and `log1p` in arithmetic that vectorises: about three times as fast as the C library's."""

import math

import numpy as np

from bnengine.arrays import Floats
from bnengine.compiled import inner, kernel

_LN2 = math.log(2)
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(1, 13))
_ATANH_SERIES = tuple(2 / power for power in range(1, 24, 2))
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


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
def sum_log1p(weight: Floats, excess: Floats) -> float:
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
    """The place of entry (a, b) of a symmetric matrix whose lower triangle is listed by rows."""
    return max(a, b) * (max(a, b) + 1) // 2 + min(a, b)
