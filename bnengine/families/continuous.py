"""Measurements."""

import numpy as np

from bnengine.arrays import Floats
from bnengine.families import measures
from bnengine.families.base import Family, Prepared, Response, Traits
from bnengine.families.kernels.names import NO_KERNEL
from bnengine.terms import Linear, Term


class Gaussian(Family):
    """Its ancillary parameter is the residual standard deviation."""

    name = "gaussian"
    title = "Gaussian"
    link = "identity"
    least_squares = True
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
