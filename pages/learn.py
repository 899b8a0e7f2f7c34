"""Choose the score and the search, see what they will cost, and learn."""

from dataclasses import replace
from functools import partial

import streamlit as st

from bnengine.data.designs.tiers import describe_tiers
from bnengine.errors import InputError, count
from bnengine.graph.constraints import Constraints
from bnengine.search.learn import plan
from bnengine.ui import page
from bnengine.ui.decided import decided
from bnengine.ui.learn import search_settings
from bnengine.ui.learn.score_choice import choose_score
from bnengine.ui.network import run_details
from bnengine.ui.server import jobs
from bnengine.ui.widgets.bound import bound
from bnengine.ui.widgets.text import duration, plain

study = page.begin("Learn", "Which score, and how long will it take?", needs="data")
data = page.dataset(study)


def estimate() -> bool:
    """Say what the run will take, or why it cannot start."""
    try:
        with st.spinner("Estimating. The first time, numerical code has to be compiled."):
            planned = plan(study.analysis.problem(data), study.analysis.search)
    except InputError as refusal:
        st.error(plain(refusal))
        return False
    models = count(planned.sets, "model")
    # The automatic search may answer first and prove later, so it promises no one method.
    is_chosen = study.analysis.search.method != "auto"
    most = f"{planned.method.capitalize()} with up to" if is_chosen else "Up to"
    megabytes = max(planned.bytes / 1e6, 1)
    proof = f", and {duration(planned.hard_proof)} more if the proof is hard"
    st.markdown(
        f"{count(len(data.nodes), 'variable')} and {count(data.n_rows, 'row')}  \n"
        f"{most} **{models}** to fit  \n"
        f"Time: **{duration(planned.seconds)}**{proof * (planned.hard_proof > 1)}  \n"
        f"Memory: about {megabytes:,.0f} MB"
    )
    return True


def first_tier() -> None:
    """What was suggested in the place of constraints, in one line."""
    if line := describe_tiers(Constraints(tiers=study.analysis.suggested_tiers(data))):
        label, wanted = "Remove the tier", False
    elif replace(study.analysis, suggest_tiers=True).suggested_tiers(data):
        line = "There are no constraints, so anything can cause anything."
        label, wanted = "Use the suggested first tier", True
    else:
        return
    decided(plain(line), label, partial(study.edit, suggest_tiers=wanted))


with st.container(gap=None):
    first_tier()
    if findings := study.findings():
        label = f"Variables has {count(len(findings), 'point')} to check before you learn."
        st.page_link(page.path("variables"), label=label, icon=":material/warning:")

left, right = st.columns([3, 2], gap="large")
with left:
    st.subheader("Score", anchor=False, help="It weighs a network's fit against its complexity.")
    choose_score(study, data)
    bound(
        st.toggle,
        "Classic model, as in R's abn",
        key="classic",
        value=study.analysis.is_classic,
        store=study.set_classic,
        help="Five families, straight lines, complete rows, plain BIC, at most four parents, and "
        "no suggested design or tier. Use it to repeat a published analysis.",
    )
with right:
    st.subheader("Search", anchor=False, help="How the network with the best score is found.")
    search_settings.choose_search(study)
    with st.container(border=True):
        ready = estimate()
        if st.button("Learn", type="primary", width="stretch", disabled=not ready):
            jobs.learn_now(study)
        if study.run:
            state = "has these settings" if study.is_current(study.run) else "had other settings"
            st.caption(f"{plain(study.run.label)} {state}.")

with st.expander("Time limit, restarts, seed and start network"):
    search_settings.expert_search(study, data.nodes)
with st.expander("Structure prior"):
    search_settings.structure_prior(study, data.nodes)
if study.run:
    run_details.show(study.run)
    page.next_step("network")
