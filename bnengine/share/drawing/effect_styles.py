"""Effects and causal paths as the styles of a network's arcs."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from bnengine.families import MEASURES
from bnengine.graph.causal import back_door_arcs, causal_arcs
from bnengine.graph.network import Arc
from bnengine.graph.view import View
from bnengine.inference.direct.rows import CURVED, remarks_in
from bnengine.inference.effects import (
    comparison_label,
    effect_texts,
    is_ratio,
    outcome_label,
    rounded,
)
from bnengine.search.result import Result
from bnengine.share.drawing import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    ArcStyle,
    Drawing,
    Layout,
    NodeStyle,
    draw_result,
    result_styles,
)

_Row = Mapping[Any, Any]

_MIXED, _CURVED, _UNKNOWN = "Raises and lowers", "Curved: no one slope", "Not estimable"
_SIGNS = {"Raises": ORANGE, "Lowers": BLUE, _MIXED: PURPLE, _CURVED: GREEN, _UNKNOWN: GREY}


def draw_effects(
    result: Result, effects: pd.DataFrame, layout: Layout | None = None, view: View | None = None
) -> Drawing:
    """Each arc labelled with its effect, or the range of its effects, and coloured by sign.

    A curved arc has no number. One that interacts names what its effect varies by.
    """
    rows = defaultdict[Arc, list[_Row]](list)
    for row in effects.assign(ratio=is_ratio(effects), text=effect_texts(effects)).to_dict(
        "records"
    ):
        rows[row["parent"], row["node"]].append(row)
    styles = {
        arc: replace(
            style,
            label=_label(rows[arc]),
            colour=_SIGNS[_sign(rows[arc])],
            tooltip="\n".join(
                f"{outcome_label(row['node'], row['outcome'])}, {row['measure']} for "
                f"{row['parent']} {comparison_label(row)}: {row['text']}"
                for row in rows[arc]
            ),
        )
        for arc, style in result_styles(result).items()
    }
    used = {style.colour for style in styles.values()}
    legend = {sign: ArcStyle(colour=colour) for sign, colour in _SIGNS.items() if colour in used}
    return draw_result(result, layout, styles, legend, view=view)


def _sign(rows: list[_Row]) -> str:
    if CURVED in remarks_in(row["note"] for row in rows):
        return _CURVED
    known = [row for row in rows if pd.notna(row["effect"])]
    signs = {"Raises" if row["effect"] > row["ratio"] else "Lowers" for row in known}
    return _MIXED if len(signs) > 1 else next(iter(signs), _UNKNOWN)


def _label(rows: list[_Row]) -> str:
    """A line for each measure, since a two-part node has two."""
    lines = []
    for measure in dict.fromkeys(row["measure"] for row in rows):
        known = [row for row in rows if row["measure"] == measure and pd.notna(row["effect"])]
        known.sort(key=lambda row: row["effect"])
        if ends := dict.fromkeys(
            rounded(row["effect"], row["lower"], row["upper"], row["ratio"])[0]
            for row in known[:1] + known[-1:]
        ):
            lines.append(f"{MEASURES[measure].abbreviation} {' … '.join(ends)}")
    lines = [CURVED] if _sign(rows) == _CURVED else lines or ["?"]
    modifiers = dict.fromkeys(row["by"] for row in rows if row.get("by"))
    return "\n".join([*lines, *(f"by {name}" for name in modifiers)])


def abbreviations(effects: pd.DataFrame) -> str:
    """The key to the labels of `draw_effects`."""
    names = effects["measure"].unique()
    return "; ".join(f"{MEASURES[name].abbreviation}: {name}" for name in names)


def draw_paths(
    result: Result, exposure: str, outcome: str, layout: Layout | None = None
) -> Drawing:
    """The causal and the open back-door paths, with all else faded."""
    causal = causal_arcs(result.network, exposure, outcome)
    back = back_door_arcs(result.network, exposure, outcome)
    kinds: dict[str, tuple[set[Arc], str]] = {
        "Causal path": (causal - back, GREEN),
        "Back-door path": (back - causal, ORANGE),
        "On both": (causal & back, PURPLE),
    }
    own = result_styles(result)
    styles = {arc: replace(style, width=1.2, faded=True) for arc, style in own.items()}
    legend = {}
    for kind, (arcs, colour) in kinds.items():
        for arc in arcs:
            styles[arc] = replace(own[arc], colour=colour, width=3.0, tooltip=kind)
            legend[kind] = ArcStyle(colour=colour, width=3.0)
    on_paths = {node for arc in causal | back for node in arc}
    nodes = {node: NodeStyle(faded=node not in on_paths) for node in result.network.nodes}
    nodes |= {exposure: NodeStyle("exposure"), outcome: NodeStyle("outcome")}
    return draw_result(result, layout, styles, legend, nodes)
