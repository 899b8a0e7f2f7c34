"""Arc support as a table and as a heat map."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from bnengine.inference.stability.support import ArcSupport
from bnengine.share.drawing import BLUE
from bnengine.ui.widgets.download import download_csv
from bnengine.ui.widgets.tables import show_table

_MOST_LABELLED = 20


def support_table(table: pd.DataFrame) -> None:
    """Show a `consensus_table`, and offer it for download."""
    percent = partial(st.column_config.NumberColumn, format="%.1f%%")
    columns: dict[str, Any] = {
        "parent": "From",
        "child": "To",
        "either_direction": st.column_config.ProgressColumn(
            "Either direction", format="%.1f%%", min_value=0, max_value=100, width=125
        ),
        "support": percent("This way"),
        "reverse": percent("Other way"),
        "learned": "Learned",
        "consensus": "Consensus",
    }
    shares = "either_direction", "support", "reverse"
    in_percent = table.assign(**{name: 100 * table[name] for name in shares})
    show_table(in_percent, columns)
    download_csv(table, "arc-support.csv")


def heat_map(support: ArcSupport, by_direction: bool) -> None:
    measure = "support" if by_direction else "either_direction"
    nodes = list(support.nodes)
    titles = ("Parent", "Child") if by_direction else (None, None)
    cell = max(14, min(44, 480 // len(nodes)))
    place = {"type": "nominal", "scale": {"domain": nodes}}
    axis = {
        "labelLimit": 180,
        "labelOverlap": False,
        "labelFlush": False,
        "labelFontSize": 12 if cell > 14 else 11,
    }
    slant = {"orient": "top", "labelAngle": -45 if len(nodes) <= _MOST_LABELLED else -90}
    squares = {
        "mark": {"type": "rect", "color": BLUE},
        "encoding": {
            "opacity": {
                "field": measure,
                "type": "quantitative",
                "scale": {"domain": [0, 1], "range": [0.04, 1]},
                "legend": {
                    "title": "Support",
                    "format": ".0%",
                    "symbolType": "square",
                    "orient": "bottom",
                },
            }
        },
    }
    numbers = {
        "transform": [{"filter": {"field": measure, "gte": 0.05}}],
        "mark": {"type": "text", "fontSize": 11},
        "encoding": {
            "text": {"field": "label"},
            "color": {"value": "white" if st.context.theme.type == "dark" else "black"},
        },
    }
    chart = {
        "height": {"step": cell},
        "encoding": {
            "y": place | {"field": "parent", "title": titles[0], "axis": axis},
            "x": place | {"field": "child", "title": titles[1], "axis": axis | slant},
            "tooltip": [
                {"field": "parent", "title": "From"},
                {"field": "child", "title": "To"},
                {"field": "support", "title": "This way", "format": ".1%"},
                {"field": "either_direction", "title": "Either direction", "format": ".1%"},
            ],
        },
        "layer": [squares, numbers] if len(nodes) <= _MOST_LABELLED else [squares],
    }
    table = support.arc_table.query("either_direction > 0")
    if table.empty:
        st.info("No arc has any support.")
        return
    # Rounded here, since the browser would round a half otherwise than the picture does.
    labels = [f"{share:.0%}".removesuffix("%") for share in table[measure]]
    st.vega_lite_chart(table.assign(label=labels), chart, width=260 + min(44 * len(nodes), 1000))
