"""Laplace's approximation to the likelihood of a node with a random intercept.

Each cluster adds its rows' log-likelihood at the mode, less ½ b'V b + ½ log |I + V W|, in the
notation of `modes.py`.
"""

import math

import numpy as np

from bnengine.arrays import Floats
from bnengine.compiled import inlined, kernel
from bnengine.families.kernels.rows import count_lines, derivatives
from bnengine.models.glm.newton import add_prior
from bnengine.models.glm.regression import linear_predictors
from bnengine.models.linalg import add_multiple, assign
from bnengine.models.random_effects.gradient import AtModes, add_gradient, add_information
from bnengine.models.random_effects.modes import (
    add_by_cluster,
    invert,
    step_modes,
    sum_by_cluster,
    times_transpose,
)
from bnengine.models.random_effects.problem import ClusteredRegression

_MAX_PASSES = 200
_MODE_TOLERANCE = 1e-8
# Where parents separate the outcomes within every cluster, the coefficients and the variance run
# off together and the approximation means nothing. A soft wall stops them at an SD of 100.
_LARGEST_VARIANCE = 1e4


@kernel
def laplace(
    problem: ClusteredRegression, x: Floats, gradient: Floats, information: Floats
) -> float:
    """The value, with any prior on the coefficients, and its exact gradient.

    The lower `information` is approximate.
    """
    at = _allocate(problem, x)
    value = _find_modes(problem, x, at)
    if math.isnan(value):
        forget(problem)
        return np.nan
    gradient[:] = 0.0
    information[:] = 0.0
    add_information(problem, x, at, gradient, information)
    value += add_gradient(problem, at, gradient, information)
    value += _to_ascent_scale(problem, x, gradient, information)
    return value + add_prior(problem.prior, x, gradient, information)


@kernel
def forget(problem: ClusteredRegression) -> None:
    """Start the next evaluation from intercepts of zero."""
    problem.summed.fill(0.0)
    problem.coupling.fill(0.0)
    problem.working.fill(0.0)


@inlined
def _allocate(problem: ClusteredRegression, x: Floats) -> AtModes:
    units, (k, n_clusters) = problem.units, problem.modes.shape
    first = len(x) - len(units)
    variances, ancillary = np.empty(k), np.empty(len(units) - k)
    for a in range(k):
        variances[a] = units[a] * math.expm1(x[first + a])
    if len(ancillary):  # A hair's breadth from none, where the derivatives would lose all digits.
        ancillary[0] = math.log(units[k] * (math.expm1(x[-1]) + 1e-9 * math.sqrt(1 + 1 / units[k])))
    n_first, n_second = count_lines(problem.model.traits)
    rows = problem.model.x.shape[2]
    return AtModes(
        variances,
        ancillary,
        np.empty((k, rows)),
        np.empty((n_first, rows)),
        np.empty((n_second, rows)),
        np.empty((k, k, n_clusters)),
        np.empty((k, n_clusters)),
        np.empty((k, n_clusters)),
    )


@inlined
def _find_modes(problem: ClusteredRegression, x: Floats, at: AtModes) -> float:
    """Newton's method in every cluster, from where the last evaluation's quadratic model points."""
    model, starts, summed = problem.model, problem.starts, problem.summed
    variances, ancillary, eta, residual, curvature, inverse, scaled, step = at
    y, weight, k = model.x[0][model.response :], model.weight[0], len(variances)
    fixed = np.empty(eta.shape)
    linear_predictors(model, 0, x, fixed)
    invert(variances, summed, inverse)
    for a in range(k):
        assign(step[a], problem.working[a])
        for u in range(len(problem.coupling)):
            add_multiple(step[a], -x[u], problem.coupling[u, a])
    for a in range(k):
        times_transpose(inverse, step, a, scaled[a])
    value = error = np.nan
    for _ in range(_MAX_PASSES):
        for a in range(k):
            add_by_cluster(starts, fixed[a], variances[a], scaled[a], eta[a])
        value = derivatives(model.traits.kernel, eta, ancillary, y, weight, residual, curvature)
        for line in range(len(summed)):
            sum_by_cluster(starts, curvature[line], summed[line])
        value -= invert(variances, summed, inverse) / 2
        gain, error = step_modes(starts, variances, residual, summed, inverse, scaled, step)
        value += gain
        if not error > _MODE_TOLERANCE:
            break
    return value if error <= _MODE_TOLERANCE else np.nan


@inlined
def _to_ascent_scale(
    problem: ClusteredRegression, x: Floats, gradient: Floats, information: Floats
) -> float:
    """From derivatives by the variances to those by `x`. Returns the wall's penalty."""
    units, first, penalty = problem.units, len(x) - len(problem.units), 0.0
    for u in range(first, len(x)):
        gradient[u] *= units[u - first] * math.exp(x[u])
        for v in range(first, u + 1):
            information[u, v] *= units[u - first] * units[v - first] * math.exp(x[u] + x[v])
        excess = x[u] - math.log1p(_LARGEST_VARIANCE / units[u - first])
        if excess > 0 and u < first + len(problem.modes):
            penalty -= excess**3
            gradient[u] -= 3 * excess**2
            information[u, u] += 6 * excess
    return penalty
