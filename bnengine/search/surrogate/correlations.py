"""The correlations of all the variables' columns, and what a parent costs."""

from typing import NamedTuple

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.compiled import kernel
from bnengine.data.dataset import Dataset
from bnengine.families import FAMILIES
from bnengine.graph.constraints import Space
from bnengine.models.glm.blocks import Blocks
from bnengine.models.inflation import weights_effect
from bnengine.models.linalg import add_multiple
from bnengine.models.missing.tables import stacked
from bnengine.scores.cache.score_cache import ScoreCache
from bnengine.scores.criteria import criterion_penalty
from bnengine.terms import Extension
from bnengine.work import Progress

_DEPENDENT = 1e-9


class Surrogate(NamedTuple):
    """Node v has the columns from `first[v]` to `first[v + 1]`, uncorrelated among themselves.

    Those before `curve[v]` are its simplest form as a parent, and its response as a child.

    Attributes:
        rows: the number of rows.
        price: by child, of a parent's column.
        surcharge: [child, parent].
        size_prior: by number of parents.
    """

    correlations: Floats
    first: Ints
    curve: Ints
    rows: float
    price: Floats
    surcharge: Floats
    size_prior: Floats
    allowed: Bools
    required: Bools
    limits: Ints


def surrogate_of(cache: ScoreCache, space: Space, progress: Progress) -> Surrogate:
    data, size = cache.data, len(cache.nodes)
    if surrogate_of not in data.memo:
        data.memo[surrogate_of] = _correlations(stacked(data), progress)
    correlations, first, curve = data.memo[surrogate_of]
    equations = np.array([data.columns[node].n_predictors for node in cache.nodes])
    price = criterion_penalty(cache.scorer.strictness, data).price(np.arange(size))
    return Surrogate(
        correlations,
        first,
        curve,
        float(data.n_rows),
        price * equations,
        np.ascontiguousarray(cache.surcharge[:, :size]),
        cache.prior.by_size(size) * weights_effect(data),
        np.ascontiguousarray(space.allowed),
        np.ascontiguousarray(space.required),
        space.limits.astype(np.int64),
    )


def _correlations(data: Dataset, progress: Progress) -> tuple[Floats, Ints, Ints]:
    """Given the adjustment variables, and within clusters for what differs within them."""
    names, weights = [*sorted(data.nodes), *data.adjust], data.row_weights
    forms = [data.forms.by_variable[name][:2] for name in names]
    first = np.cumsum([0, *(max(own[-1].width, 1) for own in forms)])
    blocks = Blocks(1 + first[-1], weights, data.n_rows)
    for name, (line, *wider) in zip(names, forms, strict=True):
        progress(0.0, "Searching over orderings")
        column, values = data.columns[name], {name: data.columns[name].values}
        stand_in = FAMILIES[column.family].stand_in(data.response(name), weights)
        blocks.add((line.columns(values) if stand_in is None else stand_in[:, :1]).T, True)
        for form in wider:
            blocks.add_term(Extension(name, form, line.width), values)
    if data.clusters is not None:
        varying = np.repeat([name not in data.cluster_level for name in names], np.diff(first))
        _centre_within(blocks, 1 + np.flatnonzero(varying), data.clusters)
    products, size = blocks.products(blocks.filled, progress), len(data.nodes)
    own, given = slice(1, 1 + first[size]), [0, *range(1 + first[size], len(products))]
    slopes = np.linalg.lstsq(products[np.ix_(given, given)], products[given, own])[0]
    left = products[own, own] - products[own, given] @ slopes
    _whiten(left, first[: size + 1], _DEPENDENT * data.n_rows)
    return left, first[: size + 1], first[:size] + [max(one[0].width, 1) for one in forms[:size]]


def _centre_within(blocks: Blocks, lines: Ints, clusters: Ints) -> None:
    clusters, weights = np.resize(clusters, blocks.weight.size), blocks.weight.ravel()
    totals = np.bincount(clusters, weights)
    for line in lines:
        means = np.bincount(clusters, blocks.x[:, line].ravel() * weights) / totals
        blocks.x[:, line] -= means[clusters].reshape(blocks.weight.shape)


@kernel
def _whiten(products: Floats, first: Ints, least: float) -> None:
    """Gram-Schmidt within each variable. A column that adds under `least` becomes zero."""
    for variable in range(len(first) - 1):
        for j in range(first[variable], first[variable + 1]):
            for earlier in range(first[variable], j):
                share = products[j, earlier]
                add_multiple(products[j], -share, products[earlier])
                for i in range(len(products)):
                    products[i, j] -= share * products[i, earlier]
            factor = 1 / np.sqrt(products[j, j]) if products[j, j] > least else 0.0
            for i in range(len(products)):
                products[j, i] *= factor
                products[i, j] *= factor
