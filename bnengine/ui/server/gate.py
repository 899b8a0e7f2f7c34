"""What every request passes through: it tells browsers apart and keeps other sites out."""

import logging
import os
import secrets
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bnengine.ui.server import hosting

COOKIE = "bnengine_visitor"

# Whatever finds its way onto a page, the browser will fetch nothing from another host.
POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'"

# Where Linux lists each connection with its owner.
CONNECTIONS = Path("/proc/net/tcp"), Path("/proc/net/tcp6")


class Gate:
    """Gives each browser a random key, in a cookie that scripts cannot read."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        opening = scope["type"] == "websocket" or "html" in request.headers.get("accept", "")
        if opening and not hosting.hosted() and _from_another_account(request):
            refusal = "Another user of this computer started this app. Start one of your own."
            return await PlainTextResponse(refusal, 403)(scope, receive, send)
        if scope["type"] == "websocket" and _from_another_site(request):
            # Streamlit would admit a page from any local port, and the cookie would come with it.
            _log_refusal(request)
            return await send({"type": "websocket.close", "code": 1008})
        accepted = False

        async def send_with_headers(message: Message) -> None:
            nonlocal accepted
            accepted |= message["type"] == "websocket.accept"
            if message["type"] == "websocket.close" and not accepted:
                _log_refusal(request)  # Streamlit's own, of a host that is not allowed.
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["content-security-policy"] = POLICY
                if COOKIE not in request.cookies and "html" in request.headers.get("accept", ""):
                    cookie = f"{COOKIE}={secrets.token_urlsafe()}; Path=/; HttpOnly; SameSite=Lax"
                    if not hosting.hosted():  # A class's computers are used by others next.
                        cookie += f"; Max-Age={hosting.PRIVATE_IDLE_HOURS * 3600}"
                    headers.append("set-cookie", cookie + "; Secure" * request.url.is_secure)
                    headers["cache-control"] = "no-store"  # No proxy may hand the key on.
            await send(message)

        return await self.app(scope, receive, send_with_headers)


def _log_refusal(request: HTTPConnection) -> None:
    """The browser shows only an empty page."""
    logging.getLogger("bnengine").warning(
        "Refused a page from %.100r that asked for the host %.100r. Behind a proxy, pass the Host "
        "header on unchanged and name it in STREAMLIT_SERVER_ALLOWED_HOSTS; see docs/privacy.md.",
        request.headers.get("origin"),
        request.headers.get("host"),
    )


def _from_another_account(request: HTTPConnection) -> bool:
    """Loopback is open to every account, and the app lists its user's saved studies."""
    if request.client is None or not request.scope.get("server"):
        return False
    ports = f":{request.client.port:04X}", f":{request.scope['server'][1]:04X}"
    lines = (
        line for table in CONNECTIONS if table.exists() for line in table.read_text().splitlines()
    )
    for _, local, remote, _, _, _, _, owner, *_ in map(str.split, lines):
        if (local[-5:], remote[-5:]) == ports and int(owner) not in (0, os.getuid()):
            return True
    return False


def _from_another_site(request: HTTPConnection) -> bool:
    origin = request.headers.get("origin")
    return origin is not None and urlsplit(origin).netloc != request.headers.get("host")
