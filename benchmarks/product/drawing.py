"""Laying a network out, routing its arcs after a drag, and writing the report of a large one."""

import random
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

import bnengine as bn
from benchmarks.harness import Row, duration, seconds
from bnengine.arrays import Floats
from bnengine.graph.constraints import Constraints
from bnengine.graph.equivalence import undecided_arcs
from bnengine.graph.network import Network
from bnengine.share.drawing import ArcStyle, draw
from bnengine.share.figures import figure


def rows() -> Iterator[Row]:
    yield from _steps()
    yield from _large()


def _large() -> Iterator[Row]:
    for size, arcs, target in (200, 665, "1 s"), (500, 1660, ""), (1000, 3320, ""), (25, 120, ""):
        network = _random_network(size, arcs)
        with _pauses() as pauses:
            taken = seconds(partial(draw, network, {}), patience=0)
        measured = f"{duration(taken)}; other threads waited at most {duration(max(pauses))}"
        yield Row(f"Drawing {size:,} nodes with {arcs:,} arcs", target, measured)

    truth, rng = _random_network(300, 600), np.random.default_rng(0)
    columns: dict[str, Floats] = {}
    for node in truth.order():
        values = rng.normal(size=1000) + 0.5 * sum(columns[one] for one in truth.parents(node))
        columns[node] = values / values.std()
    result = bn.learn(bn.Dataset(pd.DataFrame(columns)))
    with tempfile.TemporaryDirectory() as folder:
        taken = seconds(partial(bn.save, result, Path(folder, "report.html")), patience=0)
    arcs = len(result.network.arcs)
    yield Row(f"Report of 300 nodes with {arcs} arcs, effects included", "3 s", duration(taken))


def _random_network(size: int, arcs: int) -> Network:
    names = [f"x{number}" for number in range(size)]
    return Network(names, random.Random(size).sample(list(combinations(names, 2)), arcs))


@contextmanager
def _pauses() -> Iterator[list[float]]:
    """How long another thread, such as another visitor's, goes without a turn."""
    pauses, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.is_set():
            start = time.perf_counter()
            done.wait(0.001)
            pauses.append(time.perf_counter() - start)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield pauses
    finally:
        done.set()
        watcher.join()


def _steps() -> Iterator[Row]:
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
