"""The additive local model: a generalised linear regression of a node on its parents."""

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import inlined, kernel
from bnengine.data.column import Column
from bnengine.data.dataset import Dataset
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
    flag_if,
)
from bnengine.models.glm.design import Design, Layout, columns_of, make_design, traits_of
from bnengine.models.glm.firth import fit_firth
from bnengine.models.glm.gaussian import gaussian_loglik, gaussian_posterior
from bnengine.models.glm.merging import count_cells
from bnengine.models.glm.newton import maximise
from bnengine.models.glm.prior import coefficient_prior
from bnengine.models.glm.regression import (
    cold_start,
    count_parameters,
    degrees_of_freedom,
    regression_of,
)
from bnengine.models.glm.starts import load_start, save_start
from bnengine.models.linalg import independent_columns

_COMPARING = 8.0
"""A likelihood that compares rows goes through them one at a time."""
_RARE = 5
_SEPARATED_SLOWNESS = 8
"""Most parents separate a level of under `_RARE` rows, and such fits take many more passes."""


class AdditiveModel(Model):
    """`estimator` is "ml", "firth" (for categorical nodes) or "bayes"."""

    def __init__(self, data: Dataset, estimator: str, layout: Layout) -> None:
        if Design not in data.memo:
            data.memo[Design] = make_design(data, layout)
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
    """Each set's typical seconds, from timings of the loops, and its number of parameters."""
    seconds, sizes = np.empty(len(children)), np.zeros(len(children), np.int64)
    for s, child in enumerate(children):
        p, traits = len(columns_of(design, parents[s])), traits_of(design, child)
        equations = traits.n_predictors + min(traits.n_ancillary, 1)
        nanoseconds = 400 + p * p * (8 + len(design.root) / 8)
        if not traits.least_squares:
            sizes[s] = count_parameters(traits, p)
            cells = count_cells(design, child, parents[s])
            per_row = _COMPARING if traits.compares_rows else 1.0
            per_row *= equations * (1.0 + 0.015 * (equations + 1) * p * (p + 5))
            passes = 3 if traits.dual_bound else 5
            nanoseconds += design.weight.size if cells else 0
            nanoseconds += passes * (per_row * ((cells or design.weight.size) + 300))
            nanoseconds += passes * sizes[s] ** 3 / 12
        seconds[s] = 1e-9 * nanoseconds
    return seconds, sizes


@kernel
def _fit_all(design: Design, batch: Batch, bayesian: bool, fits: Fits) -> None:
    for s, child in enumerate(batch.children):
        traits = traits_of(design, child)
        gaussian = traits.least_squares
        every = columns_of(design, batch.parents[s])
        kept, squares = independent_columns(
            design.root, every, design.first[child] if gaussian else -1
        )
        df = degrees_of_freedom(traits, len(kept))
        target = batch.floor[s] + batch.price[s] * df
        value, flags = 0.0, 0
        if df >= design.n:
            flags = TOO_FEW_ROWS
        elif gaussian and squares == 0:
            flags = PERFECT
        elif gaussian and bayesian:
            value = gaussian_posterior(design, child, every, squares)[0]
        elif gaussian:
            value = gaussian_loglik(design, child, squares)
        elif not bayesian and target >= traits.max_loglik:
            value, flags = traits.max_loglik, BOUNDED  # Not even a perfect prediction would pay.
            batch.states[batch.save[s]] = np.nan
        else:
            # A prior identifies dependent columns too, and they count in the marginal likelihood.
            columns = every if bayesian else kept
            value, flags = _fit_one(design, batch, s, columns, len(every), bayesian, target)
        fits.value[s], fits.df[s] = value, df
        fits.flags[s] = flags | flag_if(COLLINEAR, len(kept) < len(every))


@inlined
def _fit_one(
    design: Design, batch: Batch, s: int, columns: Ints, width: int, bayesian: bool, target: float
) -> tuple[float, int]:
    child = batch.children[s]
    model = regression_of(design, child, batch.parents[s], columns)
    k, size = model.traits.n_predictors, count_parameters(model.traits, len(columns))
    precision, constant = coefficient_prior(design, columns, k, size if bayesian else 0)
    constant += design.constant[child]
    parameters = np.zeros(size)
    whole = len(columns) == width
    warm = whole and load_start(design, batch, s, columns, k * len(columns), parameters)
    for u in range(k * len(columns), size):
        parameters[u] = max(parameters[u], model.traits.ancillary_floor)
    while True:
        if not warm:
            cold_start(model, parameters)
        value, flags = maximise(model, parameters, precision, target - constant)
        if not (warm and flags & FAILED):
            break
        warm = False
    save_start(batch.states, batch.save[s], parameters, whole)
    return value + constant, flags


@kernel
def _refit_firth(design: Design, batch: Batch, fits: Fits) -> None:
    for s, child in enumerate(batch.children):
        if traits_of(design, child).log_odds and not fits.flags[s] & (BOUNDED | UNSCORABLE):
            every = columns_of(design, batch.parents[s])
            columns = independent_columns(design.root, every, np.int64(-1))[0]
            model = regression_of(design, child, batch.parents[s], columns)
            fits.value[s], flags = fit_firth(
                model, np.empty(count_parameters(model.traits, len(columns)))
            )
            fits.flags[s] |= flags
