"""Maximising over a random intercept's variance, or integrating over it."""

import math

import numpy as np

from bnengine.arrays import Floats
from bnengine.compiled import inlined, kernel
from bnengine.models.glm.prior import PRECISION_RATE
from bnengine.models.glm.regression import cold_start
from bnengine.models.linalg import assign, cholesky, dot, log_determinant
from bnengine.models.quasi_newton import TOLERANCE, advance, begin, maximum
from bnengine.models.random_effects.gaussian import (
    gaussian_evidence,
    gaussian_profile,
    least_squares,
)
from bnengine.models.random_effects.laplace import forget, laplace
from bnengine.models.random_effects.problem import ClusteredRegression

_NEGLIGIBLE = 18.0
"""The grid ends this far below its highest log density: deeper than any valley between peaks."""
_TAIL = 5.0
"""Or this far, if the coefficients' mode is lost beyond, as it can be at huge variances."""
_MAX_POINTS = 1000
_FIRST_VARIANCE = 0.3
_FEW_CLUSTERS = 100
_CLEAR_OF_ZERO = 8.0
"""In standard errors."""


@inlined
def fit(problem: ClusteredRegression, x: Floats, warm: bool, information: Floats) -> float:
    """The maximum, or NaN, from `x` if it is `warm`. The fit is left in the other arguments."""
    k, n_clusters = problem.modes.shape
    first, value = len(x) - len(problem.units), np.nan
    if warm:
        value = maximise(problem, x, len(x), TOLERANCE, information)
    if math.isnan(value):
        forget(problem)
        if not problem.model.traits.least_squares:
            cold_start(problem.model, x)
        for u, unit in enumerate(problem.units):
            x[first + u] = math.log1p(_FIRST_VARIANCE / unit)
        value = maximise(problem, x, len(x), TOLERANCE, information)

    # A few unequal clusters can give one peak at zero and another inside, and so can a
    # dispersion, which competes for the same variation. Try the other side.
    other, scratch = np.empty(len(x)), np.empty(information.shape)
    competing = len(problem.units) > k
    for u in range(first, first + k if n_clusters <= _FEW_CLUSTERS else first):
        if competing or x[u] ** 2 * information[u, u] < _CLEAR_OF_ZERO**2:
            assign(other, x)
            other[u] = 0.0 if x[u] else math.log1p(_FIRST_VARIANCE / problem.units[u - first]) + 1
            if competing:
                other[-1] = x[-1] + x[u] if x[u] else 0.0
            if not problem.model.traits.least_squares:
                maximise(problem, other, first, 1e-2, scratch)
            found = maximise(problem, other, len(x), TOLERANCE, scratch)
            if found > value + 10 * TOLERANCE:
                assign(x, other)
                assign(information.ravel(), scratch.ravel())
                value = found
    return value


@kernel
def maximise(
    problem: ClusteredRegression, x: Floats, n_free: int, tolerance: float, information: Floats
) -> float:
    """Move the first `n_free` parameters to their best, and return the value there or NaN."""
    gradient, gaussian = np.empty(len(x)), problem.model.traits.least_squares
    # A Gaussian node's coefficients follow from its variance ratio, and need no climbing.
    first = len(x) - 1 if gaussian else 0
    ascent, going = begin(n_free - first, len(x) - len(problem.units) - first, tolerance), True
    while going:
        if gaussian:
            value = gaussian_profile(problem, x, gradient, information)
        else:
            value = laplace(problem, x, gradient, information)
        corner = information[first][first:].reshape(1, 1) if gaussian else information
        going = advance(ascent, x[first:n_free], value, gradient[first:n_free], corner)
    return maximum(ascent)


@inlined
def integrate(problem: ClusteredRegression, x: Floats, information: Floats) -> tuple[float, float]:
    """The log marginal likelihood, and the posterior mean of the log variance.

    The prior favours variances near zero so strongly that the posterior often has one peak there
    and another where the data point, so the log variance gets a grid and not Laplace's method.
    It starts from `x`, which with `information` comes from `maximise`.
    """
    unit, gaussian = problem.units[0], problem.model.traits.least_squares
    sizes, smallest = problem.clusters.sizes, PRECISION_RATE
    n = dot(sizes, np.ones(len(sizes)))
    if gaussian:
        smallest *= n / least_squares(problem, x, 0.0, information)[0]
    variance, precision = max(unit * math.expm1(x[-1]), smallest), 0.0
    for size in sizes:  # The information on the log variance, which sets the width of its peak.
        precision += (1 - 1 / (1 + variance / unit * size * len(sizes) / n)) ** 2 / 2
    spacing = 1 / math.sqrt(1 + precision / 1.5)
    point, previous = np.empty(len(x)), np.empty(len(x))
    highest, mass, moment = -np.inf, 0.0, 0.0
    for direction in (1, -1):
        assign(point, x)
        assign(previous, x)
        last = highest
        for count in range(0 if direction > 0 else 1, _MAX_POINTS):
            for u in range(len(x)):
                point[u], previous[u] = 2 * point[u] - previous[u], point[u]
            log_variance = math.log(variance) + direction * count * spacing
            height = evidence(problem, point, log_variance, information)
            if math.isnan(height) and last < highest - _TAIL:
                break
            if math.isnan(height):
                return np.nan, np.nan
            shrink = math.exp(min(highest - height, 0.0))
            highest, last = max(highest, height), height
            mass = mass * shrink + math.exp(height - highest)
            moment = moment * shrink + math.exp(height - highest) * log_variance
            if height < highest - _NEGLIGIBLE:
                break
    return highest + math.log(mass * spacing), moment / mass


@inlined
def evidence(
    problem: ClusteredRegression, x: Floats, log_variance: float, information: Floats
) -> float:
    """The joint density of the data and this log variance; the coefficients go to their mode."""
    p = len(x) - 1
    x[p] = math.log1p(math.exp(log_variance) / problem.units[0])
    if problem.model.traits.least_squares:
        return gaussian_evidence(problem, x, information)[0]
    value = maximise(problem, x, p, 1e-5, information)
    value += math.log(PRECISION_RATE) - log_variance - PRECISION_RATE * math.exp(-log_variance)
    return value - log_determinant(factor_of(information, p)) / 2


@kernel
def factor_of(information: Floats, size: int) -> Floats:
    """The Cholesky factor of the leading block."""
    factor = np.empty((size, size))
    for u in range(size):
        assign(factor[u], information[u])
    cholesky(factor)
    return factor
