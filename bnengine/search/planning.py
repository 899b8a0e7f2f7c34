"""Which search will run and what it will cost, judged from counts of work and never a clock."""

from functools import partial
from typing import NamedTuple

import numpy as np

from bnengine.errors import InputError
from bnengine.graph.constraints import CLASSIC_MAX_PARENTS, Space
from bnengine.scores.cache.score_cache import ScoreCache, Work
from bnengine.search import unlimited
from bnengine.search.exact import dynamic
from bnengine.search.heuristic import local, wide
from bnengine.search.result import Search
from bnengine.work import Progress

METHODS = {
    "exact": "exact search",
    "wide": "search over orderings",
    "hill-climbing": "hill climbing",
    "tabu": "tabu search",
    "annealing": "simulated annealing",
}
MOST_BYTES = 4e9
_MOST_CORE_SECONDS = 24 * 3600
_MOST_UNPRUNED_SETS = 100_000
_MANY_NODES = 500
_TABLES_SECONDS = 0.003
_BYTES_PER_CELL = 16  # The models keep their own copy of the rows.
_MANY_PARENTS = 12
_QUICK_CORE_SECONDS = 1.0
_AUTO_SETS = 1_000_000
_AUTO_CORE_SECONDS = 120
_IMPATIENT_SECONDS = 2.0
_LEFT_TO_FIT = 0.3
"""The share of a proof's forecast that remains once the first answer has fitted the dear sets."""


class Plan(NamedTuple):
    """The search in words, the models it may fit, and its time and memory if none is fitted yet.

    `hard_proof` is what a proof can add to that time, where its length cannot be foreseen.
    """

    method: str
    sets: int
    seconds: float
    bytes: float
    hard_proof: float = 0.0


def effort(cache: ScoreCache, search: Search) -> float:
    """Seconds' worth of work after which an unfinished proof is given up, and its gap reported."""
    if search.time_limit:
        return np.inf
    auto = 45.0 if cache.scorer.patient else _IMPATIENT_SECONDS
    return {"auto": auto, "exact": 600.0}.get(search.method, 0.0)


def choose(cache: ScoreCache, space: Space, search: Search) -> str:
    """One of `METHODS`, "quick" or "unlimited". What cannot be afforded is refused."""
    size = len(cache.nodes)
    if size > _MANY_NODES and _heuristic(cache, space, "hill-climbing", 0).bytes > MOST_BYTES:
        raise InputError(
            f"Even a hill climb among these {size:,} variables would need more than "
            f"{MOST_BYTES / 1e9:g} GB of memory. Leave out variables, or rule out arcs with tiers."
        )
    if search.method not in ("auto", "exact"):
        return search.method
    if space.unlimited.any():
        return "unlimited"
    if size <= wide.CANDIDATES + 1:
        return "exact"
    work = cache.estimate(space)
    obstacle = _obstacle(cache, work)
    if search.method == "exact":
        if obstacle:
            raise InputError(f"{obstacle} {_alternative(cache, space)}")
        return "exact"
    if not (cache.scorer.patient or search.time_limit):
        return "quick" if obstacle or work.core_seconds > _IMPATIENT_SECONDS else "exact"
    patience = min(_AUTO_CORE_SECONDS, search.time_limit or np.inf)
    cheap = work.sets <= _AUTO_SETS and work.core_seconds <= patience
    if not obstacle and (cheap or work.sets <= _heuristic(cache, space, "wide", 0).sets):
        return "exact"
    return "wide"


def budget_for_proof(cache: ScoreCache, space: Space, search: Search) -> float:
    """Where no parent limit is set: the seconds of one core that a proof may take."""
    if search.method == "exact" or search.time_limit:
        return min(search.time_limit or np.inf, _MOST_CORE_SECONDS)
    return unlimited.proof_budget(cache, space) if cache.scorer.regressions else _AUTO_CORE_SECONDS


def proof_limit(
    cache: ScoreCache, space: Space, search: Search, needed: int, budget: float, progress: Progress
) -> int | None:
    """The parent limit to prove under, best at least `needed`; None if none is affordable."""
    affordable = partial(unlimited.affordable_limit, cache, space)
    trials = partial(cache.trial_seconds, progress=progress)
    if _hurried(cache, search):
        # Under the limit that is needed, a proof is worth a moment whatever the budget. One a
        # little lower proves nothing, but may well find a better network that keeps it.
        return (
            affordable(needed, budget, trials)
            or affordable(needed, unlimited.UNNOTICED_SECONDS, trials, most=needed)
            or affordable(max(needed - 1, unlimited.USEFUL_LIMIT), budget, trials)
        )
    # With time to spare: any limit that is quick, or else room for one more parent than is needed.
    wanted = max(needed + 1, CLASSIC_MAX_PARENTS)
    if limit := affordable(wanted, min(budget, _QUICK_CORE_SECONDS), trials):
        return limit
    unbounded = budget == _MOST_CORE_SECONDS
    for limit in range(wanted, needed - 1, -1):
        work = cache.estimate(within := space.within(limit))
        left = budget - work.core_seconds
        if left < 0 or _obstacle(cache, work):
            continue
        if unbounded or (work.sets <= _AUTO_SETS and trials(within) <= left):
            return limit
    if unbounded and search.method == "exact":
        choose(cache, space.within(needed), search)  # It is refused here.
    return None


