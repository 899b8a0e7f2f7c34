"""The row of controls above the picture: runs, editing, undo, layout and downloads."""

from functools import partial

import streamlit as st

from bnengine.errors import count
from bnengine.share.drawing import Drawing
from bnengine.share.figures import FORMATS, figure
from bnengine.share.interactive import to_html
from bnengine.share.report.score_table import as_text, score_table
from bnengine.study.study import Run, Study
from bnengine.ui import page
from bnengine.ui.fits import NEEDS_DATA
from bnengine.ui.network import edits
from bnengine.ui.widgets.bound import bound
from bnengine.ui.widgets.download import download
from bnengine.ui.widgets.text import plain


def show(study: Study, run: Run, drawing: Drawing) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(study.runs) > 1:
            runs = list(study.runs)
            bound(
                st.selectbox,
                "Run on show",
                key="run on show",
                value=runs.index(run),
                store=lambda number: setattr(study, "run", runs[number]),
                options=range(len(runs)),
                format_func=lambda number: describe(runs[number]),
                label_visibility="collapsed",
                width=290,
            )
        _edit_by_hand(study, run)
        if steps := edits.history(run):
            st.button(
                "Undo",
                icon=":material/undo:",
                help=plain(f"Undo: {steps[-1].title}"),
                on_click=edits.undo,
                args=(study, run),
            )
        if study.layout:
            st.button("Reset layout", icon=":material/account_tree:", on_click=study.layout.clear)
        st.space("stretch")
        _downloads(study, run, drawing)


def describe(run: Run) -> str:
    arcs = count(len(run.result.network.arcs), "arc")
    return f"{run.label}: {arcs}, {run.analysis.score} {run.result.score:,.1f}"


def _edit_by_hand(study: Study, run: Run) -> None:
    network, no_data = run.result.network, run.result.problem is None
    tip = NEEDS_DATA if no_data else None
    with st.popover("Edit by hand", icon=":material/edit:", disabled=no_data, help=tip):
        parent = st.selectbox("From", network.nodes, index=None, key="edit from", width=320)
        child = st.selectbox("To", network.nodes, index=None, key="edit to", width=320)
        row = st.container(horizontal=True)
        for move, label in edits.MOVES.items():
            fits = parent and child and ((parent, child) in network.arcs) != (move == "add")
            if row.button(label, key=f"edit {move}", disabled=not fits) and parent and child:
                with page.refusals():
                    edits.edit(study, run, move, (parent, child))
        st.caption("The score is updated without a new search. The learned run is kept.")


def _downloads(study: Study, run: Run, drawing: Drawing) -> None:
    def offline_page() -> str:
        title = study.title or "Bayesian network"
        return to_html(drawing, title, as_text(score_table(run.result)))

    with st.popover("Download", icon=":material/download:"):
        download("Interactive page (HTML)", offline_page, "network.html")
        st.caption("One file with the picture and the scores. It works offline and holds no rows.")
        st.markdown("**Figure for a journal**")
        greyscale = st.toggle("Greyscale", key="network greyscale")
        with st.container(horizontal=True):
            for suffix in FORMATS:
                make = partial(figure, drawing, suffix, greyscale)
                download(suffix.upper(), make, f"network.{suffix}")
