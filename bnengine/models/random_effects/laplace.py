"""Laplace's approximation to the likelihood of a non-Gaussian node, with its exact gradient.

Each cluster adds its rows' log-likelihood at the mode, less ½ b'V b + ½ log |I + V W|, in the
notation of `clustered_modes.py`.
"""

import math

import numpy as np

from bnengine.arrays import Floats
from bnengine.compiled import kernel
from bnengine.families.kernels.rows import (
    CATEGORICAL,
    NEGATIVE_BINOMIAL,
    derivatives,
    dispersion_term,
    exp,
    pair,
)
from bnengine.models.glm.regression import predict
from bnengine.models.linalg import add_multiple, assign, dot
from bnengine.models.random_effects.modes import (
    add_product,
    invert,
    spread,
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
    """The value, with any prior on the coefficients. The lower `information` is approximate."""
    model, starts, units = problem.model, problem.starts, problem.units
    lines, (k, n_clusters), p = model.x[0], problem.modes.shape, len(model.columns)
    rows = np.empty((k + 2 * model.equations + pair(model.equations, 0), lines.shape[1]))
    fixed, eta = rows[:k], rows[k : k + model.equations]
    residual, curvature = rows[k + len(eta) : k + 2 * len(eta)], rows[k + 2 * len(eta) :]
    predict(lines, model.columns, x[: k * p], fixed)
    if model.kind != CATEGORICAL:
        add_multiple(fixed[0], 1.0, lines[model.response + 2])
    variances = np.empty(k)
    for a in range(k):
        variances[a] = units[a] * math.expm1(x[k * p + a])
    if model.kind == NEGATIVE_BINOMIAL:
        # A hair's breadth from the Poisson limit, where the derivatives would lose all digits.
        eta[1, 0] = math.log(units[1] * (math.expm1(x[-1]) + 1e-9 * math.sqrt(1 + 1 / units[1])))

    scaled, step = np.empty((k, n_clusters)), np.empty((k, n_clusters))
    summed, inverse = problem.summed, np.empty((k, k, n_clusters))
    invert(variances, summed, inverse)
    for a in range(k):
        assign(step[a], problem.working[a])
        for u in range(k * p):
            add_multiple(step[a], -x[u], problem.coupling[u, a])
    for a in range(k):
        times_transpose(inverse, step, a, scaled[a])
    value = error = np.nan
    for _ in range(_MAX_PASSES):
        for a in range(k):
            spread(starts, fixed[a], variances[a], scaled[a], eta[a])
        value = derivatives(
            model.kind, eta, lines[model.response :], model.weight[0], residual, curvature
        )
        for line in range(len(summed)):
            sum_by_cluster(starts, curvature[line], summed[line])
        value -= invert(variances, summed, inverse) / 2
        gain, error = step_modes(starts, variances, residual, summed, inverse, scaled, step)
        value += gain
        if not error > _MODE_TOLERANCE:
            break
    if not error <= _MODE_TOLERANCE:
        forget(problem)
        return np.nan

    gradient[:] = 0.0
    information[:] = 0.0
    _inform(problem, x, variances, curvature, inverse, scaled, gradient, information)
    value += _differentiate(
        problem, variances, eta, residual, curvature, inverse, scaled, step, gradient, information
    )
    for u in range(k * p, len(x)):  # From the variances to the scale on which they are climbed.
        gradient[u] *= units[u - k * p] * math.exp(x[u])
        for v in range(k * p, u + 1):
            information[u, v] *= units[u - k * p] * units[v - k * p] * math.exp(x[u] + x[v])
        excess = x[u] - math.log1p(_LARGEST_VARIANCE / units[u - k * p])
        if excess > 0 and u < k * p + k:
            value -= excess**3
            gradient[u] -= 3 * excess**2
            information[u, u] += 6 * excess
    for u in range(len(problem.prior)):
        pull = dot(problem.prior[u], x)
        value -= pull * x[u] / 2
        gradient[u] -= pull
        add_multiple(information[u][: u + 1], 1.0, problem.prior[u])
    return value


@kernel
def forget(problem: ClusteredRegression) -> None:
    """Start the next evaluation from intercepts of zero."""
    problem.summed.fill(0.0)
    problem.coupling.fill(0.0)
    problem.working.fill(0.0)


@kernel
def _inform(
    problem: ClusteredRegression,
    x: Floats,
    variances: Floats,
    curvature: Floats,
    inverse: Floats,
    scaled: Floats,
    gradient: Floats,
    information: Floats,
) -> None:
    """The information as if the curvatures were fixed, and their share of the variances' slope."""
    lines, columns = problem.model.x[0], problem.model.columns
    (k, n_clusters), p = problem.modes.shape, len(columns)
    product, line = np.empty(lines.shape[1]), np.empty(n_clusters)
    summed, coupling = problem.summed, problem.coupling
    for a in range(k):
        for b in range(a + 1):
            for j in range(p):
                product[:] = 0.0
                add_product(product, 1.0, curvature[pair(a, b)], lines[columns[j]])
                sum_by_cluster(problem.starts, product, coupling[a * p + j, b])
                assign(coupling[b * p + j, a], coupling[a * p + j, b])
                for m in range(j + 1):
                    total = dot(product, lines[columns[m]])
                    information[a * p + j, b * p + m] = information[a * p + m, b * p + j] = total
            line[:] = 0.0
            for m in range(k):
                add_product(line, 1.0, summed[pair(a, m)], inverse[m, b])
            information[k * p + a, k * p + b] = dot(line, line) / 2
        observed = 0.0
        for c in range(n_clusters):
            gradient[k * p + a] -= line[c] / 2
            observed += line[c] * scaled[a, c] ** 2 / 2
            problem.modes[a, c] = variances[a] * scaled[a, c]
        information[k * p + a, k * p + a] = max(information[k * p + a, k * p + a], observed)
    for a in range(k):
        assign(problem.working[a], scaled[a])
        for b in range(k):
            add_product(problem.working[a], 1.0, summed[pair(a, b)], problem.modes[b])
    for u in range(k * p):
        for a in range(k):
            add_multiple(problem.working[a], x[u], coupling[u, a])
            line[:] = 0.0
            for b in range(k):
                add_product(line, variances[b], inverse[a, b], coupling[u, b])
            for v in range(u + 1):
                information[u, v] -= dot(line, coupling[v, a])


@kernel
def _differentiate(
    problem: ClusteredRegression,
    variances: Floats,
    eta: Floats,
    residual: Floats,
    curvature: Floats,
    inverse: Floats,
    scaled: Floats,
    step: Floats,
    gradient: Floats,
    information: Floats,
) -> float:
    """The rest of the gradient, and what the modes' last step and θ add to the value.

    `drift` is the derivative of ½ log |I + V W| by a row's linear predictor. That moves with the
    parameters both directly and through the modes.
    """
    model, starts = problem.model, problem.starts
    lines, weight, (k, n_clusters) = model.x[0], model.weight[0], scaled.shape
    p, n = len(model.columns), len(weight)
    rows, pulls = np.zeros((3 * k + 2, n)), np.empty((k + 1, n_clusters))
    shares, skew, drift, zeros, line = rows[:k], rows[k:-2], rows[2 * k : -2], rows[-2], rows[-1]
    for a in range(k):
        y = lines[model.response + a]
        if model.kind == CATEGORICAL:
            for i in range(n):
                shares[a, i] = y[i] - residual[a, i] / max(weight[i], 1e-300)
        elif model.kind == NEGATIVE_BINOMIAL:
            for i in range(n):
                excess = lines[model.response + 1, i] * exp(eta[0, i] + eta[1, 0])
                shares[a, i] = excess / (1 + excess)
    for a in range(k):
        for b in range(k):
            spread(starts, zeros, variances[b], inverse[a, b], line)
            add_multiple(skew[a], 0.5 * (a == b), line)
            add_product(skew[a], -1.0, line, shares[b])
    value = 0.0
    if model.kind == NEGATIVE_BINOMIAL:
        value, slope, _ = dispersion_term(model.tally, eta[1, 0])
        theta, bend = math.exp(-eta[1, 0]), 0.0
        for i in range(n):
            y_share = lines[model.response, i] / (theta + lines[model.response, i])
            slope += residual[1, i] - line[i] * curvature[0, i] * (y_share / 2 - shares[0, i])
            bend += weight[i] * shares[0, i] ** 2 / 2
        gradient[-1], information[-1, -1] = slope, bend * theta**2

    for a in range(k):
        for b in range(k):
            add_product(drift[a], 1.0, curvature[pair(a, b)], skew[b])
        sum_by_cluster(starts, drift[a], pulls[a])
        add_multiple(residual[a], -1.0, drift[a])
        value -= variances[a] * dot(pulls[a], step[a])
    for a in range(k):
        pulled = pulls[k]
        times_transpose(inverse, pulls, a, pulled)
        gradient[k * p + a] += dot(scaled[a], scaled[a]) / 2 - dot(scaled[a], pulled)
        add_multiple(pulled, -1.0, step[a])
        spread(starts, zeros, variances[a], pulled, line)
        for b in range(k):
            add_product(residual[b], 1.0, curvature[pair(a, b)], line)
    for u in range(k * p):
        gradient[u] = dot(residual[u // p], lines[model.columns[u % p]])
    if model.kind == NEGATIVE_BINOMIAL:
        gradient[-1] = (gradient[-1] + dot(curvature[1], line)) * math.exp(-eta[1, 0])
    return value
