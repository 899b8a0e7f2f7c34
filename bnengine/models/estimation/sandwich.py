"""What follows from each row's influence on the coefficients: robust errors, and leverage."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bnengine.arrays import Bools, Floats
from bnengine.data.dataset import Dataset
from bnengine.data.designs.sampling import Units
from bnengine.models.estimation.basis import Basis
from bnengine.models.estimation.fitted_node import FittedNode
from bnengine.models.inflation import between_units, unit_totals


def allowing_for_sampling(fit: FittedNode, data: Dataset, design: Floats) -> FittedNode:
    """With the covariance by Taylor linearisation, as R's svyglm gives it.

    The independent units are a survey's, or else the clusters, or else the rows.
    """
    if fit.method in ("firth", "padded") or fit.separated.any():
        inflation = _design_effects(fit, data, design)
        covariance = fit.covariance * np.sqrt(np.outer(inflation, inflation))
        return replace(fit, covariance=covariance, inflation=inflation)
    influence = _influence(fit, data, design)
    if data.units:
        influence = between_units(unit_totals(influence, data.units), data.units)
        return replace(fit, covariance=influence.T @ influence, df=data.units.df)
    units, df = data.n_rows, fit.df
    if data.clusters is not None:
        influence = unit_totals(influence, Units.unstratified(data.clusters))
        units, df = len(influence), len(influence) - 1
    elif data.frequencies is not None:
        influence /= np.sqrt(data.frequencies)[:, None]
    return replace(fit, covariance=influence.T @ influence * units / (units - 1), df=df)


def _influence(fit: FittedNode, data: Dataset, design: Floats) -> Floats:
    y, eta, weights = fit.response(data), fit.predictors(data), data.row_weights
    gradients = fit.family.row_gradients(y, design, eta, fit.model.others, weights)
    return np.asarray(gradients @ fit.covariance * weights[:, None])


def with_expected_information(
    fit: FittedNode, data: Dataset, design: Floats, kept: Bools
) -> FittedNode:
    """For a family with one predictor."""
    basis = Basis.of(design[:, kept])
    scores = _possible_scores(fit, data, basis.design)
    information = sum(one.T @ (one * data.row_weights[:, None]) for one in scores)
    covariance = np.zeros_like(fit.covariance)
    covariance[np.ix_(kept, kept)] = basis.to_units @ np.linalg.solve(information, basis.to_units.T)
    return replace(fit, covariance=covariance)


def with_firth_rows(fit: FittedNode, data: Dataset, design: Floats) -> Dataset:
    """The data with the fractional observations that Firth's penalty amounts to at this fit.

    Their ordinary fit is Firth's, which carries the penalty over to a solver that lacks it.
    """
    scores = _possible_scores(fit, data, design)
    halves = [np.sum((one @ fit.covariance) * one, axis=1) / 2 for one in scores]
    values, shares = zip(*fit.family.firth_rows(fit.response(data), halves), strict=True)
    stacked = data.take(np.tile(np.arange(data.n_stored), len(values)))
    repeats = 1 if stacked.frequencies is None else stacked.frequencies
    column = replace(data.columns[fit.node], values=np.concatenate(values))
    return stacked.take(
        np.arange(stacked.n_stored),
        frequencies=np.maximum(np.concatenate(shares) * repeats, 1e-12),
        columns=stacked.columns | {fit.node: column},
    )


def _design_effects(fit: FittedNode, data: Dataset, design: Floats) -> Floats:
    """By how much the sampling inflates each variance, if the model is right.

    Separated rows have residuals near zero, so a sandwich of residuals would call them certain.
    """
    weights = data.row_weights
    relative = np.ones(len(weights)) if data.relative_weights is None else data.relative_weights
    if fit.family.margins(fit.response(data)) is None:
        squares = np.ones((len(weights), len(fit.covariance)))
    else:
        scores = _possible_scores(fit, data, design)
        squares = np.asarray(sum((one @ fit.covariance) ** 2 for one in scores))
    effects = _ratio((weights * relative) @ squares, weights @ squares)
    if data.units:
        influence = _influence(fit, data, design)
        between = between_units(unit_totals(influence, data.units), data.units)
        effects *= np.maximum(_ratio((between**2).sum(axis=0), (influence**2).sum(axis=0)), 1.0)
    return effects


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.divide(above, below, out=np.ones_like(below), where=below > 0)


def _possible_scores(fit: FittedNode, data: Dataset, design: Floats) -> Iterator[Floats]:
    for scores in fit.family.possible_scores(fit.predictors(data), fit.model.others):
        yield _by_coefficient(scores, design)


def _by_coefficient(scores: Floats, design: Floats) -> Floats:
    return (scores[:, :, None] * design[:, None, :]).reshape(len(design), -1)
