"""Widgets that show what is stored, and store only what the user changes.

Streamlit's own widget state is lost on a page switch, and in a second tab it would overwrite
newer settings with older ones.
"""

import inspect
import secrets
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from bnengine.errors import InputError
from bnengine.ui.server import visitor
from bnengine.ui.server.queue import report_fault
from bnengine.ui.widgets.text import plain

AT_THE_HEAD = "page"


def bound(
    widget: Callable[..., Any],
    label: str,
    *,
    key: str,
    value: Any,
    store: Callable[[Any], object],
    clearable: bool = False,
    **options: Any,
) -> None:
    """Draw `widget` showing `value`. If `store` refuses a change, it is undone and explained.

    `store` never gets a choice that is not on offer, nor None unless the widget is `clearable`.
    """
    state, own = st.session_state, _edition(key, value)
    choices = None if options.get("accept_new_options") else options.get("options")

    def changed() -> None:
        new, state[f"{key} touched"] = state.get(own), True
        if choices is not None and isinstance(new, list):
            new = [item for item in new if item in choices]
        elif (new is None and not clearable) or not (choices is None or new in (None, *choices)):
            return
        attempt(key, store, new)

    # Set in every run, and as the default too: a browser that missed it, because a run was cut
    # short, would show something else and report that as the user's change.
    state[own] = value
    options |= _as_default(widget, None if clearable else value, options.get("options", ()))
    widget(label, key=own, on_change=changed, **options)
    explain(key)


def _edition(key: str, value: Any) -> str:
    """The widget's own key, which is a new one if something else has changed its value.

    Until the browser has drawn the new value, each click sends the old one along, and under the
    same key that would count as the user's wish to go back.
    """
    state = st.session_state
    own, shown = state.get(f"{key} shown", (key, value))
    if not state.get(f"{key} touched") and shown != value:
        own = f"{key} {secrets.token_hex(4)}" if own in state else key
    state[f"{key} shown"] = own, value
    state[f"{key} touched"] = False  # Last, since the run may be cut short at any of these lines.
    return str(own)


def action(label: str, change: Callable[..., object], *arguments: Any, **options: Any) -> None:
    """A button whose `change` is made before the page is drawn, to what the user saw.

    A refusal is shown at the head of the page, since the button may be gone by then.
    """
    st.button(label, on_click=attempt, args=(AT_THE_HEAD, change, *arguments), **options)


def remembered(
    widget: Callable[..., Any],
    label: str,
    key: str,
    default: Any,
    memory: dict[str, Any] | None = None,
    **options: Any,
) -> Any:
    """Draw one of a page's own settings, and return it. It outlasts a page switch and a refresh.

    A choice that is no longer on offer is dropped. `memory` is the visitor's unless given.
    """
    memory = visitor.scratch() if memory is None else memory
    value = memory.get(key, default)
    if key in memory and "options" in options:
        if isinstance(value, list):
            value = [item for item in value if item in options["options"]]
        elif value not in options["options"]:
            value = default
    bound(widget, label, key=key, value=value, store=partial(memory.__setitem__, key), **options)
    return value


def _as_default(widget: Callable[..., Any], value: Any, choices: Iterable[Any]) -> dict[str, Any]:
    parameters, choices = inspect.signature(widget).parameters, list(choices)
    if "index" in parameters:
        return {"index": choices.index(value) if value in choices else None}
    if "default" not in parameters:
        return {"value": value}
    if isinstance(value, list):
        return {"default": [item for item in value if item in choices]}
    return {"default": value if value in choices else None}


def bound_table(
    frame: pd.DataFrame, *, key: str, store: Callable[[int, str, Any], object], **options: Any
) -> None:
    """An editable table with fixed rows; `store(row position, column, value)` gets each edit."""

    def differing_edits() -> list[tuple[int, str, Any]]:
        state = st.session_state.get(f"{key} {edition}") or {"edited_rows": {}}
        return [
            (int(row), column, value)
            for row, cells in state["edited_rows"].items()
            for column, value in cells.items()
            if not _holds(frame, int(row), column, value)
        ]

    def store_edits() -> None:
        for edit in differing_edits():
            attempt(key, store, *edit)

    # An editor lays its edits over whatever it is given, and only a new key makes it forget them.
    # That also loses the scroll position, so it is done only when an edit no longer holds.
    edition = st.session_state.get(f"{key} edition", 0)
    edition = st.session_state[f"{key} edition"] = edition + bool(differing_edits())
    st.data_editor(frame, key=f"{key} {edition}", on_change=store_edits, **options)
    explain(key)


def _holds(frame: pd.DataFrame, row: int, column: str, value: Any) -> bool:
    if row >= len(frame) or column not in frame:
        return False
    cell = frame[column].iloc[row]
    return value is None if pd.isna(cell) else bool(cell == value)


def attempt(key: str, change: Callable[..., object], *arguments: Any) -> None:
    """Make a change from a callback, keeping a refusal for `explain(key)` to show in its place."""
    try:
        change(*arguments)
    except InputError as refusal:
        st.session_state[f"{key} refused"] = str(refusal)
    except Exception as fault:
        st.session_state[f"{key} refused"] = report_fault(fault)


def explain(key: str) -> None:
    if refusal := st.session_state.pop(f"{key} refused", None):
        st.error(f"**Not changed.** {plain(refusal)}")
