"""The steps, and where the analysis stands."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from bnengine.data.dataset import Dataset
from bnengine.errors import count
from bnengine.scores.titles import score_title
from bnengine.share.report import wording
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
    shelf = visitor.shelf()
    if hosting.hosted():
        st.sidebar.caption(
            "This is a shared server. What you upload is held in its memory, and is forgotten "
            f"after {hosting.IDLE_HOURS} idle hours."
        )
    elif shelf.trouble:
        st.sidebar.error(f"**Not saved.** {plain(shelf.trouble)} Save a project on Share.")
    elif not shelf.study.empty:
        rows = "with" if shelf.keeps_rows else "without"
        st.sidebar.caption(f"Saved on this computer, {rows} the rows.")
    if not shelf.study.empty:
        tip = "This one stays in the list on Data."
        if st.sidebar.button("New study", type="tertiary", icon=":material/add:", help=tip):
            shelf.close()
            page.go("data")
    return place


def standing(study: Study) -> str:
    """Markdown."""
    if study.empty:
        return "**No data yet**  \nStart with a file or an example."
    run = study.run
    current = run and study.is_current(run)
    analysis, data = study.analysis, study.ready_dataset()
    rules = (
        analysis.rules(data)
        if data
        else run.constraints
        if run and current
        else analysis.constraints
    )
    lines = [
        f"**{plain(study.name)}**",
        *[plain(study.source)] * (study.source not in ("", study.name)),
        *_rows(study, data),
        *["Classic model"] * analysis.is_classic,
        wording.constraints(rules) + " (suggested)" * (rules.tiers != analysis.constraints.tiers),
        f"Score: {plain(score_title(analysis.score))}",
    ]
    if run is None:
        return "  \n".join([*lines, ":gray-badge[Not learned yet]"])
    network = run.result.network
    other = ":gray-badge[Earlier run]" if study.is_earlier(run) else ":orange-badge[Out of date]"
    lines += [
        f"\n**{plain(run.label)}**",
        f"{count(len(network.nodes), 'node')}, {count(len(network.arcs), 'arc')}",
        ":green-badge[Up to date]" if current else other,
    ]
    return "  \n".join(lines)


def _rows(study: Study, data: Dataset | None) -> list[str]:
    if study.table is None:
        return ["Rows not attached"]
    read = count(len(study.table), "row")
    if data is None:
        return [f"{read} read"]
    used = f"{data.n_stored:,} of " * (data.n_stored < len(study.table))
    design = {
        "Cluster": data.group,
        "Cases": data.case_control,
        "Matched": data.matched,
        "Weight": data.weights,
    }
    return [f"{used}{read} used", *(f"{role}: {plain(n)}" for role, n in design.items() if n)]
