"""Which arcs can I trust?"""

import streamlit as st

from bnengine.ui import page
from bnengine.ui.stability import independences, resampling, second_method
from bnengine.ui.widgets.bound import remembered

VIEWS = {
    "Support of each arc": resampling.show,
    "A second method": second_method.show,
    "Missing arcs": independences.show,
}

study = page.begin("Stability", "Which arcs can I trust?", needs="run")
view = remembered(
    st.segmented_control,
    "Question",
    "stability question",
    next(iter(VIEWS)),
    options=list(VIEWS),
    required=True,
    label_visibility="collapsed",
)
VIEWS[view](study, study.shown())
page.next_step("effects")
