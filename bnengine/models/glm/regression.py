"""One non-Gaussian node with one parent set, and its log-likelihood at given coefficients.

Coefficients are flat, equation after equation; a negative binomial's last is log(1/θ).
"""

from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import inlined, inner, kernel
from bnengine.families.kernels.rows import (
    CATEGORICAL,
    NEGATIVE_BINOMIAL,
    derivatives,
    dispersion_term,
    pair,
)
from bnengine.models.glm.design import Design
from bnengine.models.glm.merging import count_cells, merged
from bnengine.models.linalg import add_multiple, aligned, assign, dot


class Regression(NamedTuple):
    """`columns` and `response` are lines of `x`, which is laid out as in a Design."""

    kind: int
    equations: int
    x: Floats
    weight: Floats
    columns: Ints
    response: int
    extent: Floats
    tally: Floats


@kernel
def equations_of(design: Design, child: int) -> int:
    if design.kind[child] == NEGATIVE_BINOMIAL:
        return 2
    return int(design.first[child + 1] - design.first[child])


@kernel
def parameters_of(design: Design, child: int, n_columns: int) -> int:
    if design.kind[child] == NEGATIVE_BINOMIAL:
        return n_columns + 1
    return n_columns * equations_of(design, child)


@kernel
def tally_of(design: Design, child: int) -> Floats:
    tally = np.empty((2, design.tally_first[child + 1] - design.tally_first[child]))
    for line in range(2):
        assign(tally[line], design.tally[line][design.tally_first[child] :])
    return tally


@kernel
def regression_of(design: Design, child: int, parents: Ints, columns: Ints) -> Regression:
    """Where the parents take few values, rows that agree in them are merged."""
    kind, equations = design.kind[child], equations_of(design, child)
    x, weight, response = design.x, design.weight, design.response[child]
    extent = np.empty(len(columns))
    for j in range(len(columns)):
        extent[j] = design.extent[columns[j]]
    tally = tally_of(design, child)

    n_cells = count_cells(design, child, parents)
    if n_cells:
        cell = np.zeros(design.weight.size, np.uint16)
        x, weight = merged(design, child, parents, columns, cell, n_cells)
        response, columns = len(columns), np.empty(len(columns), np.int32)
        for j in range(len(columns)):
            columns[j] = j
    return Regression(kind, equations, x, weight, columns, response, extent, tally)


