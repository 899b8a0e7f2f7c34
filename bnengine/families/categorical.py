"""Variables with levels."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from bnengine.arrays import Floats
from bnengine.families import measures
from bnengine.families.base import TRACE, Family, Margins, Prepared, Response, Traits
from bnengine.families.kernels.names import CONDITIONAL_LOGIT, ONE_CASE_LOGIT, SOFTMAX
from bnengine.terms import Indicators, Term


def level_totals(y: Response, weights: Floats) -> Floats:
    totals = np.bincount(y.codes, weights, len(y.levels))
    return np.where(totals > 0, totals, TRACE)


class Categorical(Family):
    """What follows from each level's probability, which a subclass gives as `mean`."""

    categorical = True

    def marginal_measures(self, y: Response) -> tuple[measures.Measure, ...]:
        return measures.RISK_DIFFERENCE, measures.RISK_RATIO

    def logpdf(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        shares = self.mean(eta, ancillary)[np.arange(len(eta)), y.codes]
        return np.log(np.maximum(shares, np.finfo(float).tiny))

    def pearson(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        """Of being in the last level."""
        share, last = self.mean(eta, ancillary)[:, -1], y.values == len(y.levels) - 1
        return np.asarray((last - share) / np.sqrt(np.maximum(share * (1 - share), 1e-300)))

    def draw(self, rng: np.random.Generator, eta: Floats, ancillary: Floats) -> Floats:
        left, codes = rng.random(len(eta)), np.zeros(len(eta))
        for share in self.mean(eta, ancillary).T[:-1]:
            left -= share
            codes += left > 0
        return codes


class Multinomial(Categorical):
    """A predictor for each level but the first: its log odds against that one."""

    name = "multinomial"
    title = "Multinomial"
    link = "softmax"
    random_intercept: ClassVar[bool] = True
    firth_family = "multinomial"

    def measure(self, y: Response) -> measures.Measure:
        return measures.RELATIVE_RISK_RATIO

    def term(self, name: str, levels: tuple[str, ...]) -> Term:
        return Indicators(name, levels)

    def predictor_labels(self, levels: tuple[str, ...]) -> tuple[str | None, ...]:
        return levels[1:]

    def traits(self, y: Response) -> Traits:
        return Traits(
            SOFTMAX,
            n_predictors=len(y.levels) - 1,
            max_loglik=0.0,
            log_odds=True,
            dual_bound=True,
            mergeable=True,
            third_derivatives=True,
        )

    def prepare(self, y: Response, weights: Floats) -> Prepared:
        shares = level_totals(y, weights) / weights.sum()
        return Prepared(np.log(shares[1:] / shares[0]), (shares * (1 - shares))[1:])

    def gradient(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        observed = np.equal.outer(y.values, np.arange(1, len(y.levels)))
        return np.asarray(observed - self.mean(eta, ancillary)[:, 1:])

    def mean(self, eta: Floats, ancillary: Floats) -> Floats:
        logits = np.zeros((eta.shape[1] + 1, len(eta)))  # numpy is slow on short rows.
        logits[1:] = eta.T
        odds = np.exp(logits - logits.max(axis=0))
        return np.asarray(odds / odds.sum(axis=0)).T

    def margins(self, y: Response) -> Margins | None:
        """The log odds of the level that a row had against each of the others."""
        logits = np.eye(len(y.levels))[:, 1:]
        return Margins(y.codes, logits[:, None] - logits)

    def possible_scores(self, eta: Floats, ancillary: Floats) -> Iterator[Floats]:
        shares = self.mean(eta, ancillary)
        for level, indicator in enumerate(np.eye(shares.shape[1])):
            yield np.sqrt(shares[:, [level]]) * (indicator - shares)[:, 1:]

    def firth_rows(self, y: Response, halves: list[Floats]) -> list[tuple[Floats, Floats]]:
        return [
            (np.full(len(half), float(level)), half + (y.values == level))
            for level, half in enumerate(halves)
        ]


class Binomial(Multinomial):
    """Two levels, of which the second is the event."""

    name = "binomial"
    title = "Binomial"
    link = "logit"
    firth_family = "binomial"
    bayes_with_clusters = True

    def measure(self, y: Response) -> measures.Measure:
        return measures.ODDS_RATIO

    def marginal_measures(self, y: Response) -> tuple[measures.Measure, ...]:
        return *super().marginal_measures(y), measures.ODDS_RATIO

    def predictor_labels(self, levels: tuple[str, ...]) -> tuple[str | None, ...]:
        return (None,)

    def reported_levels(self, levels: tuple[str, ...]) -> range:
        return range(1, 2)


class Matched(Binomial):
    """The case of a matched study, by the likelihood that is conditional on each set's cases.

    It has no intercept, so its probabilities are those of a study with as many cases as controls.
    """

    name = "matched"
    firth_family = "matched"
    random_intercept = False

    def measure(self, y: Response) -> measures.Measure:
        return measures.ODDS_RATIO._replace(baseline="")

    def traits(self, y: Response) -> Traits:
        kernel = ONE_CASE_LOGIT if _has_one_case_each(y) else CONDITIONAL_LOGIT
        return Traits(kernel, max_loglik=0.0, compares_rows=True)

    def prepare(self, y: Response, weights: Floats) -> Prepared:
        """For any number of cases, the tally lists the rows set by set, and their sets."""
        assert y.sets is not None
        if _has_one_case_each(y):
            sets, cases = np.unique(y.sets, return_inverse=True)[1], np.flatnonzero(y.values)
            lines = y.values, sets + 1, cases[np.argsort(sets[cases])][sets]
            return Prepared(np.zeros(1), lines=np.array(lines, float))
        order = np.argsort(y.sets, kind="stable")
        return Prepared(
            np.zeros(1), lines=y.values[None], tally=np.array([order, y.sets[order]], float)
        )

    def margins(self, y: Response) -> None:
        return None


def _has_one_case_each(y: Response) -> bool:
    assert y.sets is not None
    return bool((np.bincount(y.sets, y.values)[y.sets] == 1).all())
