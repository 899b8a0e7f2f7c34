"""An outcome's average over the observed rows, had they all had one value of the exposure.

The outcome's regression predicts each row. The residuals of the rows that did have that value,
weighted by the inverse of their chance of it, correct the average. It is right if either model is
(Robins, Rotnitzky and Zhao 1994). A numeric exposure has no such rows, and rests on the regression.
Standard errors come from each row's influence on the average.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.column import Column
from bnengine.data.dataset import Dataset
from bnengine.families.continuous import Gaussian
from bnengine.inference.total.covariates import orthonormal
from bnengine.inference.total.outcomes import outcome_of
from bnengine.models.estimation.basis import design_matrix
from bnengine.models.estimation.combining import working_fit
from bnengine.models.inflation import between_units, unit_totals
from bnengine.models.views import marginal, scope
from bnengine.terms import Linear, Term

RARE = 0.02
"""A row whose chance of a value is below this share of the average chance has no counterpart."""
_STEP = 1e-5
_LEAST_RESIDUAL = 0.3
_CLUSTERS_FOR_A_COLUMN = 6


class Average(NamedTuple):
    """`influence` is shaped (rows, quantities), and its sum approximates the error of `values`."""

    values: Floats
    influence: Floats


def chances_of(data: Dataset, exposure: str, covariates: Sequence[Term]) -> Floats:
    """Each row's probability of each level of the exposure."""
    fit = working_fit(data, exposure, covariates)
    eta = design_matrix(data, covariates) @ fit.model.coefficients.T
    return fit.family.mean(eta, fit.model.others)


def _residual_sizes(data: Dataset, design: Floats) -> Floats:
    """A fit bends towards its heavy rows. These are their residuals' SDs over the errors' in least
    squares (Bell and McCaffrey 2002)."""
    own = np.ones(len(design)) if data.relative_weights is None else data.relative_weights
    root = np.sqrt(data.row_weights)[:, None]
    basis = orthonormal(design * root) / root
    spread = (basis.T * (own * data.row_weights)) @ basis
    variances = 1 - 2 * own * (basis**2).sum(axis=1) + (basis @ spread * basis).sum(axis=1)
    return np.asarray(np.sqrt(np.maximum(variances, _LEAST_RESIDUAL**2)))


