"""What the additive scores will take, judged before anything is imputed or fitted."""

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.families import FAMILIES
from bnengine.models.base import Workload
from bnengine.models.timing import Timing, setup_seconds
from bnengine.scores.additive.term_sets import Numbering, Routes, layouts
from bnengine.scores.criteria import criterion_penalty

_TYPICAL_TRIALS = 0.2
"""What a parent that has wider forms usually adds to a set's time, as a share of it."""
_UNFITTED_SECONDS = 2e-4
"""For a set whose columns cost more than even a perfect prediction would gain."""


class AdditiveWorkload(Workload):
    """`criterion` is the one that spares hopeless sets their fit, if any does."""

    def __init__(self, data: Dataset, criterion: str | None) -> None:
        nodes = sorted(data.nodes)
        numbering = Numbering(nodes, data.adjust, data.forms)
        views = layouts(data, numbering)
        self._routes = Routes(nodes, views.values())
        self._timings = [Timing(view, layout) for view, layout in views.items()]
        self._has_wider = numbering.extensions[:, 0] >= 0
        columns = [data.columns[node] for node in nodes]
        self._widths = np.array([one.width for one in columns] + [0])
        self._most_columns = np.full(len(nodes), np.inf)
        if criterion:
            price = criterion_penalty(criterion, data).price(np.arange(len(nodes)))
            for child, one in enumerate(columns):
                if FAMILIES[one.family].categorical and price[child]:
                    perfect = data.n_rows * np.log(len(one.levels))
                    self._most_columns[child] = perfect / (price[child] * one.n_predictors)
        lines = self._widths.sum() + sum(term.width for term in numbering.further)
        self.setup_seconds = setup_seconds(data, int(lines))

    def cost(self, children: Ints, parents: Ints) -> Floats:
        seconds = np.zeros(len(children))
        for _, number, rows in self._routes.of(children):
            seconds[rows] += self._timings[number].seconds(children[rows], parents[rows])
        hopeless = self._widths[parents].sum(axis=1) > self._most_columns[children]
        return np.where(hopeless, _UNFITTED_SECONDS, seconds)

    def forecast(self, children: Ints, parents: Ints) -> Floats:
        trials = _TYPICAL_TRIALS * self._has_wider[parents].sum(axis=1)
        return np.asarray(self.cost(children, parents) * (1 + trials))

    def state_size(self, children: Ints, parents: Ints) -> Ints:
        sizes = np.zeros(len(children), np.int64)
        for _, number, rows in self._routes.of(children):
            sizes[rows] += self._timings[number].parameters(children[rows], parents[rows])
        return sizes
