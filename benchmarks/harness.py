"""What the benchmarks share: a row of the table, a stopwatch, and the baseline."""

import math
import os
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from bnengine.data.dataset import Dataset


class Row(NamedTuple):
    case: str
    target: str
    measured: str


def now() -> float:
    """The wall clock or, on a busy machine, the processor time of all this process's threads."""
    return time.process_time() if os.environ.get("BNENGINE_CLOCK") == "cpu" else time.perf_counter()


def seconds(
    work: Callable[[], object], patience: float = 3.0, clock: Callable[[], float] = now
) -> float:
    """The shortest time of up to 9 calls. No call starts after `patience` seconds.

    `work` should make its own Dataset, or later calls would find every model already fitted.
    """
    times: list[float] = []
    while len(times) < 9 and (not times or sum(times) < patience):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def processor_seconds(work: Callable[[], object], patience: float = 1.0) -> float:
    """As `seconds`, summed over the cores. Other programs on the machine disturb it less."""
    return seconds(work, patience, time.process_time)


@contextmanager
def memory_watch() -> Iterator[list[int]]:
    """Samples of this process's memory in bytes. The system's own peak includes the parent's."""
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.005):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch).start()
    try:
        yield sizes
    finally:
        done.set()


def duration(elapsed: float) -> str:
    return f"{1000 * elapsed:.3g} ms" if elapsed < 0.9995 else f"{elapsed:.3g} s"


def baseline_seconds(data: Dataset, max_parents: int, sets_per_node: int = 12) -> float:
    """What statsmodels needs on one thread to fit every parent set, from a random sample."""
    import statsmodels.api as sm

    models = {
        "gaussian": sm.OLS,
        "binomial": lambda y, x: sm.GLM(y, x, sm.families.Binomial()),
        "poisson": lambda y, x: sm.GLM(y, x, sm.families.Poisson()),
        "multinomial": sm.MNLogit,
    }
    rng = np.random.default_rng(0)
    designs = {node: data.columns[node].design() for node in data.nodes}
    counts = np.array([math.comb(len(designs) - 1, size) for size in range(max_parents + 1)])
    times = []
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for node, family in data.families.items():
            others = [design for name, design in designs.items() if name != node]
            for size in rng.choice(len(counts), sets_per_node + 1, p=counts / counts.sum()):
                parents = [others[other] for other in rng.choice(len(others), size, replace=False)]
                design = np.column_stack([np.ones(data.n_stored), *parents])
                start = now()
                with suppress(np.linalg.LinAlgError):
                    model = models[family](data.columns[node].values, design)
                    model.fit(**{"disp": False} if family == "multinomial" else {}).llf  # noqa: B018
                times.append(now() - start)
    # A node's first fit may pay for imports.
    return float(np.reshape(times, (len(designs), -1))[:, 1:].mean(axis=1).sum() * counts.sum())
