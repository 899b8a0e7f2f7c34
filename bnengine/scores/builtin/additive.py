"""The scores of abn: each node is a generalised linear regression on its parents."""

from collections.abc import Collection

from bnengine.data.dataset import Dataset
from bnengine.errors import listing
from bnengine.families import FAMILIES
from bnengine.families.base import Family
from bnengine.models.inflation import inflation
from bnengine.scores.additive.recipes import additive
from bnengine.scores.base import Description, Penalty, Recipe, Score
from bnengine.scores.criteria import Criterion, bayesian_penalty

_BAYESIAN_IN_ABN = {"gaussian", "binomial", "poisson", "negative_binomial"}


def on_additive_model(description: Description, families: Collection[str]) -> Description:
    *others, last = dict.fromkeys(
        link for family in families for link in FAMILIES[family].link.split(" and ")
    )
    links = f"{', '.join(others)} and {last} links" if others else f"{last} link"
    return description._replace(
        network="an additive Bayesian network, a directed acyclic graph in which each variable is "
        f"a generalised linear regression on its parents ({links})",
        network_source="abn",
        abn_model=True,
        bnlearn_model=not any(FAMILIES[family].categorical for family in families),
    )


class OnAdditiveModel(Score):
    """It takes every family and design. `estimator` fits the models."""

    takes_case_control = regressions = True
    estimator = "ml"

    def recipe(self, data: Dataset) -> Recipe:
        return additive(data, self.estimator, self.strictness)

    def likelihood(self, data: Dataset) -> Recipe:
        estimator = "ml" if self.estimator == "bayes" else self.estimator
        return additive(data, estimator, self.strictness, plain=inflation(data) is not None)

    def takes(self, family: Family) -> bool:
        return True


class Additive(Criterion, OnAdditiveModel):
    def describe(self, families: Collection[str]) -> Description:
        return on_additive_model(super().describe(families), families)


class Auto(Additive):
    structure_prior = "koivisto"
    patient = False

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self).update(
            name="auto",
            summary="BIC, with a prior that allows for the number of candidate parents: few false "
            "arcs, however many variables there are.",
        )


class Firth(Additive):
    suffix = estimator = "firth"
    detail = "Categorical nodes use Firth's estimates, which stay finite with rare outcomes."

    def describe(self, families: Collection[str]) -> Description:
        remark = "Categorical variables were fitted with Firth's bias reduction"
        return super().describe(families)._replace(remark=remark, remark_source="firth")

    def objection(self, data: Dataset) -> str | None:
        if data.group:
            return f"{self.name} has no random intercept for the cluster; use {self.criterion}."
        return None


class Bayes(OnAdditiveModel):
    name = estimator = "bayes"
    summary = "abn's marginal likelihood, with vague priors: as strict as BIC or stricter."
    posterior = True

    def penalty(self, data: Dataset) -> Penalty:
        return bayesian_penalty(data)

    def describe(self, families: Collection[str]) -> Description:
        words = (
            "the log marginal likelihood, by Laplace's approximation, with Gaussian variables "
            "standardised, Normal priors of precision 0.001 on coefficients and "
            "Gamma(1, 0.00005) priors on precisions"
        )
        in_abn = "mlik" if set(families) <= _BAYESIAN_IN_ABN else None
        return on_additive_model(Description(words, criterion_source="abn", abn=in_abn), families)

    def objection(self, data: Dataset) -> str | None:
        others = [n for n, one in data.families.items() if not FAMILIES[one].bayes_with_clusters]
        if data.group and others:
            return (
                "With a cluster, bayes covers Gaussian, binomial and Poisson nodes but not "
                f"{listing(others)}; use bic."
            )
        return None


SCORES = (Auto("bic"), *Additive.all(), Bayes(), *Firth.all())
