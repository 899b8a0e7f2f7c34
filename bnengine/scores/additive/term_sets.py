"""Fits of sets of terms, for nodes that differ in their rows or come in pieces."""

from collections.abc import Iterator, Sequence

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.data.forms import Forms
from bnengine.models.base import Fits, Model
from bnengine.models.glm.design import Layout
from bnengine.models.glm.model import AdditiveModel
from bnengine.models.views import pieces
from bnengine.scores.cache.store import FitStore
from bnengine.terms import Extension, Term
from bnengine.work import silent


class Numbering:
    """Variables are the nodes by name, then the adjustment variables. Node v's line is term v.

    Attributes:
        further: the terms that follow the nodes' lines.
        extensions: [variable, step], the term that takes it to its next form, or -1. A last row
            of -1 answers for the padding of parent sets.
        products: a row for each, with its term and its two variables.
    """

    def __init__(self, nodes: Sequence[str], adjust: Sequence[str], forms: Forms) -> None:
        self.nodes, self.variables = nodes, [*nodes, *adjust]
        self.further: list[Term] = []
        self.extensions = np.full((len(self.variables) + 1, 2), -1, np.int32)
        for variable, name in enumerate(self.variables):
            own = forms.by_variable[name]
            for step, wider in enumerate(own[1:]):
                self.extensions[variable, step] = self._add(Extension(name, wider, own[step].width))
        self.products = [
            (self._add(product), *map(self.variables.index, product.variables))
            for product in forms.products
        ]

    def _add(self, term: Term) -> int:
        self.further.append(term)
        return len(self.nodes) + len(self.further) - 1


def regression_model(data: Dataset, estimator: str, layout: Layout) -> Model:
    if data.group:
        from bnengine.models.random_effects.model import ClusteredModel

        return ClusteredModel(data, estimator == "bayes", layout)
    return AdditiveModel(data, estimator, layout)


class TermSets:
    """Hands each child's sets to the stores of its pieces, and adds up what they find."""

    def __init__(self, data: Dataset, estimator: str, numbering: Numbering) -> None:
        nodes = numbering.nodes
        # The last piece is the one that can end early, so the quick least squares go first.
        by_node = [pieces(data, node)[::-1] for node in nodes]
        views = list(dict.fromkeys(view for own in by_node for view in own))
        self._routes = np.full((len(nodes), max(map(len, by_node))), -1)
        for child, own in enumerate(by_node):
            self._routes[child, -len(own) :] = list(map(views.index, own))
        self._stores: list[FitStore] = []
        for view in views:
            if (TermSets, estimator) not in view.memo:
                children = [node for node, own in zip(nodes, by_node, strict=True) if view in own]
                always = [data.forms.by_variable[name][0] for name in view.adjust]
                model = regression_model(
                    view, estimator, Layout(nodes, children, numbering.further, always)
                )
                store = FitStore(model, len(nodes) + len(numbering.further))
                view.memo.setdefault((TermSets, estimator), store)
            self._stores.append(view.memo[TermSets, estimator])
        self.adjusted = np.array(
            [[name in own[0].adjust for name in data.adjust] for own in by_node], bool
        )

    def fit(self, children: Ints, terms: Ints, floor: Floats, price: Floats) -> Fits:
        """`terms` may be in any order, with -1 anywhere. The hints are those of a `Batch`."""
        terms = _packed(terms)
        total = Fits.zeros(len(children))
        for last, store, rows in self._routed(children):
            so_far = total.value[rows] - price[rows] * total.df[rows]
            own_floor = floor[rows] - so_far if last else np.full(len(rows), -np.inf)
            with store.lock:
                fits = store.take(
                    store.fit(children[rows], terms[rows], own_floor, price[rows], silent)
                )
            total.value[rows] += fits.value
            total.df[rows] += fits.df
            total.flags[rows] |= fits.flags
        return total

    def cost(self, children: Ints, terms: Ints) -> Floats:
        terms, seconds = _packed(terms), np.zeros(len(children))
        for _, store, rows in self._routed(children):
            seconds[rows] += store.model.cost(children[rows], terms[rows])
        return seconds

    def _routed(self, children: Ints) -> Iterator[tuple[bool, FitStore, Ints]]:
        for position, routes in enumerate(self._routes[children].T, 1):
            for number, store in enumerate(self._stores):
                if len(rows := np.flatnonzero(routes == number)):
                    yield position == self._routes.shape[1], store, rows


def _packed(terms: Ints) -> Ints:
    terms = terms.astype(np.int32)
    terms.view(np.uint32).sort(axis=1)  # Unsigned, so that the padding goes last.
    return np.ascontiguousarray(terms[:, (terms >= 0).any(axis=0)])
