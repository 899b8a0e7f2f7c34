"""A Gaussian node with a random intercept: exact, and from the clusters' means alone."""

import math

import numpy as np

from bnengine.arrays import Floats
from bnengine.compiled import kernel
from bnengine.families.kernels.vector_math import log1p
from bnengine.models.glm.prior import PRECISION_RATE
from bnengine.models.linalg import (
    add_multiple,
    assign,
    cholesky,
    dot,
    log_determinant,
    normal_loglik,
    solve,
)
from bnengine.models.random_effects.problem import ClusteredRegression


@kernel
def gaussian_profile(
    problem: ClusteredRegression, x: Floats, gradient: Floats, information: Floats
) -> float:
    """The log-likelihood at the best coefficients for this variance ratio, which go into `x`."""
    p, unit, sizes = len(x) - 1, problem.units[0], problem.clusters.sizes
    n, ratio = dot(sizes, problem.clusters.means[0]), unit * math.expm1(x[p])
    squares, log_det, gaps = least_squares(problem, x, 0.0, information)
    trace = weighted_squares = second_moment = 0.0
    for c in range(len(sizes)):
        precision = sizes[c] / (1 + ratio * sizes[c])
        trace += precision
        weighted_squares += (precision * gaps[c]) ** 2
        second_moment += precision * (precision * gaps[c]) ** 2
    gradient[:] = 0.0
    gradient[p] = (n * weighted_squares / squares - trace) / 2 * (ratio + unit)
    information[p, p] = (
        n / 2 * (second_moment / squares - (weighted_squares / squares) ** 2) * (ratio + unit) ** 2
    )
    return normal_loglik(n, squares) - log_det / 2


@kernel
def gaussian_evidence(
    problem: ClusteredRegression, x: Floats, information: Floats
) -> tuple[float, float]:
    """The joint density of the data and the log variance ratio, and the residual precision.

    The coefficients integrate out exactly. What is left is as good as a Gamma density in the
    residual precision, which both Gamma priors now bear on.
    """
    p, sizes = len(x) - 1, problem.clusters.sizes
    n, ratio = dot(sizes, problem.clusters.means[0]), problem.units[0] * math.expm1(x[p])
    shape, rate = (n - p) / 2 + 2, PRECISION_RATE * (1 + 1 / ratio)
    precision = shape / (least_squares(problem, x, 1.0, information)[0] / 2 + rate)
    squares, log_det, _ = least_squares(problem, x, 1 / precision, information)
    factor = np.empty((p, p))
    for j in range(p):
        for k in range(j + 1):
            information[j, k] *= precision
            factor[j, k] = information[j, k]
    cholesky(factor)
    value = n / 2 * math.log(precision / (2 * math.pi)) - precision * (squares / 2 + rate)
    value += math.log((PRECISION_RATE * precision) ** 2 / ratio)
    value += math.lgamma(shape) + shape * (1 - math.log(shape))
    return value - (log_det + log_determinant(factor)) / 2, precision


@kernel
def least_squares(
    problem: ClusteredRegression, x: Floats, shrinkage: float, products: Floats
) -> tuple[float, float, Floats]:
    """Generalised least squares with `shrinkage` times the prior; fills `x` and the modes.

    Returns the penalised sum of squares, the log-determinant of the rows' relative covariance,
    and the clusters' mean residuals. The columns' cross-products are left in `products`.
    """
    sizes, means, within = problem.clusters
    columns, response, p = problem.model.columns, problem.model.response, len(x) - 1
    ratio, log_det = problem.units[0] * math.expm1(x[p]), 0.0
    precisions, weighted = np.empty(len(sizes)), np.empty(len(sizes))
    for c in range(len(sizes)):
        precisions[c] = sizes[c] / (1 + ratio * sizes[c])
        log_det += log1p(ratio * sizes[c])
    products[:] = 0.0
    factor, coefficients = np.empty((p, p)), x[:p]
    for j, column in enumerate(columns):
        for c in range(len(sizes)):
            weighted[c] = precisions[c] * means[column, c]
        x[j] = dot(weighted, means[response]) + dot(within[column], within[response])
        for k, other in enumerate(columns[: j + 1]):
            products[j, k] = dot(weighted, means[other]) + dot(within[column], within[other])
            products[j, k] += shrinkage * problem.prior[j, k] if shrinkage else 0.0
            factor[j, k] = products[j, k]
    cholesky(factor)
    solve(factor, coefficients)

    gaps, rest, squares = weighted, np.empty(within.shape[1]), 0.0
    assign(gaps, means[response])
    assign(rest, within[response])
    for j, column in enumerate(columns):
        add_multiple(gaps, -x[j], means[column])
        add_multiple(rest, -x[j], within[column])
        squares += shrinkage * x[j] * dot(problem.prior[j], coefficients) if shrinkage else 0.0
    for c in range(len(sizes)):
        squares += precisions[c] * gaps[c] ** 2
        problem.modes[0, c] = ratio * precisions[c] * gaps[c]
    return squares + dot(rest, rest), log_det, gaps
