"""The data that the benchmarks of learning run on: the reference sets, and simulated ones."""

import json
import os
import runpy
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import bnengine as bn
from bnengine.inference.truth import random_truth
from bnengine.search.result import Result
from tests import classic

REFERENCE = os.environ.get("BNENGINE_REFERENCE")
TRIALS = os.environ.get("BNENGINE_TRIALS")
MIXED = ("gaussian", "binomial", "poisson")


class Case(NamedTuple):
    frame: pd.DataFrame
    families: dict[str, str]
    truth: bn.Network | None = None

    def dataset(self) -> bn.Dataset:
        return classic.Dataset(self.frame, self.families)

    def learn(self, max_parents: int, score: str = "bic", search: str = "auto") -> Result:
        """From the table in memory, so that nothing is left over from an earlier run."""
        return bn.learn(self.dataset(), bn.Constraints(max_parents=max_parents), score, search)


def reference(name: str) -> Case:
    entry = _read("datasets")[name]
    frame = pd.read_csv(Path(REFERENCE or "", entry["file"]), keep_default_na=False)
    return Case(frame[list(entry["families"])], entry["families"])


def best_known(name: str, score: str) -> float:
    return next(c["value"] for c in _read("optima") if (c["dataset"], c["score"]) == (name, score))


def simulated(nodes: int, rows: int, families: Sequence[str] = MIXED, seed: int = 7) -> Case:
    """From a random network with 1.5 arcs for each node and at most 3 parents."""
    truth = random_truth(nodes, 3 / (nodes - 1), families, seed=seed, max_parents=3)
    dealt = {node: model.family for node, model in truth.models.items()}
    return Case(truth.simulate(rows, seed), dealt, truth.network)


@cache
def generator(name: str) -> Any:
    """`Study` or `gaussian_table`, from the folder of the trials."""
    file = {"Study": "studies.py", "gaussian_table": "wide.py"}[name]
    return runpy.run_path(str(Path(TRIALS or "", file)))[name]


def trial(kind: str, rows: int, seed: int, nodes: int = 12) -> Any:
    return generator("Study")(kind, rows, seed, nodes)


def by_default(study: Any, frame: pd.DataFrame | None = None) -> Result:
    """With no families and no settings. Only a time to event is declared."""
    follow_up = {event: time for time, event in study.survival.values()}
    return bn.learn(bn.Dataset(study.frame if frame is None else frame, follow_up=follow_up))


def _read(name: str) -> Any:
    return json.loads(Path(REFERENCE or "", f"{name}.json").read_text("utf-8"))
