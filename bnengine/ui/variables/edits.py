"""The table of variables, the review, and storing the edits that they make."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce
from typing import Any

import streamlit as st

from bnengine.data.dataset import Dataset
from bnengine.data.editing import ROLES, Editor
from bnengine.data.review.describe import overview
from bnengine.data.review.findings import Finding
from bnengine.errors import InputError, count
from bnengine.families import FAMILIES
from bnengine.study.study import Study
from bnengine.ui.widgets.bound import attempt, bound_table, explain
from bnengine.ui.widgets.tables import ROW_PIXELS, height, width
from bnengine.ui.widgets.text import by_remark, plain

_BY_TITLE = {family.title: name for name, family in FAMILIES.items()}
_FINDINGS_SHOWN = 5


def editor(study: Study) -> Editor:
    return Editor(study.catalogue(), study.analysis.variables)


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


def table(study: Study, data: Dataset | None) -> None:
    rows = overview(editor(study), data)

    def store(row: int, field: str, value: Any) -> None:
        name = names[row]
        changes: dict[str, Callable[[Editor], Editor]] = {
            "include": lambda it: it.with_role(name, "node" if value else "ignore"),
            "role": lambda it: it.with_role(name, value or "ignore"),
            "family": lambda it: it.with_family(name, _BY_TITLE[value]) if value else it,
            "reference": lambda it: it.with_recode(name, reference=value or None),
        }
        edit(study, changes[field])

    names = list(rows["column"])
    doubts, labelled = rows[rows["doubtful"]], rows["label"].any()
    rows["column"] = rows["column"].mask(rows["doubtful"], "⚠ " + rows["column"])
    column, key = st.column_config, f"variables {study.fingerprint}"
    with st.container():  # Above the table, where it is in view however long that is.
        explain(key)
    bound_table(
        rows.drop(columns=["doubtful"] if labelled else ["doubtful", "label"]),
        key=key,
        store=store,
        hide_index=True,
        height=height(len(rows)),
        row_height=ROW_PIXELS,
        placeholder="",
        disabled=["column", "event", "missing", "distribution", "reason", "label"],
        column_config={
            "include": column.CheckboxColumn("Use", width=62, pinned=True),
            "column": column.TextColumn(
                "Column", width=width("Column", rows["column"], 260), pinned=True
            ),
            "role": column.SelectboxColumn(
                "Role", options=ROLES, required=True, width=85, help=_ROLE_HELP
            ),
            "family": column.SelectboxColumn(
                "Family", options=list(_BY_TITLE), width=130, help=_FAMILY_HELP
            ),
            "reference": column.TextColumn(
                "Reference", width=95, help="The level that the others are compared with."
            ),
            "event": column.TextColumn(
                "Event",
                width=width("Event", rows["event"], 110),
                help="The level whose odds are modelled.",
            ),
            "missing": column.NumberColumn("Missing", format="localized", width=65),
            "distribution": column.BarChartColumn("Distribution", y_min=0, width=85),
            "reason": column.TextColumn(
                "Why", width=190 if labelled else None, help="The reason for the suggestion."
            ),
            "label": column.TextColumn("Label", width=240),
        },
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Double-click a role, family or reference to change it.")
        if len(doubts):  # In full, since a cell cuts a long reason short.
            with st.popover(f"⚠ {count(len(doubts), 'column')} to check"):
                st.markdown(by_remark(doubts.set_index("column")["reason"]))
        _shortlist(study)


def _shortlist(study: Study) -> None:
    """A survey's file has far more columns than one network needs."""

    def keep_only(now: Editor) -> Editor:
        for name in now.catalogue.names:
            if name in chosen or now.role(name) == "node":
                now = now.with_role(name, "node" if name in chosen else "ignore")
        return now

    labels = study.catalogue().table.attrs.get("labels", {})
    with st.popover("Use only a few columns", icon=":material/checklist:"):
        chosen = st.multiselect(
            "The nodes of the network",
            editor(study).catalogue.names,
            key="shortlist",
            format_func=lambda name: f"{name} · {labels[name]:.60}" if name in labels else name,
            placeholder="Type a name or a label",
            width=560,
        )
        arguments = "shortlist", edit, study, keep_only
        st.button("Use only these", disabled=not chosen, on_click=attempt, args=arguments)
        explain("shortlist")


_ROLE_HELP = (
    "**Node:** in the network. **Adjust for:** in every node's model, but not drawn. "
    "**Cluster:** farm or clinic, given a random intercept. **Weight:** sampling weight. "
    "**Frequency:** how many rows the line stands for. **Person-time:** time at risk, for counts."
)
_FAMILY_HELP = (
    "**Gaussian:** a measurement. **Binomial:** two levels. **Multinomial:** more levels. "
    "**Poisson:** a count. **Negative binomial:** a count whose variance is well above its mean."
)


def findings(study: Study) -> None:
    found = study.findings()
    explain("remedy")
    if not found:
        st.success("The review found nothing to worry about.")
    for finding in found[:_FINDINGS_SHOWN]:
        _finding(study, finding)
    codes = [finding.remedies[0].change for finding in found if finding.kind == "missing code"]
    if len(codes) > 2:
        together = partial(reduce, lambda edited, change: change(edited), codes)
        label = f"Treat the codes in all {len(codes)} columns as missing"
        st.button(label, on_click=attempt, args=("remedy", edit, study, together))
    if rest := found[_FINDINGS_SHOWN:]:
        more = st.expander(f"{len(rest)} more", key="more findings", on_change="rerun")
        if more.open:
            with more:
                for finding in rest:
                    _finding(study, finding)


def _finding(study: Study, finding: Finding) -> None:
    box = st.container(border=True, horizontal=True, vertical_alignment="center")
    box.markdown(plain(finding.message), width="stretch" if len(finding.remedies) < 2 else 2000)
    for label, change in finding.remedies:
        key = f"remedy {finding.kind} {finding.columns} {label}"
        box.button(plain(label), key, on_click=attempt, args=("remedy", edit, study, change))
