"""One lesson on one screen: a story, a control, the pictures and the moral."""

from dataclasses import replace
from typing import Any

import streamlit as st

from bnengine.graph.equivalence import undecided_arcs
from bnengine.share.drawing import ArcStyle, NodeStyle, draw
from bnengine.teaching import LESSONS
from bnengine.teaching.lesson import Panel
from bnengine.ui import page
from bnengine.ui.server import visitor
from bnengine.ui.teach.charts import lesson_chart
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
    st.markdown(lesson.story)
    words, pictures = st.columns([1, 2], gap="medium")
    with words:
        widget: Any = st.select_slider if len(lesson.settings) > 4 else st.radio
        setting = remembered(
            widget,
            lesson.control,
            f"lesson {name}",
            lesson.default,
            options=lesson.settings,
        )
        if lesson.random and st.button("Draw another sample", icon=":material/casino:"):
            scratch["lesson seed"] = scratch.get("lesson seed", 0) + 1
        st.info(f"**The moral.** {lesson.moral}")
        st.caption(f"**In your own study.** {lesson.practice}")
    with pictures:
        finding = st.empty()
        waiting = st.spinner("Preparing the numerical code; only the first time takes long")
        with waiting, page.refusals(stop=True):
            scene = lesson.scene(setting, scratch.get("lesson seed", 0))
        finding.markdown(f"**{scene.finding}**")
        if scene.table is not None:
            st.table(scene.table, width="content")
        if scene.panels:
            _show_panels(scene.panels)
        if scene.chart:
            st.vega_lite_chart(scene.chart.table, lesson_chart(scene.chart))


def _show_panels(panels: tuple[Panel, ...]) -> None:
    nodes = max((panel.network.nodes for panel in panels), key=len)
    layout = ring(nodes, narrow=len(nodes) > 3)
    for number, (panel, column) in enumerate(zip(panels, st.columns(len(panels)), strict=True)):
        if panel.truth is not None:
            drawing = overlay(panel.network, panel.truth, panel.families, layout)
        elif panel.unmeasured:
            hidden = dict.fromkeys(panel.unmeasured, NodeStyle("not measured"))
            drawing = draw(panel.network, panel.families, layout=layout, node_styles=hidden)
        else:
            dashed = ArcStyle(dashed=True)
            styles = dict.fromkeys(undecided_arcs(panel.network), dashed)
            legend = {"Direction undecided": dashed} if styles else {}
            drawing = draw(panel.network, panel.families, styles, layout, legend)
        with column:
            st.markdown(f"**{panel.caption}**")
            canvas.show(replace(drawing, families={}), f"lesson {number}", clicks=False)
