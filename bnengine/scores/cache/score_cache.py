"""Local scores for the searches: one score on one Dataset, with nothing fitted twice."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.errors import InputError, require_type
from bnengine.graph.constraints import Constraints, Space
from bnengine.graph.network import Network, arrows
from bnengine.models.base import UNSCORABLE, Fits, Workload, describe_flags, pack
from bnengine.models.inflation import inflation
from bnengine.scores.base import Score
from bnengine.scores.cache.parent_sets import count_sets, extended, sample_sets, set_sizes
from bnengine.scores.cache.store import FitStore
from bnengine.scores.criteria import criterion_penalty
from bnengine.scores.priors import UNIFORM, StructurePrior
from bnengine.work import CORES, Progress, part, silent

TIE = 1e-6
"""Scores closer than this differ by rounding only."""
KEEPING = 4e-7
"""Seconds for keeping the books of one set."""


class Scored(NamedTuple):
    children: Ints
    parents: Ints
    scores: Floats


class Work(NamedTuple):
    """What scoring every allowed parent set would take.

    `seconds` is the time to expect here. `core_seconds` is that of fitting every set in its
    simplest form on one core: it is the same on every machine, and so may decide between searches.
    """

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
        if prior.kind == UNIFORM.kind:
            prior = replace(prior, kind=score.structure_prior)
        self.data, self.scorer, self.prior = data, score, prior
        self.nodes = tuple(sorted(data.nodes))
        self._penalty = score.penalty(data)
        self._on_evaluation = on_evaluation
        self._reported: set[int] = set()
        self._store: FitStore | None = None
        self._surcharge: Floats | None = None
        prior.check(self.nodes)

    @property
    def store(self) -> FitStore:
        # Python 3.11's cached_property has one lock for all instances: replicates would queue.
        return self._store or self.prepare(silent)

    def prepare(self, progress: Progress) -> FitStore:
        """Impute and build the models, which the first score would otherwise do in silence."""
        self._store = FitStore.of(self.data, self.scorer.recipe(self.data), progress)
        return self._store

    @property
    def workload(self) -> Workload:
        """It imputes nothing and fits nothing."""
        recipe, data = self.scorer.recipe(self.data), self.data
        if not (recipe.outline or data.has_gaps):
            return self.store.model
        if (Workload, recipe) not in data.memo:
            data.memo[Workload, recipe] = recipe.workload(data)
        workload: Workload = data.memo[Workload, recipe]
        return workload

    def names(self, parents: Ints) -> tuple[str, ...]:
        return tuple(self.nodes[parent] for parent in parents.tolist() if parent >= 0)

    def space(self, constraints: Constraints) -> Space:
        self.data.refuse_set_aside(constraints.names())
        space = constraints.space(self.nodes)
        return space.only(self.scorable(space.required, "is required, but", "Drop the arc."))

    def check_arcs(self, network: Network) -> None:
        """Refuse a network with an arc that cannot be scored."""
        number = {name: position for position, name in enumerate(self.nodes)}
        arcs = np.zeros((len(number),) * 2, bool)
        for parent, child in network.arcs:
            arcs[number[child], number[parent]] = True
        self.scorable(arcs, "cannot be scored:")

    def scorable(self, needed: Bools, verb: str, remedy: str = "") -> Bools:
        """The arcs that can be scored, refusing any of the `needed` ones that cannot."""
        possible = np.ones_like(needed)
        for reason, arcs in self.scorer.impossible_arcs(self.data).items():
            if (needed & arcs).any():
                child, parent = np.argwhere(needed & arcs)[0]
                arc = arrows([self.nodes[parent], self.nodes[child]])
                raise InputError(f"The arc {arc} {verb} {reason}. {remedy}".strip())
            possible &= ~arcs
        return possible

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
        scores[valid] = self.scorer.finish(
            self.data, children[valid], fits.value[valid], fits.df[valid], sizes
        )
        return np.asarray(scores + self.structure(children, parents))

    def structure(self, children: Ints, parents: Ints) -> Floats | float:
        """What a set's score gets from its arcs alone: the prior, and any surcharge."""
        prior = 0.0 if self.prior.flat else self.prior.log_prior(self.nodes, children, parents)
        if not (inflated := inflation(self.data)):
            return prior
        surcharge = self.surcharge[children[:, None], parents].sum(axis=1)
        return np.asarray(inflated.overall * prior - surcharge)

    @property
    def surcharge(self) -> Floats:
        """[child, parent], with a last column of zeros: what an arc costs beyond the usual because
        its chance gains are larger, by the design or by imputed values."""
        if self._surcharge is None:
            data, size = self.data, len(self.nodes)
            self._surcharge = np.zeros((size, size + 1))
            if (inflated := inflation(data)) and self.scorer.penalised:
                columns = [data.columns[node] for node in self.nodes]
                equations = [one.n_predictors for one in columns]
                price = criterion_penalty(self.scorer.strictness, data, inflated=False).price(
                    np.arange(size)
                )
                usual = np.outer(price * equations, [one.width for one in columns])
                usual += self.prior.arc_cost(size)
                self._surcharge[:, :-1] = (inflated.by_arc[:, :size] - inflated.overall) * usual
        return self._surcharge

    def enumerate(
        self, space: Space, progress: Progress = silent, prune: bool = True, thrifty: bool = False
    ) -> Scored:
        """Every scorable parent set or, pruned, those that beat all their allowed subsets.

        Only these can be in a best network. Smaller sets go first, to start larger ones from.
        A `thrifty` listing extends only the sets that it keeps, and so may miss some.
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
                if thrifty:
                    children, parents, last = children[kept], parents[kept], last[kept]
                children, parents, last = extended(children, parents, last, optional, space.limits)
                if not len(children):
                    break
                floor = best[self.store.index.subsets(children, parents)].max(axis=1)
        return joined(levels)

    def estimate(self, space: Space) -> Work:
        """From the counts of sets, and the model's cost for a few of each node and size."""
        children, samples, weights = sample_sets(space)
        model, total = self.workload, float(count_sets(space).sum())
        cost, expected = model.cost(children, samples), model.forecast(children, samples)
        seconds = weights @ expected / (CORES if model.threadsafe else 1) + KEEPING * total
        record = 160 + 16 * samples.shape[1] + len(self.nodes) / 4
        memory = (weights * (record + 12 * model.state_size(children, samples))).sum()
        core_seconds = (weights * cost).sum() + KEEPING * total
        return Work(int(total), float(seconds), float(memory), float(core_seconds))

    def trial_seconds(self, space: Space, progress: Progress) -> float:
        """What trying wider forms adds to `core_seconds`. To know that, it fits a little."""
        children, samples, weights = sample_sets(space)
        with self.store.lock:
            return float(
                (weights * self.store.model.trial_seconds(children, samples, progress)).sum()
            )

    def _evaluate(
        self, children: Ints, parents: Ints, progress: Progress, floor: Floats | None
    ) -> tuple[Ints, Floats]:
        children = np.ascontiguousarray(children, np.int32)
        parents = np.ascontiguousarray(parents, np.int32)
        if floor is None or self._penalty is None:
            floor, price = np.full(len(children), -np.inf), np.zeros(len(children))
        else:
            price = self._penalty.price(children)
            floor = floor + self._penalty.per_parent * set_sizes(parents) + self._penalty.per_node
            floor -= self.structure(children, parents)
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


def joined(levels: list[Scored]) -> Scored:
    children = np.concatenate([level.children for level in levels])
    parents = np.full(
        (len(children), max(level.parents.shape[1] for level in levels)), -1, np.int32
    )
    start = 0
    for level in levels:
        parents[start : start + len(level.parents), : level.parents.shape[1]] = level.parents
        start += len(level.parents)
    return Scored(children, parents, np.concatenate([level.scores for level in levels]))
