"""Storing the page's edits, and the review that proposes some."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial, reduce
from typing import Any

import streamlit as st

from bnengine.data.dataset import Dataset
from bnengine.data.editing import Editor
from bnengine.data.review.describe import overview
from bnengine.data.review.findings import Finding
from bnengine.errors import InputError
from bnengine.study.study import Study
from bnengine.ui.widgets.bound import attempt, bound, explain
from bnengine.ui.widgets.text import plain

TAB = "variables tab"
_FINDINGS_SHOWN = 2


def editor(study: Study) -> Editor:
    return Editor(study.catalogue(), study.analysis.variables)


def numbers(current: Editor) -> list[str]:
    """The columns that could be a time or a weight."""
    return [n for n in current.catalogue.names if current.preparation.column(n).kind == "number"]


def dataset_if_valid(study: Study) -> Dataset | None:
    with suppress(InputError):
        return study.dataset()
    return None


def look_ahead(study: Study) -> None:
    """Do the slow part of the page's first visit."""
    with suppress(InputError):
        overview(editor(study), None)
        study.findings()


def edit(study: Study, change: Callable[[Editor], Editor]) -> None:
    """Refuse a change that spoils valid choices. Invalid ones may take several changes to mend."""
    variables = change(editor(study)).variables
    if dataset_if_valid(study):
        study.dataset(variables)
    study.edit(variables=variables)


def optional_column(
    label: str,
    key: str,
    value: str | None,
    store: Callable[[str | None], object],
    names: Iterable[str],
    unset: str,
    **options: Any,
) -> None:
    """A menu whose first entry is `unset`. Escape would empty a clearable one, and so a role."""
    bound(
        st.selectbox,
        label,
        key=key,
        value=value or "",
        store=lambda name: store(name or None),
        options=list(dict.fromkeys(["", *names, value or ""])),
        format_func=lambda name: name or unset,
        **options,
    )


def open_tab(name: str) -> None:
    """For a callback, or for another page."""
    st.session_state[TAB] = name


def findings(study: Study) -> None:
    """The one list of things to check. The first few are in view, and the rest a click away."""
    found = study.findings()
    explain("remedy")
    for finding in found[:_FINDINGS_SHOWN]:
        _finding(study, finding)
    if rest := found[_FINDINGS_SHOWN:]:
        label = f"{len(rest)} more to check"
        more = st.expander(label, key="more findings", on_change="rerun", type="compact")
        if more.open:
            with more, st.container(gap="xsmall"):
                for finding in rest:
                    _finding(study, finding)
    codes = [finding.remedies[0].change for finding in found if finding.kind == "missing code"]
    if len(codes) > 2:
        together = partial(reduce, lambda edited, change: change(edited), codes)
        label = f"Treat the codes in all {len(codes)} columns as missing"
        st.button(label, on_click=attempt, args=("remedy", edit, study, together))


def _finding(study: Study, finding: Finding) -> None:
    box = st.container(border=True, horizontal=True, vertical_alignment="center")
    crowded = sum(len(remedy.label) + 4 for remedy in finding.remedies) > 60
    message = f":orange[:material/warning:] {plain(finding.message)}"
    box.markdown(message, width=2000 if crowded else "stretch")
    for label, change in finding.remedies:
        key = f"remedy {finding.kind} {finding.columns} {label}"
        box.button(plain(label), key, on_click=attempt, args=("remedy", edit, study, change))
