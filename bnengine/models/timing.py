"""What the additive models take, from counts of rows and parameters and with nothing built.

The constants are nanoseconds, from timings of the loops.
"""

from typing import Any

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.data.column import Column
from bnengine.data.dataset import Dataset
from bnengine.families import family_named
from bnengine.families.base import Traits
from bnengine.families.kernels.names import NO_KERNEL
from bnengine.models.glm.blocks import block_shape
from bnengine.models.glm.design import Layout, code_range, distinct_rows, own_terms
from bnengine.models.glm.merging import MAX_CELLS
from bnengine.models.missing.tables import STACKED
from bnengine.models.random_effects.problem import MAX_CLUSTER_CELLS

_COMPARING = 5.0
"""A likelihood that compares rows goes through them one at a time."""
_RARE = 5
_SEPARATED_SLOWNESS = 8
"""Most parents separate a level of under `_RARE` rows, and such fits take many more passes."""


def stacked_rows(data: Dataset) -> int:
    """About how many the models see once any gaps are imputed."""
    return data.n_stored + (STACKED - 1) * int(np.count_nonzero(~data.complete))


def setup_seconds(data: Dataset, lines: int) -> float:
    """For imputing, and for laying out this many columns with their cross-products."""
    imputing = len(data.gaps) * (4e6 + data.n_stored * (1600 + 70 * len(data.columns)))
    return 1e-9 * (imputing + stacked_rows(data) * lines * (15 + 0.04 * lines))


class Timing:
    """Its methods take children and their sets of terms, numbered as in a Design."""

    def __init__(self, data: Dataset, layout: Layout) -> None:
        nodes, children, further, always = layout
        own, columns = own_terms(data, nodes), [data.columns[node] for node in nodes]
        self._fixed = 1 + sum(term.width for term in always)
        self._widths = np.array([term.width for term in (*own, *further)] + [0])
        self._n_rooted = self._fixed + sum(term.width for term in own)
        self._fixed_cells = np.prod([float(code_range(data.columns[one.name])) for one in always])
        self._codes = np.array([*map(code_range, columns), *[1] * (len(further) + 1)], float)
        traits = [
            family_named(column.family).traits(data.response(node))
            if node in children
            else Traits(NO_KERNEL)
            for node, column in zip(nodes, columns, strict=True)
        ]
        self._traits: Any = Traits._make(np.array(traits, float).T)  # Each field by node.
        self._slowness = np.where([*map(_has_rare_level, columns)], _SEPARATED_SLOWNESS, 1)
        self._clusters = 0 if data.clusters is None else int(data.clusters.max()) + 1
        rows = stacked_rows(data) if data.has_gaps else data.n_stored
        if not self._clusters and not data.has_gaps:
            used = {name: data.columns[name] for one in (*always, *own) for name in one.variables}
            rows = len(distinct_rows(data, used)[1])
        self._rows = float(np.prod(block_shape(rows)))

    def parameters(self, children: Ints, terms: Ints) -> Ints:
        """How many a warm start has: none for least squares."""
        return self._parameters(children, self._columns(terms)).astype(np.int64)

    def seconds(self, children: Ints, terms: Ints) -> Floats:
        p, cells = (
            self._columns(terms),
            self._fixed_cells * self._traits.mergeable[children],
        )
        for column in terms.T:
            cells *= self._codes[column]
        timed = self._clustered if self._clusters else self._plain
        return 1e-9 * timed(children, p, cells, self._rows)

    def _columns(self, terms: Ints) -> Floats:
        p = np.full(len(terms), float(self._fixed))
        for column in terms.T:
            p += self._widths[column]
        return p

    def _parameters(self, children: Ints, p: Floats) -> Floats:
        traits = self._traits
        k, others = (
            traits.n_predictors,
            traits.n_ancillary + traits.n_predictors * bool(self._clusters),
        )
        return np.asarray(
            (k[children] * p + others[children]) * (1 - traits.least_squares)[children]
        )

    def _plain(self, children: Ints, p: Floats, cells: Floats, rows: float) -> Floats:
        traits = self._traits
        equations = (traits.n_predictors + np.minimum(traits.n_ancillary, 1))[children]
        merged = (cells > 0) & (cells <= min(MAX_CELLS, rows / 2))
        per_row = np.where(traits.compares_rows, _COMPARING, 1.0)[children]
        per_row *= equations * (1.0 + 0.015 * (equations + 1) * p * (p + 5))
        size = self._parameters(children, p)
        one_pass = per_row * (np.where(merged, cells, rows) + 300) + size * size * size / 12
        newton = merged * rows + np.where(traits.dual_bound, 3, 5)[children] * one_pass
        rank = 400 + p * p * (8 + self._n_rooted / 8)
        return np.asarray((rank + newton * (size > 0)) * self._slowness[children])

    def _clustered(self, children: Ints, p: Floats, cells: Floats, rows: float) -> Floats:
        traits, clusters = self._traits, self._clusters
        k, cells = traits.n_predictors[children], cells * clusters
        merged = (cells > 0) & (cells <= min(MAX_CLUSTER_CELLS, 2 * rows))
        fitted = np.where(merged, np.minimum(cells, rows), rows)
        effort = (k + traits.n_ancillary[children]) * (1 + k * p * (p + 10) / 150)
        laplace = 3 * rows + effort * (20000 + 60 * fitted + 200 * k * clusters)
        gaussian = 5000 + p * p * 200 + clusters * (15 + p * p)
        return np.where(traits.least_squares[children], gaussian, laplace)


def _has_rare_level(column: Column) -> bool:
    return bool(column.levels) and np.bincount(column.observed.astype(np.intp)).min() < _RARE
