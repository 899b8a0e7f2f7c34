"""Whether an event happened, and when."""

from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.families import measures
from bnengine.families.base import Family, Prepared, Response, Traits
from bnengine.families.kernels.names import COX
from bnengine.terms import Absent, Term

_GRID = np.linspace(0, 1, 65)
_HORIZON = 48


class RiskSets(NamedTuple):
    """A row is at risk at the event `times` from number `first` to just before number `last`."""

    times: Floats
    first: Ints
    last: Ints

    @classmethod
    def of(cls, y: Response) -> "RiskSets":
        entry, exit = follow_up(y)
        times = np.unique(exit[y.values > 0])
        return cls(times, *(np.searchsorted(times, one, side="right") for one in (entry, exit)))

    def at_risk(self, values: Floats) -> Floats:
        """At each event time, the sum of the rows' `values`."""
        size = len(self.times) + 1
        change = np.bincount(self.last, values, size) - np.bincount(self.first, values, size)
        return np.asarray(change[:0:-1].cumsum()[::-1])

    def at_exit(self, values: Floats) -> Floats:
        """The same for the rows that leave then. Only events should have a value."""
        return np.asarray(np.bincount(self.last, values, len(self.times) + 1)[1:], float)

    def while_at_risk(self, values: Floats) -> Floats:
        """For each row, the sum of the event times' `values`."""
        totals = np.append(0.0, values.cumsum())
        return np.asarray(totals[self.last] - totals[self.first])

    def hazards(self, y: Response, risk: Floats, weights: Floats) -> Floats:
        """Breslow's estimate of the baseline hazard at each event time."""
        events, at_risk = self.at_exit(weights * y.values), self.at_risk(weights * risk)
        at_risk = np.maximum(at_risk, self.at_exit(weights * y.values * risk))  # Despite rounding.
        return np.asarray(np.divide(events, at_risk, out=np.zeros(len(events)), where=events > 0))


class Baseline(NamedTuple):
    """The ancillary parameters: four curves, each linear between its points.

    Attributes:
        times, hazard: the start and quantiles of the event times, and the cumulative hazard there
            when the predictor is 0.
        entry, followed: quantiles of the time of entry, and of how long censoring takes.
    """

    times: Floats
    hazard: Floats
    entry: Floats
    followed: Floats

    def until(self, times: Floats | float) -> Floats:
        return np.asarray(np.interp(times, self.times, self.hazard))

    @property
    def horizon(self) -> float:
        """The time by which three quarters of the events have happened."""
        return float(self.times[_HORIZON])


def relative_risk(eta: Floats) -> Floats:
    """Finite and above zero, also where a separated fit's predictors run away."""
    return np.asarray(np.exp(eta.clip(-300, 300)))


def follow_up(y: Response) -> Floats:
    assert y.times is not None
    return y.times.T


