"""Learning from simulated data, and the two experiments of Kratzer and Furrer (2018)."""

from collections.abc import Callable, Sequence
from itertools import chain, product
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from bnengine.data.dataset import Dataset
from bnengine.errors import InputError, require_choice
from bnengine.families import CLASSIC_FAMILIES, FAMILIES
from bnengine.graph.compare import compare
from bnengine.graph.constraints import CLASSIC_MAX_PARENTS, Constraints
from bnengine.graph.network import Network
from bnengine.inference.simulation.generator import Generator, seeded
from bnengine.inference.truth import random_truth
from bnengine.models.glm.design import own_terms
from bnengine.models.glm.estimates import estimate
from bnengine.scores.registry import get_score
from bnengine.search.learn import best_network
from bnengine.search.result import Problem, Search
from bnengine.work import Progress, in_parallel, silent

SIZES = (100, 300, 1000, 3000, 10_000)
SCORES = ("auto", "bic", "mdl", "bayes", "aic", "loglik")

Rows = list[dict[str, Any]]


def families_of(truth: Generator) -> dict[str, str]:
    return {node: truth.models[node].family for node in truth.network.nodes}


def follow_up_of(truth: Generator) -> dict[str, tuple[str, ...]]:
    timed = (node for node, family in families_of(truth).items() if FAMILIES[family].followed_up)
    return {node: truth.times_of(node) for node in timed}


def roomy_constraints(truth: Generator) -> Constraints:
    """abn's usual parent limit, or a higher one if the true network needs it."""
    needed = max(len(model.parents) for model in truth.models.values())
    return Constraints(max_parents=max(CLASSIC_MAX_PARENTS, needed))


def simulated_data(truth: Generator, rows: int, seed: int = 0, curves: str = "none") -> Dataset:
    """Typed with the true families. A column that comes out constant is set aside."""
    table = truth.simulate(rows, seed)
    varying = [node for node in truth.network.nodes if table[node].nunique() > 1]
    families = {node: truth.models[node].family for node in varying}
    times = {node: own for node, own in follow_up_of(truth).items() if node in varying}
    return Dataset(
        table[[*varying, *chain(*times.values())]], families, follow_up=times, curves=curves
    )


def recover(
    data: Dataset, score: str, constraints: Constraints, progress: Progress = silent
) -> Network:
    return best_network(Problem(data, constraints, get_score(score)), Search(), progress)


def compare_scores(
    truth: Generator | None = None,
    sizes: Sequence[int] = SIZES,
    datasets: int = 20,
    scores: Sequence[str] = SCORES,
    seed: int = 0,
    *,
    max_parents: int | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """How many arcs each score finds, invents and misses: a row for each score and data set.

    An arc found the wrong way round is a true positive, and is also counted in `reversed`; `shd`
    forgives reversals that change no independence. By default `truth` is `random_truth()`.
    """
    known = truth or random_truth(seed=seed)
    rules = (
        roomy_constraints(known) if max_parents is None else Constraints(max_parents=max_parents)
    )

    def trial(rows: int, number: int, draw: int, check: Progress) -> Rows:
        data = simulated_data(known, rows, draw)
        found = {name: compare(recover(data, name, rules, check), known.network) for name in scores}
        return [
            {"score": name, "rows": rows, "dataset": number}
            | {"true_positives": len(arcs.shared) + len(arcs.reversed)}
            | {"false_positives": len(arcs.extra), "false_negatives": len(arcs.missing)}
            | {"reversed": len(arcs.reversed), "shd": arcs.shd}
            for name, arcs in found.items()
        ]

    return _repeat(trial, sizes, datasets, seed, progress)


def compare_estimators(
    densities: Sequence[float] = (0.2, 0.8),
    sizes: Sequence[int] = SIZES,
    networks: int = 50,
    nodes: int = 10,
    families: Sequence[str] = ("gaussian", "binomial", "poisson"),
    seed: int = 0,
    *,
    progress: Progress = silent,
) -> pd.DataFrame:
    """The error of Bayesian and maximum-likelihood coefficients, given the true network.

    `error` is the root mean squared error of a node's coefficients, at the node where it is
    largest. A sample that lacks a level of some variable has other coefficients and is left out.
    The `families` are among abn's five.
    """
    for family in families:
        require_choice("family", family, CLASSIC_FAMILIES)

    def trial(rows: int, number: int, draw: int, check: Progress) -> Rows:
        found = []
        for density in densities:
            truth = random_truth(nodes, density, families, seed=seed + number)
            data = simulated_data(truth, rows, draw)
            levels = {node: column.levels for node, column in data.columns.items()}
            if levels != {node: model.levels for node, model in truth.models.items()}:
                continue
            for estimator in ("ml", "bayes"):
                check(0, "")
                errors = [
                    estimate(data, node, own_terms(data, model.parents), estimator).coefficients
                    - model.coefficients
                    for node, model in truth.models.items()
                ]
                worst = np.sqrt(np.max([np.mean(error**2) for error in errors]))
                found.append(
                    {"estimator": estimator, "density": density, "rows": rows}
                    | {"network": number, "error": worst}
                )
        return found

    return _repeat(trial, sizes, networks, seed, progress)


def _repeat(
    trial: Callable[[int, int, int, Progress], Rows],
    sizes: Sequence[int],
    times: int,
    seed: int,
    progress: Progress,
) -> pd.DataFrame:
    """Call `trial(rows, number, its seed, a chance to cancel)` so many times at each size."""
    if not isinstance(times, Integral) or times < 1 or not len(sizes):
        raise InputError("An experiment needs at least one sample size and one repetition.")
    cases = list(product(range(1, times + 1), sizes))
    draws = seeded(seed).integers(2**31, size=len(cases)).tolist()
    found: list[Rows] = []

    def report(*_: object) -> None:
        progress(len(found) / len(cases), f"{len(found):,} of {len(cases):,} simulated studies")

    def run(position: int) -> Rows:
        number, rows = cases[position]
        return trial(rows, number, draws[position], report)

    for rows in in_parallel(run, range(len(cases))):
        found.append(rows)
        report()
    return pd.DataFrame([row for rows in found for row in rows])
