"""Recoding a column, and the list of the changes made."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import streamlit as st

from bnengine.data import limits
from bnengine.data.dataset import Dataset
from bnengine.data.editing import Editor
from bnengine.data.profiling.numbers import parse_list, spell
from bnengine.data.profiling.profile import Profile
from bnengine.data.profiling.recode import Filter, Recode
from bnengine.errors import InputError, count
from bnengine.study.study import Study
from bnengine.ui.variables.edits import edit, editor
from bnengine.ui.variables.missing import cells_hit
from bnengine.ui.widgets.bound import action, attempt, bound, explain
from bnengine.ui.widgets.text import plain


def listed(column: Profile) -> list[str]:
    """Its values, if they are few enough to choose from."""
    values = column.tally.values
    return column.spelled(values) if len(values) <= 10 * limits.LEVELS else []


def _undoable(study: Study, text: str, key: str, undo: Callable[[Editor], Editor]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(plain(text), width="content")
        action("Undo", edit, study, undo, key=key, type="tertiary")


def made(study: Study) -> None:
    """The recodes and filters in force, each step with an Undo of its own."""
    variables, current = study.analysis.variables, editor(study)
    indicators: dict[str, list[str]] = {}
    for name, derived in variables.derived.items():
        if derived.kind == "choice":
            indicators.setdefault(derived.sources[0], []).append(name)
        else:
            remove = partial(Editor.without_derived, name=name)
            _undoable(study, f'"{name}": {derived.describe()}.', f"undo column {name}", remove)
    for source, names in indicators.items():
        text = f'"{source}": split into {count(len(names), "column")} of yes and no.'
        remove = partial(_without_indicators, source=source, names=names)
        _undoable(study, text, f"undo indicators {source}", remove)
    for name, recode in variables.recodes.items():
        for key, step in _steps(recode).items():
            undo = partial(_without_step, name=name, step=step)
            counted = step.missing and name in current.catalogue.names
            hit = f" ({count(cells_hit(current, name, step.missing), 'cell')})" if counted else ""
            _undoable(study, f'"{name}": {step.describe()}{hit}.', f"undo {name} {key}", undo)
    for rule in variables.filters:
        undo = partial(_without_filter, rule=rule)
        _undoable(study, f"Only rows where {rule.describe()}.", f"undo filter {rule}", undo)


def _steps(recode: Recode) -> dict[str, Recode]:
    """Each merged level is a step, and so is each other field that is set."""
    unset, steps = vars(Recode()), {}
    for field, value in vars(recode).items():
        if field == "merge":
            for level in dict.fromkeys(value.values()):
                parts = {old: new for old, new in value.items() if new == level}
                steps[f"merge {level}"] = Recode(merge=parts)
        elif value != unset[field] and field != "shift":
            steps[field] = Recode(**{field: value, "shift": recode.shift * (field == "log")})
    return steps


def _without_step(current: Editor, name: str, step: Recode) -> Editor:
    unset, merge = vars(Recode()), current.variables.recode(name).merge
    changes = {field: unset[field] for field, value in vars(step).items() if value != unset[field]}
    if step.merge:
        changes["merge"] = {old: new for old, new in merge.items() if old not in step.merge}
    try:
        return current.with_recode(name, **changes)
    except InputError:  # The recode was made for other data, and names values that these lack.
        return replace(current, variables=current.variables.with_recode(name, **changes))


def _without_indicators(current: Editor, source: str, names: list[str]) -> Editor:
    current = reduce(Editor.without_derived, names, current)
    exclude = tuple(name for name in current.variables.exclude if name != source)
    return replace(current, variables=replace(current.variables, exclude=exclude))


def _without_filter(current: Editor, rule: Filter) -> Editor:
    others = tuple(one for one in current.variables.filters if one != rule)
    return replace(current, variables=replace(current.variables, filters=others))


def recode(study: Study, data: Dataset | None) -> None:
    current = editor(study)
    left, right = st.columns(2)
    name = left.selectbox("Column", current.catalogue.names, key="recoded column")
    chosen, original = current.variables.recode(name), current.catalogue.column(name)
    column = current.preparation.column(name)

    def change(**changes: Any) -> None:
        edit(study, lambda it: it.with_recode(name, **changes))

    with left:
        if original.label:
            st.caption(plain(original.label))
        if original.n_missing or chosen.blank is not None:
            bound(
                st.selectbox,
                f"Read its {count(original.n_missing, 'blank')} as",
                key=f"blank {name}",
                value=chosen.blank,
                store=lambda level: change(blank=level),
                clearable=True,
                options=list(dict.fromkeys(filter(None, [chosen.blank, "no", "0", "missing"]))),
                accept_new_options=True,
                placeholder="Missing values",
                help='"no" for a box that was left unticked, or "missing" to keep them as a level.',
            )
        levels = data.columns[name].levels if data and name in data.columns else ()
        if len(levels) > 2 and not chosen.cuts:
            _order(study, name, levels)
    with right:
        if original.kind == "number" or chosen.log or chosen.cuts or not len(column.non_numbers):
            _transform(name, current, change)
        if not chosen.log and not chosen.cuts and (values := listed(column)):
            with st.form(f"merge {name}", clear_on_submit=True, border=False):
                st.multiselect("Levels to merge or rename", values, key="merged")
                with st.container(horizontal=True, vertical_alignment="bottom"):
                    st.text_input("New name", key="merged name")
                    st.form_submit_button(
                        "Merge", on_click=attempt, args=("merge", _merge, study, name)
                    )
            explain("merge")


def _order(study: Study, name: str, levels: tuple[str, ...]) -> None:
    key = f"order {name} {levels}"

    def store() -> None:
        if len(order := st.session_state.get(key, ())) == len(levels):
            st.session_state[key] = []
            edit(study, lambda it: it.with_order(name, order))

    st.multiselect(
        "Make it an ordered scale",
        levels,
        key=key,
        on_change=attempt,
        args=("order", store),
        placeholder=f"Pick all {len(levels)} levels, from the lowest to the highest",
    )
    explain("order")


def _merge(study: Study, name: str) -> None:
    if levels := st.session_state.get("merged"):
        target = st.session_state["merged name"].strip()
        edit(study, lambda it: it.with_merged(name, levels, target))


def _transform(name: str, current: Editor, change: Callable[..., None]) -> None:
    chosen = current.variables.recode(name)
    forms = {"as it is": (False, 0.0), "log(x)": (True, 0.0), "log(x + 1)": (True, 1.0)}
    form = next((key for key, one in forms.items() if one == (chosen.log, chosen.shift)), None)
    with st.container(horizontal=True):
        bound(
            st.selectbox,
            "Transform",
            key=f"log {name}",
            value=form,
            store=lambda key: change(log=forms[key][0], shift=forms[key][1], cuts=()),
            options=forms,
        )
        bound(
            st.text_input,
            "Or cut into groups at",
            key=f"cuts {name}",
            value=", ".join(map(spell, chosen.cuts)),
            store=lambda text: change(cuts=parse_list(text), log=False, shift=0.0),
            placeholder="18, 40, 65",
            help="Each number is the lowest value of its group.",
        )
