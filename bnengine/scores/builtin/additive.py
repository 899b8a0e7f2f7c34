"""The scores of abn: each node is a generalised linear regression on its parents."""

from collections.abc import Collection

from bnengine.data.dataset import Dataset
from bnengine.errors import listing
from bnengine.families import FAMILIES
from bnengine.models.base import Model
from bnengine.models.glm.model import AdditiveModel
from bnengine.scores.base import Description, Recipe, Score
from bnengine.scores.criteria import Criterion


def _additive(data: Dataset, estimator: str) -> Model:
    if data.group:
        from bnengine.models.random_effects.model import ClusteredModel

        return ClusteredModel(data, estimator == "bayes")
    return AdditiveModel(data, estimator)


MAXIMUM_LIKELIHOOD = Recipe(_additive, ("ml",))


def on_additive_model(description: Description, families: Collection[str]) -> Description:
    *others, last = dict.fromkeys(FAMILIES[family].link for family in families)
    links = f"{', '.join(others)} and {last} links" if others else f"{last} link"
    return description._replace(
        network="an additive Bayesian network, a directed acyclic graph in which each variable is "
        f"a generalised linear regression on its parents ({links})",
        network_source="abn",
        abn_model=True,
        bnlearn_model=not any(FAMILIES[family].categorical for family in families),
    )


class Additive(Criterion):
    def describe(self, families: Collection[str]) -> Description:
        return on_additive_model(super().describe(families), families)

    def recipe(self, data: Dataset) -> Recipe:
        return MAXIMUM_LIKELIHOOD


class Firth(Additive):
    suffix = "firth"
    detail = "Categorical nodes use Firth's estimates, which stay finite with rare outcomes."

    def recipe(self, data: Dataset) -> Recipe:
        return Recipe(_additive, ("firth",))

    def describe(self, families: Collection[str]) -> Description:
        remark = "Categorical variables were fitted with Firth's bias reduction"
        return super().describe(families)._replace(remark=remark, remark_source="firth")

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

    def describe(self, families: Collection[str]) -> Description:
        words = (
            "the log marginal likelihood, by Laplace's approximation, with Gaussian variables "
            "standardised, Normal priors of precision 0.001 on coefficients and "
            "Gamma(1, 0.00005) priors on precisions"
        )
        in_abn = None if "multinomial" in families else "mlik"
        return on_additive_model(Description(words, criterion_source="abn", abn=in_abn), families)

    def likelihood(self, data: Dataset) -> Recipe:
        return MAXIMUM_LIKELIHOOD

    def refusal(self, data: Dataset) -> str | None:
        others = [n for n, one in data.families.items() if not FAMILIES[one].bayes_with_clusters]
        if data.group and others:
            return (
                "With a cluster, bayes covers Gaussian, binomial and Poisson nodes but not "
                f"{listing(others)}; use bic."
            )
        return None


SCORES = (*Additive.all(), Bayes(), *Firth.all())
