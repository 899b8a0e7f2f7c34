"""Opening a saved project."""

import streamlit as st

from bnengine.ui import page
from bnengine.ui.server import visitor


def project_input() -> None:
    """A project that is refused leaves the open analysis as it was; so does one not confirmed."""
    upload = st.file_uploader(
        "Open a saved project",
        type="bnproject",
        key=f"project {st.session_state.get('projects opened', 0)}",
        help="A file saved on the Share page, by you or by a colleague.",
    )
    if upload is None:
        return
    from bnengine.study.project.archive import (
        open_project,  # Too slow to import for the first page.
    )

    with page.refusals():
        opened = open_project(upload)
        if not visitor.study().empty:
            st.warning("Opening it replaces the data, settings and runs that are open now.")
            if not st.button("Replace them with this project", type="primary"):
                return
        visitor.replace_study(opened)
        visitor.scratch().clear()
        st.session_state["projects opened"] = st.session_state.get("projects opened", 0) + 1
        page.go("network" if opened.run else "data")
