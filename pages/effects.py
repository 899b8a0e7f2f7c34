"""How large, and what should I adjust for?"""

import streamlit as st

from bnengine.inference.effects import with_support
from bnengine.ui import page
from bnengine.ui.effects import causal, diagnostics, direct
from bnengine.ui.effects.state import workspace

study = page.begin("Effects", "How large, and what should I adjust for?", needs="run")
run = study.run
assert run is not None
space = workspace(run)

if run.result.problem is None:
    st.info("The data are not loaded, so this shows what was saved. Attach them to do more.")
    st.page_link(page.path("data"), label="Go to Data", icon=page.STEPS["data"])
elif space.fit is None:
    if not space.attempted or st.button("Estimate the effects", type="primary"):
        space.estimate()
    st.stop()

fit = space.fit
names = ["Table", "Forest plot", "On the network", "Total effect", "Diagnostics", "Simulate"]
tabs = st.tabs(names if fit else names[:4], key="effects tab", on_change="rerun")
name, tab = next(((n, t) for n, t in zip(names, tabs, strict=False) if t.open), (names[0], tabs[0]))

with tab:
    if name == "Total effect":
        causal.question(space, study.layout)
    elif fit and name == "Diagnostics":
        diagnostics.show(study, space, fit)
    elif fit and name == "Simulate":
        causal.simulation(space, fit)
    elif not run.result.network.arcs:
        st.info("The network has no arcs, so there are no effects to estimate.")
    elif run.effects is None:
        st.info("No effects were saved with this run.")
    else:
        run.effects = with_support(run.effects, run.support)
        if fit:
            direct.settings(space, fit.fitted)
        if name == "Table":
            direct.table(run.effects, fit.fitted if fit else None)
        elif name == "Forest plot":
            direct.forest(run.effects)
        else:
            direct.on_network(run.result, run.effects, study.layout)

page.next_step("share")
