"""The panel beside the picture: the run as a whole, or the node or arc that was clicked."""

import streamlit as st

from bnengine.errors import count
from bnengine.graph.network import Arc
from bnengine.graph.rules import rules_on_arcs
from bnengine.scores.titles import score_title
from bnengine.search.result import Result
from bnengine.share.drawing import Drawing
from bnengine.share.report import wording
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.network import arc, node
from bnengine.ui.widgets.text import plain


def show(study: Study, run: Run, drawing: Drawing, key: str) -> None:
    """`key` is where the picture keeps its selection, which the menu here shares."""
    names = sorted(run.result.network.nodes, key=str.casefold)
    choices: list[str | Arc] = [*names, *(drawn.arc for drawn in drawing.arcs)]
    if st.session_state.get(key) not in choices:
        st.session_state[key] = None
    chosen = st.selectbox(
        "Node or arc",
        choices,
        index=None,
        key=key,
        format_func=lambda choice: choice if isinstance(choice, str) else " → ".join(choice),
        placeholder="Find a variable or an arc",
        label_visibility="collapsed",
    )
    if chosen is None:
        _run(study, run)
    elif isinstance(chosen, str):
        node.show(study, run, chosen)
    else:
        arc.show(study, run, chosen)


def _run(study: Study, run: Run) -> None:
    result, steps = run.result, study.edits(run)
    sizes = len(result.network.nodes), len(result.network.arcs), result.n_rows
    st.markdown(f"**{', '.join(map(count, sizes, ('node', 'arc', 'row')))}**")
    st.markdown(_standing(result))
    if better := study.better_than(run) if run.origin == "learned" else None:
        lead = better.result.score - result.score
        st.button(
            f"Show one that scores {lead:,.2f} higher", on_click=_turn_to, args=(study, better)
        )
    st.metric(
        "Score (higher is better)",
        f"{result.score:,.2f}",
        f"{result.score - steps[-1].before.result.score:+,.2f}" if steps else None,
    )
    last = f"  \nLast change: {plain(steps[-1].title)}" if steps else ""
    st.caption(f"By {plain(score_title(run.analysis.score))}.{last}")
    for line in wording.first_tier(run):
        st.caption(plain(line))
    if result.method and result.network.arcs and not rules_on_arcs(run.analysis.constraints):
        st.caption("An arc may point against time. Say what came first under **Constraints**.")
    st.caption("Click a node for its model, or an arc to forbid or require it. Drag to arrange.")


def _turn_to(study: Study, better: Run) -> None:
    study.edit(search=better.analysis.search)
    study.show(better)


def _standing(result: Result) -> str:
    among = wording.proved_among(result)
    if result.optimal:
        return f":green-badge[Proved best]  \nNo network {among} scores higher."
    if not result.method:
        return ":gray-badge[Not from a search]  \nThis network was edited, imported or adopted."
    bound = "A better network may exist."
    if result.gap is not None:
        bound = f"No network {among} scores more than {result.gap:,.2f} higher."
    return f":gray-badge[Best found]  \nBy {plain(result.method)}. {bound}"
