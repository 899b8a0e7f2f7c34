"""One node with one parent set, and its log-likelihood at given parameters.

The parameters are flat: the coefficients, predictor after predictor, and then the ancillary ones.
"""

from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import inner, kernel
from bnengine.families.base import Traits
from bnengine.families.kernels.rows import compare_rows, count_lines, derivatives, tally_term
from bnengine.models.glm.design import Design, traits_of
from bnengine.models.glm.merging import count_cells, merged
from bnengine.models.glm.products import add_derivatives, predict
from bnengine.models.linalg import add_multiple, aligned, assign


class Regression(NamedTuple):
    """`columns` and `response` are lines of `x`. The rest is as in a Design, for this node."""

    traits: Traits
    x: Floats
    weight: Floats
    columns: Ints
    response: int
    extent: Floats
    start: Floats
    tally: Floats


@kernel
def count_parameters(traits: Traits, n_columns: int) -> int:
    return n_columns * traits.n_predictors + traits.n_ancillary


@kernel
def degrees_of_freedom(traits: Traits, n_columns: int) -> int:
    return count_parameters(traits, n_columns - 1 if traits.compares_rows else n_columns)


@kernel
def tally_of(design: Design, child: int) -> Floats:
    tally = np.empty((2, design.tally_first[child + 1] - design.tally_first[child]))
    for line in range(2):
        assign(tally[line], design.tally[line][design.tally_first[child] :])
    return tally


@kernel
def regression_of(design: Design, child: int, parents: Ints, columns: Ints) -> Regression:
    """Where the parents take few values, rows that agree in them are merged."""
    x, weight, response = design.x, design.weight, design.response[child]
    extent = np.empty(len(columns))
    for j in range(len(columns)):
        extent[j] = design.extent[columns[j]]
    traits, tally = traits_of(design, child), tally_of(design, child)

    n_cells = count_cells(design, child, parents)
    if n_cells:
        cell = np.zeros(design.weight.size, np.uint16)
        x, weight = merged(design, child, parents, columns, cell, n_cells)
        response, columns = len(columns), np.empty(len(columns), np.int32)
        for j in range(len(columns)):
            columns[j] = j
    return Regression(traits, x, weight, columns, response, extent, design.start[child], tally)


@inner
def linear_predictors(model: Regression, block: int, parameters: Floats, eta: Floats) -> None:
    predict(model.x[block], model.columns, parameters, eta)
    if model.traits.offset:
        add_multiple(eta[0], 1.0, model.x[block, model.response + 1])


@kernel
def evaluate(model: Regression, parameters: Floats, gradient: Floats, information: Floats) -> float:
    """The log-likelihood without its constant; fills the gradient and the lower information."""
    gradient[:] = 0.0
    information[:] = 0.0
    if model.traits.compares_rows:
        return _evaluate_together(model, parameters, gradient, information)
    k, width = model.traits.n_predictors, model.x.shape[2]
    n_first, n_second = count_lines(model.traits)
    lines = aligned((k + n_first + n_second) * width).reshape(-1, width)
    eta, residual, curvature = lines[:k], lines[k : k + n_first], lines[k + n_first :]
    return _evaluate(model, parameters, gradient, information, eta, residual, curvature)


@kernel
def _evaluate_together(
    model: Regression, parameters: Floats, gradient: Floats, information: Floats
) -> float:
    x, columns = model.x, model.columns
    lines = np.zeros((3, len(x), x.shape[2]))
    for b in range(len(x)):
        linear_predictors(model, b, parameters, lines[0][b : b + 1])
    value = compare_rows(
        model.traits.kernel,
        x,
        columns,
        model.response,
        model.weight,
        model.tally,
        lines,
        gradient,
        information,
    )
    for b in range(len(x)):
        residual, curvature = lines[1][b : b + 1], lines[2][b : b + 1]
        add_derivatives(x[b], columns, len(residual), residual, curvature, gradient, information)
    # The intercept cancels. A penalty holds it at zero, so that no solver need know.
    gradient[0] -= parameters[0]
    information[0, 0] += 1.0
    return float(value - parameters[0] ** 2 / 2)


@inner
def _evaluate(
    model: Regression,
    parameters: Floats,
    gradient: Floats,
    information: Floats,
    eta: Floats,
    residual: Floats,
    curvature: Floats,
) -> float:
    family, k, p = model.traits.kernel, len(eta), len(model.columns)
    ancillary = parameters[k * p :]
    value = 0.0
    for block in range(len(model.x)):
        x, weight = model.x[block], model.weight[block]
        linear_predictors(model, block, parameters, eta)
        y = x[model.response :]
        value += derivatives(family, eta, ancillary, y, weight, residual, curvature)
        add_derivatives(x, model.columns, k, residual, curvature, gradient, information)
    if len(ancillary):
        value += tally_term(family, model.tally, ancillary, gradient, information)
    for a in range(k):  # The block of each pair of predictors is itself symmetric.
        for b in range(a):
            for j in range(p):
                for m in range(j):
                    information[a * p + m, b * p + j] = information[a * p + j, b * p + m]
    return value


@kernel
def cold_start(model: Regression, parameters: Floats) -> None:
    """The fit without parents, and no effects."""
    k, p = model.traits.n_predictors, len(model.columns)
    parameters[:] = 0.0
    for a in range(k):
        parameters[a * p] = model.start[a]
    for a in range(model.traits.n_ancillary):
        parameters[k * p + a] = model.start[k + a]
