"""The start and the end of the server. The engine is imported while the browser loads the app."""

import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module

import streamlit as st
from starlette.formparsers import MultiPartParser
from streamlit import config

from bnengine.data import limits
from bnengine.ui.server import hosting


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    MultiPartParser.spool_max_size = sys.maxsize  # Or an upload over 1 MB would go to the disk.
    if hosting.hosted():
        most = min(st.get_option("server.maxUploadSize"), hosting.UPLOAD_MEGABYTES)
        config.set_option("server.maxUploadSize", most)  # However the server was started.
        limits.FILE_BYTES = hosting.UPLOAD_MEGABYTES * 2**20
        limits.CELLS = limits.FILE_BYTES // 2
    _announce()
    stopping = threading.Event()
    housekeeper = threading.Thread(target=_keep_house, args=[stopping], daemon=True)
    housekeeper.start()
    yield
    stopping.set()
    housekeeper.join()


def _keep_house(stopping: threading.Event) -> None:
    import_module("bnengine.ui.frame")  # First, as the first page does, lest two imports cross.
    from bnengine.ui.server import background

    background.run(stopping)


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
