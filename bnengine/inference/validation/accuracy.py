"""How well predictions for held-out rows discriminate, and how well they are calibrated."""

from collections.abc import Iterator

import numpy as np
from scipy.special import logit

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.data.column import Column
from bnengine.data.dataset import Dataset
from bnengine.families import FAMILIES
from bnengine.families.categorical import Binomial
from bnengine.families.continuous import Gaussian
from bnengine.families.survival import RiskSets
from bnengine.models.base import FAILED, SEPARATED
from bnengine.models.glm.estimates import estimate
from bnengine.models.views import scope
from bnengine.terms import Linear

MEASURES = {
    "c_statistic": "How often, of two people with different outcomes, the predictions rank them "
    "rightly: 0.5 is chance, and 1 perfect. For two levels it is the area under the ROC curve.",
    "brier": "The mean squared error of the probabilities. Lower is better.",
    "log_loss": "Minus the mean log of the probability given to what happened. Lower is better.",
    "r_squared": "The share of the variance that the predictions explain.",
    "rmse": "The root of the mean squared error, in the node's units. Lower is better.",
    "calibration_slope": "1 is right. Below 1 the predictions are too extreme, above too timid.",
    "observed_over_expected": "1 is right. Above 1 the predictions are too low on average.",
    "mean_error": "The mean of observed less predicted. 0 is right.",
}
_GROUPS, _GROUP_SIZE = 10, 20
_SURE = 1e-9


def measures(data: Dataset, node: str, predicted: Floats, at: float | None) -> dict[str, float]:
    """Those of `MEASURES` that suit the node. `at` is the time that a risk is predicted for."""
    column, weights = data.columns[node], data.row_weights
    y, last = column.values, predicted[:, -1]

    def mean(values: Floats) -> float:
        return float(np.average(values, weights=weights))

    if column.times is not None:
        hazard = np.log(-np.log1p(-last.clip(_SURE, 1 - _SURE)))
        return {
            "c_statistic": _concordance(last, weights, y, *column.times.T),
            "calibration_slope": _slope(data, node, hazard),
            "observed_over_expected": _observed(data, node, at)[0] / mean(last),
        }
    if node == data.case_control:
        sets = np.zeros(len(y)) if data.sets is None else data.sets.astype(float)
        return {
            "c_statistic": _concordance(last, weights, y, sets, sets + 0.5),
            "calibration_slope": _slope(data, node, np.log(np.maximum(last, _SURE))),
        }
    if not column.levels:
        squares, spread = mean((y - last) ** 2), mean((y - mean(y)) ** 2)
        return {
            "r_squared": 1 - squares / spread if spread else np.nan,
            "rmse": float(np.sqrt(squares)),
            "calibration_slope": _slope(_as(data, node, Gaussian.name, y), node, last),
            "mean_error": mean(y - last),
        }
    happened = column.values[:, None] == np.arange(len(column.levels))
    found = {
        "c_statistic": _of_levels(column, predicted, weights),
        "brier": mean(((happened - predicted) ** 2).sum(axis=1)) / (1 + (predicted.shape[1] == 2)),
        "log_loss": -mean(np.log(np.maximum(predicted[happened], _SURE))),
    }
    slopes = [
        _slope(_as(data, node, Binomial.name, 1.0 * own), node, logit(line.clip(_SURE, 1 - _SURE)))
        for own, line in zip(happened.T, predicted.T, strict=True)
    ]
    found["calibration_slope"] = _mean_by_share(slopes, weights @ happened)
    if predicted.shape[1] == 2:
        found["observed_over_expected"] = mean(y) / mean(last)
    return found


