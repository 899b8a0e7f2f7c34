"""Making a time, an age or indicators from other columns."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from bnengine.data.clues import choices
from bnengine.data.clues.dates import holds_dates
from bnengine.data.editing import Editor
from bnengine.data.profiling.derived import UNITS, DayOrMonthError, Derived
from bnengine.errors import InputError, count, listing
from bnengine.study.study import Study
from bnengine.ui.variables.edits import edit, editor
from bnengine.ui.widgets.bound import action
from bnengine.ui.widgets.text import plain

_ORDERS = {True: "3 April (day first)", False: "4 March (month first)"}


def show(study: Study) -> None:
    current, names = editor(study), list(study.catalogue().names)
    dated = [name for name in names if holds_dates(current.catalogue.column(name))]
    forms: dict[str, Callable[[Study, Editor, list[str]], None]] = {
        "Time between two dates": partial(_time, dated=dated),
        "Yes if a column has a value": partial(_recorded, dated=dated),
        "Indicators from multiple choice": _indicators,
    }
    kind = st.radio("Make", forms, horizontal=True, key="new column", label_visibility="collapsed")
    forms[kind](study, current, names)


def _time(study: Study, current: Editor, names: list[str], dated: list[str]) -> None:
    # Years and day numbers are not recognised as dates, but serve as well.
    numeric = [name for name in names if current.catalogue.column(name).kind == "number"]
    offered = dated if len(dated) > 1 else list(dict.fromkeys([*dated, *numeric]))
    left, middle, right = st.columns([2, 3, 1])
    start = left.selectbox(
        "From", offered, index=None, placeholder="Birth or entry", key="time from"
    )
    ends = middle.multiselect(
        "To",
        [name for name in offered if name != start],
        key="time to",
        placeholder="Visit, death or last contact",
        help="With several, such as death and last contact, each row takes the first that it has.",
    )
    unit = right.selectbox("In", UNITS, key="time unit")
    if start is None or not ends:
        return
    # A date that everybody has, such as the last contact, would hide those after it.
    fullest = min(reversed(ends), key=lambda name: current.preparation.column(name).n_missing)
    if current.preparation.column(fullest).n_missing < 0.1 * len(current.catalogue.table):
        ends = sorted(ends, key=fullest.__eq__)
    rule = Derived.time(start, ends, unit)
    try:
        rule.reads_day_first([current.catalogue.column(name) for name in rule.sources])
    except DayOrMonthError:
        question = "No date tells which comes first. What is 03/04/2021?"
        day_first = st.radio(question, _ORDERS, None, _ORDERS.__getitem__, horizontal=True)
        if day_first is None:
            return
        rule = replace(rule, day_first=day_first)
    _offer(study, current, rule)


def _recorded(study: Study, current: Editor, names: list[str], dated: list[str]) -> None:
    gappy = [
        name
        for name in dict.fromkeys([*dated, *names])
        if current.preparation.column(name).n_missing
    ]
    source = st.selectbox(
        "Column",
        gappy,
        index=None,
        placeholder="Such as the date of death",
        key="recorded",
        width=400,
    )
    if source is not None:
        _offer(study, current, Derived.recorded(source))


def _offer(study: Study, current: Editor, rule: Derived) -> None:
    """Show what the column would hold, and take its name."""
    if made := [name for name, one in current.variables.derived.items() if one == rule]:
        st.success(plain(f'"{made[0]}" is in the table above.'))
        return
    usual_name = rule.usual_name
    try:
        sources = [
            current.catalogue.source(name, current.variables.recodes) for name in rule.sources
        ]
        values = rule.apply(usual_name, sources).values
    except InputError as refusal:
        st.error(plain(refusal))
        return
    known = values[~np.isnan(values)]
    if not len(known):
        st.error("No row has both dates.")
        return
    if rule.kind == "time":
        low, median, high = np.quantile(known, [0, 0.5, 1])
        words = f"From {low:,.1f} to {high:,.1f} {rule.unit}, with a median of {median:,.1f}"
        st.caption(f"{words}, in {len(known):,} of {count(len(values), 'row')}.")
        if rule.is_follow_up and len(rule.sources) > 2:
            event = f'It becomes a time to event: "{rule.sources[1]}" is the event, and rows'
            st.caption(plain(f"{event} without that date are censored."))
        elif not rule.is_age and len(known) < 0.9 * len(values):
            st.caption("For a time to event, also choose the date of the last contact under To.")
    else:
        st.caption(f"Yes in {known.sum():,.0f} of {count(len(values), 'row')}.")
    key = f"new name {usual_name}"

    def add() -> None:
        name = st.session_state.get(key, "").strip() or usual_name
        edit(study, lambda it: it.with_column(rule, name))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Name", usual_name, key=key, width=400)
        action("Add the column", add, type="primary")


def _indicators(study: Study, current: Editor, names: list[str]) -> None:
    texts = [name for name in names if current.catalogue.column(name).kind in ("text", "factor")]
    likely = [name for name in texts if current.preparation.suggestion(name).several_choices]
    offered = list(dict.fromkeys([*likely, *texts]))
    source = st.selectbox("Column", offered, index=0 if likely else None, key="choices", width=400)
    if source is None:
        return
    options = choices.options(current.catalogue.source(source, current.variables.recodes))
    if not 2 <= len(options) <= choices.MOST_OPTIONS:
        st.info(
            f"Indicators need 2 to {choices.MOST_OPTIONS} options that {choices.FEWEST_ROWS} rows "
            "or more list."
        )
    elif all(Derived.choice(source, one) in current.variables.derived.values() for one in options):
        st.success("Its indicators are in the table above.")
    else:
        st.caption(plain(f"A column of yes and no for each of {listing(options, 12)}."))
        change = partial(Editor.with_indicators, column=source)
        action(f"Add {count(len(options), 'column')}", edit, study, change, type="primary")
