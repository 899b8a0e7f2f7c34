"""The panel of an arc that was clicked: what decides it, and the constraints on offer."""

import streamlit as st

from bnengine.graph.network import Arc
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.fits import NEEDS_DATA
from bnengine.ui.network import actions, model
from bnengine.ui.widgets.bound import action
from bnengine.ui.widgets.text import plain, signed

_RULES = {
    "forbid": ("Forbid", "Rule out this arc. The opposite one may take its place, if allowed."),
    "forbid both ways": ("Forbid both ways", "Rule out any arc between these two variables."),
    "require": ("Require", "Keep this arc in every network."),
    "release": ("Stop requiring", "Let the data decide on this arc."),
    "reverse": ("Require the reverse", "Keep the opposite arc in every network."),
}


def show(study: Study, run: Run, arc: Arc) -> None:
    row = run.result.arc_table.set_index(["parent", "child"]).to_dict("index")[arc]
    settled = settled_by(run, arc)
    if row["undecided"]:
        st.markdown(
            "**The direction is undecided:** a network with the same independences reverses it."
        )
    elif settled:
        st.markdown(f"**The direction is settled** by {plain(settled)}.")
    else:
        reason = "is required" if row["required"] else "follows from the other arcs"
        st.markdown(f"**The direction** {reason}.")
    for remark in model.remarks(run, arc):
        st.markdown(plain(remark))
    changes = [f"Score change if removed: **{signed(row['on_removal'])}**"]
    changes += [f"Score change if reversed: **{signed(row['on_reversal'])}**"] * (not settled)
    st.markdown("  \n".join(changes))
    if run.result.problem is None:
        st.caption(NEEDS_DATA)
        return
    st.caption("Add a constraint and learn again")
    needless = {"require" if row["required"] else "release"}
    needless |= {"forbid both ways", "reverse"} if settled else set()
    with st.container(horizontal=True, gap="xsmall"):
        for name, (label, tip) in _RULES.items():
            if name not in needless:
                action(label, actions.rule, study, run, name, arc, key=f"rule {name}", help=tip)


def settled_by(run: Run, arc: Arc) -> str:
    """What rules out the reverse whatever the data say; empty if nothing does."""
    for reason, arcs in run.implied.settled.items():
        if arc in arcs:
            return f"the design: {reason}"
    if objection := run.constraints.objection((arc[1], arc[0])):
        return f"the constraints: the reverse is {objection}"
    return ""
