"""Each browser's own studies. They are kept on the server, so they outlive a refresh."""

import gc
import secrets
import threading
import time
import weakref
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.typing import UploadedFile

from bnengine.errors import InputError
from bnengine.study.study import Study
from bnengine.study.workspace.folder import Folder, usual_folder
from bnengine.study.workspace.shelf import Shelf
from bnengine.ui.server import hosting
from bnengine.ui.server.gate import COOKIE
from bnengine.ui.server.queue import Job

_OF_THE_TAB = {"visitor", "page", "study", "awaited", "destination", "ticking", "uploads"}


def _new_shelf() -> Shelf:
    """A server that others can reach writes nothing."""
    return Shelf(None if hosting.hosted() else Folder(usual_folder()))


@dataclass(eq=False)
class Visitor:
    shelf: Shelf = field(default_factory=_new_shelf)
    scratch: dict[str, Any] = field(default_factory=dict)
    jobs: list[Job] = field(default_factory=list)
    seen: float = 0.0

    @property
    def study(self) -> Study:
        return self.shelf.study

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
            visitor = self._visitors[key] = self._visitors.get(key) or Visitor()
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
                for study in [] if visitor.busy else visitor.shelf.in_use():
                    study.forget_fits()
            gc.collect()


registry = Registry()


def arrive(page: str) -> None:
    """Note which page this tab shows. A full server turns away those who have nothing to lose."""
    st.session_state["page"] = page
    if study().empty and not registry.has_room() and not shelf().entries():
        raise InputError(f"The server is full. {hosting.ADVICE}")
    last, st.session_state["study"] = st.session_state.get("study"), weakref.ref(study())
    if last is not None and last() is not study():
        # Another study has been opened, perhaps in another tab, and this click was not for it.
        forget_widgets()
        st.rerun()


def current() -> Visitor:
    if "visitor" not in st.session_state:
        # A browser that refuses cookies keeps its analysis for as long as the tab stays connected.
        st.session_state["visitor"] = st.context.cookies.get(COOKIE) or secrets.token_urlsafe()
    return registry.admit(st.session_state["visitor"])


def study() -> Study:
    return current().study


def shelf() -> Shelf:
    return current().shelf


def scratch() -> dict[str, Any]:
    """Where pages keep what should survive a page switch or a refresh, whichever study is open."""
    return current().scratch


def uploader_key(name: str) -> str:
    return f"{name} {st.session_state.get('uploads', 0)}"


def let_go_of(file: UploadedFile) -> None:
    """Empty the uploaders. Streamlit would hold each file for as long as the tab is open."""
    st.session_state["uploads"] = st.session_state.get("uploads", 0) + 1
    context = get_script_run_ctx()
    if context and isinstance(files := context.uploaded_file_mgr, MemoryUploadedFileManager):
        files.remove_file(context.session_id, file.file_id)


def forget_widgets() -> None:
    """Let this tab's controls start afresh."""
    for key in set(st.session_state) - _OF_THE_TAB:
        del st.session_state[key]
