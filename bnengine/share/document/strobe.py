"""Which items of the STROBE checklist this analysis can answer, and where."""

import pandas as pd

from bnengine.share.answers import words
from bnengine.share.blocks import Table
from bnengine.study.run import Run

_NOTE = (
    "The items are those of von Elm E et al., Lancet 2007;370:1453–1457, in short. Any others are "
    "the authors' to answer, such as title and abstract (1), background and aims (2, 3), design, "
    "setting and recruitment (4 to 6), measurement (8), study size (10), discussion (18 to 21) "
    "and funding (22)."
)
_OPEN = "Not answered"


def checklist(run: Run) -> Table:
    variables, flow = run.variables, run.result.row_flow
    totals = [total for total in run.totals if words.is_adjusted(total)]
    asked = "Results, Total effects" if totals else ""
    direct = "Results, Direct effects" if run.effects is not None and len(run.effects) else ""
    grounds = "Supplement, Grounds for the total effects" if totals else ""
    described = "Table 1" if run.description else ""
    by_group = any(len(total.subgroups) for total in totals)
    modified = _all(asked * by_group, direct * bool(variables.interactions))
    if (flow["kind"] == "imputed").any():
        gaps = "Imputed: Methods, and the complete rows' estimate beside each effect"
    elif (flow["kind"] == "missing").any():
        gaps = "Incomplete records were left out: Methods, and the flow diagram"
    else:
        gaps = "No value was missing"
    designed = variables.follow_up or variables.matched or variables.weights or variables.psu
    sensitivity = _all(grounds, "Supplement, Stability" * bool(run.support))
    absolute = any(total.table["at_value"].notna().any() for total in totals)
    e_values = any(total.e_value > 0 for total in totals)
    rows = [
        ("7", "Outcomes, exposures and confounders", _all("Supplement, Variables", grounds)),
        ("9", "Bias", "Confounding only: the E-value under Results" * e_values),
        ("11", "Quantitative variables", "Methods; Supplement, Variables"),
        ("12a", "Statistical methods and confounding", "Methods"),
        ("12b", "Subgroups and interactions", modified),
        ("12c", "Missing data", gaps),
        *[("12d", "Follow-up, matching or sampling", "Methods")] * bool(designed),
        ("12e", "Sensitivity analyses", sensitivity),
        ("13", "Numbers at each stage, with reasons", "The flow diagram, from the data file on"),
        ("14a", "The participants' characteristics", described),
        ("14b", "Missing values of each variable", described),
        *[("14c", "Time of follow-up", described)] * bool(variables.follow_up),
        ("15", "Numbers or summaries of outcomes", described),
        ("16a", "Unadjusted and adjusted estimates", _all(asked, direct)),
        ("16b", "Boundaries of categories", "Supplement, Variables"),
        ("16c", "Absolute risks or means", asked * absolute),
        (
            "17",
            "Other analyses",
            _all(modified, sensitivity, "Supplement, Model checks" * (run.diagnostics is not None)),
        ),
    ]
    cells = pd.DataFrame(rows, columns=["Item", "Subject", "Where"]).replace({"Where": {"": _OPEN}})
    return Table("The STROBE items that this analysis bears on", cells, notes=[_NOTE])


def _all(*places: str) -> str:
    return "; ".join(filter(None, places))
