"""Likelihood ratios of one table without gaps, by regressions or by contingency tables.

Variables are numbered as the nodes by name, and then the adjustment variables. Each ratio comes in
two parts, so that a plain trend does not drown in the parameters of curves and levels.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.families import FAMILIES
from bnengine.models.base import UNSCORABLE
from bnengine.models.tables.association import associations
from bnengine.models.tables.counting import Factors
from bnengine.models.views import sample_size
from bnengine.scores.additive.term_sets import Numbering, TermSets

_ROWS_FOR_A_CURVE = 5
"""A variable keeps its line unless a model has this many rows for each parameter."""
_LEAST_FACTOR = 0.1


class Ratios(NamedTuple):
    """Twice the gain in log-likelihood, and its degrees of freedom, which are 0 if there is none.

    Both are shaped (tests, 2): first the trend, and then the rest.
    """

    deviance: Floats
    df: Floats


class Regressions:
    """Whether a further parent improves a child's regression on some given ones."""

    def __init__(self, data: Dataset) -> None:
        nodes = sorted(data.nodes)
        self._numbering = numbering = Numbering(nodes, data.adjust, data.forms)
        self._sets = TermSets(_free_to_vary(data), "ml", numbering)
        self._rows = np.array([sample_size(data, node) for node in nodes])
        self._always_curved = _marked(numbering, data.forms.curved)
        self._by_cluster = _marked(numbering, data.cluster_level)
        self._clusters = 0 if data.clusters is None else data.clusters.max() + 1
        self._widths = np.array([data.columns[name].width for name in numbering.variables] + [0])

    def forms(self, children: Ints, given: Ints) -> Ints:
        """The terms of each child's model without the further parent.

        They are chosen without a look at that parent, and so leave its test its distribution. AIC
        chooses, since a curve that a stricter criterion left out could pass for a dependence.
        """
        distinct, which = np.unique(np.column_stack([children, given]), axis=0, return_inverse=True)
        children, given = distinct[:, 0], distinct[:, 1:]
        variables = self._variables(children, given)
        offered = self._numbering.extensions[variables]
        fixed = np.column_stack([given, self._products(variables)])
        wider = np.full_like(offered, -1)
        wider[:, :, 0] = np.where(self._always_curved[variables], offered[:, :, 0], -1)

        def terms(rows: Ints | slice, forms: Ints) -> Ints:
            return np.hstack([fixed[rows], forms[:, :, 0], forms[:, :, 1]])

        value, df = self._fit(children, terms(slice(None), wider))
        best = value - df
        for step in range(2):
            for place in range(variables.shape[1]):
                rows = np.flatnonzero(offered[:, place, step] != wider[:, place, step])
                trial = wider[rows]
                trial[:, place, : step + 1] = offered[rows, place, : step + 1]
                value, df = self._fit(children[rows], terms(rows, trial))
                roomy = df * _ROWS_FOR_A_CURVE <= self._rows[children[rows]]
                won = roomy & (value - df > best[rows])
                wider[rows[won]], best[rows[won]] = trial[won], (value - df)[won]
        return terms(slice(None), wider)[which]

    def ratios(self, children: Ints, parents: Ints, given: Ints, forms: Ints) -> Ratios:
        """The parent's line, and then its curve or its levels with its declared interactions."""
        variables = self._variables(children, given)
        products = self._products(np.column_stack([variables, parents]))
        added = np.where(products == self._products(variables), -1, products)
        line = np.column_stack([forms, parents])
        curve = np.column_stack([line, added, self._numbering.extensions[parents, 0]])
        value, df = np.stack([self._fit(children, one) for one in (forms, line, curve)], axis=2)
        gain, extra = np.diff(value), np.diff(df)
        usable = np.isfinite(gain) & (extra > 0)
        usable[:, 1] &= df[:, 2] * _ROWS_FOR_A_CURVE <= self._rows[children]

        # Bartlett's factor for a linear model. What is constant in clusters has only their number.
        used = (df[:, 1:] - extra / 2) / self._rows[children, None]
        if self._clusters:
            beside = (self._widths * self._by_cluster)[variables].sum(axis=1)
            between = (2 + beside[:, None] + extra.cumsum(axis=1) - extra / 2) / self._clusters
            used = np.where(self._by_cluster[parents, None], np.maximum(used, between), used)
        deviance = 2 * gain.clip(0) * np.maximum(1 - used, _LEAST_FACTOR)
        return Ratios(np.where(usable, deviance, 0.0), np.where(usable, extra, 0.0))

    def seconds(self, children: Ints, terms: Ints) -> Floats:
        """What one fit typically takes."""
        return self._sets.cost(children.astype(np.int32), terms)

    def _fit(self, children: Ints, terms: Ints) -> Floats:
        """A line of log-likelihoods, NaN where there is none, and one of degrees of freedom."""
        floor, price = np.full(len(children), -np.inf), np.zeros(len(children))
        fits = self._sets.fit(children.astype(np.int32), terms, floor, price)
        return np.array([np.where(fits.flags & UNSCORABLE, np.nan, fits.value), fits.df])

    def _variables(self, children: Ints, given: Ints) -> Ints:
        adjusted = self._sets.adjusted[children]
        numbers = len(self._numbering.nodes) + np.arange(adjusted.shape[1])
        return np.hstack([given, np.where(adjusted, numbers, -1)])

    def _products(self, variables: Ints) -> Ints:
        terms = np.full((len(variables), len(self._numbering.products)), -1)
        for line, (term, one, other) in zip(terms.T, self._numbering.products, strict=True):
            line[(variables == one).any(axis=1) & (variables == other).any(axis=1)] = term
        return terms


class Tables:
    """Whether two categorical nodes are associated in the strata of the given ones."""

    def __init__(self, data: Dataset) -> None:
        columns = [data.columns[name] for name in (*sorted(data.nodes), *data.adjust)]
        self._factors = Factors.of(columns, data.row_weights)
        self._adjusters = np.arange(len(data.nodes), len(columns))
        self._ranked = np.array(
            [len(one.levels) == 2 or FAMILIES[one.family].ordered for one in columns]
        )

    def cells(self, first: Ints, second: Ints, given: Ints) -> Floats:
        levels = np.append(self._factors.levels, 1.0)
        return np.asarray(levels[self._variables(first, second, given)].prod(axis=1))

    def ratios(self, first: Ints, second: Ints, given: Ints) -> Ratios:
        """The trend, if both have ranked levels, and then the whole table."""
        found = associations(self._factors, self._variables(first, second, given))
        found[~(self._ranked[first] & self._ranked[second]), :2] = 0.0
        return Ratios(found[:, ::2], found[:, 1::2])

    def _variables(self, first: Ints, second: Ints, given: Ints) -> Ints:
        adjusters = np.tile(self._adjusters, (len(given), 1))
        return np.ascontiguousarray(np.column_stack([adjusters, given, first, second]), np.int64)


def _marked(numbering: Numbering, names: Collection[str]) -> Bools:
    """By variable, with a last entry for the padding."""
    return np.array([name in names for name in numbering.variables] + [False])


def _free_to_vary(data: Dataset) -> Dataset:
    """A count varies more than Poisson's when a cause is left out, as in most tests one is."""
    freed = {
        node: replace(data.columns[node], family=wider)
        for node, family in data.families.items()
        if (wider := FAMILIES[family].overdispersed_family)
    }
    return data.replace(columns=data.columns | freed, _forms=data.forms) if freed else data
