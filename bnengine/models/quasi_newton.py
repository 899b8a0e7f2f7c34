"""A quasi-Newton ascent for likelihoods with variances, which may be best at exactly zero.

The caller gives an exact gradient but only an approximate information matrix; the last few changes
of the gradient correct it. A variance v is climbed as t = log(1 + v/c) ≥ 0, where c is the sampling
variance of a typical cluster's mean: with balanced data the likelihood is concave in t.

numba cannot cache a kernel that takes a function, so the loop is the caller's:

    climb = begin(...)
    while advance(climb, x, evaluate(x, gradient, information), gradient, information):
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
# Places in `Climb.tally`. The gain is what the full step was expected to add to the best value.
# The length is the share of that step being tried, and the trust limits the next one after a miss.
_BEST, _GAIN, _LENGTH, _TRUST, _ACCEPTED, _EVALUATED = range(6)


class Climb(NamedTuple):
    """`points` and `gradients` are rings of the last accepted ones. Coordinates from
    `first_bounded` on stay at or above zero."""

    first_bounded: int
    tolerance: float
    points: Floats
    gradients: Floats
    step: Floats
    tally: Floats


@kernel
def begin(size: int, first_bounded: int, tolerance: float) -> Climb:
    tally = np.zeros(6)
    tally[_BEST], tally[_GAIN], tally[_TRUST] = -np.inf, np.inf, 1.0
    points, gradients = np.zeros((_MEMORY + 1, size)), np.zeros((_MEMORY + 1, size))
    return Climb(first_bounded, tolerance, points, gradients, np.zeros(size), tally)


@kernel
def summit(climb: Climb) -> float:
    """The maximum, or NaN if the climb ended short of it."""
    return float(climb.tally[_BEST] + climb.tally[_GAIN]) if climb.tally[_GAIN] < 1e-3 else np.nan


@kernel
def advance(climb: Climb, x: Floats, value: float, gradient: Floats, information: Floats) -> bool:
    """Move `x` to the next point to evaluate and return True, or to the best and return False."""
    tally, step = climb.tally, climb.step
    tally[_EVALUATED] += 1
    latest = int(tally[_ACCEPTED]) % (_MEMORY + 1)
    if value >= tally[_BEST] - 1e-8 - 1e-14 * abs(value) and value > -np.inf:
        assign(climb.points[latest], x)
        assign(climb.gradients[latest], gradient)
        tally[_ACCEPTED] += 1
        _choose_step(climb, x, gradient, _corrected(climb, information))
        tally[_BEST], tally[_GAIN] = value, dot(step, gradient) / 2
        tally[_LENGTH] = tally[_TRUST] = min(1.0, 4 * tally[_TRUST])
        for i in range(len(x)):
            reach = 2.0 if i >= climb.first_bounded else 2 + abs(x[i])
            reach = min(reach, x[i]) if i >= climb.first_bounded and step[i] < 0 else reach
            if tally[_LENGTH] * abs(step[i]) > reach:
                tally[_LENGTH] = reach / abs(step[i])
        going = tally[_GAIN] > climb.tolerance
    else:
        assign(x, climb.points[latest - 1])
        going = tally[_LENGTH] * tally[_GAIN] > 0.1 * climb.tolerance
        tally[_LENGTH] = tally[_TRUST] = 0.3 * going * tally[_LENGTH]
    add_multiple(x, tally[_LENGTH], step)
    for i in range(climb.first_bounded, len(x)):
        x[i] = x[i] if x[i] > 1e-9 else 0.0
    return bool(going and tally[_EVALUATED] < _MAX_EVALUATIONS and tally[_ACCEPTED] > 0)


@kernel
def _corrected(climb: Climb, information: Floats) -> Floats:
    """The lower triangle made whole, with a BFGS update for each remembered step."""
    size, accepted = len(climb.step), int(climb.tally[_ACCEPTED])
    matrix = np.empty((size, size))
    for i in range(size):
        for j in range(i + 1):
            matrix[i, j] = matrix[j, i] = information[i, j]
        matrix[i, i] += 1e-6 if i >= climb.first_bounded else 1e-11
    moved, found, expected = np.empty(size), np.empty(size), np.empty(size)
    for number in range(max(accepted - _MEMORY, 1), accepted):
        after = number % (_MEMORY + 1)
        for i in range(size):
            moved[i] = climb.points[after, i] - climb.points[after - 1, i]
            found[i] = climb.gradients[after - 1, i] - climb.gradients[after, i]
        for i in range(size):
            expected[i] = dot(matrix[i], moved)
        bend, expected_bend = dot(found, moved), dot(expected, moved)
        if not 0 < expected_bend < _NEAR:
            continue
        if bend < 0.2 * expected_bend:  # Powell's damping keeps the matrix positive definite.
            share = 0.8 * expected_bend / (expected_bend - bend)
            for i in range(size):
                found[i] = share * found[i] + (1 - share) * expected[i]
            bend = 0.2 * expected_bend
        for i in range(size):
            add_multiple(matrix[i], found[i] / bend, found)
            add_multiple(matrix[i], -expected[i] / expected_bend, expected)
    return matrix


@kernel
def _choose_step(climb: Climb, x: Floats, gradient: Floats, matrix: Floats) -> None:
    """Newton's step, holding each coordinate that is at zero and would go below."""
    step, factor = climb.step, np.empty(matrix.shape)
    held = np.zeros(len(x), np.bool_)
    for i in range(climb.first_bounded, len(x)):
        held[i] = x[i] == 0 and gradient[i] <= 0
    settled = False
    while not settled:
        for i in range(len(x)):
            step[i] = 0.0 if held[i] else gradient[i]
            for j in range(i + 1):
                factor[i, j] = 1.0 * (i == j) if held[i] or held[j] else matrix[i, j]
        cholesky(factor)
        solve(factor, step)
        settled = True
        for i in range(climb.first_bounded, len(x)):
            if x[i] == 0 and step[i] < 0:
                held[i], settled = True, False
