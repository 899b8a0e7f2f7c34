"""The probability of each arc, averaged over all the networks that the constraints allow."""

from collections import Counter

import numpy as np

from bnengine.errors import InputError, count, listing
from bnengine.graph.constraints import CLASSIC_MAX_PARENTS, Space
from bnengine.graph.network import arrows
from bnengine.inference.averaging.dag_sums import exact_probabilities
from bnengine.inference.averaging.sampler import CHAINS, TARGET_ERROR, Sample, sample_probabilities
from bnengine.inference.simulation.generator import seeded
from bnengine.inference.stability.support import ArcSupport, arc_table, problem_of
from bnengine.models.inflation import weights_effect
from bnengine.scores.cache.parent_sets import count_sets
from bnengine.scores.cache.score_cache import ScoreCache
from bnengine.scores.registry import all_scores
from bnengine.search.result import Result
from bnengine.work import CORES, Progress, part, silent

MOST_EXACT_NODES = 20
MOST_SETS = 5_000_000
_USUAL_SETS = 1_000_000


def arc_probabilities(result: Result, seed: int = 0, *, progress: Progress = silent) -> ArcSupport:
    """Posterior probabilities under the score, structure prior and constraints of `result`.

    They are exact up to `MOST_EXACT_NODES` nodes. Beyond, networks are sampled with `seed`, and
    the notes say how well independent chains agreed.

    Args:
        result: of `learn`, with its data.
        seed: as above.
        progress: told the share done and what is happening. Raise in it to cancel.

    Returns:
        The probability of each arc.

    Raises:
        InputError: if the score is no marginal likelihood, or there are too many parent sets.
    """
    problem, rng = problem_of(result), seeded(seed)
    cache, space, limit = _prepared(result)
    nodes = cache.nodes
    fitting, summing = _seconds(cache, space)
    split = fitting / (fitting + summing)
    scored = cache.enumerate(space, part(progress, 0, split), prune=False)
    if lacking := [nodes[node] for node in np.setdiff1d(range(len(nodes)), scored.children)]:
        raise InputError(f"No parent set that is allowed for {listing(lacking)} can be scored.")

    scored = scored._replace(scores=scored.scores / weights_effect(problem.data))
    notes, converged = [], True
    if limit is not None:
        notes.append(
            f"The networks weighed have at most {count(limit, 'parent')} for each variable."
        )
    if len(nodes) <= MOST_EXACT_NODES:
        kind, draws = "exact", 0
        shares = exact_probabilities(len(nodes), *scored, part(progress, split, 1))
    else:
        sample = sample_probabilities(len(nodes), *scored, rng, part(progress, split, 1))
        kind, draws, shares = "sampled", sample.draws, sample.probabilities
        converged = bool(sample.errors.max() <= TARGET_ERROR)
        notes.append(_convergence(sample, cache, converged))
    shares[space.required] = 1.0
    table, learned = arc_table(nodes, shares), result.network.arcs
    return ArcSupport(
        kind, problem.data.nodes, table, draws, seed, tuple(notes), learned, converged
    )


def posterior_seconds(result: Result) -> float:
    """Roughly how long `arc_probabilities` will take. Raises its refusal, if it has one."""
    return sum(_seconds(*_prepared(result)[:2]))


def _prepared(result: Result) -> tuple[ScoreCache, Space, int | None]:
    """With the parent limit that had to be set, if the constraints have none."""
    problem = problem_of(result)
    if not problem.score.posterior:
        suited = [
            name
            for name, score in all_scores().items()
            if score.posterior and not score.refusal(problem.data)
        ]
        raise InputError(
            f'The score "{problem.score.name}" does not measure how probable a network is. '
            f"Use a bootstrap, or learn with one of {listing(suited)}."
        )
    cache = ScoreCache(problem.data, problem.score, problem.prior)
    whole = cache.space(problem.constraints)
    needed = max(Counter(child for _, child in result.network.arcs).values(), default=1)
    limit = max(needed + 1, CLASSIC_MAX_PARENTS)
    while limit > needed and count_sets(whole.within(limit)).sum() > _USUAL_SETS:
        limit -= 1
    space = whole.within(limit)
    if (sets := cache.estimate(space).sets) > MOST_SETS:
        raise InputError(
            f"Arc probabilities need the score of all {sets:,.0f} parent sets, and the limit is "
            f"{MOST_SETS:,}. Lower the parent limit, set tiers, or use a bootstrap."
        )
    return cache, space, limit if (space.limits < whole.limits).any() else None


def _seconds(cache: ScoreCache, space: Space) -> tuple[float, float]:
    """For scoring the parent sets, and for summing or sampling."""
    work, n_nodes = cache.estimate(space), len(cache.nodes)
    if n_nodes <= MOST_EXACT_NODES:
        return work.seconds, 0.01 + 6e-9 * 3.0**n_nodes
    return work.seconds, (0.7 * n_nodes + 5e-5 * work.sets) / min(CORES, CHAINS)


def _convergence(sample: Sample, cache: ScoreCache, converged: bool) -> str:
    worst = sample.errors.max()
    if converged:
        return f"{CHAINS} independent chains agree: no arc's standard error exceeds {worst:.3f}."
    children, parents = np.nonzero(sample.errors > TARGET_ERROR)
    doubtful = sorted(zip(-sample.errors[children, parents], parents, children, strict=True))
    shown = ", ".join(arrows([cache.nodes[a], cache.nodes[b]]) for _, a, b in doubtful[:6])
    return (
        f"Not converged: {CHAINS} independent chains still differ on {len(doubtful)} arcs, with "
        f"standard errors up to {worst:.2f}, most of all on {shown}. For exact probabilities, "
        f"keep to {MOST_EXACT_NODES} nodes."
    )
