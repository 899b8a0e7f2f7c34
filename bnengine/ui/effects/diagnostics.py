"""The Diagnostics tab of the Effects page."""

from typing import Any

import streamlit as st

from bnengine.data.review.remedies import Remedy
from bnengine.errors import count
from bnengine.inference.diagnostics import MAX_POINTS, calibration, residuals
from bnengine.share.document import results
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.effects.state import Fit, Workspace
from bnengine.ui.server import jobs
from bnengine.ui.variables.edits import edit
from bnengine.ui.widgets.bound import action
from bnengine.ui.widgets.tables import show_table
from bnengine.ui.widgets.text import by_remark, plain

_MISFITS_SHOWN = 5
_NUMBERS = {
    "dispersion": ("Dispersion", "Observed over expected variance; near 1 if the family fits."),
    "events_per_term": ("Events per term", "Rows in the rarest level, for each coefficient."),
    "residual_sd": ("Residual SD", "The spread that the parents leave unexplained."),
    "theta": ("θ", "The smaller it is, the more overdispersion the model allows."),
    "cluster_sd": ("Cluster SD", "The spread of the clusters' intercepts, on the link scale."),
}


def show(study: Study, run: Run, space: Workspace, fit: Fit) -> None:
    table, data = fit.diagnostics, fit.fitted.data
    _findings(study, run, fit)
    nodes = [node for node in data.nodes if node not in data.follow_up]  # Those have no such plot.
    flagged = [node for node in nodes if table.loc[node, "remarks"]]
    busiest = max(flagged or nodes or data.nodes, key=lambda n: len(run.result.network.parents(n)))
    node = space.ask(st.selectbox, "Plot for", "plotted", busiest, options=nodes, width=320)
    if node not in nodes:
        st.caption("A time to event has no plot of residuals.")
    elif data.columns[node].levels:
        st.vega_lite_chart(calibration(fit.fitted, node), _calibration_chart(), width=640)
        st.caption(
            "Rows are grouped by predicted probability. If the model fits, the 95% intervals of "
            "the observed shares cross the diagonal."
        )
    else:
        st.vega_lite_chart(residuals(fit.fitted, node), _residual_chart(), width=640)
        sampled = f" A sample of {MAX_POINTS:,} rows is shown." * (data.n_stored > MAX_POINTS)
        st.caption(
            "If the model fits, the residuals form an even band around zero, mostly within ±2. "
            "A bend in the line of their means suggests a curved relation, and a funnel another "
            f"family or scale.{sampled}"
        )
    shown = table.drop(columns=["remarks", "overdispersed"]).dropna(axis="columns", how="all")
    shown["converged"] = table["converged"].map({True: "yes", False: "no"})
    words = {name: name.title() for name in ("node", "family", "method", "converged")}
    numbers = {
        name: st.column_config.NumberColumn(title, help=meaning, format="%.2f")
        for name, (title, meaning) in _NUMBERS.items()
    }
    show_table(shown.reset_index(), words | numbers)


def _findings(study: Study, run: Run, fit: Fit) -> None:
    """Each misfit with its remedies, and then the other remarks."""

    def mend(remedy: Remedy) -> None:
        edit(study, remedy.change)
        jobs.submit("Learning the network", study.learn)

    remarks = fit.diagnostics["remarks"].copy()
    if not (remarks != "").any():
        st.success("None of the checks found a misfit, and every model converged.")
    else:
        st.markdown("Where a variable's model may not fit. Those of the outcomes come first.")
    ordered = results.outcomes_first(run, fit.diagnostics.reset_index())
    order = [] if ordered is None else list(ordered["node"])
    misfits = sorted(fit.misfits, key=lambda finding: order.index(finding.columns[0]))
    places = [st.container()] * _MISFITS_SHOWN
    if (rest := len(misfits) - _MISFITS_SHOWN) > 0:
        places += [st.expander(count(rest, "more misfit"), key="effects misfits")] * rest
    for number, (finding, place) in enumerate(zip(misfits, places, strict=False)):
        node = finding.columns[0]
        remarks[node] = remarks[node].replace(finding.message, "").strip()
        remedies = finding.remedies if study.is_current(run) else ()
        words, buttons = place.columns([3, 1], vertical_alignment="center")
        words.warning(plain(finding.message))
        with buttons:
            for remedy in remedies:
                key, effect = f"mend {number} {remedy.label}", "And learn the network again."
                action(plain(remedy.label), mend, remedy, key=key, help=effect)
    if len(others := remarks[remarks != ""]):
        st.warning(by_remark(others))
    st.caption(
        "The checks are of curvature that is left, omitted interactions, proportional odds and "
        "hazards, the residuals' skew and spread, overdispersion, separation and too few events."
    )


def _axis(field: str, title: str, **more: Any) -> dict[str, Any]:
    return {"field": field, "type": "quantitative", "title": title, **more}


def _calibration_chart() -> dict[str, Any]:
    x = _axis("predicted", "Predicted probability", axis={"format": ".1~%"})
    colour = {"field": "level", "type": "nominal", "title": "Level", "sort": None}
    observed = _axis("observed", "Observed share", axis={"format": "%"})
    details = [_axis(name, name, format=".1%") for name in ("predicted", "observed")]
    return {
        "height": 320,
        "layer": [
            {
                "mark": {"type": "line", "color": "gray", "strokeDash": [4, 4], "strokeWidth": 1},
                "encoding": {"x": x, "y": observed | {"field": "predicted"}},
            },
            {
                "mark": "rule",
                "encoding": {
                    "x": x,
                    "y": observed | {"field": "lower"},
                    "y2": {"field": "upper"},
                    "color": colour,
                },
            },
            {
                "mark": {"type": "circle", "size": 70, "opacity": 1},
                "encoding": {
                    "x": x,
                    "y": observed,
                    "color": colour,
                    "tooltip": [*details, _axis("rows", "rows", format=",.0f")],
                },
            },
        ],
    }


def _residual_chart() -> dict[str, Any]:
    # Vega's loess resists outliers, so it would sag even under a right model of counts.
    tenths = {
        "window": [{"op": "ntile", "param": 10, "as": "tenth"}],
        "sort": [{"field": "fitted"}],
    }
    means = {
        "aggregate": [{"op": "mean", "field": name, "as": name} for name in ("fitted", "residual")],
        "groupby": ["tenth"],
    }
    position = {
        "x": _axis("fitted", "Fitted value", scale={"zero": False}),
        "y": _axis("residual", "Pearson residual"),
    }
    return {
        "height": 320,
        "layer": [
            {"mark": {"type": "circle", "size": 24, "opacity": 0.6}, "encoding": position},
            {
                "mark": {"type": "rule", "color": "gray", "strokeDash": [4, 4]},
                "transform": [{"sample": 1}],
                "encoding": {"y": {"datum": 0}},
            },
            {
                "mark": {"type": "line", "color": "#D55E00"},
                "transform": [tenths, means],
                "encoding": position,
            },
        ],
    }
