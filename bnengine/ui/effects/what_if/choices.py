"""The controls that several views share: which node, and by what time."""

import streamlit as st

from bnengine.inference.fit import FittedNetwork
from bnengine.inference.prediction.building import horizon
from bnengine.study.study import Study
from bnengine.ui.effects.state import Workspace
from bnengine.ui.widgets.text import plain


def ask_node(study: Study, space: Workspace, fitted: FittedNetwork) -> str:
    """At first the study's outcome, or else the node that has the most parents."""
    data, network = fitted.data, fitted.network
    asked = [one.outcome for one in reversed(study.analysis.questions)]
    fullest = max(reversed(network.order()), key=lambda node: len(network.parents(node)))
    usual = next(
        n for n in [*asked, *data.follow_up, data.case_control, fullest] if n in data.nodes
    )
    return str(
        space.ask(st.selectbox, "Predict", "predicted", usual, options=data.nodes, width=240)
    )


def ask_time(space: Workspace, fitted: FittedNetwork, node: str) -> float | None:
    """For a time to event, the time by which its risk is wanted."""
    if not (times := fitted.data.follow_up.get(node)):
        return None
    label = f"Risk of {plain(node)} by the time that {plain(times[-1])} is"
    usual = horizon(fitted.data, node)
    options = {"format": "%g", "step": usual / 10, "width": 290}
    return float(
        space.ask(st.number_input, label, f"risk of {node} by {times[-1]}", usual, **options)
    )
