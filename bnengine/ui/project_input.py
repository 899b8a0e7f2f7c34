"""Opening a saved project, and giving one without rows its data back."""

from typing import IO

import streamlit as st

from bnengine.data.read import read_table
from bnengine.errors import InputError
from bnengine.share.project import attach_data, open_project
from bnengine.share.withheld import is_withheld
from bnengine.study import Study
from bnengine.ui import page, visitor
from bnengine.ui.text import plain


def project_input() -> None:
    """A project that is refused leaves the open analysis as it was; so does one not confirmed."""
    _resume(visitor.study())
    upload = st.file_uploader(
        "Open a saved project",
        type="bnproject",
        key=f"project {st.session_state.get('projects opened', 0)}",
        help="A file saved on the Share page, by you or by a colleague.",
    )
    if upload is None:
        return
    with page.refusals():
        opened = open_project(upload)
        if visitor.study().runs:
            st.warning("Opening it replaces the analysis and the runs that are open now.")
            if not st.button("Replace them with this project", type="primary"):
                return
        visitor.replace_study(opened)
        visitor.scratch().clear()
        st.session_state["projects opened"] = st.session_state.get("projects opened", 0) + 1
        st.switch_page(page.path("network" if opened.run else "data"))


def data_input(study: Study) -> None:
    """Shown only while a project lacks its rows."""
    if study.table is not None or not study.fingerprint:
        return
    with st.container(border=True):
        st.markdown(
            "**This project was saved without its rows.** Its results can be viewed and shared. "
            f"To carry on with the analysis, attach {plain(study.source or 'its data')}."
        )
        upload = st.file_uploader("Attach the data", key="project data")
        if upload is not None:
            with page.refusals():
                _attach(study, upload)


def _resume(study: Study) -> None:
    """A project's own data may also have come through the Data page's main uploader."""
    own = [run.analysis for run in study.runs if run.fingerprint == study.fingerprint]
    if study.table is not None and is_withheld([one.variables for one in [study.analysis, *own]]):
        with page.refusals():
            attach_data(study, study.table, study.source)


def _attach(study: Study, upload: IO[bytes]) -> None:
    table = read_table(upload, **study.analysis.variables.reading.choices())
    try:
        attach_data(study, table, upload.name, "Attach the file that it was made from.")
    except InputError as refusal:
        st.error(plain(refusal))
        if not st.button("Use these data anyway", help="The saved results are then out of date."):
            return
        attach_data(study, table, upload.name)
    st.rerun()
