"""Measurements."""

from dataclasses import replace

import numpy as np

from bnengine.arrays import Floats
from bnengine.families import measures
from bnengine.families.base import Family, Piece, Prepared, Response, Traits
from bnengine.families.categorical import Binomial
from bnengine.families.kernels.names import NO_KERNEL
from bnengine.terms import ABOVE_ZERO, AMOUNT, Linear, Logarithm, Term, ZeroAndLogarithm


class Gaussian(Family):
    """Its ancillary parameter is the residual standard deviation."""

    name = "gaussian"
    title = "Gaussian"
    link = "identity"
    least_squares = True
    random_intercept = True
    ancillary_name = "residual_sd"
    bayes_with_clusters = True

    def measure(self, y: Response) -> measures.Measure:
        return measures.MEAN_DIFFERENCE

    def term(self, name: str, levels: tuple[str, ...]) -> Term:
        return Linear(name)

    def traits(self, y: Response) -> Traits:
        return Traits(NO_KERNEL, n_ancillary=1, least_squares=True)

    def prepare(self, y: Response, weights: Floats) -> Prepared:
        return Prepared(information=np.ones(1))

    def logpdf(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        squares = self.pearson(y, eta, ancillary) ** 2
        return np.asarray(-(squares + np.log(2 * np.pi * ancillary[0] ** 2)) / 2)

    def gradient(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        return np.asarray(self.pearson(y, eta, ancillary)[:, None] / ancillary[0])

    def mean(self, eta: Floats, ancillary: Floats) -> Floats:
        return eta

    def pearson(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        return np.asarray((y.values - eta[:, 0]) / ancillary[0])

    def draw(self, rng: np.random.Generator, eta: Floats, ancillary: Floats) -> Floats:
        return np.asarray(rng.normal(eta[:, 0], ancillary[0]))


class Lognormal(Gaussian):
    """Gaussian in the logarithm. Its likelihood is that of the values, so the two compare."""

    name = "lognormal"
    title = "Log-normal"
    link = "log"
    lowest, needs = float(np.finfo(float).tiny), "numbers above zero"
    otherwise = (
        "If it has true zeros, make it two-part. Or make it Gaussian, or correct that value."
    )

    def measure(self, y: Response) -> measures.Measure:
        return measures.GEOMETRIC_MEAN_RATIO

    def marginal_measures(self, y: Response) -> tuple[measures.Measure, ...]:
        return measures.MEAN_DIFFERENCE, measures.MEAN_RATIO

    def term(self, name: str, levels: tuple[str, ...]) -> Term:
        return Logarithm(name)

    def prepare(self, y: Response, weights: Floats) -> Prepared:
        jacobian = -float((weights * np.log(y.values)).sum())
        return super().prepare(y, weights)._replace(constant=jacobian)

    def logpdf(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        return super().logpdf(y, eta, ancillary) - np.log(y.values)

    def mean(self, eta: Floats, ancillary: Floats) -> Floats:
        return np.asarray(np.exp(eta + ancillary[0] ** 2 / 2))

    def pearson(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        """On the scale of the logarithm."""
        return super().pearson(replace(y, values=np.log(y.values)), eta, ancillary)

    def example(self, levels: tuple[str, ...]) -> tuple[float, Floats]:
        return 0.0, np.array([0.7])

    def draw(self, rng: np.random.Generator, eta: Floats, ancillary: Floats) -> Floats:
        return np.exp(super().draw(rng, eta, ancillary))


class TwoPart(Family):
    """Whether the value is above zero is logistic, and how far above is log-normal."""

    name = "two_part"
    title = "Two-part"
    link = "logit and log"
    lowest, needs = 0.0, "numbers from 0"
    random_intercept = bayes_with_clusters = True
    ancillary_name = "residual_sd"

    _any, _amount = Binomial(), Lognormal()

    def measure(self, y: Response) -> measures.Measure:
        return self._amount.measure(y)

    def predictor_measures(self, y: Response) -> list[measures.Measure]:
        return [self._any.measure(y), self._amount.measure(y)]

    def marginal_measures(self, y: Response) -> tuple[measures.Measure, ...]:
        return self._amount.marginal_measures(y)

    def predictor_labels(self, levels: tuple[str, ...]) -> tuple[str | None, ...]:
        return ABOVE_ZERO, AMOUNT

    def term(self, name: str, levels: tuple[str, ...]) -> Term:
        return ZeroAndLogarithm(name)

    def pieces(self, y: Response) -> list[Piece]:
        positive, above = y.values > 0, self._split(y)[0]
        return [
            Piece(self._any.name, None, above.values, above.levels),
            Piece(self._amount.name, positive, y.values[positive], ()),
        ]

    def logpdf(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        above, amount = self._split(y)
        of_amount = self._amount.logpdf(amount, eta[:, 1:], ancillary)
        return self._any.logpdf(above, eta[:, :1], ancillary) + above.values * of_amount

    def gradient(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        above, amount = self._split(y)
        of_amount = above.values[:, None] * self._amount.gradient(amount, eta[:, 1:], ancillary)
        return np.hstack([self._any.gradient(above, eta[:, :1], ancillary), of_amount])

    def mean(self, eta: Floats, ancillary: Floats) -> Floats:
        chance = self._any.mean(eta[:, :1], ancillary)[:, 1:]
        return chance * self._amount.mean(eta[:, 1:], ancillary)

    def pearson(self, y: Response, eta: Floats, ancillary: Floats) -> Floats:
        """Of the amount; missing for a zero."""
        found = self._amount.pearson(self._split(y)[1], eta[:, 1:], ancillary)
        return np.where(y.values > 0, found, np.nan)

    def draw(self, rng: np.random.Generator, eta: Floats, ancillary: Floats) -> Floats:
        above = self._any.draw(rng, eta[:, :1], ancillary)
        return above * self._amount.draw(rng, eta[:, 1:], ancillary)

    def example(self, levels: tuple[str, ...]) -> tuple[float, Floats]:
        return 0.5, self._amount.example(levels)[1]

    def _split(self, y: Response) -> tuple[Response, Response]:
        """Among the amounts, 1 stands in for a zero."""
        positive = y.values > 0
        above = Response(positive.astype(float), ("zero", ABOVE_ZERO))
        return above, Response(np.where(positive, y.values, 1.0))
