"""Offering a file for download."""

import mimetypes
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from bnengine.share.exchange.spreadsheet import to_csv


def download(label: str, make: Callable[[], str | bytes], name: str, **options: Any) -> None:
    """The file is made on the click."""
    mime, _ = mimetypes.guess_type(name)
    st.download_button(
        label, make, name, mime, on_click="ignore", icon=":material/download:", **options
    )


def download_csv(table: pd.DataFrame, name: str, label: str = "Download as CSV") -> None:
    """No cell of the file is a formula."""
    download(label, partial(to_csv, table), name, key=name)
