"""The gate, in front of a stand-in for Streamlit; nothing here opens a socket."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from bnengine.ui.server.gate import COOKIE, Gate


@pytest.fixture(autouse=True)
def connections(tmp_path, monkeypatch):
    monkeypatch.setattr("bnengine.ui.server.gate.CONNECTIONS", [tmp_path / "tcp"])
    return tmp_path / "tcp"


def answer(kind, admitted=True, **headers):
    async def app(scope, receive, send):
        accepted = {"http": "http.response.start", "websocket": "websocket.accept"}[kind]
        accepted = accepted if admitted else "websocket.close"
        await send({"type": accepted, "headers": []})

    async def send(message):
        sent.append(message)

    sent = []
    raw = [(name.encode(), value.encode()) for name, value in headers.items()]
    scope = {"type": kind, "path": "/", "headers": raw}
    scope |= {"client": ("127.0.0.1", 0xD431), "server": ("127.0.0.1", 0x2135)}
    with ThreadPoolExecutor() as thread:  # Playwright may have a loop running in this one.
        thread.submit(asyncio.run, Gate(app)(scope, None, send)).result()
    return sent[0]


def cookie(**headers):
    return dict(answer("http", **headers)["headers"]).get(b"set-cookie")


def test_each_new_browser_gets_its_own_key_that_scripts_cannot_read():
    first, second = cookie(accept="text/html"), cookie(accept="text/html")
    assert first != second
    assert b"HttpOnly" in first


def test_a_key_is_kept_and_never_sent_with_files_that_a_proxy_may_store():
    assert cookie(accept="text/html", cookie=f"{COOKIE}=mine") is None
    assert cookie(accept="*/*") is None


@pytest.mark.parametrize(
    ("origin", "outcome"),
    [("http://localhost:8501", "accept"), ("http://localhost:9000", "close"), ("null", "close")],
)
def test_only_the_apps_own_pages_may_connect(origin, outcome):
    message = answer("websocket", host="localhost:8501", origin=origin)
    assert message["type"] == f"websocket.{outcome}"


@pytest.mark.parametrize("host", ["127.0.0.1:8501", "class.invalid"])
def test_a_host_that_a_proxy_rewrote_or_that_is_not_allowed_is_logged(host, caplog):
    answer("websocket", admitted=False, host=host, origin="https://class.invalid")
    assert f"asked for the host {host!r}" in caplog.text


def test_the_key_outlasts_the_browser_only_on_ones_own_computer(monkeypatch):
    for hosted in True, False:
        monkeypatch.setattr("bnengine.ui.server.hosting.hosted", lambda hosted=hosted: hosted)
        assert (b"Max-Age" in cookie(accept="text/html")) != hosted


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such accounts")
@pytest.mark.parametrize(("stranger", "status"), [(0, None), (1, 403)])
def test_another_account_on_this_computer_is_turned_away(connections, stranger, status):
    heading = "sl local_address rem_address st tx_queue rx_queue tr tm->when retrnsmt uid"
    line = f"0: 0100007F:D431 0100007F:2135 01 0:0 00:0 0 {os.getuid() + stranger} 0 1"
    connections.write_text(f"{heading}\n{line}\n")
    assert answer("http", accept="text/html").get("status") == status
