"""A node's model as estimated, with its uncertainty."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from bnengine.arrays import Bools, Floats
from bnengine.data.column import Column
from bnengine.data.dataset import Dataset
from bnengine.families import family_named
from bnengine.families.base import Family, Response
from bnengine.models.estimation.node_model import NodeModel
from bnengine.terms import Product, Values

CONFIDENCE = 0.95


class Contrast(NamedTuple):
    """On the scale of the link, shaped (predictors, comparisons)."""

    estimate: Floats
    std_error: Floats
    lower: Floats
    upper: Floats


@dataclass(frozen=True, eq=False)
class FittedNode:
    """The masks are shaped like the model's coefficients, and the rest follow them flattened.

    Attributes:
        model: its parents begin with the adjustment variables; a dropped coefficient is 0.
        covariance: of the coefficients, then of any ancillary parameters not taken as known.
        method: "ml", "bayes", "firth", or "padded" where added observations stand in for the
            penalty, because the model has none of its own.
        collinear: coefficients that the data cannot tell from others.
        separated: coefficients that have no finite maximum-likelihood estimate.
        df: degrees of freedom of the t distribution behind the intervals; inf for the normal.
        inflation: what relative weights multiplied each variance by, where no sandwich is used.
        limits: the coefficients' lower and upper ones, where they are not simply from `df`.
        missing_information: each coefficient's fraction of it, if imputations were pooled.
        group_effects: the clusters' estimated intercepts, shaped (clusters, equations).
    """

    node: str
    model: NodeModel
    covariance: Floats
    method: str
    collinear: Bools
    separated: Bools
    converged: bool = True
    df: float = np.inf
    inflation: Floats | float = 1.0
    group_effects: Floats | None = None
    limits: Floats | None = None
    missing_information: Floats | None = None

    @property
    def estimable(self) -> Bools:
        return ~(self.collinear | (self.separated & (self.method == "ml")))

    @property
    def family(self) -> Family:
        return family_named(self.model.family)

    @property
    def errors(self) -> Floats:
        return np.sqrt(np.diag(self.covariance)[: self.model.coefficients.size])

    @property
    def quantile(self) -> float:
        """How many standard errors an interval reaches to each side."""
        return float(stdtrit(self.df, (1 + CONFIDENCE) / 2))

    def intervals(self) -> Floats:
        """Shaped (2, coefficients)."""
        if self.limits is not None:
            return self.limits
        return self.model.coefficients.ravel() + np.outer([-1, 1], self.quantile * self.errors)

    def response(self, data: Dataset) -> Response:
        return data.response(self.node)

    def predictors(self, data: Dataset) -> Floats:
        """At these rows. If they have clusters, these are taken for the ones that were fitted."""
        return self.model.predictors(data.columns, self._shift(data))

    def predict(self, data: Dataset) -> Floats:
        """A column of expected values, or each level's probability."""
        return self.model.mean(data.columns, self._shift(data))

    def logpdf(self, data: Dataset) -> Floats:
        """Each row's log-likelihood."""
        return self.family.logpdf(self.response(data), self.predictors(data), self.model.others)

    def draw(self, rng: np.random.Generator, data: Dataset) -> Column:
        """New values of the node, given these rows' parents."""
        return self.model.draw(rng, data.columns, self._shift(data))

    def contrast(self, low: Values, high: Values, product: Product | None = None) -> Contrast:
        """The change in the predictors between two settings of some parents, row by row.

        Parents that are not given are held fixed, so give both of any that interact. Given their
        `product`, it is the change in the effect of one as the other changes.
        """
        change = self.change(low, high, product)
        k, p = self.model.coefficients.shape
        blocks = [self.covariance[a * p : (a + 1) * p, a * p : (a + 1) * p] for a in range(k)]
        variances = np.array([((change @ block) * change).sum(axis=1) for block in blocks])
        estimate, error = self.model.coefficients @ change.T, np.sqrt(np.maximum(variances, 0))
        limits = estimate + np.multiply.outer([-1, 1], self.quantile * error)
        # A multiple of one coefficient has that one's own limits, which may be from a profile.
        for row in np.flatnonzero(np.count_nonzero(change, axis=1) == 1):
            column = np.flatnonzero(change[row])[0]
            own = self.intervals().reshape(2, k, p)[:, :, column] * change[row, column]
            limits[:, :, row] = own if change[row, column] > 0 else own[::-1]
        unknown = ~self.estimable @ (change != 0).T
        return Contrast(*np.where(unknown, np.nan, [estimate, error, *limits]))

    def change(self, low: Values, high: Values, product: Product | None = None) -> Floats:
        """What the coefficients are multiplied by in that contrast."""
        size, changes = len(next(iter(high.values()))), []
        for term in self.model.terms:
            if product and term.name == product.name:
                first, second = (
                    one.columns(high) - one.columns(low) for one in (product.first, product.second)
                )
                changes.append((first[:, :, None] * second[:, None]).reshape(size, -1))
            elif not product and set(term.variables) <= high.keys():
                changes.append(term.columns(high) - term.columns(low))
            else:
                changes.append(np.zeros((size, term.width)))
        return np.column_stack([np.zeros(size), *changes])

    def plausible_model(self, rng: np.random.Generator) -> NodeModel:
        """A draw from the approximate posterior. θ and the clusters' spread stay as estimated."""
        model = self.model
        spread = np.sqrt(self.df / rng.chisquare(self.df)) if np.isfinite(self.df) else 1.0
        step = spread * self._root @ rng.standard_normal(len(self._root))
        size, ancillary = model.coefficients.size, model.others
        if len(step) > size:  # Thresholds, which have to stay in order.
            ancillary = np.sort(np.abs(ancillary + step[size:]))
        elif self.family.least_squares and self.group_effects is None:
            ancillary = ancillary * spread
        coefficients = model.coefficients + step[:size].reshape(model.coefficients.shape)
        return replace(model, coefficients=coefficients, ancillary=ancillary)

    @cached_property
    def _root(self) -> Floats:
        return matrix_root(self.covariance)

    def _shift(self, data: Dataset) -> Floats:
        shift = data.offsets.get(self.node, np.zeros(data.n_stored))[:, None]
        if self.group_effects is None or data.clusters is None:
            return shift
        return np.asarray(shift + self.group_effects[data.clusters])


def matrix_root(covariance: Floats) -> Floats:
    """A matrix whose product with its transpose is the covariance, which may be singular."""
    errors = np.sqrt(np.diag(covariance))
    scales = np.where(errors > 0, errors, 1.0)
    values, vectors = np.linalg.eigh(covariance / np.outer(scales, scales))
    return np.asarray(errors[:, None] * vectors * np.sqrt(np.maximum(values, 0)))
