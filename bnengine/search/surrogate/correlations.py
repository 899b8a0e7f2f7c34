"""The correlations of all the variables' columns, and what a parent costs."""

from typing import NamedTuple

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.compiled import kernel
from bnengine.data.dataset import Dataset
from bnengine.families import FAMILIES
from bnengine.graph.constraints import Space
from bnengine.models.inflation import weights_effect
from bnengine.models.linalg import add_multiple
from bnengine.models.missing.tables import stacked
from bnengine.scores.cache.score_cache import ScoreCache
from bnengine.scores.criteria import criterion_penalty

_ROWS_AT_ONCE = 20_000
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


def surrogate_of(cache: ScoreCache, space: Space) -> Surrogate:
    data, size = cache.data, len(cache.nodes)
    if surrogate_of not in data.memo:
        data.memo[surrogate_of] = _correlations(stacked(data))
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


def _correlations(data: Dataset) -> tuple[Floats, Ints, Ints]:
    """Given the adjustment variables."""
    names, weights = [*sorted(data.nodes), *data.adjust], data.row_weights
    lines, straight = [], []
    for name in names:
        column, forms = data.columns[name], data.forms.by_variable[name]
        own = FAMILIES[column.family].stand_in(data.response(name), weights)
        term = forms[min(1, len(forms) - 1)]
        columns = term.columns({name: column.values}) if own is None else own[:, :1]
        if column.levels and len(forms) > 1:  # Indicators hold the trend, but do not begin with it.
            columns = np.hstack([column.design(), columns[:, 1:]])
        lines.append(_centred(data, name, columns.T))
        straight.append(max(forms[0].width, 1))
    first = np.cumsum([0, *map(len, lines)])
    products, scale = np.zeros((first[-1],) * 2), np.sqrt(weights)
    for start in range(0, len(weights), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        block = np.vstack([own[:, rows] for own in lines]) * scale[rows]
        products += block @ block.T
    size, end = len(data.nodes), first[len(data.nodes)]
    if data.adjust:
        given = np.linalg.lstsq(products[end:, end:], products[end:, :end])[0]
        products = products[:end, :end] - products[:end, end:] @ given
    return _whitened(products, first[: size + 1]), first[: size + 1], first[:size] + straight[:size]


def _centred(data: Dataset, name: str, lines: Floats) -> Floats:
    """Within clusters, where there are any and the variable differs within them."""
    weights, clusters = data.row_weights, data.clusters
    if clusters is None or name in data.cluster_level:
        return np.asarray(lines - (lines @ weights / weights.sum())[:, None])
    totals = np.bincount(clusters, weights)
    return (
        lines
        - np.array([np.bincount(clusters, one * weights) / totals for one in lines])[:, clusters]
    )


@kernel
def _whitened(products: Floats, first: Ints) -> Floats:
    """Gram-Schmidt within each variable. A column that adds nothing becomes zero."""
    for variable in range(len(first) - 1):
        for j in range(first[variable], first[variable + 1]):
            whole = products[j, j]
            for earlier in range(first[variable], j):
                share = products[j, earlier]
                add_multiple(products[j], -share, products[earlier])
                for i in range(len(products)):
                    products[i, j] -= share * products[i, earlier]
            factor = 1 / np.sqrt(products[j, j]) if products[j, j] > _DEPENDENT * whole else 0.0
            for i in range(len(products)):
                products[j, i] *= factor
                products[i, j] *= factor
    return products
