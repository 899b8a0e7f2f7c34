"""The scores of bnlearn's classic model, and of its partially pooled variant."""

from collections.abc import Collection

import numpy as np

from bnengine.arrays import Bools
from bnengine.data.dataset import Dataset
from bnengine.errors import listing
from bnengine.families import FAMILIES
from bnengine.families.base import Family
from bnengine.models.tables.conditional import ConditionalModel
from bnengine.models.tables.crossed import MixedModel
from bnengine.scores.base import Description, Recipe
from bnengine.scores.criteria import Criterion

CONDITIONAL = Recipe(ConditionalModel)
_TABLES = "each categorical variable has a probability table given its parents"
DISCRETE = f"a discrete Bayesian network, in which {_TABLES}"


def table_refusal(name: str, data: Dataset, instead: str) -> str | None:
    """What a score that gives categorical nodes a probability table cannot do."""
    if data.group:
        return f"{name} has no random intercept for the cluster; use {instead}."
    numeric = [column for column in data.adjust if not data.columns[column].levels]
    if numeric and any(data.columns[node].levels for node in data.nodes):
        return (
            f"The probability tables of {name} can adjust only for categorical variables, not for "
            f"{listing(numeric)}; use {instead}."
        )
    return None


class Conditional(Criterion):
    suffix = "cg"
    detail = "Full probability tables, and a separate regression in each group, as in bnlearn."

    def recipe(self, data: Dataset) -> Recipe:
        return CONDITIONAL

    def describe(self, families: Collection[str]) -> Description:
        criterion = super().describe(families)
        if all(FAMILIES[family].categorical for family in families):
            return criterion._replace(network=DISCRETE, bnlearn_model=True)
        return self._with_gaussians(criterion)

    def _with_gaussians(self, criterion: Description) -> Description:
        network = (
            f"a conditional Gaussian Bayesian network, in which {_TABLES}, and each Gaussian one a "
            "linear regression for each configuration of its categorical parents"
        )
        return criterion._replace(network=network, network_source="cg", bnlearn_model=True)

    def takes(self, family: Family) -> bool:
        return super().takes(family) or family.count  # Counts get a refusal of their own.

    def objection(self, data: Dataset) -> str | None:
        if counts := [node for node, family in data.families.items() if FAMILIES[family].count]:
            return (
                f"{self.name} has no model for counts such as {listing(counts)}; make them "
                f"Gaussian or use {self.criterion}."
            )
        return table_refusal(self.name, data, self.criterion)

    def impossible_arcs(self, data: Dataset) -> dict[str, Bools]:
        categorical = np.array([bool(data.columns[node].levels) for node in sorted(data.nodes)])
        reason = f"under {self.name} a categorical node can have only categorical parents"
        return super().impossible_arcs(data) | {reason: np.outer(categorical, ~categorical)}


class Mixed(Conditional):
    suffix = "mixed"
    detail = "Full probability tables; a Gaussian node's categorical parents are random intercepts."
    restricted = False

    def recipe(self, data: Dataset) -> Recipe:
        return Recipe(MixedModel, (self.restricted,))

    def _with_gaussians(self, criterion: Description) -> Description:
        likelihood = "restricted maximum likelihood" if self.restricted else "maximum likelihood"
        return criterion._replace(
            network=f"a Bayesian network in which {_TABLES}, and each Gaussian one a linear mixed "
            f"model with a random intercept for each categorical parent, fitted by {likelihood}"
        )


class RestrictedMixed(Mixed):
    suffix = "mixed-reml"
    detail = "As the mixed scores, but by REML, so the units of numeric parents matter."
    restricted = True


SCORES = (*Conditional.all(), *Mixed.all(), *RestrictedMixed.all())
