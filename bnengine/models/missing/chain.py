"""Chained equations: each incomplete variable is drawn in turn, given all the others.

A draw regresses the variable on the others, and gives each gap a donor whose prediction is close to
its own. So imputed values keep the variable's range, levels and shape. The observed rows get new
Bayesian-bootstrap weights for every draw, which carries the regression's own uncertainty.
"""

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.data.column import Column
from bnengine.data.dataset import Dataset
from bnengine.families import FAMILIES
from bnengine.models.missing.predictors import Predictors

_DONORS = 5
"""On each side of the prediction, besides all whose prediction is the same."""
_TELLING_SHARE = 0.12
"""Of the variance of the distances. The usual widening with the mean explains less."""
_RIDGE = 1e-4
_LARGEST_RATIO = 1e3
_STEPS, _ROW_BITS = 2**30, 32
"""A prediction's place in its range and the number of its row fit into one integer."""
_DECIMALS = 9
"""Predictions are rounded, so that a matrix product's last digits cannot choose another donor."""


class Chain:
    """`data` must have a stored row of its own for each person with a gap."""

    def __init__(self, data: Dataset) -> None:
        self._order = _canonical_order(data)
        data = self._data = data.take(self._order)
        self._rng = np.random.default_rng(0)
        self._values = {name: data.columns[name].values.copy() for name in sorted(data.columns)}
        units = data.units and data.units.of_row
        self._groups = next(
            (one for one in (data.clusters, data.sets, units) if one is not None), None
        )
        self._gaps: dict[str, Bools] = {}
        self._has_spread: dict[str, bool] = {}
        for name, values in self._values.items():
            if name in data.cluster_level and data.columns[name].n_missing:
                values[:] = self._shared(values, ~np.isnan(values))
            if (gaps := np.isnan(values)).any():
                self._gaps[name] = gaps
        self._predictors = Predictors(data, self._values, self._gaps)
        for name, gaps in self._gaps.items():
            self._fill(name, self._rng.choice(self._values[name][~gaps], gaps.sum()))

    def sweep(self) -> None:
        for name, gaps in self._gaps.items():
            self._fill(name, self._draw(name, gaps))

    def values(self, name: str) -> Floats:
        """The column as it now stands, in the order of the data's rows."""
        values = np.empty(len(self._order))
        values[self._order] = self._values[name]
        return values

    def _fill(self, name: str, drawn: Floats) -> None:
        values, gaps = self._values[name], self._gaps[name]
        values[gaps] = drawn
        if name in self._data.cluster_level:
            values[gaps] = self._shared(values, gaps)[gaps]
        self._predictors.update(name, np.flatnonzero(gaps))

    def _shared(self, values: Floats, rows: Bools) -> Floats:
        """Every row gets the value that one of these `rows` in its cluster has."""
        clusters = self._data.clusters
        assert clusters is not None
        by_cluster = np.full(clusters.max() + 1, np.nan)
        by_cluster[clusters[rows]] = values[rows]
        return by_cluster[clusters]

    def _draw(self, name: str, gaps: Bools) -> Floats:
        column, values = self._data.columns[name], self._values[name]
        family, x = FAMILIES[column.family], self._predictors.of(name)
        weights = self._weights(name) * ~gaps
        if self._data.relative_weights is not None:  # Slopes may differ among the oversampled.
            weights *= self._data.relative_weights
        if column.levels and not family.ordered:
            return self._draw_level(name, x, weights, gaps)
        y = self._predictors.response(name)
        predicted = self._predict(name, x, y, weights)
        if not family.least_squares:
            return values[self._donors(predicted, weights, gaps)]
        spread = self._spread(name, x, np.abs(y - predicted), weights)
        donors = self._donors(predicted if spread is None else spread, weights, gaps)
        # Donors thin out where gaps are many, so a measurement takes only its donor's residual.
        shifted = y[donors] + predicted[gaps] - predicted[donors]
        return _in_range(column, np.interp(shifted, *self._predictors.scale(name)))

    def _spread(self, name: str, x: Floats, distances: Floats, weights: Floats) -> Floats | None:
        """How far each value is expected to lie from its prediction, if the others tell that.

        A U-shaped effect says little of its cause's mean, and much of its distance from it.
        """
        if not self._has_spread.get(name, True):
            return None
        if name not in self._has_spread:
            seen = weights > 0
            left = (distances - self._predict(name, x, distances, seen.astype(float)))[seen]
            spare = seen.sum() - 2 * len(x)  # Twice what chance explains is taken off.
            bound = (1 - _TELLING_SHARE) * spare * distances[seen].var()
            self._has_spread[name] = bool(left @ left < bound)
        return self._predict(name, x, distances, weights) if self._has_spread[name] else None

    def _draw_level(self, name: str, x: Floats, weights: Floats, gaps: Bools) -> Floats:
        """One level at a time, against all those that are left."""
        values, last = self._values[name], len(self._data.columns[name].levels) - 1
        drawn, open = np.full(len(values), float(last)), gaps.copy()
        for level in range(last):
            left = weights * (values >= level)
            if open.any() and left.any():
                predicted = self._predict(name, x, 1.0 * (values == level), left)
                chosen = np.flatnonzero(open)[values[self._donors(predicted, left, open)] == level]
                drawn[chosen], open[chosen] = level, False
        return drawn[gaps]

    def _weights(self, name: str) -> Floats:
        data = self._data
        if name in data.cluster_level and data.clusters is not None:
            sizes = np.bincount(data.clusters)
            return (self._rng.exponential(size=len(sizes)) / sizes)[data.clusters]
        if data.frequencies is None:
            return self._rng.exponential(size=data.n_stored)
        return self._rng.gamma(data.frequencies)

    def _predict(self, name: str, x: Floats, y: Floats, weights: Floats) -> Floats:
        """`x` has a predictor to a line. Rows with no weight are the ones to be predicted."""
        weighted = x * weights
        gram = weighted @ x.T
        gram[np.diag_indices(len(x))] += _RIDGE * (np.diag(gram) * np.arange(len(x)).clip(0, 1) + 1)
        moments, groups = weighted @ y, self._groups
        predicted = np.linalg.solve(gram, moments) @ x
        if groups is not None and name not in self._data.cluster_level:
            ratio = 1.0
            if self._data.clusters is not None:
                # Slopes as with a random intercept. Pooled ones follow those who stay in a trial.
                for _ in range(2):
                    ratio = _variance_ratio(groups, y - predicted, weights > 0)
                    sums = np.array([np.bincount(groups, line) for line in weighted])
                    shrunk = sums / (np.bincount(groups, weights) + ratio)
                    between = shrunk @ np.bincount(groups, weights * y)
                    predicted = np.linalg.solve(gram - shrunk @ sums.T, moments - between) @ x
            predicted += _group_effects(groups, y - predicted, weights, ratio)
        return np.asarray(predicted.round(_DECIMALS))

    def _donors(self, predicted: Floats, weights: Floats, takers: Bools) -> Ints:
        """A row of the weighted ones for each of the `takers`, in the order of the rows."""
        steps = ((predicted - predicted.min()) / (np.ptp(predicted) or 1.0) * _STEPS).astype(int)
        ranked, pool = _ascending(steps, np.flatnonzero(weights))
        wanted, taking = _ascending(steps, np.flatnonzero(takers))
        below = np.searchsorted(ranked, wanted, side="left")
        above = np.searchsorted(ranked, wanted, side="right")
        reach = np.where(above - below >= 2 * _DONORS, 0, _DONORS)
        totals = np.append(0.0, weights[pool].cumsum())
        low, high = (
            totals[np.maximum(below - reach, 0)],
            totals[np.minimum(above + reach, len(pool))],
        )
        places = np.searchsorted(totals, self._rng.uniform(low, high), side="right") - 1
        donors = np.empty(len(takers), np.intp)
        donors[taking] = pool[np.minimum(places, len(pool) - 1)]
        return donors[takers]


