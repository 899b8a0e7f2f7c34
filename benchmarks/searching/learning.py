"""Exact search against the baseline, in which statsmodels fits every parent set."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.cases import REFERENCE, Case, reference, simulated
from benchmarks.harness import Row, baseline_seconds, duration, seconds

_PARENT_LIMITS = {"fcv": 4, "ex1": 4, "gauss10": 9, "pigs": 3, "ex2": 3}
_MOSTLY_MULTINOMIAL = ("multinomial",) * 4 + ("gaussian",)


def rows() -> Iterator[Row]:
    if REFERENCE:
        for name, limit in _PARENT_LIMITS.items():
            yield _against_baseline(name, reference(name), limit, "200 times the baseline; aim 400")
    yield _against_baseline(
        "12 multinomial and 3 Gaussian variables, 5,000 rows",
        simulated(15, 5000, _MOSTLY_MULTINOMIAL),
        3,
        "50 times the baseline; aim 200",
    )
    yield _against_baseline("22 mixed variables, 500 rows", simulated(22, 500), 4)
    yield _against_baseline("8 mixed variables, 100,000 rows", simulated(8, 100_000), 4)
    yield _against_baseline("16 binary variables, 3,000 rows", simulated(16, 3000, ["binomial"]), 4)
    yield _against_baseline("12 counts, 2,000 rows", simulated(12, 2000, ["poisson"]), 4)
    if REFERENCE:
        yield _whole_process(reference("adg"))


def _against_baseline(name: str, case: Case, limit: int, target: str = "") -> Row:
    case.learn(1)  # Compiles whatever these families need.
    ours, baseline = seconds(partial(case.learn, limit)), baseline_seconds(case.dataset(), limit)
    measured = f"{baseline / ours:,.0f} times ({duration(ours)} against {duration(baseline)})"
    return Row(f"{name}, {limit} parents", target, measured)


def _whole_process(case: Case) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "adg.csv")
        case.frame.to_csv(file, index=False)
        families = [f"--family={node}={family}" for node, family in case.families.items()]
        command = [sys.executable, "-m", "bnengine", "learn", str(file), "--classic", *families]
        run = partial(subprocess.run, command, check=True, capture_output=True)
        run()
        return Row(
            "`bnengine learn` on adg, whole process",
            "about 1.5 s",
            duration(seconds(run, clock=time.perf_counter)),
        )
