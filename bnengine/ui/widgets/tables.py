"""Tables whose words are not cut off, and which show when they have more rows."""

from collections.abc import Collection, Mapping
from typing import Any, Literal

import pandas as pd
import streamlit as st

from bnengine.share.drawing.shapes import text_width

ROW_PIXELS = 33
_FONT_SIZE, _PADDING, _WIDEST = 12.2, 18, 420


def height(rows: int, row_pixels: int = ROW_PIXELS) -> int | Literal["content"]:
    """The whole of a short table. A long one ends in half a row, to show that there are more."""
    return "content" if rows <= 20 else round(15.6 * row_pixels)


def width(heading: str, cells: pd.Series, most: int = _WIDEST) -> int:
    """Room for the longest text. Streamlit would judge by a sample of the rows."""
    texts = [heading, *cells.dropna().unique()]
    return min(round(max(text_width(text, _FONT_SIZE) for text in texts)) + _PADDING, most)


def show_table(
    table: pd.DataFrame, columns: Mapping[str, Any] | None = None, wide: Collection[str] = ()
) -> None:
    """`columns` is a `column_config`. The `wide` ones hold whole sentences."""
    config: dict[str, Any] = {}
    for name in table:
        given = (columns or {}).get(str(name), name)
        column = st.column_config.Column(given) if isinstance(given, str) else given
        if column and not column["width"] and pd.api.types.is_string_dtype(table[name].dropna()):
            most = _WIDEST * (2 if name in wide else 1)
            column = column | {"width": width(column["label"] or str(name), table[name], most)}
        config[str(name)] = column
    st.dataframe(
        table,
        hide_index=True,
        column_config=config,
        width="content",  # Stretched, a number would stand nearer to the next column's heading.
        height=height(len(table)),
        row_height=ROW_PIXELS,
        placeholder="",
    )
