"""Local scores for the searches: one score on one Dataset, with nothing fitted twice."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError, require_type
from bnengine.graph.constraints import Constraints, Space
from bnengine.graph.network import arrows
from bnengine.models.base import UNSCORABLE, Fits, describe_flags, pack
from bnengine.scores.base import Score
from bnengine.scores.cache.parent_sets import count_sets, extended, sample_sets, set_sizes
from bnengine.scores.cache.store import FitStore
from bnengine.scores.priors import UNIFORM, StructurePrior
from bnengine.work import CORES, Progress, part, silent

TIE = 1e-6
"""Scores closer than this differ by rounding only."""


class Scored(NamedTuple):
    children: Ints
    parents: Ints
    scores: Floats


class Work(NamedTuple):
    """What scoring every allowed parent set would take, on all cores and on one."""

    sets: int
    seconds: float
    bytes: float
    core_seconds: float


class Evaluation(NamedTuple):
    """One parent set, as `on_evaluation` sees it. A skipped set's score is an upper bound."""

    node: str
    parents: tuple[str, ...]
    score: float
    flags: str


class ScoreCache:
    """Scores batches of parent sets, shaped as `models/base.py` describes.

    It is cheap to make: the fits stay with the Dataset, and serve every score on the same model.
    """

    def __init__(
        self,
        data: Dataset,
        score: Score,
        prior: StructurePrior = UNIFORM,
        on_evaluation: Callable[[Evaluation], object] | None = None,
    ) -> None:
        require_type(prior, StructurePrior, 'the prior as in StructurePrior("koivisto")')
        if refusal := score.refusal(data):
            raise InputError(refusal)
        self.data, self.scorer, self.prior = data, score, prior
        self.nodes = tuple(sorted(data.nodes))
        self._penalty = score.penalty(data)
        self._on_evaluation = on_evaluation
        self._reported: set[int] = set()
        self._store: FitStore | None = None
        prior.check(self.nodes)

    @property
    def store(self) -> FitStore:
        # Python 3.11's cached_property has one lock for all instances: replicates would queue.
        self._store = self._store or FitStore.of(self.data, self.scorer.recipe(self.data))
        return self._store

    def names(self, parents: Ints) -> tuple[str, ...]:
        return tuple(self.nodes[parent] for parent in parents.tolist() if parent >= 0)

    def space(self, constraints: Constraints) -> Space:
        self.data.refuse_set_aside(constraints.names())
        allowed, required, limits = constraints.space(self.nodes)
        allowed &= self.scorer.allowed(self.data)
        if (required & ~allowed).any():
            child, parent = np.argwhere(required & ~allowed)[0]
            raise InputError(
                f"The arc {arrows([self.nodes[parent], self.nodes[child]])} is required, but under "
                f"{self.scorer.name} a categorical node can have only categorical parents. "
                "Choose another score or drop the arc."
            )
        return Space(allowed, required, np.minimum(limits, allowed.sum(axis=1)))

    def fits(self, children: Ints, parents: Ints) -> Fits:
        with self.store.lock:
            return self.store.take(self._evaluate(children, parents, silent, None)[0])

    def score(
        self,
        children: Ints,
        parents: Ints,
        progress: Progress = silent,
        floor: Floats | None = None,
    ) -> Floats:
        """Minus infinity where unscorable. One that is below its `floor` may be only a bound."""
        with self.store.lock:
            return self._evaluate(children, parents, progress, floor)[1]

    def finish(self, children: Ints, parents: Ints, fits: Fits) -> Floats:
        """The scores of these fits."""
        valid = fits.flags & UNSCORABLE == 0
        sizes = set_sizes(parents)[valid]
        scores = np.full(len(children), -np.inf)
        scores[valid] = self.scorer.finish(self.data, fits.value[valid], fits.df[valid], sizes)
        if not self.prior.flat:
            scores += self.prior.log_prior(self.nodes, children, parents)
        return scores

    def cost(self, children: Ints, parents: Ints) -> Floats:
        return self.store.model.cost(children, parents)

    def enumerate(self, space: Space, progress: Progress = silent, prune: bool = True) -> Scored:
        """Every scorable parent set or, pruned, those that beat all their allowed subsets.

        Only these can be in a best network. Smaller sets go first, to start larger ones from.
        """
        optional = space.allowed & ~space.required
        children: Ints = np.arange(len(self.nodes), dtype=np.int32)
        parents = pack([np.flatnonzero(row).tolist() for row in space.required])
        last, floor = np.full(len(children), -1), np.full(len(children), -np.inf)
        counts = count_sets(space).sum(axis=0)
        shares = np.append(0, counts.cumsum() / counts.sum())
        levels = []
        with self.store.lock:
            for size in range(len(counts)):
                step = part(progress, shares[size], shares[size + 1])
                numbers, scores = self._evaluate(children, parents, step, floor if prune else None)
                kept = scores > (floor + TIE if prune else -np.inf)
                levels.append(Scored(children[kept], parents[kept], scores[kept]))
                if size + 1 == len(counts):
                    break
                # The extra last entry answers for -1: the subsets that lack a required parent.
                best = np.full(self.store.index.size + 1, -np.inf)
                best[numbers] = np.maximum(floor, scores)
                children, parents, last = extended(children, parents, last, optional, space.limits)
                floor = best[self.store.index.subsets(children, parents)].max(axis=1)
        return _joined(levels)

    def estimate(self, space: Space) -> Work:
        """From the counts of sets, and the model's cost for a few of each node and size."""
        children, samples, weights = sample_sets(space)
        model, total = self.store.model, float(count_sets(space).sum())
        fitting, keeping = float((weights * model.cost(children, samples)).sum()), 4e-7 * total
        seconds = fitting / (CORES if model.threadsafe else 1) + keeping
        record = 160 + 16 * samples.shape[1] + len(self.nodes) / 4
        sizes = record + 12 * model.state_size(children, samples)
        return Work(int(total), seconds, float((weights * sizes).sum()), fitting + keeping)

    def _evaluate(
        self, children: Ints, parents: Ints, progress: Progress, floor: Floats | None
    ) -> tuple[Ints, Floats]:
        children = np.ascontiguousarray(children, np.int32)
        parents = np.ascontiguousarray(parents, np.int32)
        if floor is None or self._penalty is None:
            floor, price = np.full(len(children), -np.inf), 0.0
        else:
            price = float(self._penalty.per_parameter)
            floor = floor + self._penalty.per_parent * set_sizes(parents) + self._penalty.per_node
            if not self.prior.flat:
                floor -= self.prior.log_prior(self.nodes, children, parents)
        numbers = self.store.fit(children, parents, floor, price, progress)
        fits = self.store.take(numbers)
        scores = self.finish(children, parents, fits)
        if self._on_evaluation:
            for s, number in enumerate(numbers.tolist()):
                if number not in self._reported:
                    self._reported.add(number)
                    names = self.nodes[children[s]], self.names(parents[s])
                    flags = describe_flags(fits.flags[s])
                    self._on_evaluation(Evaluation(*names, float(scores[s]), flags))
        return numbers, scores


def _joined(levels: list[Scored]) -> Scored:
    children = np.concatenate([level.children for level in levels])
    parents = np.full((len(children), levels[-1].parents.shape[1]), -1, np.int32)
    start = 0
    for level in levels:
        parents[start : start + len(level.parents), : level.parents.shape[1]] = level.parents
        start += len(level.parents)
    return Scored(children, parents, np.concatenate([level.scores for level in levels]))
