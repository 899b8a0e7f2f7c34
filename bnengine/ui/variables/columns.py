"""The list of columns: whether each is used, what it is, and why."""

from functools import partial
from html import escape
from math import ceil
from typing import Any

import pandas as pd
import streamlit as st

from bnengine.data import limits
from bnengine.data.dataset import Dataset
from bnengine.data.designs.roles import ROLE_PHRASES
from bnengine.data.editing import MODELLED, Editor
from bnengine.data.review.describe import overview
from bnengine.families import CLASSIC_FAMILIES, FAMILIES
from bnengine.study.study import Study
from bnengine.ui.variables import follow_up
from bnengine.ui.variables.edits import edit, editor
from bnengine.ui.widgets.bound import attempt, bound, explain
from bnengine.ui.widgets.text import plain

_MANY, _ON_A_PAGE = 20, 30
_WIDTHS = 2.2, 3, 1.8, 1.3, 3.2
_HEADINGS = "Use", "What it is", "Reference level", "Values", "Why"
_KINDS = {
    "gaussian": "Measurement (Gaussian)",
    "lognormal": "Skewed (log-normal)",
    "two_part": "Zero or skewed (two-part)",
    "poisson": "Count (Poisson)",
    "negative_binomial": "Count (negative binomial)",
    "binomial": "Two levels (binomial)",
    "multinomial": "Categories (multinomial)",
    "ordinal": "Ordered scale (ordinal)",
    "time_to_event": "Time to event (Cox)",
}
_STYLE = """<style>
.st-key-columns [data-testid=stHorizontalBlock] {
  border-bottom: 1px solid #8883; padding-bottom: 0.3rem;
}
.st-key-columns .bn-small { font-size: 0.85rem; line-height: 1.25; opacity: 0.8; }
.st-key-columns .bn-bars { display: flex; align-items: end; gap: 1px; height: 18px; width: 72px; }
.st-key-columns .bn-bars i { flex: 1; background: #1D84A3; }
</style>"""


def show(study: Study, data: Dataset | None) -> None:
    current = editor(study)
    rows = everything = overview(current, data)
    if len(rows) > _MANY:
        rows = _some(study, rows)
    st.html(_STYLE)
    with st.container(key="columns", gap="xxsmall"):
        for place, heading in zip(st.columns(_WIDTHS), _HEADINGS, strict=True):
            place.html(f'<b class="bn-small">{heading}</b>')
        for row in rows.to_dict("records"):
            _row(study, current, data, row)
    if len(rows) < len(everything):
        st.caption(f"Showing {len(rows)} of {len(everything):,} columns.")


def _some(study: Study, rows: pd.DataFrame) -> pd.DataFrame:
    """A survey's file has far more columns than one screen, or one network, needs."""
    with st.container(horizontal=True, vertical_alignment="center"):
        text = st.text_input(
            "Find a column",
            key="find column",
            type="search",
            placeholder="Find a name or a label",
            label_visibility="collapsed",
            width=240,
        )
        if doubts := int(rows["doubtful"].sum()):
            rows = (
                rows[rows["doubtful"]]
                if st.toggle(f"Only the {doubts} marked ⚠", key="guesses")
                else rows
            )
        _shortlist(study)
        words = rows["column"] + " " + rows["label"]
        rows = rows[words.str.contains(text, case=False, regex=False)]
        pages = ceil(len(rows) / _ON_A_PAGE)
        number = st.pagination(pages, key=f"page of columns {text} {pages}") if pages > 1 else 1
    return rows.iloc[(number - 1) * _ON_A_PAGE : number * _ON_A_PAGE]


