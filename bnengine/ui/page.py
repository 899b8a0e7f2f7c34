"""What every page shares: its heading, its refusals and the way onward."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Literal

import streamlit as st

from bnengine.errors import InputError
from bnengine.study import Study
from bnengine.ui import visitor
from bnengine.ui.text import plain

STEPS = {
    "data": ":material/table:",
    "variables": ":material/tune:",
    "constraints": ":material/rule:",
    "learn": ":material/play_circle:",
    "network": ":material/hub:",
    "stability": ":material/verified:",
    "effects": ":material/straighten:",
    "share": ":material/share:",
    "teach": ":material/school:",
}


def path(page: str) -> str:
    """The script of a page, given as "learn" or as "pages/learn.py"."""
    return f"pages/{PurePosixPath(page).stem.lower()}.py"


def begin(title: str, question: str, needs: Literal["data", "run"] | None = None) -> Study:
    """Head the page, and stop with a link to what is missing if it was opened too early."""
    study = visitor.study()
    st.title(title, anchor=False)
    st.markdown(f":gray[{question}]")
    if study.table is None and (needs == "data" or (needs == "run" and study.run is None)):
        too_early("No data are loaded yet. Upload a file or pick an example.", "data")
    if needs == "run":
        if study.run is None:
            too_early("No network has been learned yet.", "learn")
        else:
            out_of_date_notice(study)
    return study


def too_early(message: str, page: str) -> None:
    st.info(plain(message))
    st.page_link(path(page), label=f"Go to {page.title()}", icon=STEPS[page])
    st.stop()


def out_of_date_notice(study: Study) -> None:
    if study.run and not study.is_current(study.run):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning("This result is **out of date**: the settings have changed since.")
            st.page_link(path("learn"), label="Learn again", icon=STEPS["learn"])


def next_step(page: str) -> None:
    st.divider()
    label = f"Next: {PurePosixPath(page).stem.title()}"
    st.page_link(path(page), label=f"**{label}**", icon=":material/arrow_forward:")


@contextmanager
def refusals(stop: bool = False) -> Iterator[None]:
    """Show a refusal as a message; then go on after the block, or `stop` the page."""
    try:
        yield
    except InputError as refusal:
        st.error(plain(refusal))
        if stop:
            st.stop()
