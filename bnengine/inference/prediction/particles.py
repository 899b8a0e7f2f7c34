"""The distribution of the unknown variables given the known ones, as weighted particles.

1. Categorical variables are enumerated, which is exact. If their configurations grow too many, the
   likely ones stay and the others are sampled (Fearnhead and Clifford 2003).
2. From the first other variable on, all are drawn, at evenly spread and mirrored quantiles.
3. Gaussian causes of Gaussian evidence are drawn as a linear fit says the evidence would have them,
   and weighted back. That is exact for the means of a linear network.

`share/templates/what_if/particles.js` does the same for one row.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from bnengine.arrays import Floats, Ints
from bnengine.data.column import Column
from bnengine.families.base import Response
from bnengine.inference.prediction.local import Local, State


class Evidence(NamedTuple):
    """What is known of some rows, which all have the same variables.

    Attributes:
        seen: the variables among `values` whose own models count. The others are merely set.
        offsets: the log of person-time, where it is not the usual.
    """

    size: int
    values: Mapping[str, Floats]
    seen: Collection[str]
    offsets: Mapping[str, Floats]


@dataclass
class Particles:
    """They come row by row. The weights of a row's sum to the likelihood of its evidence.

    Attributes:
        certain: the chance that each had of being here, which is 1 if nothing was sampled.
        shifts: for the predictors of a variable, its offset and random intercepts.
    """

    locals: Mapping[str, Local]
    row: Ints
    log_weight: Floats
    certain: Floats
    columns: dict[str, Column] = field(default_factory=dict)
    shifts: dict[str, Floats] = field(default_factory=dict)

    def take(self, which: Ints) -> "Particles":
        return Particles(
            self.locals,
            self.row[which],
            self.log_weight[which],
            self.certain[which],
            {name: column.take(which) for name, column in self.columns.items()},
            {name: shift[which] for name, shift in self.shifts.items()},
        )

    def put(self, name: str, values: Floats) -> None:
        model = self.locals[name].model
        self.columns[name] = Column(model.family, values, model.levels)

    def shift(self, name: str) -> Floats:
        if name in self.shifts:
            return self.shifts[name]
        return np.full((len(self.row), 1), self.locals[name].offset)

    def state(self, name: str) -> State:
        return self.locals[name].state(self.columns, self.shift(name))

    def weights(self) -> tuple[Floats, Floats]:
        """Each particle's share of its row, and each row's log-likelihood."""
        starts = np.flatnonzero(np.diff(self.row, prepend=-1))
        logs = np.nan_to_num(self.log_weight, nan=-1e300, neginf=-1e300)
        highest = np.maximum.reduceat(logs, starts)
        weights = np.exp(logs - highest[self.row])
        totals = np.add.reduceat(weights, starts)
        return weights / totals[self.row], highest + np.log(totals)

    def effective(self, weights: Floats) -> Floats:
        """By row, how many independent draws would be as precise."""
        return 1 / np.maximum(np.bincount(self.row, weights**2 * (1 - self.certain)), 1e-300)


def in_order(
    locals: Mapping[str, Local], wanted: Iterable[str], given: Collection[str] = ()
) -> list[str]:
    """These variables, each just after those of its ancestors that no `given` one cuts off."""
    found: dict[str, None] = {}
    waiting = [(name, False) for name in wanted][::-1]
    while waiting:
        name, ready = waiting.pop()
        if ready:
            found[name] = None
        elif name not in found:
            parents = [one for one in locals[name].model.parents if one not in given]
            parents.sort(key=lambda one: (bool(locals[one].model.levels), one))
            waiting += [(name, True), *((one, False) for one in parents)]
    return list(found)


@np.errstate(over="ignore", invalid="ignore")
def weigh(
    locals: Mapping[str, Local],
    order: list[str],
    evidence: Evidence,
    size: int,
    undrawn: Collection[str] = (),
) -> Particles:
    """Go through the variables in this order, with at most `size` particles for each row.

    `size` is a power of 2. The `undrawn` variables are no parents, and get no values.
    """
    rows = evidence.size
    particles = Particles(locals, np.arange(rows), np.zeros(rows), np.ones(rows))
    for name, values in evidence.values.items():
        particles.put(name, values)
    particles.shifts.update({name: one[:, None] for name, one in evidence.offsets.items()})
    steps = [name for name in order if name not in undrawn or locals[name].n_intercepts]
    rng = np.random.default_rng(0)
    for position, name in enumerate(steps):
        local = locals[name]
        if local.n_intercepts or not (name in evidence.seen or local.model.levels):
            return _sampled(_evened(particles, size), steps[position:], evidence, size, undrawn)
        if name in evidence.seen:
            values = particles.columns[name].values
            particles.log_weight += local.logpdf(values, particles.state(name))
        else:
            particles = _branched(particles, name, size, rng)
    return particles


def _branched(particles: Particles, name: str, size: int, rng: np.random.Generator) -> Particles:
    chances = particles.locals[name].mean(particles.state(name))
    levels, logs = chances.shape[1], np.log(np.maximum(chances, 1e-300)).ravel()
    kept, kept_share = np.arange(chances.size), np.ones(chances.size)
    if np.bincount(particles.row).max() * levels > size:
        weights, row = (
            (particles.weights()[0][:, None] * chances).ravel(),
            particles.row.repeat(levels),
        )
        sure = np.zeros(len(weights), bool)
        for _ in range(3):  # The places that the sure ones leave go to the others.
            room = np.maximum(size - np.bincount(row, sure), 1)
            scale = room / np.maximum(np.bincount(row, weights * ~sure), 1e-300)
            kept_share = np.minimum(weights * scale[row] + sure, 1.0)
            sure = kept_share == 1
        ends = (kept_share * ~sure).cumsum()
        points = np.arange(int(ends[-1]) + 1) + rng.random(int(ends[-1]) + 1)
        drawn = np.searchsorted(ends, points[points < ends[-1]], side="right")
        kept = np.sort(np.concatenate([np.flatnonzero(sure), drawn]))
    branched = particles.take(kept // levels)
    branched.put(name, (kept % levels).astype(float))
    branched.log_weight += logs[kept] - np.log(kept_share[kept])
    branched.certain *= kept_share[kept]
    return branched


def _evened(particles: Particles, size: int) -> Particles:
    """`size` particles of equal weight for each row."""
    weights, log_likelihood = particles.weights()
    points = (np.arange(len(log_likelihood) * size) + 0.5) / size
    evened = particles.take(np.searchsorted(weights.cumsum(), points))
    evened.log_weight = (log_likelihood - np.log(size)).repeat(size)
    evened.certain = np.zeros(len(points))
    return evened


def _sampled(
    start: Particles, steps: list[str], evidence: Evidence, size: int, undrawn: Collection[str]
) -> Particles:
    locals, rows = start.locals, evidence.size
    drawn = [name for name in steps if name not in evidence.seen and name not in undrawn]
    lines = iter(_points(len(drawn) + sum(locals[name].n_intercepts for name in steps), size))
    shares = {name: next(lines) for name in drawn}
    for name in steps:
        if count := locals[name].n_intercepts:
            normal = ndtri(np.array([next(lines) for _ in range(count)]).T)
            intercepts = np.tile(normal * locals[name].model.group_sd, (rows, 1))
            start.shifts[name] = start.shift(name) + intercepts

    def fill(names: list[str], steered: Mapping[str, Floats]) -> Floats:
        """Draw the unknown variables among these, and return the evidence's log-likelihood."""
        total = np.zeros(rows * size)
        for name in names:
            local = locals[name]
            if name in evidence.seen:
                total += local.logpdf(start.columns[name].values, start.state(name))
            elif name in steered:
                start.put(name, local.at_score(steered[name], start.state(name)))
            elif name in shares:
                start.put(name, local.quantile(np.tile(shares[name], rows), start.state(name)))
        return total

    linear = [name for name in steps if locals[name].law.least_squares]
    measured = [name for name in linear if name in evidence.seen]
    causes = in_order(locals, measured, start.columns)
    steered: dict[str, Floats] = {}
    if free := [name for name in linear if name in causes and name not in measured]:
        fill([name for name in causes if name not in measured], {})
        residuals = [
            locals[name].law.pearson(Response(start.columns[name].values), *start.state(name))
            for name in measured
        ]
        normal = ndtri(np.array([shares[name] for name in free]))
        scores, log_ratio = _steer(normal, np.reshape(residuals, (len(measured), rows, size)))
        steered = dict(zip(free, scores.reshape(len(free), -1), strict=True))
        start.log_weight += log_ratio.ravel()
    start.log_weight += fill(steps, steered)
    return start


