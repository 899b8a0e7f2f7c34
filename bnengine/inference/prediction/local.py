"""One variable's distribution given its parents, with the uncertainty of its parameters.

`share/templates/what_if/model.js` says the same in JavaScript.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.data.column import Column
from bnengine.families import family_named
from bnengine.families.base import Family, Response
from bnengine.families.continuous import Lognormal, TwoPart
from bnengine.families.counts import NegativeBinomial, Poisson
from bnengine.families.survival import Baseline
from bnengine.models.estimation.node_model import NodeModel
from bnengine.models.tables.fitted import GroupedModel

MEAN, RELATIVE_ODDS = "mean", "relative odds"
_STEP = 1e-6
_LARGE_MEAN = 200.0


class State(NamedTuple):
    """What a family needs to know of some rows. `others` may have a column for each."""

    eta: Floats
    others: Floats


@dataclass(frozen=True, eq=False)
class Local:
    """Attributes:
    covariance: [configuration, parameter, parameter], with one configuration unless the model is
        grouped. The coefficients come first, and then any ancillaries that are not taken as known.
    offset: the log of the person-time that a count is for, where none is given.
    meaning: what its estimate is, where that is more than a mean or a probability.
    """

    model: NodeModel
    covariance: Floats
    offset: float = 0.0
    meaning: str = ""

    final: ClassVar[bool] = False
    """Whether it is never a parent, and so is neither drawn nor set."""

    @property
    def law(self) -> Family:
        model = self.model
        return model.law if isinstance(model, GroupedModel) else family_named(model.family)

    @property
    def labels(self) -> tuple[str, ...]:
        """Of the columns of `mean`."""
        return self.model.levels or (MEAN,)

    @property
    def bounds(self) -> tuple[float, float]:
        """Of its mean."""
        return (0.0, 1.0) if self.model.levels else (self.law.lowest, np.inf)

    @property
    def n_intercepts(self) -> int:
        """How many normal numbers its random intercepts take."""
        return len(self.model.coefficients) if np.any(self.model.group_sd) else 0

    def state(self, columns: Mapping[str, Column], shift: Floats) -> State:
        model = self.model
        eta = model.predictors(columns, shift)
        if isinstance(model, GroupedModel):
            return State(eta, model.others_at(columns, len(shift)))
        return State(eta, model.others)

    def mean(self, state: State) -> Floats:
        by_row = state.others[:, :, None] if state.others.ndim == 2 else state.others
        return self.law.mean(state.eta, by_row)

    def logpdf(self, values: Floats, state: State) -> Floats:
        return self.law.logpdf(Response(values, self.model.levels), *state)

    def quantile(self, shares: Floats, state: State) -> Floats:
        """A value for each row. Shares that are evenly spread give little noise."""
        law, (eta, others) = self.law, state
        if law.categorical:
            below = self.mean(state).T[:-1].cumsum(axis=0) < shares
            return np.asarray(below.sum(axis=0, dtype=float))
        if law.count:
            theta = float(others[0]) if isinstance(law, NegativeBinomial) else np.inf
            return _count_quantiles(shares, ndtri(shares), self.mean(state)[:, 0].copy(), theta)
        if isinstance(law, TwoPart):
            above = np.minimum((1 - shares) / np.maximum(expit(eta[:, 0]), 1e-300), 1.0)
            return np.asarray(np.exp(eta[:, 1] - others[0] * ndtri(above)))
        return self.at_score(ndtri(shares), state)

    def at_score(self, scores: Floats, state: State) -> Floats:
        """A linear model's values, so many standard deviations from their predictors."""
        assert self.law.least_squares, self.law.name
        values = state.eta[:, 0] + state.others[0] * scores
        return np.asarray(np.exp(values) if isinstance(self.law, Lognormal) else values)

    def design(self, columns: Mapping[str, Column], size: int) -> tuple[Floats, Ints | None]:
        """The columns of its regression, one to a line, and each row's configuration."""
        model = self.model
        values = {name: columns[name].values for name in model.parents}
        values |= {name: values[name].clip(*limits) for name, limits in model.ranges.items()}
        lines = np.vstack([np.ones(size), *(term.columns(values).T for term in model.terms)])
        if isinstance(model, GroupedModel):
            return lines, model.configurations(columns, size)
        return lines, None

    def slopes(self, function: Callable[[State], Floats], state: State) -> Iterator[Floats]:
        """The derivatives by each linear predictor, and then by each uncertain ancillary."""
        (eta, others), start = state, function(state)
        step = _STEP * (float(others.min()) if self.law.least_squares else 1.0)
        for unit in np.eye(eta.shape[1]):
            yield (function(State(eta + step * unit, others)) - start) / step
        coefficients = eta.shape[1] * self.model.coefficients.shape[-1]
        for position in range(self.covariance.shape[1] - coefficients):
            moved = others.copy()
            moved[position] += step
            yield (function(State(eta, moved)) - start) / step


@dataclass(frozen=True, eq=False)
class Risk(Local):
    """Whether an event happens by some time. Its predictor is the log cumulative hazard until then.

    `baseline` is the cumulative hazard at all times, as a multiple of that. It is never shared.
    """

    baseline: Baseline | None = None

    final = True

    @property
    def labels(self) -> tuple[str, ...]:
        return (MEAN,)

    def mean(self, state: State) -> Floats:
        return np.asarray(-np.expm1(-np.exp(state.eta.clip(max=50))))

    def logpdf(self, values: Floats, state: State) -> Floats:
        risk = np.maximum(self.mean(state)[:, 0], 1e-300)
        return np.where(values > 0, np.log(risk), -np.exp(state.eta[:, 0].clip(max=50)))

    def as_count(self) -> Local:
        """The likelihood of a whole follow-up is Poisson's, with its baseline hazard as offset."""
        return Local(replace(self.model, family=Poisson.name, levels=()), self.covariance)


class Odds(Local):
    """The case of a case-control study. Its predictor is the log odds, less those of the average
    control. Cases are then distributed as controls are, weighted by these relative odds."""

    final = True

    @property
    def labels(self) -> tuple[str, ...]:
        return (RELATIVE_ODDS,)

    @property
    def bounds(self) -> tuple[float, float]:
        return 0.0, np.inf

    def mean(self, state: State) -> Floats:
        return np.asarray(np.exp(state.eta.clip(max=50)))

    def logpdf(self, values: Floats, state: State) -> Floats:
        return np.asarray(values * state.eta[:, 0])


@kernel
def _count_quantiles(shares: Floats, scores: Floats, means: Floats, theta: float) -> Floats:
    """By summing the probabilities. A large count is a smaller one of the same relative spread,
    scaled up or, if there is none that narrow, normal."""
    counts = np.empty(len(shares))
    for row, share in enumerate(shares):
        mean = min(means[row], _LARGE_MEAN)
        spread = 1 / theta + (1 / means[row] - 1 / mean if mean == _LARGE_MEAN else 0.0)
        if spread < 0:
            deviation = means[row] * np.sqrt(1 / theta + 1 / means[row])
            counts[row] = np.rint(means[row] + deviation * scores[row])
            continue
        chance = np.exp(-np.log1p(mean * spread) / spread if spread > 0 else -mean)
        count, below = 0.0, chance
        while below < share and chance > 0:
            chance *= mean * (1 + count * spread) / ((count + 1) * (1 + mean * spread))
            count += 1
            below += chance
        counts[row] = np.rint(count * max(means[row] / _LARGE_MEAN, 1.0))
    return counts
