"""The scores of abn: each node is a generalised linear regression on its parents."""

from bnengine.data.dataset import Dataset
from bnengine.errors import listing
from bnengine.models.base import Model
from bnengine.models.glm.model import AdditiveModel
from bnengine.scores.base import Recipe, Score
from bnengine.scores.criteria import Criterion


def _additive(data: Dataset, estimator: str) -> Model:
    if data.group:
        from bnengine.models.random_effects.model import ClusteredModel

        return ClusteredModel(data, estimator == "bayes")
    return AdditiveModel(data, estimator)


MAXIMUM_LIKELIHOOD = Recipe(_additive, ("ml",))


class Additive(Criterion):
    def recipe(self, data: Dataset) -> Recipe:
        return MAXIMUM_LIKELIHOOD


class Firth(Criterion):
    suffix = "firth"
    detail = "Categorical nodes use Firth's estimates, which stay finite with rare outcomes."

    def recipe(self, data: Dataset) -> Recipe:
        return Recipe(_additive, ("firth",))

    def refusal(self, data: Dataset) -> str | None:
        if data.group:
            return f"{self.name} has no random intercept for the cluster; use {self.criterion}."
        return None


class Bayes(Score):
    name = "bayes"
    summary = "abn's marginal likelihood, with vague priors: as strict as BIC or stricter."
    posterior = True

    def recipe(self, data: Dataset) -> Recipe:
        return Recipe(_additive, ("bayes",))

    def likelihood(self, data: Dataset) -> Recipe:
        return MAXIMUM_LIKELIHOOD

    def refusal(self, data: Dataset) -> str | None:
        covered = "gaussian", "binomial", "poisson"
        others = [node for node, family in data.families.items() if family not in covered]
        if data.group and others:
            return (
                "With a cluster, bayes covers Gaussian, binomial and Poisson nodes but not "
                f"{listing(others)}; use bic."
            )
        return None


SCORES = (*Additive.all(), Bayes(), *Firth.all())
