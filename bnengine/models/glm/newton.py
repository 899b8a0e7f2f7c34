"""Newton's method for every non-Gaussian family, with an early exit for hopeless parent sets.

The exit rests on duality. Moving each fitted mean along the Newton step, to first order, gives
means that match the data's sufficient statistics. If the step changes no linear predictor by more
than r ≤ 1 they are valid means, and the log-likelihood can then rise by at most (1 + r)·d/2, where
d is the Newton decrement: the gradient times the step.
"""

import numpy as np

from bnengine.arrays import Floats
from bnengine.compiled import kernel
from bnengine.families.kernels.rows import CATEGORICAL, NEGATIVE_BINOMIAL
from bnengine.models.base import BOUNDED, FAILED, SEPARATED
from bnengine.models.glm.regression import Regression, evaluate, predict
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


@kernel
def maximise(
    model: Regression, coefficients: Floats, precision: Floats, target: float
) -> tuple[float, int]:
    """Move `coefficients` to the maximum, and return the value there with its flags.

    Given a prior's `precision` (else an empty matrix), this is the posterior mode and the value
    is Laplace's approximation, less the prior's constant. Once the value is sure to stay below
    `target`, a bound on it is returned.
    """
    size, bayesian = len(coefficients), len(precision) > 0
    gradient, step, trial = np.empty(size), np.zeros(size), np.empty(size)
    factor = np.empty((size, size))
    value, radius = -np.inf, 4.0
    length = reach = decrement = 0.0
    may_leap = True
    for _ in range(_MAX_EVALUATIONS):
        assign(trial, coefficients)
        add_multiple(trial, length, step)
        reached = evaluate(model, trial, gradient, factor)
        for u in range(len(precision)):
            pull = dot(precision[u], trial)
            reached -= pull * trial[u] / 2
            gradient[u] -= pull
            add_multiple(factor[u], 1.0, precision[u])
        # So short a step cannot lead downhill, but rounding can hide its gain.
        short = length * reach < 1e-2
        if not reached >= (-np.inf if short else value - 1e-14 * abs(value)):
            # Far along a separating direction, rounding spoils the last steps. Past a reach of a
            # million it spoils the decrement too, which then no longer says how little is left.
            stuck = max(length, 1e-2) * decrement < TOLERANCE and 0.5 < reach < 1e6
            if stuck and model.kind == CATEGORICAL and not bayesian:
                return value, SEPARATED
            may_leap &= length <= 1
            length = 1.0 if length > 1 else length / 4
            radius = length * reach
            continue
        value = reached
        assign(coefficients, trial)
        if 0 < length < 1:
            radius = max(3 * radius, 1.0)

        definite = cholesky(factor)
        assign(step, gradient)
        solve(factor, step)
        previous, decrement = decrement, dot(gradient, step)
        volume = log_determinant(factor) / 2 if bayesian else 0.0
        hopeless = value + decrement / 2 - volume < target
        reach = _reach(model, step, 1.0 if hopeless else 0.5 if decrement < 0.02 else radius)

        # The error of the prediction below is of third order, but that of the volume of first.
        error = reach * size / 100 if bayesian else decrement * (reach / 6 if reach < 0.5 else 1)
        only_rounding_left = 0.9 * previous < decrement < 10 * TOLERANCE and length == 1
        if error < TOLERANCE or only_rounding_left:
            if not bayesian and _diverging(model, step, reach, factor):
                return value + decrement, SEPARATED
            add_multiple(coefficients, 1.0, step)
            return value + decrement / 2 - volume, 0

        if hopeless and definite and reach <= 1 and model.kind != NEGATIVE_BINOMIAL:
            bound = value + (1 + reach) * decrement / 2 - volume
            if bayesian:
                bound += _volume_slack(model, factor, decrement)
            if bound <= target:
                add_multiple(coefficients, 1.0, step)
                return bound, BOUNDED

        length = min(1.0, radius / reach)
        # Under separation each step gains the same share of what is left: take them all at once.
        creeping = reach > 0.9 and 0.25 * previous < decrement < min(0.5 * previous, 0.02)
        if creeping and may_leap and not bayesian:
            length = 1 + np.log(decrement / TOLERANCE)
    return value, FAILED


@kernel
def _reach(model: Regression, step: Floats, enough: float) -> float:
    """No row's log odds of any two levels, or log mean, changes by more than this.

    The rows are gone through only if the columns' extents do not put it below `enough`.
    """
    p, bound = len(model.columns), 0.0
    for u in range(len(step)):
        bound += abs(step[u]) * model.extent[u % p]
    if bound < enough:
        return bound
    change = aligned(model.equations * model.x.shape[2]).reshape(model.equations, -1)
    largest = np.zeros(model.x.shape[2])
    for block in range(len(model.x)):
        predict(model.x[block], model.columns, step, change)
        weight = model.weight[block]
        for a in range(model.equations):
            for b in range(a + 1):
                other = 1.0 * (a > b and model.kind == CATEGORICAL)
                for i in range(len(weight)):
                    moved = abs(change[a, i] - other * change[b, i]) if weight[i] > 0 else 0.0
                    largest[i] = max(largest[i], moved)
    bound = 0.0
    for moved in largest:
        bound = max(bound, moved)
    return bound


@kernel
def _diverging(model: Regression, step: Floats, reach: float, factor: Floats) -> bool:
    """Whether coefficients still move when the fit no longer does, or are past all curvature.

    A negative binomial's θ may diverge: that is the Poisson limit, and no separation.
    """
    size = len(step) - (model.kind == NEGATIVE_BINOMIAL)
    for u in range(size):
        if factor[u, u] ** 2 < 1e-10 + 2e-14 * dot(factor[u][:u], factor[u]):
            return True
    if size < len(step):
        step[size] = 0.0
        reach = _reach(model, step, 0.5)
    return reach > 0.5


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
