"""A parent set's score is that of its best forms, which are found greedily.

1. Screening, once for each child and parent. A wider form is a candidate if it would pay half its
   price with that parent alone or, for a measurement, beside its three most correlated variables.
2. In a set, every parent begins in its simplest form. The one whose candidates did best in the
   screening tries them first, and then the next; a wider form stays if it raises the score.

Nothing here depends on which other sets were scored, so a proof of the best network still holds.
"""

from collections.abc import Sequence

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.families import FAMILIES
from bnengine.models.base import BOUNDED, UNSCORABLE, Batch, Fits, Forecast, Model, pack
from bnengine.models.inflation import inflation
from bnengine.models.missing.tables import stacked
from bnengine.scores.additive.term_sets import Numbering, TermSets
from bnengine.scores.cache.score_cache import TIE

_NEIGHBOURS = 3
_RELATED = 0.3
"""A weaker correlation explains too little to hide a curve."""
_TYPICAL_TRIALS = 0.6
"""What a parent that has wider forms usually adds to a set's time, as a share of it."""
_KEEPING = 7e-7


class BestForms(Model):
    """`price` is the criterion's for a parameter of each node, and `leeway` what screening spares.

    Where the design or gaps inflate chance gains, wider forms cost more. Unless the values are to
    be `plain` log-likelihoods, that surcharge is taken off them.
    """

    shares_out_work = True

    def __init__(
        self, data: Dataset, estimator: str, price: Floats, leeway: Floats, plain: bool
    ) -> None:
        nodes, forms, table = sorted(data.nodes), data.forms, stacked(data)
        self._numbering = numbering = Numbering(nodes, data.adjust, forms)
        self._sets = TermSets(table, estimator, numbering)
        self._price, self._leeway, self._plain = price, leeway, plain
        self._always_curved = np.array(
            [name in forms.curved for name in numbering.variables] + [False]
        )
        self._open = (numbering.extensions[:, 0] >= 0) & ~self._always_curved
        self._worth = np.where(self._open[:, None], np.nan, 0.0) * np.ones((len(nodes), 1, 2))
        self._neighbours = (
            _neighbours(table, nodes) if self._open.any() else np.zeros((len(nodes), 0), int)
        )
        self._surcharge = np.zeros((len(nodes), len(nodes) + len(numbering.further) + 1))
        if inflated := inflation(data):
            equations = [data.columns[node].n_predictors for node in nodes]
            for number, term in enumerate(numbering.further, len(nodes)):
                own = [numbering.variables.index(name) for name in term.variables]
                excess = inflated.by_arc[:, own].max(axis=1) / inflated.overall - 1
                self._surcharge[:, number] = excess * 2 * leeway * equations * term.width

    def fit(self, batch: Batch) -> Fits:
        return self._choose(batch.children, batch.parents, batch.floor, batch.price)[0]

    def forms(self, child: int, parents: Sequence[int]) -> dict[str, int]:
        """The number of the form that each variable of this model takes."""
        children, sets = np.array([child], np.int32), pack([parents])
        chosen = self._choose(children, sets, np.full(1, -np.inf), self._price[children])[1][0]
        variables = self._variables(children, sets)[0]
        steps = np.isin(self._numbering.extensions[variables], chosen[chosen >= 0]).sum(axis=1)
        pairs = zip(variables.tolist(), steps.tolist(), strict=True)
        return {self._numbering.variables[one]: form for one, form in pairs if one >= 0}

    def cost(self, children: Ints, parents: Ints) -> Floats:
        return self.forecast(children, parents, "typical")

    def forecast(self, children: Ints, parents: Ints, forms: Forecast) -> Floats:
        variables = self._variables(children, parents)
        simplest = self._simplest(parents, variables)
        seconds = self._sets.cost(children, simplest)
        if forms == "lines":
            return seconds
        if forms == "typical":
            return np.asarray(
                (seconds + _KEEPING) * (1 + _TYPICAL_TRIALS * self._open[variables].sum(axis=1))
            )
        candidates = self._screened(children, variables) > 0
        wider = np.where(candidates, self._numbering.extensions[variables], -1)
        widest = self._sets.cost(children, np.hstack([simplest, wider.reshape(len(children), -1)]))
        trials = candidates.sum(axis=(1, 2))
        return np.asarray(seconds + _KEEPING + ((seconds + widest) / 2 + _KEEPING) * trials)

    def _choose(
        self, children: Ints, parents: Ints, floor: Floats, price: Floats
    ) -> tuple[Fits, Ints]:
        variables = self._variables(children, parents)
        worth, simplest = self._screened(children, variables), self._simplest(parents, variables)
        # A bound on one form says nothing of the others, so a set with a choice is fitted in full.
        has_choice = (worth > 0).any(axis=(1, 2))
        extra = self._extra(children, simplest)
        best = self._sets.fit(
            children, simplest, np.where(has_choice, -np.inf, floor + extra), price
        )
        wider = np.full(worth.shape, -1, np.int32)
        turns = np.argsort(-worth.clip(0).sum(axis=2).round(4), axis=1, kind="stable")
        own_price, sets = (
            self._price[children],
            np.flatnonzero(has_choice & (best.flags & UNSCORABLE == 0)),
        )
        for turn in range(turns.shape[1] if len(sets) else 0):
            for step in range(2):
                rows = sets[worth[sets, turns[sets, turn], step] > 0]
                if not len(rows):
                    continue
                trial, place = wider[rows], turns[rows, turn]
                added = self._numbering.extensions[variables[rows, place], : step + 1]
                trial[np.arange(len(rows)), place, : step + 1] = added
                terms = np.hstack([simplest[rows], trial.reshape(len(rows), -1)])
                own_extra = self._extra(children[rows], terms)
                to_beat = (
                    best.value[rows]
                    - own_price[rows] * best.df[rows]
                    - extra[rows]
                    + own_extra
                    + TIE
                )
                fits = self._sets.fit(children[rows], terms, to_beat, own_price[rows])
                won = (fits.flags & (UNSCORABLE | BOUNDED) == 0) & (
                    fits.value - own_price[rows] * fits.df > to_beat
                )
                better = rows[won]
                wider[better], extra[better] = trial[won], own_extra[won]
                for kept, found in zip(best, fits, strict=True):
                    kept[better] = found[won]
        fits = best if self._plain else best._replace(value=best.value - extra)
        return fits, np.hstack([simplest, wider.reshape(len(children), -1)])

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

    def _screened(self, children: Ints, variables: Ints) -> Floats:
        """[set, place, step]: by how much each wider form passed the screening, if it did."""
        worth = self._worth[children[:, None], variables]
        sets, places = np.nonzero(np.isnan(worth[:, :, 0]))
        if not len(sets):
            return worth
        size = self._worth.shape[1]
        child, variable = np.divmod(
            np.unique(children[sets] * size + variables[sets, places]), size
        )
        child = child.astype(np.int32)
        found = self._gains(child, variable, np.zeros((len(child), 0), int))
        beside = self._neighbours[child]
        beside = np.where(beside == variable[:, None], -1, beside)
        if len(rows := np.flatnonzero((beside >= 0).any(axis=1))):
            context = np.hstack([beside[rows], self._numbering.extensions[beside[rows], 0]])
            found[rows] = np.maximum(found[rows], self._gains(child[rows], variable[rows], context))
        self._worth[child, variable] = found
        return self._worth[children[:, None], variables]

    def _gains(self, children: Ints, variables: Ints, context: Ints) -> Floats:
        """What each step to a wider form gains at the lower price."""
        line = np.where(variables < len(self._numbering.nodes), variables, -1)
        terms, gains = np.column_stack([context, line]), np.zeros((len(children), 2))
        price = (self._price - self._leeway)[children]
        fits = self._sets.fit(children, terms, np.full(len(children), -np.inf), price)
        best = np.where(fits.flags & UNSCORABLE, np.inf, fits.value - price * fits.df)
        for step in range(2):
            terms = np.column_stack([terms, self._numbering.extensions[variables, step]])
            rows = np.flatnonzero((terms[:, -1] >= 0) & (best < np.inf))
            fits = self._sets.fit(children[rows], terms[rows], best[rows], price[rows])
            gain = fits.value - price[rows] * fits.df - best[rows]
            gains[rows, step] = np.where(
                (fits.flags & (UNSCORABLE | BOUNDED) > 0) | (gain < TIE), 0.0, gain
            )
            best[rows] += gains[rows, step]
        return gains


def _neighbours(data: Dataset, nodes: Sequence[str]) -> Ints:
    """For each measurement the nodes most correlated with it, and -1 for the other nodes."""
    lines = np.zeros((len(nodes), data.n_stored))
    for line, node in zip(lines, nodes, strict=True):
        if data.columns[node].width:
            line[:] = data.columns[node].design()[:, -1]
    weights = data.row_weights
    lines -= (lines @ weights / weights.sum())[:, None]
    lines *= np.sqrt(weights)
    products = lines @ lines.T
    scales = np.sqrt(np.maximum(np.diag(products), 1e-300))
    strength = np.abs(products / np.outer(scales, scales)).round(9)
    np.fill_diagonal(strength, 0.0)
    nearest = np.argsort(-strength, axis=1, kind="stable")[:, :_NEIGHBOURS]
    measured = np.array([FAMILIES[data.columns[node].family].least_squares for node in nodes])
    related = np.take_along_axis(strength, nearest, axis=1) > _RELATED
    return np.where(measured[:, None] & related, nearest, -1)
