"""Starting long work from a page."""

import weakref
from collections.abc import Callable
from typing import NoReturn

import streamlit as st

from bnengine.study.study import Study
from bnengine.ui.server import hosting, visitor
from bnengine.ui.server.queue import Job, Queue
from bnengine.work import CORES, Progress

# A job that ends within this many seconds shows its result at once, with no progress bar.
PATIENCE = 0.6

queue = Queue(slots=max(4, CORES))


def submit(
    title: str, work: Callable[[Progress], object], then: str | None = None, in_turn: bool = False
) -> None:
    """Run `work` in the background. This is for callbacks, after which the page is run anyway.

    `work` stores its own result, and must not call Streamlit. It replaces the open study's
    unfinished job of the same title or, `in_turn`, waits for it. When it succeeds, a tab that is
    still on this page goes to the page `then`.
    """
    owner, study = visitor.current(), visitor.study()
    replaced = [] if in_turn else unfinished(title)
    for earlier in owner.jobs:
        if earlier in replaced or earlier.ended.is_set():
            earlier.cancel()
    # Jobs of one title never overlap, lest the older store its result last. A visitor to a shared
    # server runs one job at a time.
    lane = st.session_state["visitor"] + ("" if hosting.hosted() else f"{title} {id(study)}")
    job = Job(title, work, lane, weakref.ref(study))
    owner.jobs = [one for one in owner.jobs if one.active and one not in replaced] + [job]
    queue.submit(job)
    st.session_state["awaited"] = job, st.session_state.get("page"), then
    job.ended.wait(PATIENCE)


def start(title: str, work: Callable[[Progress], object], then: str | None = None) -> NoReturn:
    """As `submit`, from the page itself, which is then run again."""
    submit(title, work, then)
    st.rerun()


def unfinished(title: str | None = None) -> list[Job]:
    """The open study's, of one title or of any."""
    own = (job for job in visitor.current().jobs if job.subject() is visitor.study())
    return [job for job in own if job.active and title in (None, job.title)]


def learn_now(study: Study, then: str | None = "network") -> NoReturn:
    """Learn with the settings as they stand, and show the network."""
    start("Learning the network", study.learn, then)
