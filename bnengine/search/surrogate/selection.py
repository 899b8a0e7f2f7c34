"""One node's parents among some candidates, by growing and shrinking the set that it has."""

import math
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.compiled import inner
from bnengine.models.linalg import add_multiple, assign
from bnengine.search.surrogate.correlations import Surrogate

MOST_PARENTS = 40
_MOST_COLUMNS = 160
_COLLINEAR = 1e-8
GAIN = 1e-4
"""Less than this is rounding."""


class Workspace(NamedTuple):
    """The regression that was last scored.

    Attributes:
        columns: those that it kept, of which there are `size[0]`.
        places: for each of them, its parent's place in the set.
        factor: their Cholesky factor.
        response: [response, column], the responses solved against that factor.
        unexplained: by response, as it stands and as it stood before the last curve was tried.
        solved: [column, any column], every column solved against it.
        residual: spare lines as long as those.
    """

    columns: Ints
    places: Ints
    size: Ints
    factor: Floats
    response: Floats
    unexplained: Floats
    solved: Floats
    residual: Floats


def workspace(surrogate: Surrogate) -> Workspace:
    width, responses = len(surrogate.correlations), (surrogate.curve - surrogate.first[:-1]).max()
    most = min(_MOST_COLUMNS, width) + 1
    return Workspace(
        np.zeros(most, np.int64),
        np.zeros(most, np.int64),
        np.zeros(1, np.int64),
        np.zeros((most, most)),
        np.zeros((responses, most)),
        np.zeros((2, responses)),
        np.zeros((most, width)),
        np.zeros((3, width)),
    )


def further_gains(surrogate: Surrogate, arcs: Bools) -> Floats:
    """[child, parent]: about what each would add to this network, cycles aside."""
    gains = np.zeros(arcs.shape)
    starts = np.append(0, arcs.sum(axis=1).cumsum())
    _scan_all(surrogate, workspace(surrogate), starts, np.nonzero(arcs)[1].copy(), gains)
    return gains


@inner
def _scan_all(
    surrogate: Surrogate, work: Workspace, starts: Ints, parents: Ints, gains: Floats
) -> None:
    for child in range(len(gains)):
        own = parents[starts[child] : starts[child + 1]]
        score(surrogate, work, child, own, -1)
        scan(surrogate, work, child, own, gains[child])


@inner
def score(surrogate: Surrogate, work: Workspace, child: int, parents: Ints, skipped: int) -> float:
    """Of these parents but the one in place `skipped`, each curved if that pays."""
    first, curve, price = surrogate.first, surrogate.curve, surrogate.price[child]
    responses = curve[child] - first[child]
    work.size[0] = 0
    for r in range(responses):
        work.unexplained[0, r] = 1.0
    count, penalty = 0, 0.0
    for place, parent in enumerate(parents):
        if place != skipped:
            if work.size[0] + first[parent + 1] - first[parent] >= len(work.columns):
                return -np.inf
            _append(surrogate, work, child, place, first[parent], curve[parent])
            count, penalty = count + 1, penalty + surrogate.surcharge[child, parent]
    value = _loglik(surrogate, work, responses) - price * work.size[0]
    for place, parent in enumerate(parents):
        size, width = work.size[0], first[parent + 1] - curve[parent]
        if place != skipped and 0 < width < len(work.columns) - size:
            assign(work.unexplained[1], work.unexplained[0])
            _append(surrogate, work, child, place, curve[parent], first[parent + 1])
            curved = _loglik(surrogate, work, responses) - price * work.size[0]
            if curved > value:
                value = curved
            else:
                work.size[0] = size
                assign(work.unexplained[0], work.unexplained[1])
    if work.size[0] + 3 >= surrogate.rows:
        return -np.inf
    return float(value - penalty + surrogate.size_prior[count])


@inner
def _append(
    surrogate: Surrogate, work: Workspace, child: int, place: int, start: int, stop: int
) -> None:
    """Add columns to the regression, a row of the Cholesky factor at a time."""
    factor, own = work.factor, surrogate.first[child]
    for column in range(start, stop):
        size, correlations = work.size[0], surrogate.correlations[column]
        left = correlations[column]
        for j in range(size):
            entry = correlations[work.columns[j]]
            for m in range(j):
                entry -= factor[size, m] * factor[j, m]
            factor[size, j] = entry = entry * factor[j, j]  # The diagonal holds reciprocals.
            left -= entry * entry
        if left > _COLLINEAR:
            factor[size, size] = 1 / math.sqrt(left)
            for r in range(surrogate.curve[child] - own):
                entry = correlations[own + r]
                for m in range(size):
                    entry -= factor[size, m] * work.response[r, m]
                work.response[r, size] = entry = entry * factor[size, size]
                work.unexplained[0, r] -= entry * entry
            work.columns[size], work.places[size], work.size[0] = column, place, size + 1


@inner
def _loglik(surrogate: Surrogate, work: Workspace, responses: int) -> float:
    product = 1.0
    for r in range(responses):
        product *= max(work.unexplained[0, r], _COLLINEAR)
    return -surrogate.rows / 2 * math.log(max(product, 1e-300))


