"""Widgets for a page's own settings, which are no part of the analysis."""

from collections.abc import Callable
from functools import partial
from typing import Any

from bnengine.ui import visitor
from bnengine.ui.bound import bound


def remembered(
    widget: Callable[..., Any], label: str, key: str, default: Any, **options: Any
) -> Any:
    """Draw `widget` and return its value, which outlasts a page switch and a refresh."""
    scratch = visitor.scratch()
    value = scratch.get(key, default)
    bound(widget, label, key=key, value=value, store=partial(scratch.__setitem__, key), **options)
    return value