def estimate(cache: ScoreCache, space: Space, search: Search) -> Plan:
    method = choose(cache, space, search)
    if method == "unlimited" and not _hurried(cache, search):
        return estimate(cache, space.within(CLASSIC_MAX_PARENTS), search)
    exact = method == "exact"
    if method in ("unlimited", "quick"):
        plan = _answer_first(cache, space, search)
    else:
        plan = _exact(cache, space) if exact else _heuristic(cache, space, method, search.restarts)
    limit, data = search.time_limit or np.inf, cache.data
    seconds = min(cache.workload.setup_seconds + plan.seconds + _TABLES_SECONDS, limit)
    open_ended = exact and len(cache.nodes) > dynamic.MOST_NODES
    return plan._replace(
        seconds=seconds,
        bytes=plan.bytes + _BYTES_PER_CELL * data.n_stored * len(data.columns),
        hard_proof=min(effort(cache, search), limit - seconds) if open_ended else 0.0,
    )


def _hurried(cache: ScoreCache, search: Search) -> bool:
    return search.method != "exact" and not search.time_limit and cache.scorer.regressions


def _answer_first(cache: ScoreCache, space: Space, search: Search) -> Plan:
    sets, seconds, memory, _ = unlimited.first_answer(cache, space)
    seconds *= 1 + search.restarts
    budget = budget_for_proof(cache, space, search) if space.unlimited.any() else 0.0
    limit = unlimited.affordable_limit(cache, space, unlimited.USEFUL_LIMIT, budget, lambda _: 0.0)
    if limit is None:
        return Plan(METHODS["wide"], sets, seconds, memory)
    proof = cache.estimate(space.within(limit))
    seconds += _LEFT_TO_FIT * proof.seconds
    return Plan(METHODS["exact"], proof.sets, seconds, memory + proof.bytes)


def _exact(cache: ScoreCache, space: Space) -> Plan:
    scoring, size = cache.estimate(space), len(cache.nodes)
    if size <= dynamic.MOST_NODES:
        seconds, memory = dynamic.cost(int(space.allowed.any(axis=1).sum()))
        seconds /= 2  # It is often spared, by splitting or by integer programming.
    else:  # A proof's length depends on the scores. It is usually of the order of the scoring.
        seconds, memory = 0.5 + scoring.seconds, 5e7
    return Plan(METHODS["exact"], scoring.sets, scoring.seconds + seconds, scoring.bytes + memory)


def _heuristic(cache: ScoreCache, space: Space, method: str, restarts: int) -> Plan:
    """A step changes a node or two, and then scores each of their neighbouring sets."""
    size, space = len(cache.nodes), space.within(_MANY_PARENTS)
    # Steps for each node, and the nodes' worth of new sets that they lead to.
    steps_per_node, visits = {
        "tabu": (2 + local.TABU_PATIENCE, 4),
        "annealing": (2 + local.ANNEALING_STEPS, 8),
    }.get(method, (2, 1.5))
    runs = 1 + restarts / 2
    steps = size * steps_per_node * runs
    two_more = np.minimum(space.limits, space.required.sum(axis=1) + 2)
    typical = cache.estimate(space._replace(limits=two_more))
    sets = size + space.allowed.sum() * (1 + visits * runs)
    everything = cache.estimate(space).sets
    seconds = min(sets, everything) / typical.sets * typical.seconds
    if method == "wide":
        nearby = wide.narrowed(cache, space, np.zeros((size, size)), wide.CANDIDATES + 4)
        last_round = cache.estimate(nearby)
        sets += 2 * last_round.sets
        seconds += last_round.seconds  # All rounds fit twice as many, but most of them cheaply.
        steps += 50 * size
    sets = min(sets, everything)
    seconds += steps * (2e-4 + 2e-8 * size**2)
    memory = sets / typical.sets * typical.bytes + 100 * size**2
    return Plan(METHODS[method], int(sets), float(seconds), float(memory))


def _obstacle(cache: ScoreCache, work: Work) -> str | None:
    """Why an exact search of this size is out of reach."""
    sets = f"{work.sets:,}" if work.sets < 1e12 else f"{work.sets:.1e}"
    scale = f"An exact search of these {len(cache.nodes)} variables has {sets} parent sets to score"
    if work.bytes > MOST_BYTES:
        return f"{scale}, which would need more than {MOST_BYTES / 1e9:g} GB of memory."
    if work.core_seconds > _MOST_CORE_SECONDS:
        return f"{scale}, which would take more than a day of processor time."
    large = len(cache.nodes) > dynamic.MOST_NODES and work.sets > _MOST_UNPRUNED_SETS
    if large and not cache.scorer.penalised:
        return f"{scale}, and with no penalty none of them can be ruled out."
    return None


def _alternative(cache: ScoreCache, space: Space) -> str:
    fewest = max(int(space.required.sum(axis=1).max()), 1)
    fitting = None
    for limit in range(fewest, int(space.limits.max())):
        lower = space._replace(limits=np.minimum(space.limits, limit))
        if _obstacle(cache, cache.estimate(lower)):
            break
        fitting = limit
    narrower = f"lower the parent limit to {fitting}" if fitting else "leave out variables"
    return f'Use the search "auto", {narrower}, or rule out arcs with tiers.'
