"""True and learned networks on a ring, where nodes stay put whatever arcs come and go."""

import math
from collections.abc import Mapping, Sequence

from bnengine.graph.network import Network
from bnengine.share.drawing import Drawing, Layout, draw_comparison


def ring(nodes: Sequence[str], narrow: bool = False) -> Layout:
    """Clockwise from the top, and flattened to suit a screen unless it must be `narrow`."""
    radius, turn = 40 + 21 * len(nodes), 2 * math.pi / len(nodes)
    across, down = (0.72 * radius, 0.72 * radius) if narrow else (radius, 0.6 * radius)
    return {
        node: (across * math.sin(turn * place), -down * math.cos(turn * place))
        for place, node in enumerate(nodes)
    }


def overlay(
    learned: Network, truth: Network, families: Mapping[str, str], layout: Layout
) -> Drawing:
    """With a legend that speaks of right and wrong, for the kinds of arc that are there."""
    return draw_comparison(
        learned, truth, families, layout, ("True", "Reversed", "False", "Missed")
    )
