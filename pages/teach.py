"""How does this method behave when the truth is known?"""

import streamlit as st

from bnengine.ui import page
from bnengine.ui.teach import experiments, lab, lessons
from bnengine.ui.widgets.bound import remembered

PARTS = {
    "Simulation lab": lab.show,
    "Lessons": lessons.show,
    "Compare scores": experiments.show_scores,
    "Compare estimators": experiments.show_estimators,
}

page.begin("Teach", "How does this method behave when the truth is known?")
part = remembered(
    st.segmented_control,
    "Part",
    "teach part",
    "Simulation lab",
    options=PARTS,
    required=True,
    label_visibility="collapsed",
)
PARTS[part]()
