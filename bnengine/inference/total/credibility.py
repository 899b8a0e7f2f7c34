"""Whether the data can bear a comparison: overlap, balance, and what a hidden cause would need."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from bnengine.arrays import Bools, Floats
from bnengine.families import measures
from bnengine.inference.total.estimation import Estimation
from bnengine.inference.total.standardise import RARE, chances_of
from bnengine.models.estimation.basis import design_matrix
from bnengine.models.missing.tables import completed
from bnengine.models.views import marginal, scope
from bnengine.terms import Product, Term

_FAR = 5.0
"""A value this many residual SDs from a row's expected exposure is out of that row's reach."""
_BINS = np.linspace(0, 1, 11)


class Overlap(NamedTuple):
    """Attributes:
    unmatched: the share of rows that could hardly have had one of the two values.
    fewest: the effective number of rows in the smaller group.
    chances: group, chance_from, chance_to and people, for the chance of the second value.
    balance: variable, level, and standardised differences before and after weighting.
    matched: the rows that could have had either value, if these are all the study's rows.
    apart: the covariate in which the other rows differ most from those.
    """

    unmatched: float
    fewest: float
    chances: pd.DataFrame
    balance: pd.DataFrame
    matched: Bools | None = None
    apart: str = ""


def overlap(estimation: Estimation, terms: list[Term]) -> Overlap:
    """In the first completed table; in a case-control study, among the controls."""
    exposure = estimation.exposure
    data = next(completed(estimation.data, 1))
    data = scope(data, exposure if estimation.outcome == data.case_control else estimation.outcome)
    data = data if data.clusters is None else marginal(data)
    covariates = [term for term in terms if exposure not in term.variables]
    column, weights = data.columns[exposure], data.row_weights / data.row_weights.sum()
    design = design_matrix(data, covariates)
    if not column.levels:
        line = column.term(exposure)
        x, root = line.columns({exposure: column.values})[:, -1], np.sqrt(weights)
        design /= np.maximum(np.abs(design).max(axis=0), 1e-300)
        expected = design @ np.linalg.lstsq(design * root[:, None], x * root)[0]
        reach = _FAR * np.sqrt(weights @ (x - expected) ** 2)
        ends = line.columns({exposure: np.array(estimation.arms)})[:, -1]
        # Only what the covariates put out of reach counts. Extrapolation has a note of its own.
        far = np.abs(expected[:, None] - ends.clip(x.min(), x.max())).max(axis=1) > reach
        return Overlap(
            float(weights @ far) if covariates else 0.0, np.inf, pd.DataFrame(), pd.DataFrame()
        )
    arms = [int(arm) for arm in estimation.arms]
    members = np.equal.outer(column.codes, arms)
    if not members.any(axis=0).all():
        return Overlap(1.0, 0.0, pd.DataFrame(), pd.DataFrame())
    chances = chances_of(data, exposure, covariates)[:, arms]
    floor = RARE * (weights @ chances)
    plain = weights[:, None] * members
    inverse = plain / np.maximum(chances, floor)
    people = np.ones(len(weights)) if data.frequencies is None else data.frequencies
    fewest = (inverse.sum(axis=0) ** 2 / (inverse.T**2 @ (1 / people))).min()
    second = chances[:, 1] / np.maximum(chances.sum(axis=1), 1e-300)
    unmatched = (chances < floor).any(axis=1)
    bins = [
        (column.levels[arm], low, high, round(count))
        for arm, own in zip(arms, members.T, strict=True)
        for low, high, count in zip(
            _BINS, _BINS[1:], np.histogram(second[own], _BINS, weights=people[own])[0], strict=False
        )
    ]
    lines = [
        estimation.data.forms.by_variable[t.name][0]
        for t in covariates
        if not isinstance(t, Product)
    ]
    columns, apart = design_matrix(data, lines)[:, 1:], ""
    sides = weights[:, None] * np.column_stack([~unmatched, unmatched])
    if lines and sides.any(axis=0).all():
        differences = _balance(lines, columns, sides, sides)
        apart = differences["variable"].iloc[int(differences["before"].abs().argmax())]
    return Overlap(
        float(weights @ unmatched),
        float(fewest),
        pd.DataFrame(bins, columns=["group", "chance_from", "chance_to", "people"]).assign(
            by=exposure
        ),
        _balance(lines, columns, plain, inverse),
        ~unmatched if data.n_stored == estimation.data.n_stored else None,
        apart,
    )


def e_values(table: pd.DataFrame, spread: float, rare: bool) -> tuple[float, float]:
    """VanderWeele and Ding's, for the estimate and for the limit that is nearer to no effect.

    It is the risk ratio that an unmeasured cause would need with both exposure and outcome. Odds
    and hazard ratios stand for risk ratios if the outcome is `rare`. A mean difference is converted
    by the outcome's `spread`.
    """
    rows = table.drop_duplicates("measure", keep="last").set_index("measure")
    limits = rows[["effect", "lower", "upper"]].astype(float)
    order = (
        measures.RISK_RATIO,
        measures.RATE_RATIO,
        measures.COUNT_RATIO,
        measures.ODDS_RATIO,
        measures.HAZARD_RATIO,
    )
    measure = next((one for one in order if one.name in rows.index), measures.MEAN_DIFFERENCE)
    ratios = limits.loc[measure.name].to_numpy()
    if not measure.is_ratio:
        ratios = np.exp(0.91 * ratios / spread)
    elif measure == measures.HAZARD_RATIO and not rare:
        ratios = (1 - 0.5 ** np.sqrt(ratios)) / (1 - 0.5 ** np.sqrt(1 / ratios))
    if not np.isfinite(ratios).all() or not ratios.all():
        return math.nan, math.nan
    effect, lower, upper = ratios
    nearer = lower if lower > 1 else upper if upper < 1 else 1.0
    estimate, limit = (max(one, 1 / one) for one in (effect, nearer))
    return estimate + math.sqrt(estimate * (estimate - 1)), limit + math.sqrt(limit * (limit - 1))


def _balance(terms: list[Term], columns: Floats, plain: Floats, inverse: Floats) -> pd.DataFrame:
    plain, inverse = plain / plain.sum(axis=0), inverse / inverse.sum(axis=0)
    means = plain.T @ columns
    spread = np.sqrt(
        np.mean([w @ (columns - mean) ** 2 for w, mean in zip(plain.T, means, strict=True)], axis=0)
    )
    before, after = (
        np.diff(one.T @ columns, axis=0)[0] / np.maximum(spread, 1e-12) for one in (plain, inverse)
    )
    labels = [(term.name, label or "") for term in terms for label in term.labels]
    return pd.DataFrame(labels, columns=["variable", "level"]).assign(before=before, after=after)
