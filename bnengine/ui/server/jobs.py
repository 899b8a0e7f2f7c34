"""Starting long work from a page."""

from collections.abc import Callable

import streamlit as st

from bnengine.study.study import Study
from bnengine.ui.server import hosting, visitor
from bnengine.ui.server.queue import Job, Queue
from bnengine.work import CORES, Progress

# A job that ends within this many seconds shows its result at once, with no progress bar.
PATIENCE = 0.6

queue = Queue(slots=max(4, CORES))


def start(title: str, work: Callable[[Progress], object], then: str | None = None) -> None:
    """Run `work` in the background and rerun the page; this does not return.

    `work` stores its own result, and must not call Streamlit. It replaces an unfinished job of the
    same title. When it succeeds, a tab that is still on this page goes to the page `then`.
    """
    owner = visitor.current()
    for earlier in owner.jobs:
        if earlier.title == title or earlier.ended.is_set():
            earlier.cancel()
    # Jobs of one title never overlap, lest the older store its result last. A visitor to a shared
    # server runs one job at a time.
    job = Job(title, work, st.session_state["visitor"] + ("" if hosting.hosted() else title))
    owner.jobs = [
        earlier for earlier in owner.jobs if earlier.active and earlier.title != title
    ] + [job]
    queue.submit(job)
    st.session_state["awaited"] = job, st.session_state.get("page"), then
    job.ended.wait(PATIENCE)
    st.rerun()


def learn_now(study: Study, then: str | None = "network") -> None:
    """Learn with the settings as they stand, and show the network."""
    start("Learning the network", study.learn, then)