def _row(study: Study, current: Editor, data: Dataset | None, row: dict[Any, Any]) -> None:
    name, role = row["column"], row["role"]
    combined = current.design.derived.get(current.design.group or "")
    if inner := bool(combined and role == "ignore" and name == combined.sources[-1]):
        role, row = "cluster", row | {"doubtful": False}
    use, kind, level, values, why = st.columns(_WIDTHS, vertical_alignment="center")
    with use:
        bound(
            st.checkbox,
            plain(name),
            key=f"use {name}",
            value=role != "ignore",
            store=lambda on: edit(study, lambda it: it.with_role(name, "node" if on else "ignore")),
            wrap=True,
            disabled=inner,
        )
    encoded = data.columns.get(name) if data else None
    with kind:
        if role in MODELLED:
            _family(study, current, name, encoded.family if encoded else current.family(name))
        else:
            phrase = "left out" if role == "ignore" else ROLE_PHRASES[role]
            st.html(escape(phrase[0].upper() + phrase[1:]))
    with level:
        if data and name in data.events:
            st.html(_small(f'The event is "{data.events[name]}"'))
        elif encoded and encoded.levels and FAMILIES[encoded.family].ordered:
            st.html(_small(f"In order: {', '.join(encoded.levels)}"))
        elif encoded and encoded.levels:
            _reference(study, current, name, encoded.levels)
    gaps = f"{row['missing']:,} missing" * bool(row["missing"])
    values.html(_bars(row["distribution"]) + _small(gaps))
    reason = row["reason"] * (role in (*MODELLED, "ignore"))
    remarks = "adjusted for" * (role == "adjust for"), "⚠ " * row["doubtful"] + reason, row["label"]
    why.html(_small(" · ".join(filter(None, remarks))))


def _family(study: Study, current: Editor, name: str, family: str | None) -> None:
    def store(chosen: str) -> None:
        offered = (one.design.follow_up for one in current.preparation.evidence)
        if FAMILIES[chosen].followed_up and not any(name in one for one in offered):
            follow_up.begin(name)
        else:
            edit(study, partial(Editor.with_family, column=name, family=chosen))

    bound(
        st.selectbox,
        plain(f"What {name} is"),
        key=f"family {name}",
        value=family,
        store=store,
        options=[one for one in _KINDS if one == family or _may_fit(current, name, one)],
        format_func=_KINDS.get,
        label_visibility="collapsed",
    )


def _may_fit(current: Editor, name: str, family: str) -> bool:
    """Enough to keep the menu short. A value that does not fit is refused with its row."""
    column, own = current.preparation.column(name), FAMILIES[family]
    distinct = len(column.tally.values)
    if not current.variables.design_corrections and family not in CLASSIC_FAMILIES:
        return False
    if family == "binomial":
        return distinct == 2
    if own.followed_up:
        return 2 <= distinct <= follow_up.MOST_OUTCOMES
    if own.categorical:
        return 2 < distinct <= limits.LEVELS
    return column.kind == "number" or not len(column.non_numbers)


def _reference(study: Study, current: Editor, name: str, levels: tuple[str, ...]) -> None:
    def change(it: Editor, level: str) -> Editor:
        if name == current.design.case_control:  # The controls are the reference.
            return it.with_event(name, next(one for one in levels if one != level))
        return it.with_recode(name, reference=level)

    bound(
        st.selectbox,
        plain(f"Reference level of {name}"),
        key=f"reference {name}",
        value=levels[0],
        store=lambda level: edit(study, partial(change, level=level)),
        options=levels,
        label_visibility="collapsed",
    )


def _small(text: str) -> str:
    return f'<div class="bn-small">{escape(text)}</div>'


def _bars(counts: list[float]) -> str:
    tallest = max(counts, default=0) or 1
    bars = "".join(f'<i style="height:{ceil(100 * one / tallest)}%"></i>' for one in counts)
    return f'<div class="bn-bars" aria-hidden="true">{bars}</div>'


def _shortlist(study: Study) -> None:
    """A survey's file has far more columns than one network needs."""

    def keep_only(now: Editor) -> Editor:
        for name in now.catalogue.names:
            if name in chosen or now.role(name) == "node":
                now = now.with_role(name, "node" if name in chosen else "ignore")
        return now

    labels = study.catalogue().table.attrs.get("labels", {})
    with st.popover("Use only a few columns", icon=":material/checklist:"):
        line = st.container(horizontal=True, vertical_alignment="bottom", wrap=False, width=620)
        chosen = line.multiselect(
            "The nodes of the network",
            editor(study).catalogue.names,
            key="shortlist",
            format_func=lambda name: f"{name} · {labels[name]:.60}" if name in labels else name,
            placeholder="Type a name or a label",
        )
        arguments = "shortlist", edit, study, keep_only
        line.button("Use only these", disabled=not chosen, on_click=attempt, args=arguments)
        explain("shortlist")
