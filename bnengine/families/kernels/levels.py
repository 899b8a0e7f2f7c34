"""The kernels of variables with levels, in the layout that `rows.py` describes."""

import math

import numpy as np

from bnengine.arrays import Floats
from bnengine.compiled import inner
from bnengine.families.kernels.vector_math import exp, pair, sum_log1p

ORDINAL_SCRATCH = 6


@inner
def binomial(eta: Floats, y: Floats, weight: Floats, residual: Floats, curvature: Floats) -> float:
    # Working from the less likely outcome keeps every digit of probabilities near 0 and 1.
    for i in range(len(weight)):
        curvature[i] = exp(-abs(eta[i]))
    total = -sum_log1p(weight, curvature)
    for i in range(len(weight)):
        odds = curvature[i]
        unlikely = odds / (1 + odds)
        error = y[i] - 1 if eta[i] > 0 else y[i]
        total += weight[i] * error * eta[i]
        residual[i] = weight[i] * (error + (unlikely if eta[i] > 0 else -unlikely))
        curvature[i] = weight[i] * unlikely * (1 - unlikely)
    return total


@inner
def probabilities(eta: Floats, shares: Floats, largest: Floats, excess: Floats) -> None:
    """The softmax of each level but the reference. Its denominator is exp(largest)·(1 + excess)."""
    largest[:] = 0.0
    for a in range(len(eta)):
        for i in range(len(largest)):
            largest[i] = max(largest[i], eta[a, i])
    for i in range(len(largest)):
        excess[i] = exp(-largest[i]) - 1
    for a in range(len(eta)):
        for i in range(len(largest)):
            shares[a, i] = exp(eta[a, i] - largest[i])
            excess[i] += shares[a, i]
    for a in range(len(eta)):
        for i in range(len(largest)):
            shares[a, i] /= 1 + excess[i]


@inner
def multinomial(
    eta: Floats, y: Floats, weight: Floats, residual: Floats, curvature: Floats
) -> float:
    shares, largest, excess = residual, curvature[0], curvature[1]
    probabilities(eta, shares, largest, excess)
    total = -sum_log1p(weight, excess)
    for i in range(len(weight)):
        total -= weight[i] * largest[i]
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
def cumulative_logit(
    eta: Floats, thresholds: Floats, y: Floats, weight: Floats, residual: Floats, curvature: Floats
) -> float:
    """A level's probability is that of being above its lower threshold, times that of being below
    its upper one, times a factor that the predictor does not enter: `threshold_gaps`."""
    n, last = len(weight), len(thresholds) + 1
    lower, upper = curvature[-ORDINAL_SCRATCH:-3], curvature[-3:]  # Log odds and two derivatives.
    for i in range(n):
        level = int(y[i])
        lower[0, i] = eta[i] - (thresholds[level - 2] if level > 1 else 0.0)
        upper[0, i] = (thresholds[level - 1] if 0 < level < last else 0.0) - eta[i]
    ones, own = residual[0], curvature[0]
    for i in range(n):
        ones[i], own[i] = 1.0, weight[i] if y[i] > 0 else 0.0
    value = binomial(lower[0], ones, own, lower[1], lower[2])
    for i in range(n):
        own[i] = weight[i] if y[i] < last else 0.0
    value += binomial(upper[0], ones, own, upper[1], upper[2])
    for i in range(n):
        residual[0, i], curvature[0, i] = lower[1, i] - upper[1, i], lower[2, i] + upper[2, i]
    for a in range(1, last):
        for i in range(n):
            below, above = 1.0 if y[i] == a else 0.0, 1.0 if y[i] == a + 1 else 0.0
            residual[a, i] = below * upper[1, i] - above * lower[1, i]
            curvature[2 * a, i] = below * upper[2, i] + above * lower[2, i]
            curvature[2 * a - 1, i] = -curvature[2 * a, i]
    return value


@inner
def threshold_gaps(
    totals: Floats, thresholds: Floats, gradient: Floats, information: Floats
) -> float:
    """Σ log(1 − exp(−gap)) over the rows of the inner levels; NaN if the thresholds cross."""
    value = 0.0
    for a in range(len(thresholds)):
        gap, u = (
            thresholds[a] - (thresholds[a - 1] if a else 0.0),
            len(gradient) - len(thresholds) + a,
        )
        if gap <= 0:
            return np.nan
        odds = 1 / math.expm1(gap)
        first, second = totals[a + 1] * odds, totals[a + 1] * odds * (1 + odds)
        value -= totals[a + 1] * math.log1p(odds)
        gradient[u] += first
        information[u, u] += second
        if a:
            gradient[u - 1] -= first
            information[u - 1, u - 1] += second
            information[u, u - 1] -= second
    return value
