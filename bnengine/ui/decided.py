"""What the product decided for the user, in one line with one click to change it."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from bnengine.ui.widgets.bound import action


def decided(line: str, label: str, change: Callable[..., object], *arguments: Any) -> None:
    """`line` is Markdown. The button makes `change(*arguments)`."""
    with st.container(horizontal=True, vertical_alignment="center", width="content", gap="xsmall"):
        st.markdown(line, width="content")
        action(f":blue[{label}]", change, *arguments, key=f"decided {label}", type="tertiary")
