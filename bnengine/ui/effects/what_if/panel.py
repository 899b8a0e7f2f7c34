"""Setting values on the picture. The browser answers, by the script that the report carries."""

import streamlit as st

from bnengine.errors import listing
from bnengine.graph.causal import ancestors
from bnengine.graph.network import Network
from bnengine.inference.fit import FittedNetwork
from bnengine.inference.prediction.description import as_data
from bnengine.share import interactive
from bnengine.share.questioning import what_if
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui import page
from bnengine.ui.effects.state import Fit, Workspace
from bnengine.ui.effects.what_if.choices import ask_node, ask_time
from bnengine.ui.widgets.text import plain

# The scenario outlasts a new model, and a visit to another page.
_BRIDGE = """
export default function ({ data, parentElement }) {
  const text = JSON.stringify(data);
  if (parentElement.querySelector(".bn-what-if")?.shown === text) return;
  parentElement.querySelector(".bn-what-if")?.remove();
  const root = parentElement.appendChild(document.createElement("div"));
  Object.assign(root, { className: "bn-what-if", shown: text });
  const last = globalThis.lastWhatIf;
  const scenario = last?.study === data.study ? last.panel.scenario : [];
  const panel = new WhatIf.Panel(root, data.model, data.scene, scenario);
  globalThis.lastWhatIf = { study: data.study, panel };
}
"""


def show(study: Study, run: Run, space: Workspace, fit: Fit) -> None:
    fitted, network = fit.fitted, fit.fitted.network
    if len(network.nodes) > what_if.MOST_NODES:
        network = _causes(fitted, node := ask_node(study, space, fitted))
        if len(network.nodes) > what_if.MOST_NODES:
            many = f"{listing([node])} has over {what_if.MOST_NODES} causes, too many to show."
            st.info(plain(f"{many} Choose another variable, or predict new rows."))
            return
        st.caption("The network is large, so this shows one variable and all its causes.")
    followed = [node for node in fitted.data.follow_up if node in network.nodes]
    picture = st.container()  # The times go below it, to leave it the first screen.
    with st.container(horizontal=True):
        at = {node: ask_time(space, fitted, node) for node in followed}
    with picture, page.refusals():
        model = as_data(fitted.predictor(at or None).among(network.nodes))
        scene = what_if.picture(network, run.result.families, study.layout)
        mount = st.components.v2.component(
            "what_if",
            js=interactive.script() + what_if.script() + _BRIDGE,
            css=interactive.style_sheet() + what_if.style_sheet(),
            isolate_styles=False,
        )
        mount(key="what-if", data={"model": model, "scene": scene, "study": run.fingerprint})


def _causes(fitted: FittedNetwork, node: str) -> Network:
    names = ancestors(fitted.network, node) | {node}
    return Network(sorted(names), filter(names.issuperset, fitted.network.arcs))
