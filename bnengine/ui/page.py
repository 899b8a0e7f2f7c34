"""What every page shares: its heading, its refusals and the way onward."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import PurePosixPath
from typing import Any, Literal, NoReturn

import streamlit as st

from bnengine.data.dataset import Dataset
from bnengine.errors import InputError
from bnengine.share.report import wording
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.server import jobs, visitor
from bnengine.ui.widgets.bound import AT_THE_HEAD, action, explain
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
            too_early(f"This needs the rows. Upload {study.source or 'them'} to go on.", "data")
        if visitor.shelf().entries():  # As after a restart, which must not look like lost work.
            too_early("No data are loaded, but your studies are saved. Open one on Data.", "data")
        too_early("No data are loaded yet. Upload a file, or open an example.", "data")
    if needs == "run" and study.run is None:
        too_early("No network has been learned yet.", "learn")
    with st.container():  # Always there, so that what follows is not redrawn.
        explain(AT_THE_HEAD)
        if needs == "run" and (run := study.run):
            with refusals(), opening():
                run = study.attach(run)
            _warnings(study, run)
            if study.awaits_rows:
                label = f"The rows are not loaded. To carry on, upload {study.source or 'them'}."
                st.page_link(path("data"), label=plain(label), icon=STEPS["data"])
    return study


def opening() -> AbstractContextManager[object]:
    """A spinner, which is seen only if the block takes a while."""
    return st.spinner("Opening the study. The first time, numerical code has to be compiled.")


def undo(study: Study, setting: str) -> None:
    """A button that takes back the last change to one field of the analysis."""
    if study.can_undo_edit(setting):
        options: dict[str, Any] = {"icon": ":material/undo:", "key": f"undo last {setting}"}
        action("Undo the last change", study.undo_edit, setting, type="tertiary", **options)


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


def _warnings(study: Study, run: Run) -> None:
    if broken := run.broken_rules:
        listed = "\n".join(f"- {plain(sentence)}" for sentence in broken)
        st.warning(listed, title="This network does not keep its constraints")
    if not (changed := wording.changed_since(study, run)):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if study.is_earlier(run):
            st.info(
                f"**This is an earlier run.** It differs from the present settings in {changed}."
            )
            if run.fingerprint == study.fingerprint:
                action("Use its settings", study.use_settings_of, run, type="tertiary")
            return
        st.warning(f"**This result is out of date.** Changed since: {changed}.")
        if study.table is not None and st.button("Learn again", key="learn again"):
            jobs.learn_now(study, then=None)
        if run.fingerprint == study.fingerprint:
            action("Undo the changes", study.use_settings_of, run, type="tertiary")


def go(page: str) -> NoReturn:
    """Use this for `st.switch_page`, which is unsafe under a progress bar; see `job_panel`."""
    st.session_state["destination"] = page
    st.rerun()


def next_step(page: str, divided: bool = True) -> None:
    if divided:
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
