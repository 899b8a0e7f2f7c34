"""A parent set's score is that of its best forms, which are found greedily.

1. Screening, once for each child and parent. A wider form is a candidate if it would pay half its
   price with that parent alone or, for a measurement, beside its three most correlated variables.
2. In a set, every parent begins in its simplest form. The one whose candidates did best in the
   screening tries them first, and then the next; a wider form stays if it raises the score.

Nothing here depends on which other sets were scored, so a proof of the best network still holds.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.families import FAMILIES
from bnengine.models.base import BOUNDED, UNSCORABLE, Batch, Fits, Model, pack
from bnengine.models.inflation import inflation
from bnengine.models.missing.tables import stacked
from bnengine.scores.additive.term_sets import Numbering, TermSets
from bnengine.scores.cache.score_cache import TIE
from bnengine.work import Progress, part, silent

_NEIGHBOURS = 3
_RELATED = 0.3
"""A weaker correlation explains too little to hide a curve."""
_SETS_AT_ONCE = 50_000
_TRIAL_SECONDS = 1e-6
"""For keeping the books of one trial."""


class BestForms(Model):
    """`price` is the criterion's for a parameter of each node, and `leeway` what screening spares.

    Where the design or gaps inflate chance gains, wider forms cost more. Unless the values are to
    be `plain` log-likelihoods, that surcharge is taken off them.
    """

    def __init__(
        self,
        data: Dataset,
        estimator: str,
        price: Floats,
        leeway: Floats,
        plain: bool,
        progress: Progress,
    ) -> None:
        nodes, forms = sorted(data.nodes), data.forms
        self._numbering = numbering = Numbering(nodes, data.adjust, forms)
        self._sets = TermSets(stacked(data), estimator, numbering, progress)
        self._price, self._leeway, self._plain = price, leeway, plain
        self._always_curved = np.array(
            [name in forms.curved for name in numbering.variables] + [False]
        )
        self._open = (numbering.extensions[:, 0] >= 0) & ~self._always_curved
        self._worth = np.where(self._open[:, None], np.nan, 0.0) * np.ones((len(nodes), 1, 2))
        self._neighbours = _neighbours(data, nodes, self._sets.correlations(len(nodes)))
        self._surcharge = np.zeros((len(nodes), len(nodes) + len(numbering.further) + 1))
        if inflated := inflation(data):
            equations = [data.columns[node].n_predictors for node in nodes]
            for number, term in enumerate(numbering.further, len(nodes)):
                own = [numbering.variables.index(name) for name in term.variables]
                excess = inflated.by_arc[:, own].max(axis=1) / inflated.overall - 1
                self._surcharge[:, number] = excess * 2 * leeway * equations * term.width

    def fit(self, batch: Batch) -> Fits:
        return self._choose(batch.children, batch.parents, batch.floor, batch.price, silent)[0]

    def fit_in_parts(self, batch: Batch, progress: Progress) -> Iterator[tuple[slice, Fits]]:
        """The stores of the terms share out the cores, so these parts only bound the memory."""
        size = len(batch.children)
        for start in range(0, size, _SETS_AT_ONCE):
            some = slice(start, min(start + _SETS_AT_ONCE, size))
            own, step = batch.part(some), part(progress, start / size, some.stop / size)
            yield some, self._choose(own.children, own.parents, own.floor, own.price, step)[0]

    def forms(self, child: int, parents: Sequence[int]) -> dict[str, int]:
        """The number of the form that each variable of this model takes."""
        children, sets = np.array([child], np.int32), pack([parents])
        hints = np.full(1, -np.inf), self._price[children], silent
        wider, variables = self._choose(children, sets, *hints)[1], self._variables(children, sets)
        steps = (wider >= 0).sum(axis=2) + self._always_curved[variables]
        pairs = zip(variables[0].tolist(), steps[0].tolist(), strict=True)
        return {self._numbering.variables[one]: form for one, form in pairs if one >= 0}

    def cost(self, children: Ints, parents: Ints) -> Floats:
        variables = self._variables(children, parents)
        return self._sets.cost(children, self._simplest(parents, variables))

    def trial_seconds(self, children: Ints, parents: Ints, progress: Progress) -> Floats:
        variables = self._variables(children, parents)
        candidates = self._screened(children, variables, progress) > 0
        wider = np.where(candidates, self._numbering.extensions[variables], -1)
        widest = np.hstack([self._simplest(parents, variables), wider.reshape(len(children), -1)])
        each = self._sets.cost(children, widest) + _TRIAL_SECONDS
        return np.asarray(each * candidates.sum(axis=(1, 2)))

    def _choose(
        self, children: Ints, parents: Ints, floor: Floats, price: Floats, progress: Progress
    ) -> tuple[Fits, Ints]:
        """The fits, and by [set, place, step] the terms that the criterion has added, or -1."""
        variables = self._variables(children, parents)
        worth = self._screened(children, variables, part(progress, 0, 0.2))
        simplest = self._simplest(parents, variables)
        # A bound on one form says nothing of the others, so a set with a choice is fitted in full.
        has_choice, extra = worth.any(axis=(1, 2)), self._extra(children, simplest)
        floor = np.where(has_choice, -np.inf, floor + extra)
        best = self._sets.fit(children, simplest, floor, price, part(progress, 0.2, 0.7))

        wider = np.full(worth.shape, -1, np.int32)
        trials = _in_turn(worth, np.flatnonzero(has_choice & (best.flags & UNSCORABLE == 0)))
        for number, (rows, places, steps) in enumerate(trials):
            own, own_price = children[rows], self._price[children[rows]]
            trial, added = wider[rows], self._numbering.extensions[variables[rows, places]]
            added[steps == 0, 1] = -1
            trial[np.arange(len(rows)), places] = added
            terms = np.hstack([simplest[rows], trial.reshape(len(rows), -1)])
            own_extra = self._extra(own, terms)
            to_beat = best.value[rows] - own_price * best.df[rows] - extra[rows] + own_extra + TIE
            step = part(progress, 1 - 0.3 * 0.5**number, 1 - 0.15 * 0.5**number)
            fits = self._sets.fit(own, terms, to_beat, own_price, step)
            won = _gain(fits, own_price, to_beat) > 0
            better = rows[won]
            wider[better], extra[better] = trial[won], own_extra[won]
            for kept, found in zip(best, fits, strict=True):
                kept[better] = found[won]
        return best if self._plain else best._replace(value=best.value - extra), wider

    def _variables(self, children: Ints, parents: Ints) -> Ints:
        adjusted = self._sets.adjusted[children]
        numbers = len(self._numbering.nodes) + np.arange(adjusted.shape[1])
        return np.hstack([parents, np.where(adjusted, numbers, -1)])

    def _simplest(self, parents: Ints, variables: Ints) -> Ints:
        """The terms that a set has whatever the criterion says."""
        terms = [parents]
        if self._always_curved.any():
            first = self._numbering.extensions[variables, 0]
            terms.append(np.where(self._always_curved[variables], first, -1))
        for term, one, other in self._numbering.products:
            present = (variables == one).any(axis=1) & (variables == other).any(axis=1)
            terms.append(np.where(present, term, -1)[:, None])
        return np.hstack(terms)

    def _extra(self, children: Ints, terms: Ints) -> Floats:
        return np.asarray(self._surcharge[children[:, None], terms].sum(axis=1))

    def _screened(self, children: Ints, variables: Ints, progress: Progress) -> Floats:
        """[set, place, step]: by how much each wider form passed the screening, or 0."""
        worth = self._worth[children[:, None], variables]
        sets, places = np.nonzero(np.isnan(worth[:, :, 0]))
        if not len(sets):
            return worth
        pairs = np.zeros(self._worth.shape[:2], bool)
        pairs[children[sets], variables[sets, places]] = True
        child, variable = np.nonzero(pairs)
        beside = np.where(self._neighbours[child] == variable[:, None], -1, self._neighbours[child])
        beside = np.hstack([beside, self._numbering.extensions[beside, 0]])
        again = np.flatnonzero((beside >= 0).any(axis=1))
        both = np.append(np.arange(len(child)), again)
        context = np.vstack([np.full_like(beside, -1), beside[again]])
        gains = self._gains(child[both].astype(np.int32), variable[both], context, progress)
        gains[again] = np.maximum(gains[again], gains[len(child) :])
        self._worth[child, variable] = gains[: len(child)]
        return self._worth[children[:, None], variables]

    def _gains(self, children: Ints, variables: Ints, context: Ints, progress: Progress) -> Floats:
        """What each step to a wider form gains at the lower price."""
        line = np.where(variables < len(self._numbering.nodes), variables, -1)
        terms, gains = np.column_stack([context, line]), np.zeros((len(children), 2))
        price, no_floor = (self._price - self._leeway)[children], np.full(len(children), -np.inf)
        fits = self._sets.fit(children, terms, no_floor, price, part(progress, 0, 1 / 3))
        best = np.where(fits.flags & UNSCORABLE, np.inf, fits.value - price * fits.df)
        for step in range(2):
            terms = np.column_stack([terms, self._numbering.extensions[variables, step]])
            rows = np.flatnonzero((terms[:, -1] >= 0) & (best < np.inf))
            hints = best[rows], price[rows], part(progress, (step + 1) / 3, (step + 2) / 3)
            gain = _gain(
                self._sets.fit(children[rows], terms[rows], *hints), price[rows], best[rows]
            )
            gains[rows, step] = np.where(gain > TIE, gain, 0.0)
            best[rows] += gains[rows, step]
        return gains


def _gain(fits: Fits, price: Floats, floor: Floats) -> Floats:
    """How far each penalised value is above its floor; 0 where it is not known to be."""
    return np.where(fits.flags & (UNSCORABLE | BOUNDED), 0.0, fits.value - price * fits.df - floor)


def _in_turn(worth: Floats, sets: Ints) -> Iterator[tuple[Ints, Ints, Ints]]:
    """The first trial of each of these sets, then the second: their numbers, places and steps."""
    if not len(sets):
        return
    turns = np.argsort(-worth[sets].sum(axis=2).round(4), axis=1, kind="stable")
    which, turn, steps = np.nonzero(worth[sets[:, None], turns])
    number = np.arange(len(which)) - np.searchsorted(which, which)
    for trial in range(number.max() + 1):
        now = number == trial
        yield sets[which[now]], turns[which[now], turn[now]], steps[now]


def _neighbours(data: Dataset, nodes: Sequence[str], correlations: Floats) -> Ints:
    """For each measurement the nodes most correlated with it, and -1 for the other nodes."""
    strength = np.abs(correlations).round(9)
    np.fill_diagonal(strength, 0.0)
    nearest = np.argsort(-strength, axis=1, kind="stable")[:, :_NEIGHBOURS]
    measured = np.array([FAMILIES[data.columns[node].family].least_squares for node in nodes])
    related = np.take_along_axis(strength, nearest, axis=1) > _RELATED
    return np.where(measured[:, None] & related, nearest, -1)
