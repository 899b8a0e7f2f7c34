"""Which arcs can I trust?"""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from bnengine.errors import count
from bnengine.graph.compare import compare
from bnengine.graph.network import arrows
from bnengine.inference.consensus import consensus, consensus_table
from bnengine.inference.stability.bootstrap import KINDS, MOST_REPLICATES
from bnengine.inference.stability.posterior import MOST_EXACT_NODES
from bnengine.share.drawing.support import draw_consensus
from bnengine.study.steps import stability_seconds
from bnengine.ui import page
from bnengine.ui.fits import NEEDS_DATA
from bnengine.ui.server import jobs, launch
from bnengine.ui.stability.support_views import heat_map, support_table
from bnengine.ui.widgets import canvas
from bnengine.ui.widgets.bound import action, bound
from bnengine.ui.widgets.text import duration, plain

MOST_ARCS_DRAWN, MOST_NAMED = 150, 5
METHODS = {
    "rows": "Bootstrap",
    "bayesian": "Bayesian bootstrap",
    "parametric": "Parametric bootstrap",
    "posterior": "Posterior probabilities",
}
EXPLANATIONS = {
    kind: f"{text} The network is learned again each time, and the arcs are counted."
    for kind, text in KINDS.items()
} | {
    "posterior": "Weighs every allowed network by how probable the data make it. Exact up to "
    f"{MOST_EXACT_NODES} variables, and sampled beyond."
}

study = page.begin("Stability", "Which arcs can I trust?", needs="run")
run = study.shown()
result, executor = run.result, launch.executor()
settings, threshold = study.analysis.stability, study.analysis.threshold


def setting(widget: Any, label: str, name: str, **options: Any) -> None:
    def store(value: Any) -> None:
        study.edit(stability=replace(study.analysis.stability, **{name: value}))

    bound(
        widget, label, key=f"stability {name}", value=vars(settings)[name], store=store, **options
    )


def set_threshold(**changes: Any) -> None:
    study.edit(threshold=replace(study.analysis.threshold, **changes))


def measure() -> None:
    jobs.submit("Measuring stability", partial(study.measure_stability, run, executor))


def adopt() -> None:
    if study.on_show == run.number:  # Not twice, after a double click.
        study.adopt_consensus(run)


with st.container(border=True):
    with st.container(horizontal=True, vertical_alignment="bottom"):
        posterior = settings.method == "posterior"
        setting(
            st.selectbox, "Method", "method", options=METHODS, format_func=METHODS.get, width=210
        )
        limits = {"min_value": 1, "max_value": MOST_REPLICATES, "step": 100}
        setting(
            st.number_input, "Replicates", "replicates", width=140, disabled=posterior, **limits
        )
        with st.popover("Seed", type="tertiary"):
            tip = "The same seed gives the same supports."
            setting(st.number_input, "Seed", "seed", min_value=0, help=tip)
        st.space("stretch")
        corner = st.container(horizontal=True, vertical_alignment="center", width="content")
    st.caption(EXPLANATIONS[settings.method])
    if result.problem is None:
        st.caption(NEEDS_DATA)
    else:
        with page.refusals():
            takes = f"Takes {duration(stability_seconds(result, settings))}"
            with corner:
                st.caption("Runs on the Dask cluster" if executor and not posterior else takes)
                action("Measure stability", measure, type="secondary" if run.support else "primary")

support = run.support
if support is None:
    page.next_step("effects")
    st.stop()

st.subheader(support.title, anchor=False)
if support.kind == "parametric" and support.learned != result.network.arcs:
    st.caption("The data were simulated from the network as it was before its arcs were changed.")
for note in support.notes:
    (st.caption if support.converged else st.warning)(plain(note))

controls = st.container(horizontal=True, vertical_alignment="center", gap="medium")
with controls:
    bound(
        st.slider,
        "Keep arcs with support of at least",
        key="stability threshold",
        value=max(round(100 * threshold.share), 1),
        store=lambda percent: set_threshold(share=percent / 100),
        min_value=1,
        max_value=100,
        format="%d%%",
        width=290,
        help="An arc's support is the share of the replicates that have it, or its probability. "
        "The arcs that are kept make up the consensus network.",
    )
    bound(
        st.toggle,
        "Count each direction separately",
        key="stability by direction",
        value=threshold.by_direction,
        store=lambda on: set_threshold(by_direction=on),
        help="As abn does. A sure link whose direction is unclear may then be lost.",
    )
by_direction = threshold.by_direction
agreed = consensus(support, threshold.share, by_direction)
changes = compare(agreed.network, result.network)
verdict = f"The consensus has **{count(len(agreed.network.arcs), 'arc')}**. "
if changes.edits:
    verdict += (
        f"Against the current network, {len(changes.missing)} removed, {len(changes.extra)} added, "
        f"{len(changes.reversed)} reversed."
    )
else:
    verdict += "It is the current network, which Effects and Share use."
st.markdown(verdict)
if changes.edits and result.problem:
    with controls:
        action("Adopt the consensus", adopt, type="primary", help="Effects and Share then use it.")

network_tab, table_tab, map_tab = st.tabs(
    ["Consensus network", "Table", "Heat map"], key="stability view", on_change="rerun"
)
if network_tab.open and len(agreed.network.arcs) > max(MOST_ARCS_DRAWN, 2 * len(support.nodes)):
    network_tab.info("These are too many arcs to read. Raise the threshold, or see the heat map.")
elif network_tab.open:
    with network_tab:
        drawing = draw_consensus(support, agreed, result.families, study.layout, by_direction)
        canvas.show(drawing, "consensus", study.arrange, clicks=False)
if table_tab.open:
    with table_tab:
        support_table(consensus_table(support, agreed))
if map_tab.open:
    with map_tab:
        heat_map(support, by_direction)
if agreed.dropped:  # Below the picture, which would otherwise jump as the slider moves.
    left_out = plain(", ".join(map(arrows, agreed.dropped[:MOST_NAMED])))
    more = ", and more, as the table shows" * (len(agreed.dropped) > MOST_NAMED)
    st.warning(f"Dropped as the weakest arc of a cycle: {left_out}{more}.")

page.next_step("effects")
