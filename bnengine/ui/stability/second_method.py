"""The tab of the Stability page that lays PC or FCI over the network."""

from functools import partial

import streamlit as st

from bnengine.share.drawing.questioning import draw_findings
from bnengine.share.questioning import words
from bnengine.study.questioning.checks import USUAL_ALPHA
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.fits import NEEDS_DATA
from bnengine.ui.server import jobs
from bnengine.ui.widgets import canvas
from bnengine.ui.widgets.bound import action, remembered
from bnengine.ui.widgets.download import download_csv
from bnengine.ui.widgets.tables import show_table
from bnengine.ui.widgets.text import plain

_LEVELS = 0.001, USUAL_ALPHA, 0.05, 0.1


def show(study: Study, run: Run) -> None:
    if (pattern := run.checks.pattern) is None:
        with st.container(border=True):
            st.markdown(
                "The network was chosen by a score. This method works otherwise: it links two "
                "variables unless a test finds others that explain their association away. It "
                "keeps your constraints, and uses the same models."
            )
            _settings(study, run)
        return
    table = words.findings(run, pattern)
    picture, panel = st.columns([5, 2])
    with picture:
        drawing = draw_findings(run.result, table, study.layout)
        canvas.show(drawing, "second method", study.arrange, clicks=False)
    with panel:
        st.markdown(words.agreement(table, pattern))
        _settings(study, run)
        for note in pattern.notes:
            st.caption(plain(note))
    st.caption(
        "Tests often miss weak links that a score finds, and their directions are less sure than "
        f"their links. Each test was at the level {pattern.alpha:g}."
    )
    if len(table):
        show_table(readable := words.readable_findings(table), wide=[readable.columns[-1]])
        download_csv(readable, "second-method.csv")


def _settings(study: Study, run: Run) -> None:
    pattern = run.checks.pattern
    if run.result.problem is None:
        st.caption(NEEDS_DATA)
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        hidden = remembered(
            st.toggle,
            "Allow for unmeasured causes",
            "second method hidden",
            bool(pattern and pattern.hidden),
            help="Uses FCI in place of PC-stable, and says which links such a cause may explain.",
        )
        with st.popover("Level of the tests", type="tertiary"):
            usual = pattern.alpha if pattern else USUAL_ALPHA
            alpha = remembered(
                st.radio,
                "A smaller level leaves fewer links",
                "second method alpha",
                usual,
                options=sorted({*_LEVELS, usual}),
                horizontal=True,
            )
        done = pattern is not None and (pattern.alpha, pattern.hidden) == (alpha, hidden)
        work = partial(study.second_method, run, alpha, hidden)
        action(
            "Run it again" if pattern else "Run the second method",
            jobs.submit,
            "Running the second method",
            work,
            type="secondary" if done else "primary",
        )
