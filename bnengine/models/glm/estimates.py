"""The coefficients of one additive model, in the data's units."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.families import family_named
from bnengine.models.base import COLLINEAR, PERFECT, flag_if
from bnengine.models.glm.design import Design, Layout, columns_of, make_design, traits_of
from bnengine.models.glm.firth import fit_firth, penalised
from bnengine.models.glm.gaussian import gaussian_loglik, gaussian_posterior
from bnengine.models.glm.newton import maximise
from bnengine.models.glm.prior import coefficient_prior
from bnengine.models.glm.regression import (
    Regression,
    cold_start,
    count_parameters,
    evaluate,
    regression_of,
)
from bnengine.models.linalg import cholesky, independent_columns, inverse
from bnengine.terms import Term


class Estimates(NamedTuple):
    """Columns are the intercept and then those of the terms; NaN marks aliased ones.

    Attributes:
        coefficients: [predictor, column].
        covariance: of the flattened coefficients, then of any ancillaries not taken as known.
        ancillary: as the family's methods take them.
        group_sd, group_effects: the random intercepts' SD by predictor, and their conditional
            modes as [cluster, predictor].
    """

    coefficients: Floats
    covariance: Floats
    ancillary: Floats
    loglik: float
    flags: int
    group_sd: Floats | None = None
    group_effects: Floats | None = None


class Scaling:
    """The one node of a Design on its further terms, and the map from the solver's units back."""

    def __init__(self, design: Design, keep_all: bool) -> None:
        self.design, self.traits = design, traits_of(design, 0)
        self.parents = np.arange(1, len(design.first) - 1, dtype=np.int32)
        every = columns_of(design, self.parents)
        kept, self.squares = independent_columns(design.root, every, int(design.first[0]))
        self.columns: Ints = every if keep_all else kept
        self.estimated = np.isin(every, self.columns)
        self.flags = flag_if(COLLINEAR, len(kept) < len(every))
        self.to_units = np.diag(1 / design.scale[self.columns])
        self.to_units[0] -= (design.centre / design.scale)[self.columns]

    def regression(self) -> Regression:
        return regression_of(self.design, 0, self.parents, self.columns)

    def in_units(self, parameters: Floats, covariance: Floats) -> tuple[Floats, Floats]:
        """The coefficients, and the covariance of as many parameters as it was given for."""
        k, size = self.traits.n_predictors, len(covariance)
        slopes = k * len(self.columns)
        change = np.eye(size)
        change[:slopes, :slopes] = np.kron(np.eye(k), self.to_units)
        present = np.append(np.tile(self.estimated, k), np.ones(size - slopes, bool))
        spread = np.full((len(present),) * 2, np.nan)
        spread[np.ix_(present, present)] = change @ covariance @ change.T
        values = np.full((k, len(self.estimated)), np.nan)
        values[:, self.estimated] = parameters[:slopes].reshape(k, -1) @ self.to_units.T
        return values, spread


def estimate(data: Dataset, node: str, terms: Sequence[Term], estimator: str) -> Estimates:
    """By "ml", "bayes" (the posterior mode) or "firth". Any cluster is left out of the model.

    Under separation "ml" gives the last iterate, flagged.
    """
    scaling = Scaling(make_design(data, Layout.of_node(node, terms)), keep_all=estimator == "bayes")
    design, traits, family = scaling.design, scaling.traits, family_named(data.columns[node].family)
    if traits.least_squares:
        return _least_squares(scaling, estimator == "bayes")
    model, size = scaling.regression(), count_parameters(traits, len(scaling.columns))
    slopes, prior_size = size - traits.n_ancillary, size if estimator == "bayes" else 0
    precision = coefficient_prior(design, scaling.columns, traits.n_predictors, prior_size)[0]
    parameters, information = np.zeros(size), np.zeros((size, size))
    if estimator == "firth":
        flags = fit_firth(model, parameters)[1]
    else:
        cold_start(model, parameters)
        flags = maximise(model, parameters, precision, -np.inf)[1]
    loglik = evaluate(model, parameters, np.zeros(size), information) + design.constant[0]
    information[:prior_size, :prior_size] += precision
    cholesky(information)
    unknown = slopes if family.expected_information else size
    values, spread = scaling.in_units(parameters, inverse(information[:unknown, :unknown].copy()))
    ancillary = family.natural(parameters[slopes:])
    return Estimates(values, spread, ancillary, float(loglik), flags | scaling.flags)


def _least_squares(scaling: Scaling, bayesian: bool) -> Estimates:
    design, own = scaling.design, scaling.design.first[0]
    x, y = design.root[scaling.columns].T, design.root[own]
    if bayesian:
        posterior = gaussian_posterior(design, 0, scaling.columns, scaling.squares)
        _, coefficients, factor, precision = posterior
        covariance, variance = inverse(factor), 1 / precision
    else:
        solver = np.linalg.pinv(x)
        variance = scaling.squares / max(design.n - len(scaling.columns), 1)
        coefficients, covariance = solver @ y, variance * solver @ solver.T
    scale = design.scale[own]
    values, spread = scaling.in_units(scale * coefficients, scale**2 * covariance)
    values[0, 0] += design.centre[own]
    loglik = gaussian_loglik(design, 0, float(((y - x @ coefficients) ** 2).sum()))
    flags = scaling.flags | flag_if(PERFECT, scaling.squares == 0)
    return Estimates(values, spread, scale * np.sqrt([variance]), loglik, flags)


def firth_objective(
    data: Dataset, node: str, terms: Sequence[Term]
) -> Callable[[Floats], tuple[float, Floats]]:
    """From the flat parameters that are not aliased to the penalised log-likelihood (up to a
    constant) and its gradient."""
    scaling = Scaling(make_design(data, Layout.of_node(node, terms)), keep_all=False)
    model, k = scaling.regression(), scaling.traits.n_predictors
    slopes = k * len(scaling.columns)
    change = np.eye(slopes + scaling.traits.n_ancillary)
    change[:slopes, :slopes] = np.kron(np.eye(k), np.linalg.inv(scaling.to_units))

    def objective(parameters: Floats) -> tuple[float, Floats]:
        gradient = np.zeros(len(change))
        value = penalised(model, change @ parameters, gradient, np.empty_like(change))[0]
        return value, change.T @ gradient

    return objective
