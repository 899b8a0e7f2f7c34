"""Firth's estimates: the maximum of the likelihood times Jeffreys' prior."""

import numpy as np

from bnengine.arrays import Floats
from bnengine.compiled import kernel
from bnengine.families.kernels.rows import count_lines, curvature_shares, derivatives
from bnengine.families.kernels.vector_math import pair
from bnengine.models.base import FAILED
from bnengine.models.glm.products import predict
from bnengine.models.glm.regression import Regression, cold_start, evaluate, linear_predictors
from bnengine.models.linalg import add_product, assign, cholesky, dot, inverse, log_determinant
from bnengine.models.quasi_newton import advance, begin, remaining_gain

_TOLERANCE = 1e-15
"""The ordinary log-likelihood is not level at these estimates, so they need all their digits."""
_DIFFERENCE = 1e-5
_ROUNDING = 1e-8
"""Nearly dependent columns can leave this much noise in the gain that a step promises."""


@kernel
def fit_firth(model: Regression, coefficients: Floats) -> tuple[float, int]:
    """Fill `coefficients`, and return the ordinary log-likelihood there with flags.

    The start is always the same, because the penalised likelihood can have several maxima.
    """
    size = len(coefficients)
    gradient, information = np.empty(size), np.empty((size, size))
    cold_start(model, coefficients)
    ascent, going = begin(size, size, _TOLERANCE), True
    while going:
        value, loglik = penalised(model, coefficients, gradient, information)
        going = advance(ascent, coefficients, value, gradient, information)
    return loglik, 0 if remaining_gain(ascent) < _ROUNDING else FAILED


@kernel
def penalised(
    model: Regression, coefficients: Floats, gradient: Floats, information: Floats
) -> tuple[float, float]:
    """The log-likelihood with and without ½ log |information|. The gradient is that with it."""
    loglik = evaluate(model, coefficients, gradient, information)
    factor = np.empty(information.shape)
    assign(factor.ravel(), information.ravel())
    penalty = log_determinant(factor) / 2 if cholesky(factor) else -np.inf
    covariance = inverse(factor)
    if model.traits.third_derivatives:
        for block in range(len(model.x)):
            _add_penalty_gradient(model, block, coefficients, covariance, gradient)
    else:
        _add_by_differences(model, coefficients, covariance, gradient)
    return loglik + penalty, loglik


@kernel
def _add_by_differences(
    model: Regression, coefficients: Floats, covariance: Floats, gradient: Floats
) -> None:
    """The penalty's derivative is half the trace of the covariance times the information's."""
    size = len(gradient)
    point, unused, information = np.empty(size), np.empty(size), np.empty((size, size))
    for u in range(size):
        for step in (_DIFFERENCE, -_DIFFERENCE):
            assign(point, coefficients)
            point[u] += step
            evaluate(model, point, unused, information)
            for j in range(size):
                trace = (
                    2 * dot(covariance[j][:j], information[j])
                    + covariance[j, j] * information[j, j]
                )
                gradient[u] += trace / (4 * step)


@kernel
def _add_penalty_gradient(
    model: Regression, block: int, coefficients: Floats, covariance: Floats, gradient: Floats
) -> None:
    """With G the covariance of a row's predictors, W its curvature and s its `curvature_shares`,
    the penalty's derivative by the predictors is W·h/2, where h = diag(G) − 2·G·s."""
    x, columns, family = model.x[block], model.columns, model.traits.kernel
    k, p, rows = model.traits.n_predictors, len(columns), x.shape[1]
    eta, shares, h = np.empty((k, rows)), np.empty((k, rows)), np.zeros((k, rows))
    residual, curvature = np.empty((k, rows)), np.empty((count_lines(model.traits)[1], rows))
    y, ancillary = x[model.response :], coefficients[k * p :]
    linear_predictors(model, block, coefficients, eta)
    derivatives(family, eta, ancillary, y, model.weight[block], residual, curvature)
    curvature_shares(family, eta, ancillary, y, model.weight[block], residual, shares)
    for a in range(k):
        for j in range(p):
            predict(x, columns, covariance[a * p + j], eta)
            column = x[columns[j]]
            for b in range(k):
                diagonal = 1.0 if a == b else 0.0
                for i in range(rows):
                    h[a, i] += column[i] * eta[b, i] * (diagonal - 2 * shares[b, i])
    for a in range(k):
        residual[a] = 0.0
        for b in range(k):
            add_product(residual[a], 0.5, curvature[pair(a, b)], h[b])
        for j in range(p):
            gradient[a * p + j] += dot(residual[a], x[columns[j]])
