"""The coefficients of one additive model, in the data's units."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.families.kernels.rows import GAUSSIAN, NEGATIVE_BINOMIAL
from bnengine.models.base import COLLINEAR, PERFECT
from bnengine.models.glm.design import Design, columns_of, make_design
from bnengine.models.glm.firth import fit_firth, penalised
from bnengine.models.glm.gaussian import gaussian_loglik, gaussian_posterior
from bnengine.models.glm.newton import maximise
from bnengine.models.glm.prior import coefficient_prior
from bnengine.models.glm.regression import (
    Regression,
    cold_start,
    evaluate,
    parameters_of,
    regression_of,
)
from bnengine.models.linalg import cholesky, independent_columns, inverse


class Estimates(NamedTuple):
    """Terms are the intercept, the adjustment variables and the parents; NaN marks aliased ones.

    Attributes:
        coefficients: [equation, term].
        covariance: of the flattened coefficients.
        dispersion: a Gaussian's residual SD or a negative binomial's θ, and otherwise NaN.
        group_sd, group_effects: the random intercepts' SD by equation, and their conditional
            modes as [cluster, equation].
    """

    coefficients: Floats
    covariance: Floats
    dispersion: float
    loglik: float
    flags: int
    group_sd: Floats | None = None
    group_effects: Floats | None = None


class Layout:
    """The last node of a Design on the rest, with the map from the solver's units to the data's."""

    def __init__(self, design: Design, keep_all: bool) -> None:
        self.design, self.child = design, len(design.kind) - 1
        self.parents = np.arange(self.child, dtype=np.int32)
        every = columns_of(self.design, self.parents)
        own = int(self.design.first[self.child])
        kept, self.squares = independent_columns(self.design.root, every, own)
        self.columns: Ints = every if keep_all else kept
        self.n_terms, self.flags = len(every), COLLINEAR * (len(kept) < len(every))
        self.to_units = np.diag(1 / self.design.scale[self.columns])
        self.to_units[0] -= (self.design.centre / self.design.scale)[self.columns]

    def regression(self) -> Regression:
        return regression_of(self.design, self.child, self.parents, self.columns)

    def in_units(self, coefficients: Floats, covariance: Floats) -> tuple[Floats, Floats]:
        equations = len(coefficients) // len(self.columns)
        change = np.kron(np.eye(equations), self.to_units)
        places = (np.arange(equations)[:, None] * self.n_terms + self.columns).ravel()
        spread = np.full((equations * self.n_terms,) * 2, np.nan)
        spread[np.ix_(places, places)] = change @ covariance @ change.T
        values = np.full(len(spread), np.nan)
        values[places] = change @ coefficients
        return values.reshape(equations, self.n_terms), spread


def estimate(data: Dataset, node: str, parents: Sequence[str], estimator: str) -> Estimates:
    """By "ml", "bayes" (the posterior mode) or, for categorical and Poisson nodes, "firth".

    Under separation "ml" gives the last iterate, flagged. Any cluster is left out of the model.
    """
    layout = Layout(make_design(data, [*parents, node]), keep_all=estimator == "bayes")
    design, child, p = layout.design, layout.child, len(layout.columns)
    if design.kind[child] == GAUSSIAN:
        return _gaussian(layout, estimator == "bayes")
    model, size = layout.regression(), parameters_of(design, child, p)
    slopes = p if model.kind == NEGATIVE_BINOMIAL else size
    prior_size = size if estimator == "bayes" else 0
    precision = coefficient_prior(design, layout.columns, slopes // p, prior_size)[0]
    coefficients, information = np.zeros(size), np.zeros((size, size))
    if estimator == "firth":
        flags = fit_firth(model, coefficients)[1]
    else:
        cold_start(model, coefficients)
        flags = maximise(model, coefficients, precision, -np.inf)[1]
    loglik = evaluate(model, coefficients, np.zeros(size), information) + design.constant[child]
    information[:prior_size, :prior_size] += precision
    cholesky(information)
    covariance = inverse(information[:slopes, :slopes].copy())
    theta = np.exp(-coefficients[-1]) if slopes < size else np.nan
    values, spread = layout.in_units(coefficients[:slopes], covariance)
    return Estimates(values, spread, float(theta), float(loglik), flags | layout.flags)


def _gaussian(layout: Layout, bayesian: bool) -> Estimates:
    design, own = layout.design, layout.design.first[layout.child]
    x, y = design.root[layout.columns].T, design.root[own]
    if bayesian:
        arguments = design, layout.child, layout.columns, layout.squares
        _, coefficients, factor, precision = gaussian_posterior(*arguments)
        covariance, variance = inverse(factor), 1 / precision
    else:
        solver = np.linalg.pinv(x)
        variance = layout.squares / max(design.n - len(layout.columns), 1)
        coefficients, covariance = solver @ y, variance * solver @ solver.T
    scale = design.scale[own]
    values, spread = layout.in_units(scale * coefficients, scale**2 * covariance)
    values[0, 0] += design.centre[own]
    loglik = gaussian_loglik(design, layout.child, float(((y - x @ coefficients) ** 2).sum()))
    flags = layout.flags | PERFECT * (layout.squares == 0)
    return Estimates(values, spread, float(scale * np.sqrt(variance)), loglik, flags)


def firth_objective(
    data: Dataset, node: str, parents: Sequence[str]
) -> Callable[[Floats], tuple[float, Floats]]:
    """From the flat coefficients that are not aliased to the penalised log-likelihood (up to a
    constant) and its gradient."""
    layout = Layout(make_design(data, [*parents, node]), keep_all=False)
    model = layout.regression()
    change = np.kron(np.eye(model.equations), np.linalg.inv(layout.to_units))

    def objective(coefficients: Floats) -> tuple[float, Floats]:
        gradient = np.zeros(len(change))
        value = penalised(model, change @ coefficients, gradient)[0]
        return value, change.T @ gradient

    return objective
