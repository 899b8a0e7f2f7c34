"""The kernels of counts, in the layout that `rows.py` describes."""

import math

from bnengine.arrays import Floats
from bnengine.compiled import inner, kernel
from bnengine.families.kernels.vector_math import exp, log1p

_SUMMED_TERMS = 32


@inner
def poisson(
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
def negative_binomial(
    eta: Floats,
    theta: float,
    y: Floats,
    base: Floats,
    weight: Floats,
    residual: Floats,
    curvature: Floats,
) -> float:
    total = 0.0
    for i in range(len(weight)):
        mean = base[i] * exp(eta[i])
        excess = mean / theta
        log_excess, damping = log1p(excess), 1 / (1 + excess)
        share, error = excess * damping, weight[i] * (y[i] - mean) * damping
        second = (y[i] + theta) * share * damping
        total += weight[i] * (y[i] * eta[i] + y[i] - (y[i] + theta) * log_excess)
        residual[0, i] = error
        residual[1, i] = weight[i] * (theta * log_excess - (y[i] + theta) * share)
        curvature[0, i] = weight[i] * second
        curvature[1, i] = error * share
        curvature[2, i] = weight[i] * (theta * (log_excess - 2 * share) + second)
    return total


@kernel
def dispersion_term(tally: Floats, log_dispersion: float) -> tuple[float, float, float]:
    """Σ log(Γ(y + θ) / Γ(θ) / θ^y), its derivative by log(1/θ), and minus its second.

    `tally` has the distinct counts, ascending, on one line and their total weights on the next.
    Differences of `lgamma` lose all digits near the Poisson limit; sums of log(1 + j/θ) do not.
    """
    theta = math.exp(-log_dispersion)
    value = gradient = information = summed = summed_first = summed_second = 0.0
    j = 0
    for position in range(tally.shape[1]):
        count, weight = tally[0, position], tally[1, position]
        while j < min(count, _SUMMED_TERMS):
            share = j / (theta + j)
            summed += math.log1p(j / theta)
            summed_first += share
            summed_second += share * (1 - share)
            j += 1
        high, low = _stirling(count, theta), _stirling(float(j), theta)
        value += weight * (summed + (high[0] - low[0] if count > j else 0))
        gradient += weight * (summed_first + (high[1] - low[1] if count > j else 0))
        information -= weight * (summed_second + (high[2] - low[2] if count > j else 0))
    return value, gradient, information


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
