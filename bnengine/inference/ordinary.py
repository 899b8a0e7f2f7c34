"""Ordinary maximum-likelihood fits by statsmodels, with the standard errors of R's lm and glm."""

import warnings
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from statsmodels.discrete.discrete_model import MNLogit
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.linear_model import WLS

from bnengine.arrays import Floats
from bnengine.data.dataset import Dataset
from bnengine.inference.terms import Basis


class OrdinaryFit(NamedTuple):
    coefficients: Floats
    covariance: Floats
    dispersion: float


def fit_ordinary(
    data: Dataset, node: str, basis: Basis, start: Floats, dispersion: float
) -> OrdinaryFit | None:
    """Fit from the `start` that the engine's solver found, which spares most iterations.

    A negative binomial's θ is held at `dispersion`, its maximum-likelihood value. None where
    statsmodels loses the fit, as its exponentials overflow at a row with an extreme predictor.
    """
    column, weights = data.columns[node], data.row_weights
    initial = np.linalg.solve(basis.to_units, start.T).ravel(order="F")
    converged = False
    with warnings.catch_warnings(), np.errstate(all="ignore"), suppress(ValueError):
        warnings.simplefilter("ignore")
        if column.family == "gaussian":
            fit = WLS(column.values, basis.design, weights, hasconst=True).fit()
            dispersion = np.sqrt(fit.ssr / (data.n_rows - len(initial)))
            covariance, converged = fit.normalized_cov_params * dispersion**2, True
        elif column.family == "multinomial":
            model = MNLogit(column.codes, basis.design, hasconst=True, check_rank=False)
            fit = model.fit(initial, disp=False)
            covariance, converged = fit.cov_params(), fit.mle_retvals["converged"]
        else:
            family = families.Binomial() if column.levels else families.Poisson()
            if column.family == "negative_binomial" and np.isfinite(dispersion):
                family = families.NegativeBinomial(alpha=1 / dispersion)
            offset = data.offsets.get(node)
            model = GLM(column.values, basis.design, family, offset, var_weights=weights)
            fit = model.fit(initial, rtol=1e-10)
            covariance, converged = fit.cov_params(), fit.converged
    if not (converged and np.isfinite(covariance).all()):
        return None
    to_units = np.kron(np.eye(len(start)), basis.to_units)
    coefficients = (to_units @ fit.params.ravel(order="F")).reshape(start.shape)
    return OrdinaryFit(coefficients, to_units @ covariance @ to_units.T, dispersion)
