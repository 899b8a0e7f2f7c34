"""A node's fit from those of its pieces and of the completed tables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from bnengine.arrays import Floats
from bnengine.data.dataset import Dataset
from bnengine.families import family_named
from bnengine.models.estimation.estimators import fit_node
from bnengine.models.estimation.fitted_node import CONFIDENCE, FittedNode
from bnengine.models.estimation.node_model import NodeModel
from bnengine.models.glm.estimates import estimate
from bnengine.models.missing.tables import completed, pooled_count
from bnengine.models.views import pieces, scope
from bnengine.terms import Term
from bnengine.work import Progress, part, silent


def estimate_node(
    data: Dataset,
    node: str,
    terms: Sequence[Term],
    estimator: str,
    progress: Progress = silent,
    profile: bool = True,
) -> FittedNode:
    """On the rows that the design gives the node, pooled over imputations if its model has gaps.

    Firth's estimates get `profile` intervals, unless they are pooled.
    """
    names = {node, *(name for term in terms for name in term.variables)}
    if not any(data.columns[name].n_missing for name in names):
        return _whole(data, node, terms, estimator, progress, profile)
    count = pooled_count(data)

    def fit_all(estimator: str) -> list[FittedNode]:
        tables = completed(data, count, progress, only=names)
        return [_whole(table, node, terms, estimator, silent, profile=False) for table in tables]

    fits = fit_all(estimator)
    if len({fit.method for fit in fits}) > 1 and fits[0].family.categorical:
        fits = fit_all("firth")  # Some tables are separated, and all must be fitted alike.
    return pooled(fits)


def working_fit(data: Dataset, node: str, terms: Sequence[Term]) -> FittedNode:
    """For predictions: always finite, by the vague prior, and with the model's own covariance.

    The data have no clusters, and no gaps in this model.
    """
    fits = []
    for view in pieces(data, node):
        found, column = estimate(view, node, terms, "bayes"), view.columns[node]
        parents = tuple(dict.fromkeys(name for term in terms for name in term.variables))
        model = NodeModel(
            column.family, column.levels, parents, found.coefficients, found.ancillary, terms=terms
        )
        nowhere = np.zeros(found.coefficients.shape, bool)
        fits.append(FittedNode(node, model, found.covariance, "bayes", nowhere, nowhere))
    return fits[0] if len(fits) == 1 else _joined(data, fits)


def pooled(fits: Sequence[FittedNode]) -> FittedNode:
    """By Rubin's rules."""
    first, size = fits[0], fits[0].model.coefficients.size
    estimates = np.array([np.append(fit.model.coefficients, fit.model.others) for fit in fits])
    estimates = estimates[:, : len(first.covariance)]
    within = np.mean([fit.covariance for fit in fits], axis=0)
    between = (1 + 1 / len(fits)) * np.atleast_2d(np.cov(estimates.T))
    total = np.diag(within + between)[:size]
    share = np.divide(np.diag(between)[:size], total, out=np.zeros(size), where=total > 0)
    df = pooled_df(share, len(fits), first.df)
    effects = [fit.group_effects for fit in fits if fit.group_effects is not None]
    model = replace(
        first.model,
        coefficients=estimates[:, :size].mean(axis=0).reshape(first.model.coefficients.shape),
        ancillary=np.median([fit.model.others for fit in fits], axis=0),
        group_sd=np.array([fit.model.group_sd for fit in fits]).mean(axis=0),
        ceiling=max(fit.model.ceiling for fit in fits),
    )
    reach = stdtrit(df, (1 + CONFIDENCE) / 2) * np.sqrt(total)
    return FittedNode(
        first.node,
        model,
        within + between,
        _least_ordinary(fits),
        np.any([fit.collinear for fit in fits], axis=0),
        np.any([fit.separated for fit in fits], axis=0),
        all(fit.converged for fit in fits),
        float(df.min()),
        group_effects=np.mean(effects, axis=0) if effects else None,
        limits=model.coefficients.ravel() + np.outer([-1, 1], reach),
        missing_information=share,
    )


def pooled_df(share: Floats, count: int, complete_df: float) -> Floats:
    """Barnard and Rubin's, where `share` of the variance is between `count` imputations."""
    of_imputations = (count - 1) / np.maximum(share, 1e-6) ** 2
    if np.isinf(complete_df):
        return np.asarray(of_imputations)
    observed = (complete_df + 1) / (complete_df + 3) * complete_df * np.maximum(1 - share, 1e-6)
    return np.asarray(1 / (1 / of_imputations + 1 / observed))


def _whole(
    data: Dataset,
    node: str,
    terms: Sequence[Term],
    estimator: str,
    progress: Progress,
    profile: bool,
) -> FittedNode:
    own, views, fits = scope(data, node), pieces(data, node), []
    for number, view in enumerate(views):
        step = part(progress, number / len(views), (number + 1) / len(views))
        fit = fit_node(view, node, terms, estimator, step)
        if profile and fit.method == "firth":
            from bnengine.models.estimation.profile import profile_limits  # Slow to import.

            fit = replace(fit, limits=profile_limits(view, fit, step))
        fits.append(fit)
    fit = fits[0] if len(fits) == 1 else _joined(own, fits)
    return replace(fit, model=replace(fit.model, by_cluster=node in data.cluster_level))


def _joined(data: Dataset, fits: Sequence[FittedNode]) -> FittedNode:
    """Each piece has one predictor, and their estimates are independent."""
    first, p = fits[0], len(fits[0].covariance)
    column = data.columns[first.node]
    covariance = np.zeros((len(fits) * p,) * 2)
    for a, fit in enumerate(fits):
        covariance[a * p : (a + 1) * p, a * p : (a + 1) * p] = fit.covariance
    effects = None
    if data.clusters is not None:
        effects = np.zeros((data.clusters.max() + 1, len(fits)))
        own = family_named(column.family).pieces(data.response(first.node))
        for line, fit, piece in zip(effects.T, fits, own, strict=True):
            present = data.clusters if piece.rows is None else data.clusters[piece.rows]
            line[np.unique(present)] = np.ravel(fit.group_effects)  # type: ignore[arg-type]
    model = replace(
        first.model,
        family=column.family,
        levels=column.levels,
        coefficients=np.vstack([fit.model.coefficients for fit in fits]),
        ancillary=np.concatenate([fit.model.others for fit in fits]),
        group_sd=np.hstack([fit.model.group_sd for fit in fits]),
    )
    return FittedNode(
        first.node,
        model,
        covariance,
        _least_ordinary(fits),
        np.vstack([fit.collinear for fit in fits]),
        np.vstack([fit.separated for fit in fits]),
        all(fit.converged for fit in fits),
        min(fit.df for fit in fits),
        group_effects=effects,
        limits=np.hstack([fit.intervals() for fit in fits]),
    )


def _least_ordinary(fits: Sequence[FittedNode]) -> str:
    return next((fit.method for fit in fits if fit.method != "ml"), "ml")
