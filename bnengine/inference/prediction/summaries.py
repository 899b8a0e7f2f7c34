"""Means and probabilities from the particles of one row, with their intervals.

The intervals are by the delta method. A mean's derivative by a parameter is its covariance with
that parameter's score, so one set of particles serves for all, and no parameters are drawn.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from bnengine.arrays import Floats, Ints
from bnengine.inference.prediction.local import State
from bnengine.inference.prediction.particles import Particles

SHARES = 0.025, 0.25, 0.5, 0.75, 0.975
"""At which the distribution of a number is reported."""


class Summary(NamedTuple):
    """`limits` has the estimate, lower and upper for each label. Only numbers have `quantiles`."""

    limits: Floats
    quantiles: Floats | None


def outcomes(particles: Particles, name: str, drawn: bool) -> Floats:
    """[particle, label]. Unless it has to be as `drawn`, the mean given the parents is smoother."""
    local = particles.locals[name]
    if not drawn:
        return local.mean(particles.state(name))
    values = particles.columns[name].values[:, None]
    return (values == np.arange(len(local.labels))).astype(float) if local.model.levels else values


def quantiles(values: Floats, weights: Floats, shares: Sequence[float]) -> Floats:
    order = np.argsort(values)
    return values[order[np.searchsorted(weights[order].cumsum(), shares)]]


@np.errstate(over="ignore", invalid="ignore")
def summarise(
    particles: Particles,
    order: Sequence[str],
    targets: Sequence[str],
    behind_evidence: Collection[str],
    reach: float,
) -> dict[str, Summary]:
    """`order` has the variables whose models were used, and an interval has `reach` errors."""
    locals, weights = particles.locals, particles.weights()[0]
    lines = np.vstack([outcomes(particles, name, name in behind_evidence).T for name in targets])
    ends = np.cumsum([len(locals[name].labels) for name in targets])
    places = {
        n: slice(end - len(locals[n].labels), end) for n, end in zip(targets, ends, strict=True)
    }
    means = lines @ weights
    lines -= means[:, None]
    lines *= weights

    # Evenly spread particles leave only the noise of the most extreme one, which tells in a long
    # tail. Uneven weights add that of so few independent draws.
    uneven = max(1 - float(particles.effective(weights)[0]) / len(weights), 0.0)
    squares = lines**2 * (1 - particles.certain)
    variances = squares.max(axis=1) + uneven * squares.sum(axis=1)
    for name in order:
        own = None if name in behind_evidence else places.get(name)
        gradient = _gradient(particles, name, lines.T, weights, own)
        variances += ((locals[name].covariance @ gradient) * gradient).sum(axis=(0, 1))

    found = {}
    for name, place in places.items():
        limits = _limits(means[place], reach**2 * variances[place].clip(0), locals[name].bounds)
        numeric = not locals[name].model.levels
        spread = quantiles(particles.columns[name].values, weights, SHARES) if numeric else None
        found[name] = Summary(limits, spread)
    return found


def _gradient(
    particles: Particles, name: str, deviations: Floats, weights: Floats, own: slice | None
) -> Floats:
    """[configuration, parameter, outcome]. The `own` outcomes are this variable's means."""
    local, state = particles.locals[name], particles.state(name)
    design, groups = local.design(particles.columns, len(weights))
    count, k = len(local.covariance), state.eta.shape[1]
    gradient = np.zeros((count, local.covariance.shape[1], deviations.shape[1]))

    def add(slot: int, factor: Floats, columns: Floats, outcomes: slice) -> None:
        lines = (design if slot < k else design[:1]) * factor
        start = min(slot, k) * len(design) + max(slot - k, 0)
        gradient[:, start : start + len(lines), outcomes] += _sums(lines, columns, groups, count)

    def logpdf(state: State) -> Floats:
        return local.logpdf(particles.columns[name].values, state)

    if name in particles.columns:
        for slot, score in enumerate(local.slopes(logpdf, state)):
            add(slot, np.nan_to_num(score, posinf=0, neginf=0), deviations, slice(None))
    if own:
        for slot, slope in enumerate(local.slopes(local.mean, state)):
            add(slot, weights, slope, own)
    return gradient


def _sums(lines: Floats, columns: Floats, groups: Ints | None, count: int) -> Floats:
    """The matrix product over the particles of each configuration."""
    if groups is None:
        return (lines @ columns)[None]
    size, width = len(groups), len(lines)
    places = (groups[:, None] * width + np.arange(width)).ravel()
    parts = lines.T.ravel(), places, np.arange(size + 1) * width
    products = csc_array(parts, shape=(count * width, size)) @ columns
    return np.asarray(products).reshape(count, width, -1)


def _limits(means: Floats, squares: Floats, bounds: tuple[float, float]) -> Floats:
    """`squares` are those of the half-widths. A probability gets Wilson's interval, for the number
    of people that would give its variance, and a positive mean one on the log scale."""
    if bounds[1] == 1:
        means = means.clip(0, 1)
        inverse = squares / np.maximum(means * (1 - means), 1e-15)
        centre = (means + inverse / 2) / (1 + inverse)
        half = np.sqrt(squares + inverse**2 / 4) / (1 + inverse)
        return np.array([means, (centre - half).clip(0, means), (centre + half).clip(means, 1)]).T
    if bounds[0] >= 0:
        factor = np.exp(np.sqrt(squares) / np.maximum(means, 1e-300))
        return np.array([means, means / factor, means * factor]).T
    return np.array([means, means - np.sqrt(squares), means + np.sqrt(squares)]).T
