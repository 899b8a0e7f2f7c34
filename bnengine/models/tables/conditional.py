"""The conditional Gaussian model: tables, and a regression for each configuration of parents."""

import math

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.data.dataset import Dataset
from bnengine.models.base import COLLINEAR, PERFECT, TOO_FEW_ROWS, UNOBSERVED, Batch, Fits, flag_if
from bnengine.models.linalg import independent_columns, normal_loglik
from bnengine.models.tables.categorical import TableModel
from bnengine.models.tables.counting import Factors, configurations
from bnengine.models.tables.numerics import Numerics, unexplained


class ConditionalModel(TableModel):
    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self.numerics = Numerics.of(self.columns, data.row_weights)

    def fit(self, batch: Batch) -> Fits:
        fits = super().fit(batch)
        if len(self.numerics.values):
            self.fit_gaussian(batch.children, self.with_adjusters(batch.parents), fits)
        return fits

    def fit_gaussian(self, children: Ints, parents: Ints, fits: Fits) -> None:
        """Fill in the fits of the numeric children."""
        _fit_regressions(self.factors, self.numerics, children, parents, fits)

    def cost(self, children: Ints, parents: Ints) -> Floats:
        tables = super().cost(children, parents)
        if not len(self.numerics.values):
            return tables
        parents = self.with_adjusters(parents)
        levels = np.where(parents >= 0, self.factors.levels[parents], -1)
        regressions = self.gaussian_cost((levels == 0).sum(axis=1), levels.clip(0).sum(axis=1))
        return np.where(self.factors.levels[children] > 0, tables, regressions)

    def gaussian_cost(self, slopes: Ints, levels: Ints) -> Floats:
        """Seconds, given the number of numeric parents and the levels of the others in all."""
        per_row = (levels > 0) * (3e-9 + 4e-10 * (slopes + 2) ** 2)
        return np.asarray(1e-6 + per_row * len(self.factors.weights))


@kernel
def split(
    factors: Factors, numerics: Numerics, child: int, parents: Ints
) -> tuple[Ints, Ints, float, int]:
    """The categorical parents; the lines of the numeric parents that are not collinear, and last
    the child's; the sum of squares that these leave unexplained; and flags."""
    categorical, numeric = np.empty(len(parents), np.int64), np.empty(len(parents) + 1, np.int32)
    n_categorical = n_numeric = 0
    for parent in parents:
        if parent >= 0 and factors.levels[parent]:
            categorical[n_categorical] = parent
            n_categorical += 1
        elif parent >= 0:
            numeric[n_numeric] = numerics.lines[parent]
            n_numeric += 1
    kept, squares = independent_columns(numerics.root, numeric[:n_numeric], numerics.lines[child])
    for position, line in enumerate(kept):
        numeric[position] = line
    numeric[len(kept)] = numerics.lines[child]
    flags = flag_if(COLLINEAR, len(kept) < n_numeric) | flag_if(PERFECT, squares == 0)
    return categorical[:n_categorical], numeric[: len(kept) + 1], squares, flags


@kernel
def _fit_regressions(
    factors: Factors, numerics: Numerics, children: Ints, parents: Ints, fits: Fits
) -> None:
    for index, child in enumerate(children):
        if factors.levels[child]:
            continue
        categorical, numeric, squares, flags = split(factors, numerics, child, parents[index])
        possible = 1.0
        for parent in categorical:
            possible *= factors.levels[parent]
        value, df = normal_loglik(factors.total, squares), possible * (len(numeric) + 1)
        if df >= round(factors.total):
            flags = TOO_FEW_ROWS
        elif len(categorical):
            value, more = _fit_each(factors, numerics, categorical, numeric, possible)
            flags |= more
        value += numerics.constants[numeric[-1]]
        fits.value[index] = value - factors.total * math.log(numerics.scales[numeric[-1]])
        fits.df[index], fits.flags[index] = df, flags


@kernel
def _fit_each(
    factors: Factors, numerics: Numerics, categorical: Ints, numeric: Ints, possible: float
) -> tuple[float, int]:
    """The log-likelihood and flags of a separate regression in each configuration."""
    owners, keys = configurations(factors, categorical)
    width = len(numeric) + 1
    products = np.zeros((len(keys), width, width))
    # Measuring from a configuration's first row keeps its sums small, and a constant exactly so.
    origins, shifted = np.empty((len(keys), width)), np.ones(width)
    for row, owner in enumerate(owners):
        for i in range(1, width):
            if products[owner, 0, 0] == 0:
                origins[owner, i] = numerics.values[numeric[i - 1], row]
            shifted[i] = numerics.values[numeric[i - 1], row] - origins[owner, i]
        for i in range(width):
            weighted = factors.weights[row] * shifted[i]
            for j in range(i + 1):
                products[owner, i, j] += weighted * shifted[j]
    loglik, observed = 0.0, 0
    for owner in range(len(keys)):
        rows = products[owner, 0, 0]
        if rows:
            residual = unexplained(products[owner])
            if residual == 0:
                return 0.0, PERFECT
            loglik += normal_loglik(rows, residual)
            observed += 1
    return loglik, flag_if(UNOBSERVED, observed < possible)
