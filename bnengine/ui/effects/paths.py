"""The paths between an exposure and an outcome, and the minimal adjustment sets."""

import streamlit as st

from bnengine.errors import count, listing
from bnengine.graph.causal import MAX_SETS, adjustment_sets, decisive_arcs
from bnengine.graph.network import arrows
from bnengine.share.drawing.effect_styles import draw_paths
from bnengine.study.analysis import Question
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.widgets import canvas
from bnengine.ui.widgets.text import plain


def show(study: Study, run: Run, question: Question) -> None:
    """They need only the network."""
    result, ends = run.result, (question.exposure, question.outcome)
    canvas.show(draw_paths(result, *ends, study.layout), "paths", study.arrange, clicks=False)
    _minimal_sets(run, question)
    table = result.arc_table
    undecided = table.loc[table["undecided"].astype(bool), ["parent", "child"]].to_numpy()
    if doubtful := decisive_arcs(result.network, *ends) & set(map(tuple, undecided)):
        names = plain(", ".join(map(arrows, sorted(doubtful))))
        st.warning(
            f"These paths depend on the direction of {names}, which the data leave **undecided**. "
            "If you know it, say so under Constraints."
        )


def _minimal_sets(run: Run, question: Question) -> None:
    network, exposure, outcome = run.result.network, question.exposure, question.outcome
    barred = [name for name in question.unavailable if name in network.nodes]
    sets = adjustment_sets(network, exposure, outcome, barred)
    if not sets:
        reason = "every set that closes the back-door paths has a variable that you ruled out."
        if (outcome, exposure) in network.arcs:
            reason = f"it has the arc {arrows((outcome, exposure))}, the other way."
        st.error(f"**No adjustment set is valid in this network**: {plain(reason)}")
        return
    if sets == [()]:
        st.markdown("In this network no back-door path is open.")
    else:
        many = f"any one of these {count(len(sets), 'minimal set')}"
        st.markdown(
            f"In this network, {many if len(sets) > 1 else 'this minimal set'} closes every "
            f"back-door path{', and there may be more' * (len(sets) == MAX_SETS)}:"
        )
        with st.container(height=200 if len(sets) > 6 else "content", border=False):
            st.markdown("\n".join(f"- {plain(listing(names, len(names)))}" for names in sets))
    st.caption(
        "A search drops weak confounders, so that may be too little. The estimate adjusts for "
        "everything that may precede the exposure."
    )
