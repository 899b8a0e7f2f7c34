"""Parts of a document on a page, so that the app says what the report does."""

from collections.abc import Iterable

import pandas as pd
import streamlit as st

from bnengine.share.blocks import Block, Draw, Figure, Items, Table, Text
from bnengine.ui.widgets.tables import show_table
from bnengine.ui.widgets.text import plain

_PIXELS_FOR_A_POINT = 1.1
# A chart is black on white. So blended, it takes on the page's background in either theme.
_BLENDED = """<style>[class*=st-key-chart] {
    filter: invert(1); mix-blend-mode: difference;
}</style>"""


def show(blocks: Iterable[Block]) -> None:
    for block in blocks:
        match block:
            case Text(text, "finding"):
                st.subheader(plain(text), anchor=False)
            case Text(text):
                st.markdown(plain(text))
            case Items(items):
                st.info("\n".join(f"{'- ' * (len(items) > 1)}{plain(item)}" for item in items))
            case Table():
                show_table(_flat(block))
                if block.notes:
                    st.caption(plain(" ".join(block.notes)))
            case Figure():
                chart(block.draw, block.name)
                st.caption(plain(block.caption))


def chart(draw: Draw, name: str, as_printed: bool = False) -> None:
    """In the page's colours, unless it is to look `as_printed`."""
    svg = draw("svg").decode()
    svg = svg[svg.index("<svg") :]  # Streamlit knows an SVG by its start.
    points = float(svg.split('width="', 1)[1].split("pt", 1)[0])
    if not as_printed:
        st.html(_BLENDED)
    frame = st.container(key=None if as_printed else f"chart {name}")
    frame.image(svg, width=round(points * _PIXELS_FOR_A_POINT), alt=name)


def _flat(table: Table) -> pd.DataFrame:
    rows = [row for row in table.rows() if isinstance(row, list)]
    cells = pd.DataFrame(rows, columns=table.headings, dtype="str")
    if table.headed:
        cells.insert(0, str(table.cells.columns[0]), table.cells.iloc[:, 0].to_numpy())
    return cells
