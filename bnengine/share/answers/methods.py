"""How a run's total effects were estimated, for the methods text."""

from collections.abc import Callable, Iterator

import pandas as pd

from bnengine.families.measures import HAZARD_RATIO, ODDS_RATIO
from bnengine.inference.total.answer import TotalEffect
from bnengine.share.answers.words import has_estimate, is_adjusted, is_trimmed
from bnengine.share.report.wording import series
from bnengine.study.run import Run

_REGRESSIONS = {ODDS_RATIO.name: "logistic regression", HAZARD_RATIO.name: "Cox regression"}


def total_effects(run: Run, cite: Callable[[str], str]) -> Iterator[str]:
    totals = [total for total in run.totals if is_adjusted(total)]
    if not totals:
        return
    yield (
        "For a total effect we adjusted for every variable that may precede the exposure, whether "
        "or not the search had kept its arcs."
    )
    yield from dict.fromkeys(_estimator(run, total, cite) for total in totals)

    def any_has(part: str) -> bool:
        return any(len(vars(total)[part]) for total in totals)

    if any(len(total.survival) and isinstance(total.baseline, str) for total in totals):
        yield "Risks and survival curves had a baseline hazard for each level of the exposure."
    if any(map(is_trimmed, totals)):
        yield (
            "Where the groups did not overlap, the estimate was restricted to the observations "
            "that could have had either value of the exposure."
        )
    if any_has("subgroups"):
        yield "The estimate was repeated within subgroups, which were compared by Cochran's Q."
    if any_has("paths"):
        yield "Where the network had mediators, we estimated natural direct and indirect effects."
    if any(pd.notna(total.e_value) for total in totals):
        yield f"Sensitivity to unmeasured confounding is given as an E-value{cite('e_value')}."
    drawn = ", and under each network of the bootstrap" * bool(run.support and run.support.networks)
    if any(map(has_estimate, totals)):
        yield f"We repeated the estimate under arc directions that the data leave open{drawn}."


def _estimator(run: Run, total: TotalEffect, cite: Callable[[str], str]) -> str:
    names = series(f'"{name}"' for name in total.adjusted_for) if total.adjusted_for else "nothing"
    start = f'The effect of "{total.exposure}" on "{total.outcome}" was adjusted for {names}'
    measures = list(total.table["measure"])
    if len(measures) == 1 and measures[0] in _REGRESSIONS:
        conditional = "conditional " * bool(run.variables.matched)
        return f"{start}, by {conditional}{_REGRESSIONS[measures[0]]}."
    how = "a regression of the outcome"
    if isinstance(total.baseline, str):
        how = f"augmented inverse probability weighting, which is doubly robust{cite('aipw')}"
    hazards = "; its hazard ratio is from Cox regression" * (HAZARD_RATIO.name in measures)
    return f"{start}, and standardised to the observations analysed by {how}{hazards}."
