"""Newton's method for every family that has a kernel, with an early exit for hopeless parent sets.

Two numbers describe a step: the Newton decrement d, which is the gradient times the step, and its
`change` r, the most that it moves any row's linear predictor.

The exit rests on duality. Moving each fitted mean along the step, to first order, gives means that
match the data's sufficient statistics. If r ≤ 1 they are valid means, and the log-likelihood can
then rise by at most (1 + r)·d/2.
"""

import numpy as np

from bnengine.arrays import Floats
from bnengine.compiled import inlined, kernel
from bnengine.models.base import BOUNDED, FAILED, SEPARATED
from bnengine.models.glm.products import predict
from bnengine.models.glm.regression import Regression, evaluate
from bnengine.models.linalg import (
    add_multiple,
    aligned,
    assign,
    cholesky,
    dot,
    log_determinant,
    solve,
)

TOLERANCE = 1e-8
_MAX_EVALUATIONS = 300
_FIRST_TRUST_RADIUS = 4.0
_NEAR_MAXIMUM = 0.02
"""A decrement below which the quadratic model is good."""
_LARGE_CHANGE = 0.5
"""A step that moves a predictor this far, and gains nothing, points to separation."""
_SAFE_CHANGE = 1e-2
"""A step so short cannot lead downhill, though rounding can hide its gain."""
_ABSURD_CHANGE = 1e6
"""Beyond this, rounding spoils the decrement, which then no longer says how little is left."""


@kernel
def maximise(
    model: Regression, parameters: Floats, precision: Floats, target: float
) -> tuple[float, int]:
    """Move `parameters` to the maximum, and return the value there with its flags.

    Given a prior's `precision` (else an empty matrix), this is the posterior mode and the value
    is Laplace's approximation, less the prior's constant. Once the value is sure to stay below
    `target`, a bound on it is returned.
    """
    size, bayesian = len(parameters), len(precision) > 0
    gradient, step, trial = np.empty(size), np.zeros(size), np.empty(size)
    hessian = np.empty((size, size))
    value, trust_radius = -np.inf, _FIRST_TRUST_RADIUS
    length = change = decrement = 0.0
    may_extrapolate = not bayesian
    for _ in range(_MAX_EVALUATIONS):
        # 1. Try the step, and shorten it if it does not rise.
        assign(trial, parameters)
        add_multiple(trial, length, step)
        reached = evaluate(model, trial, gradient, hessian)
        reached += add_prior(precision, trial, gradient, hessian)
        if not _rises(value, reached, length * change):
            if model.traits.log_odds and not bayesian and _stalled(length, decrement, change):
                return value, SEPARATED
            if length > 1:
                length, may_extrapolate = 1.0, False
            else:
                length /= 4
            trust_radius = length * change
            continue
        value = reached
        assign(parameters, trial)
        if 0 < length < 1:
            trust_radius = max(3 * trust_radius, 1.0)

        # 2. Solve for the next step. The Hessian becomes its Cholesky factor.
        definite = cholesky(hessian)
        assign(step, gradient)
        solve(hessian, step)
        previous, decrement = decrement, dot(gradient, step)
        log_volume = -log_determinant(hessian) / 2 if bayesian else 0.0
        predicted = value + decrement / 2 + log_volume
        enough = _LARGE_CHANGE if decrement < _NEAR_MAXIMUM else trust_radius
        change = _largest_change(model, step, 1.0 if predicted < target else enough)

        # 3. Stop at the maximum, or once it is known to lie below the target.
        # Without a canonical link, a step's change says too little of the third derivative.
        error_rate = change if model.traits.dual_bound else max(change, 2 * np.sqrt(decrement))
        if _converged(size, bayesian, decrement, previous, error_rate, length):
            if not bayesian and _diverging(model, step, change, hessian):
                return value + decrement, SEPARATED
            add_multiple(parameters, 1.0, step)
            return predicted, 0
        if predicted < target and model.traits.dual_bound and definite and change <= 1:
            bound = predicted + change * decrement / 2
            if bayesian:
                bound += _volume_slack(model, hessian, decrement)
            if bound <= target:
                add_multiple(parameters, 1.0, step)
                return bound, BOUNDED

        # 4. Choose its length.
        length = min(1.0, trust_radius / change)
        if may_extrapolate and _converging_linearly(decrement, previous, change):
            length = 1 + np.log(decrement / TOLERANCE)
    return value, FAILED


