"""Each row's pull on the coefficients, and what follows from it: sandwich errors and leverage."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.dataset import Dataset
from bnengine.families import FAMILIES
from bnengine.inference.simulation.generator import NodeModel


class Rows(NamedTuple):
    """A node's model at the rows of the data. `mean` is as `Family.mean` gives it."""

    data: Dataset
    node: str
    model: NodeModel
    mean: Floats

    @classmethod
    def of(cls, data: Dataset, node: str, model: NodeModel, group_effects: Floats | None) -> "Rows":
        shift = data.offsets.get(node, np.zeros(data.n_stored))[:, None]
        if group_effects is not None:
            shift = shift + group_effects[data.clusters]
        return cls(data, node, model, model.mean(data.columns, shift))

    def residuals(self) -> Floats:
        """Observed less expected, shaped (rows, equations)."""
        expected = self.mean[:, 1:] if self.model.levels else self.mean
        return self.data.columns[self.node].design() - expected

    def variance(self) -> Floats:
        """Of a Gaussian or count node's value."""
        if not FAMILIES[self.model.family].count:
            return np.full_like(self.mean, self.model.dispersion**2)
        poisson = self.model.family == "poisson"
        return self.mean if poisson else self.mean + self.mean**2 / self.model.dispersion

    def scores(self) -> Floats:
        """The derivatives of each row's log-likelihood in its linear predictors."""
        if self.model.levels:
            return self.residuals()
        slope = self.mean if FAMILIES[self.model.family].count else 1.0
        return self.residuals() * slope / np.maximum(self.variance(), 1e-300)

    def possible_scores(self) -> Iterator[Floats]:
        """Arrays whose outer products sum to a category's or a count's information, row by row."""
        if not self.model.levels:
            yield self.mean / np.sqrt(np.maximum(self.variance(), 1e-300))
        for level, indicator in enumerate(np.eye(len(self.model.levels))):
            yield np.sqrt(self.mean[:, [level]]) * (indicator - self.mean)[:, 1:]


def sandwich(rows: Rows, design: Floats, covariance: Floats) -> Floats:
    """The covariance that holds when rows carry sampling weights, as R's svyglm gives it.

    The independent units are the clusters if there are any, and otherwise the rows.
    """
    data = rows.data
    pulls = _by_coefficient(rows.scores(), design) @ covariance * data.row_weights[:, None]
    if data.clusters is not None:
        pulls = np.column_stack([np.bincount(data.clusters, pull) for pull in pulls.T])
    elif data.frequencies is not None:
        pulls /= np.sqrt(data.frequencies)[:, None]
    units = data.n_rows if data.clusters is None else len(pulls)
    return pulls.T @ pulls * units / (units - 1)


def design_effects(rows: Rows, design: Floats, covariance: Floats, weights: Floats) -> Floats:
    """By how much relative `weights` inflate each variance, if the model is right.

    Separated rows have residuals near zero, so a sandwich of residuals would call them certain.
    """
    pulls = sum(
        (_by_coefficient(scores, design) @ covariance) ** 2 for scores in rows.possible_scores()
    )
    plain = rows.data.row_weights @ pulls
    weighted = (rows.data.row_weights * weights) @ pulls
    return np.divide(weighted, plain, out=np.ones_like(plain), where=plain > 0)


def with_firth_rows(rows: Rows, design: Floats, covariance: Floats) -> Dataset:
    """The data with the fractional observations that Firth's penalty amounts to at this fit.

    Their ordinary fit is Firth's, which carries the penalty over to a solver that lacks it.
    """
    data, node = rows.data, rows.node
    every, observed = np.arange(data.n_stored), data.columns[node].values
    halves = [
        np.sum((flat @ covariance) * flat, axis=1) / 2
        for flat in (_by_coefficient(scores, design) for scores in rows.possible_scores())
    ]
    if rows.model.levels:
        values = [np.full(data.n_stored, float(level)) for level in range(len(halves))]
        shares = [half + (observed == level) for level, half in enumerate(halves)]
    else:
        # A count rises by a fraction on average, yet stays whole, if part of its row jumps.
        jump = np.floor(2 * halves[0]) + 1
        values, shares = [observed, observed + jump], [1 - halves[0] / jump, halves[0] / jump]
    stacked = data.resampled(np.tile(every, len(values)))
    frequencies = np.concatenate(shares) * (
        1 if stacked.frequencies is None else stacked.frequencies
    )
    return stacked.resampled(
        np.arange(stacked.n_stored),
        frequencies=np.maximum(frequencies, 1e-12),
        values={node: np.concatenate(values)},
    )


def _by_coefficient(scores: Floats, design: Floats) -> Floats:
    return (scores[:, :, None] * design[:, None, :]).reshape(len(design), -1)
