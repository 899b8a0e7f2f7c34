"""One non-Gaussian node with one parent set, and its log-likelihood at given coefficients.

Coefficients are flat, equation after equation; a negative binomial's last is log(1/θ).
"""

from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.models.design import LANES, Design
from bnengine.models.linalg import add_multiple, aligned, assign, dot
from bnengine.models.rows import CATEGORICAL, NEGATIVE_BINOMIAL, derivatives, dispersion_term, pair

_MAX_CELLS = 4096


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
def regression_of(design: Design, child: int, parents: Ints, columns: Ints) -> Regression:
    """Where the parents take few values, rows that agree in them are merged."""
    kind, equations = design.kind[child], equations_of(design, child)
    x, weight, response = design.x, design.weight, design.response[child]
    extent = np.empty(len(columns))
    for j in range(len(columns)):
        extent[j] = design.extent[columns[j]]
    tally = np.empty((2, design.tally_first[child + 1] - design.tally_first[child]))
    for line in range(2):
        assign(tally[line], design.tally[line][design.tally_first[child] :])

    n_cells = count_cells(design, child, parents)
    if n_cells:
        cell = np.zeros(design.weight.size, np.uint16)
        x, weight = merged(design, child, parents, columns, cell, n_cells)
        response, columns = len(columns), np.empty(len(columns), np.int32)
        for j in range(len(columns)):
            columns[j] = j
    return Regression(kind, equations, x, weight, columns, response, extent, tally)


@kernel
def count_cells(design: Design, child: int, parents: Ints) -> int:
    """The number of parent configurations, or 0 where merging rows would not pay."""
    cells = float(design.mergeable[child])
    for variable in range(len(design.kind), len(design.n_codes)):
        cells *= design.n_codes[variable]
    for parent in parents:
        cells *= design.n_codes[parent] if parent >= 0 else 1
    return int(cells) if cells <= min(_MAX_CELLS, design.weight.size / 2) else 0


@kernel
def merged(
    design: Design, child: int, parents: Ints, columns: Ints, cell: Ints, n_cells: int
) -> tuple[Floats, Floats]:
    """One row for each configuration seen, with its total weight and its mean response.

    Rows that differ in `cell`, which is overwritten, stay apart; the highest come first.
    """
    n_nodes, block = len(design.kind), design.x.shape[2]
    categorical = design.kind[child] == CATEGORICAL
    for position in range(len(parents) + len(design.n_codes) - n_nodes):
        variable = (
            parents[position] if position < len(parents) else position - len(parents) + n_nodes
        )
        if variable >= 0:
            codes, size = design.codes[variable], np.uint16(design.n_codes[variable])
            for i in range(len(cell)):
                cell[i] = cell[i] * size + codes[i]

    n_sums = design.n_codes[child] if categorical else 2
    sums = np.zeros((n_cells, n_sums))
    example = np.zeros(n_cells, np.int64)
    # Backwards, so that a cell's example is its first row and never a padding row.
    for b in range(len(design.x) - 1, -1, -1):
        cells, levels = cell[b * block :], design.codes[child][b * block :]
        weights, counts = design.weight[b], design.x[b, design.response[child]]
        for i in range(block - 1, -1, -1):
            row = np.uint64(i)
            example[cells[row]] = b * block + i
            if categorical:
                sums[cells[row], levels[row]] += weights[row]
            else:
                sums[cells[row], 0] += weights[row]
                sums[cells[row], 1] += weights[row] * counts[row]

    totals, seen = np.zeros(n_cells), 0
    for c in range(n_cells):
        for line in range(n_sums if categorical else 1):
            totals[c] += sums[c, line]
        seen += totals[c] > 0
    x = np.zeros((1, len(columns) + max(n_sums - 1, 3), (seen + LANES - 1) // LANES * LANES))
    weight = np.zeros((1, x.shape[2]))
    for c in range(n_cells):
        if totals[c] > 0:
            seen -= 1
            weight[0, seen] = totals[c]
            b, i = divmod(example[c], block)
            for j in range(len(columns)):
                x[0, j, seen] = design.x[b, columns[j], i]
            x[0, len(columns) + 1, seen] = 1.0  # The base of a count's mean.
            for line in range(1, n_sums):
                x[0, len(columns) + line - 1, seen] = sums[c, line] / totals[c]
    return x, weight


@kernel
def predict(x: Floats, columns: Ints, coefficients: Floats, eta: Floats) -> None:
    """The linear predictors of one block."""
    for a in range(len(eta)):
        start = a * len(columns)
        eta[a][:] = coefficients[start]
        for j in range(1, min(len(columns), len(coefficients) - start)):
            add_multiple(eta[a], coefficients[start + j], x[columns[j]])


@kernel
def evaluate(
    model: Regression, coefficients: Floats, gradient: Floats, information: Floats
) -> float:
    """The log-likelihood without its constant; fills the gradient and the lower information."""
    equations, columns, p = model.equations, model.columns, len(model.columns)
    lines, width = 2 * equations + pair(equations, 0) + 1, model.x.shape[2]
    scratch = aligned(lines * width).reshape(lines, width)
    eta, residual = scratch[:equations], scratch[equations : 2 * equations]
    curvature, product = scratch[2 * equations : -1], scratch[-1]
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
            for j in range(min(p, len(coefficients) - a * p)):
                gradient[a * p + j] += dot(residual[a], x[columns[j]])
                for b in range(a + 1):
                    bend, column = curvature[pair(a, b)], x[columns[j]]
                    for i in range(len(product)):
                        product[i] = bend[i] * column[i]
                    whole_line = model.kind == NEGATIVE_BINOMIAL and a > b
                    for k in range(p if whole_line else j + 1):
                        information[a * p + j, b * p + k] += dot(product, x[columns[k]])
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