def _ascending(steps: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """These rows' steps, and the rows. One sort of both is five times as fast as a stable one."""
    keys = np.sort(steps[rows] << _ROW_BITS | rows)
    return keys >> _ROW_BITS, keys & (2**_ROW_BITS - 1)


def _variance_ratio(groups: Ints, residuals: Floats, seen: Bools) -> float:
    """The variance within clusters over that between them, from an analysis of variance."""
    own = residuals * seen
    sizes = np.bincount(groups, seen)
    squares = own @ own
    spare = sizes.sum() - np.count_nonzero(sizes)
    if not spare:
        return _LARGEST_RATIO
    within = (squares - (np.bincount(groups, own) ** 2 / sizes.clip(1)).sum()) / spare
    between = squares / sizes.sum() - within
    ratio = within / between if between > 0 else np.inf
    return float(np.clip(ratio, 1 / _LARGEST_RATIO, _LARGEST_RATIO))


def _group_effects(groups: Ints, residuals: Floats, weights: Floats, ratio: float) -> Floats:
    """What the other observed rows of a cluster, set or PSU add to a row's prediction."""
    seen = weights > 0
    own = residuals * seen
    others = (np.bincount(groups, own)[groups] - own) / (
        np.bincount(groups, seen)[groups] - seen + ratio
    )
    return np.asarray(others * (weights @ (others * residuals)) / (weights @ others**2 or 1.0))


def _in_range(column: Column, values: Floats) -> Floats:
    observed = column.observed
    values = values.clip(observed.min(), observed.max())
    return (
        values.round() if (observed[:1000] % 1 == 0).all() and (observed % 1 == 0).all() else values
    )


def _canonical_order(data: Dataset) -> Ints:
    """By a hash of each row's values, so that the order of rows and columns changes nothing."""
    lines = [data.columns[name].values for name in sorted(data.columns)]
    lines += [data.offsets[name] for name in sorted(data.offsets)]
    for name in sorted(data.follow_up.keys() & data.columns.keys()):
        lines += list(np.transpose(data.columns[name].times))  # type: ignore[arg-type]
    design = (
        data.clusters,
        data.sets,
        data.frequencies,
        data.psu and data.units and data.units.of_row,
    )
    lines += [one.astype(float) for one in design if isinstance(one, np.ndarray)]
    if data.relative_weights is not None:
        lines.append(np.unique(data.relative_weights, return_inverse=True)[1].astype(float))
    key = np.zeros(data.n_stored, np.uint64)
    for line in lines:
        key ^= (np.where(np.isnan(line), np.inf, line) + 0.0).view(np.uint64)
        key *= np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(29)
    return np.argsort(key, kind="stable")
