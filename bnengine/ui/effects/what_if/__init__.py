"""The tab of the Effects page that asks the fitted network what it expects."""

import streamlit as st

from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.effects.state import Fit, Workspace
from bnengine.ui.effects.what_if import panel, prediction, simulation, validation

_VIEWS = {
    "Set values": panel.show,
    "Predict new rows": prediction.show,
    "How well it predicts": validation.show,
    "Simulate rows": simulation.show,
}


def show(study: Study, run: Run, space: Workspace, fit: Fit) -> None:
    view = space.ask(
        st.segmented_control,
        "What to ask",
        "what if",
        next(iter(_VIEWS)),
        options=list(_VIEWS),
        required=True,
        label_visibility="collapsed",
    )
    _VIEWS[view](study, run, space, fit)
