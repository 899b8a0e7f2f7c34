"""A Gaussian node, fitted from the design's QR factor without a pass over the rows."""

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.models.glm.design import Design, short_lines
from bnengine.models.glm.prior import PRECISION_RATE, coefficient_prior
from bnengine.models.linalg import (
    add_multiple,
    cholesky,
    dot,
    log_determinant,
    normal_loglik,
    solve,
)


@kernel
def gaussian_loglik(design: Design, child: int, squares: float) -> float:
    """The maximum, in the data's units, given the standardised residual sum of squares."""
    scale = design.scale[design.first[child]]
    return normal_loglik(design.n, squares * scale**2) + float(design.constant[child])


@kernel
def gaussian_posterior(
    design: Design, child: int, columns: Ints, squares: float
) -> tuple[float, Floats, Floats, float]:
    """Laplace's approximation at the joint mode of the coefficients and the precision.

    Returns the log marginal likelihood, the coefficients, the Cholesky factor of their curvature
    and the precision. `squares`, the least-squares residual, gives the first precision to try.
    """
    p, n, lines = len(columns), design.n, short_lines(design, columns, design.first[child])
    y = lines[p]
    prior, value = coefficient_prior(design, columns, 1, p)
    coefficients, factor, residual = np.empty(p), np.empty((p, p)), np.empty(len(y))
    precision = n / (squares + 2 * PRECISION_RATE)
    for _ in range(100):
        for j in range(p):
            coefficients[j] = precision * dot(lines[j], y)
            for k in range(j + 1):
                factor[j, k] = precision * dot(lines[j], lines[k]) + prior[j, k]
        cholesky(factor)
        solve(factor, coefficients)
        residual[:] = 0.0
        add_multiple(residual, 1.0, y)
        for j in range(p):
            add_multiple(residual, -coefficients[j], lines[j])
        previous, precision = precision, n / (dot(residual, residual) + 2 * PRECISION_RATE)
        if abs(precision - previous) < 1e-9 * precision:
            break

    coupling, solved = np.empty(p), np.empty(p)
    for j in range(p):
        coupling[j] = solved[j] = dot(lines[j], residual)
        value -= coefficients[j] * dot(prior[j], coefficients) / 2
    solve(factor, solved)
    curvature = n / (2 * precision**2) - dot(coupling, solved)
    value += n / 2 * (np.log(precision / (2 * np.pi)) - 1) + np.log(PRECISION_RATE)
    value += (np.log(2 * np.pi / curvature) - log_determinant(factor)) / 2
    return value, coefficients, factor, precision
