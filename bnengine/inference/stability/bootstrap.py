"""How often each arc comes back when the network is learned again from perturbed data."""

import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnengine.blas import one_thread
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError, listing, require_choice, whole_number
from bnengine.graph.network import Arc, Network
from bnengine.inference.stability import resampling
from bnengine.inference.stability.executors import on_executor
from bnengine.inference.stability.support import ArcSupport, arc_table, problem_of
from bnengine.inference.stability.ties import tied_arcs
from bnengine.models.inflation import design_effects
from bnengine.scores.builtin.additive import Bayes
from bnengine.scores.cache.score_cache import ScoreCache
from bnengine.search.learn import best_network, plan
from bnengine.search.result import Problem, Result, Search
from bnengine.work import Progress, in_parallel, part, silent

KINDS = {
    "rows": "Draws the rows again with replacement, or whole clusters, matched sets or PSUs.",
    "bayesian": "Gives each row, or each cluster, a random weight. Weighted rows never vanish, "
    "which helps with rare events.",
    "parametric": "Simulates new data from the fitted network, as abn's users do. It shows which "
    "arcs a study of this size would find again if the network were true.",
}
MOST_REPLICATES = 100_000
_KEPT_NETWORKS = 20
_BYTES_IN_FLIGHT = 250_000_000

Draw = Callable[[np.random.Generator], Dataset]


class Replicate(NamedTuple):
    """What one search found: each arc's vote or its refusal, and the nodes that were constant."""

    votes: dict[Arc, float]
    constant: tuple[str, ...]
    refusal: str = ""
    arcs: tuple[Arc, ...] = ()


@dataclass(frozen=True)
class _Task:
    """All that a worker needs. A replicate depends on the seed and its number, and nothing else."""

    problem: Problem
    search: Search
    draw: Draw
    seed: int

    def __call__(self, number: int, progress: Progress = silent) -> Replicate:
        rng = np.random.default_rng([self.seed, number])
        data = self.draw(rng)
        if (case := data.case_control) and case not in data.nodes:
            return Replicate({}, (case,), "It had only cases, or only controls.")
        constant = tuple(node for node in self.problem.data.nodes if node not in data.nodes)
        votes = dict.fromkeys(self.problem.constraints.whitelist, 1.0)
        if len(data.nodes) < 2:
            return Replicate(votes, constant)
        problem = with_data(self.problem, data)
        start = self.search.start
        if start is not None:
            start = Network(data.nodes, [arc for arc in start.arcs if not set(arc) & set(constant)])
        search = replace(self.search, seed=int(rng.integers(2**31)), start=start)
        try:
            network = best_network(problem, search, progress)
        except InputError as refusal:
            return Replicate({}, constant, str(refusal))
        votes |= dict.fromkeys(network.arcs, 1.0)
        for arc in tied_arcs(problem, network):
            votes[arc] = votes[arc[::-1]] = 0.5
        return Replicate(votes, constant, arcs=network.arcs)


@one_thread()
def bootstrap(
    result: Result,
    replicates: int = 200,
    kind: str = "rows",
    seed: int = 0,
    executor: Executor | None = None,
    progress: Progress = silent,
) -> ArcSupport:
    """Repeat the search of `result` on data drawn in one of the `KINDS` of way.

    An arc whose two directions score the same counts half for each. Replicates run on all cores,
    or on `executor`, such as a Dask client's `get_executor()`; a seed gives the same supports.

    Args:
        result: of `learn`, with its data.
        replicates: how many data sets to draw.
        kind: "rows", "bayesian" or "parametric".
        seed, executor: as above.
        progress: told the share done and what is happening. Raise in it to cancel.

    Returns:
        The share of replicates with each arc.

    Raises:
        InputError: if the score cannot take this kind, or most replicates cannot be learned.
    """
    problem = problem_of(result)
    whole_number("The number of replicates", replicates, 1, MOST_REPLICATES)
    seed = whole_number("The seed", seed)
    if not isinstance(executor, Executor | None):
        raise InputError("Give a concurrent.futures executor, or a Dask client's get_executor().")
    bootstrap_seconds(result, replicates, kind)
    progress(0, "Preparing the replicates")
    task = _Task(problem, result.search, _sampler(result, kind, progress), seed)

    found: list[Replicate] = []
    lock = threading.Lock()

    def report(*_: object) -> None:
        with lock:  # The searches call this too, so that a long one can be cancelled.
            progress(len(found) / replicates, f"{len(found):,} of {replicates:,} replicates")

    if executor is not None:
        # Each task carries its own data, so that any worker can take over from one that is lost.
        fitting = _BYTES_IN_FLIGHT // (8 * problem.data.n_stored * len(problem.data.columns))
        running = on_executor(executor, task, replicates, min(max(fitting, 4), 256), report)
    elif ScoreCache(problem.data, problem.score).store.model.threadsafe:
        running = in_parallel(partial(task, progress=report), range(replicates))
    else:
        running = (task(number, report) for number in range(replicates))
    with closing(running):
        for replicate in running:
            found.append(replicate)
            report()
    return _tally(result, found, kind, seed)


