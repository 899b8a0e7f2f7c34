"""Starting the server."""

import os
import socket
from concurrent.futures import Executor
from pathlib import Path

from streamlit.web import cli

from bnengine.errors import InputError
from bnengine.inference.stability.executors import connect
from bnengine.ui.server import hosting

_PACKAGE = Path(__file__).parents[2]
APP = (_PACKAGE / "app" if (_PACKAGE / "app").is_dir() else _PACKAGE.parent) / "app.py"

_executor: Executor | None = None


def serve(
    port: int | None = None,
    host: str | None = None,
    scores: Path | None = None,
    scheduler: str | None = None,
) -> None:
    """Run the app until it is interrupted. Without `host`, only this computer can reach it."""
    global _executor
    _check_address(host or "127.0.0.1", port or 0)
    if scores:
        from bnengine.scores.registry import load_scores  # It brings the whole engine.

        load_scores(scores)
    if scheduler:
        _executor = connect(scheduler)
    # Not by calling `cli.main`, which would report Ctrl+C as a failure.
    with cli.main.make_context(
        "streamlit", ["run", str(APP), *server_flags(port, host)]
    ) as command:
        cli.main.invoke(command)


def executor() -> Executor | None:
    """The Dask cluster named at launch, if any."""
    return _executor


def server_flags(port: int | None, host: str | None) -> list[str]:
    """What differs from .streamlit/config.toml."""
    flags = [] if port is None else [f"--server.port={port}"]
    if host:
        flags.append(f"--server.address={host}")
    # Behind a proxy, the server listens on loopback and is told its public name in this way.
    named = "STREAMLIT_SERVER_ALLOWED_HOSTS" in os.environ
    exposed = bool(host) and host not in hosting.LOOPBACK
    if exposed and not named:
        flags.append("--server.allowedHosts=*")
    return flags


def _check_address(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        raise InputError(
            f"The app cannot listen at that address: {error}. Choose a free port with --port, "
            "and with --host an address of this computer."
        ) from None
