"""A total effect as plain data, and in one sentence."""

import math
from dataclasses import dataclass, field

import pandas as pd

from bnengine.families import MEASURES, measures
from bnengine.inference.direct.units import number
from bnengine.inference.effects import INTERVAL, rounded

_PREFERRED = measures.HAZARD_RATIO, measures.RISK_RATIO, measures.RATE_RATIO, measures.COUNT_RATIO


@dataclass(frozen=True, eq=False)
class TotalEffect:
    """What would change if the whole population had the exposure at `value`, not at `baseline`.

    It holds no rows of data. A table that does not apply is empty.

    Attributes:
        table: level (of a categorical outcome), measure, at_baseline, at_value (the mean, risk or
            rate under each), effect, lower and upper. Where the data cannot say, these are missing.
        has_path: False if the outcome comes first, so that there is no effect by assumption.
        adjusted_for: the variables adjusted for.
        reasons: each other variable, whether it was `adjusted` for, and the `reason`.
        comparison: the table for each `model`: crude, adjusted, network-based and, with
            imputation, complete rows.
        alternatives: the main row under other networks: their `source` ("direction" or
            "bootstrap"), their `share` of the bootstrap's, and the variables that they `add` to
            the adjustment and `drop` from it.
        unmatched: the share of rows that could hardly have had one of the two values.
        overlap: how many `people` of each `group` of a categorical exposure have each chance of it.
        balance: each covariate's standardised difference `before` and `after` weighting.
        e_value, e_value_limit: how strong an unmeasured cause would have to be, as a risk ratio
            with both exposure and outcome, to explain away the estimate, or its nearer limit.
        horizon: for a time to event, the time by which the risks are.
        survival: the adjusted survival curves of the two groups.
        dose_response: for a numeric exposure, the table for each value `x` against the baseline.
        mediators, paths: the nodes between the two, and the direct and indirect `path`'s tables.
        subgroups, heterogeneity: the table for each `group` of a variable `by`, and the p-value of
            the differences between their main rows.
    """

    exposure: str
    outcome: str
    baseline: str | float
    value: str | float
    table: pd.DataFrame
    has_path: bool
    notes: tuple[str, ...]
    adjusted_for: tuple[str, ...] = ()
    reasons: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    comparison: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    alternatives: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    unmatched: float = math.nan
    overlap: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    balance: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    e_value: float = math.nan
    e_value_limit: float = math.nan
    horizon: float = math.nan
    survival: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    dose_response: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    mediators: tuple[str, ...] = ()
    paths: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    subgroups: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    heterogeneity: float = math.nan

    @property
    def arms(self) -> tuple[str, str]:
        """The baseline and the value, in words."""
        low, high = (
            one if isinstance(one, str) else number(one) for one in (self.baseline, self.value)
        )
        return low, high

    @property
    def sentence(self) -> str:
        """The answer, from the main row."""
        row = main_rows(self.table).iloc[0]
        if not self.has_path:
            return f"By assumption, {self.exposure} has no effect on {self.outcome}."
        if math.isnan(row["effect"]):
            return f"These data cannot give the effect of {self.exposure} on {self.outcome}."
        baseline, value = self.arms
        start = f"With {self.exposure} at {value} and not {baseline}"
        measure = MEASURES[row["measure"]]
        effect, lower, upper = rounded(row["effect"], row["lower"], row["upper"], measure.is_ratio)
        interval = f"({INTERVAL} {lower} to {upper})"
        if not measure.is_ratio:
            return f"{start}, the mean of {self.outcome} would change by {effect} {interval}."
        what = f"{self.outcome} ({row['level']})" if row["level"] else self.outcome
        return f"{start}, the {measure.name} for {what} is {effect} {interval}."


def main_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Those with the measure that a paper would lead with, at the outcome's last level."""
    present = set(table["measure"])
    measure = next(
        (one.name for one in _PREFERRED if one.name in present), table["measure"].iloc[0]
    )
    rows = table[table["measure"] == measure]
    return pd.DataFrame(rows[rows["level"] == rows["level"].iloc[-1]])
