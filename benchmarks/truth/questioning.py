"""PC against known truths and against bnlearn, the size of `check_network`, and what-if's speed."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import bnengine as bn
from benchmarks.cases import REFERENCE, TRIALS, reference, simulated, trial
from benchmarks.harness import Row, duration
from bnengine.families import FAMILIES
from bnengine.share.questioning.what_if import panel_page
from tests.independence.studies import DESIGNS, NETWORK

SAMPLES = 200
_BNLEARN_LINKS = {"textbook": 3.2, "skewed": 8.0}
_BNLEARN = """
frame <- read.csv(commandArgs(TRUE), colClasses = "factor")
once <- function() system.time(suppressWarnings(bnlearn::pc.stable(frame, alpha = 0.01)))[[1]]
cat(min(replicate(3, once())))
"""
_REDRAW = """(scenario) => {
    const panel = document.querySelector(".bn-what-if").whatIf;
    for (const [name, value, mode] of scenario) panel.cards.get(name).choose(value, mode);
    panel.redraw();
}"""


def rows() -> Iterator[Row]:
    yield from wrong_links()
    yield from against_bnlearn()
    yield from redraws()
    yield from false_alarms()


def wrong_links() -> Iterator[Row]:
    for kind, theirs in _BNLEARN_LINKS.items() if TRIALS else ():
        errors = []
        for seed in range(10):
            study = trial(kind, 2000, seed)
            errors.append(sum(study.errors(bn.pc(study.frame).edges[["a", "b"]].to_numpy())))
        yield Row(
            f"PC, wrong links, {kind} trial, 2,000 rows",
            f"at most half of bnlearn's {theirs}",
            f"{np.mean(errors):.1f}",
        )


def against_bnlearn() -> Iterator[Row]:
    if not REFERENCE:
        return
    case = reference("alarm")
    case = case._replace(frame=case.frame.astype(str).astype(object).astype("category"))
    ours, ratio = _cpu_seconds(lambda: bn.pc(case.dataset())), ""
    if rscript := shutil.which("Rscript"):
        with tempfile.TemporaryDirectory() as folder:
            case.frame.to_csv(data := Path(folder, "alarm.csv"), index=False)
            done = subprocess.run([rscript, "-e", _BNLEARN, data], capture_output=True, text=True)
        if not done.returncode:
            ratio = f"; {float(done.stdout) / ours:.1f} times as fast as bnlearn"
    yield Row("PC, alarm, CPU time", "twice as fast as bnlearn's", duration(ours) + ratio)


def false_alarms(samples: int = SAMPLES) -> Iterator[Row]:
    def share(samples_of: Iterator[tuple[bn.Dataset, bn.Network]]) -> str:
        rejected = [(bn.check_network(*one)["p_adjusted"] < 0.05).any() for one in samples_of]
        return f"{np.mean(rejected):.1%} of {samples}"

    cases = (simulated(12, 1000, seed=seed) for seed in range(samples))
    measured = share((case.dataset(), case.truth) for case in cases)
    yield Row("`check_network` rejects a true network: 12 mixed nodes", "at most 7%", measured)
    for name, draw in DESIGNS.items():
        measured = share(
            (draw(np.random.default_rng(seed), 600), NETWORK) for seed in range(samples)
        )
        yield Row(f"The same, 5 nodes: {name.replace('_', ' ')}", "at most 7%", measured)


def redraws() -> Iterator[Row]:
    from tests.browser import driver

    every = [name for name, family in FAMILIES.items() if not family.followed_up]
    for title, families in {
        "all families": every,
        "categorical": ["binomial", "multinomial"],
    }.items():
        case = simulated(20, 2000, families)
        fitted = bn.fit_network(case.dataset(), case.truth)
        first, *_, last = case.truth.order()
        values = {name: case.frame[name].tolist()[0] for name in (first, last)}
        given, do = {last: values[last]}, {first: values[first]}
        measured = duration(_cpu_seconds(lambda f=fitted, g=given, d=do: f.what_if(g, d)))
        if driver.CHROMIUM:
            with driver.chromium() as browser:
                page = browser.new_page()
                page.set_content(panel_page(bn.describe_model(fitted)))
                scenario = [[last, values[last], "given"], [first, values[first], "set"]]
                measured += f" in Python, {duration(_redraw_seconds(page, scenario))} in Chromium"
        yield Row(
            f"What if, 20 nodes, {title}, one seen and one set, CPU time", "within 300 ms", measured
        )


def _redraw_seconds(page: Any, scenario: list[list[object]]) -> float:
    """The CPU time of the page's thread: the median of five."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    ends = []
    for _ in range(6):
        page.evaluate(_REDRAW, scenario)
        metrics = session.send("Performance.getMetrics")["metrics"]
        ends.append(next(one["value"] for one in metrics if one["name"] == "ThreadTime"))
    return float(np.median(np.diff(ends)))


def _cpu_seconds(work: Callable[[], object]) -> float:
    """The least of three calls."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)
