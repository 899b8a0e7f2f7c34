"""Reading a large network: a focus on one node or two, and a slider that hides weak arcs."""

from dataclasses import replace

import streamlit as st

from bnengine.errors import count
from bnengine.graph.network import Network
from bnengine.graph.view import MANY_ARCS, View
from bnengine.share.drawing import MANY_NODES
from bnengine.study.study import Study
from bnengine.ui.widgets.bound import action, bound

_MANY_ARCS = 40
_MOST_STEPS = 3


def is_large(network: Network) -> bool:
    return len(network.nodes) > MANY_NODES or len(network.arcs) > _MANY_ARCS


def current(study: Study) -> View:
    return study.view.among(study.shown().result.network.nodes)


def on(study: Study, nodes: list[str]) -> None:
    study.set_view(View(tuple(nodes), study.view.steps))


def is_arranged(study: Study) -> bool:
    view = current(study)
    return bool(view.layout if view.rearranges(study.shown().result.network) else study.layout)


def show(study: Study, network: Network, selection: str) -> None:
    """`selection` is the picture's key."""

    def choose(nodes: list[str]) -> None:
        on(study, nodes)
        st.session_state[selection] = None  # It would fade most of what was asked for.

    def thin(most: int) -> None:
        now = current(study)
        layout = {} if arcs > MANY_ARCS else now.layout
        study.set_view(replace(now, strongest=most if most < arcs else None, layout=layout))

    view = current(study)
    arcs = len(view.part(network).arcs)
    shown = min(view.strongest or arcs, arcs)
    partial_view = bool(view.focus) or shown < arcs
    if not is_large(network) and not partial_view:
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        bound(
            st.multiselect,
            "Focus on",
            key="focus",
            value=list(view.focus),
            store=choose,
            options=sorted(network.nodes, key=str.casefold),
            max_selections=2,
            select_all=False,
            placeholder="One variable, or two",
            help="One variable for its neighbourhood, or two for the paths between them. Figures "
            "and the report show what is shown here.",
        )
        if len(view.focus) == 1:
            bound(
                st.selectbox,
                "Within",
                key="focus steps",
                value=view.steps,
                store=lambda steps: study.set_view(View(current(study).focus, steps)),
                options=sorted({*range(1, _MOST_STEPS + 1), view.steps}),
                format_func=lambda steps: count(steps, "step"),
                width=110,
            )
        if arcs > 1:
            bound(
                st.slider,
                "Arcs shown, strongest first",
                key=f"strongest of {arcs}",
                value=shown,
                store=thin,
                min_value=1,
                max_value=arcs,
            )
        action("Show all", study.set_view, View(), key="show all", disabled=not partial_view)
