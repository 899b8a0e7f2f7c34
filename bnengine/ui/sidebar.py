"""The steps, and where the analysis stands."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from bnengine.errors import count
from bnengine.study.study import Study
from bnengine.ui import page
from bnengine.ui.server import hosting, visitor
from bnengine.ui.widgets.text import plain


def show() -> DeltaGenerator:
    """Link to the steps, and return the place for `standing`."""
    links = st.sidebar.container(gap="xxsmall")
    for name, icon in page.STEPS.items():
        links.page_link(page.path(name), label=name.title(), icon=icon)
    place = st.sidebar.container(border=True).empty()
    if hosting.hosted():
        st.sidebar.caption(
            "This is a shared server. What you upload is held in its memory, and is forgotten "
            f"after {hosting.IDLE_HOURS} idle hours."
        )
    if not visitor.study().empty:
        with st.sidebar.popover("Start over", type="tertiary"):
            st.write("This drops the data and every result. To keep them, save a project on Share.")
            if st.button("Drop everything"):
                visitor.start_over()
                st.rerun()
    return place


def standing(study: Study) -> str:
    """Markdown."""
    if study.table is None and study.run is None:
        return "**No data yet**  \nStart with a file or an example."
    rules, run = study.analysis.constraints, study.run
    kinds = {
        count(len(rules.tiers), "tier"): rules.tiers,
        f"{len(rules.blacklist)} forbidden": rules.blacklist,
        f"{len(rules.whitelist)} required": rules.whitelist,
        f"{len(rules.no_parents)} with no cause": rules.no_parents,
    }
    lines = [
        f"**{plain(study.source or 'Data')}**",
        "Rows not attached" if study.table is None else count(len(study.table), "row"),
        *([f"Cluster: {plain(group)}"] if (group := study.analysis.variables.group) else []),
        ", ".join(kind for kind, given in kinds.items() if given) or "No constraints",
        f"Score: {plain(study.analysis.score)}",
    ]
    if run is None:
        return "  \n".join([*lines, ":gray-badge[Not learned yet]"])
    network = run.result.network
    lines += [
        f"\n**{plain(run.label)}**",
        f"{count(len(network.nodes), 'node')}, {count(len(network.arcs), 'arc')}",
        ":green-badge[Up to date]" if study.is_current(run) else ":orange-badge[Out of date]",
    ]
    return "  \n".join(lines)
