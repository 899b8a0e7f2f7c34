"""The ways in which an effect is stated. Tables hold a measure's name, and look up the rest."""

from typing import NamedTuple


class Measure(NamedTuple):
    """`baseline` is what the intercept means on the same scale, if there is one."""

    name: str
    abbreviation: str
    is_ratio: bool
    baseline: str = ""


MEAN_DIFFERENCE = Measure("mean difference", "MD", False, "baseline mean")
ODDS_RATIO = Measure("odds ratio", "OR", True, "baseline odds")
RELATIVE_RISK_RATIO = Measure("relative risk ratio", "RRR", True, "baseline relative risk")
COUNT_RATIO = Measure("count ratio", "CR", True, "baseline count")
RATE_RATIO = Measure("rate ratio", "IRR", True, "baseline rate")
GEOMETRIC_MEAN_RATIO = Measure("ratio of geometric means", "GMR", True, "baseline geometric mean")
PROPORTIONAL_ODDS_RATIO = Measure("proportional odds ratio", "OR", True, "baseline odds")
HAZARD_RATIO = Measure("hazard ratio", "HR", True)
MEAN_RATIO = Measure("mean ratio", "MR", True)
RISK_DIFFERENCE = Measure("risk difference", "RD", False)
RISK_RATIO = Measure("risk ratio", "RR", True)
COUNT_DIFFERENCE = Measure("count difference", "CD", False)
RATE_DIFFERENCE = Measure("rate difference", "IRD", False)

MEASURES = {value.name: value for value in list(vars().values()) if isinstance(value, Measure)}
