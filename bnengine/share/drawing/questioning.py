"""The user's own diagram, and a second method laid over the learned network."""

import math
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from bnengine.graph.network import Network
from bnengine.search.result import Result
from bnengine.share.drawing import shapes
from bnengine.share.drawing.compose import compose
from bnengine.share.drawing.parts import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    ArcStyle,
    Drawing,
    Layout,
    NodeStyle,
)

FINDINGS = {
    "confounded": ("An unmeasured cause is suggested", ArcStyle(colour=PURPLE, width=3.6)),
    "opposite": ("Directions disagree", ArcStyle(colour=PURPLE, width=2.4, dashed=True)),
    "network only": ("Network only", ArcStyle(colour=ORANGE, width=2.6)),
    "tests only": ("Second method only", ArcStyle(colour=BLUE, width=2.6, dotted=True)),
    "open": ("Both; an unmeasured cause is possible", ArcStyle(colour=GREY, width=1.6)),
    "causal": ("Both; no unmeasured cause explains it", ArcStyle(colour=GREEN, width=2.4)),
    "both": ("Both methods", ArcStyle(colour=GREY, width=1.6)),
}
"""The title and the look of each, those that call for attention first."""

_MOST_IN_A_RING, _RING_STEP = 30, 52


def draw_findings(result: Result, findings: pd.DataFrame, layout: Layout | None = None) -> Drawing:
    """`findings` has a, b, tests, a `finding` among `FINDINGS`, and its `reading`."""
    styles = {}
    for row in findings.to_dict("records"):
        directed = row["tests"] != "<->" and (row["network"] or row["tests"] in ("->", "o->"))
        style = FINDINGS[row["finding"]][1]
        styles[row["a"], row["b"]] = replace(style, arrow=bool(directed), tooltip=row["reading"])
    sizes = findings["finding"].value_counts()
    legend = {
        f"{title} ({sizes[kind]})": replace(style, arrow=kind != "confounded")
        for kind, (title, style) in FINDINGS.items()
        if kind in sizes
    }
    network = result.network
    drawn = compose(network.nodes, styles, result.families, layout or {}, legend, {}, network.arcs)
    return replace(drawn, families={})  # The legend has enough to say of the links.


def draw_diagram(network: Network, families: Mapping[str, str], layout: Layout) -> Drawing:
    """With its unmeasured and selection variables. Before the first arc, the nodes form a ring."""
    whole = network.whole()
    marks = dict.fromkeys(network.selected, NodeStyle("selection"))
    marks |= dict.fromkeys(network.unmeasured, NodeStyle("unmeasured"))
    styles = {arc: ArcStyle(dashed=bool(marks.keys() & set(arc))) for arc in whole.arcs}
    if not (whole.arcs or layout) and len(whole.nodes) <= _MOST_IN_A_RING:
        layout = _ring(whole.nodes)
    return compose(whole.nodes, styles, families, layout, {}, marks)


def _ring(nodes: tuple[str, ...]) -> dict[str, shapes.Point]:
    """Wider than high, as the names are. Any two can then be joined through the middle."""
    radius, turn = 60 + _RING_STEP * len(nodes) / math.tau, math.tau / len(nodes)
    return {
        name: (1.9 * radius * math.sin(at * turn), -radius * math.cos(at * turn))
        for at, name in enumerate(nodes)
    }
