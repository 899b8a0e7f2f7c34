"""Exact marginal likelihoods: Dirichlet priors for tables, normal-Wishart for Gaussians."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any, ClassVar, Self

from bnengine.data.dataset import Dataset
from bnengine.errors import InputError, listing
from bnengine.families import FAMILIES
from bnengine.families.base import Family
from bnengine.models.tables.bge import BgeModel
from bnengine.models.tables.categorical import ALL_CELLS, EACH_CELL, OBSERVED_CELLS, DirichletModel
from bnengine.scores.base import Description, Option, Penalty, Recipe, Score
from bnengine.scores.builtin.conditional import CONDITIONAL, DISCRETE, table_refusal
from bnengine.scores.criteria import bayesian_penalty

# Beyond these, differences of log-gamma functions lose the digits that tell parent sets apart.
_SMALLEST, _LARGEST = 1e-12, 1e8
_MOST_SIZES = 15


@dataclass(frozen=True)
class Conjugate(Score):
    """Its fields are its options: positive numbers, or None where that is the default."""

    posterior = True

    def likelihood(self, data: Dataset) -> Recipe:
        return CONDITIONAL

    def takes(self, family: Family) -> bool:
        return True  # Each has a narrower refusal of its own.

    def penalty(self, data: Dataset) -> Penalty:
        return bayesian_penalty(data)

    @property
    def options(self) -> Mapping[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def with_options(self, options: Mapping[str, Option]) -> Self:
        for name, value in options.items():
            number = isinstance(value, Real) and not isinstance(value, bool)
            if value is not getattr(type(self), name) and not (
                number and _SMALLEST <= value <= _LARGEST  # type: ignore[operator]
            ):
                raise InputError(
                    f'The option "{name}" of {self.name} must be a positive number, at most '
                    f"{_LARGEST:,.0f}, but is {value!r}."
                )
        return replace(self, **options)


class Dirichlet(Conjugate):
    title: ClassVar[str]
    in_bnlearn: ClassVar[str]

    def describe(self, families: Collection[str]) -> Description:
        return Description(
            self.title, DISCRETE, self.name, bnlearn=self.in_bnlearn, bnlearn_model=True
        )

    def objection(self, data: Dataset) -> str | None:
        if numeric := [node for node in data.nodes if not data.columns[node].levels]:
            return (
                f"{self.name} needs categorical nodes only, unlike {listing(numeric)}; use bayes."
            )
        return table_refusal(self.name, data, "bic")


@dataclass(frozen=True)
class BDeu(Dirichlet):
    iss: float = 1.0

    name, in_bnlearn = "bdeu", "bde"
    title = "the Bayesian Dirichlet equivalent uniform (BDeu) score"
    summary = "Probability tables with an imaginary sample (iss) spread over all their cells."

    def recipe(self, data: Dataset) -> Recipe:
        return Recipe(DirichletModel, (ALL_CELLS, (self.iss,)))


class BDs(BDeu):
    name = in_bnlearn = "bds"
    title = "the Bayesian Dirichlet sparse (BDs) score"
    summary = "As bdeu, but over the observed parent configurations only: better for sparse tables."

    def recipe(self, data: Dataset) -> Recipe:
        return Recipe(DirichletModel, (OBSERVED_CELLS, (self.iss,)))


@dataclass(frozen=True)
class BDla(BDeu):
    n_sizes: int = 5

    name = in_bnlearn = "bdla"
    title = "the locally averaged Bayesian Dirichlet score"
    summary = "bdeu averaged over n_sizes imaginary samples around iss, each twice the one before."

    def __post_init__(self) -> None:
        if self.n_sizes not in range(1, _MOST_SIZES + 1):
            raise InputError(
                f'The option "n_sizes" of bdla must be a whole number from 1 to {_MOST_SIZES}, '
                f"but is {self.n_sizes!r}."
            )

    def recipe(self, data: Dataset) -> Recipe:
        powers = [step - (self.n_sizes - 1) / 2 for step in range(int(self.n_sizes))]
        return Recipe(DirichletModel, (ALL_CELLS, tuple(self.iss * 2**power for power in powers)))


class K2(Dirichlet):
    name = in_bnlearn = "k2"
    title = "the K2 score"
    summary = "Probability tables with one imaginary row in each cell; equivalent networks differ."

    def recipe(self, data: Dataset) -> Recipe:
        return Recipe(DirichletModel, (EACH_CELL, (1.0,)))


@dataclass(frozen=True)
class BGe(Conjugate):
    iss_mu: float = 1.0
    iss_w: float | None = None

    name = "bge"
    summary = "Gaussian nodes with a normal-Wishart prior; iss_w defaults to the nodes plus 2."

    def recipe(self, data: Dataset) -> Recipe:
        return Recipe(BgeModel, (self.iss_mu, self.iss_w or len(data.nodes) + 2))

    def describe(self, families: Collection[str]) -> Description:
        return Description(
            "the Bayesian Gaussian equivalent (BGe) score",
            "a Gaussian Bayesian network: each variable is linear in its parents",
            criterion_source="bge",
            bnlearn="bge",
            bnlearn_model=True,
        )

    def objection(self, data: Dataset) -> str | None:
        if others := [n for n, one in data.families.items() if not FAMILIES[one].least_squares]:
            return f"bge needs Gaussian nodes only, unlike {listing(others)}; use bayes."
        if data.group:
            return "bge has no random intercept for the cluster; use bayes."
        if data.adjust:
            return "The prior of bge has no place for adjustment variables; use bayes."
        if self.iss_w is not None and self.iss_w <= len(data.nodes) + 1:
            return (
                f'With {len(data.nodes)} nodes the option "iss_w" of bge must be above '
                f"{len(data.nodes) + 1}, but is {self.iss_w:g}."
            )
        return None


SCORES = (BDeu(), BDs(), BDla(), K2(), BGe())
