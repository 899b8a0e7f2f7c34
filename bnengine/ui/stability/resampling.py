"""The tab of the Stability page that measures each arc's support, and forms a consensus."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from bnengine.errors import count
from bnengine.graph.compare import compare
from bnengine.graph.network import arrows
from bnengine.inference.consensus import Consensus, consensus, consensus_table
from bnengine.inference.stability.bootstrap import KINDS, MOST_REPLICATES
from bnengine.inference.stability.posterior import MOST_EXACT_NODES
from bnengine.inference.stability.support import ArcSupport
from bnengine.share.drawing.support import draw_consensus
from bnengine.study.run import Run
from bnengine.study.steps import stability_seconds
from bnengine.study.study import Study
from bnengine.ui import page
from bnengine.ui.fits import NEEDS_DATA
from bnengine.ui.server import jobs, launch
from bnengine.ui.stability.support_views import heat_map, support_table
from bnengine.ui.widgets import canvas
from bnengine.ui.widgets.bound import action, bound
from bnengine.ui.widgets.text import duration, plain

_MOST_ARCS_DRAWN, _MOST_NAMED = 150, 5
_METHODS = {
    "rows": "Bootstrap",
    "bayesian": "Bayesian bootstrap",
    "parametric": "Parametric bootstrap",
    "posterior": "Posterior probabilities",
}
_EXPLANATIONS = {
    kind: f"{text} The network is learned again each time, and the arcs are counted."
    for kind, text in KINDS.items()
} | {
    "posterior": "Weighs every allowed network by how probable the data make it. Exact up to "
    f"{MOST_EXACT_NODES} variables, and sampled beyond."
}
# The slider stays in sight beside a tall picture.
_STICKY = """<style>[data-testid=stColumn]:has(.st-key-consensus-panel) {
    position: sticky; top: 3rem; align-self: flex-start; }</style>"""


def show(study: Study, run: Run) -> None:
    if (support := run.support) is None:
        with st.container(border=True):
            _settings(study, run)
        return
    threshold = study.analysis.threshold
    agreed = consensus(support, threshold.share, threshold.by_direction)
    views, panel = st.columns([5, 2])
    with panel, st.container(key="consensus-panel"):
        _consensus(study, run, support, agreed)
    with views:
        _views(study, run, support, agreed)
    for note in support.notes:
        (st.caption if support.converged else st.warning)(plain(note))
    if support.kind == "parametric" and support.learned != run.result.network.arcs:
        st.caption("The data were simulated from the network as it was before its arcs changed.")
    with st.container(border=True):
        _settings(study, run)
    st.html(_STICKY)


def _settings(study: Study, run: Run) -> None:
    settings, executor = study.analysis.stability, launch.executor()

    def setting(widget: Any, label: str, name: str, **options: Any) -> None:
        def store(value: Any) -> None:
            study.edit(stability=replace(study.analysis.stability, **{name: value}))

        value = vars(settings)[name]
        bound(widget, label, key=f"stability {name}", value=value, store=store, **options)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        posterior = settings.method == "posterior"
        setting(
            st.selectbox, "Method", "method", options=_METHODS, format_func=_METHODS.get, width=210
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
    st.caption(_EXPLANATIONS[settings.method])
    if run.result.problem is None:
        st.caption(NEEDS_DATA)
        return
    with page.refusals():
        takes = f"Takes {duration(stability_seconds(run.result, settings))}"
        with corner:
            st.caption("Runs on the Dask cluster" if executor and not posterior else takes)
            action(
                "Measure stability",
                jobs.submit,
                "Measuring stability",
                partial(study.measure_stability, run, executor),
                type="secondary" if run.support else "primary",
            )


def _consensus(study: Study, run: Run, support: ArcSupport, agreed: Consensus) -> None:
    def set_threshold(**changes: Any) -> None:
        study.edit(threshold=replace(study.analysis.threshold, **changes))

    def adopt() -> None:
        if study.on_show == run.number:  # Not twice, after a double click.
            study.adopt_consensus(run)

    st.subheader(support.title, anchor=False)
    bound(
        st.slider,
        "Keep arcs with support of at least",
        key="stability threshold",
        value=max(round(100 * study.analysis.threshold.share), 1),
        store=lambda percent: set_threshold(share=percent / 100),
        min_value=1,
        max_value=100,
        format="%d%%",
        help="An arc's support is the share of the replicates that have it, or its probability. "
        "The arcs that are kept make up the consensus network.",
    )
    bound(
        st.toggle,
        "Count each direction separately",
        key="stability by direction",
        value=study.analysis.threshold.by_direction,
        store=lambda on: set_threshold(by_direction=on),
        help="As abn does. A sure link whose direction is unclear may then be lost.",
    )
    changes = compare(agreed.network, run.result.network)
    verdict = "It is the current network, which Effects and Share use."
    if changes.edits:
        verdict = (
            f"Against the current network, {len(changes.missing)} removed, "
            f"{len(changes.extra)} added, {len(changes.reversed)} reversed."
        )
    st.markdown(f"The consensus has **{count(len(agreed.network.arcs), 'arc')}**. {verdict}")
    if changes.edits and run.result.problem:
        action("Adopt the consensus", adopt, type="primary", help="Effects and Share then use it.")
    if agreed.dropped:
        left_out = plain(", ".join(map(arrows, agreed.dropped[:_MOST_NAMED])))
        more = ", and more, as the table shows" * (len(agreed.dropped) > _MOST_NAMED)
        st.warning(f"Dropped as the weakest arc of a cycle: {left_out}{more}.")


def _views(study: Study, run: Run, support: ArcSupport, agreed: Consensus) -> None:
    by_direction = study.analysis.threshold.by_direction
    network_tab, table_tab, map_tab = st.tabs(
        ["Consensus network", "Table", "Heat map"], key="stability view", on_change="rerun"
    )
    crowded = len(agreed.network.arcs) > max(_MOST_ARCS_DRAWN, 2 * len(support.nodes))
    if network_tab.open and crowded:
        network_tab.info(
            "These are too many arcs to read. Raise the threshold, or see the heat map."
        )
    elif network_tab.open:
        with network_tab:
            families = run.result.families
            drawing = draw_consensus(support, agreed, families, study.layout, by_direction)
            canvas.show(drawing, "consensus", study.arrange, clicks=False)
    if table_tab.open:
        with table_tab:
            support_table(consensus_table(support, agreed))
    if map_tab.open:
        with map_tab:
            heat_map(support, by_direction)
