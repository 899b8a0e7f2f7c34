"""The additive local model: a generalised linear regression of a node on its parents."""

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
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
)
from bnengine.models.design import Design, columns_of, make_design
from bnengine.models.firth import fit_firth
from bnengine.models.gaussian import gaussian_loglik, gaussian_posterior
from bnengine.models.linalg import assign, independent_columns
from bnengine.models.merging import count_cells
from bnengine.models.newton import maximise
from bnengine.models.prior import coefficient_prior
from bnengine.models.regression import (
    cold_start,
    equations_of,
    parameters_of,
    regression_of,
)
from bnengine.models.rows import CATEGORICAL, GAUSSIAN, NEGATIVE_BINOMIAL


class AdditiveModel(Model):
    """`estimator` is "ml", "firth" (for categorical nodes) or "bayes"."""

    def __init__(self, data: Dataset, estimator: str) -> None:
        if Design not in data.memo:
            data.memo[Design] = make_design(data, sorted(data.nodes))
        self.design: Design = data.memo[Design]
        self.estimator = estimator

    def fit(self, batch: Batch) -> Fits:
        fits = Fits.zeros(len(batch.children))
        _fit_all(self.design, batch, self.estimator == "bayes", fits)
        if self.estimator == "firth":
            # No estimate is likelier than the maximum, so the bounds found above still hold.
            _refit_firth(self.design, batch, fits)
        return fits

    def cost(self, children: Ints, parents: Ints) -> Floats:
        return _measure(self.design, children, parents)[0]

    def state_size(self, children: Ints, parents: Ints) -> Ints:
        return _measure(self.design, children, parents)[1]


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
        else:
            # A prior identifies dependent columns too, and they count in the marginal likelihood.
            columns = every if bayesian else kept
            target = batch.floor[s] + batch.price * df
            value, flags = _fit_one(design, batch, s, columns, len(every), bayesian, target)
        fits.value[s], fits.df[s] = value, df
        fits.flags[s] = flags | (COLLINEAR if len(kept) < len(every) else 0)


@kernel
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
    warm = len(columns) == width and _warm_start(design, batch, s, width, coefficients)
    while True:
        if not warm:
            cold_start(model, coefficients)
        value, flags = maximise(model, coefficients, precision, target - constant)
        if not (warm and flags & FAILED):
            break
        warm = False
    state = batch.states[batch.save[s] : batch.save[s] + size]
    assign(state, coefficients)
    if len(columns) < width:
        state[0] = np.nan  # Its layout differs from that of the supersets.
    return value + constant, flags


@kernel
def _warm_start(design: Design, batch: Batch, s: int, p: int, coefficients: Floats) -> bool:
    """Copy the subset's coefficients, leaving zeros for the added parent."""
    source, added = batch.start[s], batch.added[s]
    if source < 0 or np.isnan(batch.states[source]):
        return False
    columns = columns_of(design, batch.parents[s])
    for u in range(len(coefficients)):
        if not design.first[added] <= columns[u % p] < design.first[added + 1]:
            coefficients[u] = batch.states[source]
            source += 1
    if design.kind[batch.children[s]] == NEGATIVE_BINOMIAL:
        # At the Poisson limit the likelihood is flat in log θ, and a search could not leave it.
        coefficients[p] = max(coefficients[p], -6.0)
    return True


@kernel
def _refit_firth(design: Design, batch: Batch, fits: Fits) -> None:
    for s, child in enumerate(batch.children):
        if design.kind[child] == CATEGORICAL and not fits.flags[s] & (BOUNDED | UNSCORABLE):
            every = columns_of(design, batch.parents[s])
            columns = independent_columns(design.root, every, np.int64(-1))[0]
            model = regression_of(design, child, batch.parents[s], columns)
            fits.value[s], flags = fit_firth(model, np.empty(model.equations * len(columns)))
            fits.flags[s] |= flags
