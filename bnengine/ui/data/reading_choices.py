"""The controls for how a file is read."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from bnengine.data.files.options import SEPARATORS, Cells, Reading
from bnengine.errors import listing
from bnengine.share.report.wording import series
from bnengine.ui.widgets.bound import bound

ENCODINGS = [
    "utf-8",
    "cp1252",
    "utf-16",
    "cp1250",
    "cp1251",
    "mac-roman",
    "cp1254",
    "gb18030",
    "cp932",
]


def changed(reading: Reading, changes: dict[str, Any]) -> Reading:
    """Another sheet has its own header row and columns, but the same codes for missing."""
    if "sheet" in changes:
        reading = replace(reading, header_row=None, as_text=())
    return replace(reading, **changes)


def in_words(reading: Reading, only: Collection[str] | None = None) -> str:
    """The choices that the user made, or `only` some of them; empty if there are none."""
    phrases = {
        "missing": f"{listing(reading.missing)} as missing",
        "as_text": f"{listing(reading.as_text)} kept as written",
    }
    words = [
        phrases.get(name, f'the {name.replace("_", " ")} "{value}"')
        for name, value in reading.choices().items()
        if name != "edition" and (only is None or name in only)
    ]
    return series(words) if words else ""


def of_the_file(key: str, cells: Cells, reading: Reading, store: Callable[..., None]) -> None:
    """Each choice that applies to the file's format, as it was made. `store` takes keywords."""
    made = cells.found | reading.choices()

    def choice(widget: Any, label: str, name: str, **options: Any) -> None:
        def chosen(value: Any) -> None:
            store(**{name: value})

        if name in made:
            bound(widget, label, key=f"{key} {name}", value=made[name], store=chosen, **options)

    with st.container(horizontal=True):
        if len(cells.sheets) > 1:
            choice(st.selectbox, "Sheet or object", "sheet", options=cells.sheets)
        encodings = list(dict.fromkeys([made.get("encoding") or "utf-8", *ENCODINGS]))
        choice(st.selectbox, "Encoding", "encoding", options=encodings, width=170)
        names = SEPARATORS.__getitem__
        choice(
            st.selectbox, "Separator", "separator", options=SEPARATORS, format_func=names, width=170
        )
        marks = {".": "point (1,234.5)", ",": "comma (1.234,5)"}
        choice(
            st.selectbox, "Decimal mark", "decimal", options=marks, format_func=marks.get, width=170
        )
        none = "The line that holds the column names; 0 if there is none."
        choice(st.number_input, "Header row", "header_row", min_value=0, help=none, width=170)


def of_the_cells(names: Sequence[str], reading: Reading, store: Callable[..., None]) -> None:
    bound(
        st.multiselect,
        "Keep exactly as written",
        key="reading as_text",
        value=list(reading.as_text),
        store=lambda columns: store(as_text=columns),
        options=list(dict.fromkeys([*names, *reading.as_text])),
        placeholder="Choose columns",
        help='In these columns "NA" stays a level, spellings stay apart, and numbers stay text.',
    )
