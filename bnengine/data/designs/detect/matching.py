"""Case-control studies: a column of cases and controls, and sets with one case each."""

import re
from collections.abc import Collection, Iterator

import numpy as np

from bnengine.data.designs.detect.evidence import Evidence, Groups, Scene
from bnengine.data.profiling import words
from bnengine.data.settings import Design

_SET = re.compile(
    r"(.* )?((match(ed|ing)? ?)?(set|pair|strat(um|a)?|triplet)|match(ed|ing)?( ?group)?|riskset)"
    r"( ?(id|no|nr|num|number))?"
)
_CASE = re.compile(r"(is )?case( (status|indicator|flag))?")
_CASE_OR_CONTROL = re.compile(r"(.* )?(case ?(or )?(control|ctrl|cont?)|caco|cc ?status)( .*)?|cc")
_OUTCOME = re.compile(r"(.* )?(outcome|status|disease|ill|cancer|event|fail|dead|died|death)|[dy]")
_FEWEST_SETS = 10
_NEARLY_ALL = 0.9
_CASES_ONLY = "The case has no children, and the other arcs come from the controls."


def find_cases(scene: Scene, followed: Collection[str]) -> list[Evidence]:
    """At most one design. The columns in `followed` are statuses at the end of follow-up."""
    sets = [name for name, phrase in scene.phrases() if _SET.fullmatch(phrase)]
    found: list[Evidence] = []
    for name, phrase in scene.phrases():
        column = scene.columns[name]
        if len(column.outline.values) != 2 or name in followed or name in scene.given.follow_up:
            continue
        levels = {words.phrase(level).rstrip("s") for level in column.levels}
        spelled = bool(_CASE_OR_CONTROL.fullmatch(phrase)) or {"case", "control"} <= levels
        named = spelled or bool(_CASE.fullmatch(phrase)) or name == scene.given.case_control
        if named:
            labels = [one for one, seen in scene.suggestions.items() if seen.role == "cluster"]
            found += _matched(scene, name, list(dict.fromkeys([*sets, *labels])), sets)
            reason = f'"{name}" seems to tell cases from controls.'
            effect = f"It is taken as a case-control study. {_CASES_ONLY}"
            found.append(
                Evidence("case-control", Design(case_control=name), reason, effect, spelled)
            )
        elif sets and _OUTCOME.fullmatch(phrase):
            found += _matched(scene, name, sets, sets)
    found.sort(key=lambda one: (one.design.case_control != scene.given.case_control, not one.plain))
    return [one for one in found if one.kind == "matched"][:1] or found[:1]


def _matched(scene: Scene, case: str, labels: list[str], sets: list[str]) -> Iterator[Evidence]:
    column, values = scene.columns[case], scene.values(case)
    for name in labels:
        if name == case:
            continue
        groups = Groups.of(scene.values(name))
        if len(groups.sizes) < _FEWEST_SETS or np.median(groups.sizes) < 2:
            continue
        known, levels = groups.of_row >= 0, column.outline.values
        single = [
            np.mean(np.bincount(groups.of_row[known], values[known] == level) == 1) >= _NEARLY_ALL
            for level in levels
        ]
        if not any(single):
            continue
        # In pairs either level would do, and the usual order of the levels decides.
        events = {} if all(single) else {case: column.spelled(levels[single])[0]}
        which = f' "{events[case]}"' if events else ""
        reason = f'As a rule, the sets of "{name}" have one{which} each in "{case}".'
        reason = reason if events else f'"{name}" pairs each case in "{case}" with a control.'
        effect = f"It is taken as a matched case-control study. {_CASES_ONLY}"
        design = Design(case_control=case, matched=name, events=events)
        aside = {
            one: "it numbers matched sets"
            for one in (name, *sets)
            if len(scene.columns[one].outline.values) >= _FEWEST_SETS
        }
        yield Evidence("matched", design, reason, effect, aside=aside)
