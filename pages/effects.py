"""How large, and what should I adjust for?"""

import streamlit as st

from bnengine.ui import page
from bnengine.ui.effects import causal, diagnostics, direct, simulation
from bnengine.ui.effects.state import ESTIMATING, workspace
from bnengine.ui.server import jobs

study = page.begin("Effects", "How large, and what should I adjust for?", needs="run")
run = study.shown()
space, has_rows = workspace(run), run.result.problem is not None
space.catch_up(study, run)

with st.container():  # Always there, so that what follows is not redrawn.
    if not has_rows:
        st.info("Without the rows behind this run, this shows what was saved.")
    elif space.is_behind(study, run):
        if not jobs.unfinished(ESTIMATING) and st.button("Estimate the effects", type="primary"):
            space.catch_up(study, run, again=True)
        if run.effects is not None and study.lacks_effects(run):
            st.warning("These effects are still those of the earlier estimator and units.")

fit = space.fit
names = ["Table", "Forest plot", "On the network", "Total effect", "Diagnostics", "Simulate"]
tabs = st.tabs(names if has_rows else names[:4], key="effects tab", on_change="rerun")
name, tab = next(((n, t) for n, t in zip(names, tabs, strict=False) if t.open), (names[0], tabs[0]))

with tab:
    if name == "Total effect":
        causal.show(study, run, space)
    elif name in ("Diagnostics", "Simulate"):
        if fit is None:
            st.caption("This appears once the effects are estimated.")
        elif name == "Diagnostics":
            diagnostics.show(study, run, space, fit)
        else:
            simulation.show(space, fit)
    elif not run.result.network.arcs:
        st.info("The network has no arcs, so there are no effects to estimate.")
    else:
        if has_rows:
            direct.settings(study, space)
        if run.effects is None:
            st.caption("They are not estimated yet." if has_rows else "No effects were saved.")
        elif name == "Table":
            direct.table(run.effects, fit.fitted if fit else None)
        elif name == "Forest plot":
            direct.forest(run.effects, space)
        else:
            direct.on_network(study, run.result, run.effects)

page.next_step("share")
