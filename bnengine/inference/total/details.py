"""A total effect in more detail: by subgroup, over doses, over time, and by path."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from bnengine.arrays import Bools, Floats
from bnengine.data.dataset import Dataset
from bnengine.families import MEASURES
from bnengine.inference.direct.units import Scale, number, percentiles
from bnengine.inference.total.estimation import COLUMNS, Estimates, Estimation, as_rows, compared
from bnengine.inference.total.outcomes import Outcome
from bnengine.inference.total.standardise import Average, Standardiser
from bnengine.models.missing.tables import STACKED
from bnengine.terms import Term

_DOSES = 15

Compared = tuple[Outcome, Floats, Estimates]


def dose_response(estimation: Estimation, terms: Sequence[Term]) -> pd.DataFrame:
    """The table again for each `x` from the exposure's 5th to its 95th percentile."""
    data, scale = estimation.data, Scale.of(estimation.data, estimation.exposure)
    low, high = percentiles(data, estimation.exposure, [0.05, 0.95])
    doses = np.linspace(low, high, _DOSES)
    if (data.columns[estimation.exposure].observed % 1 == 0).all():
        doses = np.unique(doses.round())

    def task(table: Dataset) -> list[Compared]:
        model = Standardiser(table, estimation.outcome, terms, estimation.times)
        baseline = model.average(estimation.arms[0])
        return [compared(model, baseline, model.average(dose)) for dose in scale.to_model(doses)]

    by_dose = zip(doses, zip(*estimation.each(task, terms), strict=True), strict=True)
    rows = [(dose, *row) for dose, answers in by_dose for row in as_rows(answers)]
    return pd.DataFrame(rows, columns=["x", *COLUMNS])


def survival_curves(
    estimation: Estimation, terms: Sequence[Term], names: Sequence[str]
) -> pd.DataFrame:
    """by, group, time, survival, lower and upper. `names` are those of the two arms."""
    times = estimation.times
    assert times is not None

    def task(table: Dataset) -> Estimates:
        model = Standardiser(table, estimation.outcome, terms, times)
        risks, influence = map(np.hstack, zip(*map(model.average, estimation.arms), strict=True))
        risks = risks.clip(1e-9, 1 - 1e-9)
        hazards = -np.log1p(-risks)
        return Estimates(
            np.log(hazards), model.variances(influence / ((1 - risks) * hazards)), model.df
        )

    pooled = Estimates.pooled(estimation.each(task, terms))
    with np.errstate(over="ignore"):
        survival, upper, lower = np.exp(-np.exp(pooled.limits()))
    unknown = survival > 1 - 1e-6  # Before the first event.
    table = {
        "by": estimation.exposure,
        "group": np.repeat(names, len(times)),
        "time": np.tile(times, 2),
    }
    return pd.DataFrame(
        table | {"survival": survival, "lower": np.where(unknown, np.nan, lower), "upper": upper}
    )


def by_path(
    estimation: Estimation, terms: Sequence[Term], with_mediators: Sequence[Term]
) -> pd.DataFrame:
    """The natural direct and indirect effects, under `path`.

    Between them stands the average at the value, had the mediators stayed as at the baseline.
    """

    def task(table: Dataset) -> tuple[Compared, Compared]:
        model = Standardiser(table, estimation.outcome, terms, estimation.times)
        fuller = Standardiser(
            table, estimation.outcome, with_mediators, estimation.times, like=model
        )
        before, after = map(model.average, estimation.arms)
        change = fuller.change(*estimation.arms)
        between = Average(before.values + change.values, before.influence + change.influence)
        return compared(model, before, between), compared(model, between, after)

    if not estimation.has_gaps(terms):  # The parts add up to the total in every table.
        estimation = replace(estimation, count=min(estimation.count, STACKED))
    each = estimation.each(task, with_mediators)
    paths = zip(("direct", "indirect"), zip(*each, strict=True), strict=True)
    rows = [(path, *row) for path, answers in paths for row in as_rows(answers)]
    return pd.DataFrame(rows, columns=["path", *COLUMNS])


def groups_of(data: Dataset, name: str) -> Iterator[tuple[str, Bools]]:
    """Its levels, or thirds of a number. Rows in which it is missing are in none."""
    column = data.columns[name]
    for code, level in enumerate(column.levels):
        yield level, column.values == code
    if not column.levels:
        values = Scale.of(data, name).to_user(column.values)
        cuts = [
            cut
            for cut in np.unique(percentiles(data, name, [1 / 3, 2 / 3]))
            if cut > np.nanmin(values)
        ]
        for low, high in pairwise([-np.inf, *cuts, np.inf]):
            words = f"{number(low)} to under {number(high)}"
            words = (
                f"under {number(high)}"
                if np.isinf(low)
                else f"{number(low)} or more"
                if np.isinf(high)
                else words
            )
            yield words, (values >= low) & (values < high)


def heterogeneity(rows: pd.DataFrame) -> float:
    """The p-value of Cochran's Q among estimates of one measure, from their intervals."""
    limits = rows[["effect", "lower", "upper"]].dropna().to_numpy(float)
    if len(limits) < 2:
        return np.nan
    effect, lower, upper = (
        np.log(limits) if MEASURES[rows["measure"].iloc[0]].is_ratio else limits
    ).T
    weights = (2 * 1.96 / np.maximum(upper - lower, 1e-300)) ** 2
    statistic = weights @ (effect - np.average(effect, weights=weights)) ** 2
    return float(chdtrc(len(effect) - 1, statistic))
