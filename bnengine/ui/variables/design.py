"""One question on the study's design, and the few controls that its answer needs."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import streamlit as st

from bnengine.data.editing import Editor
from bnengine.data.settings import HELD_BY_ONE
from bnengine.errors import InputError
from bnengine.study.study import Study
from bnengine.ui.server import visitor
from bnengine.ui.variables.edits import edit, editor, numbers, optional_column
from bnengine.ui.widgets.bound import attempt, bound, explain
from bnengine.ui.widgets.text import plain

_ANSWERS = {
    "independent": "Independent rows (cohort, trial)",
    "clustered": "Repeated measures or clusters",
    "case-control": "Case-control",
    "matched": "Matched case-control",
    "survey": "Survey or weighted sample",
}
_NOT_CLASSIC = "case-control", "matched", "stratum", "PSU"
# For each answer: its roles, and the kinds of evidence that fill them in, the best last.
_ROLES = {
    "clustered": ["cluster"],
    "matched": ["matched set"],
    "survey": ["weight", "stratum", "PSU"],
}
_EVIDENCE = {
    "clustered": ["clustered", "repeated"],
    "case-control": ["matched", "case-control"],
    "matched": ["case-control", "matched"],
    "survey": ["weighted", "survey"],
}
_LABELS = {
    "cluster": "Person or cluster",
    "matched set": "Matched set",
    "weight": "Weight",
    "stratum": "Stratum",
    "PSU": "Sampling unit (PSU)",
}
_UNANSWERED, _WIDTH = "unanswered design", 158


def show(study: Study) -> None:
    current = editor(study)
    found, design = current.study_design(), current.design
    hidden = _NOT_CLASSIC if study.analysis.is_classic else ()
    asked = visitor.shelf().scratch.get(_UNANSWERED)
    waiting = asked not in (None, found.kind, *hidden) and (
        found.kind == "independent" or (found.kind, asked) == ("case-control", "matched")
    )
    kind = asked if waiting else found.kind
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="top"):
            bound(
                st.selectbox,
                "**How was the study designed?**",
                key="design",
                value=kind,
                store=partial(_answer, study),
                options=[one for one in _ANSWERS if one == kind or one not in hidden],
                format_func=_ANSWERS.get,
                width=250,
            )
            if kind in ("case-control", "matched"):
                _cases(study, current)
            for role in _LABELS:
                if getattr(design, HELD_BY_ONE[role]) or role in {*_ROLES.get(str(kind), ())} - {
                    *hidden
                }:
                    _holder(study, current, role)
            if kind in ("clustered", "case-control") and not design.weights:
                _holder(study, current, "weight")
        if waiting:
            st.caption(f":orange[Choose its columns. Until then: {_ANSWERS[found.kind].lower()}.]")
        elif found.suggested and found.kind != "independent":
            st.caption(plain(found.reason))
        explain("design column")


def _answer(study: Study, kind: str) -> None:
    """Take the columns that the table shows for this design, or else wait for them."""

    def change(now: Editor) -> Editor:
        case = now.design.case_control
        keeps_case = case and kind in ("case-control", "matched")
        new = now if keeps_case else now.with_independent_rows()
        seen = {one.kind: one for one in reversed(now.preparation.evidence)}
        for one in (seen[name] for name in _EVIDENCE.get(kind, ()) if name in seen):
            if not (keeps_case and one.design.case_control != case):
                with suppress(InputError):  # The review says what stands in its way.
                    study.dataset((filled := new.with_evidence(one)).variables)
                    new = filled
        sets = new.design.matched
        return new.with_role(sets, "ignore") if sets and kind == "case-control" else new

    edit(study, change)
    unanswered = editor(study).study_design().kind != kind
    visitor.shelf().scratch[_UNANSWERED] = kind if unanswered else None


def _cases(study: Study, current: Editor) -> None:
    case, names = current.design.case_control, current.catalogue.names
    bound(
        st.selectbox,
        "Case or control",
        key="case",
        value=case,
        store=lambda name: _change(study, partial(Editor.with_cases, column=name)),
        options=[name for name in names if len(current.preparation.column(name).tally.values) == 2],
        placeholder="Choose a column",
        width=_WIDTH,
    )
    if case:
        column = current.preparation.column(case)
        bound(
            st.selectbox,
            "The cases are",
            key="case level",
            value=current.preparation.event(case),
            store=lambda level: _change(study, lambda it: it.with_event(case, level)),
            options=column.spelled(column.tally.values),
            width=120,
        )


def _holder(study: Study, current: Editor, role: str) -> None:
    held = getattr(current.design, HELD_BY_ONE[role])
    names = numbers(current) if role == "weight" else list(current.catalogue.names)

    def store(name: str | None) -> None:
        if name or held:
            _change(study, lambda it: it.with_role(name or held, role if name else "ignore"))

    optional_column(
        _LABELS[role],
        key=f"role {role}",
        value=held,
        store=store,
        names=names,
        unset="None",
        width=_WIDTH,
    )


def _change(study: Study, change: Callable[[Editor], Editor]) -> None:
    """A refusal goes under the row of controls, where it has room."""
    attempt("design column", edit, study, change)
