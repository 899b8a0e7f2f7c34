"""The bootstrap and arc probabilities, each timed from data that have no fits yet."""

from collections.abc import Iterator

import bnengine as bn
from benchmarks.harness import Row, baseline_seconds, duration, seconds
from bnengine.inference.recovery import simulated_data
from bnengine.inference.truth import random_truth
from tests import reference


def rows() -> Iterator[Row]:
    if reference.FOLDER:
        yield from _reference_rows()
    for nodes in (20, 30):
        truth = random_truth(nodes, 3 / nodes, max_parents=3)
        result = bn.learn(simulated_data(truth, 1000), bn.Constraints(max_parents=3), "bic")
        elapsed = seconds(lambda result=result: _from_scratch(result))
        way = "Exact" if nodes == 20 else "Sampled"
        yield Row(f"{way} arc probabilities, {nodes} nodes, 1,000 rows", "", duration(elapsed))


def _reference_rows() -> Iterator[Row]:
    rules = bn.Constraints(max_parents=4)
    adg, fcv = (bn.learn(reference.dataset(name), rules, "bic") for name in ("adg", "fcv"))
    baseline = baseline_seconds(reference.dataset("adg"), max_parents=4)
    for kind in ("rows", "bayesian", "parametric"):
        elapsed = seconds(lambda kind=kind: bn.bootstrap(adg, 1000, kind))
        measured = f"{duration(elapsed)}, or {elapsed / baseline:.1f} baseline searches"
        yield Row(f"1,000 replicates on adg ({kind})", "10 baseline searches", measured)
    elapsed = seconds(lambda: bn.bootstrap(fcv, 200))
    yield Row("200 replicates on fcv, 4 parents", "about a minute", duration(elapsed))
    elapsed = seconds(lambda: _from_scratch(fcv))
    yield Row("Exact arc probabilities on fcv", "about 10 s", duration(elapsed))


def _from_scratch(result) -> None:
    result.problem.data.memo.clear()
    bn.arc_probabilities(result)
