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
    read_again = partial(data_file.read_again, arrival)
    data_file.notice(study, arrival)
    reading_choices.of_the_file("reading", arrival.upload.cells, reading, read_again)
elif choices := reading_choices.in_words(reading):
    st.caption(f"Read with {plain(choices)}. To change that, upload the file again.")
if notes := table.attrs.get("notes"):
    st.info("\n".join(f"- {plain(note)}" for note in notes), title="Tidied while reading")
preview = table.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
st.dataframe(preview, hide_index=True, width="content", height=283, placeholder="–")
if rows > PREVIEW_ROWS or columns > PREVIEW_COLUMNS:
    shown = f"{min(rows, PREVIEW_ROWS)} rows of {min(columns, PREVIEW_COLUMNS)} columns"
    st.caption(f"The first {shown}. A dash is a missing value.")
st.caption('Codes such as 99 or "unknown" are declared missing on the next page.')
if arrival:
    with st.expander("Spellings"):
        reading_choices.of_the_cells(study.columns, reading, read_again)
studies.keeping(study)
page.next_step("variables")
studies.recent()
with st.expander("Open an example or a saved project"):
    studies.examples()
    studies.project_input()
