"""A Gaussian node with a crossed random intercept for each categorical parent.

With V = I + Σ λ Z Z' over the parents' indicators Z, everything follows from the cross-products of
the indicators, the fixed columns and the node under the inverse of V. These come from the plain
cross-products by one rank-one update for each level, so a fit never visits the rows.
"""

import math

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.data.dataset import Dataset
from bnengine.models.base import FAILED, PERFECT, TOO_FEW_ROWS, UNSCORABLE, Fits, flag_if
from bnengine.models.linalg import add_multiple, assign, normal_loglik
from bnengine.models.quasi_newton import TOLERANCE, advance, begin, maximum
from bnengine.models.tables.conditional import ConditionalModel, split
from bnengine.models.tables.counting import Factors
from bnengine.models.tables.numerics import Numerics, unexplained

_ROWS_AT_ONCE = 4096


class MixedModel(ConditionalModel):
    def __init__(self, data: Dataset, reml: bool) -> None:
        super().__init__(data)
        self._reml = reml
        if len(self.numerics.values):
            self._products = _cross_products(self.factors, self.numerics)

    def fit_gaussian(self, children: Ints, parents: Ints, fits: Fits) -> None:
        _fit_all(self.factors, self.numerics, self._products, self._reml, children, parents, fits)

    def gaussian_cost(self, slopes: Ints, levels: Ints) -> Floats:
        size = levels + slopes + 2.0
        return np.asarray(1e-6 + (levels > 0) * (1e-5 + 1e-7 * size**2 + 1e-9 * size**3))


def _cross_products(factors: Factors, numerics: Numerics) -> Floats:
    """Of an indicator for every level of every variable, the numeric variables, and a constant."""
    n_levels = factors.levels.sum()
    products = np.zeros((n_levels + len(numerics.values) + 1,) * 2)
    categorical = factors.levels > 0
    for start in range(0, len(factors.weights), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        levels = factors.codes[categorical, rows] + factors.first_level[categorical, None]
        lines = np.zeros((len(products), levels.shape[1]))
        np.put_along_axis(lines, levels, 1.0, axis=0)
        lines[n_levels:-1], lines[-1] = numerics.values[:, rows], 1.0
        lines *= np.sqrt(factors.weights[rows])
        products += lines @ lines.T
    return products


@kernel
def _fit_all(
    factors: Factors,
    numerics: Numerics,
    products: Floats,
    reml: bool,
    children: Ints,
    parents: Ints,
    fits: Fits,
) -> None:
    for index, child in enumerate(children):
        if factors.levels[child]:
            continue
        categorical, numeric, squares, flags = split(factors, numerics, child, parents[index])
        rows, df = factors.total, len(numeric) + len(categorical) + 1
        value = normal_loglik(rows, squares)
        flags = TOO_FEW_ROWS if df >= round(rows) else flags
        if len(categorical) and not flags & UNSCORABLE:
            own, owners = _select(factors, products, categorical, numeric)
            if unexplained(own.copy()) == 0:  # The likelihood rises for ever with the variances.
                flags |= PERFECT
            else:
                value = _maximise(own, owners, rows, reml)
                flags |= flag_if(FAILED, math.isnan(value))
            if reml:  # The restricted likelihood integrates over the slopes, in the data's units.
                rows -= len(numeric)
                for line in numeric[:-1]:
                    value -= math.log(numerics.scales[line])
        value += numerics.constants[numeric[-1]]
        fits.value[index] = value - rows * math.log(numerics.scales[numeric[-1]])
        fits.df[index], fits.flags[index] = df, flags


@kernel
def _select(
    factors: Factors, products: Floats, categorical: Ints, numeric: Ints
) -> tuple[Floats, Ints]:
    """The products of the indicators, the constant and `numeric`; and each indicator's parent."""
    lines, owners = np.empty(len(products), np.int64), np.empty(len(products), np.int64)
    n_levels = 0
    for position, parent in enumerate(categorical):
        for level in range(factors.levels[parent]):
            lines[n_levels], owners[n_levels] = factors.first_level[parent] + level, position
            n_levels += 1
    lines[n_levels] = len(products) - 1
    for position, line in enumerate(numeric):
        lines[n_levels + 1 + position] = len(factors.bits) + line
    size = n_levels + 1 + len(numeric)
    own = np.empty((size, size))
    for i in range(size):
        for j in range(size):
            own[i, j] = products[lines[i], lines[j]]
    return own, owners[:n_levels]


@kernel
def _maximise(products: Floats, owners: Ints, rows: float, reml: bool) -> float:
    """Unequal levels can give a peak at zero and another inside, so climb from both sides."""
    size, best = owners[-1] + 1, np.nan
    x, units = np.empty(size), np.zeros(size)
    gradient, information = np.empty(size), np.empty((size, size))
    for owner in owners:
        units[owner] += 1 / rows
    for ratio in (0.0, 1.0):
        for k in range(size):
            x[k] = math.log1p(ratio / units[k])
        ascent, going = begin(size, 0, TOLERANCE), True
        while going:
            value = _profile(products, owners, rows, reml, units, x, gradient, information)
            going = advance(ascent, x, value, gradient, information)
        if math.isnan(best) or maximum(ascent) > best:
            best = maximum(ascent)
    return best


@kernel
def _profile(
    plain: Floats,
    owners: Ints,
    rows: float,
    reml: bool,
    units: Floats,
    x: Floats,
    gradient: Floats,
    information: Floats,
) -> float:
    """The likelihood at the best slopes and residual variance, with the average information."""
    products, n_levels, last = plain.copy(), len(owners), len(plain) - 1
    traces, squares = np.zeros(len(x)), np.zeros(len(x))
    log_determinant = 0.0
    for level, owner in enumerate(owners):
        ratio = units[owner] * math.expm1(x[owner])
        if ratio:
            log_determinant += math.log(ratio * _absorb(products, level, 1 / ratio))
    for level, owner in enumerate(owners):
        traces[owner] += 0.0 if reml else products[level, level]
    for column in range(n_levels, last):
        pivot = _absorb(products, column, 0.0)
        log_determinant += math.log(pivot) if reml else 0.0
    if reml:
        rows -= last - n_levels
    residual = products[last, last]
    information[:] = 0.0
    for i, owner in enumerate(owners):
        traces[owner] += products[i, i] if reml else 0.0
        squares[owner] += products[last, i] ** 2 / residual
        for j, other in enumerate(owners):
            information[owner, other] += products[last, i] * products[i, j] * products[last, j]
    for k in range(len(x)):
        gradient[k] = (rows * squares[k] - traces[k]) / 2 * units[k] * math.exp(x[k])
        for m in range(k + 1):
            by_ratios = rows / 2 * (information[k, m] / residual - squares[k] * squares[m])
            information[k, m] = by_ratios * units[k] * units[m] * math.exp(x[k] + x[m])
    return normal_loglik(rows, residual) - log_determinant / 2


@kernel
def _absorb(products: Floats, column: int, precision: float) -> float:
    """Give a column a random coefficient, or with no precision a fixed one. Returns the pivot."""
    pivot, line = products[column, column] + precision, np.empty(len(products))
    assign(line, products[column])
    for i in range(len(line)):
        if line[i]:  # Levels of one parent share no rows, so many are skipped.
            add_multiple(products[i], -line[i] / pivot, line)
    for i in range(len(line)):  # The same as above, without the cancellation.
        products[i, column] = products[column, i] = line[i] * precision / pivot
    return float(pivot)
