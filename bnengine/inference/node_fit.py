"""One node's regression with its uncertainty, by whichever solver the model and the data need."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bnengine.arrays import Bools, Floats
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError, listing
from bnengine.inference import influence
from bnengine.inference.influence import Rows
from bnengine.inference.separation import diverging
from bnengine.inference.simulation.generator import NodeModel
from bnengine.inference.terms import Basis, design_matrix, entangled
from bnengine.models.base import FAILED, PERFECT, SEPARATED
from bnengine.models.glm.estimates import Estimates, estimate
from bnengine.models.random_effects.estimates import estimate_clustered
from bnengine.work import Progress, silent


@dataclass(frozen=True, eq=False)
class NodeFit:
    """The masks are shaped like the model's coefficients, and the rest follow them flattened.

    Attributes:
        model: its parents begin with the adjustment variables; a dropped coefficient is 0.
        method: "ml", "bayes", "firth", or "padded" where added observations stand in for the
            penalty, because the model has none of its own.
        collinear: coefficients that the data cannot tell from others.
        separated: coefficients that have no finite maximum-likelihood estimate.
        df: degrees of freedom of the t distribution behind the intervals; inf for the normal.
        inflation: what relative weights multiplied each variance by, where no sandwich is used.
        group_effects: the clusters' estimated intercepts, shaped (clusters, equations).
    """

    model: NodeModel
    covariance: Floats
    method: str
    collinear: Bools
    separated: Bools
    converged: bool = True
    df: float = np.inf
    inflation: Floats | float = 1.0
    group_effects: Floats | None = None

    @property
    def estimable(self) -> Bools:
        return ~(self.collinear | (self.separated & (self.method == "ml")))

    @cached_property
    def _root(self) -> Floats:
        return matrix_root(self.covariance)

    def draw(self, rng: np.random.Generator) -> NodeModel:
        """A model from the approximate posterior. θ and the clusters' spread stay as estimated."""
        model = self.model
        spread = np.sqrt(self.df / rng.chisquare(self.df)) if np.isfinite(self.df) else 1.0
        step = spread * self._root @ rng.standard_normal(len(self._root))
        own_variance = model.family == "gaussian" and self.group_effects is None
        return replace(
            model,
            coefficients=model.coefficients + step.reshape(model.coefficients.shape),
            dispersion=model.dispersion * (spread if own_variance else 1.0),
        )


def matrix_root(covariance: Floats) -> Floats:
    """A matrix whose product with its transpose is the covariance, which may be singular."""
    errors = np.sqrt(np.diag(covariance))
    scales = np.where(errors > 0, errors, 1.0)
    values, vectors = np.linalg.eigh(covariance / np.outer(scales, scales))
    return np.asarray(errors[:, None] * vectors * np.sqrt(np.maximum(values, 0)))


