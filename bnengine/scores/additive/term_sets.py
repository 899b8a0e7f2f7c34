"""Fits of sets of terms, for nodes that differ in their rows or come in pieces."""

from collections.abc import Collection, Iterator, Sequence
from typing import cast

import numpy as np

from bnengine.arrays import Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.data.forms import Forms
from bnengine.models.base import Fits
from bnengine.models.glm.design import Layout
from bnengine.models.glm.model import AdditiveModel
from bnengine.models.random_effects.model import ClusteredModel
from bnengine.models.views import pieces, scope
from bnengine.scores.cache.store import FitStore
from bnengine.terms import Extension, Term
from bnengine.work import Progress, part, silent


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


def regression_model(
    data: Dataset, estimator: str, layout: Layout, progress: Progress = silent
) -> AdditiveModel | ClusteredModel:
    if data.group:
        return ClusteredModel(data, estimator == "bayes", layout, progress)
    return AdditiveModel(data, estimator, layout, progress)


class Routes:
    """Which of the `layouts` each node is a child in, by their numbers."""

    def __init__(self, nodes: Sequence[str], views: Collection[Layout]) -> None:
        by_node = [[n for n, one in enumerate(views) if node in one.children] for node in nodes]
        self._table = np.full((max(map(len, by_node)), len(nodes)), -1)
        for child, own in enumerate(by_node):
            self._table[-len(own) :, child] = own
        self._single = len(views) == 1

    def of(self, children: Ints) -> Iterator[tuple[bool, int, Ints | slice]]:
        """Whether it is their last, the view's number, and the places of the children in it."""
        if self._single:
            yield True, 0, slice(None)
            return
        for position, routes in enumerate(self._table[:, children], 1):
            for number in np.unique(routes[routes >= 0]).tolist():
                yield position == len(self._table), number, np.flatnonzero(routes == number)


def layouts(data: Dataset, numbering: Numbering) -> dict[Dataset, Layout]:
    """The views of the data in which nodes are fitted, a node in one for each of its pieces."""
    children: dict[Dataset, list[str]] = {}
    for node in numbering.nodes:
        for view in pieces(data, node)[::-1]:  # Least squares first: only the last can end early.
            children.setdefault(view, []).append(node)
    lines = {name: data.forms.by_variable[name][0] for name in data.adjust}
    return {
        view: Layout(numbering.nodes, set(own), numbering.further, [lines[n] for n in view.adjust])
        for view, own in children.items()
    }


class TermSets:
    """Hands each child's sets to the stores of its pieces, and adds up what they find."""

    def __init__(
        self, data: Dataset, estimator: str, numbering: Numbering, progress: Progress = silent
    ) -> None:
        nodes, views = numbering.nodes, layouts(data, numbering)
        self._routes, self._stores = Routes(nodes, views.values()), list[FitStore]()
        for number, (view, layout) in enumerate(views.items()):
            if (TermSets, estimator) not in view.memo:
                step = part(progress, number / len(views), (number + 1) / len(views))
                model = regression_model(view, estimator, layout, step)
                store = FitStore(model, len(nodes) + len(numbering.further))
                view.memo.setdefault((TermSets, estimator), store)
            self._stores.append(view.memo[TermSets, estimator])
        self.adjusted = np.array(
            [[name in scope(data, node).adjust for name in data.adjust] for node in nodes], bool
        )

    def fit(
        self,
        children: Ints,
        terms: Ints,
        floor: Floats,
        price: Floats,
        progress: Progress = silent,
    ) -> Fits:
        """`terms` may be in any order, with -1 anywhere. The hints are those of a `Batch`."""
        terms, total, share = _packed(terms), Fits.zeros(len(children)), 0.0
        for last, number, rows in self._routes.of(children):
            store, own, own_price = self._stores[number], children[rows], price[rows]
            so_far = total.value[rows] - own_price * total.df[rows]
            own_floor = floor[rows] - so_far if last else np.full(len(own), -np.inf)
            step = part(progress, share, share := share + last * len(own) / max(len(children), 1))
            with store.lock:
                fits = store.take(store.fit(own, terms[rows], own_floor, own_price, step))
            total.value[rows] += fits.value
            total.df[rows] += fits.df
            total.flags[rows] |= fits.flags
        return total

    def cost(self, children: Ints, terms: Ints) -> Floats:
        terms, seconds = _packed(terms), np.zeros(len(children))
        for _, number, rows in self._routes.of(children):
            seconds[rows] += self._stores[number].model.cost(children[rows], terms[rows])
        return seconds

    def correlations(self, size: int) -> Floats:
        """[child, node] of the `size` nodes: those of their last columns, in the child's rows."""
        found = np.zeros((size, size))
        for _, number, rows in self._routes.of(np.arange(size)):
            design = cast(AdditiveModel, self._stores[number].model).design
            first = design.first[: size + 1]
            lines = design.root[first[1:] - 1, 1:] * (np.diff(first) > 0)[:, None]
            lines /= np.maximum(np.linalg.norm(lines, axis=1, keepdims=True), 1e-6)
            found[rows] = lines[rows] @ lines.T
        return found


def _packed(terms: Ints) -> Ints:
    terms = terms.astype(np.int32)
    terms.view(np.uint32).sort(axis=1)  # Unsigned, so that the padding goes last.
    return np.ascontiguousarray(terms[:, terms.max(axis=0, initial=-1) >= 0])
