"""Default settings at size: a bootstrap of a wide table, and a million rows."""

import time
from collections.abc import Callable, Iterator
from functools import partial

import bnengine as bn
from benchmarks.cases import TRIALS, by_default, trial
from benchmarks.harness import Row, duration, processor_seconds


def rows() -> Iterator[Row]:
    if not TRIALS:
        return
    result = by_default(trial("textbook", 2000, 101, nodes=50))
    measured = _both_clocks(partial(bn.bootstrap, result, 200))
    yield Row("200 replicates of 50 variables, 2,000 rows", "about a minute", measured)

    sizes = (100_000, 1_000_000)
    tenth, whole = (
        processor_seconds(partial(by_default, trial("textbook", size, 101))) for size in sizes
    )
    measured = f"{whole / tenth:.1f} times ({duration(whole)} of processor time)"
    yield Row("A million rows against 100,000, 12 variables", "about 10 times", measured)


def _both_clocks(work: Callable[[], object]) -> str:
    wall, processor = time.perf_counter(), time.process_time()
    work()
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    return f"{duration(wall)} ({duration(processor)} of processor time)"
