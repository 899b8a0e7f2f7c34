"""Did it read my file correctly?"""

import streamlit as st

from bnengine.errors import count, listing
from bnengine.examples import EXAMPLES, Example
from bnengine.ui import page
from bnengine.ui.data import data_file
from bnengine.ui.data.project_input import project_input
from bnengine.ui.server import jobs
from bnengine.ui.widgets.text import plain

PREVIEW_ROWS, PREVIEW_COLUMNS = 100, 100

study = page.begin("Data", "Did it read my file correctly?")


def open_example(example: Example) -> None:
    study.load(example.table(), example.title, example.analysis)
    jobs.learn_now(study)


def show_examples() -> None:
    for column, (key, example) in zip(st.columns(3, border=True), EXAMPLES.items(), strict=True):
        column.markdown(f"**{example.title}**\n\n{example.description}")
        column.caption(example.credit)
        column.space("stretch")
        if column.button("Learn its network", key=f"example {key}"):
            open_example(example)


data_file.uploader(study)
upload = data_file.current(study)
if upload and upload.refusal:
    data_file.refusal(study, upload)
    data_file.choices(study, upload)
    upload = None

if study.table is None:
    st.subheader("Or try an example", anchor=False)
    show_examples()
    with st.expander("Open a saved project"):
        project_input()
    st.stop()

rows, columns = study.table.shape
st.subheader(
    f"{plain(study.source)}: {count(rows, 'row')}, {count(columns, 'column')}", anchor=False
)
if upload:
    data_file.choices(study, upload)
if upload and upload.dropped:
    names = plain(listing(upload.dropped))
    st.warning(f"The settings for {names} are dropped, since this file has no such column.")
if notes := study.table.attrs.get("notes"):
    st.info("\n".join(f"- {plain(note)}" for note in notes), title="Tidied while reading")
preview = study.table.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
st.dataframe(preview, hide_index=True, width="content", height=283, placeholder="–")
if rows > PREVIEW_ROWS or columns > PREVIEW_COLUMNS:
    shown = f"{min(rows, PREVIEW_ROWS)} rows of {min(columns, PREVIEW_COLUMNS)} columns"
    st.caption(f"The first {shown}. A dash is a missing value.")
if upload:
    with st.expander("Missing values and spellings"):
        data_file.cell_choices(study, upload)
with st.expander("Open an example or a saved project instead"):
    show_examples()
    project_input()
page.next_step("variables")
