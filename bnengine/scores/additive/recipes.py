"""Which additive model a score gets, and which terms that gives a node."""

from collections.abc import Sequence

import numpy as np

from bnengine.data.dataset import Dataset
from bnengine.models.base import Model
from bnengine.models.glm.design import Layout, own_terms
from bnengine.models.missing.tables import stacked
from bnengine.models.views import pieces, scope
from bnengine.scores.additive.best_forms import BestForms
from bnengine.scores.additive.term_sets import Numbering, regression_model
from bnengine.scores.base import Recipe
from bnengine.scores.cache.store import FitStore
from bnengine.scores.criteria import bayesian_penalty, criterion_penalty
from bnengine.terms import Term


def additive(data: Dataset, estimator: str, criterion: str, plain: bool = False) -> Recipe:
    """`criterion` chooses the forms. With none to choose, all criteria share the fits."""
    forms = data.forms
    if not (forms.open or forms.curved or forms.products):
        return Recipe(_build, (estimator, "bic", False), takes_gaps=True)
    return Recipe(_build, (estimator, criterion, plain), takes_gaps=True)


def chosen_terms(data: Dataset, node: str, parents: Sequence[str], recipe: Recipe) -> list[Term]:
    """Those of the adjustment variables, then the parents', then the interactions."""
    forms, names = data.forms, [*scope(data, node).adjust, *parents]
    chosen = {name: int(name in forms.curved) for name in names}
    if any(len(forms.by_variable[name]) > 1 and name not in forms.curved for name in names):
        model, nodes = FitStore.of(data, recipe).model, sorted(data.nodes)
        assert isinstance(model, BestForms)
        chosen |= model.forms(nodes.index(node), [nodes.index(name) for name in parents])
    return forms.terms(chosen)


def _build(data: Dataset, estimator: str, criterion: str, plain: bool) -> Model:
    nodes, further = (
        sorted(data.nodes),
        Numbering(sorted(data.nodes), data.adjust, data.forms).further,
    )
    table = stacked(data)
    if not further and all(pieces(table, node) == [table] for node in nodes):
        return regression_model(
            table, estimator, Layout(nodes, nodes, (), own_terms(data, data.adjust))
        )
    if estimator == "bayes":
        price, worth = bayesian_penalty(data), criterion_penalty("bic", data)
    else:
        price = worth = criterion_penalty(criterion, data)
    ones = np.ones(len(nodes))
    return BestForms(
        data, estimator, price.per_parameter * ones, worth.per_parameter * ones / 2, plain
    )
