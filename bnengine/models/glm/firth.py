"""Firth's estimates: the maximum of the likelihood times Jeffreys' prior."""

import numpy as np

from bnengine.arrays import Floats
from bnengine.compiled import kernel
from bnengine.families.kernels.rows import CATEGORICAL, exp, probabilities
from bnengine.models.base import FAILED
from bnengine.models.glm.regression import Regression, cold_start, evaluate, predict
from bnengine.models.linalg import add_multiple, assign, cholesky, dot, inverse, log_determinant

_MAX_EVALUATIONS = 1000


@kernel
def penalised(
    model: Regression, coefficients: Floats, gradient: Floats
) -> tuple[float, float, Floats]:
    """The penalised and the plain log-likelihood, and the inverse information; fills `gradient`."""
    factor = np.empty((len(gradient), len(gradient)))
    loglik = evaluate(model, coefficients, gradient, factor)
    penalty = log_determinant(factor) / 2 if cholesky(factor) else -np.inf
    covariance = inverse(factor)
    for block in range(len(model.x)):
        _add_penalty_gradient(model, block, coefficients, covariance, gradient)
    return loglik + penalty, loglik, covariance


@kernel
def _add_penalty_gradient(
    model: Regression, block: int, coefficients: Floats, covariance: Floats, gradient: Floats
) -> None:
    """With G the covariance of a row's predictors and m its probabilities, the penalty's
    derivative by predictor c is m[c]·(h[c] - Σ m·h)/2, where h[c] = G[c, c] - 2·(G m)[c].
    For a Poisson count with mean m it is m·G/2."""
    x, weight, columns = model.x[block], model.weight[block], model.columns
    p, shape = len(columns), (model.equations, len(weight))
    eta, shares, h, mean = np.empty(shape), np.empty(shape), np.zeros(shape), np.empty(len(weight))
    predict(x, columns, coefficients, eta)
    competing = 1.0 * (model.kind == CATEGORICAL)
    if competing:
        probabilities(eta, shares, mean, np.empty(len(weight)))
    else:
        for i in range(len(weight)):
            shares[0, i] = x[model.response + 1, i] * exp(eta[0, i] + x[model.response + 2, i])
    mean[:] = 0.0
    for a in range(model.equations):
        for j in range(p):
            predict(x, columns, covariance[a * p + j], eta)
            column = x[columns[j]]
            for b in range(model.equations):
                for i in range(len(weight)):
                    h[a, i] += column[i] * eta[b, i] * ((a == b) - 2 * competing * shares[b, i])
        for i in range(len(weight)):
            mean[i] += competing * shares[a, i] * h[a, i]
    for a in range(model.equations):
        for i in range(len(weight)):
            h[a, i] = weight[i] * shares[a, i] * (h[a, i] - mean[i]) / 2
        for j in range(p):
            gradient[a * p + j] += dot(h[a], x[columns[j]])


@kernel
def fit_firth(model: Regression, coefficients: Floats) -> tuple[float, int]:
    """Fill `coefficients`, and return the ordinary log-likelihood there with flags.

    The start is always the same, because the penalised likelihood can have several maxima.
    Scoring steps come first. They ignore the penalty's curvature, which BFGS then learns.
    """
    size = len(coefficients)
    gradient, trial, trial_gradient = np.empty(size), np.empty(size), np.empty(size)
    step = np.empty(size)
    cold_start(model, coefficients)
    value, loglik, metric = penalised(model, coefficients, gradient)
    length = 1.0
    for _ in range(_MAX_EVALUATIONS):
        largest, radius = 0.0, 4.0
        for u in range(size):
            step[u] = dot(metric[u], gradient)
            largest, radius = max(largest, abs(step[u])), max(radius, abs(coefficients[u]))
        decrement = dot(step, gradient)
        if decrement < 1e-16:
            return loglik, 0
        length = min(length, radius / largest) if decrement > 0.1 else length
        assign(trial, coefficients)
        add_multiple(trial, length, step)
        reached, trial_loglik, covariance = penalised(model, trial, trial_gradient)
        if not reached >= value + 0.01 * length * decrement - 1e-11 * (1 + abs(value)):
            length /= 2
            continue
        add_multiple(gradient, -1.0, trial_gradient)
        if decrement > 0.1:
            metric = covariance
        else:
            step *= length
            _learn_curvature(metric, step, gradient)
        assign(coefficients, trial)
        assign(gradient, trial_gradient)
        value, loglik, length = reached, trial_loglik, 1.0
    # Nearly dependent columns can leave rounding noise in the gradient above the usual tolerance.
    return loglik, 0 if decrement < 1e-8 else FAILED


@kernel
def _learn_curvature(metric: Floats, step: Floats, fall: Floats) -> None:
    """The BFGS update of an inverse curvature, from a step and the fall in the gradient."""
    along = dot(step, fall)
    if along <= 0:
        return
    image = np.empty(len(step))
    for u in range(len(step)):
        image[u] = dot(metric[u], fall)
    gain = 1 + dot(fall, image) / along
    for u in range(len(step)):
        add_multiple(metric[u], (gain * step[u] - image[u]) / along, step)
        add_multiple(metric[u], -step[u] / along, image)