@inner
def scan(surrogate: Surrogate, work: Workspace, child: int, parents: Ints, gains: Floats) -> None:
    """About what each other node would add to the set that was last scored, all in one pass."""
    correlations, first, curve = surrogate.correlations, surrogate.first, surrogate.curve
    variance, covariance, share = work.residual[0], work.residual[1], work.residual[2]
    for column in range(len(share)):
        variance[column], share[column] = 1.0, 0.0
    for j in range(work.size[0]):
        solved, reciprocal = work.solved[j], work.factor[j, j]
        _less(correlations[work.columns[j]], work.factor[j], work.solved, j, solved)
        for column in range(len(solved)):
            solved[column] *= reciprocal
            variance[column] -= solved[column] * solved[column]
    for r in range(curve[child] - first[child]):
        _less(
            correlations[first[child] + r], work.response[r], work.solved, work.size[0], covariance
        )
        unexplained = max(work.unexplained[0, r], _COLLINEAR)
        for column in range(len(share)):
            square = covariance[column] * covariance[column]
            share[column] += square / (unexplained * max(variance[column], 1e-6))
    price, half = surrogate.price[child], surrogate.rows / 2
    for column in range(len(share)):  # Two terms of the series of -log(1 - share), and a margin.
        share[column] = half * share[column] * (1 + share[column]) - price
    prior = surrogate.size_prior[len(parents) + 1] - surrogate.size_prior[len(parents)]
    if len(share) == len(gains):
        assign(gains, share)
    else:
        for node in range(len(gains)):
            line = bend = 0.0
            for column in range(first[node], curve[node]):
                line += share[column]
            for column in range(curve[node], first[node + 1]):
                bend += share[column]
            gains[node] = line + max(bend, 0.0)
    surcharge, allowed = surrogate.surcharge[child], surrogate.allowed[child]
    for node in range(len(gains)):
        gains[node] = gains[node] + prior - surcharge[node] if allowed[node] else -np.inf
    for parent in parents:
        gains[parent] = -np.inf


@inner
def _less(source: Floats, factors: Floats, lines: Floats, count: int, target: Floats) -> None:
    """`source` less multiples of the first `count` lines, taken four at a time to load less."""
    assign(target, source)
    for m in range(0, count - 3, 4):
        f0, f1, f2, f3 = factors[m], factors[m + 1], factors[m + 2], factors[m + 3]
        x0, x1, x2, x3 = lines[m], lines[m + 1], lines[m + 2], lines[m + 3]
        for i in range(len(target)):
            target[i] -= f0 * x0[i] + f1 * x1[i] + f2 * x2[i] + f3 * x3[i]
    for m in range(count - count % 4, count):
        add_multiple(target, -factors[m], lines[m])


@inner
def select(
    surrogate: Surrogate,
    work: Workspace,
    child: int,
    parents: Ints,
    count: int,
    available: Bools,
    gains: Floats,
) -> tuple[int, float]:
    """Change the first `count` of `parents` to `available` ones that no one change improves.

    Returns their new count and score, and leaves their `gains`.
    """
    for place in range(count - 1, -1, -1):
        if not available[parents[place]]:
            parents[place], count = parents[count - 1], count - 1
    value, room = (
        score(surrogate, work, child, parents[:count], -1),
        min(surrogate.limits[child], len(parents)),
    )
    while True:
        place, value = _best_removal(surrogate, work, child, parents[:count], value)
        if place >= 0:
            count -= 1
            for later in range(place, count):
                parents[later] = parents[later + 1]
            continue
        scan(surrogate, work, child, parents[:count], gains)
        while True:
            best, most = -1, GAIN
            for node in range(len(gains) if count < room else 0):
                if gains[node] > most and available[node]:
                    best, most = node, gains[node] + GAIN
            if best < 0:
                return count, value
            parents[count] = best
            larger = score(surrogate, work, child, parents[: count + 1], -1)
            if larger > value + GAIN:
                count, value = count + 1, larger
                break
            gains[best] = min(larger - value, 0.0) if larger > -np.inf else larger


@inner
def _best_removal(
    surrogate: Surrogate, work: Workspace, child: int, parents: Ints, value: float
) -> tuple[int, float]:
    """The place of a parent whose removal raises `value`, or -1, and the score without it.

    Only those are tried whose Wald statistics are small enough, the least first. The set is the
    one that was last scored, before and after.
    """
    size, factor = work.size[0], work.factor
    inverse, worth = work.residual[0], work.residual[1]
    prior = surrogate.size_prior[len(parents)] - surrogate.size_prior[max(len(parents) - 1, 0)]
    for place, parent in enumerate(parents):
        worth[place] = (
            np.inf
            if surrogate.required[child, parent]
            else prior - surrogate.surcharge[child, parent]
        )
    for j in range(size):
        variance = 0.0
        for m in range(j, size):  # Column j of the factor's inverse.
            entry = 1.0 if m == j else 0.0
            for i in range(j, m):
                entry -= factor[m, i] * inverse[i]
            inverse[m] = entry * factor[m, m]
            variance += inverse[m] ** 2
        share = 0.0
        for r in range(surrogate.curve[child] - surrogate.first[child]):
            slope = 0.0
            for m in range(j, size):
                slope += inverse[m] * work.response[r, m]
            share += slope**2 / (variance * max(work.unexplained[0, r], _COLLINEAR))
        worth[work.places[j]] += surrogate.rows / 2 * share / (1 + share) - surrogate.price[child]
    tried = False
    while True:
        least = -1
        for place in range(len(parents)):
            if worth[place] < (worth[least] - GAIN if least >= 0 else 0.0):
                least = place
        if least < 0:
            return -1, score(surrogate, work, child, parents, -1) if tried else value
        smaller = score(surrogate, work, child, parents, least)
        if smaller > value + GAIN:
            return least, smaller
        worth[least], tried = np.inf, True
