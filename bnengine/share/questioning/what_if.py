"""The what-if panel for a browser. It works offline, from `describe_model`'s description alone."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from bnengine.graph.network import Network
from bnengine.inference.prediction.queries import Predictor
from bnengine.share import interactive
from bnengine.share.drawing import Layout, draw
from bnengine.study.record import Record

MOST_NODES = 60
"""The work of an answer grows with the square of their number, and a browser does it."""

_TEMPLATES = Path(__file__).parents[1] / "templates"
_SCRIPTS = "numbers", "model", "particles", "answers", "queries", "picture", "panel"


def panel_fragment(description: Mapping[str, Any], scene: Mapping[str, Any]) -> str:
    """HTML for a page that allows inline script and style, and has shown a network before."""
    return _render("fragment.html", description, scene=scene)


def panel_page(
    description: Mapping[str, Any], scene: Mapping[str, Any] | None = None, title: str = "What if?"
) -> str:
    """A whole page that requests nothing."""
    network = {"network_script": interactive.script(), "network_style": interactive.style_sheet()}
    return _render("page.html", description, scene=scene, title=title, **network)


def picture(network: Network, families: Mapping[str, str], layout: Layout) -> dict[str, Any]:
    """The scene beside the panel."""
    return interactive.scene(draw(network, families, layout=layout)) | {"legend": []}


def picture_of(record: Record, model: Predictor) -> dict[str, Any]:
    """Masking may have left the model without some of the nodes."""
    result = record.shown().result
    arcs = filter(set(model.nodes).issuperset, result.network.arcs)
    return picture(Network(model.nodes, arcs), result.families, record.layout)


@cache
def script() -> str:
    """Defines `WhatIf.Predictor`, which needs no browser, and `WhatIf.Panel`."""
    parts = "".join((_TEMPLATES / f"what_if/{name}.js").read_text("utf-8") for name in _SCRIPTS)
    body = f'"use strict";\n{parts}\nreturn {{ Predictor, Panel }};'
    return f"globalThis.WhatIf = (() => {{\n{body}\n}})();\n"


@cache
def style_sheet() -> str:
    return (_TEMPLATES / "what_if/panel.css").read_text("utf-8")


def _render(template: str, description: Mapping[str, Any], **values: object) -> str:
    pages = Environment(
        loader=FileSystemLoader(_TEMPLATES), autoescape=True, undefined=StrictUndefined
    )
    page = pages.get_template(f"what_if/{template}")
    return page.render(description=description, script=script(), **values)
