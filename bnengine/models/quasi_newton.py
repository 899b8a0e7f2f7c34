"""A quasi-Newton ascent, for an exact gradient and an approximate information matrix.

The last few changes of the gradient correct the matrix by BFGS updates. Variances, which may be
best at exactly zero, are bounded coordinates. A variance v is given as t = log(1 + v/c) ≥ 0, where
c is the sampling variance of a typical cluster's mean: with balanced data the likelihood is
concave in t.

numba cannot cache a kernel that takes a function, so the loop is the caller's:

    ascent = begin(...)
    while advance(ascent, x, evaluate(x, gradient, information), gradient, information):
        pass
"""

from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats
from bnengine.compiled import kernel
from bnengine.models.linalg import add_multiple, assign, cholesky, dot, solve

TOLERANCE = 5e-8
_MEMORY = 4
_NEAR = 100.0
"""Longer steps, in squared standard errors, tell more of the slope on the way than of the top."""
_MAX_EVALUATIONS = 400
_NEARLY_THERE = 1e-3
_BACKTRACKING = 0.3
_LONGEST_MOVE = 2.0
# Places in `Ascent.state`. The gain is what the full step was expected to add to the best value.
# The length is the share of that step being tried, and the trust limits the next one after a miss.
_BEST, _GAIN, _LENGTH, _TRUST, _ACCEPTED, _EVALUATED = range(6)


class Ascent(NamedTuple):
    """`points` and `gradients` are rings of the last accepted ones. Coordinates from
    `first_bounded` on stay at or above zero."""

    first_bounded: int
    tolerance: float
    points: Floats
    gradients: Floats
    step: Floats
    state: Floats


@kernel
def begin(size: int, first_bounded: int, tolerance: float) -> Ascent:
    state = np.zeros(6)
    state[_BEST], state[_GAIN], state[_TRUST] = -np.inf, np.inf, 1.0
    points, gradients = np.zeros((_MEMORY + 1, size)), np.zeros((_MEMORY + 1, size))
    return Ascent(first_bounded, tolerance, points, gradients, np.zeros(size), state)


@kernel
def remaining_gain(ascent: Ascent) -> float:
    return float(ascent.state[_GAIN])


@kernel
def maximum(ascent: Ascent) -> float:
    """The value at the top, or NaN if the ascent ended short of it."""
    gain = remaining_gain(ascent)
    return float(ascent.state[_BEST] + gain) if gain < _NEARLY_THERE else np.nan


@kernel
def advance(ascent: Ascent, x: Floats, value: float, gradient: Floats, information: Floats) -> bool:
    """Move `x` to the next point to evaluate and return True, or to the best and return False."""
    state, step = ascent.state, ascent.step
    state[_EVALUATED] += 1
    latest = int(state[_ACCEPTED]) % (_MEMORY + 1)
    if value >= state[_BEST] - 1e-8 - 1e-14 * abs(value) and value > -np.inf:
        assign(ascent.points[latest], x)
        assign(ascent.gradients[latest], gradient)
        state[_ACCEPTED] += 1
        _choose_step(ascent, x, gradient, _corrected(ascent, information))
        state[_BEST], state[_GAIN] = value, dot(step, gradient) / 2
        state[_TRUST] = min(1.0, 4 * state[_TRUST])
        state[_LENGTH] = _safe_length(ascent, x, state[_TRUST])
        going = state[_GAIN] > ascent.tolerance
    else:
        assign(x, ascent.points[latest - 1])
        going = state[_LENGTH] * state[_GAIN] > 0.1 * ascent.tolerance
        state[_LENGTH] = state[_TRUST] = _BACKTRACKING * state[_LENGTH] if going else 0.0
    add_multiple(x, state[_LENGTH], step)
    for i in range(ascent.first_bounded, len(x)):
        x[i] = x[i] if x[i] > 1e-9 else 0.0
    return bool(going and state[_EVALUATED] < _MAX_EVALUATIONS and state[_ACCEPTED] > 0)


@kernel
def _safe_length(ascent: Ascent, x: Floats, length: float) -> float:
    """Shortened so that no coordinate moves far, and no bounded one passes zero."""
    for i, move in enumerate(ascent.step):
        if i < ascent.first_bounded:
            limit = _LONGEST_MOVE + abs(x[i])
        else:
            limit = min(_LONGEST_MOVE, x[i]) if move < 0 else _LONGEST_MOVE
        if length * abs(move) > limit:
            length = limit / abs(move)
    return length


@kernel
def _corrected(ascent: Ascent, information: Floats) -> Floats:
    """The lower triangle made whole, with a BFGS update for each remembered step."""
    size, accepted = len(ascent.step), int(ascent.state[_ACCEPTED])
    matrix = np.empty((size, size))
    for i in range(size):
        for j in range(i + 1):
            matrix[i, j] = matrix[j, i] = information[i, j]
        matrix[i, i] += 1e-6 if i >= ascent.first_bounded else 1e-11
    moved, observed, predicted = np.empty(size), np.empty(size), np.empty(size)
    for number in range(max(accepted - _MEMORY, 1), accepted):
        after = number % (_MEMORY + 1)
        for i in range(size):
            moved[i] = ascent.points[after, i] - ascent.points[after - 1, i]
            observed[i] = ascent.gradients[after - 1, i] - ascent.gradients[after, i]
        for i in range(size):
            predicted[i] = dot(matrix[i], moved)
        curvature, predicted_curvature = dot(observed, moved), dot(predicted, moved)
        if not 0 < predicted_curvature < _NEAR:
            continue
        if (
            curvature < 0.2 * predicted_curvature
        ):  # Powell's damping keeps the matrix positive definite.
            share = 0.8 * predicted_curvature / (predicted_curvature - curvature)
            for i in range(size):
                observed[i] = share * observed[i] + (1 - share) * predicted[i]
            curvature = 0.2 * predicted_curvature
        for i in range(size):
            add_multiple(matrix[i], observed[i] / curvature, observed)
            add_multiple(matrix[i], -predicted[i] / predicted_curvature, predicted)
    return matrix


@kernel
def _choose_step(ascent: Ascent, x: Floats, gradient: Floats, matrix: Floats) -> None:
    """Newton's step, holding each coordinate that is at zero and would go below."""
    step, factor = ascent.step, np.empty(matrix.shape)
    held = np.zeros(len(x), np.bool_)
    for i in range(ascent.first_bounded, len(x)):
        held[i] = x[i] == 0 and gradient[i] <= 0
    settled = False
    while not settled:
        for i in range(len(x)):
            step[i] = 0.0 if held[i] else gradient[i]
            for j in range(i + 1):
                factor[i, j] = 0.0 if held[i] or held[j] else matrix[i, j]
            if held[i]:
                factor[i, i] = 1.0
        cholesky(factor)
        solve(factor, step)
        settled = True
        for i in range(ascent.first_bounded, len(x)):
            if x[i] == 0 and step[i] < 0:
                held[i], settled = True, False
