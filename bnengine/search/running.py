"""Running the chosen search, from its starting network to its time limit."""

import numpy as np

from bnengine.arrays import Bools
from bnengine.errors import InputError, listing
from bnengine.graph.constraints import Space
from bnengine.graph.network import Network, arrows
from bnengine.models.base import UNSCORABLE, describe_flags
from bnengine.scores.cache.score_cache import TIE, ScoreCache
from bnengine.search import planning
from bnengine.search.choices import Choices
from bnengine.search.common import OutOfTimeError, as_matrix, parent_sets, with_time_limit
from bnengine.search.exact import dynamic, proof
from bnengine.search.heuristic import local, wide
from bnengine.search.heuristic.walk import Walk, nearest_allowed
from bnengine.search.planning import METHODS, budget_for_proof, choose, proof_limit
from bnengine.search.result import Search
from bnengine.search.summary import OUT_OF_TIME, Found, as_network
from bnengine.search.surrogate.refinement import improvements
from bnengine.search.unlimited import needed_limit
from bnengine.work import Progress, part

_MOST_PROOFS = 4
_LOCAL_SEARCHES = {"tabu": local.tabu, "annealing": local.anneal}


def run(
    cache: ScoreCache, space: Space, search: Search, progress: Progress, most: float = np.inf
) -> Found:
    """`most` caps the seconds' worth of work that integer programming may put into a proof."""
    method, effort = choose(cache, space, search), min(planning.effort(cache, search), most)
    cache.prepare(part(progress, 0, preparing := 0.3 if cache.data.has_gaps else 0.05))
    progress = with_time_limit(part(progress, preparing, 1), search.time_limit)
    if space.required.any():
        _refuse_unscorable(cache, space)
    if method == "unlimited":
        return _unlimited(cache, space, search, effort, progress)
    if method != "exact":
        return _walk(cache, space, search, method, progress)
    found = Found(space.required)
    if len(cache.nodes) > dynamic.MOST_NODES or search.time_limit or search.start:
        # The proof may not finish, and then the answer should be no worse than a climb's.
        first = "hill-climbing" if cache.scorer.patient else "quick"
        found = _walk(cache, space, search, first, part(progress, 0, 0.02))
    return _prove(cache, space, found, effort, part(progress, 0.02, 1))


def _prove(
    cache: ScoreCache, space: Space, known: Found, effort: float, progress: Progress
) -> Found:
    size = len(cache.nodes)
    scoring = 0.9 if size <= 20 else 0.5
    try:
        choices = Choices.of(size, *cache.enumerate(space, part(progress, 0, scoring)))
    except OutOfTimeError:
        return known._replace(notes=tuple(dict.fromkeys([*known.notes, OUT_OF_TIME])))
    if (choices.parents < 0).all(axis=1).sum() < size:
        _refuse_unscorable(cache, space)
    arcs, gap = proof.best_arcs(choices, known.arcs, effort, part(progress, scoring, 1))
    unproved = (
        "The proof was stopped before its end. This is the best network found, and none scores "
        f"more than {gap:,.2f} higher."
    )
    return Found(arcs, METHODS["exact"], gap, notes=(unproved,) if gap else ())


def _unlimited(
    cache: ScoreCache, space: Space, search: Search, effort: float, progress: Progress
) -> Found:
    """See `unlimited.py`."""
    quick, budget = cache.scorer.regressions, budget_for_proof(cache, space, search)
    first = _walk(
        cache, space, search, "quick" if quick else "hill-climbing", part(progress, 0, 0.5)
    )
    best = prove_within(
        cache, space, search, first, budget, min(effort, budget), part(progress, 0.5, 1)
    )
    if best is first and not quick and OUT_OF_TIME not in first.notes:
        return _walk(cache, space, search, "wide", part(progress, 0.5, 1))
    return best


