"""Proofs that go on after the answer is shown: one at a time, and only while nothing else runs."""

import time
import weakref

from bnengine.search.result import Result
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.server import hosting, jobs
from bnengine.ui.server.queue import Job, Queue
from bnengine.work import Progress, on_one_core

PATIENCE = 0.15
"""A proof that ends within this many seconds, or is out of reach, is never seen running."""

queue = Queue(slots=1)
_begun: weakref.WeakKeyDictionary[Result, Job] = weakref.WeakKeyDictionary()


def under_way(study: Study) -> Job | None:
    """The proof of the run on show, which is begun here if it needs one and has not had it."""
    if (run := study.run) is None or not _needs_proof(run):
        return None
    if (job := _begun.get(run.result)) is None:
        job = _begun[run.result] = _begin(study, run)
        job.ended.wait(PATIENCE)
    return job if job.active and not job.cancelled else None


def _needs_proof(run: Run) -> bool:
    result, search = run.result, run.analysis.search
    unfinished = not result.optimal and result.gap is None and result.problem is not None
    return (
        unfinished and run.origin == "learned" and search.method == "auto" and not search.time_limit
    )


def _begin(study: Study, run: Run) -> Job:
    def work(report: Progress) -> None:
        def giving_way(share: float, activity: str) -> None:
            while True:
                if not (study.run and study.run.result is run.result):
                    _begun.pop(run.result, None)  # It begins again when the run is next shown.
                    job.cancel()
                if hosting.memory_beyond(hosting.MEMORY_SHORT):
                    job.cancel()
                report(share, activity)
                if jobs.queue.idle:
                    return
                time.sleep(0.05)

        with on_one_core():
            giving_way(0.0, "Starting")
            study.prove(run, giving_way)

    job = Job("Proving", work, "proofs")
    queue.submit(job)
    return job
