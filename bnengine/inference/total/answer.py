"""A total effect as plain data, and in one sentence."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from bnengine.families import MEASURES, measures
from bnengine.inference.direct.units import number
from bnengine.inference.effects import INTERVAL, rounded

_PREFERRED = measures.HAZARD_RATIO, measures.RISK_RATIO, measures.RATE_RATIO, measures.COUNT_RATIO
_AVERAGES = {measures.RISK_RATIO.name: "risk", measures.RATE_RATIO.name: "rate"}
_PRESENT = "1", "yes", "true"
OVERLAPPING = "where groups overlap"
_UNIT = re.compile("hours|days|weeks|months|years", re.IGNORECASE)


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
            imputation, complete rows. If some rows have no counterpart, crude and `OVERLAPPING`.
        alternatives: the main row under other networks: their `source` ("direction" or
            "bootstrap"), their `share` of the bootstrap's, and the variables that they `add` to
            the adjustment and `drop` from it.
        unmatched: the share of rows that could hardly have had one of the two values.
        overlap: how many `people` of each `group` of a categorical exposure have each chance of it.
        balance: each covariate's standardised difference `before` and `after` weighting.
        e_value, e_value_limit: how strong an unmeasured cause would have to be, as a risk ratio
            with both exposure and outcome, to explain away the estimate, or its nearer limit.
        horizon, clock: for a time to event, the time by which the risks are, and its column.
        survival: the adjusted survival curves of the two groups.
        dose_response: for a numeric exposure, the table for each value `x` against the baseline.
        mediators, paths: the nodes between the two, and the direct and indirect `path`'s tables.
        subgroups, heterogeneity: the table for each `group` of a variable `by`, and the p-value of
            the differences between their main rows.
        summaries: in a study, the cells of Table 1, split by a categorical exposure.
        masked: whether it came from a shared file that hides some of its numbers.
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
    clock: str = ""
    survival: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    dose_response: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    mediators: tuple[str, ...] = ()
    paths: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    subgroups: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    heterogeneity: float = math.nan
    summaries: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    masked: bool = False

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
        exposure, outcome, (baseline, value) = self.exposure, self.outcome, self.arms
        row = main_rows(self.table).to_dict("records")[0]
        if not self.has_path:
            return f"By assumption, {exposure} has no effect on {outcome}."
        if math.isnan(row["effect"]) and self.masked and self.comparison.empty:
            return f"The effect of {exposure} on {outcome} is masked: it rests on very few people."
        if math.isnan(row["effect"]) and len(inside := self._where_groups_overlap()):
            sentence = replace(self, table=inside, comparison=pd.DataFrame()).sentence
            return (
                f"These data cannot give the effect of {exposure} on {outcome} for everyone, but "
                f"only for the {1 - self.unmatched:.0%} who could have had either value. Among "
                f"them, w{sentence[1:]}"
            )
        if math.isnan(row["effect"]):
            return f"These data cannot give the effect of {exposure} on {outcome}."
        start, measure = f"With {exposure} = {value} instead of {baseline}", row["measure"]
        effect, lower, upper = effect_numbers(row)
        estimate = f"{effect} ({INTERVAL} {lower} to {upper})"
        own = self.table[self.table["level"] == row["level"]].dropna(subset="at_value")
        if own.empty:
            return f"{start}, the {measure} for {self.event(row['level'])} is {estimate}."
        before, after = self.averages(own.to_dict("records")[0])
        change = f"the {self.average(row['level'])} would be {after} instead of {before}"
        if math.isnan(row["at_value"]):
            return f"{start}, the {measure} for {outcome} is {estimate}, and {change}."
        return f"{start}, {change}: a {measure} of {estimate}."

    def _where_groups_overlap(self) -> pd.DataFrame:
        """Empty unless there is an estimate for those rows."""
        if self.comparison.empty:
            return self.comparison
        rows = self.comparison[self.comparison["model"] == OVERLAPPING]
        return rows[:0] if rows.empty or main_rows(rows)["effect"].hasnans else rows

    @property
    def kind_of_average(self) -> str:
        """One of "risk", "rate" and "mean"."""
        present = set(self.table["measure"])
        return next((word for name, word in _AVERAGES.items() if name in present), "mean")

    @property
    def until(self) -> str:
        if math.isnan(self.horizon):
            return ""
        if unit := _UNIT.search(self.clock):
            return f" within {number(self.horizon)} {unit[0].lower()}"
        return f" by {self.clock} = {number(self.horizon)}"

    def event(self, level: str) -> str:
        """The outcome at a level, which goes without saying for the "yes" of a yes or no."""
        implied = level.casefold() in _PRESENT and self.table["level"].nunique() == 1
        return f"{self.outcome} = {level}" if level and not implied else self.outcome

    def average(self, level: str) -> str:
        """What `at_baseline` and `at_value` hold, such as "risk of death within 5 years"."""
        return f"{self.kind_of_average} of {self.event(level)}{self.until}"

    def averages(self, row: Mapping[Any, Any]) -> tuple[str, str]:
        """A row's `at_baseline` and `at_value` as text, with risks in percent."""
        ends = row["at_baseline"], row["at_value"]
        if self.kind_of_average == "risk":
            before, after = (f"{end:z.{1 if end >= 0.01 else 2}%}" for end in ends)
            return before, after
        is_difference = not MEASURES[row["measure"]].is_ratio and math.isfinite(row["lower"])
        limits = (row["lower"], row["upper"]) if is_difference else sorted(ends)
        before, after = (rounded(end, limits[0], limits[1], ratio=False)[0] for end in ends)
        return before, after


def effect_numbers(row: Mapping[Any, Any]) -> list[str]:
    """The effect and its limits as text. A risk difference is in percentage points."""
    scale = 100 if row["measure"] == measures.RISK_DIFFERENCE.name else 1
    effect, lower, upper = (scale * row[name] for name in ("effect", "lower", "upper"))
    if scale == 100 and upper - lower >= 20:  # With the one decimal that the risks have.
        return [f"{points:.1f}".replace("-", "−") for points in (effect, lower, upper)]
    return rounded(effect, lower, upper, MEASURES[row["measure"]].is_ratio)


def main_rows(table: pd.DataFrame) -> pd.DataFrame:
    """Those with the measure that a paper would lead with, at the outcome's last level."""
    present = set(table["measure"])
    measure = next(
        (one.name for one in _PREFERRED if one.name in present), table["measure"].iloc[0]
    )
    rows = table[table["measure"] == measure]
    return pd.DataFrame(rows[rows["level"] == rows["level"].iloc[-1]])
