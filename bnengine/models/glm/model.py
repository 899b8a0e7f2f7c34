"""The additive local model: a generalised linear regression of a node on its parents."""

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import inlined, kernel
from bnengine.data.column import Column
from bnengine.data.dataset import Dataset
from bnengine.families.kernels.rows import CATEGORICAL, GAUSSIAN, NEGATIVE_BINOMIAL
from bnengine.models.base import (
    BOUNDED,
    COLLINEAR,
    FAILED,
    PERFECT,
    TOO_FEW_ROWS,
    UNSCORABLE,
    Batch,
    Fits,
    Model,
)
from bnengine.models.glm.design import Design, columns_of, make_design
from bnengine.models.glm.firth import fit_firth
from bnengine.models.glm.gaussian import gaussian_loglik, gaussian_posterior
from bnengine.models.glm.merging import count_cells
from bnengine.models.glm.newton import maximise
from bnengine.models.glm.prior import coefficient_prior
from bnengine.models.glm.regression import (
    cold_start,
    equations_of,
    parameters_of,
    regression_of,
)
from bnengine.models.glm.starts import load_start, save_start
from bnengine.models.linalg import independent_columns

_RARE = 5
_SEPARATED_SLOWNESS = 8
"""Most parents separate a level of under `_RARE` rows, and such fits take many more passes."""


class AdditiveModel(Model):
    """`estimator` is "ml", "firth" (for categorical nodes) or "bayes"."""

    def __init__(self, data: Dataset, estimator: str) -> None:
        if Design not in data.memo:
            data.memo[Design] = make_design(data, sorted(data.nodes))
        self.design: Design = data.memo[Design]
        self.estimator = estimator
        columns = (data.columns[node] for node in sorted(data.nodes))
        self._slowness = np.array(
            [_SEPARATED_SLOWNESS if _has_rare_level(one) else 1 for one in columns]
        )

    def fit(self, batch: Batch) -> Fits:
        fits = Fits.zeros(len(batch.children))
        _fit_all(self.design, batch, self.estimator == "bayes", fits)
        if self.estimator == "firth":
            # No estimate is likelier than the maximum, so the bounds found above still hold.
            _refit_firth(self.design, batch, fits)
        return fits

    def cost(self, children: Ints, parents: Ints) -> Floats:
        return np.asarray(_measure(self.design, children, parents)[0] * self._slowness[children])

    def state_size(self, children: Ints, parents: Ints) -> Ints:
        return _measure(self.design, children, parents)[1]


def _has_rare_level(column: Column) -> bool:
    return bool(column.levels) and np.bincount(column.codes).min() < _RARE


@kernel
def _measure(design: Design, children: Ints, parents: Ints) -> tuple[Floats, Ints]:
    """Each set's typical seconds, from timings of the loops, and its number of coefficients."""
    seconds, sizes = np.empty(len(children)), np.zeros(len(children), np.int64)
    for s, child in enumerate(children):
        p, equations = len(columns_of(design, parents[s])), equations_of(design, child)
        nanoseconds = 400 + p * p * (8 + len(design.root) / 8)
        if design.kind[child] != GAUSSIAN:
            sizes[s] = parameters_of(design, child, p)
            cells = count_cells(design, child, parents[s])
            per_row = equations * (1.0 + 0.015 * (equations + 1) * p * (p + 5))
            passes = 5 if design.kind[child] == NEGATIVE_BINOMIAL else 3
            nanoseconds += design.weight.size if cells else 0
            nanoseconds += passes * (per_row * ((cells or design.weight.size) + 300))
            nanoseconds += passes * sizes[s] ** 3 / 12
        seconds[s] = 1e-9 * nanoseconds
    return seconds, sizes


@kernel
def _fit_all(design: Design, batch: Batch, bayesian: bool, fits: Fits) -> None:
    for s, child in enumerate(batch.children):
        gaussian = design.kind[child] == GAUSSIAN
        every = columns_of(design, batch.parents[s])
        kept, squares = independent_columns(
            design.root, every, design.first[child] if gaussian else -1
        )
        df = parameters_of(design, child, len(kept)) + gaussian
        value, flags = 0.0, 0
        if df >= design.n:
            flags = TOO_FEW_ROWS
        elif gaussian and squares == 0:
            flags = PERFECT
        elif gaussian and bayesian:
            value = gaussian_posterior(design, child, every, squares)[0]
        elif gaussian:
            value = gaussian_loglik(design, child, squares)
        elif not bayesian and batch.floor[s] + batch.price * df >= 0:
            flags = BOUNDED  # Not even a perfect prediction, with its value of 0, would pay.
            batch.states[batch.save[s]] = np.nan
        else:
            # A prior identifies dependent columns too, and they count in the marginal likelihood.
            columns = every if bayesian else kept
            target = batch.floor[s] + batch.price * df
            value, flags = _fit_one(design, batch, s, columns, len(every), bayesian, target)
        fits.value[s], fits.df[s] = value, df
        fits.flags[s] = flags | (COLLINEAR if len(kept) < len(every) else 0)


@inlined
def _fit_one(
    design: Design, batch: Batch, s: int, columns: Ints, width: int, bayesian: bool, target: float
) -> tuple[float, int]:
    child = batch.children[s]
    model = regression_of(design, child, batch.parents[s], columns)
    size = parameters_of(design, child, len(columns))
    regressions = model.equations if model.kind == CATEGORICAL else 1
    precision, constant = coefficient_prior(design, columns, regressions, size if bayesian else 0)
    constant += design.constant[child]
    coefficients = np.zeros(size)
    whole = len(columns) == width
    warm = whole and load_start(design, batch, s, columns, size, coefficients)
    if warm and model.kind == NEGATIVE_BINOMIAL:
        # At the Poisson limit the likelihood is flat in log θ, and a search could not leave it.
        coefficients[-1] = max(coefficients[-1], -6.0)
    while True:
        if not warm:
            cold_start(model, coefficients)
        value, flags = maximise(model, coefficients, precision, target - constant)
        if not (warm and flags & FAILED):
            break
        warm = False
    save_start(batch.states, batch.save[s], coefficients, whole)
    return value + constant, flags


@kernel
def _refit_firth(design: Design, batch: Batch, fits: Fits) -> None:
    for s, child in enumerate(batch.children):
        if design.kind[child] == CATEGORICAL and not fits.flags[s] & (BOUNDED | UNSCORABLE):
            every = columns_of(design, batch.parents[s])
            columns = independent_columns(design.root, every, np.int64(-1))[0]
            model = regression_of(design, child, batch.parents[s], columns)
            fits.value[s], flags = fit_firth(model, np.empty(model.equations * len(columns)))
            fits.flags[s] |= flags
