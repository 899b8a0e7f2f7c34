"""Arc probabilities of networks too large to sum over, from independent chains that must agree."""

from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.inference.averaging.gibbs import Menu, make_menu, walk
from bnengine.scores.cache.set_index import SetIndex
from bnengine.work import Progress, in_parallel, part, silent

CHAINS = 8
TARGET_ERROR = 0.02
_BLOCK = 9
_COOLING_STAGES = 20
_SWEEPS_PER_ROUND = 40
_FEWEST_ROUNDS, _MOST_ROUNDS = 5, 60
_MASS_LEFT_OUT = 1e-3
_SETS_PER_CALL = 1e7


class Sample(NamedTuple):
    """Matrices indexed [child, parent]. `errors` are standard errors, from the chains' spread."""

    probabilities: Floats
    errors: Floats
    draws: int


def sample_probabilities(
    n_nodes: int,
    children: Ints,
    parents: Ints,
    scores: Floats,
    rng: np.random.Generator,
    progress: Progress = silent,
) -> Sample:
    """Cool each chain from a random network, then run them until they agree or time is up."""
    menu = _menu(n_nodes, children, parents, scores, part(progress, 0.0, 0.03))
    affinity, block = _affinity(menu), min(_BLOCK, n_nodes)
    sizes = np.split((menu.parents >= 0).sum(axis=1), menu.first[1:-1])
    barest: Ints = menu.first[:-1] + np.array([own.argmin() for own in sizes], np.int64)
    chains = [(barest.copy(), stream) for stream in rng.spawn(CHAINS)]
    stride = max(1, int(_SETS_PER_CALL / (block * len(menu.scores) / n_nodes + 2e5)))

    def advance(menu: Menu, steps: int, share: float, activity: str) -> Floats:
        def stretch(job: tuple[int, int]) -> Floats:
            chosen, stream = chains[job[0]]
            return walk(menu, chosen, affinity, block, job[1], stream)

        counts = np.zeros((CHAINS, n_nodes, n_nodes))
        for start in range(0, steps, stride):
            jobs = [(chain, min(stride, steps - start)) for chain in range(CHAINS)]
            for chain, seen in enumerate(in_parallel(stretch, jobs)):
                counts[chain] += seen
                progress(share, activity)
        return counts

    steps = _SWEEPS_PER_ROUND * n_nodes // block
    hottest = 1 / max(-menu.scores[barest].min(), 1.0)
    for stage, power in enumerate(np.geomspace(hottest, 1.0, _COOLING_STAGES)):
        warmer = make_menu(menu.first, menu.parents, menu.scores * power)
        advance(warmer, steps // 5, 0.03 + 0.1 * stage / _COOLING_STAGES, "Settling the chains")
    advance(menu, steps, 0.13, "Settling the chains")

    counts, done = np.zeros((CHAINS, n_nodes, n_nodes)), 0.0
    for rounds in range(1, _MOST_ROUNDS + 1):
        counts += advance(menu, steps, 0.15 + 0.85 * done, "Sampling until the chains agree")
        shares = counts / (rounds * steps)
        errors = shares.std(axis=0, ddof=1) / np.sqrt(CHAINS)
        if errors.max() <= TARGET_ERROR and rounds >= _FEWEST_ROUNDS:
            break
        needed = np.clip(rounds * (errors.max() / TARGET_ERROR) ** 2, _FEWEST_ROUNDS, _MOST_ROUNDS)
        done = max(done, rounds / needed)
    return Sample(shares.mean(axis=0), errors, CHAINS * rounds * steps)


def _menu(n_nodes: int, children: Ints, parents: Ints, scores: Floats, progress: Progress) -> Menu:
    """Leave out the sets that together hold less than `_MASS_LEFT_OUT` of the posterior.

    Taking parents away never makes a cycle, so a set's probability is at most its weight over that
    of its best subset.
    """
    kept, relative = [], np.empty(len(scores))
    for node in range(n_nodes):
        progress(node / n_nodes, "Setting aside negligible parent sets")
        rows = np.flatnonzero(children == node)
        relative[rows] = scores[rows] - scores[rows].max()
        rivals = _best_subsets(n_nodes, children[rows], parents[rows], scores[rows])
        bounds = np.exp(np.minimum(scores[rows] - rivals, 0))
        order = np.argsort(bounds, kind="stable")
        rows = rows[order[bounds[order].cumsum() > _MASS_LEFT_OUT / n_nodes]]
        kept.append(rows[np.argsort(-scores[rows], kind="stable")])
    rows = np.concatenate(kept)
    return make_menu(np.cumsum([0, *map(len, kept)]), parents[rows], relative[rows])


def _best_subsets(n_nodes: int, children: Ints, parents: Ints, scores: Floats) -> Floats:
    """The highest score among each set's proper subsets."""
    index = SetIndex(n_nodes)
    index.add(children, parents)
    subsets, sizes = index.subsets(children, parents), (parents >= 0).sum(axis=1)
    best = np.full(len(scores), -np.inf)
    for size in range(1, parents.shape[1] + 1):
        with_itself = np.append(np.maximum(scores, best), -np.inf)  # -1 is a subset not allowed.
        best[sizes == size] = with_itself[subsets[sizes == size]].max(axis=1)
    return best


def _affinity(menu: Menu) -> Floats:
    """How likely two nodes are to pick one another as parents, were cycles allowed."""
    n_nodes = len(menu.first) - 1
    picks = np.zeros((n_nodes, n_nodes + 1))
    for node in range(n_nodes):
        rows = slice(menu.first[node], menu.first[node + 1])
        weights = np.exp(menu.scores[rows])
        np.add.at(picks[node], menu.parents[rows], weights[:, None] / weights.sum())
    return picks[:, :-1] + picks[:, :-1].T + 0.2 / n_nodes
