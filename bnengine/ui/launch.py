"""Starting the server, and what it does in the background as it starts."""

import threading
import webbrowser
from collections.abc import AsyncIterator
from concurrent.futures import Executor
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st

from bnengine.scores.registry import load_scores
from bnengine.search.learn import warm_up
from bnengine.work import Progress

_PACKAGE = Path(__file__).parents[1]
APP = (_PACKAGE / "app" if (_PACKAGE / "app").is_dir() else _PACKAGE.parent) / "app.py"

_compiler = threading.Thread(target=warm_up, daemon=True)
_executor: Executor | None = None


def serve(
    port: int | None = None,
    host: str | None = None,
    scores: str | Path | None = None,
    scheduler: str | None = None,
) -> None:
    """Run the app until it is interrupted. Without `host`, only this computer can reach it."""
    from streamlit.web import cli

    if scores:
        load_scores(scores)
    flags = [] if port is None else [f"--server.port={port}"]
    if host:
        flags += [f"--server.address={host}", "--server.allowedHosts=*"]
    cli.main(["run", str(APP), *flags], prog_name="streamlit", standalone_mode=False)


def executor() -> Executor | None:
    """The Dask cluster named at launch, if any."""
    return _executor


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    _compiler.start()
    address = f"http://{st.get_option('server.address')}:{st.get_option('server.port')}"
    print(f"bnengine is at {address}\nPress Ctrl+C to stop it.", flush=True)
    if not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    yield


def await_kernels(progress: Progress) -> None:
    while _compiler.is_alive():
        progress(0, "Preparing the numerical code; only the first start takes long")
        _compiler.join(0.1)