@inlined
def _four(x: Floats, columns: Ints, first: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Loops take four columns at a time, to load less. Past the end, the last one stands in."""
    last = len(columns) - 1
    return (
        x[columns[min(first, last)]],
        x[columns[min(first + 1, last)]],
        x[columns[min(first + 2, last)]],
        x[columns[min(first + 3, last)]],
    )


@inner
def predict(x: Floats, columns: Ints, coefficients: Floats, eta: Floats) -> None:
    """The linear predictors of one block."""
    for a in range(len(eta)):
        own, line = coefficients[a * len(columns) : (a + 1) * len(columns)], eta[a]
        line[:] = own[0]
        for j in range(1, len(own), 4):
            x0, x1, x2, x3 = _four(x, columns, j)
            b0 = own[j]
            b1 = own[j + 1] if j + 1 < len(own) else 0.0
            b2 = own[j + 2] if j + 2 < len(own) else 0.0
            b3 = own[j + 3] if j + 3 < len(own) else 0.0
            for i in range(len(line)):
                line[i] += b0 * x0[i] + b1 * x1[i] + b2 * x2[i] + b3 * x3[i]


@inner
def _add_products(u: Floats, v: Floats, x: Floats, columns: Ints, totals: Floats) -> None:
    """Add Σ u·v·column to the total of each column."""
    for j in range(0, len(columns), 4):
        x0, x1, x2, x3 = _four(x, columns, j)
        s0 = s1 = s2 = s3 = 0.0
        for i in range(len(u)):
            product = u[i] * v[i]
            s0 += product * x0[i]
            s1 += product * x1[i]
            s2 += product * x2[i]
            s3 += product * x3[i]
        for k in range(min(4, len(columns) - j)):
            totals[j + k] += (s0, s1, s2, s3)[k]


@inner
def _leading_sums(
    residual: Floats, curvature: Floats, x: Floats, columns: Ints
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The gradient and the lower information of the intercept and the next four columns.

    Most models have no more, and one loop for all their sums loads each value once.
    """
    x1, x2, x3, x4 = _four(x, columns, 1)
    g0 = g1 = g2 = g3 = g4 = h00 = h10 = h11 = h20 = h21 = 0.0
    h22 = h30 = h31 = h32 = h33 = h40 = h41 = h42 = h43 = h44 = 0.0
    for i in range(len(residual)):
        r, c, v1, v2, v3, v4 = residual[i], curvature[i], x1[i], x2[i], x3[i], x4[i]
        c1, c2, c3, c4 = c * v1, c * v2, c * v3, c * v4
        g0, g1, g2, g3, g4 = g0 + r, g1 + r * v1, g2 + r * v2, g3 + r * v3, g4 + r * v4
        h00, h10, h20, h30, h40 = h00 + c, h10 + c1, h20 + c2, h30 + c3, h40 + c4
        h11, h21, h31, h41 = h11 + c1 * v1, h21 + c2 * v1, h31 + c3 * v1, h41 + c4 * v1
        h22, h32, h42 = h22 + c2 * v2, h32 + c3 * v2, h42 + c4 * v2
        h33, h43, h44 = h33 + c3 * v3, h43 + c4 * v3, h44 + c4 * v4
    lower = h00, h10, h11, h20, h21, h22, h30, h31, h32, h33, h40, h41, h42, h43, h44
    return (g0, g1, g2, g3, g4), lower


@kernel
def evaluate(
    model: Regression, coefficients: Floats, gradient: Floats, information: Floats
) -> float:
    """The log-likelihood without its constant; fills the gradient and the lower information."""
    lines, width = 2 * model.equations + pair(model.equations, 0), model.x.shape[2]
    scratch = aligned(lines * width).reshape(lines, width)
    return _evaluate(model, coefficients, gradient, information, scratch)


@inner
def _evaluate(
    model: Regression, coefficients: Floats, gradient: Floats, information: Floats, scratch: Floats
) -> float:
    equations, columns, p = model.equations, model.columns, len(model.columns)
    eta, residual = scratch[:equations], scratch[equations : 2 * equations]
    curvature = scratch[2 * equations :]
    gradient[:] = 0.0
    information[:] = 0.0
    value = 0.0
    for block in range(len(model.x)):
        x = model.x[block]
        predict(x, columns, coefficients, eta)
        if model.kind != CATEGORICAL:
            add_multiple(eta[0], 1.0, x[model.response + 2])
        y = x[model.response :]
        value += derivatives(model.kind, eta, y, model.weight[block], residual, curvature)
        for a in range(equations):
            own = columns[: len(coefficients) - a * p]
            lead = min(p, 5) if len(own) == p else 0
            _add_products(residual[a], x[columns[0]], x, own[lead:], gradient[a * p + lead :])
            for b in range(a + 1):
                bend = curvature[pair(a, b)]
                if lead:
                    slopes, lower = _leading_sums(residual[a], bend, x, columns)
                    for j in range(lead):
                        gradient[a * p + j] += slopes[j] if a == b else 0.0
                        for k in range(j + 1):
                            information[a * p + j, b * p + k] += lower[pair(j, k)]
                for j in range(lead, len(own)):
                    others = columns if len(own) < p and a > b else columns[: j + 1]
                    _add_products(bend, x[columns[j]], x, others, information[a * p + j][b * p :])
    if model.kind == NEGATIVE_BINOMIAL:
        term, slope, bending = dispersion_term(model.tally, coefficients[p])
        gradient[p] += slope
        information[p, p] += bending
        return value + term
    for a in range(equations):  # The block of each pair of equations is itself symmetric.
        for b in range(a):
            for j in range(p):
                for k in range(j):
                    information[a * p + k, b * p + j] = information[a * p + j, b * p + k]
    return value


@kernel
def cold_start(model: Regression, coefficients: Floats) -> None:
    """Intercepts that match the totals, and no effects."""
    coefficients[:] = 0.0
    p, reference = len(model.columns), 0.0
    for block in range(len(model.x)):
        x, weight = model.x[block], model.weight[block]
        if model.kind == CATEGORICAL:
            reference += dot(weight, x[model.columns[0]])
            for a in range(model.equations):
                total = dot(weight, x[model.response + a])
                coefficients[a * p] += total
                reference -= total
        else:
            coefficients[0] += dot(weight, x[model.response])
            for i in range(len(weight)):
                reference += weight[i] * x[model.response + 1, i] * np.exp(x[model.response + 2, i])
    for a in range(model.equations if model.kind == CATEGORICAL else 1):
        coefficients[a * p] = np.log(coefficients[a * p] / reference)
