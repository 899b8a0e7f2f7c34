"""Learning a network from data: the ways in to the searches."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from bnengine.blas import one_thread
from bnengine.data.dataset import Dataset
from bnengine.data.designs.tiers import describe_tiers, suggested_constraints
from bnengine.errors import require_type
from bnengine.graph.constraints import Constraints
from bnengine.graph.network import Network
from bnengine.scores.base import Score
from bnengine.scores.cache.score_cache import TIE, Evaluation, ScoreCache
from bnengine.scores.node_table import as_dataset, match_nodes
from bnengine.scores.priors import UNIFORM, StructurePrior
from bnengine.scores.registry import get_score
from bnengine.search.choices import Choices
from bnengine.search.common import as_matrix, parent_sets
from bnengine.search.exact.cuts import broken_cuts
from bnengine.search.heuristic import orderings
from bnengine.search.planning import Plan, estimate
from bnengine.search.result import Problem, Result, Search
from bnengine.search.running import prove_within, run
from bnengine.search.summary import Found, as_network, summarise
from bnengine.work import Progress, silent

_EFFORT_FOR_A_REPLICATE = 1.0
_LATER_SECONDS = 30.0
_DEFAULT_SEARCH = Search()


def learn(
    data: Dataset | pd.DataFrame,
    constraints: Constraints | None = None,
    score: str | Score = "auto",
    search: str = "auto",
    seed: int = 0,
    *,
    prior: StructurePrior = UNIFORM,
    start: Network | None = None,
    restarts: int = 0,
    time_limit: float | None = None,
    progress: Progress = silent,
    on_evaluation: Callable[[Evaluation], object] | None = None,
) -> Result:
    """Find the network with the best score under the constraints.

    Args:
        data: a Dataset, or a table, which gets the suggested families.
        constraints: what is known beforehand. With None, `suggested_constraints` apply.
        score: a name or a Score.
        seed: for the searches that draw at random.
        prior: over networks; it adds to the score.
        search: "auto", "exact", "hill-climbing", "tabu" or "annealing".
        start: where a heuristic search begins, less any arcs that the constraints rule out.
        restarts: how often a heuristic search shakes its best network and goes again.
        time_limit: seconds after which the best network so far is returned.
        progress: told the share done and what is happening. Raise in it to cancel.
        on_evaluation: told of each parent set, the first time that it is scored.

    Returns:
        The network with its score, whether it is proved best, and its tables and notes.

    Raises:
        InputError: if the score does not suit the data, the constraints name unknown nodes or
            require a model that has no score, or an exact search is out of reach.
    """
    data = as_dataset(data)
    rules = suggested_constraints(data) if constraints is None else constraints
    require_type(rules, Constraints, "the constraints as Constraints(blacklist=...)")
    problem = Problem(data, rules, get_score(score), prior)
    result = solve(
        problem, Search(search, seed, start, restarts, time_limit), progress, on_evaluation
    )
    note = describe_tiers(rules) if constraints is None else None
    return replace(result, notes=(*result.notes, note)) if note else result


@one_thread()
def solve(
    problem: Problem,
    search: Search,
    progress: Progress = silent,
    on_evaluation: Callable[[Evaluation], object] | None = None,
) -> Result:
    cache = ScoreCache(problem.data, problem.score, problem.prior, on_evaluation)
    space = cache.space(problem.constraints)
    found = run(cache, space, search, progress)
    return summarise(problem, search, cache, space, found)


@one_thread()
def best_network(problem: Problem, search: Search, progress: Progress = silent) -> Network:
    """The network alone, for replicates. Nobody reads their proofs, so `auto` cuts them short."""
    cache = ScoreCache(problem.data, problem.score, problem.prior)
    most = np.inf if search.method == "exact" else _EFFORT_FOR_A_REPLICATE
    found = run(cache, cache.space(problem.constraints), search, progress, most)
    return as_network(cache, found.arcs)


@one_thread()
def prove(result: Result, progress: Progress = silent) -> Result:
    """Go on with the proof that the search "auto" left, for under a minute's work on one core.

    Args:
        result: a learned one, with its data.
        progress: told the share done and what is happening. Raise in it to cancel.

    Returns:
        The same network or a better one, `optimal` if the proof was finished. Where none is
        within reach or needed, `result` itself.
    """
    problem = result.problem
    if result.optimal or not result.method or problem is None:
        return result
    cache = ScoreCache(problem.data, problem.score, problem.prior)
    space, known = cache.space(problem.constraints), Found(as_matrix(result.network, cache.nodes))
    exact, seconds = Search("exact"), _LATER_SECONDS
    found = prove_within(cache, space, exact, known, seconds, seconds / 2, progress)
    if found is known:
        return result
    if cache.score(*parent_sets(found.arcs)).sum() <= result.score + TIE:
        found = found._replace(arcs=known.arcs)  # Of tied networks, keep the one on show.
    later = summarise(problem, result.search, cache, space, found)
    tiers = [note for note in result.notes if note == describe_tiers(problem.constraints)]
    return replace(later, notes=(*later.notes, *tiers))


@one_thread()
def assess(problem: Problem, network: Network, search: Search = _DEFAULT_SEARCH) -> Result:
    """Score a network that was given or edited, as a learned one was.

    Args:
        problem: a result's `.problem`.
        network: over the same nodes. It need not keep the constraints.
        search: what a bootstrap of the answer will repeat.

    Returns:
        A Result with no `method`, and not `optimal`.

    Raises:
        InputError: if the nodes differ, or a node has no score.
    """
    require_type(problem, Problem, "a result's .problem")
    match_nodes(problem.data, network)
    cache = ScoreCache(problem.data, problem.score, problem.prior)
    found = Found(as_matrix(network, cache.nodes))
    result = summarise(problem, search, cache, cache.space(problem.constraints), found)
    return replace(result, network=result.network.beside(network))


@one_thread()
def plan(problem: Problem, search: Search) -> Plan:
    """What `solve` would do and cost, without fitting anything. Raises its refusal, if any."""
    cache = ScoreCache(problem.data, problem.score, problem.prior)
    return estimate(cache, cache.space(problem.constraints), search)


def warm_up() -> Result:
    """Compile the kernels of the usual searches, or load them from disk, on a tiny table."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, [2, 3, 9, 99], (60, 4)), columns=list("abcd"))
    families = dict(zip("abcd", ["binomial", "multinomial", "poisson", "gaussian"], strict=True))
    data = Dataset(frame, families)
    learn(data)
    cache = ScoreCache(data, get_score("loglik"))
    choices = Choices.of(4, *cache.enumerate(cache.space(Constraints())))
    orderings.settled(choices, orderings.improve(choices, np.arange(4), rng, silent))
    list(broken_cuts(choices, np.ones(len(choices.scores))))
    return learn(data, Constraints(whitelist=[("d", "a"), ("a", "c")]), search="hill-climbing")
