"""One lesson on one screen: a story, a control, the pictures and the moral."""

from dataclasses import replace
from typing import Any

import streamlit as st

from bnengine.graph.equivalence import undecided_arcs
from bnengine.share.drawing import BLUE, ORANGE, ArcStyle, draw
from bnengine.teaching import LESSONS
from bnengine.teaching.lesson import Chart, Panel
from bnengine.ui.server import visitor
from bnengine.ui.teach.pictures import overlay, ring
from bnengine.ui.widgets import canvas
from bnengine.ui.widgets.bound import remembered


def show() -> None:
    name = remembered(
        st.pills,
        "Lesson",
        "lesson",
        "Confounder",
        options=LESSONS,
        required=True,
        label_visibility="collapsed",
    )
    lesson, scratch = LESSONS[name], visitor.scratch()
    words, pictures = st.columns([2, 5], gap="medium")
    with words:
        st.markdown(lesson.story)
        widget: Any = st.select_slider if len(lesson.settings) > 4 else st.radio
        setting = remembered(
            widget,
            lesson.control,
            f"lesson {name}",
            lesson.default,
            options=lesson.settings,
        )
        finding = st.empty()
        st.caption(lesson.moral)
        if lesson.random and st.button("Draw another sample", icon=":material/casino:"):
            scratch["lesson seed"] = scratch.get("lesson seed", 0) + 1
    with pictures:
        with st.spinner("Preparing the numerical code; only the first time takes long"):
            scene = lesson.scene(setting, scratch.get("lesson seed", 0))
        finding.markdown(f"**{scene.finding}**")
        if scene.table is not None:
            st.table(scene.table, width="content")
        if scene.panels:
            _show_panels(scene.panels)
        if scene.chart:
            st.vega_lite_chart(scene.chart.table, _specification(scene.chart))


def _show_panels(panels: tuple[Panel, ...]) -> None:
    nodes = max((panel.network.nodes for panel in panels), key=len)
    layout = ring(nodes, narrow=len(nodes) > 4)
    for number, (panel, column) in enumerate(zip(panels, st.columns(len(panels)), strict=True)):
        if panel.truth is not None:
            drawing = overlay(panel.network, panel.truth, panel.families, layout)
        else:
            dashed = ArcStyle(dashed=True)
            styles = dict.fromkeys(undecided_arcs(panel.network), dashed)
            legend = {"Direction undecided": dashed} if styles else {}
            drawing = draw(panel.network, panel.families, styles, layout, legend)
        with column:
            st.markdown(f"**{panel.caption}**")
            canvas.show(replace(drawing, families={}), f"lesson {number}", clicks=False)


def _specification(chart: Chart) -> dict[str, Any]:
    label = {"field": "label", "sort": None, "title": None, "axis": {"labelLimit": 200}}
    value = {"field": "value", "type": "quantitative", "title": chart.title}
    ratio = {"type": "quantitative", "scale": {"type": "log", "nice": False, "padding": 20}}
    if chart.kind == "curves":
        colours = {"scale": {"range": [ORANGE, BLUE]}, "legend": {"orient": "top"}}
        return {
            "height": 300,
            "mark": {"type": "line", "strokeWidth": 3},
            "encoding": {
                "x": ratio | {"field": "ratio", "title": "Odds ratio"},
                "y": value,
                "color": {"field": "label", "title": None} | colours,
            },
        }
    if chart.kind == "bars":
        ink = "white" if st.context.theme.type == "dark" else "black"
        number = {"type": "text", "align": "left", "dx": 5, "color": ink}
        return {
            "height": {"step": 22},
            "encoding": {"y": label, "x": value},
            "layer": [
                {"mark": {"type": "bar", "color": BLUE}},
                {"mark": number, "encoding": {"text": {"field": "value", "format": ".3~r"}}},
            ],
        }
    start = ratio | {"field": "lower", "title": f"{chart.title}, with its 95% interval"}
    return {
        "height": {"step": 26},
        "layer": [
            {
                "mark": {"type": "rule", "color": BLUE, "strokeWidth": 2},
                "encoding": {"y": label, "x": start, "x2": {"field": "upper"}},
            },
            {
                "mark": {"type": "circle", "color": BLUE, "size": 90, "opacity": 1},
                "encoding": {"y": label, "x": start | {"field": "effect"}},
            },
            {
                "mark": {"type": "rule", "color": "grey", "strokeDash": [4, 3]},
                "encoding": {"x": {"datum": 1, "type": "quantitative"}},
            },
        ],
    }
