"""Starting long work from a page, and following it from any page."""

from collections.abc import Callable

import streamlit as st

from bnengine.study import Study
from bnengine.ui import launch, page, visitor
from bnengine.ui.queue import Job, Queue
from bnengine.ui.text import count, plain
from bnengine.work import CORES, Progress

# A job that ends within this many seconds shows its result at once, with no progress bar.
PATIENCE = 0.6
TICK = 0.25

queue = Queue(slots=max(4, CORES))


def start(title: str, work: Callable[[Progress], object], then: str | None = None) -> None:
    """Run `work` in the background and rerun the page; this does not return.

    `work` stores its own result, and must not call Streamlit. It replaces an unfinished job of the
    same title. When it succeeds, a tab that is still on this page goes to the page `then`.
    """

    def once_compiled(progress: Progress) -> None:
        launch.await_kernels(progress)
        work(progress)

    owner = visitor.current()
    for earlier in owner.jobs:
        if earlier.title == title or earlier.ended.is_set():
            earlier.cancel()
    job = Job(title, once_compiled, owner.study)
    owner.jobs = [earlier for earlier in owner.jobs if not earlier.cancelled] + [job]
    queue.submit(job)
    st.session_state["awaited"] = job, st.session_state.get("page"), then
    job.ended.wait(PATIENCE)
    st.rerun()


def learn_now(study: Study, then: str | None = "network") -> None:
    """Learn with the settings as they stand, and show the network."""
    start("Learning the network", study.learn, then)


def job_panel() -> None:
    """Progress, Cancel and failures, pinned to the foot of every page by app.py."""
    jobs = [job for job in visitor.current().jobs if not job.cancelled]
    unfinished = [job for job in jobs if not job.ended.is_set()]
    if "awaited" in st.session_state and st.session_state["awaited"][0] not in unfinished:
        job, origin, then = st.session_state.pop("awaited")
        if job in jobs and not job.error:
            if origin != st.session_state["page"]:
                st.toast(f"{plain(job.title)}: done.", icon=":material/check:")
            elif then and page.path(then) != page.path(origin):
                st.switch_page(page.path(then))
    for job in jobs:
        if job.error:
            with st.bottom.container(horizontal=True, vertical_alignment="center"):
                st.error(f"**{plain(job.title)}** did not finish. {plain(job.error)}")
                st.button("Dismiss", key=f"dismiss {id(job)}", on_click=job.cancel)
    if unfinished:
        with st.bottom:
            _follow(unfinished)


@st.fragment(run_every=TICK)
def _follow(jobs: list[Job]) -> None:
    if any(job.ended.is_set() or job.cancelled for job in jobs):
        st.rerun()
    for job in jobs:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            st.progress(job.share, f"**{plain(job.title)}** · {_activity(job)}")
            st.button("Cancel", key=f"cancel {id(job)}", on_click=job.cancel)


def _activity(job: Job) -> str:
    if job.started is None:
        return f"Waiting for its turn, behind {count(queue.ahead_of(job) + 1, 'job')}"
    return plain(job.activity or "Starting")
