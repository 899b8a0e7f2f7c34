"""The coefficients of one model with a random intercept, in the data's units."""

from collections.abc import Sequence

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.dataset import Dataset
from bnengine.families import FAMILIES
from bnengine.models.base import (
    FAILED,
    PERFECT,
    SEPARATED,
    flag_if,
)
from bnengine.models.glm.design import Layout
from bnengine.models.glm.estimates import Estimates, Scaling
from bnengine.models.random_effects.fit import evidence, fit, integrate
from bnengine.models.random_effects.gaussian import (
    gaussian_evidence,
    gaussian_profile,
    least_squares,
)
from bnengine.models.random_effects.laplace import laplace
from bnengine.models.random_effects.model import fits_perfectly, is_separated
from bnengine.models.random_effects.problem import (
    ClusteredRegression,
    clustered_design,
    problem_of,
)
from bnengine.terms import Term


def estimate_clustered(
    data: Dataset, node: str, terms: Sequence[Term], bayes: bool = False
) -> Estimates:
    """By maximum likelihood; or the posterior mode, at the posterior mean of the log variance."""
    design, clusters = clustered_design(data, Layout.of_node(node, terms))
    scaling = Scaling(design, keep_all=bayes)
    child, columns, gaussian = 0, scaling.columns, scaling.traits.least_squares
    problem = problem_of(design, clusters, child, scaling.parents, columns, bayes)
    slopes = len(problem.modes) * len(columns)
    x = np.zeros(slopes + len(problem.units))
    information = np.zeros((len(x), len(x)))
    loglik = fit(problem, x, False, information) + problem.constant
    flags = scaling.flags | flag_if(FAILED, bool(np.isnan(loglik)))
    if bayes:
        evidence(problem, x, integrate(problem, x, information)[1], information)
        unpenalised = problem_of(design, clusters, child, scaling.parents, columns, False)
        evaluate = gaussian_profile if gaussian else laplace
        loglik = evaluate(unpenalised, x.copy(), x.copy(), information.copy())
        loglik += unpenalised.constant
    else:
        flags |= flag_if(SEPARATED, is_separated(design, problem, columns, x, information))

    scale, ancillary = 1.0, np.zeros(0)
    variances = problem.units * np.expm1(x[slopes:])
    if gaussian:
        flags |= flag_if(PERFECT, fits_perfectly(design, clusters, child, columns))
        if bayes:
            precision = gaussian_evidence(problem, x, information)[1]
        else:
            precision = design.n / max(least_squares(problem, x, 0.0, information)[0], 1e-30)
            information *= precision
        scale = design.scale[design.first[child]]
        ancillary, variances = scale / np.sqrt([precision]), variances / precision
    elif not bayes:
        laplace(problem, x, x.copy(), information)  # The last point tried may not be the best.
        if not flags & (SEPARATED | FAILED):
            information = _observed_information(problem, x, slopes, information)
    if len(variances) > len(problem.modes):
        with np.errstate(divide="ignore"):
            ancillary = FAMILIES[data.columns[node].family].natural(np.log(variances[-1:]))
    if bayes or gaussian:
        information = information[:slopes, :slopes]
    covariance = np.linalg.pinv(information, rcond=0, hermitian=True)[:slopes, :slopes]
    values, spread = scaling.in_units(scale * x[:slopes], scale**2 * covariance)
    values[0, 0] += design.centre[design.first[child]] if gaussian else 0
    group_sd = scale * np.sqrt(variances[: len(problem.modes)])
    effects = scale * problem.modes.T[::-1]
    return Estimates(values, spread, ancillary, float(loglik), flags, group_sd, effects)


def _observed_information(
    problem: ClusteredRegression, x: Floats, slopes: int, rough: Floats
) -> Floats:
    """By differences of the gradient, so that it allows for the variances that are not zero."""

    def gradient_at(point: Floats) -> Floats:
        gradient = np.zeros(len(x))
        for _ in range(2):  # The first evaluation settles the modes.
            laplace(problem, point, gradient, np.zeros_like(rough))
        return gradient

    free = np.flatnonzero((np.arange(len(x)) < slopes) | (x > 1e-3))
    steps = np.minimum(1e-2 / np.sqrt(np.diag(rough)[free]), 1e-3)
    moves = np.eye(len(x))[free] * steps[:, None]
    changes = np.array([gradient_at(x - move) - gradient_at(x + move) for move in moves])
    gradient_at(x)
    observed = changes[:, free] / (2 * steps[:, None])
    observed = (observed + observed.T) / 2
    return observed if np.linalg.eigvalsh(observed)[0] > 0 else rough[:slopes, :slopes]