def bootstrap_seconds(result: Result, replicates: int, kind: str) -> float:
    """Roughly how long `bootstrap` will take here. Raises its refusal, if it has one."""
    require_choice("kind of bootstrap", kind, KINDS)
    problem = problem_of(result)
    if kind != "rows" and problem.data.units:
        raise InputError(
            "In a survey only whole PSUs can be drawn again. Resample the rows instead."
        )
    if kind == "parametric" and problem.data.case_control:
        raise InputError(
            "A case-control study cannot be simulated from its network, which says nothing of how "
            "common the cases are. Resample the rows instead."
        )
    if kind == "bayesian" and problem.data.clusters is None:
        weighted = problem.data.replace(relative_weights=np.ones(problem.data.n_stored))
        if refusal := problem.score.refusal(weighted):
            raise InputError(
                f"The Bayesian bootstrap weights the rows. {refusal} Resample the rows instead."
            )
    return replicates * plan(problem, result.search).seconds


def _sampler(result: Result, kind: str, progress: Progress) -> Draw:
    problem = problem_of(result)
    data = problem.data
    # A replicate is judged as the study was, whatever its own weights and repeats look like.
    overall, by_arc = design_effects(data)
    judged: dict[str, Any] = {"design_corrections": False}
    if (by_arc > 1).any():
        table = pd.DataFrame(by_arc, sorted(data.nodes), [*sorted(data.nodes), *data.adjust])
        judged = {"design_effects": (overall, table)}
    if kind != "parametric":
        draw = resampling.resample if kind == "rows" else resampling.reweight
        return partial(draw, data.replace(**judged))
    from bnengine.inference.fit import fit_network  # Slow to import, and only needed here.

    estimator = "bayes" if isinstance(problem.score, Bayes) else "auto"
    fitted = fit_network(
        data, result.network, estimator, score=problem.score, progress=part(progress, 0, 0)
    )
    return fitted.replicate


def with_data(problem: Problem, data: Dataset) -> Problem:
    """The same question of a replicate, which may have lost columns that turned constant."""
    if data.nodes == problem.data.nodes:
        return replace(problem, data=data)
    constraints, prior = problem.constraints.among(data.nodes), problem.prior.among(data.nodes)
    return Problem(data, constraints, problem.score, prior)


def _tally(result: Result, found: list[Replicate], kind: str, seed: int) -> ArcSupport:
    refusals = [replicate.refusal for replicate in found if replicate.refusal]
    if 2 * len(refusals) > len(found):
        raise InputError(f"Most replicates could not be learned. The first: {refusals[0]}")
    nodes = problem_of(result).data.nodes
    number = {name: position for position, name in enumerate(sorted(nodes))}
    votes = np.zeros((len(nodes), len(nodes)))
    for replicate in found:
        for (parent, child), vote in replicate.votes.items():
            votes[number[child], number[parent]] += vote

    notes = [
        f"{listing([node])} was constant in {times:,} of {len(found):,} replicates, which were "
        "learned without it."
        for node, times in Counter(node for one in found for node in one.constant).most_common()
    ]
    if refusals:
        notes.append(
            f"{len(refusals):,} of {len(found):,} replicates could not be learned and do not "
            f"count. The first: {refusals[0]}"
        )
    if result.search.time_limit is not None:
        notes.append("Each search had a time limit, so supports can depend on the machine's speed.")
    counted = len(found) - len(refusals)
    table = arc_table(sorted(nodes), votes / counted)
    networks = tuple(one.arcs for one in found if not one.refusal)[:_KEPT_NETWORKS]
    return ArcSupport(
        kind, nodes, table, counted, seed, tuple(notes), result.network.arcs, networks=networks
    )
