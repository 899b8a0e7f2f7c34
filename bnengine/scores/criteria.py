"""Log-likelihood, AIC, BIC and MDL, on any local model."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from bnengine.data.dataset import Dataset
from bnengine.models.inflation import weights_effect
from bnengine.models.views import sample_size
from bnengine.scores.base import Description, Penalty, Score

CRITERIA = {
    "bic": "Fit minus a penalty that grows with the number of rows: keeps the clear arcs.",
    "aic": "A lighter penalty than BIC's: keeps weaker arcs, and more chance ones.",
    "mdl": "BIC plus a charge for each arc: the sparsest networks.",
    "loglik": "Fit with no penalty: always fills the parent limit, so use it only to compare.",
}
_DESCRIPTIONS = {
    "bic": Description("the Bayesian information criterion (BIC)", abn="bic", bnlearn="bic"),
    "aic": Description("Akaike's information criterion (AIC)", abn="aic", bnlearn="aic"),
    "mdl": Description("the minimum description length (MDL)", abn="mdl"),
    "loglik": Description("the log-likelihood, without a penalty", abn="mlik", bnlearn="loglik"),
}


def criterion_penalty(criterion: str, data: Dataset, inflated: bool = True) -> Penalty:
    """Unless it is `inflated`, the design effect of the weights is left out."""
    key = criterion_penalty, criterion, inflated
    if key not in data.memo:
        by_size = np.log([sample_size(data, node) for node in sorted(data.nodes)]) / 2
        per_parent = math.log(len(data.nodes)) / 2
        plain = {
            "loglik": Penalty(),
            "aic": Penalty(1.0),
            "bic": Penalty(by_size),
            "mdl": Penalty(by_size, per_parent, per_parent),
        }[criterion]
        factor = weights_effect(data) if inflated else 1.0
        data.memo[key] = Penalty(
            plain.per_parameter * factor, plain.per_parent * factor, plain.per_node
        )
    penalty: Penalty = data.memo[key]
    return penalty


def bayesian_penalty(data: Dataset) -> Penalty:
    """A marginal likelihood has a penalty like BIC's built in, so it needs only the excess."""
    return Penalty(criterion_penalty("bic", data, False).per_parameter * (weights_effect(data) - 1))


@dataclass(frozen=True)
class Criterion(Score):
    """A subclass names its local model in `suffix`, explains it in `detail`, and has a `recipe`."""

    criterion: str
    suffix: ClassVar[str] = ""
    detail: ClassVar[str] = ""

    def __post_init__(self) -> None:
        vars(self).update(
            name="-".join(filter(None, [self.criterion, self.suffix.lstrip("-")])),
            summary=f"{CRITERIA[self.criterion]} {self.detail}".strip(),
            posterior=self.criterion == "bic",
            penalised=self.criterion != "loglik",
        )

    @classmethod
    def all(cls) -> tuple[Self, ...]:
        return tuple(map(cls, CRITERIA))

    @property
    def strictness(self) -> str:
        return self.criterion

    def describe(self, families: Collection[str]) -> Description:
        source = self.criterion if self.penalised else ""
        return _DESCRIPTIONS[self.criterion]._replace(criterion_source=source)

    def penalty(self, data: Dataset) -> Penalty:
        return criterion_penalty(self.criterion, data)
