"""Which additive model a score gets, and which terms that gives a node."""

from collections.abc import Sequence

import numpy as np

from bnengine.data.dataset import Dataset
from bnengine.models.base import Model, Workload
from bnengine.models.missing.tables import stacked
from bnengine.models.views import scope
from bnengine.scores.additive.best_forms import BestForms
from bnengine.scores.additive.term_sets import Numbering, layouts, regression_model
from bnengine.scores.additive.workload import AdditiveWorkload
from bnengine.scores.base import Recipe
from bnengine.scores.cache.store import FitStore
from bnengine.scores.criteria import bayesian_penalty, criterion_penalty
from bnengine.terms import Term
from bnengine.work import Progress, part


def additive(data: Dataset, estimator: str, criterion: str, plain: bool = False) -> Recipe:
    """`criterion` chooses the forms. With none to choose, all criteria share the fits."""
    forms = data.forms
    if not (forms.open or forms.curved or forms.products):
        return Recipe(_build, (estimator, "bic", False), True, _outline)
    return Recipe(_build, (estimator, criterion, plain), True, _outline)


def chosen_terms(data: Dataset, node: str, parents: Sequence[str], recipe: Recipe) -> list[Term]:
    """Those of the adjustment variables, then the parents', then the interactions."""
    forms, names = data.forms, [*scope(data, node).adjust, *parents]
    chosen = {name: int(name in forms.curved) for name in names}
    if any(len(forms.by_variable[name]) > 1 and name not in forms.curved for name in names):
        model, nodes = FitStore.of(data, recipe).model, sorted(data.nodes)
        assert isinstance(model, BestForms)
        chosen |= model.forms(nodes.index(node), [nodes.index(name) for name in parents])
    return forms.terms(chosen)


def _build(data: Dataset, estimator: str, criterion: str, plain: bool, progress: Progress) -> Model:
    imputing = 0.8 if data.has_gaps else 0.0
    table, nodes = stacked(data, part(progress, 0, imputing)), sorted(data.nodes)
    progress = part(progress, imputing, 1)
    views = layouts(table, Numbering(nodes, data.adjust, data.forms))
    if list(views) == [table] and not views[table].further:
        return regression_model(table, estimator, views[table], progress)
    worth = criterion_penalty(criterion, data)
    price = bayesian_penalty(data) if estimator == "bayes" else worth
    children = np.arange(len(nodes))
    return BestForms(
        data, estimator, price.price(children), worth.price(children) / 2, plain, progress
    )


def _outline(data: Dataset, estimator: str, criterion: str, plain: bool) -> Workload:
    return AdditiveWorkload(data, None if estimator == "bayes" else criterion)
