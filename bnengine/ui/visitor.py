"""Each browser's own analysis. It is kept on the server, so it outlives a refresh."""

import secrets
import threading
import time
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from bnengine.study import Study
from bnengine.ui.gate import COOKIE
from bnengine.ui.queue import Job


@dataclass(eq=False)
class Visitor:
    study: Study = field(default_factory=Study)
    scratch: dict[str, Any] = field(default_factory=dict)
    jobs: list[Job] = field(default_factory=list)
    seen: float = 0.0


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


registry = Registry()


def arrive(page: str) -> None:
    """Note which page this tab shows."""
    st.session_state["page"] = page
    current()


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
    for job in visitor.jobs:
        job.cancel()
    visitor.study = study


def scratch() -> dict[str, Any]:
    """Where pages keep what should survive a page switch or a refresh."""
    return current().scratch
