"""The views of the direct effects, which need only their table, and the settings behind it."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from bnengine.inference.effects import Step, choices_in, footnotes, paper_table, sd_steps
from bnengine.inference.fit import ESTIMATORS, FittedNetwork
from bnengine.search.result import Result
from bnengine.share.drawing.effect_styles import abbreviations, draw_effects
from bnengine.share.drawing.shapes import Point
from bnengine.share.forest import forest_plot
from bnengine.share.sheet import FORMATS
from bnengine.ui.effects.state import Workspace
from bnengine.ui.widgets import canvas
from bnengine.ui.widgets.bound import bound
from bnengine.ui.widgets.download import download, download_csv
from bnengine.ui.widgets.tables import show_table
from bnengine.ui.widgets.text import plain

_ESTIMATOR_TITLES = {
    "auto": "Automatic",
    "ml": "Maximum likelihood",
    "firth": "Firth",
    "bayes": "Bayesian",
}


def settings(space: Workspace, fitted: FittedNetwork) -> None:
    steps = choices_in(space.run.effects)[1]
    with st.container(horizontal=True):
        if steps:
            with st.popover("Units and steps", icon=":material/straighten:"):
                _edit_steps(space, fitted, steps)
        with st.popover(f"Estimator: {_ESTIMATOR_TITLES[fitted.estimator]}", key="estimators"):
            bound(
                st.radio,
                "Estimator",
                key="effects estimator",
                value=fitted.estimator,
                store=space.estimate,
                options=list(ESTIMATORS),
                format_func=_ESTIMATOR_TITLES.get,
                captions=list(ESTIMATORS.values()),
                label_visibility="collapsed",
            )


def _edit_steps(space: Workspace, fitted: FittedNetwork, steps: dict[str, Step]) -> None:
    def store(field: str, value: Any) -> None:
        current = choices_in(space.run.effects)[1]
        space.rescale(current | {parent: current[parent]._replace(**{field: value})})

    def preset(per_sd: bool) -> None:
        sizes = sd_steps(fitted) if per_sd else dict.fromkeys(steps, Step())
        space.rescale({name: Step(sizes[name].size, step.unit) for name, step in steps.items()})

    st.caption("For an odds ratio per 10 years, enter the step 10 and the unit years.")
    parent = space.ask(st.selectbox, "Parent", "stepped", next(iter(steps)), options=list(steps))
    size, unit = steps[parent]
    with st.container(horizontal=True):
        number = partial(st.number_input, step=1.0, format="%g")
        bound(number, "Step", key="effects step", value=size, store=partial(store, "size"))
        bound(st.text_input, "Unit", key="effects unit", value=unit, store=partial(store, "unit"))
    with st.container(horizontal=True):
        st.button("All per unit", on_click=preset, args=(False,))
        st.button("All per SD", on_click=preset, args=(True,))


def table(effects: pd.DataFrame, fitted: FittedNetwork | None) -> None:
    shown = paper_table(effects)
    show_table(shown)
    notes(effects)
    if fitted and fitted.data.relative_weights is not None:
        st.caption("The intervals allow for the weights, by sandwich errors.")
    with st.container(horizontal=True):
        download_csv(shown, "effects.csv", "This table (CSV)")
        if fitted:
            download_csv(fitted.coefficients, "coefficients.csv", "All coefficients (CSV)")


def forest(effects: pd.DataFrame) -> None:
    # The plot is black on white. So blended, it takes on the page's background in either theme.
    st.html("<style>.st-key-forest { filter: invert(1); mix-blend-mode: difference; }</style>")
    with st.spinner("Drawing"):
        plot = forest_plot(effects).decode()
    st.container(key="forest").image(plot, width=820, alt="Forest plot of the table of effects")
    notes(effects)
    with st.container(horizontal=True):
        for format in FORMATS:
            figure = partial(forest_plot, effects, format)
            download(format.upper(), figure, f"forest-plot.{format}")


def on_network(result: Result, effects: pd.DataFrame, layout: dict[str, Point]) -> None:
    canvas.show(draw_effects(result, effects, layout), "effects network", layout, clicks=False)
    st.caption(f"{abbreviations(effects)}. Point at an arc for its comparison and interval.")


def notes(effects: pd.DataFrame) -> None:
    st.caption("  \n".join(map(plain, footnotes(effects))))
