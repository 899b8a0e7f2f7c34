"""The derivatives of Laplace's approximation, once the clusters' modes are found."""

import math
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats
from bnengine.compiled import inlined, kernel
from bnengine.families.kernels.rows import curvature_shares, dispersion_effects, tally_term
from bnengine.families.kernels.vector_math import pair
from bnengine.models.linalg import add_multiple, add_product, assign, dot
from bnengine.models.random_effects.modes import add_by_cluster, sum_by_cluster, times_transpose
from bnengine.models.random_effects.problem import ClusteredRegression


class AtModes(NamedTuple):
    """The rows' arrays are as in `rows.py`, and the clusters' as in `modes.py`.

    The rows' are from before the last Newton `step` in b, which `scaled` has already taken.
    """

    variances: Floats
    ancillary: Floats
    eta: Floats
    residual: Floats
    curvature: Floats
    inverse: Floats
    scaled: Floats
    step: Floats


@kernel
def add_information(
    problem: ClusteredRegression, x: Floats, at: AtModes, gradient: Floats, information: Floats
) -> None:
    """The information as if the curvatures were fixed, and their share of the variances' gradient.

    It also leaves the clusters' quadratic models in `problem`, to start the next evaluation.
    """
    variances, curvature, inverse, scaled = at.variances, at.curvature, at.inverse, at.scaled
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
def add_gradient(
    problem: ClusteredRegression, at: AtModes, gradient: Floats, information: Floats
) -> float:
    """The rest of the gradient. Returns what the last step and any dispersion add to the value.

    The term ½ log |I + V W| moves with the parameters both directly and through the modes.
    """
    model, starts = problem.model, problem.starts
    variances, ancillary, eta, residual, curvature, inverse, scaled, step = at
    lines, (k, n_clusters), p = model.x[0], scaled.shape, len(model.columns)
    y, zeros = lines[model.response :], np.zeros(lines.shape[1])
    shares, by_row = np.empty(eta.shape), np.empty(lines.shape[1])
    curvature_shares(model.traits.kernel, eta, ancillary, y, model.weight[0], residual, shares)

    # Directly: by each row's predictors, and then by each cluster's intercepts.
    leverage, by_predictor = np.zeros(eta.shape), np.zeros(eta.shape)
    for a in range(k):
        for b in range(k):
            add_by_cluster(starts, zeros, variances[b], inverse[a, b], by_row)
            if a == b:
                add_multiple(leverage[a], 0.5, by_row)
            add_product(leverage[a], -1.0, by_row, shares[b])
    value = 0.0
    if len(ancillary):
        value = _add_dispersion(problem, at, shares[0], by_row, gradient, information)
    by_intercept, mode_shift = np.empty((k, n_clusters)), np.empty(n_clusters)
    for a in range(k):
        for b in range(k):
            add_product(by_predictor[a], 1.0, curvature[pair(a, b)], leverage[b])
        sum_by_cluster(starts, by_predictor[a], by_intercept[a])
        add_multiple(residual[a], -1.0, by_predictor[a])
        value -= variances[a] * dot(by_intercept[a], step[a])

    # Through the modes, by the implicit function theorem.
    for a in range(k):
        times_transpose(inverse, by_intercept, a, mode_shift)
        gradient[k * p + a] += dot(scaled[a], scaled[a]) / 2 - dot(scaled[a], mode_shift)
        add_multiple(mode_shift, -1.0, step[a])
        add_by_cluster(starts, zeros, variances[a], mode_shift, by_row)
        for b in range(k):
            add_product(residual[b], 1.0, curvature[pair(a, b)], by_row)
    for u in range(k * p):
        gradient[u] = dot(residual[u // p], lines[model.columns[u % p]])
    if len(ancillary):  # From the log of the dispersion to the dispersion.
        gradient[-1] = (gradient[-1] + dot(curvature[1], by_row)) * math.exp(-ancillary[0])
    return value


@inlined
def _add_dispersion(
    problem: ClusteredRegression,
    at: AtModes,
    shares: Floats,
    mode_variance: Floats,
    gradient: Floats,
    information: Floats,
) -> float:
    """Its tally term, with its direct derivatives. `mode_variance` is V N in each row's cluster."""
    model, log_dispersion = problem.model, at.ancillary[0]
    family, weight = model.traits.kernel, model.weight[0]
    value = tally_term(family, model.tally, at.ancillary, gradient, information)
    change, by_row = np.empty(len(weight)), np.empty(len(weight))
    dispersion_effects(family, log_dispersion, model.x[0][model.response :], shares, change, by_row)
    for i in range(len(weight)):
        gradient[-1] += at.residual[1, i] - mode_variance[i] * at.curvature[0, i] * change[i] / 2
    information[-1, -1] = dot(weight, by_row) * math.exp(-2 * log_dispersion)
    return value
