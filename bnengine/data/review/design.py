"""Findings about the study's design and its follow-up."""

from collections.abc import Iterator
from functools import partial, reduce

import numpy as np

from bnengine.data.dataset import Dataset
from bnengine.data.designs.detect.evidence import Evidence, Groups
from bnengine.data.editing import Editor
from bnengine.data.profiling.numbers import spell
from bnengine.data.review.remedies import (
    Finding,
    Remedy,
    give_role,
    keep_as_it_is,
    leave_out,
    treat_as_missing,
)
from bnengine.errors import count

FEW_CLUSTERS = 10
FEW_DEGREES_OF_FREEDOM = 8

_APPLY = {
    "follow-up": "Make it a time to event",
    "repeated": "Make it the cluster",
    "clustered": "Make it the cluster",
    "case-control": "Make it a case-control study",
    "matched": "Make it a matched case-control study",
    "weighted": "Make it the weight",
    "survey": "Allow for the survey's sampling",
}
_WITHOUT = {
    "cluster": "Rows of one cluster tend to be alike, and ignoring that gives false arcs.",
    "weight": "Without it, the network describes the sample and not the population.",
    "frequency": "Without it, each line counts as one row.",
    "person-time": "With it, counts are modelled as rates.",
}


def unused_designs(data: Dataset, editor: Editor) -> Iterator[Finding]:
    """Those that the table shows, and then columns that are merely named for a role."""
    prepared = editor.preparation
    for one in prepared.evidence:
        wrong_cluster = bool(one.design.derived) and data.group in one.columns
        if one.is_met(prepared.settings) or (
            one.is_claimed(prepared.settings) and not wrong_cluster
        ):
            continue
        apply = Remedy(_APPLY[one.kind], partial(Editor.with_evidence, evidence=one))
        remedies = list(_past_obstacle(editor, one)) if one.obstacle else [apply]
        dismissal = [] if wrong_cluster else [keep_as_it_is(one.columns)]
        yield Finding("design", one.columns, one.warning, (*remedies, *dismissal))
    seen = {name for one in prepared.evidence for name in (*one.columns, *one.aside)}
    taken = {*prepared.roles.values(), *(["cluster"] if data.units or data.matched else [])}
    for name in editor.catalogue.names:
        if name in seen or name in prepared.roles or name in editor.variables.families:
            continue
        role = prepared.suggestion(name).role
        if role is None or role in taken:
            continue
        if role == "cluster" and not _repeats(editor, name):
            continue
        if role != "person-time" or set(editor.count_nodes()) - {name}:
            message = f'"{name}" looks like the {role}. {_WITHOUT[role]}'
            yield Finding(
                "design", (name,), message, (give_role(name, role), keep_as_it_is([name]))
            )


def guessed_events(editor: Editor) -> Iterator[Finding]:
    for one in editor.preparation.evidence:
        for status, event in one.design.events.items() if one.applied and one.guessed else ():
            column = editor.preparation.column(status)
            levels = sorted(column.spelled(column.tally.values), key=lambda level: level != event)
            yield Finding(
                "event",
                (status,),
                f'In "{status}", "{event}" is taken as the event, and all else as censored. Check '
                "that against the code book.",
                tuple(_choose_event(status, level) for level in levels),
            )


def few_units(data: Dataset) -> Iterator[Finding]:
    n_clusters = 0 if data.clusters is None else int(data.clusters.max()) + 1
    if data.group and n_clusters < FEW_CLUSTERS and data.design_corrections:
        yield Finding(
            "few clusters",
            (data.group,),
            f'"{data.group}" has only {n_clusters} clusters: too few to tell how much clusters '
            "vary, or to find arcs between variables that are constant within them.",
            (Remedy("Adjust for it instead", lambda edited: _adjusted(edited, str(data.group))),),
        )
    if data.psu and data.units and data.units.df < FEW_DEGREES_OF_FREEDOM:
        yield Finding(
            "few clusters",
            (data.psu,),
            f'The PSUs of "{data.psu}" leave {count(data.units.df, "degree")} of freedom, so the '
            "standard errors and the penalties are themselves uncertain.",
            (leave_out([data.psu]),),
        )


def _adjusted(editor: Editor, name: str) -> Editor:
    n_values = len(editor.preparation.column(name).tally.values)
    family = "binomial" if n_values == 2 else "multinomial"
    return editor.with_family(name, family).with_role(name, "adjust for")


def _repeats(editor: Editor, name: str) -> bool:
    """Among the rows that pass the filters. A few groups are better off as a node."""
    sizes = Groups.of(editor.preparation.column(name).values[editor.preparation.eligible]).sizes
    return len(sizes) >= FEW_CLUSTERS and bool(sizes.max() > 1)


def _choose_event(status: str, level: str) -> Remedy:
    return Remedy(f'"{level}" is the event', lambda editor: editor.with_event(status, level))


def _past_obstacle(editor: Editor, evidence: Evidence) -> Iterator[Remedy]:
    """The change of values after which the design can be applied, if there is one."""
    offered, prepared = evidence.design, editor.preparation
    mending: list[Remedy] = []
    for name in evidence.columns if offered.follow_up else ():
        values = prepared.column(name).tally.values
        mending += [treat_as_missing(name, [*map(spell, values[values < 0])])] * int(values[0] < 0)
    label = "Treat negative times as missing"
    if offered.matched:
        sets, case = (prepared.column(str(n)) for n in (offered.matched, offered.case_control))
        level = offered.events.get(case.name) or editor.preparation.event(case.name)
        lacking = np.setdiff1d(sets.tally.values, sets.values[case.holds((level,))])
        mending = [treat_as_missing(sets.name, sets.spelled(lacking))] if len(lacking) else []
        label = "Leave out the sets without a case"
    if offered.strata and offered.psu:
        mending = list(_joining_lonely_strata(editor, offered.strata, offered.psu))
        label = "Merge such strata with a neighbour"

    def change(edited: Editor) -> Editor:
        return reduce(lambda one, step: step.change(one), mending, edited).with_evidence(evidence)

    if mending and not change(editor).preparation.refusal:
        yield Remedy(label, change)


def _joining_lonely_strata(editor: Editor, strata: str, psu: str) -> Iterator[Remedy]:
    column, units = editor.preparation.column(strata), editor.preparation.column(psu)
    levels = column.tally.values
    lonely = np.array([len(Groups.of(units.values[column.values == s]).sizes) < 2 for s in levels])
    names, others = column.spelled(levels), np.flatnonzero(~lonely)
    merge = {
        names[at]: names[others[np.abs(others - at).argmin()]]
        for at in (np.flatnonzero(lonely) if len(others) else ())
    }
    merged = {**editor.variables.recode(strata).merge, **merge}
    if merge:
        yield Remedy("", lambda edited: edited.with_recode(strata, merge=merged))
