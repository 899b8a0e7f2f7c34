"""A drawing for the browser: vis-network's nodes and edges, and pyvis's page around them."""

import base64
from dataclasses import asdict
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader

from bnengine.graph.view import MANY_ARCS
from bnengine.share.drawing import MANY_NODES, ArcStyle, Drawing
from bnengine.share.drawing.labels import label_size
from bnengine.share.figures import figure

_TEMPLATES = Path(__file__).with_name("templates")


def to_html(drawing: Drawing, title: str, table: pd.DataFrame | None = None) -> str:
    """A whole page that requests nothing. `table` is the score table, as `as_text` writes it."""
    rows = None if table is None else table.to_dict("split")
    return _render("network_page.html", drawing, title, table=rows)


def to_fragment(drawing: Drawing) -> str:
    """The same picture for a page that allows inline script and style and `data:` images.

    It takes the page's text colour, and prints as a still figure.
    """
    return _render("network_fragment.html", drawing, "")


def scene(drawing: Drawing) -> dict[str, Any]:
    """What `NetworkView.show` takes. Nodes and arcs are known by their positions in the drawing."""
    number = {node.name: position for position, node in enumerate(drawing.nodes)}
    family = {look.colour: title for title, look in drawing.families.items()}
    nodes = [
        {
            "id": number[node.name],
            "label": node.name,
            "title": _lines(node.name, family.get(node.colour, ""), node.style.tooltip),
            "x": node.centre[0],
            "y": node.centre[1],
            "lines": node.lines,
            "extent": node.size,
            "outline": node.outline,
            "colour": node.colour,
            "badge": node.style.badge,
            "at": node.badge_at,
            "tag": label_size(node.style.badge),
            "faded": node.style.faded,
            "bold": node.style.bold,
        }
        for node in drawing.nodes
    ]
    edges = [
        {
            "id": position,
            "from": number[arc[0]],
            "to": number[arc[1]],
            "title": _lines(" → ".join(arc), style.tooltip),
            "path": path,
            "at": label_at,
            "tag": label_size(style.label),
            **_stroke(style),
        }
        for position, (arc, path, label_at, style) in enumerate(drawing.arcs)
    ]
    legend: list[dict[str, Any]] = [
        {"caption": title, "node": {"outline": look.outline(64, 30), "colour": look.colour}}
        for title, look in drawing.families.items()
    ]
    legend += [{"caption": text, "arc": _stroke(style)} for text, style in drawing.legend.items()]
    return {
        "nodes": nodes,
        "edges": edges,
        "legend": legend,
        "bounds": drawing.bounds,
        "caption": drawing.caption,
        "crowded": len(edges) > MANY_ARCS,
        "searchable": len(nodes) > MANY_NODES,
        "description": f"A network of {len(nodes)} variables and {len(edges)} arcs",
    }


@cache
def script() -> str:
    """vis-network as pyvis bundles it, found without pyvis's slow import, and `NetworkView`."""
    vis = distribution("pyvis").locate_file("pyvis/lib/vis-9.1.2/vis-network.min.js")
    library = Path(str(vis)).read_text("utf-8").partition("//# sourceMappingURL")[0]
    ours = "".join((_TEMPLATES / name).read_text("utf-8") for name in ("paint.js", "view.js"))
    return f"{library}\nglobalThis.NetworkView = (() => {{\n{ours}\nreturn NetworkView;\n}})();\n"


@cache
def style_sheet() -> str:
    return (_TEMPLATES / "network.css").read_text("utf-8")


def _render(template: str, drawing: Drawing, title: str, **values: object) -> str:
    from pyvis.network import Network  # It takes a second to import.

    shown = scene(drawing)
    page = Network(directed=True, heading=title)
    for node in shown.pop("nodes"):
        page.add_node(node.pop("id"), **node)
    for edge in shown.pop("edges"):
        page.add_edge(edge.pop("from"), edge.pop("to"), **edge)
    # The stock template fetches from a CDN and lets names through as markup.
    page.path = template
    page.templateEnv = Environment(loader=FileSystemLoader(_TEMPLATES), autoescape=True)
    still = base64.b64encode(figure(drawing, "svg")).decode()
    page.templateEnv.globals.update(
        scene=shown, script=script(), style_sheet=style_sheet(), still=still, **values
    )
    return str(page.generate_html())


def _stroke(style: ArcStyle) -> dict[str, object]:
    return asdict(style) | {"head": style.head}


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))
