"""The two experiments of the abn paper, run afresh."""

from collections.abc import Callable, Hashable

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from bnengine.inference.recovery import SCORES, compare_estimators, compare_scores
from bnengine.scores.titles import score_title
from bnengine.teaching import conclusions
from bnengine.ui import page
from bnengine.ui.server import jobs, visitor
from bnengine.ui.teach.charts import ERRORS, error_bars, estimator_dots
from bnengine.ui.teach.lab import RANDOM, choose_truth
from bnengine.ui.widgets.bound import remembered
from bnengine.ui.widgets.download import download_csv
from bnengine.work import Progress

_QUARTILES = np.array([0.25, 0.75])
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
        _conclude(charts, conclusions.on_scores(table))
        errors = table.groupby(["score", "rows"])[list(ERRORS)].mean()
        own = errors.sum(axis=1).groupby("score").max()
        highest = own.clip(lower=max(own.drop("loglik").max(), 1))
        cells = [cell for _ in range(0, len(SCORES), 3) for cell in charts.columns(3)]
        for cell, score in zip(cells, SCORES, strict=False):
            cell.vega_lite_chart(
                errors.xs(score).reset_index(), error_bars(score_title(score), highest[score])
            )
        charts.caption(
            "Mean errors in a data set: :orange[**false arcs**] below, and :blue[**missed arcs**] "
            "above them. An arc counts as found whichever way it points. The log-likelihood "
            "has a scale of its own."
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
        "those of maximum likelihood? As in Kratzer and Furrer (2018)."
    )
    if table is not None:
        _conclude(charts, conclusions.on_estimators(table))
        limits = table.groupby(["density", "rows", "estimator"])["error"].quantile(_QUARTILES)
        for column, (density, own) in zip(charts.columns(2), table.groupby("density"), strict=True):
            title = f"{density:.0%} of pairs joined"
            column.vega_lite_chart(own, estimator_dots(title, limits.min(), limits.max()))
        charts.caption(
            "Root mean squared error of a node's coefficients. Points are medians, and lines hold "
            "the middle half of the networks."
        )


def _conclude(place: DeltaGenerator, sentences: list[str]) -> None:
    place.info(f"**Conclusion.** {' '.join(sentences)}")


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
