"""The Vega-Lite charts of the lessons and experiments. Marks that agree stand side by side."""

import textwrap
from typing import Any

import streamlit as st

from bnengine.share.drawing import BLUE, ORANGE
from bnengine.teaching.lesson import Chart

Specification = dict[str, Any]

ERRORS = {"false_positives": ORANGE, "false_negatives": BLUE}
_LABEL = {"field": "label", "sort": None, "title": None, "axis": {"labelLimit": 220}}
_SIZE = {"field": "rows", "type": "ordinal", "title": "Sample size"} | {
    "axis": {"labelAngle": 0, "labelExpr": "format(datum.value, '~s')"}
}


def lesson_chart(chart: Chart) -> Specification:
    scale = {"type": "log" if chart.ratios else "linear", "zero": False, "nice": False}
    across = {"type": "quantitative", "scale": scale | {"padding": 20}}
    value = {"field": "value", "type": "quantitative", "title": chart.title}
    if chart.kind == "curves":
        return _curves(chart, across | {"field": "x", "title": chart.across}, value)
    if chart.kind == "bars":
        number = _text(align="left", dx=5), {"text": {"field": "value", "format": ".3~r"}}
        whole = value | {"axis": {"tickMinStep": 1}}
        layers = _layers(({"type": "bar", "color": BLUE}, {}), number)
        return {"height": {"step": 22}, "encoding": {"y": _LABEL, "x": whole}, "layer": layers}
    dot = {"type": "circle", "color": BLUE, "size": 90, "opacity": 1}
    if chart.kind == "dots":
        x = across | value | {"title": f"{chart.title}, with the mean in orange"}
        each, mean = ({"y": _LABEL, "x": one} for one in (x, x | {"aggregate": "mean"}))
        tick = {"type": "tick", "color": ORANGE, "thickness": 4, "size": 36, "opacity": 1}
        step, marks = 70, [(dot | {"opacity": 0.45}, each), (tick, mean)]
    else:
        start = across | {"field": "lower", "title": f"{chart.title}, with its 95% interval"}
        line = {"type": "rule", "color": BLUE, "strokeWidth": 2}
        step, marks = (
            26,
            [
                (line, {"y": _LABEL, "x": start, "x2": {"field": "upper"}}),
                (dot, {"y": _LABEL, "x": start | {"field": "effect"}}),
            ],
        )
    truth = {"x": {"datum": chart.truth, "type": "quantitative"}}
    reference = _layers(
        ({"type": "rule", "color": _ink(), "strokeDash": [4, 3]}, truth),
        (_text(text="The truth", baseline="bottom", dy=-3), truth | {"y": {"value": 0}}),
    )
    once = {"transform": [{"sample": 1}], "layer": reference}
    return {"height": {"step": step}, "layer": [*_layers(*marks), once]}


def _curves(chart: Chart, x: Specification, y: Specification) -> Specification:
    """A third curve is the truth. Each is thinner than the last, so that none hides another."""
    labels = list(dict.fromkeys(chart.table["label"]))

    def by_label(*values: object) -> Specification:
        scale = {"type": "ordinal", "domain": labels, "range": values[: len(labels)]}
        return {"field": "label", "title": None, "scale": scale}

    legend = {"orient": "top", "symbolType": "stroke", "symbolStrokeWidth": 4, "labelLimit": 220}
    encoding = {
        "x": x,
        "y": y,
        "color": by_label(ORANGE, BLUE, _ink()) | {"legend": legend},
        "strokeWidth": by_label(6, 4, 2) | {"legend": None},
        "strokeDash": by_label([1, 0], [1, 0], [4, 5]) | {"legend": None},
    }
    return {"height": 320, "mark": "line", "encoding": encoding}


def error_bars(title: str, highest: float) -> Specification:
    """One score's mean `ERRORS` at each sample size, with their sum on top."""
    scale = {"domain": [0, 1.15 * highest]}
    height = {"type": "quantitative", "title": None, "scale": scale, "axis": {"tickCount": 4}}
    colours = {"domain": list(ERRORS), "range": list(ERRORS.values())}
    bars = {
        "y": height | {"field": "value"},
        "color": {"field": "key", "scale": colours, "legend": None},
        "order": {"field": "key", "sort": "descending"},
    }
    totals = {"y": height | {"field": "sum"}, "text": {"field": "sum", "format": ".1f"}}
    two_lines = ["\N{NO-BREAK SPACE}", *textwrap.wrap(title, 19)][-2:]
    return {
        "title": {"text": two_lines, "fontSize": 13},
        "height": 220,
        "encoding": {"x": _SIZE},
        "layer": [
            {"transform": [{"fold": list(ERRORS)}], "mark": "bar", "encoding": bars},
            {
                "transform": [
                    {"calculate": "+".join(f"datum.{one}" for one in ERRORS), "as": "sum"}
                ],
                "mark": _text(baseline="bottom", dy=-2, fontSize=10),
                "encoding": totals,
            },
        ],
    }


def estimator_dots(title: str, lowest: float, highest: float) -> Specification:
    scale = {"type": "log", "domain": [lowest / 1.2, highest * 1.2], "nice": False}
    error = {"field": "error", "type": "quantitative", "scale": scale} | {
        "title": "Error of the worst node"
    }
    name = "datum.estimator == 'ml' ? 'Maximum likelihood' : 'Bayesian'"
    series = {"field": "name", "title": None, "legend": {"orient": "bottom", "columns": 1}}
    return {
        "title": title,
        "height": 380,
        "transform": [{"calculate": name, "as": "name"}],
        "encoding": {
            "x": _SIZE | {"scale": {"paddingInner": 0.4}},
            "xOffset": {"field": "name"},
            "color": series | {"scale": {"range": [BLUE, ORANGE]}},
        },
        "layer": _layers(
            (
                {"type": "rule", "strokeWidth": 2},
                {"y": error | {"aggregate": "q1"}, "y2": {"field": "error", "aggregate": "q3"}},
            ),
            (
                {"type": "point", "filled": True, "size": 70, "opacity": 1, "tooltip": True},
                {"y": error | {"aggregate": "median"}, "shape": series},
            ),
        ),
    }


def _layers(*pairs: tuple[Specification, Specification]) -> list[Specification]:
    return [{"mark": mark, "encoding": encoding} for mark, encoding in pairs]


def _text(**options: object) -> Specification:
    return {"type": "text", "color": _ink(), **options}


def _ink() -> str:
    return "white" if st.context.theme.type == "dark" else "black"
