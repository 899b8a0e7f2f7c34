"""Wide tables against FLOP (`pip install flopsearch`), in processor time: FLOP uses one core."""

from collections.abc import Iterable, Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd

import bnengine as bn
from benchmarks.cases import TRIALS, by_default, generator, trial
from benchmarks.harness import Row, duration, processor_seconds

_SEEDS = (101, 102, 103)
_GAUSSIAN = ((50, 4, 1000), (50, 8, 1000), (200, 4, 2000), (200, 8, 2000), (500, 4, 2000))
_TETRAD = {30: 0.6, 100: 1.7, 200: 10}
"""Its times on another machine, in those of FLOP there on the sparse table of 200 nodes."""

Arcs = Iterable[tuple[str, str]]


def rows() -> Iterator[Row]:
    if not TRIALS or not find_spec("flopsearch"):
        return
    flop_seconds = {}
    for shape in _GAUSSIAN:
        seeds = range(101, 111) if shape[0] == 50 else _SEEDS
        runs = [_side_by_side(*generator("gaussian_table")(*shape, seed)) for seed in seeds]
        ours, wrong, flop_seconds[shape], flop_wrong = np.mean(runs, axis=0)
        yield Row(
            "Gaussian, {} nodes of mean degree {}, {:,} rows".format(*shape),
            "0.2 s" if shape[0] == 50 else "FLOP's time",
            f"{duration(ours)}, {wrong:.1f} wrong links; "
            f"FLOP {duration(flop_seconds[shape])}, {flop_wrong:.1f}",
        )
    unit = flop_seconds[200, 4, 2000]
    for nodes in (30, 60, 100, 200):
        studies = [trial("textbook", 2000, seed, nodes) for seed in _SEEDS]
        wrong = np.mean([sum(one.errors(by_default(one).network.arcs)) for one in studies])
        ours = np.mean([processor_seconds(partial(by_default, one)) for one in studies])
        yield Row(
            f"Mixed, {nodes} nodes, 2,000 rows",
            f"{_TETRAD[nodes]} times FLOP on 200 nodes" if nodes in _TETRAD else "",
            f"{duration(ours)} ({ours / unit:.2f} times), {wrong:.1f} wrong links",
        )


def _side_by_side(frame: pd.DataFrame, true: Arcs) -> list[float]:
    figures = []
    for search in (_ours, _flop):
        wrong = set(map(frozenset, search(frame))) ^ set(map(frozenset, true))
        figures += [processor_seconds(partial(search, frame), 0.3), len(wrong)]
    return figures


def _ours(frame: pd.DataFrame) -> Arcs:
    data = bn.Dataset(frame, dict.fromkeys(frame, "gaussian"), curves="none")
    return bn.learn(data).network.arcs


def _flop(frame: pd.DataFrame) -> Arcs:
    from flopsearch import flop

    return frame.columns.to_numpy()[np.argwhere(flop(frame.to_numpy(), 2.0, restarts=0))].tolist()