class Standardiser:
    """For one table with no gaps. `terms` are those of the exposure and then the covariates.

    Unless it is to be `crude`, any clusters are adjusted for too. It may take its chances of
    exposure from another that it is `like`.
    """

    def __init__(
        self,
        table: Dataset,
        outcome: str,
        terms: Sequence[Term],
        times: Floats | None,
        crude: bool = False,
        like: "Standardiser | None" = None,
    ) -> None:
        self.exposure, self.covariates = (
            terms[0].name,
            [t for t in terms if terms[0].name not in t.variables],
        )
        data = scope(table, outcome)
        data = self.data = data if data.clusters is None else marginal(data)
        self._cluster_columns = 0
        if table.group and data.units and not crude:
            data, terms = self._with_cluster_means(terms)
        self._terms, self._values = terms, {name: one.values for name, one in data.columns.items()}
        fit = working_fit(data, outcome, terms)
        self._design, self._slopes = design_matrix(data, terms), fit.model.coefficients.T
        self._eta = self._design @ self._slopes
        self.outcome = outcome_of(data, fit, self._eta, times)
        self._weights = self.outcome.weights / self.outcome.weights.sum()
        y, size = fit.response(data), self._slopes.size
        shifted = self._eta if y.offset is None else self._eta + y.offset[:, None]
        gradients = fit.family.row_gradients(
            y, self._design, shifted, fit.model.others, data.row_weights
        )
        self._shrunk = _residual_sizes(data, self._design)[:, None]
        pulls = gradients * data.row_weights[:, None] / self._shrunk
        self._on_slopes = pulls @ fit.covariance[:, :size]
        self.chances: Floats | None = like.chances if like else None
        if data.columns[self.exposure].levels and not like:
            self.chances = chances_of(self.data, self.exposure, self.covariates)

    @property
    def df(self) -> float:
        if self.data.units:
            return max(self.data.units.df - self._cluster_columns, 1)
        return max(self.data.n_rows - len(self._slopes), 1)

    def variances(self, influence: Floats) -> Floats:
        data = self.data
        if data.units:
            between = between_units(unit_totals(influence, data.units), data.units)
            return np.asarray((between**2).sum(axis=0) * data.units.df / self.df)
        people = np.ones(data.n_stored) if data.frequencies is None else data.frequencies
        return np.asarray(influence.T**2 @ (1 / people))

    def stand_ins(self, value: float) -> Floats:
        """The rows' weights, summing to 1, when those with this value stand in for everyone."""
        if self.chances is None:
            return np.asarray(self._weights)
        chances = self.chances[:, int(value)]
        floor = RARE * (self._weights @ chances)
        weights = (
            self._weights * (self._values[self.exposure] == value) / np.maximum(chances, floor)
        )
        return np.asarray(weights / weights.sum())

    def average(self, value: float) -> Average:
        outcome, everyone, stand_ins = self.outcome, self._weights, self.stand_ins(value)
        design = self._design_at(value)
        eta = design @ self._slopes
        outcome.among(stand_ins, self._eta)
        predicted, residuals = outcome.predicted(eta), outcome.residuals(self._eta)
        mean, error = everyone @ predicted, stand_ins @ residuals
        observed = np.maximum(stand_ins @ outcome.predicted(self._eta), 1e-300)
        factor = np.where(outcome.proportional, mean / observed, 1.0)
        by_slopes = self._by_slopes(outcome.predicted, eta, design, everyone)
        by_slopes += factor * self._by_slopes(outcome.residuals, self._eta, self._design, stand_ins)
        influence = everyone[:, None] * (predicted - mean) + self._on_slopes @ by_slopes
        influence += factor * stand_ins[:, None] * (residuals - error) / self._shrunk
        return Average(outcome.tidied(mean + factor * error), influence)

    def change(self, baseline: float, value: float) -> Average:
        """What the value changes in those at the baseline, if their other variables stay."""
        weights, (before, after) = self.stand_ins(baseline), map(self._design_at, (baseline, value))
        predicted = self.outcome.predicted
        changes = predicted(after @ self._slopes) - predicted(before @ self._slopes)
        by_slopes = self._by_slopes(predicted, after @ self._slopes, after, weights)
        by_slopes -= self._by_slopes(predicted, before @ self._slopes, before, weights)
        mean = weights @ changes
        return Average(mean, weights[:, None] * (changes - mean) + self._on_slopes @ by_slopes)

    def _design_at(self, value: float) -> Floats:
        design, start = self._design.copy(), 1
        values = self._values | {self.exposure: np.full(len(design), value)}
        for term in self._terms:
            if self.exposure in term.variables:
                design[:, start : start + term.width] = term.columns(values)
            start += term.width
        return design

    def _by_slopes(
        self, function: Callable[[Floats], Floats], eta: Floats, design: Floats, weights: Floats
    ) -> Floats:
        """The derivatives of a weighted sum of rows by the coefficients, by differences in eta."""
        steps = _STEP * np.eye(eta.shape[1])
        changes = ((function(eta + step) - function(eta - step)) / (2 * _STEP) for step in steps)
        return np.vstack([design.T @ (weights[:, None] * change) for change in changes])

    def _with_cluster_means(self, terms: Sequence[Term]) -> tuple[Dataset, list[Term]]:
        """Given the clusters' means of the columns, an effect is one within clusters (Mundlak
        1978), which may differ in both exposure and outcome."""
        data = self.data
        added: dict[str, Column] = {}
        assert data.units is not None
        clusters, weights = data.units.of_row, data.row_weights
        totals = np.maximum(np.bincount(clusters, weights), 1e-300)
        own = [term for term in terms if set(term.variables) <= data.cluster_level]
        self._cluster_columns = sum(term.width for term in own)
        for term in terms:
            room = data.units.df / _CLUSTERS_FOR_A_COLUMN - self._cluster_columns
            if (
                self.exposure in data.cluster_level
                or term in own
                or (term is not terms[0] and term.width > room)
            ):
                continue
            for column in term.columns(
                {name: data.columns[name].values for name in term.variables}
            ).T:
                means = (np.bincount(clusters, weights * column) / totals)[clusters]
                if np.ptp(means) > 1e-6 * np.ptp(column):
                    added[f"\0mean {len(added)}"] = Column(Gaussian.name, means)
                    self._cluster_columns += 1
        return data.replace(columns=data.columns | added), [*terms, *map(Linear, added)]
