"""Laying a network out, routing its arcs again after a drag, and finding the undecided ones."""

import random
from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Row, duration, seconds
from bnengine.graph.constraints import Constraints
from bnengine.graph.equivalence import undecided_arcs
from bnengine.graph.network import Network
from bnengine.share.drawing import ArcStyle, draw
from bnengine.share.figures import figure


def rows() -> Iterator[Row]:
    for size in (15, 60, 200):
        rng = random.Random(size)
        names = [f"variable {number}" for number in range(size)]
        arcs = [
            (parent, names[at]) for at in range(2, size) for parent in rng.sample(names[:at], 2)
        ]
        network = Network(names, arcs)
        # Layouts are cached, so each is timed once.
        first = seconds(partial(draw, network, {}), patience=0)
        moved = draw(network, {}).positions | {names[3]: (-100.0, -100.0)}
        dragged = seconds(partial(draw, network, {}, layout=moved), patience=0)
        # Half of the arcs are new to the learned network, and the threshold admits five more.
        labels = dict.fromkeys(arcs, ArcStyle("50%"))
        draw(Network(names, arcs[5:]), {}, labels, scaffold=arcs[::2])
        slid = seconds(partial(draw, network, {}, labels, scaffold=arcs[::2]), patience=0)
        undecided = seconds(partial(undecided_arcs, network, Constraints()))
        yield Row(f"Drawing {size} nodes", "", duration(first))
        yield Row(f"Drawing {size} nodes after a drag", "", duration(dragged))
        yield Row(f"Consensus of {size} nodes at a new threshold", "", duration(slid))
        drawn = seconds(partial(figure, draw(network, {})))
        yield Row(f"Figure of {size} nodes, as SVG", "", duration(drawn))
        yield Row(f"Undecided arcs of {size} nodes", "", duration(undecided))
