"""The fits of one local model on one Dataset, kept so that none is done twice."""

import threading

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.compiled import kernel
from bnengine.data.dataset import Dataset
from bnengine.models.base import BOUNDED, UNSCORABLE, Batch, Fits, Model
from bnengine.scores.base import Recipe
from bnengine.scores.cache.set_index import SetIndex
from bnengine.work import Progress, silent

PENDING = 1 << 30
"""The flag of a set that has a number but no fit yet, as after a cancelled run."""


class FitStore:
    """Arrays by set number, with room to spare. Hold `lock` while using them."""

    def __init__(self, model: Model, n_nodes: int) -> None:
        self.model = model
        self.index = SetIndex(n_nodes)
        self.lock = threading.RLock()
        self.fits = Fits.zeros(0)
        self._state_at = np.zeros(0, np.int64)
        self._listed_at = np.zeros(0, np.int32)
        self._states = np.zeros(0)
        self._states_used = 0

    @staticmethod
    def of(data: Dataset, recipe: Recipe, progress: Progress = silent) -> "FitStore":
        """The first call imputes, if there are gaps, and builds the model."""
        if recipe not in data.memo:
            data.memo.setdefault(recipe, FitStore(recipe.model(data, progress), len(data.nodes)))
        store: FitStore = data.memo[recipe]
        return store

    def take(self, numbers: Ints) -> Fits:
        return Fits(self.fits.value[numbers], self.fits.df[numbers], self.fits.flags[numbers])

    def fit(
        self, children: Ints, parents: Ints, floor: Floats, price: Floats, progress: Progress
    ) -> Ints:
        """Fit what is missing, or bound it as `Batch` allows, and return the sets' numbers."""
        numbers = self.index.add(children, parents)
        self._make_room()
        todo = _missing(self.fits, numbers, floor, price, self._listed_at)
        if not len(todo):
            return numbers
        children, parents, own = children[todo], parents[todo], numbers[todo]
        starts = self._starts(children, parents, own)
        hints = floor[todo], price[todo], self._states, *starts, self._state_at[own]
        for some, fits in self.model.fit_in_parts(Batch(children, parents, *hints), progress):
            for kept, found in zip(self.fits, fits, strict=True):
                kept[own[some]] = found
        return numbers

    def _make_room(self) -> None:
        used = len(self._state_at)
        if self.index.size > used:
            extra = self.index.size * 3 // 2 + 1000 - used
            self.fits = Fits._make(map(np.append, self.fits, Fits.zeros(extra)))
            self.fits.flags[used:] = PENDING
            self._state_at = np.concatenate([self._state_at, np.full(extra, -1)])
            self._listed_at = np.full(used + extra, -1, np.int32)

    def _starts(self, children: Ints, parents: Ints, own: Ints) -> tuple[Ints, Ints]:
        """Give each set room for its state, and find the state that it should start from."""
        sizes = self.model.state_size(children, parents)
        if not sizes.any():
            return np.full(len(own), -1), np.full(len(own), -1)
        sizes *= self._state_at[own] < 0
        ends, new = self._states_used + np.cumsum(sizes), sizes > 0
        self._state_at[own[new]] = (ends - sizes)[new]
        self._states_used = int(ends[-1])
        if self._states_used > len(self._states):
            extra = self._states_used * 3 // 2 - len(self._states)
            self._states = np.concatenate([self._states, np.zeros(extra)])
        subsets = self.index.subsets(children, parents)
        return _best_starts(self.fits, self._state_at, subsets, parents)


@kernel
def _missing(fits: Fits, numbers: Ints, floor: Floats, price: Floats, listed_at: Ints) -> Ints:
    """Positions of the sets that need work, each set once. They are left PENDING.

    A repeated set takes the lowest of its floors. `listed_at` is all -1, before and after.
    """
    todo, count = np.empty(len(numbers), np.int64), 0
    for s, number in enumerate(numbers):
        flags, place = fits.flags[number], listed_at[number]
        if place >= 0:
            todo[place] = s if floor[s] < floor[todo[place]] else todo[place]
        elif flags & PENDING or (
            flags & BOUNDED and fits.value[number] - price[s] * fits.df[number] > floor[s]
        ):
            fits.flags[number], listed_at[number], todo[count] = PENDING, count, s
            count += 1
    for s in todo[:count]:
        listed_at[numbers[s]] = -1
    return todo[:count]


@kernel
def _best_starts(fits: Fits, state_at: Ints, subsets: Ints, parents: Ints) -> tuple[Ints, Ints]:
    """The state of each set's likeliest finished subset, and the parent which that lacks."""
    start, added = np.empty(len(parents), np.int64), np.empty(len(parents), np.int64)
    for s in range(len(parents)):
        best, start[s], added[s] = -np.inf, -1, -1
        for position, subset in enumerate(subsets[s]):
            usable = subset >= 0 and not fits.flags[subset] & (PENDING | UNSCORABLE)
            if usable and fits.value[subset] > best:
                best, start[s] = fits.value[subset], state_at[subset]
                added[s] = parents[s, position]
    return start, added
