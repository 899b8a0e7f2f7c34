"""Widgets that show what is stored, and store only what the user changes.

Streamlit's own widget state is lost on a page switch, and in a second tab it would overwrite
newer settings with older ones.
"""

import inspect
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from bnengine.errors import InputError
from bnengine.ui.server import visitor
from bnengine.ui.widgets.text import plain


def bound(
    widget: Callable[..., Any],
    label: str,
    *,
    key: str,
    value: Any,
    store: Callable[[Any], object],
    **options: Any,
) -> None:
    """Draw `widget` showing `value`. If `store` refuses a change, it is undone and explained."""
    # Set in every run, and as the default too: a browser that missed it, because a run was cut
    # short, would show something else and report that as the user's change.
    st.session_state[key] = value
    options |= _as_default(widget, value, options.get("options", ()))
    widget(label, key=key, on_change=lambda: attempt(key, store, st.session_state[key]), **options)
    explain(key)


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


def explain(key: str) -> None:
    if refusal := st.session_state.pop(f"{key} refused", None):
        st.error(f"**Not changed.** {plain(refusal)}")