@kernel
def add_prior(precision: Floats, parameters: Floats, gradient: Floats, hessian: Floats) -> float:
    """The log density, less its constant, of a normal prior on the first of the parameters."""
    value = 0.0
    for u in range(len(precision)):
        shrinkage = dot(precision[u], parameters)
        value -= shrinkage * parameters[u] / 2
        gradient[u] -= shrinkage
        add_multiple(hessian[u][: u + 1], 1.0, precision[u])
    return value


@inlined
def _rises(value: float, reached: float, change: float) -> bool:
    return reached >= (-np.inf if change < _SAFE_CHANGE else value - 1e-14 * abs(value))


@inlined
def _stalled(length: float, decrement: float, change: float) -> bool:
    """Far along a separating direction, rounding spoils the last steps."""
    return max(length, 1e-2) * decrement < TOLERANCE and _LARGE_CHANGE < change < _ABSURD_CHANGE


@inlined
def _converged(
    size: int, bayesian: bool, decrement: float, previous: float, change: float, length: float
) -> bool:
    """Whether the value predicted for the full step is good enough, or as good as it will get."""
    if bayesian:  # The error of the log volume is of first order in the step.
        error = change * size / 100
    else:  # That of the log-likelihood is of third.
        error = decrement * (change / 6 if change < _LARGE_CHANGE else 1)
    only_rounding_left = length == 1 and 0.9 * previous < decrement < 10 * TOLERANCE
    return error < TOLERANCE or only_rounding_left


@inlined
def _converging_linearly(decrement: float, previous: float, change: float) -> bool:
    """Under separation each step gains about 1 − 1/e of what is left: take them all at once."""
    return change > 0.9 and 0.25 * previous < decrement < min(0.5 * previous, _NEAR_MAXIMUM)


@kernel
def _largest_change(model: Regression, step: Floats, enough: float) -> float:
    """No ancillary parameter, predictor or log odds of two levels changes by more than this.

    The rows are gone through only if the columns' extents do not put it below `enough`.
    """
    k, p = model.traits.n_predictors, len(model.columns)
    bound = ancillary = 0.0
    for u in range(len(step)):
        if u < k * p:
            bound += abs(step[u]) * model.extent[u % p]
        else:
            ancillary = max(ancillary, abs(step[u]))
    if bound + ancillary < enough:
        return bound + ancillary
    change = aligned(k * model.x.shape[2]).reshape(k, -1)
    largest = np.zeros(model.x.shape[2])
    for block in range(len(model.x)):
        predict(model.x[block], model.columns, step, change)
        weight = model.weight[block]
        for a in range(k):
            for b in range(a + 1):
                other = 1.0 if a > b and model.traits.log_odds else 0.0
                for i in range(len(weight)):
                    moved = abs(change[a, i] - other * change[b, i]) if weight[i] > 0 else 0.0
                    largest[i] = max(largest[i], moved)
    bound = ancillary
    for moved in largest:
        bound = max(bound, moved)
    return bound


@kernel
def _diverging(model: Regression, step: Floats, change: float, factor: Floats) -> bool:
    """Whether coefficients still move when the fit no longer does, or are past all curvature.

    An ancillary parameter may diverge without separation, as θ does in the Poisson limit.
    """
    size = len(step) - model.traits.n_ancillary
    for u in range(size):
        if factor[u, u] ** 2 < 1e-10 + 2e-14 * dot(factor[u][:u], factor[u]):
            return True
    if size < len(step):
        change = _largest_change(model, step[:size], _LARGE_CHANGE)
    return change > _LARGE_CHANGE


@kernel
def _volume_slack(model: Regression, factor: Floats, decrement: float) -> float:
    """How far Laplace's volume term can rise between here and the mode.

    If no row's standardised leverage times the root of the decrement exceeds v < 1, the curvature
    at the mode is at least 1 - v times the present one (Bach 2010, on self-concordance).
    """
    p, leverage = len(model.columns), 0.0
    unit = np.empty(len(factor))
    for u in range(len(factor)):
        unit[:] = 0.0
        unit[u] = 1.0
        solve(factor, unit)
        leverage += model.extent[u % p] * np.sqrt(unit[u])
    distance = leverage * np.sqrt(decrement)
    return float(-len(factor) / 2 * np.log1p(-distance)) if distance < 1 else np.inf
