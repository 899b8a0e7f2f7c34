"""Compile the usual kernels ahead of the first analysis: `python -m bnengine.cli.compiling`."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

import bnengine as bn
from bnengine.search.learn import warm_up
from bnengine.search.result import Result


def _plain() -> None:
    _estimate(warm_up())


def _clustered() -> None:
    values = np.random.default_rng(0).integers(0, [2, 99, 6], (60, 3))
    frame = pd.DataFrame(values, columns=["a", "b", "farm"])
    data = bn.Dataset(frame, {"a": "binomial", "b": "gaussian"}, group="farm")
    _estimate(bn.learn(data, bn.Constraints(whitelist=[("b", "a")], max_parents=1)))


def _estimate(result: Result) -> None:
    assert result.problem
    bn.effects_table(bn.fit_network(result.problem.data, result.network))


if __name__ == "__main__":
    # In processes, since numba compiles one kernel at a time in each.
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for task in [pool.submit(_plain), pool.submit(_clustered)]:
            task.result()