class TimeToEvent(Family):
    """Cox's model. A value is 1 for the event and 0 for censoring, which other outcomes are too."""

    name = "time_to_event"
    title = "Time to event"
    link = "log hazard"
    followed_up = True
    firth_family = "time_to_event"

    def measure(self, y: Response) -> measures.Measure:
        return measures.HAZARD_RATIO

    def marginal_measures(self, y: Response) -> tuple[measures.Measure, ...]:
        return measures.RISK_DIFFERENCE, measures.RISK_RATIO

    def term(self, name: str, levels: tuple[str, ...]) -> Term:
        return Absent(name)

    def traits(self, y: Response) -> Traits:
        return Traits(COX, compares_rows=True)

    def prepare(self, y: Response, weights: Floats) -> Prepared:
        """The tally has the number of events at each time, and their total weight."""
        sets = RiskSets.of(y)
        people = y.values if y.frequencies is None else y.values * y.frequencies
        tied = np.maximum(sets.at_exit(people).round(), 1.0)
        return Prepared(
            start=np.zeros(1),
            lines=np.array([y.values, sets.first, sets.last]),
            tally=np.array([tied, sets.at_exit(weights * y.values)]),
        )

    def after_fit(self, y: Response, eta: Floats, weights: Floats, ancillary: Floats) -> Floats:
        sets, (entry, exit) = RiskSets.of(y), follow_up(y)
        entry = np.where(np.isfinite(entry), entry, 0.0)
        hazard = sets.hazards(y, relative_risk(eta[:, 0]), weights).cumsum()
        times = np.quantile(exit[y.values > 0], _GRID)
        times[0] = entry.min()
        at_times = np.interp(times, np.append(times[0], sets.times), np.append(0.0, hazard))
        at_times[0] = 0.0
        followed = _time_to_censoring(exit - entry, y.values, weights)
        return np.array(Baseline(times, at_times, np.quantile(entry, _GRID), followed))

    def row_gradients(
        self, y: Response, design: Floats, eta: Floats, ancillary: Floats, weights: Floats
    ) -> Floats:
        """Score residuals, with Breslow's handling of ties."""
        sets, risk = RiskSets.of(y), relative_risk(eta[:, 0])
        hazards, total = sets.hazards(y, risk, weights), sets.at_risk(weights * risk)
        martingale = y.values - risk * sets.while_at_risk(hazards)
        residuals = np.empty_like(design)
        for j, column in enumerate(design.T):
            means = sets.at_risk(weights * risk * column) / total
            centre = y.values * means[sets.last - 1] - risk * sets.while_at_risk(hazards * means)
            residuals[:, j] = martingale * column - centre
        return residuals

    def stand_in(self, y: Response, weights: Floats) -> Floats:
        """The event and the Nelson-Aalen hazard until exit, as White and Royston (2009) advise."""
        sets = RiskSets.of(y)
        expected = sets.while_at_risk(sets.hazards(y, np.ones(len(weights)), weights))
        return np.array([y.values - expected, expected]).T

    def logpdf(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        baseline = Baseline(*ancillary)
        rates = np.diff(baseline.hazard) / np.maximum(np.diff(baseline.times), 1e-300)
        piece = np.clip(np.searchsorted(baseline.times, follow_up(y)[1]) - 1, 0, len(rates) - 1)
        log_rate = np.log(np.maximum(rates[piece], 1e-300)) + eta[:, 0]
        return np.asarray(y.values * log_rate - self._expected(y, eta, ancillary))

    def gradient(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        return (y.values - self._expected(y, eta, ancillary))[:, None]

    def mean(self, eta: Floats, ancillary: Floats) -> Floats:
        """The risk by the baseline's horizon, were there no other outcome."""
        baseline = Baseline(*ancillary)
        return np.asarray(-np.expm1(-baseline.until(baseline.horizon) * relative_risk(eta)))

    def pearson(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        """Deviance residuals, since early events would have Pearson's without bound."""
        expected = np.maximum(self._expected(y, eta, ancillary), 1e-8)
        deviance = -2 * (y.values - expected + y.values * np.log(expected))
        return np.asarray(np.sign(y.values - expected) * np.sqrt(np.maximum(deviance, 0)))

    def draw(self, rng: np.random.Generator, eta: Floats, ancillary: Floats) -> Floats:
        return self.draw_response(rng, eta, ancillary).values

    def draw_response(self, rng: np.random.Generator, eta: Floats, ancillary: Floats) -> Response:
        baseline, size = Baseline(*ancillary), len(eta)
        entry = np.interp(rng.random(size), _GRID, baseline.entry)
        censored = entry + np.interp(rng.random(size), _GRID, baseline.followed)
        hazard = baseline.until(entry) - np.log1p(-rng.random(size)) / relative_risk(eta[:, 0])
        event = np.interp(hazard, baseline.hazard, baseline.times, right=np.inf)
        exit = np.maximum(np.minimum(event, censored), np.nextafter(entry, np.inf))
        return Response((event <= censored).astype(float), times=np.array([entry, exit]).T)

    def example(self, levels: tuple[str, ...]) -> tuple[float, Floats]:
        """A constant hazard, and 1 to 10 years of follow-up."""
        return 0.0, np.array(Baseline(10 * _GRID, 1.5 * _GRID, 0 * _GRID, 1 + 9 * _GRID))

    def _expected(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        entry, exit = map(Baseline(*ancillary).until, follow_up(y))
        return np.asarray((exit - entry) * relative_risk(eta[:, 0]))


def _time_to_censoring(durations: Floats, events: Floats, weights: Floats) -> Floats:
    """Quantiles by the reverse Kaplan-Meier method."""
    times, which = np.unique(durations, return_inverse=True)
    at_risk = np.bincount(which, weights)[::-1].cumsum()[::-1]
    censored = 1 - np.cumprod(1 - np.bincount(which, weights * (1 - events)) / at_risk)
    reached = np.searchsorted(censored, np.maximum(_GRID, 1e-12))
    return times[np.minimum(reached, len(times) - 1)]
