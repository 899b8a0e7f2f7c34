"""The additive local model: a generalised linear regression of a node on its parents."""

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import inlined, kernel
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
from bnengine.models.glm.design import (
    Design,
    Layout,
    columns_of,
    kept_columns,
    make_design,
    traits_of,
)
from bnengine.models.glm.firth import fit_firth
from bnengine.models.glm.gaussian import gaussian_loglik, gaussian_posterior
from bnengine.models.glm.newton import maximise
from bnengine.models.glm.prior import coefficient_prior
from bnengine.models.glm.regression import (
    cold_start,
    count_parameters,
    degrees_of_freedom,
    regression_of,
)
from bnengine.models.glm.starts import load_start, save_start
from bnengine.models.timing import Timing
from bnengine.work import Progress, silent


class AdditiveModel(Model):
    """`estimator` is "ml", "firth" (for categorical nodes) or "bayes"."""

    def __init__(
        self, data: Dataset, estimator: str, layout: Layout, progress: Progress = silent
    ) -> None:
        if Design not in data.memo:
            data.memo[Design] = make_design(data, layout, progress=progress)
        self.design: Design = data.memo[Design]
        self.estimator, self._timing = estimator, Timing(data, layout)

    def fit(self, batch: Batch) -> Fits:
        fits = Fits.zeros(len(batch.children))
        _fit_all(self.design, batch, self.estimator == "bayes", fits)
        if self.estimator == "firth":
            # No estimate is likelier than the maximum, so the bounds found above still hold.
            _refit_firth(self.design, batch, fits)
        return fits

    def cost(self, children: Ints, parents: Ints) -> Floats:
        return self._timing.seconds(children, parents)

    def state_size(self, children: Ints, parents: Ints) -> Ints:
        return self._timing.parameters(children, parents)


@kernel
def _fit_all(design: Design, batch: Batch, bayesian: bool, fits: Fits) -> None:
    for s, child in enumerate(batch.children):
        traits = traits_of(design, child)
        gaussian = traits.least_squares
        every = columns_of(design, batch.parents[s])
        kept, squares = kept_columns(design, every, design.first[child] if gaussian else -1)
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
            columns = kept_columns(design, every, -1)[0]
            model = regression_of(design, child, batch.parents[s], columns)
            fits.value[s], flags = fit_firth(
                model, np.empty(count_parameters(model.traits, len(columns)))
            )
            fits.flags[s] |= flags
