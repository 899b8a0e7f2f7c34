"""Progress, Cancel and failures, pinned to the foot of every page."""

import time

import streamlit as st

from bnengine.ui import page
from bnengine.ui.server import background, proofs, visitor
from bnengine.ui.server.jobs import queue
from bnengine.ui.server.queue import Job
from bnengine.ui.widgets.text import plain

TICK = 0.25
_RERUN = "export default ({ setTriggerValue }) => { setTriggerValue('ready', true); }"


def show() -> None:
    jobs = visitor.current().jobs
    unfinished = [job for job in jobs if job.active]
    if "awaited" in st.session_state and st.session_state["awaited"][0] not in unfinished:
        _conclude()
    if "destination" in st.session_state:
        _switch_page()
        unfinished = []  # No ticks until the page has been switched.
    waiting = unfinished or "destination" in st.session_state
    proof = None if waiting else proofs.under_way(visitor.study())
    st.session_state["ticking"] = bool(unfinished or proof)
    for job in jobs:
        if job.error and not job.cancelled:
            with st.bottom.container(horizontal=True, vertical_alignment="center"):
                st.error(f"**{plain(job.title)}** did not finish. {plain(job.error)}")
                st.button("Dismiss", key=f"dismiss {id(job)}", on_click=job.cancel)
    if unfinished:
        with st.bottom:
            _follow(unfinished)
    elif proof:
        with st.bottom:
            _follow_proof(proof)


def _conclude() -> None:
    """This tab's job has ended: go on to its result, unless the user has gone elsewhere."""
    job, origin, then = st.session_state.pop("awaited")
    if job.cancelled or job.error:
        return
    if origin != st.session_state["page"] or (then and job.subject() is not visitor.study()):
        st.toast(f"{plain(job.title)}: done.", icon=":material/check:")
    elif then and page.path(then) != page.path(origin):
        st.session_state["destination"] = then


def _switch_page() -> None:
    if not st.session_state.get("ticking"):
        st.switch_page(page.path(st.session_state.pop("destination")))
    # A tick sent from the old page would blank the new one. So the browser, which stops ticking
    # on seeing this run, is made to ask for the next, in which the page is switched.
    with st.bottom:
        st.components.v2.component("rerun", js=_RERUN)(on_ready_change=lambda: None)


@st.fragment(run_every=TICK)
def _follow(jobs: list[Job]) -> None:
    if not all(job.active for job in jobs):
        st.rerun()
    for job in jobs:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            # Apart from the bar, whose code the browser fetches only when it is first needed.
            words = st.container(gap="xxsmall")
            words.markdown(f"**{plain(job.title)}** · {_activity(job)}{_elapsed(job)}")
            words.progress(job.share)
            st.button(
                "Cancel", key=f"cancel {id(job)}", on_click=job.cancel, disabled=job.cancelled
            )


@st.fragment(run_every=4 * TICK)
def _follow_proof(job: Job) -> None:
    if job.cancelled or not job.active:
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Checking whether any network scores higher. You need not wait.")
        st.button("Stop checking", key="stop proof", on_click=job.cancel, type="tertiary")


def _elapsed(job: Job) -> str:
    minutes, seconds = divmod(int(time.monotonic() - (job.started or job.submitted)), 60)
    return f" · :gray[{minutes} min {seconds} s]" if minutes else f" · :gray[{seconds} s]"


def _activity(job: Job) -> str:
    if job.cancelled:
        return "Stopping"
    if job.started is None:
        return f"Waiting for its turn: number {queue.ahead_of(job) + 1} in the queue"
    if background.compiling():
        return "Compiling numerical code for this computer: a minute or two, the first time only"
    return plain(job.activity or "Starting")
