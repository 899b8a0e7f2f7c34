"""How large is the effect I care about, and what if?"""

import streamlit as st

from bnengine.ui import page
from bnengine.ui.effects import diagnostics, direct, total, what_if
from bnengine.ui.effects.state import ESTIMATING, workspace
from bnengine.ui.server import jobs

# The first two show what a project has saved. The others need the fitted models.
SAVED = {"Total effect": total.show, "Direct effects": direct.show}
VIEWS = {"What if": what_if.show, "Diagnostics": diagnostics.show}

study = page.begin("Effects", "How large is the effect I care about, and what if?", needs="run")
run = study.shown()
space, has_rows = workspace(run), run.result.problem is not None
space.catch_up(study, run)

with st.container():  # Always there, so that what follows is not redrawn.
    if not has_rows:
        st.info("Without the rows behind this run, this shows what was saved.")
    elif space.is_behind(study, run):
        if not jobs.unfinished(ESTIMATING) and st.button("Estimate the effects", type="primary"):
            space.catch_up(study, run, again=True)
        if run.effects is not None and study.changes(run, "effects"):
            st.warning("The direct effects are still those of the earlier estimator and units.")

names = [*SAVED, *VIEWS] if has_rows else [*SAVED]
tabs = st.tabs(names, key="effects tab", on_change="rerun")
name, tab = next(((n, t) for n, t in zip(names, tabs, strict=True) if t.open), (names[0], tabs[0]))

with tab:
    if name in SAVED:
        SAVED[name](study, run, space)
    elif space.fit is None:
        st.caption("This appears once the effects are estimated.")
    else:
        VIEWS[name](study, run, space, space.fit)

page.next_step("share")
