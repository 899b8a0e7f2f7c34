"""A picture of a network as plain data, for the app, the offline page and the figures."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from bnengine.errors import count
from bnengine.graph.compare import compare
from bnengine.graph.network import Arc, Network
from bnengine.graph.view import View
from bnengine.search.result import Result
from bnengine.share.drawing.compose import compose
from bnengine.share.drawing.parts import (
    BLUE,
    GREEN,
    GREY,
    MANY_NODES,
    ORANGE,
    PURPLE,
    THICKEST,
    THINNEST,
    ArcStyle,
    Drawing,
    Layout,
    NodeStyle,
)

__all__ = [
    "BLUE",
    "GREEN",
    "GREY",
    "MANY_NODES",
    "ORANGE",
    "PURPLE",
    "THICKEST",
    "THINNEST",
    "ArcStyle",
    "Drawing",
    "Layout",
    "NodeStyle",
    "draw",
    "draw_comparison",
    "draw_result",
    "result_styles",
]


def draw(
    network: Network,
    families: Mapping[str, str],
    styles: Mapping[Arc, ArcStyle] | None = None,
    layout: Layout | None = None,
    legend: Mapping[str, ArcStyle] | None = None,
    node_styles: Mapping[str, NodeStyle] | None = None,
    scaffold: Iterable[Arc] | None = None,
) -> Drawing:
    """Lay a network out in layers, but with the nodes of `layout` where it says.

    `legend` maps a caption to a sample style. Labels on arcs make a small layout roomier. Given
    a `scaffold`, the nodes stand as they would with those arcs, whatever arcs are drawn.
    """
    arcs = {arc: (styles or {}).get(arc, ArcStyle()) for arc in network.arcs}
    return compose(
        network.nodes, arcs, families, layout or {}, legend or {}, node_styles or {}, scaffold
    )


def draw_result(
    result: Result,
    layout: Layout | None = None,
    styles: Mapping[Arc, ArcStyle] | None = None,
    legend: Mapping[str, ArcStyle] | None = None,
    node_styles: Mapping[str, NodeStyle] | None = None,
    view: View | None = None,
) -> Drawing:
    """A result with `result_styles`, or with `styles` for the arcs that it names.

    The legend explains the dashes, dots and widths that remain, and then has those of `legend`.
    A `view` that `rearranges` the nodes has a layout of its own.
    """
    view = (view or View()).among(result.network.nodes)
    part = view.part(result.network)
    shown = Network(part.nodes, _strongest(result, part.arcs)[: view.strongest])
    every = result_styles(result)
    own = {arc: every[arc] for arc in shown.arcs}
    arcs = own | dict(styles or {})
    captions = {}
    if own and all(arcs[arc].width == style.width for arc, style in own.items()):
        captions["Thicker: more score lost without it"] = ArcStyle(width=3.5)
    if any(style.dashed and arcs[arc].dashed for arc, style in own.items()):
        captions["Direction undecided"] = ArcStyle(dashed=True)
    if any(style.marked and arcs[arc].marked for arc, style in own.items()):
        captions["Required"] = ArcStyle(marked=True)
    captions |= legend or {}
    stranded = set().union(*part.arcs) - set().union(*shown.arcs)
    nodes = dict.fromkeys(stranded, NodeStyle(faded=True))
    nodes |= dict.fromkeys(view.focus, NodeStyle(bold=True)) | dict(node_styles or {})
    scaffold = part.arcs if shown != part else None
    if view.thins_a_crowd(part):  # Left in their places, the remaining arcs would be as tangled.
        shown, scaffold = Network(set(part.nodes) - stranded | {*view.focus}, shown.arcs), None
    layout = view.layout if view.rearranges(result.network) else layout
    drawing = draw(shown, result.families, arcs, layout, captions, nodes, scaffold)
    return replace(drawing, caption=_caption(view, result.network, part, shown))


def _strongest(result: Result, arcs: Iterable[Arc]) -> list[Arc]:
    """Strongest first, after those that the network cannot do without."""
    table = result.arc_table
    change = table["on_removal"].mask(table["required"].astype(bool)).fillna(-math.inf)
    by_arc = dict(zip(zip(table["parent"], table["child"], strict=True), change, strict=True))
    return sorted(arcs, key=by_arc.__getitem__)


def _caption(view: View, whole: Network, part: Network, shown: Network) -> str:
    if shown == Network(whole.nodes, whole.arcs):
        return ""
    which = []
    if len(view.focus) == 2:
        which.append("the paths between {} and {}".format(*view.focus))
    elif view.focus:
        which.append(f"within {count(view.steps, 'step')} of {view.focus[0]}")
    if shown != part:
        which.append("the strongest arcs only")
    share = f"{len(shown.arcs):,} of {count(len(whole.arcs), 'arc')}"
    return f"Part of the network ({share}): {', '.join(which)}."


def result_styles(result: Result) -> dict[Arc, ArcStyle]:
    """Width by the score lost on removal, undecided arcs dashed and required arcs marked."""
    styles = {}
    greatest = max([0, *-result.arc_table["on_removal"].dropna()])
    for row in result.arc_table.to_dict("records"):
        change = row["on_removal"]
        facts = {
            f"Removing it changes the score by {change:+,.2f}": math.isfinite(change),
            "Its direction is undecided": row["undecided"],
            "Required by the constraints": row["required"],
        }
        styles[row["parent"], row["child"]] = ArcStyle(
            width=_width(-change, greatest),
            dashed=bool(row["undecided"]),
            marked=bool(row["required"]),
            tooltip="\n".join(fact for fact, holds in facts.items() if holds),
        )
    return styles


def _width(loss: float, greatest: float) -> float:
    """Logarithmic and bounded: one huge loss cannot thin the rest, nor trifles look strong."""
    full = min(max(greatest, 20), 1000)
    share = min(math.log1p(loss) / math.log1p(full), 1) if loss > 0 else 0
    return round(THINNEST + share * (THICKEST - THINNEST), 2)


def draw_comparison(
    network: Network,
    reference: Network,
    families: Mapping[str, str],
    layout: Layout | None = None,
    words: Sequence[str] = ("Shared", "Reversed", "Extra", "Missing"),
) -> Drawing:
    """Both networks in one picture. Each kind of difference has a colour and a line of its own.

    The legend has those of the four `words` that apply to some arc.
    """
    found = compare(network, reference)
    looks = [
        (found.shared, ArcStyle(colour=GREY, width=1.4)),
        (found.reversed, ArcStyle(colour=PURPLE, width=2.4, dashed=True)),
        (found.extra, ArcStyle(colour=ORANGE, width=3.4)),
        (found.missing, ArcStyle(colour=BLUE, width=2.6, dotted=True)),
    ]
    kinds = {kind: look for kind, look in zip(words, looks, strict=True) if look[0]}
    arcs = {
        arc: replace(style, tooltip=kind) for kind, (some, style) in kinds.items() for arc in some
    }
    legend = {f"{kind} ({len(some)})": style for kind, (some, style) in kinds.items()}
    return compose({*network.nodes, *reference.nodes}, arcs, families, layout or {}, legend, {})
