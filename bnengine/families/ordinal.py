"""Levels in an order."""

import numpy as np

from bnengine.arrays import Floats
from bnengine.families import measures
from bnengine.families.base import Prepared, Response, Traits
from bnengine.families.categorical import Categorical, level_totals
from bnengine.families.kernels.names import CUMULATIVE_LOGIT
from bnengine.terms import Indicators, Term, Trend


class Ordinal(Categorical):
    """Proportional odds: the log odds of being above a level are the predictor less its threshold.

    The first threshold is 0, since there is an intercept. The others are the ancillary parameters.
    """

    name = "ordinal"
    title = "Ordinal"
    link = "cumulative logit"
    ordered = True
    firth_family = "ordinal"

    def measure(self, y: Response) -> measures.Measure:
        return measures.PROPORTIONAL_ODDS_RATIO

    def term(self, name: str, levels: tuple[str, ...]) -> Term:
        return Trend(name) if len(levels) > 2 else Indicators(name, levels)

    def wider_term(self, name: str, levels: tuple[str, ...]) -> Term | None:
        return Indicators(name, levels) if len(levels) > 2 else None

    def traits(self, y: Response) -> Traits:
        return Traits(CUMULATIVE_LOGIT, n_ancillary=len(y.levels) - 2, max_loglik=0.0)

    def prepare(self, y: Response, weights: Floats) -> Prepared:
        totals = level_totals(y, weights)
        below = totals.cumsum()[:-1]
        thresholds = np.log(below / (totals.sum() - below))
        return Prepared(
            start=np.append(-thresholds[0], thresholds[1:] - thresholds[0]),
            lines=y.values[None],
            tally=np.array([np.arange(len(totals)), totals]),
        )

    def gradient(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        rows, codes, above = np.arange(len(eta)), y.codes, self._above(eta, ancillary)
        share = np.maximum(above[codes, rows] - above[codes + 1, rows], 1e-300)
        density = above * (1 - above)
        by_threshold = np.zeros_like(above)
        by_threshold[codes, rows] = -density[codes, rows] / share
        by_threshold[codes + 1, rows] = density[codes + 1, rows] / share
        return np.vstack([-by_threshold.sum(axis=0), by_threshold[2:-1]]).T

    def mean(self, eta: Floats, ancillary: Floats) -> Floats:
        return np.maximum(-np.diff(self._above(eta, ancillary), axis=0), 0.0).T

    def pearson(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        """Of the level's rank."""
        shares, ranks = self.mean(eta, ancillary), np.arange(len(y.levels))
        mean = shares @ ranks
        variance = np.maximum(shares @ ranks**2 - mean**2, 1e-300)
        return np.asarray((y.values - mean) / np.sqrt(variance))

    def example(self, levels: tuple[str, ...]) -> tuple[float, Floats]:
        return len(levels) / 2 - 1, np.arange(1.0, len(levels) - 1)

    def _above(self, eta: Floats, ancillary: Floats) -> Floats:
        """The probability of being above each threshold, from -inf to inf, one to a line."""
        thresholds = np.array([-np.inf, 0.0, *ancillary, np.inf])
        with np.errstate(over="ignore"):
            return np.asarray(1 / (1 + np.exp(thresholds[:, None] - eta.T)))
