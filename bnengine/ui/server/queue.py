"""Background jobs, and the queue in which visitors take turns."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from bnengine.errors import InputError
from bnengine.work import Progress

# On a shared server, seconds that a job may hold its place once another has waited `LONG_WAIT`.
LONG_TURN = 60
LONG_WAIT = 30


def report_fault(fault: Exception) -> str:
    """Log an error that nothing foresaw, and give what to tell the user. It may quote data."""
    logging.getLogger("bnengine").error("Something unforeseen went wrong", exc_info=fault)
    return (
        f"A fault in bnengine ({type(fault).__name__}) stopped it; your study is as it was. "
        "The details are in the terminal where the app was started."
    )


class _Cancelled(BaseException):
    """Not an Exception, so that code which reports failures does not mistake it for one."""


@dataclass(eq=False)
class Job:
    """Work for one `owner`. `subject()` is its study, and `error` says why it failed, if it did."""

    title: str
    work: Callable[[Progress], object] | None
    owner: str
    subject: Callable[[], object] = object
    share: float = 0.0
    activity: str = ""
    error: str = ""
    cancelled: bool = False
    submitted: float = field(default_factory=time.monotonic)
    started: float | None = None
    ended: threading.Event = field(default_factory=threading.Event)

    @property
    def active(self) -> bool:
        """Waiting or running. One that was cancelled runs on until it next reports."""
        return not self.ended.is_set() and (self.started is not None or not self.cancelled)

    def cancel(self) -> None:
        self.cancelled = True

    def report(self, share: float, activity: str) -> None:
        if self.cancelled or self.error:
            raise _Cancelled
        self.share, self.activity = min(max(share, 0.0), 1.0), activity

    def run(self) -> None:
        # Letting go of the work lets go of the data that it holds.
        work, self.work = self.work, None
        try:
            if work and not self.cancelled:
                work(self.report)
        except _Cancelled:
            pass
        except InputError as refusal:
            self.error = str(refusal)
        except MemoryError:
            self.error = "There was not enough memory. Use fewer variables or fewer parents."
        except Exception as fault:
            self.error = report_fault(fault)


class Queue:
    """Runs up to `slots` jobs at once, one for each owner. Owners take turns."""

    def __init__(self, slots: int) -> None:
        self.slots = slots
        self._waiting: list[Job] = []
        self._running: list[Job] = []
        self._lock = threading.RLock()

    @property
    def idle(self) -> bool:
        return not self._running

    def submit(self, job: Job) -> None:
        with self._lock:
            self._waiting.append(job)
            self._advance()

    def ahead_of(self, job: Job) -> int:
        """How many waiting jobs come before this one."""
        waiting = [other for other in self._waiting if not other.cancelled]
        return waiting.index(job) if job in waiting else 0

    def is_held_up(self, now: float) -> bool:
        """Whether a long job keeps someone else from starting."""
        with self._lock:
            owners = {job.owner for job in self._running}
            kept_out = [job for job in self._waiting if not (job.owner in owners or job.cancelled)]
            return any(now - job.submitted > LONG_WAIT for job in kept_out) and any(
                now - (job.started or now) > LONG_TURN for job in self._running
            )

    def stop_oldest(self, reason: str) -> None:
        with self._lock:
            if self._running:
                self._running[0].error = reason

    def _advance(self) -> None:
        for job in list(self._waiting):
            busy = any(other.owner == job.owner for other in self._running)
            if len(self._running) < self.slots and not busy:
                self._waiting.remove(job)
                self._running.append(job)
                job.started = time.monotonic()
                threading.Thread(target=self._run, args=[job], daemon=True).start()

    def _run(self, job: Job) -> None:
        try:
            job.run()
        finally:
            with self._lock:
                self._running.remove(job)
                self._waiting.sort(key=lambda other: other.owner == job.owner)
                self._advance()
            job.ended.set()