def prove_within(
    cache: ScoreCache,
    space: Space,
    search: Search,
    best: Found,
    budget: float,
    effort: float,
    progress: Progress,
) -> Found:
    """`best` or a better network, proved if scoring that takes at most `budget` core-seconds."""
    for attempt in range(_MOST_PROOFS):
        step = part(progress, 1 - 0.2**attempt, 1 - 0.2 ** (attempt + 1))
        needed = needed_limit(best.arcs, space)
        try:
            step(0.0, "Fitting models")
            limit = proof_limit(cache, space, search, needed, budget, part(step, 0, 0))
            if limit is None or (limit < needed and attempt):
                break
            within = space.within(limit)
            proved = _prove(cache, within, best, effort, step)
            walk = Walk(cache, space, proved.arcs)
            if walk.score < cache.score(*parent_sets(best.arcs)).sum() - TIE:
                break  # The limit was too low for the best network known.
            if (within.limits == space.limits).all() or OUT_OF_TIME in proved.notes:
                return proved
            best = Found(proved.arcs, METHODS["wide"])
            local.climb(walk, np.random.default_rng(0), part(step, 1, 1))
        except OutOfTimeError:
            return best._replace(notes=tuple(dict.fromkeys([*best.notes, OUT_OF_TIME])))
        if len(walk.steps) == 1:
            return proved._replace(limit=limit)
        best = Found(walk.arcs, METHODS["wide"])
    return best


def _walk(
    cache: ScoreCache, space: Space, search: Search, method: str, progress: Progress
) -> Found:
    _refuse_unscorable(cache, space)
    walk = Walk(cache, space, _start(cache, space, search.start))
    notes = []
    if search.start and (lost := set(search.start.arcs) - set(as_network(cache, walk.arcs).arcs)):
        notes.append(
            f"The search started without {', '.join(map(arrows, sorted(lost)[:8]))}"
            f"{' and more' * (len(lost) > 8)}, which the constraints or the score rule out."
        )
    rng = np.random.default_rng(search.seed)
    share = 0.3 if method == "wide" else 1.0
    try:
        if method == "quick":
            for arcs in improvements(cache, space, walk.arcs, 1 + search.restarts, rng, progress):
                walk.jump(arcs, "reorder")
        else:
            rule = _LOCAL_SEARCHES.get(method, local.climb)
            local.with_restarts(rule, walk, search.restarts, rng, part(progress, 0, share))
        if method == "wide":
            wide.search_widely(walk, rng, part(progress, share, 1))
    except OutOfTimeError:
        notes.append(OUT_OF_TIME)
    walk.return_to_best()
    return Found(walk.best, METHODS.get(method, METHODS["wide"]), None, walk.steps, tuple(notes))


def _start(cache: ScoreCache, space: Space, start: Network | None) -> Bools:
    """As much of the given network as keeps the constraints and can be scored."""
    if start is None:
        return space.required
    if unknown := set(start.nodes) - {*cache.data.table_columns, *cache.nodes}:
        raise InputError(
            f"The start network has {listing(sorted(unknown))}, which the data lack. "
            "Correct the names, or start from nothing."
        )
    arcs = nearest_allowed(as_matrix(start, cache.nodes), space)
    scorable = np.isfinite(cache.score(*parent_sets(arcs)))
    return np.where(scorable[:, None], arcs, space.required)


def _refuse_unscorable(cache: ScoreCache, space: Space) -> None:
    children, parents = parent_sets(space.required)
    flags = cache.fits(children, parents).flags & UNSCORABLE
    if flags.any():
        child = np.flatnonzero(flags)[0]
        required = listing(cache.names(parents[child]))
        model = f"the required {required} as parents" if required else "no parents"
        remedy = "Require fewer arcs, or leave" if required else "Choose another score, or leave"
        raise InputError(
            f'"{cache.nodes[child]}" with {model} is {describe_flags(flags[child])}. '
            f"{remedy} out a column."
        )
