"""The tab of the Stability page that tests what the network implies."""

from functools import partial

import streamlit as st

from bnengine.graph.network import Arc, arrows
from bnengine.share.questioning import words
from bnengine.study.questioning.checks import Independences
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.fits import NEEDS_DATA
from bnengine.ui.network.actions import undo
from bnengine.ui.server import jobs
from bnengine.ui.widgets.bound import action
from bnengine.ui.widgets.download import download_csv
from bnengine.ui.widgets.tables import show_table
from bnengine.ui.widgets.text import plain
from bnengine.work import Progress, part

_TESTING, _MOST_OFFERED = "Testing the network", 6


def show(study: Study, run: Run) -> None:
    tests, has_rows = run.checks.independences, run.result.problem is not None
    with st.container(
        horizontal=True, vertical_alignment="center", border=tests is None, wrap=False
    ):
        st.caption(
            "Where a network has no arc, it claims that two variables are independent, given "
            "some others. This tests every such claim, with Holm's correction for their number."
        )
        if has_rows and tests is None:
            work = partial(study.test_network, run)
            action("Test the network", jobs.submit, _TESTING, work, type="primary")
    if edits := study.edits(run):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(plain(f"Last change: {edits[-1].title}"), width="content")
            action("Undo", undo, study, type="tertiary", icon=":material/undo:")
    if tests is None:
        if not has_rows:
            st.caption(NEEDS_DATA)
        return
    (st.warning if tests.failed else st.success)(words.verdict(tests))
    for note in words.leniency(run, tests):
        st.caption(note)
    if tests.failed:
        _missing_arcs(study, run, tests)
    if tests.implied:
        st.subheader("The tests, least plausible first", anchor=False)
        show_table(words.readable_tests(tests))
        if len(tests.table) < tests.implied:
            st.caption(f"These are the first {len(tests.table)} of {tests.implied:,}.")
        given = [", ".join(names) for names in tests.table["given"]]
        download_csv(tests.table.assign(given=given), "independences.csv")


def _missing_arcs(study: Study, run: Run, tests: Independences) -> None:
    if tests.missing_arcs.empty:
        st.markdown("No arc that the constraints and the design allow would mend this.")
        return
    st.subheader("Arcs that the data ask for", anchor=False)
    st.caption(
        "The strongest evidence is first. An unmeasured common cause would ask for the same arcs. "
        "Adding one makes a new run, and tests it again."
    )
    for row in tests.missing_arcs.head(_MOST_OFFERED).to_dict("records"):
        arc = row["parent"], row["child"]
        with st.container(horizontal=True, vertical_alignment="center"):
            for way in [arc, (arc[1], arc[0])][: 1 + row["either_way"]]:
                action(
                    f"Add {plain(way[0])} → {plain(way[1])}" if way == arc else "or the other way",
                    _add,
                    study,
                    run,
                    way,
                    key=f"add {arrows(way)}",
                    type="secondary" if way == arc else "tertiary",
                    disabled=run.result.problem is None,
                )
            st.caption(f"adjusted p {words.p_value(row['p_adjusted'])}", width="content")
    if (more := len(tests.missing_arcs) - _MOST_OFFERED) > 0:
        st.caption(f"{more:,} more follow.")


def _add(study: Study, run: Run, arc: Arc) -> None:
    def work(progress: Progress) -> None:
        if arc not in study.meant(run).result.network.arcs:  # Not twice, after a double click.
            after = study.edit_network(run, "add", arc, part(progress, 0, 0.1))
            study.test_network(after, part(progress, 0.1, 1))

    jobs.submit(_TESTING, work, in_turn=True)
