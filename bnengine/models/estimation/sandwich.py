"""What follows from each row's influence on the coefficients: robust errors, and leverage."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bnengine.arrays import Bools, Floats
from bnengine.data.dataset import Dataset
from bnengine.models.estimation.basis import Basis
from bnengine.models.estimation.fitted_node import FittedNode


def allowing_for_weights(fit: FittedNode, data: Dataset, design: Floats) -> FittedNode:
    """With the covariance that holds when rows carry sampling weights, as R's svyglm gives it.

    The independent units are the clusters if there are any, and otherwise the rows.
    """
    if fit.method in ("firth", "padded") or fit.separated.any():
        inflation = _design_effects(fit, data, design)
        covariance = fit.covariance * np.sqrt(np.outer(inflation, inflation))
        return replace(fit, covariance=covariance, inflation=inflation)
    gradient = fit.family.gradient(fit.response(data), fit.predictors(data), fit.model.others)
    influence = _by_coefficient(gradient, design) @ fit.covariance * data.row_weights[:, None]
    units, df = data.n_rows, fit.df
    if data.clusters is not None:
        influence = np.column_stack([np.bincount(data.clusters, one) for one in influence.T])
        units, df = len(influence), len(influence) - 1
    elif data.frequencies is not None:
        influence /= np.sqrt(data.frequencies)[:, None]
    return replace(fit, covariance=influence.T @ influence * units / (units - 1), df=df)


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
    stacked = data.resampled(np.tile(np.arange(data.n_stored), len(values)))
    repeats = 1 if stacked.frequencies is None else stacked.frequencies
    return stacked.resampled(
        np.arange(stacked.n_stored),
        frequencies=np.maximum(np.concatenate(shares) * repeats, 1e-12),
        values={fit.node: np.concatenate(values)},
    )


def _design_effects(fit: FittedNode, data: Dataset, design: Floats) -> Floats:
    """By how much relative weights inflate each variance, if the model is right.

    Separated rows have residuals near zero, so a sandwich of residuals would call them certain.
    """
    assert data.relative_weights is not None
    squares = sum((one @ fit.covariance) ** 2 for one in _possible_scores(fit, data, design))
    plain = data.row_weights @ squares
    weighted = (data.row_weights * data.relative_weights) @ squares
    return np.divide(weighted, plain, out=np.ones_like(plain), where=plain > 0)


def _possible_scores(fit: FittedNode, data: Dataset, design: Floats) -> Iterator[Floats]:
    for scores in fit.family.possible_scores(fit.predictors(data), fit.model.others):
        yield _by_coefficient(scores, design)


def _by_coefficient(scores: Floats, design: Floats) -> Floats:
    return (scores[:, :, None] * design[:, None, :]).reshape(len(design), -1)
