"""Cross-validation of the whole search, beside a plain regression."""

from functools import partial

import pandas as pd
import streamlit as st

from bnengine.inference.validation.cross_validation import MOST_FOLDS, CrossValidation
from bnengine.share.drawing import BLUE, ORANGE
from bnengine.share.questioning import words
from bnengine.study.questioning.checks import USUAL_FOLDS
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.effects.state import Fit, Workspace
from bnengine.ui.effects.what_if.choices import ask_node, ask_time
from bnengine.ui.server import jobs
from bnengine.ui.widgets.bound import action
from bnengine.ui.widgets.download import download_csv
from bnengine.ui.widgets.tables import show_table
from bnengine.ui.widgets.text import plain


def show(study: Study, run: Run, space: Workspace, fit: Fit) -> None:
    found = run.checks.validation
    with st.container(horizontal=True, vertical_alignment="bottom"):
        node = ask_node(study, space, fit.fitted)
        at = ask_time(space, fit.fitted, node)
        limits = {"min_value": 2, "max_value": MOST_FOLDS, "width": 130}
        folds = space.ask(st.number_input, "Folds", "folds", USUAL_FOLDS, **limits)
        action(
            "Cross-validate",
            jobs.submit,
            "Cross-validating",
            partial(study.cross_validate, run, node, folds, 0, at),
            type="secondary" if found and (found.node, found.at) == (node, at) else "primary",
        )
    if found is None:
        st.caption(
            "The rows are dealt into folds. Each fold is predicted by a network that was learned "
            "without it, so this takes about as long as learning once for each fold."
        )
        return
    st.markdown(plain(words.validated(found)))
    show_table(words.readable_accuracy(found))
    for note in found.notes:
        st.caption(plain(note))
    left, right = st.columns(2, gap="large")
    if len(found.calibration):
        with left:
            _calibration(found, space)
    with right if len(found.calibration) else left:
        st.caption("\n\n".join(words.glossary(found)))
        download_csv(found.table.reset_index(), "cross-validation.csv")


def _calibration(found: CrossValidation, space: Workspace) -> None:
    points, levels = found.calibration, list(found.calibration["level"].unique())
    if len(levels) > 1:
        level = space.ask(st.selectbox, "Level", "calibrated level", levels[0], options=levels)
        points = points[points["level"] == level]
    values = points[["predicted", "observed"]].to_numpy()
    ends = [float(values.min()), float(values.max())]
    scale = {"domain": ends, "zero": False, "padding": 10}
    place = {
        axis: {"field": field, "type": "quantitative", "scale": scale, "title": field.title()}
        for axis, field in (("x", "predicted"), ("y", "observed"))
    }
    model = {"field": "model", "title": None, "legend": {"orient": "bottom"}}
    chart = {
        "title": "Calibration, by tenths of the predictions",
        "encoding": place,
        "layer": [
            {
                "data": {"values": [{"predicted": end, "observed": end} for end in ends]},
                "mark": {"type": "line", "color": "gray", "strokeDash": [4, 4], "strokeWidth": 1},
            },
            {
                "mark": {"type": "point", "size": 70, "opacity": 1, "tooltip": True},
                "encoding": {"color": model | {"scale": {"range": [BLUE, ORANGE]}}, "shape": model},
            },
        ],
    }
    st.vega_lite_chart(pd.DataFrame(points), chart, width=420, height=380)
