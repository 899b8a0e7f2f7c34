"""What every page shares: its heading, its refusals and the way onward."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Literal, NoReturn

import streamlit as st

from bnengine.data.dataset import Dataset
from bnengine.errors import InputError
from bnengine.study.study import Run, Study
from bnengine.ui.server import jobs, visitor
from bnengine.ui.widgets.text import plain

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
    with st.container(horizontal=True, vertical_alignment="bottom", key="heading"):
        st.title(title, anchor=False, width="content")
        st.markdown(f":gray[{question}]")
    if study.table is None and (needs == "data" or (needs == "run" and study.run is None)):
        if study.awaits_rows:
            too_early("This project was saved without its rows. Upload them to go on.", "data")
        too_early("No data are loaded yet. Upload a file or pick an example.", "data")
    if needs == "run":
        if study.run is None:
            too_early("No network has been learned yet.", "learn")
        with st.container():  # Always there, so that what follows is not redrawn.
            run = study.run
            with refusals():
                study.attach(run)
            if not study.is_current(run):
                _out_of_date(study, run)
    return study


def dataset(study: Study) -> Dataset:
    """The study's Dataset; if the variables are refused, stop with a link to them."""
    try:
        return study.dataset()
    except InputError as refusal:
        too_early(f"The variables need attention first. {refusal}", "variables")


def too_early(message: str, page: str) -> NoReturn:
    st.info(plain(message))
    st.page_link(path(page), label=f"Go to {page.title()}", icon=STEPS[page])
    st.stop()


def _out_of_date(study: Study, run: Run) -> None:
    changes = study.changes(run)
    names = ["data"] if "data" in changes else [name.replace("_", " ") for name in changes]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(f"**This result is out of date.** Changed since: the {', the '.join(names)}.")
        if study.table is not None and st.button("Learn again", key="learn again"):
            jobs.learn_now(study, then=None)
        if "data" not in changes and st.button("Undo the changes", type="tertiary"):
            study.analysis = run.analysis
            st.rerun()


def go(page: str) -> NoReturn:
    """Use this for `st.switch_page`, which is unsafe under a progress bar; see `job_panel`."""
    st.session_state["destination"] = page
    st.rerun()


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
