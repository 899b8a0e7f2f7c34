"""Offering a table for download."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from bnengine.share.spreadsheet import to_csv


def download_csv(label: str, table: pd.DataFrame, name: str, **options: Any) -> None:
    """The file is written on the click, and no cell of it is a formula."""
    st.download_button(
        label, partial(to_csv, table), name, "text/csv", on_click="ignore", **options
    )
