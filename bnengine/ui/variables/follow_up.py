"""Time at risk: which status ends which follow-up time, and the person-time of counts."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from bnengine.data.editing import Editor
from bnengine.study.study import Study
from bnengine.ui.decided import decided
from bnengine.ui.variables.edits import edit, editor, numbers, open_tab, optional_column
from bnengine.ui.widgets.bound import action, bound
from bnengine.ui.widgets.text import plain

MOST_OUTCOMES = 10
_NEW = "new status"


def begin(status: str) -> None:
    """For a callback: ask for the time that goes with this status."""
    st.session_state[f"{_NEW} asked"] = status
    open_tab("Follow-up")


def stated(current: Editor) -> None:
    """One line for all the times to event, if there are any."""
    followed = _followed(current).items()
    if pairs := [f'"{status}" over "{" to ".join(times)}"' for status, times in followed]:
        decided(f"**Time to event:** {plain(', '.join(pairs))}.", "Change", open_tab, "Follow-up")


def show(study: Study) -> None:
    current = editor(study)
    if study.analysis.is_classic:
        st.info("The classic model has no times to event.")
        return
    st.caption(
        "A status and its follow-up time become one variable, with hazard ratios from Cox's "
        "model. Every value but the event censors."
    )
    followed = _followed(current)
    for status, times in followed.items():
        _existing(study, current, status, times)
    statuses = [
        name
        for name in current.catalogue.names
        if name not in followed
        and 2 <= len(current.preparation.column(name).tally.values) <= MOST_OUTCOMES
    ]
    asked = st.session_state.get(f"{_NEW} asked")
    new = asked if asked in statuses else None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound(
            st.selectbox,
            "Another status" if followed else "Status",
            key=_NEW,
            value=new,
            store=begin,
            options=statuses,
            placeholder="Such as died",
            width=200,
        )
        if new:
            _time(study, current, new, None, ())


def _existing(study: Study, current: Editor, status: str, times: Sequence[str]) -> None:
    column = current.preparation.column(status)
    *entry, exit = times
    with st.container(horizontal=True, vertical_alignment="bottom", border=True):
        bound(
            st.selectbox,
            plain(f'The event in "{status}"'),
            key=f"event {status}",
            value=current.preparation.event(status),
            store=lambda value: edit(study, lambda it: it.with_event(status, value)),
            options=column.spelled(column.tally.values),
            width=200,
        )
        _time(study, current, status, exit, entry)
        optional_column(
            "From",
            key=f"entry {status}",
            value=next(iter(entry), None),
            store=lambda start: edit(
                study, lambda it: it.with_follow_up(status, [start, exit] if start else [exit])
            ),
            names=[name for name in numbers(current) if name not in (status, exit)],
            unset="Time 0",
            help="For late entry, such as the age at which each person joined.",
            width=200,
        )
        remove = partial(Editor.without_follow_up, status=status)
        action(
            "Not a time to event", edit, study, remove, key=f"unfollow {status}", type="tertiary"
        )


def _time(
    study: Study, current: Editor, status: str, exit: str | None, entry: Sequence[str]
) -> None:
    def store(time: str) -> None:
        edit(study, lambda it: it.with_follow_up(status, [*entry, time]))
        st.session_state.pop(f"{_NEW} asked", None)

    bound(
        st.selectbox,
        "Followed until",
        key=f"exit {status}",
        value=exit,
        store=store,
        options=[name for name in numbers(current) if name not in (status, *entry)],
        placeholder="Choose its time",
        help="If you have dates, make the time between them under New column.",
        width=200,
    )


def person_time(study: Study) -> None:
    current = editor(study)
    given = current.variables.person_time
    if not (counts := list(dict.fromkeys([*current.count_nodes(), *given]))):
        return

    def change(it: Editor, node: str, time: str | None) -> Editor:
        column = time or given.get(node)
        others = [one for one in given if given[one] == column and one != node]
        if column is None:
            return it
        if time or others:
            return it.with_person_time(column, [*others, node] if time else others)
        return it.with_role(column, "ignore")

    def store(node: str, time: str | None) -> None:
        edit(study, partial(change, node=node, time=time))

    st.caption("A count with person-time is modelled as a rate.")
    with st.container(horizontal=True):
        for node in counts:
            optional_column(
                plain(f'Person-time of "{node}"'),
                key=f"person-time {node}",
                value=given.get(node),
                store=partial(store, node),
                names=[name for name in numbers(current) if name != node],
                unset="None",
                width=200,
            )


def _followed(current: Editor) -> dict[str, tuple[str, ...]]:
    """That of a status which is left out lies dormant."""
    return {n: times for n, times in current.design.follow_up.items() if current.role(n) == "node"}
