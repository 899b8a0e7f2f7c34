"""Offering a file for download."""

import mimetypes
from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from bnengine.data.dataset import Dataset
from bnengine.share.exchange.spreadsheet import to_csv
from bnengine.share.legible import file_name
from bnengine.study.privacy.masking import Mask
from bnengine.study.record import Record
from bnengine.ui.server import visitor


def file_stem(study: Record) -> str:
    """What the names of a study's files begin with."""
    return file_name(study.title) or file_name(study.source.split(".")[0]) or "study"


def download(label: str, make: Callable[[], str | bytes], name: str, **options: Any) -> None:
    """The file is made on the click."""
    mime, _ = mimetypes.guess_type(name)
    st.download_button(
        label, make, name, mime, on_click="ignore", icon=":material/download:", **options
    )


def download_masked(
    label: str, make: Callable[[Mask], str | bytes], name: str, data: Dataset | None = None
) -> None:
    """`make` gets the mask of the run on show or, given them, of the `data` as they stand."""
    study = visitor.study().copy()
    download(label, lambda: make(Mask.for_download(study, data)), name, key=name)


def download_csv(
    table: pd.DataFrame,
    name: str,
    label: str = "Download as CSV",
    laid_out: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame,
    data: Dataset | None = None,
) -> None:
    """The table is masked, and then `laid_out` for a reader. No cell of the file is a formula."""
    download_masked(label, lambda mask: to_csv(laid_out(mask(table))), name, data)
