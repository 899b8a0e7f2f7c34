"""What a score is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.models.base import Model

Option = bool | int | float | str | None


class Penalty(NamedTuple):
    """What a score takes off a model's value."""

    per_parameter: float = 0.0
    per_parent: float = 0.0
    per_node: float = 0.0

    def of(self, df: Floats, n_parents: Ints) -> Floats:
        return self.per_parameter * df + self.per_parent * n_parents + self.per_node


@dataclass(frozen=True)
class Recipe:
    """`build(data, *arguments)` makes a local model. Scores with equal recipes share its fits."""

    build: Callable[..., Model]
    arguments: tuple[Hashable, ...] = ()


class Description(NamedTuple):
    """A score in the words of a methods section, and its counterparts in R.

    Attributes:
        criterion: follows "Networks were scored by".
        network: follows "We learned".
        criterion_source, network_source: keys of the references for these two.
        remark, remark_source: a further sentence on the fits, without its full stop.
        abn, bnlearn: its name there, or None. bnlearn's criteria lack the ending for the model.
        abn_model, bnlearn_model: whether that package has its local model.
    """

    criterion: str
    network: str = "a Bayesian network, a directed acyclic graph over the variables"
    criterion_source: str = ""
    network_source: str = ""
    remark: str = ""
    remark_source: str = ""
    abn: str | None = None
    bnlearn: str | None = None
    abn_model: bool = False
    bnlearn_model: bool = False


class Score(ABC):
    """A local model and a penalty. Higher is better. Menus and refusals come from these objects."""

    name: str
    summary: str
    """One line for the menu."""

    posterior = False
    """Whether it is a log marginal likelihood, or approximates one."""
    penalised = True
    """Whether a needless parent lowers it. If not, no parent set can be ruled out."""

    @abstractmethod
    def recipe(self, data: Dataset) -> Recipe:
        """The model whose values are scored."""

    @abstractmethod
    def describe(self, families: Collection[str]) -> Description:
        """As it applies to nodes of these families."""

    def likelihood(self, data: Dataset) -> Recipe:
        """The model behind the node table's log-likelihood, parameters, AIC, BIC and MDL."""
        return self.recipe(data)

    def refusal(self, data: Dataset) -> str | None:
        """One sentence on why it does not apply to these data, or None."""
        return None

    def allowed(self, data: Dataset) -> Bools:
        """The arcs it can score, indexed [child, parent] in the order of the nodes' names."""
        return np.ones((len(data.nodes),) * 2, dtype=bool)

    def penalty(self, data: Dataset) -> Penalty | None:
        """None if `finish` is not of this form; then no parent set is skipped."""
        return Penalty()

    def finish(self, data: Dataset, value: Floats, df: Floats, n_parents: Ints) -> Floats:
        return value - (self.penalty(data) or Penalty()).of(df, n_parents)

    @property
    def options(self) -> Mapping[str, Any]:
        """Its tuning parameters and their values."""
        return {}

    def with_options(self, options: Mapping[str, Option]) -> "Score":
        """A copy with other values for some of `options`, refusing those out of range."""
        return self
