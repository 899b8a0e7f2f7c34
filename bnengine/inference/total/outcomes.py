"""What is averaged of an outcome: its mean, its levels' shares, or its risk by certain times."""

from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.dataset import Dataset
from bnengine.families import measures
from bnengine.families.continuous import Lognormal
from bnengine.families.survival import RiskSets, follow_up
from bnengine.inference.direct.units import Scale
from bnengine.models.estimation.fitted_node import FittedNode

_FEWEST_AT_RISK = 0.02


class Contrast(NamedTuple):
    """A row of a total effect's table: a measure that compares one of the averaged quantities."""

    level: str
    measure: measures.Measure
    quantity: int


class Outcome:
    """Attributes:
    weights: of the rows in the average. Rates are averaged over person-time.
    proportional: for each quantity, whether a model's error in it is best taken as a factor.
    shift: to be taken off the mean, since it was added before a log recode.
    """

    def __init__(self, data: Dataset, fit: FittedNode) -> None:
        self.family, self.ancillary, y = fit.family, fit.model.others, fit.response(data)
        self.weights, self.shift = data.row_weights, 0.0
        self.contrasts = [
            Contrast((y.levels or [""])[quantity], measure, quantity)
            for quantity in self.family.reported_levels(y.levels)
            for measure in self.family.marginal_measures(y)
        ]
        if y.levels:
            self._observed = np.equal.outer(y.codes, np.arange(len(y.levels))).astype(float)
        elif y.offset is None:
            self._observed = y.values[:, None]
        else:
            self._observed = (y.values / np.exp(y.offset))[:, None]
            self.weights = self.weights * np.exp(y.offset)
        self.proportional = np.full(self._observed.shape[1], not self.family.least_squares)

    def predicted(self, eta: Floats) -> Floats:
        """Shaped (rows, quantities)."""
        return self.family.mean(eta, self.ancillary)

    def residuals(self, eta: Floats) -> Floats:
        return np.asarray(self._observed - self.predicted(eta))

    def among(self, weights: Floats, eta: Floats) -> None:
        """Told the weights under which the residuals will next be averaged."""

    def tidied(self, means: Floats) -> Floats:
        return np.asarray(means / means.sum()) if self.family.categorical else means


class Logged(Outcome):
    """A measurement modelled by its logarithm. The values are averaged, and so are their logs."""

    def __init__(self, data: Dataset, fit: FittedNode) -> None:
        super().__init__(data, fit)
        logs = data.columns[fit.node].design()[:, 0]
        recoded = not isinstance(self.family, Lognormal)
        self.shift = Scale.of(data, fit.node).shift if recoded else 0.0
        self._observed, self.proportional = (
            np.array([np.exp(logs), logs]).T,
            np.array([True, False]),
        )
        self.contrasts = [
            Contrast("", measures.MEAN_DIFFERENCE, 0),
            Contrast("", measures.MEAN_RATIO, 0),
        ]
        if not self.shift:
            self.contrasts.append(Contrast("", measures.GEOMETRIC_MEAN_RATIO, 1))

    def predicted(self, eta: Floats) -> Floats:
        return np.hstack([Lognormal().mean(eta, self.ancillary), eta])


class Risks(Outcome):
    """The risk of the event by each of `times`, of which the last is the one that is reported.

    Each group has its own baseline hazard, so the groups' hazards need not be proportional. A row's
    residual is its martingale, weighted by the inverse chance of still being followed.
    """

    def __init__(self, data: Dataset, fit: FittedNode, eta: Floats, times: Floats) -> None:
        super().__init__(data, fit)
        self._y, self._times = fit.response(data), times
        self._sets = RiskSets.of(self._y)
        within = np.searchsorted(times, follow_up(self._y)[1])[:, None] == np.arange(len(times))
        self._events = within * self._y.values[:, None]
        self.among(self.weights / self.weights.sum(), eta)
        self.proportional = np.ones(len(times), bool)
        self.contrasts = [one._replace(quantity=len(times) - 1) for one in self.contrasts]

    def predicted(self, eta: Floats) -> Floats:
        return np.asarray(-np.expm1(-np.exp(eta) * self._hazard))

    def among(self, weights: Floats, eta: Floats) -> None:
        sets = self._sets
        hazard = np.append(0.0, sets.hazards(self._y, np.exp(eta[:, 0]), weights).cumsum())
        self._hazard = hazard[np.searchsorted(sets.times, self._times, side="right")]
        edges = np.append(0.0, self._hazard)
        self._middle, widths = (edges[:-1] + edges[1:]) / 2, np.diff(edges)
        self._exposure = np.diff(np.minimum(hazard[sets.last][:, None], edges), axis=1)
        expected = weights @ np.exp(-np.exp(eta) * self._middle) * widths
        found = np.divide(
            weights @ self._exposure, expected, out=np.ones(len(widths)), where=expected > 0
        )
        self._followed = np.maximum(found, _FEWEST_AT_RISK)

    def residuals(self, eta: Floats) -> Floats:
        risk = np.exp(eta)
        steps = (self._events - risk * self._exposure) / self._followed
        found, so_far, before = np.empty_like(steps), np.zeros(len(eta)), 0.0
        for k, (end, middle) in enumerate(zip(self._hazard, self._middle, strict=True)):
            so_far = so_far * np.exp(-risk[:, 0] * (end - before))
            found[:, k] = so_far = so_far + steps[:, k] * np.exp(-risk[:, 0] * (end - middle))
            before = end
        return np.asarray(found)

    def tidied(self, means: Floats) -> Floats:
        return np.asarray(np.maximum.accumulate(means.clip(0, 1)))


def outcome_of(data: Dataset, fit: FittedNode, eta: Floats, times: Floats | None) -> Outcome:
    if times is not None:
        return Risks(data, fit, eta, times)
    recoded = Scale.of(data, fit.node).logged and fit.family.least_squares
    return Logged(data, fit) if recoded or isinstance(fit.family, Lognormal) else Outcome(data, fit)
