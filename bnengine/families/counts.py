"""Whole numbers from 0, with the log of any person-time as an offset."""

import math
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from bnengine.arrays import Floats
from bnengine.families import measures
from bnengine.families.base import TRACE, Family, Margins, Prepared, Response, Traits
from bnengine.families.kernels.names import NEGATIVE_BINOMIAL, POISSON
from bnengine.terms import LinearCount, Term

_LARGE_COUNT = 1e4
_STIRLING_FROM = 1e3
_MAX_LOG_MEAN = 34.0
"""Beyond 2^53, which is not far above, a float holds no exact count."""


class Poisson(Family):
    name = "poisson"
    title = "Poisson"
    link = "log"
    count = True
    lowest, needs = 0.0, "whole numbers from 0"
    random_intercept = True
    firth_family = "poisson"
    overdispersed_family: ClassVar[str | None] = "negative_binomial"
    bayes_with_clusters = True

    def measure(self, y: Response) -> measures.Measure:
        return measures.COUNT_RATIO if y.offset is None else measures.RATE_RATIO

    def marginal_measures(self, y: Response) -> tuple[measures.Measure, ...]:
        difference = measures.COUNT_DIFFERENCE if y.offset is None else measures.RATE_DIFFERENCE
        return difference, self.measure(y)

    def term(self, name: str, levels: tuple[str, ...]) -> Term:
        return LinearCount(name)

    def traits(self, y: Response) -> Traits:
        plain = y.values.max() <= _LARGE_COUNT and (y.offset is None or not y.offset.any())
        return Traits(
            POISSON,
            max_loglik=0.0,
            offset=True,
            dual_bound=True,
            mergeable=bool(plain),
            third_derivatives=True,
        )

    def prepare(self, y: Response, weights: Floats) -> Prepared:
        """The lines are (count, offset, base), and the kernel's mean is `base * exp(eta)`.

        Large counts are their own base, or `y·log(mean)` and `log(y!)` would cancel each other's
        digits.
        """
        counts = y.values
        offset = np.zeros_like(counts) if y.offset is None else y.offset
        if counts.max() > _LARGE_COUNT:
            base = np.maximum(counts, 1)
            large, small = np.maximum(counts, _STIRLING_FROM), np.minimum(counts, _STIRLING_FROM)
            stirling = -0.5 * np.log(2 * np.pi * large) - 1 / (12 * large) + 1 / (360 * large**3)
            exact = small * np.log(base) + _constants(small)
            constants = np.where(counts > _STIRLING_FROM, stirling, exact)
        else:
            base, constants = np.ones_like(counts), _constants(counts)
        total = max((weights * counts).sum(), TRACE)
        return Prepared(
            start=np.log([total / (weights * np.exp(offset)).sum()]),
            information=np.array([total / weights.sum()]),
            lines=np.array([counts, offset - np.log(base), base]),
            constant=float((weights * constants).sum()),
        )

    def logpdf(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        from scipy.stats import poisson

        return np.asarray(poisson.logpmf(y.values, self.mean(eta, ancillary)[:, 0]))

    def gradient(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        mean = self.mean(eta, ancillary)
        return (y.values[:, None] - mean) / self._dispersion(mean, ancillary)

    def mean(self, eta: Floats, ancillary: Floats) -> Floats:
        return np.exp(np.minimum(eta, _MAX_LOG_MEAN))

    def pearson(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        mean = self.mean(eta, ancillary)[:, 0]
        variance = mean * self._dispersion(mean, ancillary)
        return np.asarray((y.values - mean) / np.sqrt(np.maximum(variance, 1e-300)))

    def draw(self, rng: np.random.Generator, eta: Floats, ancillary: Floats) -> Floats:
        return rng.poisson(self.mean(eta, ancillary)[:, 0]).astype(float)

    def example(self, levels: tuple[str, ...]) -> tuple[float, Floats]:
        return math.log(3), np.array([2.0])

    def margins(self, y: Response) -> Margins:
        """The mean of a zero may fall, and the mean of any other count must stay as it is."""
        return Margins((y.values > 0).astype(np.intp), np.array([[[-1.0], [0]], [[-1], [1]]]))

    def possible_scores(self, eta: Floats, ancillary: Floats) -> Iterator[Floats]:
        mean = self.mean(eta, ancillary)
        yield np.sqrt(mean / self._dispersion(mean, ancillary))

    def firth_rows(self, y: Response, halves: list[Floats]) -> list[tuple[Floats, Floats]]:
        # A count rises by a fraction on average, yet stays whole, if part of its row jumps.
        jump = np.floor(2 * halves[0]) + 1
        return [(y.values, 1 - halves[0] / jump), (y.values + jump, halves[0] / jump)]

    def _dispersion(self, mean: Floats, ancillary: Floats) -> Floats:
        """The variance over the mean."""
        return np.ones_like(mean)


class NegativeBinomial(Poisson):
    """The variance is μ + μ²/θ. Its ancillary parameter is θ, and the kernel's is log(1/θ)."""

    name = "negative_binomial"
    title = "Negative binomial"
    ancillary_name = "theta"
    overdispersed_family = None
    bayes_with_clusters = False
    expected_information = True  # As in R's glm.nb.

    def traits(self, y: Response) -> Traits:
        poisson = super().traits(y)
        return poisson._replace(
            kernel=NEGATIVE_BINOMIAL, n_ancillary=1, ancillary_floor=-6.0, dual_bound=False
        )

    def prepare(self, y: Response, weights: Floats) -> Prepared:
        poisson = super().prepare(y, weights)
        distinct, which = np.unique(y.values, return_inverse=True)
        return poisson._replace(
            start=np.append(poisson.start, 0.0),
            information=np.repeat(poisson.information, 2),
            tally=np.array([distinct, np.bincount(which, weights)]),
        )

    def natural(self, ancillary: Floats) -> Floats:
        return np.exp(-ancillary)

    def logpdf(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        from scipy.stats import nbinom

        theta, mean = ancillary[0], self.mean(eta, ancillary)[:, 0]
        if theta > 1e7 * mean.max():  # The probability of success would round to 1.
            return super().logpdf(y, eta, ancillary)
        return np.asarray(nbinom.logpmf(y.values, theta, theta / (theta + mean)))

    def draw(self, rng: np.random.Generator, eta: Floats, ancillary: Floats) -> Floats:
        theta, mean = ancillary[0], self.mean(eta, ancillary)[:, 0]
        if np.isfinite(theta):
            mean = np.minimum(rng.gamma(theta, mean / theta), 2.0**53)
        return rng.poisson(mean).astype(float)

    def _dispersion(self, mean: Floats, ancillary: Floats) -> Floats:
        return np.asarray(1 + mean / ancillary[0])


def _constants(counts: Floats) -> Floats:
    table = np.array([-y - math.lgamma(y + 1) for y in range(int(counts.max()) + 1)])
    return table[counts.astype(np.intp)]
