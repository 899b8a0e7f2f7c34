"""The views of the direct effects, which need only their table, and the settings behind it."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from bnengine.inference.effects import Step, footnotes, paper_table, sd_steps, usual_step
from bnengine.inference.fit import ESTIMATORS, FittedNetwork
from bnengine.search.result import Result
from bnengine.share.charts import FORMATS
from bnengine.share.drawing.effect_styles import abbreviations, draw_effects
from bnengine.share.forest import forest_plot
from bnengine.study.privacy.masking import Mask
from bnengine.study.study import Study
from bnengine.ui.effects.state import Workspace
from bnengine.ui.widgets import canvas
from bnengine.ui.widgets.bound import action, bound
from bnengine.ui.widgets.download import download_csv, download_masked
from bnengine.ui.widgets.tables import show_table
from bnengine.ui.widgets.text import plain

_ESTIMATOR_TITLES = {
    "auto": "Automatic",
    "ml": "Maximum likelihood",
    "firth": "Firth",
    "bayes": "Bayesian",
}


def settings(study: Study, space: Workspace) -> None:
    chosen = study.analysis.effects

    def store(estimator: str) -> None:
        study.edit(effects=replace(study.analysis.effects, estimator=estimator))

    with st.container(horizontal=True):
        if space.fit and (deviations := sd_steps(space.fit.fitted)):
            with st.popover("Units and steps", icon=":material/straighten:"):
                _edit_steps(study, space, space.fit.fitted, deviations)
        with st.popover(f"Estimator: {_ESTIMATOR_TITLES[chosen.estimator]}", key="estimators"):
            bound(
                st.radio,
                "Estimator",
                key="effects estimator",
                value=chosen.estimator,
                store=store,
                options=list(ESTIMATORS),
                format_func=_ESTIMATOR_TITLES.get,
                captions=list(ESTIMATORS.values()),
                label_visibility="collapsed",
            )


def _edit_steps(
    study: Study, space: Workspace, fitted: FittedNetwork, deviations: dict[str, Step]
) -> None:
    def step_of(name: str) -> Step:
        return study.analysis.effects.steps.get(name, usual_step(fitted.data, name))

    def choose(steps: dict[str, Step]) -> None:
        old = study.analysis.effects
        study.edit(effects=replace(old, steps={**old.steps, **steps}))

    def store(field: str, value: Any) -> None:
        choose({parent: step_of(parent)._replace(**{field: value})})

    def preset(per_sd: bool) -> None:
        sizes = {name: sd.size if per_sd else 1.0 for name, sd in deviations.items()}
        choose({name: Step(size, step_of(name).unit) for name, size in sizes.items()})

    st.caption("For an odds ratio per 10 years, enter the step 10 and the unit years.")
    parents = list(deviations)
    parent = space.ask(st.selectbox, "Parent", "stepped", parents[0], options=parents)
    size, unit = step_of(parent)
    with st.container(horizontal=True):
        number = partial(st.number_input, step=1.0, format="%g")
        bound(number, "Step", key="effects step", value=float(size), store=partial(store, "size"))
        bound(st.text_input, "Unit", key="effects unit", value=unit, store=partial(store, "unit"))
    with st.container(horizontal=True):
        action("All per unit", preset, False)
        action("All per SD", preset, True)


def table(effects: pd.DataFrame, fitted: FittedNetwork | None) -> None:
    show_table(paper_table(effects))
    notes(effects)
    if fitted and fitted.data.relative_weights is not None:
        st.caption("The intervals allow for the weights, by sandwich errors.")
    with st.container(horizontal=True):
        download_csv(effects, "effects.csv", "This table (CSV)", paper_table)
        if fitted:
            download_csv(fitted.coefficients, "coefficients.csv", "All coefficients (CSV)")


def forest(effects: pd.DataFrame, space: Workspace) -> None:
    def figure(format: str, mask: Mask) -> bytes:
        return forest_plot(mask(effects), format)

    # The plot is black on white. So blended, it takes on the page's background in either theme.
    st.html("<style>.st-key-forest { filter: invert(1); mix-blend-mode: difference; }</style>")
    if space.plot is None or space.plot[0] is not effects:
        with st.spinner("Drawing"):
            svg = forest_plot(effects).decode()
        space.plot = effects, svg[svg.index("<svg") :]  # Streamlit knows an SVG by its start.
    alt = "Forest plot of the table of effects"
    st.container(key="forest").image(space.plot[1], width=820, alt=alt)
    notes(effects)
    with st.container(horizontal=True):
        for format in FORMATS:
            download_masked(format.upper(), partial(figure, format), f"forest-plot.{format}")


def on_network(study: Study, result: Result, effects: pd.DataFrame) -> None:
    drawing = draw_effects(result, effects, study.layout)
    canvas.show(drawing, "effects network", study.arrange, clicks=False)
    st.caption(f"{abbreviations(effects)}. Point at an arc for its comparison and interval.")


def notes(effects: pd.DataFrame) -> None:
    st.caption("  \n".join(map(plain, footnotes(effects))))
