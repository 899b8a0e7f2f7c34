"""The time that a default search takes, over the time that was estimated for it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import bnengine as bn
from benchmarks.cases import REFERENCE, TRIALS, generator, trial
from benchmarks.harness import Row, duration, now
from bnengine.data.designs.tiers import suggested_constraints
from bnengine.search.learn import plan, solve
from bnengine.search.result import Problem, Search

_SIMULATED = (
    ("textbook", 500, 12),
    ("textbook", 100_000, 12),
    ("ordinal", 10_000, 12),
    ("survival", 10_000, 12),
    ("missing", 10_000, 12),
    ("textbook", 2000, 30),
    ("textbook", 2000, 60),
    ("all", 2000, 50),
    ("textbook", 2000, 200),
)
_REAL = "flchain.csv", "rotterdam.csv", "pbc.csv", "nhanes.csv.gz", "alarm.csv.gz"


def rows() -> Iterator[Row]:
    for name, data in _tables():
        problem = Problem(data, suggested_constraints(data), bn.get_score("auto"))
        estimated, times = plan(problem, Search()).seconds, []
        for _ in range(2):  # The first may load kernels.
            data.memo.clear()
            start = now()
            solve(problem, Search())
            times.append(now() - start)
        measured = f"{min(times) / estimated:.2f} ({duration(min(times))})"
        yield Row(f"Time over its estimate, {name}", "0.5 to 2", measured)


def _tables() -> Iterator[tuple[str, bn.Dataset]]:
    for file in _REAL if REFERENCE else ():
        yield file.split(".")[0], bn.Dataset(pd.read_csv(Path(REFERENCE, "data", file)))
    if not TRIALS:
        return
    for kind, size, nodes in _SIMULATED:
        study = trial(kind, size, 101, nodes)
        follow_up = {event: exit for exit, event in study.survival.values()}
        yield f"{kind}, {nodes} × {size:,}", bn.Dataset(study.frame, follow_up=follow_up)
    yield "Gaussian, 200 × 2,000", bn.Dataset(generator("gaussian_table")(200, 4, 2000, 101)[0])
    frame = trial("textbook", 2000, 101, 8).frame.copy()
    frame[["a", "b"]] = np.random.default_rng(0).integers(50, size=(2000, 2))
    yield "two columns of 50 levels", bn.Dataset(frame, dict.fromkeys("ab", "multinomial"))
