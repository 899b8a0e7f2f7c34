"""The Streamlit app. Start it with `bnengine app` or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware
from starlette.responses import RedirectResponse
from starlette.routing import Route

from bnengine.ui.server import gate
from bnengine.ui.server.lifespan import lifespan


def main() -> None:
    from bnengine.ui import frame  # Not above, so that the port opens before the engine is loaded.

    frame.show()


app = st.App(
    main,
    lifespan=lifespan,
    middleware=[Middleware(gate.Gate)],
    routes=[Route("/data", lambda _: RedirectResponse("./"))],  # The first page has no name.
)

if __name__ == "__main__":  # Streamlit's test harness runs this file as a script.
    main()
