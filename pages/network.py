"""What was found, and how well does each node fit?"""

import streamlit as st

from bnengine.share.drawing import draw_result
from bnengine.share.drawing.questioning import draw_diagram
from bnengine.ui import page
from bnengine.ui.network import compare, details, focus, limit, runs, toolbar, views
from bnengine.ui.widgets import canvas

study = page.begin("Network", "What was found, and how well does each node fit?", needs="run")
run = study.shown()

drawing = draw_result(run.result, study.layout, view=study.view)
toolbar.show(study, run, drawing)
picture, panel = st.columns([5, 2])
with picture:
    with st.container():  # Always there, so that the picture is not redrawn.
        focus.show(study, run.result.network, "picked")
    canvas.show(drawing, "picked", study.arrange_view, search=False)
    if notes := limit.notes(run):
        st.info("\n".join(f"- {note}" for note in notes) if notes[1:] else notes[0])
    if (network := run.result.network).unmeasured or network.selected:
        with st.expander("With your unmeasured and selection variables", expanded=True):
            canvas.show(draw_diagram(network, run.result.families, {}), "whole", clicks=False)

st.subheader("Score of each node", anchor=False)
views.nodes(run)

st.subheader("Look closer", anchor=False)
names = ["Arcs", "Runs", "Compare", "Parent limit", "Equivalence class"]
arcs, listed, comparison, limits, equivalents = st.tabs(names, key="network tab", on_change="rerun")
if arcs.open:
    with arcs:
        views.arcs(run)
if listed.open:
    with listed:
        runs.show(study, run)
if comparison.open:
    with comparison:
        compare.show(study, run)
if limits.open:
    with limits:
        limit.show(study, run)
if equivalents.open:
    with equivalents:
        views.equivalence_class(study, run)

page.next_step("stability")

# Last, because a node's runners-up may have models to fit.
with panel:
    details.show(study, run, drawing, "picked")
