"""Drawing new data from the fitted network."""

import streamlit as st

from bnengine.errors import count
from bnengine.inference.total_effect import usual_contrast
from bnengine.share.exchange.spreadsheet import to_csv
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.effects.state import Fit, Workspace
from bnengine.ui.server import jobs
from bnengine.ui.widgets.download import download_masked
from bnengine.ui.widgets.text import plain
from bnengine.work import Progress

MAX_SIMULATED_ROWS = 200_000


def show(study: Study, run: Run, space: Workspace, fit: Fit) -> None:
    st.markdown("Draw new data from the fitted network. They hold none of your rows.")
    data = fit.fitted.data
    rows = min(data.n_rows, MAX_SIMULATED_ROWS)
    with st.container(horizontal=True):
        limits = {"min_value": 1, "max_value": MAX_SIMULATED_ROWS, "step": 100}
        n = space.ask(st.number_input, "Rows", "rows", rows, width=160, **limits)
        seed = space.ask(st.number_input, "Seed", "seed", 0, min_value=0, width=160)
        fixed = space.ask(
            st.multiselect,
            "Intervene on",
            "intervened",
            [],
            options=data.nodes,
            placeholder="Nothing",
            help="Gives everyone the same value. Only the variable's descendants respond, which "
            "is right only if the network is causal.",
        )
    with st.container(horizontal=True):
        do = {
            node: space.ask_value(
                data, f"Set {plain(node)} to", node, usual_contrast(data, node)[1]
            )
            for node in fixed
        }

    def work(progress: Progress) -> None:
        progress(0, "Drawing rows")
        fit.simulated = (n, seed, do), fit.fitted.simulate(n, seed, do)

    if st.button("Simulate", type="primary"):
        jobs.start("Simulating data", work)
    if fit.simulated and fit.simulated[0] == (n, seed, do):
        table = fit.simulated[1]
        st.dataframe(table.head(100), hide_index=True, width="content", height=280)
        label = f"{count(n, 'simulated row')} (CSV)"
        download_masked(label, lambda mask: to_csv(mask.rows(table)), "simulated.csv")
