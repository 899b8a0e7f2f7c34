"""Against other programs' hill climbing. Each is optional, and is left out if not installed.

PyBNesian, pyAgrum and pgmpy must be importable, and `Rscript` on the path with bnlearn or abn.
"""

import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from benchmarks.cases import REFERENCE, Case, best_known, reference
from benchmarks.harness import Row, duration, seconds

_PARENTS = 4
_BNLEARN = f"""
frame <- read.csv(commandArgs(TRUE), colClasses = "factor")
cat(min(replicate(3, system.time(bnlearn::hc(frame, maxp = {_PARENTS}))[["elapsed"]])))
"""
_ABN = f"""
frame <- read.csv(commandArgs(TRUE), stringsAsFactors = TRUE)
families <- as.list(unlist(families)[names(frame)])
for (name in names(frame)[families %in% c("binomial", "multinomial")])
    frame[[name]] <- factor(frame[[name]])
invisible(capture.output(elapsed <- system.time(abn::mostProbable(score = "bic",
    abn::buildScoreCache(frame, families, method = "mle", max.parents = {_PARENTS})))))
cat(elapsed[["elapsed"]])
"""


def rows() -> Iterator[Row]:
    if not REFERENCE:
        return
    for name in ("alarm", "insurance"):
        case = reference(name)
        # Every program gets the table with its categories already coded.
        case = case._replace(frame=case.frame.astype(str).astype(object).astype("category"))
        climb = partial(case.learn, _PARENTS, "bic-cg", "hill-climbing")
        climb()
        ours = seconds(climb)
        peers = {
            peer: seconds(prepare(case.frame))
            for peer, prepare in _PYTHON_PEERS.items()
            if find_spec(peer.lower())
        }
        if bnlearn := _seconds_in_r("bnlearn", _BNLEARN, case):
            peers["bnlearn"] = bnlearn
        ratios = [f"{theirs / ours:,.1f} times as fast as {peer}" for peer, theirs in peers.items()]
        yield Row(
            f"Hill climbing, `bic-cg`, {name}",
            "faster than PyBNesian; aim twice as fast",
            "; ".join([duration(ours), *ratios]),
        )

        search = partial(case.learn, _PARENTS, "bic-cg")
        result, ours = search(), seconds(search)
        yield Row(
            f"`auto`, `bic-cg`, {_PARENTS} parents, {name}",
            "the best known score, within 10 of bnlearn's climbs; aim proved best",
            f"{result.score - best_known(name, 'bic-cg'):+z.1f} on the best known, "
            f"{'proved' if result.optimal else 'not proved'}, in {duration(ours)}"
            + (f" ({ours / bnlearn:.1f} climbs)" if bnlearn else ""),
        )

    case = reference("fcv")
    families = ", ".join(f'"{node}" = "{family}"' for node, family in case.families.items())
    if abn := _seconds_in_r("abn", f"families <- list({families})\n{_ABN}", case):
        ratio = abn / seconds(partial(case.learn, _PARENTS))
        yield Row(f"fcv, {_PARENTS} parents, against abn", "100 times", f"{ratio:,.0f} times")


def _pybnesian(frame: pd.DataFrame) -> Callable[[], object]:
    import pybnesian

    # It reads only categories held as Python objects.
    coded = frame.apply(lambda c: c.cat.set_categories(c.cat.categories.astype(object)))
    kind = pybnesian.DiscreteBNType()
    return partial(
        pybnesian.hc, coded, kind, score="bic", operators=["arcs"], max_indegree=_PARENTS
    )


def _pyagrum(frame: pd.DataFrame) -> Callable[[], object]:
    import pyagrum

    learner = pyagrum.BNLearner(frame)
    learner.useGreedyHillClimbing().useScoreBIC().useNoPrior().setMaxIndegree(_PARENTS)
    return learner.learnDAG


def _pgmpy(frame: pd.DataFrame) -> Callable[[], object]:
    def climb() -> None:
        with warnings.catch_warnings(action="ignore"):
            from pgmpy.estimators import HillClimbSearch

            HillClimbSearch(frame).estimate("bic-d", max_indegree=_PARENTS, show_progress=False)

    return climb


_PYTHON_PEERS = {"PyBNesian": _pybnesian, "pyAgrum": _pyagrum, "pgmpy": _pgmpy}


def _seconds_in_r(package: str, script: str, case: Case) -> float | None:
    """The time that the script prints, given the case as a file; None without R or the package."""
    if not (rscript := shutil.which("Rscript")):
        return None
    if subprocess.run([rscript, "-e", f"library({package})"], capture_output=True).returncode:
        return None
    with tempfile.TemporaryDirectory() as folder:
        data, source = Path(folder, "data.csv"), Path(folder, "timed.R")
        case.frame.to_csv(data, index=False)
        source.write_text(script, encoding="utf-8")
        return float(subprocess.check_output([rscript, source, data]).split()[-1])
