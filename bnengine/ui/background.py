"""What the server does of its own accord: compile as it starts, and tidy up while it runs."""

import asyncio
import gc
import itertools
import threading
import time
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

import streamlit as st
from numba.core import event

from bnengine.data import limits
from bnengine.search.learn import warm_up
from bnengine.ui import hosting, jobs, visitor

_PAGES_NEED = "bnengine.share.report", "bnengine.ui.effects_causal", "pyvis.network"


class _Compiler(event.Listener):  # type: ignore[misc]
    """Knows whether numba is compiling, in any thread. Loading from its cache does not count."""

    depth = 0

    def on_start(self, _: object) -> None:
        self.depth += 1

    def on_end(self, _: object) -> None:
        self.depth -= 1


_compiler = _Compiler()


def compiling() -> bool:
    return _compiler.depth > 0


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    event.register("numba:compile", _compiler)
    # After a moment, since it competes for the interpreter with serving the first page.
    warming = threading.Timer(2, _warm_up)
    warming.daemon = True
    warming.start()
    if hosting.hosted():
        limits.FILE_BYTES = hosting.UPLOAD_MEGABYTES * 2**20
        limits.CELLS = limits.FILE_BYTES // 2
    _announce()
    tidying = asyncio.create_task(_tidy())
    yield
    tidying.cancel()
    for guest in visitor.registry.everyone():
        guest.cancel_jobs()


def _warm_up() -> None:
    """So that no first click waits for an import or a kernel."""
    result = warm_up()
    from bnengine.inference.effects import default_effects
    from bnengine.share.drawing import draw_result

    draw_result(result)
    default_effects(result)
    for module in _PAGES_NEED:
        import_module(module)
    # Or each collection would walk all that the libraries have made, and hold up a click.
    if all(guest.study.empty for guest in visitor.registry.everyone()):  # Data must stay freeable.
        gc.collect()
        gc.freeze()


def _announce() -> None:
    host = st.get_option("server.address")
    name = "localhost" if host in {"0.0.0.0", "::"} else f"[{host}]" if ":" in host else host
    address = f"http://{name}:{st.get_option('server.port')}"
    reach = (
        "It is open to other computers and asks for no login; see docs/privacy.md."
        if hosting.hosted()
        else "Only this computer can reach it."
    )
    print(f"bnengine is at {address}\n{reach} Press Ctrl+C to stop it.", flush=True)
    if not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()


async def _tidy() -> None:
    for turn in itertools.count(1):
        await asyncio.sleep(2)
        if hosting.memory_beyond(hosting.MEMORY_OUT):
            jobs.queue.stop_oldest(f"The server ran short of memory. {hosting.ADVICE}")
        elif hosting.hosted() and not compiling() and jobs.queue.is_held_up(time.monotonic()):
            jobs.queue.stop_oldest(
                f"It ran for over a minute while others waited. {hosting.ADVICE}"
            )
        await asyncio.to_thread(visitor.registry.tidy, time.time())
        if turn % 15 == 0:  # Reference cycles in the pages' scripts hold on to replaced data.
            gc.collect()
