"""The views of the direct effects, which need only their table, and the settings behind it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from bnengine.inference.direct.comparisons import FOLD
from bnengine.inference.effects import Step, footnotes, paper_table, sd_steps, usual_step
from bnengine.inference.fit import ESTIMATORS, FittedNetwork
from bnengine.share.blocks import Figure
from bnengine.share.charts import FORMATS
from bnengine.share.document import results
from bnengine.share.drawing.effect_styles import abbreviations, draw_effects
from bnengine.share.forest import curve_plot, forest_plot
from bnengine.study.privacy.masking import Mask
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.effects import blocks
from bnengine.ui.effects.state import Workspace
from bnengine.ui.widgets import canvas
from bnengine.ui.widgets.bound import action, bound
from bnengine.ui.widgets.download import download_csv, download_masked
from bnengine.ui.widgets.tables import show_table
from bnengine.ui.widgets.text import plain

_FEW_ROWS = 15
_ESTIMATOR_TITLES = {
    "auto": "Automatic",
    "ml": "Maximum likelihood",
    "firth": "Firth",
    "bayes": "Bayesian",
}


def show(study: Study, run: Run, space: Workspace) -> None:
    if not run.result.network.arcs:
        st.info("The network has no arcs, so there are no direct effects.")
        return
    effects, curves = (results.outcomes_first(run, one) for one in (run.effects, run.curves))
    curved = curves is not None and len(curves) > 0
    views = ["Table", "Forest plot", *["Curves"] * curved, "On the network"]
    with st.container(horizontal=True):
        look = {"required": True, "label_visibility": "collapsed"}
        view = space.ask(st.segmented_control, "View", "view", views[0], options=views, **look)
        shown = curves if view == "Curves" else effects
        if shown is not None and len(shown) > _FEW_ROWS and view != "On the network":
            shown = _of_one_outcome(space, shown)
        if run.result.problem:
            _settings(study, space)
    if shown is None:
        st.caption("They are not estimated yet." if run.result.problem else "None were saved.")
    elif view == "Table":
        _table(shown, space.fit.fitted if space.fit else None)
    elif view == "Forest plot":
        _plot(results.forest, forest_plot, shown, "forest-plot")
        _notes(shown)
    elif view == "Curves":
        _plot(results.curves, curve_plot, shown, "curves")
    else:
        drawing = draw_effects(run.result, shown, study.layout, study.view)
        canvas.show(drawing, "effects network", study.arrange_view, clicks=False)
        st.caption(f"{abbreviations(shown)}. Point at an arc for its comparison and interval.")


def _of_one_outcome(space: Workspace, table: pd.DataFrame) -> pd.DataFrame:
    node = space.ask(
        st.selectbox,
        "Effects on",
        "on",
        "",
        options=["", *table["node"].unique()],
        format_func=lambda name: f"On {name}" if name else "On every outcome",
        label_visibility="collapsed",
        width=190,
    )
    return table[table["node"] == node].reset_index(drop=True) if node else table


def _settings(study: Study, space: Workspace) -> None:
    chosen = study.analysis.effects

    def store(estimator: str) -> None:
        study.edit(effects=replace(study.analysis.effects, estimator=estimator))

    with st.container(horizontal=True, width="content"):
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
        units = {name: step_of(name).unit for name in deviations}
        units = {name: "" if unit == FOLD else unit for name, unit in units.items()}
        per_deviation = {n: Step(sd.size, sd.unit or units[n]) for n, sd in deviations.items()}
        choose(per_deviation if per_sd else {name: Step(1.0, one) for name, one in units.items()})

    def reset() -> None:
        study.edit(effects=replace(study.analysis.effects, steps={}))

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
        action("As suggested", reset)


def _table(effects: pd.DataFrame, fitted: FittedNetwork | None) -> None:
    show_table(paper_table(effects))
    _notes(effects)
    if fitted and fitted.data.relative_weights is not None:
        st.caption("The intervals allow for the weights, by sandwich errors.")
    with st.container(horizontal=True):
        download_csv(effects, "effects.csv", "This table (CSV)", paper_table)
        if fitted:
            download_csv(fitted.coefficients, "coefficients.csv", "All coefficients (CSV)")


def _plot(
    shown: Callable[[pd.DataFrame], Iterable[Figure]],
    whole: Callable[[pd.DataFrame, str], bytes],
    table: pd.DataFrame,
    name: str,
) -> None:
    """The page shows as much as the report does, and a download has it all."""

    def figure(format: str, mask: Mask) -> bytes:
        return whole(mask(table), format)

    blocks.show(shown(table))
    with st.container(horizontal=True):
        for format in FORMATS:
            download_masked(format.upper(), partial(figure, format), f"{name}.{format}")


def _notes(effects: pd.DataFrame) -> None:
    st.caption("  \n".join(map(plain, footnotes(effects))))
