"""A probability table, or a linear regression for each configuration of categorical parents."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.data.column import Column
from bnengine.data.dataset import Dataset
from bnengine.families import FAMILIES, family_named
from bnengine.families.base import Family
from bnengine.families.categorical import Multinomial
from bnengine.models.estimation.basis import design_matrix
from bnengine.models.estimation.fitted_node import matrix_root
from bnengine.models.estimation.node_model import NodeModel
from bnengine.models.glm.design import own_terms
from bnengine.models.inflation import inflation
from bnengine.models.missing.tables import stacked

MOST_CELLS = 1_000_000
_SPARE_ROWS = 5
"""A configuration gets a regression of its own if it has this many rows beyond its slopes."""


@dataclass(frozen=True, eq=False)
class GroupedModel(NodeModel):
    """Its coefficients and its ancillary have a first axis for the configuration of `factors`.

    A table is held as log odds against the first level.

    Attributes:
        factors: the categorical parents with their numbers of levels. The last changes fastest.
    """

    factors: Mapping[str, int] = field(default_factory=dict)

    @property
    def law(self) -> Family:
        return family_named(Multinomial.name if self.levels else self.family)

    def configurations(self, columns: Mapping[str, Column], size: int) -> Ints:
        numbers = np.zeros(size)
        for name, levels in self.factors.items():
            numbers = numbers * levels + columns[name].values
        return numbers.astype(np.intp)

    def others_at(self, columns: Mapping[str, Column], size: int) -> Floats:
        """The ancillary parameters, with a column for each row."""
        return self.others.T.take(self.configurations(columns, size), axis=1)

    def predictors(self, columns: Mapping[str, Column], shift: Floats) -> Floats:
        own = self.coefficients.T.take(self.configurations(columns, len(shift)), axis=2)
        values = {name: columns[name].values for name in self.parents}
        slopes = zip(own[1:], self.terms, strict=True)
        return np.asarray(sum((one * term.columns(values).T for one, term in slopes), own[0]).T)

    def mean(self, columns: Mapping[str, Column], shift: Floats) -> Floats:
        eta, others = self.predictors(columns, shift), self.others_at(columns, len(shift))
        return self.law.mean(eta, others[:, :, None])

    def draw(
        self, rng: np.random.Generator, columns: Mapping[str, Column], shift: Floats
    ) -> Column:
        eta, others = self.predictors(columns, shift), self.others_at(columns, len(shift))
        return Column(self.family, self.law.draw(rng, eta, others), self.levels)


@dataclass(frozen=True, eq=False)
class FittedTable:
    """Attributes:
    counts: [configuration, level], less what the design or gaps take of their information.
    imaginary: the size of a sample, shared out among the configurations, that has the node's
        overall distribution. It fills the empty ones, and keeps every probability above 0.
    """

    shape: GroupedModel
    counts: Floats
    imaginary: float

    @property
    def model(self) -> GroupedModel:
        return self._with(self._posterior)

    @property
    def covariance(self) -> Floats:
        """Of the log odds, such that the probabilities get the Dirichlet's."""
        alpha = self._posterior
        total, eye = alpha.sum(axis=1)[:, None, None], np.eye(alpha.shape[1] - 1)
        return np.asarray((eye / alpha[:, 1:, None] + 1 / alpha[:, :1, None]) * total / (total + 1))

    def plausible_model(self, rng: np.random.Generator) -> GroupedModel:
        return self._with(np.maximum(rng.gamma(self._posterior), 1e-300))

    @property
    def _posterior(self) -> Floats:
        overall = self.counts.sum(axis=0) + 1
        return np.asarray(self.counts + self.imaginary / len(self.counts) * overall / overall.sum())

    def _with(self, odds: Floats) -> GroupedModel:
        logs = np.log(odds)
        return replace(self.shape, coefficients=(logs[:, 1:] - logs[:, :1])[:, :, None])


@dataclass(frozen=True, eq=False)
class FittedGroups:
    """`covariance` is by configuration, of the coefficients and then the standard deviation."""

    model: GroupedModel
    covariance: Floats

    def plausible_model(self, rng: np.random.Generator) -> GroupedModel:
        model = self.model
        steps = np.array([matrix_root(c) @ rng.standard_normal(len(c)) for c in self.covariance])
        return replace(
            model,
            coefficients=model.coefficients + steps[:, None, :-1],
            ancillary=model.others * np.exp(steps[:, -1:] / model.others),
        )


def fit_grouped(
    data: Dataset, node: str, parents: Sequence[str], imaginary: float = 1.0
) -> FittedTable | FittedGroups | None:
    """None if there is no such model: for this family, a table on a number, or too many cells."""
    column, parents = data.columns[node], [*data.adjust, *parents]
    factors = {name: len(data.columns[name].levels) for name in parents}
    numeric = own_terms(data, [name for name in parents if not factors[name]])
    factors = {name: levels for name, levels in factors.items() if levels}
    size, levels = math.prod(factors.values()), len(column.levels)
    fits = not numeric if levels else FAMILIES[column.family].least_squares
    if not fits or size * max(levels, 1) > MOST_CELLS or any(one.width != 1 for one in numeric):
        return None
    shape = GroupedModel(
        column.family,
        column.levels,
        tuple(parents),
        np.zeros(0),
        np.zeros((size, 0)),
        terms=tuple(numeric),
        factors=factors,
    )
    table = stacked(data)
    groups, weights = shape.configurations(table.columns, table.n_stored), table.row_weights
    if inflated := inflation(data):
        variables = [*sorted(data.nodes), *data.adjust]
        own = [variables.index(name) for name in (node, *parents)]
        weights = weights / inflated.by_arc[own[0], own].max()
    if levels:
        cells = groups * levels + table.columns[node].codes
        counts = np.bincount(cells, weights, size * levels).reshape(size, levels)
        return FittedTable(shape, counts.astype(float), imaginary)
    x, y = design_matrix(table, numeric), table.columns[node].design()[:, 0]
    return _regressions(shape, x, y, weights, groups)


def _regressions(
    shape: GroupedModel, x: Floats, y: Floats, weights: Floats, groups: Ints
) -> FittedGroups:
    """A configuration with too few rows takes the regression of all, with the doubt of a few."""
    enough, size = x.shape[1] - 1 + _SPARE_ROWS, len(shape.others)
    pooled, doubt = _least_squares(x, y, weights)
    estimates = np.tile(pooled, (size, 1))
    covariance = np.tile(doubt * max(weights.sum() / enough, 1), (size, 1, 1))
    for group in np.flatnonzero(np.bincount(groups, weights) >= enough):
        rows = groups == group
        own, own_doubt = _least_squares(x[rows], y[rows], weights[rows])
        if own[-1] > 1e-9 * pooled[-1]:
            estimates[group], covariance[group] = own, own_doubt
    model = replace(shape, coefficients=estimates[:, None, :-1], ancillary=estimates[:, -1:])
    return FittedGroups(model, covariance)


def _least_squares(x: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The coefficients and then the standard deviation, with their covariance."""
    root, scales = np.sqrt(weights), np.maximum(np.abs(x).max(axis=0), 1e-300)
    inverse = np.linalg.pinv(x / scales * root[:, None]) / scales[:, None]
    coefficients, df = inverse @ (y * root), max(weights.sum() - x.shape[1], 1.0)
    variance = weights @ (y - x @ coefficients) ** 2 / df
    covariance = np.diag(np.full(x.shape[1] + 1, variance / (2 * df)))
    covariance[:-1, :-1] = variance * inverse @ inverse.T
    return np.append(coefficients, np.sqrt(variance)), covariance
