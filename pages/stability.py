"""Which arcs can I trust?"""

from functools import partial

import streamlit as st

from bnengine.errors import count
from bnengine.graph.compare import compare
from bnengine.graph.network import arrows
from bnengine.inference.consensus import consensus, consensus_table
from bnengine.inference.stability.bootstrap import (
    KINDS,
    MOST_REPLICATES,
    bootstrap,
    bootstrap_seconds,
)
from bnengine.inference.stability.posterior import (
    MOST_EXACT_NODES,
    arc_probabilities,
    posterior_seconds,
)
from bnengine.inference.stability.support import Threshold, problem_of
from bnengine.share.drawing.support import draw_consensus
from bnengine.study.study import Run
from bnengine.ui import page
from bnengine.ui.server import jobs, launch
from bnengine.ui.stability.support_views import heat_map, support_table
from bnengine.ui.widgets import canvas
from bnengine.ui.widgets.bound import remembered
from bnengine.ui.widgets.text import duration, plain
from bnengine.work import Progress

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
run = study.run
assert run is not None
result, executor = run.result, launch.executor()


def measure(run: Run, method: str, replicates: int, seed: int, progress: Progress) -> None:
    if method == "posterior":
        run.support = arc_probabilities(result, seed, progress=progress)
    else:
        run.support = bootstrap(result, replicates, method, seed, executor, progress)


with st.container(border=True), page.refusals():
    problem_of(result)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        method = remembered(
            st.selectbox,
            "Method",
            "stability method",
            "rows",
            options=METHODS,
            format_func=METHODS.get,
            width=210,
        )
        replicates = remembered(
            st.number_input,
            "Replicates",
            "stability replicates",
            200,
            min_value=1,
            max_value=MOST_REPLICATES,
            step=100,
            width=140,
            disabled=method == "posterior",
        )
        with st.popover("Seed", type="tertiary"):
            seed = remembered(
                st.number_input,
                "Seed",
                "stability seed",
                0,
                min_value=0,
                max_value=2**31 - 1,
                help="The same seed gives the same supports.",
            )
        st.space("stretch")
        action = st.container(horizontal=True, vertical_alignment="center", width="content")
    st.caption(EXPLANATIONS[method])
    if method == "posterior":
        seconds = posterior_seconds(result)
    else:
        seconds = bootstrap_seconds(result, replicates, method)
    on_cluster = executor is not None and method != "posterior"
    action.caption("Runs on the Dask cluster" if on_cluster else f"Takes {duration(seconds)}")
    if action.button("Measure stability", type="secondary" if run.support else "primary"):
        jobs.start("Measuring stability", partial(measure, run, method, replicates, seed))

support = run.support
if support is None:
    page.next_step("effects")
    st.stop()

st.subheader(support.title, anchor=False)
for note in support.notes:
    (st.caption if support.converged else st.warning)(plain(note))

controls = st.container(horizontal=True, vertical_alignment="center", gap="medium")
with controls:
    percent = remembered(
        st.slider,
        "Keep arcs with support of at least",
        "stability threshold",
        50,
        min_value=1,
        max_value=100,
        format="%d%%",
        width=290,
        help="An arc's support is the share of the replicates that have it, or its probability. "
        "The arcs that are kept make up the consensus network.",
    )
    by_direction = remembered(
        st.toggle,
        "Count each direction separately",
        "stability by direction",
        False,
        help="As abn does. A sure link whose direction is unclear may then be lost.",
    )
agreed = consensus(support, percent / 100, by_direction)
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
if changes.edits and controls.button(
    "Adopt the consensus", type="primary", help="Effects and Share then use it."
):
    with page.refusals():
        adopted = run.with_network(
            agreed.network, f"{study.next_label()} (consensus at {percent}%)"
        )
        adopted.support, adopted.threshold = support, Threshold(percent / 100, by_direction)
        study.keep(adopted)
        st.rerun()

network_tab, table_tab, map_tab = st.tabs(
    ["Consensus network", "Table", "Heat map"], key="stability view", on_change="rerun"
)
if network_tab.open and len(agreed.network.arcs) > max(MOST_ARCS_DRAWN, 2 * len(support.nodes)):
    network_tab.info("These are too many arcs to read. Raise the threshold, or see the heat map.")
elif network_tab.open:
    with network_tab:
        drawing = draw_consensus(support, agreed, result.families, study.layout, by_direction)
        canvas.show(drawing, "consensus", layout=study.layout, clicks=False)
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
