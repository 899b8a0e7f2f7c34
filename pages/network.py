"""What was found, and how well does each node fit?"""

import streamlit as st

from bnengine.share.drawing import MANY_NODES, draw_result
from bnengine.ui import (
    canvas,
    network_compare,
    network_details,
    network_limit,
    network_tables,
    network_tools,
    page,
)

study = page.begin("Network", "What was found, and how well does each node fit?", needs="run")
run = study.run
assert run is not None

drawing = draw_result(run.result, study.layout)
network_tools.show(study, run, drawing)
picture, details = st.columns([7 if len(drawing.nodes) > MANY_NODES else 5, 2])
with picture:
    canvas.show(drawing, "picked", study.layout)

with st.container():  # Always there, so that the table below is not redrawn.
    if notes := network_limit.notes(run):
        st.info("\n\n".join(notes))

st.subheader("Score of each node", anchor=False)
network_tables.nodes(run)

st.subheader("Look closer", anchor=False)
arcs, comparison, limit, equivalents = st.tabs(
    ["Arcs", "Compare", "Parent limit", "Equivalence class"], key="network tab", on_change="rerun"
)
if arcs.open:
    with arcs:
        network_tables.arcs(run)
if comparison.open:
    with comparison:
        network_compare.show(study, run)
if limit.open:
    with limit:
        network_limit.show(study, run)
if equivalents.open:
    with equivalents:
        network_tables.equivalence_class(study, run)

page.next_step("stability")

# Last, because a node's runners-up may have models to fit.
with details:
    network_details.show(study, run, "picked")
