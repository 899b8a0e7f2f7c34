"""What is each column, and how was the study designed?"""

from contextlib import suppress
from functools import partial

import streamlit as st

from bnengine.data.variables import Variables
from bnengine.errors import InputError
from bnengine.ui import page
from bnengine.ui.decided import decided
from bnengine.ui.variables import (
    columns,
    design,
    edits,
    follow_up,
    gaps,
    missing,
    model,
    new_columns,
    recodes,
    rows,
)
from bnengine.ui.widgets.bound import action
from bnengine.ui.widgets.text import plain

study = page.begin(
    "Variables", "What is each column, and how was the study designed?", needs="data"
)

st.html("""<style>
.st-key-decided { gap: 0 1.8rem; }
.st-key-review [data-testid=stHorizontalBlock] { padding: 0.35rem 0.7rem; row-gap: 0.3rem; }
</style>""")

data = None
with st.container():
    try:
        data = study.dataset()
    except InputError as refusal:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.error(plain(refusal))
            fresh = Variables(reading=study.analysis.variables.reading)
            if study.analysis.variables != fresh:
                action("Back to the suggestions", partial(study.edit, variables=fresh))

with st.container(), suppress(InputError):  # The same refusal stands above.
    design.show(study)
with st.container(gap=None):
    with st.container(horizontal=True, vertical_alignment="center", key="decided"):
        if data:
            rows.stated(study, data)
            follow_up.stated(edits.editor(study))
            gaps.stated(study, data)
        if study.analysis.is_classic:
            decided("**Classic model,** as in abn.", "Turn it off", study.set_classic, False)
        page.undo(study, "variables")
    recodes.made(study)
with st.container(gap="xsmall", key="review"):
    if data:
        edits.findings(study)

names = [
    "Columns",
    "Missing values",
    "Follow-up",
    "Recode",
    "New column",
    "Rows",
    "Model",
    "Table 1",
]
tabs = dict(zip(names, st.tabs(names, key=edits.TAB, on_change="rerun"), strict=True))
shown = next((name for name, tab in tabs.items() if tab.open), names[0])
with tabs[shown], page.refusals() if data else suppress(InputError):
    match shown:
        case "Columns":
            columns.show(study, data)
        case "Missing values":
            if data:
                gaps.show(study, data)
            missing.show(study)
        case "Follow-up":
            follow_up.show(study)
            follow_up.person_time(study)
        case "Recode":
            recodes.recode(study, data)
        case "New column":
            new_columns.show(study)
        case "Rows":
            rows.show(study, data)
        case "Model":
            model.show(study)
        case _:
            rows.table_one(data)

page.next_step("constraints")
