"""Formats 1 and 2, brought up to the present one. Nothing else knows how they differed.

It works on the decoded JSON, which is then checked like that of any project.
"""

import re
from collections import defaultdict
from typing import Any

import msgspec

from bnengine.inference.consensus import consensus
from bnengine.study.analysis import Effects, Stability
from bnengine.study.project import schema as stored
from bnengine.study.project.packing import pack, unpack

Json = dict[str, Any]

# The kind of each step of the row flow, by its wording in those formats.
_KINDS = {
    "Rows read": "read",
    "Filter on": "filter",
    "Zero": "zero",
    "Missing": "missing",
    "Rows used": "used",
}


def upgraded(project: Json) -> Json:
    """May raise LookupError, TypeError, AttributeError or ValueError if the project is damaged."""
    study = {
        key: one for key, one in project.items() if key not in ("format", "written_by", "rows")
    }
    runs, shown = study["runs"], study.pop("shown")
    _keep_level_order(study)
    for number, run in enumerate(runs, 1):
        if project["format"] == 1:
            _from_format_1(run)
        _from_format_2(run, number)
    in_labels = (re.match(r"Run (\d{1,9})", run["label"]) for run in runs)
    study["last_number"] = max([len(runs), *(int(found[1]) for found in in_labels if found)])
    study["on_show"] = runs[shown or 0]["number"] if runs else None
    _as_released(study["analysis"])
    if runs:  # These settings were known only from the results on show.
        study["analysis"] = runs[shown or 0]["analysis"] | study["analysis"]
    return {key: project[key] for key in ("format", "written_by", "rows")} | {"study": study}


def _as_released(analysis: Json) -> None:
    """Spell out each setting that these formats lack and whose default has since changed."""
    analysis["variables"]["reading"]["edition"] = 1


def _keep_level_order(study: Json) -> None:
    """Levels were in code-point order, whether or not their family was given.

    All analyses of one table get the same columns, so that those which were equal stay equal.
    """
    categorical: dict[str, set[str]] = defaultdict(set)
    for run in study["runs"]:
        table = run["result"]["node_table"]
        families = zip(table["node"]["values"], table["family"]["values"], strict=True)
        levelled = (node for node, family in families if family in ("binomial", "multinomial"))
        categorical[run["fingerprint"]].update(levelled)
    for part in study, *study["runs"]:
        variables = part["analysis"]["variables"]
        columns = {*categorical[part["fingerprint"]], *variables["adjust"]}
        variables["natural_order"] = dict.fromkeys(
            sorted(columns - set(variables["families"])), False
        )


def _from_format_1(run: Json) -> None:
    """It held a consensus's threshold in the label, and a failure to converge in a note."""
    if (support := run["support"]) is None:
        return
    support["converged"] = not any(note.startswith("Not converged") for note in support["notes"])
    if found := re.search(r"\(consensus at (\d\d?|100)%\)$", run["label"]):
        share, network = int(found[1]) / 100, _read(run["result"]["network"], stored.Network)
        measured = _read(support, stored.ArcSupport)
        either, own = (consensus(measured, share, way).network for way in (False, True))
        run["threshold"] = {"share": share, "by_direction": own == network != either}


def _from_format_2(run: Json, number: int) -> None:
    """It kept the settings of stability and of effects only in their results."""
    analysis, support, threshold = run["analysis"], run["support"], run.pop("threshold", None)
    _as_released(analysis)
    run["number"], run["origin"] = number, "learned" if run["result"]["method"] else "given"
    flow = run["result"]["row_flow"]
    kinds = [_KINDS[step.partition(' "')[0]] for step in flow["step"]["values"]]
    flow["kind"] = {"type": "text", "values": kinds}
    if support:
        analysis["stability"] = pack(Stability.of(_read(support, stored.ArcSupport)))
    if run["effects"]:
        analysis["effects"] = pack(Effects.of(_read(run["effects"], stored.EffectsTable)))
    if threshold:
        analysis["threshold"], run["origin"] = threshold, "consensus"
        # If stability was measured again on the consensus, what it came from is lost.
        if support and support["learned"] != run["result"]["network"]["arcs"]:
            run["adoption"] = {"threshold": threshold, "support": support}
    elif run["label"].endswith(", edited"):
        run["origin"] = "edited"


def _read(part: Json, kind: type) -> Any:
    return unpack(msgspec.convert(part, kind))
