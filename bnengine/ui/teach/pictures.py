"""True and learned networks on a ring, where nodes stay put whatever arcs come and go."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from bnengine.graph.network import Network
from bnengine.share.drawing import Drawing, Layout, draw_comparison


def ring(nodes: Sequence[str], height: float = 0.6) -> Layout:
    """Clockwise from the top. `height` is a share of the width."""
    radius, turn = 40 + 21 * len(nodes), 2 * math.pi / len(nodes)
    return {
        node: (radius * math.sin(turn * place), -height * radius * math.cos(turn * place))
        for place, node in enumerate(nodes)
    }


def overlay(
    learned: Network, truth: Network, families: Mapping[str, str], layout: Layout
) -> Drawing:
    """With a legend of only the kinds of arc that are there."""
    drawing = draw_comparison(learned, truth, families, layout)
    legend = {kind: style for kind, style in drawing.legend.items() if not kind.endswith("(0)")}
    return replace(drawing, legend=legend)
