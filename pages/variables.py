"""What is each column, and which rows will I lose?"""

from contextlib import suppress
from functools import partial

import streamlit as st

from bnengine.data.review.describe import laid_out, summaries
from bnengine.data.variables import Variables
from bnengine.errors import InputError, count
from bnengine.share.report.tables import row_flow
from bnengine.study.privacy.private import UNDER_FEW
from bnengine.ui import page
from bnengine.ui.variables import edits, missing, new_columns, recodes
from bnengine.ui.widgets.bound import action
from bnengine.ui.widgets.download import download_csv
from bnengine.ui.widgets.tables import show_table
from bnengine.ui.widgets.text import plain

study = page.begin("Variables", "What is each column, and which rows will I lose?", needs="data")

data = None
try:
    data = study.dataset()
    read = len(study.catalogue().table)
    counted = f", which stand for {data.n_rows:,}" if data.frequencies is not None else ""
    used = f"{data.n_stored:,} of {count(read, 'row')}"
    line = f"**{count(len(data.nodes), 'node')}** and **{used}** will be used{counted}."
    if found := study.findings():
        st.warning(f"{line} The review below has {count(len(found), 'point')} to look at.")
    else:
        st.success(line)
except InputError as refusal:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.error(plain(refusal))
        fresh = Variables(reading=study.analysis.variables.reading)
        if study.analysis.variables != fresh:
            action("Back to the suggestions", partial(study.edit, variables=fresh))

with suppress(InputError):  # The same refusal stands above.
    edits.table(study, data)
page.undo(study, "variables")
recodes.made(study)
recodes.person_time(study)

names = [
    "Review",
    "Missing codes",
    "Recode a column",
    "New column",
    "Filter rows",
    "Row flow",
    "Table 1",
]
tabs = st.tabs(names, key="variables tab", on_change="rerun")
review, codes, recode, new, filters, flow, summary = tabs
if codes.open:
    with codes:
        missing.show(study)
elif new.open:
    with new:
        new_columns.show(study)
elif recode.open:
    with recode:
        recodes.recode(study, data)
elif filters.open:
    with filters:
        recodes.add_filter(study)
elif data is None:
    st.info("This appears once the problem above is put right.")
elif flow.open:
    rows = partial(st.column_config.NumberColumn, format="localized")
    headings = {
        "step": "Step",
        "column": None,
        "kind": None,
        "failing": rows("Rows affected"),
        "lost": rows("Lost at this step", help="Those that no earlier step has taken."),
        "left": rows("Rows left"),
        "won_back": rows("Won back without it", help="The rows that this step alone costs."),
    }
    with flow:
        show_table(data.row_flow, headings)
        download_csv(data.row_flow, "row-flow.csv", laid_out=row_flow, data=data)
elif summary.open:
    categorical = [name for name, column in data.columns.items() if column.levels]
    with summary:
        by = st.selectbox("Split by", categorical, index=None, placeholder="Nothing", width=300)
        cells = summaries(data, by)
        show_table(laid_out(cells))
        masked = partial(laid_out, masked_count=UNDER_FEW)
        download_csv(cells, "table-1.csv", laid_out=masked, data=data)
else:
    with review:
        edits.findings(study)

page.next_step("constraints")
