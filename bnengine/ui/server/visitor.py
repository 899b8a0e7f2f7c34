"""Each browser's own analysis. It is kept on the server, so it outlives a refresh."""

import gc
import secrets
import threading
import time
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from bnengine.errors import InputError
from bnengine.study.study import Study
from bnengine.ui.server import hosting
from bnengine.ui.server.gate import COOKIE
from bnengine.ui.server.queue import Job


@dataclass(eq=False)
class Visitor:
    study: Study = field(default_factory=Study)
    scratch: dict[str, Any] = field(default_factory=dict)
    jobs: list[Job] = field(default_factory=list)
    seen: float = 0.0

    @property
    def busy(self) -> bool:
        return any(job.active for job in self.jobs)

    def cancel_jobs(self) -> None:
        for job in self.jobs:
            job.cancel()


class Registry:
    """Visitors by the key in their cookie."""

    def __init__(self) -> None:
        self._visitors: dict[str, Visitor] = {}
        self._lock = threading.Lock()

    def admit(self, key: str) -> Visitor:
        with self._lock:
            visitor = self._visitors.setdefault(key, Visitor())
            visitor.seen = time.time()
            return visitor

    def everyone(self) -> list[Visitor]:
        with self._lock:
            return list(self._visitors.values())

    def has_room(self) -> bool:
        """Whether one more visitor may load data."""
        working = sum(not visitor.study.empty for visitor in self.everyone())
        crowded = hosting.hosted() and working >= hosting.MOST_VISITORS
        return not crowded and not hosting.memory_beyond(hosting.MEMORY_SHORT)

    def tidy(self, now: float) -> None:
        """Forget idle visitors. When memory is short, let go of what can be computed again."""
        hours = hosting.IDLE_HOURS if hosting.hosted() else hosting.PRIVATE_IDLE_HOURS
        with self._lock:
            for key, visitor in list(self._visitors.items()):
                if visitor.busy:
                    visitor.seen = now
                elif now - visitor.seen > hours * 3600:
                    del self._visitors[key]
        if hosting.memory_beyond(hosting.MEMORY_SHORT):
            for visitor in self.everyone():
                if not visitor.busy:
                    visitor.study.forget_fits()
            gc.collect()


registry = Registry()


def arrive(page: str) -> None:
    """Note which page this tab shows. A full server turns away those who have nothing to lose."""
    st.session_state["page"] = page
    if study().empty and not registry.has_room():
        raise InputError(f"The server is full. {hosting.ADVICE}")


def current() -> Visitor:
    if "visitor" not in st.session_state:
        # A browser that refuses cookies keeps its analysis for as long as the tab stays connected.
        st.session_state["visitor"] = st.context.cookies.get(COOKIE) or secrets.token_urlsafe()
    return registry.admit(st.session_state["visitor"])


def study() -> Study:
    return current().study


def replace_study(study: Study) -> None:
    """Put another study in the place of the open one, whose jobs are then of no use."""
    visitor = current()
    visitor.cancel_jobs()
    visitor.study = study


def scratch() -> dict[str, Any]:
    """Where pages keep what should survive a page switch or a refresh."""
    return current().scratch


def start_over() -> None:
    """Drop the data and all that was made from them."""
    replace_study(Study())
    current().scratch = {}
    for key in set(st.session_state) - {"visitor"}:
        del st.session_state[key]
