"""By how much chance gains in likelihood exceed those of a simple random sample with no gaps.

Unequal weights, sampling by clusters and imputed values all make unrelated variables look related.
A criterion has to charge that much more for each parameter (Lumley and Scott 2015).
"""

import math
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats
from bnengine.data.dataset import Dataset
from bnengine.data.designs.sampling import Units
from bnengine.families import family_named
from bnengine.models.missing.tables import completed
from bnengine.models.views import scope

_IMPUTATION_NOISE = 0.4
"""The share of the missing information that a few successive imputations add as noise."""


class Inflation(NamedTuple):
    """Attributes:
    overall: Kish's design effect of the weights, which holds for every parameter.
    by_arc: no less than that, indexed [child, parent]. Adjustment variables follow the nodes.
    """

    overall: float
    by_arc: Floats


def inflation(data: Dataset) -> Inflation | None:
    """None where there is none."""
    if inflation not in data.memo:
        overall, effects = design_effects(data)
        by_arc = effects * _for_gaps(data) if data.has_gaps else effects
        data.memo[inflation] = Inflation(overall, by_arc) if (by_arc > 1 + 1e-9).any() else None
    found: Inflation | None = data.memo[inflation]
    return found


def weights_effect(data: Dataset) -> float:
    if data.design_effects is not None:
        return data.design_effects[0]
    if data.relative_weights is None or not data.design_corrections:
        return 1.0
    return float(data.row_weights @ data.relative_weights / data.n_rows)


def design_effects(data: Dataset) -> Inflation:
    """The part that is due to the sampling."""
    nodes, variables = sorted(data.nodes), [*sorted(data.nodes), *data.adjust]
    overall = weights_effect(data)
    if data.design_effects is not None:
        return Inflation(overall, data.design_effects[1].loc[nodes, variables].to_numpy())
    by_arc = np.full((len(nodes), len(variables)), overall)
    if data.design_corrections and (overall > 1 + 1e-9 or data.units or data.group):
        table, lines = None, {}
        for child, node in enumerate(nodes):
            if overall > 1 + 1e-9 or scope(data, node).units:
                table = table or next(completed(data, 1))
                view = scope(table, node)
                if id(view) not in lines:
                    lines[id(view)] = [_standardised(view, name) for name in variables]
                own = lines[id(view)]
                by_arc[child] = np.maximum(overall, _by_parent(view, own[child], own))
    return Inflation(overall, by_arc)


def between_units(totals: Floats, units: Units) -> Floats:
    """Each unit's `totals`, scaled so that their cross-products are the sampling covariance."""
    sizes = np.bincount(units.strata)
    means = np.array([np.bincount(units.strata, one) for one in totals.T]).T / sizes[:, None]
    scale = np.sqrt(sizes / np.maximum(sizes - 1, 1))
    return np.asarray((totals - means[units.strata]) * scale[units.strata, None])


def unit_totals(values: Floats, units: Units) -> Floats:
    """From (rows, columns) to (units, columns)."""
    size = len(units.strata)
    return np.array([np.bincount(units.of_row, one, size) for one in values.T], float).T


def _for_gaps(data: Dataset) -> Floats:
    variables = [*sorted(data.nodes), *data.adjust]
    seen = np.array([~data.columns[name].missing for name in variables], np.float32)
    people = 1 if data.frequencies is None else data.frequencies.astype(np.float32)
    both = ((seen[: len(data.nodes)] * people) @ seen.T).astype(float)
    lost = data.n_rows / np.maximum(both, 1.0) - 1
    return np.asarray(1 + lost * (1 + _IMPUTATION_NOISE))


def _standardised(data: Dataset, name: str) -> Floats:
    """Columns that stand for a variable, one to a line."""
    column, weights = data.columns[name], data.row_weights
    own = family_named(column.family).stand_in(data.response(name), weights)
    lines = (column.design() if own is None else own[:, :1]).T
    lines = lines - (lines @ weights / weights.sum())[:, None]
    scales = np.sqrt(lines**2 @ weights / weights.sum())
    return np.asarray(lines / np.where(scales > 1e-12, scales, np.inf)[:, None])


def _by_parent(data: Dataset, child: Floats, variables: list[Floats]) -> Floats:
    """The variance of each correlation under the design, over that in a simple random sample."""
    x, weights = np.vstack(variables), data.row_weights
    relative = np.ones(len(weights)) if data.relative_weights is None else data.relative_weights
    simple, weighted, sampled = np.zeros((3, len(x)))
    for y in child:
        influence = x * y
        influence -= (influence @ weights / weights.sum() / 2)[:, None] * (x**2 + y**2)
        simple += influence**2 @ weights
        weighted += influence**2 @ (weights * relative)
        if data.units:
            totals = unit_totals((influence * weights).T, data.units)
            sampled += (between_units(totals, data.units) ** 2).sum(axis=0)
    if data.units:
        weighted = np.maximum(weighted, sampled * _for_few_units(data.units.df, data.n_rows))
    starts = np.cumsum([0, *map(len, variables[:-1])])
    return np.asarray(
        np.add.reduceat(weighted, starts) / np.maximum(np.add.reduceat(simple, starts), 1e-12)
    )


def _for_few_units(df: int, rows: int) -> float:
    """A variance from few units is uncertain, so BIC's threshold is read from t, not the normal."""
    from scipy.special import ndtr, stdtrit

    threshold = math.sqrt(math.log(max(rows, 3)))
    return float(stdtrit(df, ndtr(threshold)) / threshold) ** 2
