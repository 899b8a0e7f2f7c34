"""The kernels of variables with levels, in the layout that `rows.py` describes."""

from bnengine.arrays import Floats
from bnengine.compiled import inner
from bnengine.families.kernels.vector_math import exp, pair, sum_log1p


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
