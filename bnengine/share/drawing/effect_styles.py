"""Effects and causal paths as the styles of a network's arcs."""

from dataclasses import replace

import pandas as pd

from bnengine.families import MEASURES
from bnengine.graph.causal import back_door_arcs, causal_arcs
from bnengine.graph.network import Arc
from bnengine.inference.effects import effect_texts, is_ratio, outcome_label, rounded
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

_SIGNS = {"Raises": ORANGE, "Lowers": BLUE, "Differs by level": PURPLE, "Not estimable": GREY}


def draw_effects(result: Result, effects: pd.DataFrame, layout: Layout | None = None) -> Drawing:
    """Each arc labelled with its effect, or the range of its effects, and coloured by sign."""
    styles = result_styles(result)
    rows = effects.assign(ratio=is_ratio(effects), text=effect_texts(effects)).to_dict("records")
    for arc in result.network.arcs:
        own = [row for row in rows if (row["parent"], row["node"]) == arc]
        known = sorted((row for row in own if pd.notna(row["effect"])), key=lambda r: r["effect"])
        signs = {"Raises" if row["effect"] > row["ratio"] else "Lowers" for row in known}
        sign = "Differs by level" if len(signs) > 1 else next(iter(signs), "Not estimable")
        ends = dict.fromkeys(
            rounded(row["effect"], row["lower"], row["upper"], row["ratio"])[0]
            for row in known[:1] + known[-1:]
        )
        styles[arc] = replace(
            styles[arc],
            label=f"{MEASURES[known[0]['measure']].abbreviation} {' … '.join(ends)}"
            if known
            else "?",
            colour=_SIGNS[sign],
            tooltip="\n".join(
                f"{outcome_label(row['node'], row['outcome'])}, {row['measure']} for "
                f"{row['parent']} {row['comparison']}: {row['text']}"
                for row in own
            ),
        )
    used = {style.colour for style in styles.values()}
    legend = {sign: ArcStyle(colour=colour) for sign, colour in _SIGNS.items() if colour in used}
    return draw_result(result, layout, styles, legend)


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
