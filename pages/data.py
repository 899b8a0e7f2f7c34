"""Did it read my file correctly? Where is yesterday's work?"""

from functools import partial

import streamlit as st

from bnengine.errors import count
from bnengine.ui import page
from bnengine.ui.data import data_file, reading_choices, studies
from bnengine.ui.widgets.text import plain

PREVIEW_ROWS, PREVIEW_COLUMNS = 100, 100

study = page.begin("Data", "Did it read my file correctly?")
data_file.uploader(study)
data_file.refusal(study)

table = study.table
if table is None:
    studies.recent()
    st.subheader("Or try an example", anchor=False)
    studies.examples()
    with st.expander("Open a saved project"):
        studies.project_input()
    st.stop()

rows, columns = table.shape
arrival, reading = data_file.arrival(), study.analysis.variables.reading
st.subheader(
    f"{plain(study.source)}: {count(rows, 'row')}, {count(columns, 'column')}", anchor=False
)
if arrival:
    data_file.notice(study, arrival)
    read_again = partial(data_file.read_again, arrival)
    cells = arrival.upload.cells
    # Which sheet was read is the one choice that cannot be judged from the preview.
    with st.expander("Change how the file is read", expanded=len(cells.sheets) > 1):
        reading_choices.of_the_file("reading", cells, reading, read_again)
        reading_choices.of_the_cells(study.columns, reading, read_again)
elif choices := reading_choices.in_words(reading):
    st.caption(f"Read with {plain(choices)}. To change that, upload the file again.")
if notes := table.attrs.get("notes"):
    st.info("\n".join(f"- {plain(note)}" for note in notes), title="Tidied while reading")
preview = table.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
st.dataframe(preview, hide_index=True, width="content", height=283, placeholder="–")
shown = f"The first {len(preview)} rows of {preview.shape[1]} columns. "
st.caption(
    shown * (preview.shape != table.shape)
    + 'A dash is a missing value. Declare codes such as 99 or "unknown" on the next page.'
)
page.next_step("variables", divided=False)
st.divider()
studies.keeping(study)
studies.recent()
with st.expander("Open an example or a saved project"):
    studies.examples()
    studies.project_input()