def calibration(
    data: Dataset, node: str, predicted: Floats, at: float | None
) -> Iterator[tuple[int, int, float, float]]:
    """For each column of `predicted` that is worth showing, and each tenth of the rows by it: the
    column, the number of people, and the mean that was predicted and observed."""
    column = data.columns[node]
    people = np.ones(data.n_stored) if data.frequencies is None else data.frequencies
    count = min(max(data.n_rows // _GROUP_SIZE, 1), _GROUPS)
    for label in range(predicted.shape[1] == 2, predicted.shape[1]):
        line = predicted[:, label]
        which = np.unique(line.round(12), return_inverse=True)[1]
        sizes = np.bincount(which, people)
        groups = ((sizes.cumsum() - sizes / 2) * count / sizes.sum()).astype(int)[which]
        for group in np.unique(groups):
            rows = np.flatnonzero(groups == group)
            own = data.take(rows)
            expected = float(np.average(line[rows], weights=own.row_weights))
            yield label, own.n_rows, expected, _observed(own, node, at)[label * bool(column.levels)]


def _observed(data: Dataset, node: str, at: float | None) -> list[float]:
    """The mean, each level's share, or the Kaplan-Meier risk."""
    y, weights = data.response(node), data.row_weights
    if y.times is not None:
        sets = RiskSets.of(y)
        hazards = sets.hazards(y, np.ones(len(weights)), weights)[sets.times <= (at or 0.0)]
        return [float(1 - np.prod(1 - hazards))]
    if y.levels:
        return list(np.bincount(y.codes, weights, len(y.levels)) / weights.sum())
    return [float(np.average(y.values, weights=weights))]


def _of_levels(column: Column, predicted: Floats, weights: Floats) -> float:
    """By the expected rank if the levels are in order, and otherwise each against the rest."""
    y, always = column.values, np.full(len(weights), -np.inf)
    if FAMILIES[column.family].ordered:
        ranks = predicted @ np.arange(predicted.shape[1])
        return _concordance(ranks, weights, np.ones(len(y)), always, -y)
    areas = [
        _concordance(line, weights, 1.0 * (y == level), always, np.zeros(len(y)))
        for level, line in enumerate(predicted.T)
    ]
    return _mean_by_share(areas, np.bincount(column.codes, weights, len(areas)).astype(float))


def _mean_by_share(by_level: list[float], shares: Floats) -> float:
    known = np.isfinite(by_level)
    return (
        float(np.average(np.array(by_level)[known], weights=shares[known]))
        if any(known)
        else np.nan
    )


def _as(data: Dataset, node: str, family: str, values: Floats) -> Dataset:
    levels = ("no", "yes") if FAMILIES[family].categorical else ()
    return data.replace(columns={node: Column(family, values, levels)}, offsets={})


def _slope(data: Dataset, node: str, predictor: Floats) -> float:
    """Of the node's own kind of regression on the prediction, taken on the scale of its link."""
    if data.columns[node].constant:
        return np.nan
    name = f"{node} predicted"
    columns = {node: data.columns[node], name: Column(Gaussian.name, predictor)}
    plain = data.replace(columns=columns, group=None, clusters=None, adjust=())
    found = estimate(scope(plain, node), node, [Linear(name)], "ml")
    return np.nan if found.flags & (FAILED | SEPARATED) else float(found.coefficients[0, 1])


def _concordance(
    risks: Floats, weights: Floats, event: Floats, entry: Floats, exit: Floats
) -> float:
    """Harrell's: each event against all who are at risk then, and have no event at that time."""
    size, ranks = len(risks), np.unique(risks.round(12), return_inverse=True)[1]
    # At one time the events leave first, are then compared, and then the censored leave.
    turns = np.concatenate([np.where(event > 0, 0, 2), np.ones(size), np.full(size, 3)])
    order = np.lexsort([turns, np.concatenate([exit, exit, entry])])
    agreeing, pairs = _count_pairs(order, ranks, weights, weights * event)
    return agreeing / pairs if pairs > _SURE else np.nan


@kernel
def _count_pairs(order: Ints, ranks: Ints, weights: Floats, events: Floats) -> tuple[float, float]:
    """`order` lists exits, comparisons and entries. A Fenwick tree holds those at risk."""
    tree = np.zeros(len(ranks) + 1)
    at_risk = agreeing = pairs = 0.0
    for step in order:
        kind, row = divmod(step, len(ranks))
        if kind == 1:
            pairs += events[row] * at_risk
            for place in ranks[row], ranks[row] + 1:  # Ties are in one of the two, and count half.
                while place > 0:
                    agreeing += events[row] * tree[place] / 2
                    place -= place & -place
        else:
            change, place = (kind - 1) * weights[row], ranks[row] + 1
            at_risk += change
            while place < len(tree):
                tree[place] += change
                place += place & -place
    return agreeing, pairs
