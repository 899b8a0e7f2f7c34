"""What the additive scores will take, judged before anything is imputed or fitted."""

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.models.base import Workload
from bnengine.models.timing import Timing
from bnengine.scores.additive.term_sets import Numbering, Routes, layouts

_TYPICAL_TRIALS = 0.3
"""What a parent that has wider forms usually adds to a set's time, as a share of it."""


class AdditiveWorkload(Workload):
    def __init__(self, data: Dataset) -> None:
        nodes = sorted(data.nodes)
        numbering = Numbering(nodes, data.adjust, data.forms)
        views = layouts(data, numbering)
        self._routes = Routes(nodes, views.values())
        self._timings = [Timing(view, layout) for view, layout in views.items()]
        self._has_wider = numbering.extensions[:, 0] >= 0

    def cost(self, children: Ints, parents: Ints) -> Floats:
        seconds = np.zeros(len(children))
        for _, number, rows in self._routes.of(children):
            seconds[rows] += self._timings[number].seconds(children[rows], parents[rows])
        return seconds

    def forecast(self, children: Ints, parents: Ints) -> Floats:
        trials = _TYPICAL_TRIALS * self._has_wider[parents].sum(axis=1)
        return np.asarray(self.cost(children, parents) * (1 + trials))

    def state_size(self, children: Ints, parents: Ints) -> Ints:
        sizes = np.zeros(len(children), np.int64)
        for _, number, rows in self._routes.of(children):
            sizes[rows] += self._timings[number].parameters(children[rows], parents[rows])
        return sizes
