"""The panel beside the picture: the run as a whole, or the node or arc that was clicked."""

import streamlit as st

from bnengine.errors import count
from bnengine.graph.network import Arc
from bnengine.search.result import Result
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.fits import NEEDS_DATA
from bnengine.ui.network import actions, node
from bnengine.ui.widgets.bound import action
from bnengine.ui.widgets.text import plain, signed

_RULES = {
    "forbid": "Rule out this direction. The search may then use the opposite one.",
    "require": "Keep this arc in every network.",
    "release": "Stop requiring this arc.",
    "reverse": "Require the opposite direction.",
    "forbid both ways": "Rule out any arc between these two variables.",
}


def show(study: Study, run: Run, key: str) -> None:
    """`key` is where the picture keeps its selection, which the menu here shares."""
    # Beside a tall picture the panel stays in sight.
    column = f"[data-testid=stColumn]:has(.st-key-{key})"
    st.html(f"<style>{column} {{ position: sticky; top: 3rem; align-self: flex-start; }}</style>")
    network = run.result.network
    choices: list[str | Arc] = [*sorted(network.nodes, key=str.casefold), *network.arcs]
    if st.session_state.get(key) not in choices:
        st.session_state[key] = None
    chosen = st.selectbox(
        "Node or arc",
        choices,
        index=None,
        key=key,
        format_func=lambda choice: choice if isinstance(choice, str) else " → ".join(choice),
        placeholder="Click a node or an arc",
        label_visibility="collapsed",
    )
    if chosen is None:
        _run(study, run)
    elif isinstance(chosen, str):
        node.show(study, run, chosen)
    else:
        _arc(study, run, chosen)


def _run(study: Study, run: Run) -> None:
    result, steps = run.result, study.edits(run)
    change = result.score - steps[-1].before.result.score if steps else None
    st.metric(
        f"Score ({plain(run.analysis.score)})",
        f"{result.score:,.2f}",
        None if change is None else f"{change:+,.2f}",
        help="The sum over the nodes. Higher is better.",
    )
    if steps:
        st.caption(plain(f"Last change: {steps[-1].title}"))
    st.markdown(_standing(result))
    sizes = len(result.network.nodes), len(result.network.arcs), result.n_rows
    st.markdown(", ".join(map(count, sizes, ("node", "arc", "row"))))
    if result.method and result.network.arcs and not run.analysis.constraints.names():
        st.caption(
            "Without constraints, the data alone chose the directions, and an arc may point "
            "against time. Say what came first under **Constraints**."
        )
    st.caption(
        "Click a node to see its model, or an arc to forbid, require or reverse it. "
        "Drag the nodes to arrange them."
    )


def _standing(result: Result) -> str:
    if result.optimal:
        return ":green-badge[Proved best]  \nNo network that keeps the constraints scores higher."
    if not result.method:
        return ":gray-badge[Not from a search]  \nThis network was edited, imported or adopted."
    bound = "A better network may exist."
    if result.gap is not None:
        bound = f"No network scores more than {result.gap:,.2f} higher."
    return f":orange-badge[Best found]  \nBy {plain(result.method)}. {bound}"


def _arc(study: Study, run: Run, arc: Arc) -> None:
    result = run.result
    row = result.arc_table.set_index(["parent", "child"]).to_dict("index")[arc]
    st.markdown(
        "**The direction is undecided:** a network with the same independences reverses it."
        if row["undecided"]
        else "The direction follows from the other arcs or from the constraints."
    )
    st.markdown(
        f"Score if removed: **{signed(row['on_removal'])}**  \n"
        f"Score if reversed: **{signed(row['on_reversal'])}**"
    )
    if result.problem is None:
        st.caption(NEEDS_DATA)
        return
    st.caption("Add a constraint and learn again")
    needless = "require" if arc in run.analysis.constraints.whitelist else "release"
    with st.container(horizontal=True, gap="xsmall"):
        for name, tip in _RULES.items():
            if name != needless:
                options = {"key": f"rule {name}", "help": tip}
                action(name.capitalize(), actions.rule, study, run, name, arc, **options)
    st.caption("Or edit by hand, without a search")
    with st.container(horizontal=True, gap="xsmall"):
        for move in ("remove", "reverse"):
            action(actions.MOVES[move], actions.edit, study, run, move, arc, key=f"arc {move}")
