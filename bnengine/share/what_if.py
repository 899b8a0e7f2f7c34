"""The what-if panel for a browser. It works offline, from `describe_model`'s description alone."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

_TEMPLATES = Path(__file__).with_name("templates")
_SCRIPTS = "numbers", "model", "particles", "answers", "queries", "panel"


def panel_fragment(description: Mapping[str, Any]) -> str:
    """HTML for a page that allows inline script and style, such as the report."""
    return _render("fragment.html", description)


def panel_page(description: Mapping[str, Any], title: str = "What if?") -> str:
    """A whole page that requests nothing."""
    return _render("page.html", description, title=title)


@cache
def script() -> str:
    """Defines `WhatIf.Predictor`, which needs no browser, and `WhatIf.Panel`."""
    parts = "".join((_TEMPLATES / f"what_if/{name}.js").read_text("utf-8") for name in _SCRIPTS)
    body = f'"use strict";\n{parts}\nreturn {{ Predictor, Panel }};'
    return f"globalThis.WhatIf = (() => {{\n{body}\n}})();\n"


def _render(template: str, description: Mapping[str, Any], **values: str) -> str:
    pages = Environment(
        loader=FileSystemLoader(_TEMPLATES), autoescape=True, undefined=StrictUndefined
    )
    page = pages.get_template(f"what_if/{template}")
    return page.render(description=description, script=script(), **values)