def fit_node(
    data: Dataset, node: str, parents: tuple[str, ...], estimator: str, progress: Progress = silent
) -> NodeFit:
    """Unless "ml" or "bayes" is insisted on, a separated node gets Firth's estimates."""
    column, predictors = data.columns[node], (*data.adjust, *parents)
    first = estimate(data, node, parents, "ml")
    kept = ~np.isnan(first.coefficients[0])
    too_few = kept.sum() * len(first.coefficients) >= data.n_rows
    if too_few or first.flags & PERFECT:
        reason = "there are no more rows than parameters" if too_few else "the fit is perfect"
        raise InputError(
            f'"{node}" cannot be fitted on {listing(predictors) or "these rows"}: {reason}. '
            "Remove an arc into it, or leave a variable out."
        )
    design = design_matrix(data, predictors)
    basis = Basis.of(design[:, kept])
    separated = np.zeros(first.coefficients.shape, bool)
    separated[:, kept] = diverging(column, basis, progress)
    collinear = np.broadcast_to(entangled(design, kept), separated.shape)
    free = np.tile(kept, len(separated)) & ~separated.ravel()

    def as_fit(found: Estimates, method: str) -> NodeFit:
        if found.flags & PERFECT:
            raise InputError(
                f'"{node}" does not vary within the clusters of "{data.group}", given its parents. '
                "Make it an adjustment variable, or leave it out."
            )
        if not np.isfinite(found.covariance[np.ix_(free, free)]).all():
            raise InputError(
                f'The solver failed for "{node}" on {listing(predictors) or "these rows"}. '
                "Try another estimator, or remove an arc into it."
            )
        # Clusters that predict a node perfectly leave their variance with no finite estimate.
        runaway = data.group and found.flags & SEPARATED and not separated.any()
        coefficients, covariance = (
            np.nan_to_num(found.coefficients),
            np.nan_to_num(found.covariance),
        )
        spread = 0.0 if found.group_sd is None else found.group_sd
        model = NodeModel(
            column.family, column.levels, predictors, coefficients, found.dispersion, spread
        )
        return NodeFit(
            model,
            covariance,
            method,
            collinear,
            separated,
            converged=not (found.flags & FAILED or runaway),
            group_effects=found.group_effects,
        )

    # The Bayesian random-intercept model has a single variance, so it leaves two families out.
    lacks_prior = data.group and column.family in ("multinomial", "negative_binomial")
    if estimator == "bayes" and not lacks_prior:
        fit = as_fit(_estimate(data, node, parents, "bayes"), "bayes")
    elif (separated.any() and estimator != "ml") or (estimator == "firth" and column.levels):
        if data.group or column.family == "negative_binomial":
            padded = _with_firth_rows(data, node, parents, design)
            fit = as_fit(_estimate(padded, node, parents, "ml"), "padded")
        else:
            fit = as_fit(estimate(data, node, parents, "firth"), "firth")
    else:
        fit = as_fit(_estimate(data, node, parents, "ml") if data.group else first, "ml")
        if separated.any():
            finite = ~separated.ravel()
            fit = replace(fit, covariance=fit.covariance * np.outer(finite, finite))
        elif _statsmodels_has(data, node):
            fit = _by_statsmodels(fit, data, node, basis, kept)
    if column.family == "gaussian" and not data.group:
        fit = replace(fit, df=data.n_rows - int(kept.sum()))
    return _allowing_for_weights(fit, data, node, design)


def _estimate(data: Dataset, node: str, parents: tuple[str, ...], estimator: str) -> Estimates:
    if data.group:
        return estimate_clustered(data, node, parents, bayes=estimator == "bayes")
    return estimate(data, node, parents, estimator)


def _with_firth_rows(data: Dataset, node: str, parents: tuple[str, ...], design: Floats) -> Dataset:
    """The penalty is that of the nearest model that has one: no clusters, and Poisson counts."""
    column, simpler = data.columns[node], copy.copy(data)
    if not column.levels:
        column = replace(column, family="poisson")
        simpler.columns = data.columns | {node: column}
    found = estimate(simpler, node, parents, "firth")
    coefficients = np.nan_to_num(found.coefficients)
    model = NodeModel(column.family, column.levels, (*data.adjust, *parents), coefficients)
    rows = Rows.of(data, node, model, None)
    return influence.with_firth_rows(rows, design, np.nan_to_num(found.covariance))


def _statsmodels_has(data: Dataset, node: str) -> bool:
    """It has no random intercepts by maximum likelihood, and no weighted multinomial model."""
    weighted = data.frequencies is not None or data.relative_weights is not None
    return data.group is None and not (weighted and data.columns[node].family == "multinomial")


def _by_statsmodels(fit: NodeFit, data: Dataset, node: str, basis: Basis, kept: Bools) -> NodeFit:
    from bnengine.inference.ordinary import fit_ordinary  # statsmodels takes a second to import.

    coefficients, covariance = np.zeros_like(fit.model.coefficients), np.zeros_like(fit.covariance)
    found = fit_ordinary(data, node, basis, fit.model.coefficients[:, kept], fit.model.dispersion)
    if found is None:
        return fit
    free = np.tile(kept, len(coefficients))
    coefficients[:, kept], covariance[np.ix_(free, free)] = found.coefficients, found.covariance
    model = replace(fit.model, coefficients=coefficients, dispersion=found.dispersion)
    return replace(fit, model=model, covariance=covariance, converged=True)


def _allowing_for_weights(fit: NodeFit, data: Dataset, node: str, design: Floats) -> NodeFit:
    if data.relative_weights is None:
        return fit
    rows = Rows.of(data, node, fit.model, fit.group_effects)
    if fit.method in ("firth", "padded") or fit.separated.any():
        inflation = influence.design_effects(rows, design, fit.covariance, data.relative_weights)
        covariance = fit.covariance * np.sqrt(np.outer(inflation, inflation))
        return replace(fit, covariance=covariance, inflation=inflation)
    df = fit.df if data.clusters is None else int(data.clusters.max())
    return replace(fit, covariance=influence.sandwich(rows, design, fit.covariance), df=df)