def _steer(normal: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    """Normal scores as the evidence would have them, if its residuals were linear in them.

    Args:
        normal: [variable, particle], with means of 0.
        residuals: [evidence, row, particle] at those scores.

    Returns:
        The new scores as [variable, row, particle], and the logs of their importance ratios.
    """
    residuals = np.nan_to_num(residuals).clip(-1e6, 1e6).transpose(1, 0, 2)
    centre = residuals.mean(axis=2, keepdims=True)
    slopes = residuals @ np.linalg.pinv(normal)
    unexplained = residuals - centre - slopes @ normal
    noise = np.eye(centre.shape[1]) + unexplained @ unexplained.mT / normal.shape[1]
    gain = np.linalg.solve(noise, slopes).mT
    values, vectors = np.linalg.eigh(np.eye(len(normal)) + gain @ slopes)
    root = vectors / np.sqrt(np.maximum(values, 1.0))[:, None, :] @ vectors.mT
    scores = root @ (normal - root @ gain @ centre)
    stretch = np.log(np.maximum(values, 1.0)).sum(axis=1, keepdims=True)
    log_ratio = ((normal**2).sum(axis=0) - (scores**2).sum(axis=1) - stretch) / 2
    return scores.transpose(1, 0, 2), log_ratio


@lru_cache(maxsize=8)
def _points(dimensions: int, size: int) -> Floats:
    """Sobol points, a dimension to a line. Each is followed by its mirror image."""
    from scipy.stats import qmc  # Slow to import.

    half = qmc.Sobol(dimensions, rng=0).random(size // 2).T.clip(1e-9, 1 - 1e-9)
    return np.stack([half, 1 - half], axis=2).reshape(dimensions, size)
