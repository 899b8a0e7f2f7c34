"""Log-likelihood, AIC, BIC and MDL, on any local model."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import ClassVar, Self

from bnengine.data.dataset import Dataset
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


def criterion_penalty(criterion: str, data: Dataset) -> Penalty:
    per_parameter, per_parent = math.log(data.n_rows) / 2, math.log(len(data.nodes)) / 2
    return {
        "loglik": Penalty(),
        "aic": Penalty(1.0),
        "bic": Penalty(per_parameter),
        "mdl": Penalty(per_parameter, per_parent, per_parent),
    }[criterion]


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

    def describe(self, families: Collection[str]) -> Description:
        source = self.criterion if self.penalised else ""
        return _DESCRIPTIONS[self.criterion]._replace(criterion_source=source)

    def penalty(self, data: Dataset) -> Penalty:
        return criterion_penalty(self.criterion, data)
