"""The row of controls above the picture: runs, editing, undo, layout and downloads."""

from functools import partial

import streamlit as st

from bnengine.errors import count
from bnengine.scores.titles import score_title
from bnengine.share.drawing import Drawing
from bnengine.share.figures import FORMATS, figure
from bnengine.share.interactive import to_html
from bnengine.share.legible import file_name
from bnengine.share.report.score_table import as_text, score_table
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.fits import NEEDS_DATA
from bnengine.ui.network import actions, focus
from bnengine.ui.widgets.bound import action, bound
from bnengine.ui.widgets.download import download, file_stem
from bnengine.ui.widgets.text import plain


def show(study: Study, run: Run, drawing: Drawing) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(study.runs) > 1:
            runs = {other.number: other for other in study.runs}
            bound(
                st.selectbox,
                "Run on show",
                key="run on show",
                value=run.number,
                store=lambda number: study.show(runs[number]),
                options=runs,
                format_func=lambda number: describe(runs[number]),
                label_visibility="collapsed",
                width=290,
            )
        _edit_by_hand(study, run)
        if edits := study.edits(run):
            tip = plain(f"Undo: {edits[-1].title}")
            action("Undo", actions.undo, study, key="undo", icon=":material/undo:", help=tip)
        if focus.is_arranged(study):
            action("Reset layout", study.arrange_view, None, icon=":material/account_tree:")
        st.space("stretch")
        _downloads(study, run, drawing)


def describe(run: Run) -> str:
    arcs = count(len(run.result.network.arcs), "arc")
    return f"{run.label}: {arcs}, {score_title(run.analysis.score)}"


def _edit_by_hand(study: Study, run: Run) -> None:
    network, no_data = run.result.network, run.result.problem is None
    tip = NEEDS_DATA if no_data else None
    with st.popover("Edit by hand", icon=":material/edit:", disabled=no_data, help=tip):
        picked = st.session_state.get("picked")
        if picked in network.arcs and picked != st.session_state.get("edit of"):
            st.session_state["edit from"], st.session_state["edit to"] = picked
        st.session_state["edit of"] = picked
        parent = st.selectbox("From", network.nodes, index=None, key="edit from", width=320)
        child = st.selectbox("To", network.nodes, index=None, key="edit to", width=320)
        arc = parent, child
        with st.container(horizontal=True):
            for move in "add", "remove", "reverse":
                fits = parent and child and (arc in network.arcs) != (move == "add")
                options = {"key": f"edit {move}", "disabled": not fits}
                action(move.capitalize(), actions.edit, study, run, move, arc, **options)
        st.caption("Only this arc changes, with no new search. The learned run is kept.")


def _downloads(study: Study, run: Run, drawing: Drawing) -> None:
    def offline_page() -> str:
        title = study.title or "Bayesian network"
        return to_html(drawing, title, as_text(score_table(run.result)))

    stem = f"{file_stem(study)}-{file_name(run.label)}-network"
    with st.popover("Download", icon=":material/download:"):
        download("Interactive page (HTML)", offline_page, f"{stem}.html")
        st.caption("One file with the picture and the scores. It works offline and holds no rows.")
        st.markdown("**Figure for a journal**")
        greyscale = st.toggle("Greyscale", key="network greyscale")
        with st.container(horizontal=True):
            for suffix in FORMATS:
                make = partial(figure, drawing, suffix, greyscale)
                download(suffix.upper(), make, f"{stem}.{suffix}")
