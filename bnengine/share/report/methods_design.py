"""Sentences of the methods section on the study's design, its gaps and the form of each model."""

from collections.abc import Iterator

from bnengine.data.row_flow import missing_steps
from bnengine.families import FAMILIES
from bnengine.models.missing.tables import STACKED
from bnengine.share.report import wording
from bnengine.share.report.references import Citations
from bnengine.share.report.wording import names, series
from bnengine.study.run import Run

# What follows the names of a family's nodes, and the source to cite.
_MODELS = {
    "lognormal": ("by linear regression of the logarithm", ""),
    "two_part": ("in two parts, logistic for being above zero and log-normal for the amount", ""),
    "ordinal": ("by proportional odds regression", "ordinal"),
    "time_to_event": ("by Cox regression, with Efron's method for ties", "cox"),
}


def losses(run: Run) -> Iterator[str]:
    flow = run.result.row_flow
    steps = missing_steps(flow)
    for name in flow.loc[flow["kind"] == "zero", "column"]:
        counted = name in (run.variables.weights, run.variables.frequencies)
        what = f'a zero in "{name}"' if counted else f'no time at risk until "{name}"'
        yield f"Records with {what} were left out."
    if steps["lost"].hasnans or steps["lost"].sum():
        number = "" if steps["lost"].hasnans else f" ({steps['lost'].sum():,})"  # Part is masked.
        if run.variables.missing == "complete":
            yield f"Those with a missing value{number} were left out (complete-case analysis)."
        else:
            yield (
                f"Those with a missing value that could not be imputed{number} were left out "
                f"({names(steps['column'])})."
            )


def imputation(run: Run, cite: Citations) -> Iterator[str]:
    flow = run.result.row_flow
    if (imputed := flow.loc[flow["kind"] == "imputed", "failing"]).empty:
        return
    number = "" if imputed.hasnans else f" ({imputed.sum():,})"
    yield (
        f"Records with missing values{number} were kept. We took those values as missing at "
        "random, and imputed them from all the other variables by chained equations with "
        f"predictive mean matching{cite('mice')}. The search used {STACKED} stacked imputations, "
        "with penalties raised for the information that was missing."
    )


def pooling(run: Run, cite: Citations) -> Iterator[str]:
    if run.description and (number := run.description.imputations):
        yield f"Estimates were pooled over {number} imputations by Rubin's rules{cite('pooling')}."


def families(run: Run, cite: Citations) -> Iterator[str]:
    """Those beyond abn's, which its citation does not cover."""
    variables, given = run.variables, run.result.families
    for family, (words, source) in _MODELS.items():
        if nodes := [node for node in given if given[node] == family]:
            yield f"We modelled {names(nodes)} {words}{cite(source)}."
    for status, (*entry, exit) in variables.follow_up.items():
        if status in given:
            start = "".join(f'from "{time}" ' for time in entry)
            event = variables.events.get(status)
            coded = f'the value "{wording.value(event)}"' if event else "its second value"
            yield (
                f'Follow-up for "{status}" ran {start}until "{exit}", with {coded} as the event '
                "and any other as censoring."
            )


def forms(run: Run, cite: Citations) -> Iterator[str]:
    if not wording.scorer(run).regressions:
        return
    variables, given = run.variables, run.result.families
    numbers = [
        n
        for n, one in given.items()
        if not FAMILIES[one].categorical and not FAMILIES[one].followed_up
    ]
    listed = [name for name in numbers if name in variables.curves]
    if variables.curves == "auto" and numbers:
        forms = run.implied.forms
        arcs = [f'"{a}" on "{b}"' for b in forms for a in forms[b] if a in numbers]
        chosen = f"a spline was chosen for the effect of {series(arcs)}" if arcs else "none did"
        yield (
            "A numeric parent entered as a straight line or, where that scored better, as a "
            f"natural cubic spline with up to seven degrees of freedom; {chosen}."
        )
    elif not isinstance(variables.curves, str) and listed:
        yield (
            f"We entered {names(listed)} as natural cubic splines, with knots at the 5th, 35th, "
            "65th and 95th percentiles."
        )
    if "ordinal" in given.values():
        yield "An ordinal parent entered as a trend or, where that scored better, level by level."
    for pair in variables.interactions:
        if nodes := wording.models_with(run, pair):
            yield f"For {names(nodes)}, we included the interaction of {names(pair)}."


def sampling(run: Run, cite: Citations) -> Iterator[str]:
    variables = run.variables
    yield from _clusters(run)
    if case := variables.case_control:
        how = (
            f'conditional on the matched sets ("{variables.matched}")'
            if variables.matched
            else "logistic"
        )
        yield (
            f'People were sampled by "{case}". Its regression was {how}, it could not be a parent, '
            "and the arcs among the other variables were learned from the controls."
        )
    if variables.frequencies:
        yield f'Each record counted as many times as "{variables.frequencies}" says.'
    if variables.weights:
        yield f'Records were weighted by "{variables.weights}", rescaled to sum to their number.'
    parts = {"sampling units": variables.psu, "strata": variables.strata}
    if survey := " within ".join(f'{part} ("{name}")' for part, name in parts.items() if name):
        yield f"Standard errors allowed for {survey}, by Taylor linearisation."
    if variables.design_corrections and (variables.weights or survey):
        yield f"The score's penalty was multiplied by the design effect{cite('survey')}."


def resampled(run: Run) -> str:
    """What a bootstrap of the rows draws."""
    variables = run.variables
    units = "sampling units" if variables.psu else "clusters" if run.group else "records"
    return (
        "matched sets" if variables.matched else units + " within strata" * bool(variables.strata)
    )


def _clusters(run: Run) -> Iterator[str]:
    if not run.group:
        return
    given = run.result.families
    constant = [n for n in given if run.description and n in run.description.cluster_level]
    marginal = [n for n in given if n not in constant and not FAMILIES[given[n]].random_intercept]
    if constant:
        yield (
            f'What was constant within "{run.group}" ({names(constant)}) was modelled with one '
            "record for each, and could have only such parents."
        )
    if marginal:
        yield f'For {names(marginal)}, standard errors and penalty allowed for "{run.group}".'
    if len(constant) + len(marginal) < len(given):
        every = "Every other" if constant or marginal else "Every"
        yield f'{every} regression had a random intercept for "{run.group}".'
