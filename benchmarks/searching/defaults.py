"""What the default settings cost, against the classic model, complete rows and fewer rows."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

import bnengine as bn
from benchmarks.cases import REFERENCE, TRIALS, by_default, trial
from benchmarks.harness import Row, duration, processor_seconds
from tests import classic

_SEEDS = (101, 102, 103)


def rows() -> Iterator[Row]:
    if REFERENCE:
        file = Path(REFERENCE, "data", "nhanes.csv.gz")
        elapsed = processor_seconds(lambda: bn.learn(bn.read_table(file)))
        yield Row("NHANES, from the file to the network", "about 10 s", duration(elapsed))
    if not TRIALS:
        return
    for kind in ("textbook", "curved", "ordinal"):
        for size in (500, 2000, 10_000):
            studies = [trial(kind, size, seed) for seed in _SEEDS]
            ours = sum(processor_seconds(partial(by_default, one), 0.3) for one in studies)
            theirs = sum(processor_seconds(partial(_classic, one.frame), 0.3) for one in studies)
            measured = f"{ours / theirs:.1f} times ({duration(ours / len(studies))})"
            yield Row(f"Default against classic, {kind}, {size:,} rows", "3 times", measured)
    for size in (2000, 10_000):
        studies = [trial("missing", size, seed) for seed in _SEEDS]
        gaps = sum(processor_seconds(partial(by_default, one), 0.3) for one in studies)
        whole = sum(processor_seconds(partial(by_default, s, s.complete), 0.3) for s in studies)
        measured = f"{gaps / whole:.1f} times ({duration(gaps / len(studies))})"
        yield Row(f"Imputed against complete, {size:,} rows", "6 times", measured)


def _classic(frame: pd.DataFrame) -> None:
    bn.learn(classic.Dataset(frame), bn.Constraints(max_parents=4), "bic")
