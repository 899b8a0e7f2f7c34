"""A network of the user's own, uploaded or pasted."""

from collections.abc import Sequence

import streamlit as st

from bnengine.errors import InputError
from bnengine.graph.network import Network
from bnengine.share.exchange.read import AmbiguousMatrixError, read_network
from bnengine.ui.widgets.text import plain

_MATRIX_ROWS = {"parents": "Parents, as in bnlearn", "children": "Children, as in abn"}


def network_input(key: str, nodes: Sequence[str], as_written: bool = False) -> Network | None:
    """The network over `nodes`; None while nothing is given, or after showing what is wrong.

    `as_written`, its names are only checked against the nodes.
    """

    def read(rows: str | None = None) -> Network:
        matched = read_network(content, name, nodes, rows)
        return read_network(content, name, None, rows) if as_written else matched

    left, right = st.columns(2)
    upload = left.file_uploader(
        "Upload a network",
        key=f"{key}-file",
        max_upload_size=5,
        help="dagitty text, a bnlearn model string, an arc list, an adjacency matrix, GraphML, "
        "BIF, NET or XDSL.",
    )
    pasted = right.text_area(
        "Or paste one",
        key=f"{key}-text",
        placeholder="smoking -> cancer\nage -> cancer",
        disabled=upload is not None,
        help="One arc a line, or any of the formats that can be uploaded.",
    )
    if upload is None and not pasted.strip():
        return None
    content, name = (pasted, "") if upload is None else (upload.getvalue(), upload.name)
    try:
        try:
            return read()
        except AmbiguousMatrixError:
            rows = st.radio(
                "The matrix does not say which way its arcs run. What are its rows?",
                _MATRIX_ROWS,
                index=None,
                format_func=_MATRIX_ROWS.__getitem__,
                horizontal=True,
                key=f"{key}-rows",
            )
            return None if rows is None else read(rows)
    except InputError as error:
        st.error(plain(str(error)))
        return None
