"""The two experiments of the abn paper, run afresh."""

from collections.abc import Callable, Hashable
from typing import Any

import pandas as pd
import streamlit as st

from bnengine.inference.recovery import SCORES, SIZES, compare_estimators, compare_scores
from bnengine.share.drawing import BLUE, GREEN, GREY, ORANGE, PURPLE
from bnengine.ui import page
from bnengine.ui.server import jobs, visitor
from bnengine.ui.teach.lab import RANDOM, choose_truth
from bnengine.ui.widgets.bound import remembered
from bnengine.ui.widgets.download import download_csv
from bnengine.work import Progress

_COUNTS = {
    "true_positives": "True arcs found",
    "false_positives": "False arcs",
    "false_negatives": "True arcs missed",
}
_KINDS_OF_NODE = {
    "Gaussian": ("gaussian",),
    "Gaussian, binomial and Poisson": ("gaussian", "binomial", "poisson"),
}


def show_scores() -> None:
    controls, charts = st.columns([2, 5], gap="medium")
    with controls:
        choice = choose_truth("scores", RANDOM)
        datasets = remembered(
            st.number_input,
            "Data sets of each size",
            "scores datasets",
            20,
            min_value=1,
            max_value=100,
        )
        with page.refusals(stop=True):
            truth = choice.truth()
        table = _experiment(
            "Comparing the scores",
            (choice, datasets),
            lambda progress: compare_scores(truth, datasets=datasets, progress=progress),
        )
    charts.markdown(
        f"Which score finds the {len(truth.network.arcs)} arcs of a known network best? Each "
        "learns from the same simulated data sets, as in Kratzer and Furrer (2018)."
    )
    if table is not None:
        for column, (field, title) in zip(charts.columns(3), _COUNTS.items(), strict=True):
            height = {"field": field, "title": None, "scale": {"zero": True}}
            column.vega_lite_chart(table, _lines(title, height, "mean", "score", SCORES))
        charts.caption(
            "Lines are means, and bands hold the middle half of the data sets. "
            "An arc counts as found whichever way it points."
        )


def show_estimators() -> None:
    controls, charts = st.columns([2, 5], gap="medium")
    with controls:
        kind = remembered(st.radio, "Nodes", "estimators nodes", "Gaussian", options=_KINDS_OF_NODE)
        networks = remembered(
            st.number_input,
            "Networks of each density",
            "estimators networks",
            50,
            min_value=1,
            max_value=200,
        )
        table = _experiment(
            "Comparing the estimators",
            (kind, networks),
            lambda progress: compare_estimators(
                networks=networks, families=_KINDS_OF_NODE[kind], progress=progress
            ),
        )
    charts.markdown(
        "Given the true network of 10 nodes, are Bayesian coefficients closer to the truth than "
        "those of maximum likelihood (ml)? As in Kratzer and Furrer (2018)."
    )
    if table is not None:
        height = {"field": "error", "title": "Error of the worst node", "scale": {"type": "log"}}
        for column, (density, own) in zip(charts.columns(2), table.groupby("density"), strict=True):
            chart = _lines(
                f"{density:.0%} of pairs joined", height, "median", "estimator", ("bayes", "ml")
            )
            column.vega_lite_chart(own, chart)
        charts.caption(
            "Root mean squared error of a node's coefficients. Lines are medians, and bands hold "
            "the middle half of the networks. Where one line hides the other, they agree."
        )


def _experiment(
    title: str, settings: Hashable, run: Callable[[Progress], pd.DataFrame]
) -> pd.DataFrame | None:
    """The buttons of an experiment, and its table if it has been run with these settings."""
    scratch = visitor.scratch()
    if st.button("Run the experiment", type="primary"):
        jobs.start(title, lambda progress: scratch.update({title: (settings, run(progress))}))
    run_with, table = scratch.get(title, (None, None))
    if run_with != settings:
        return None
    download_csv(table, "experiment.csv")
    return pd.DataFrame(table)


def _lines(
    title: str, height: dict[str, Any], centre: str, series: str, names: tuple[str, ...]
) -> dict[str, Any]:
    height = height | {"type": "quantitative"}
    by_series = {
        "field": series,
        "title": None,
        "legend": {"orient": "bottom", "columns": 2, "symbolOpacity": 1, "symbolType": "stroke"},
    }
    colours = [BLUE, ORANGE, PURPLE, GREEN, GREY]
    dashes = [[1, 0], [6, 4], [1, 0], [1, 0], [2, 2]]
    return {
        "title": title,
        "height": 380,
        "encoding": {
            "x": {"field": "rows", "type": "quantitative", "title": "Sample size"}
            | {"scale": {"type": "log"}, "axis": {"values": SIZES, "format": "~s"}},
            "color": by_series | {"scale": {"domain": names, "range": colours}},
        },
        "layer": [
            {
                "mark": {"type": "errorband", "extent": "iqr", "opacity": 0.15},
                "encoding": {"y": height},
            },
            {
                "mark": {"type": "line", "strokeWidth": 2.5, "tooltip": True},
                "encoding": {
                    "y": height | {"aggregate": centre},
                    "strokeDash": by_series | {"scale": {"domain": names, "range": dashes}},
                },
            },
        ],
    }
