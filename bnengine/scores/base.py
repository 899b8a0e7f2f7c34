"""What a score is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from bnengine.arrays import Bools, Floats, Ints
from bnengine.data.dataset import Dataset
from bnengine.errors import listing
from bnengine.families import FAMILIES
from bnengine.families.base import Family
from bnengine.models.base import Model, Workload
from bnengine.models.missing.tables import stacked
from bnengine.models.timing import stacked_rows
from bnengine.models.views import impossible_arcs
from bnengine.work import Progress, silent

Option = bool | int | float | str | None


class Penalty(NamedTuple):
    """What a score takes off a model's value. The price of a parameter may differ by node."""

    per_parameter: Floats | float = 0.0
    per_parent: float = 0.0
    per_node: float = 0.0

    def price(self, children: Ints) -> Floats:
        if isinstance(self.per_parameter, np.ndarray):
            return self.per_parameter[children]
        return np.full(len(children), self.per_parameter)

    def of(self, children: Ints, df: Floats, n_parents: Ints) -> Floats:
        return self.price(children) * df + self.per_parent * n_parents + self.per_node


@dataclass(frozen=True)
class Recipe:
    """`build(data, *arguments)` makes a local model. Scores with equal recipes share its fits.

    It is handed the stack of completed tables or, if it `takes_gaps`, the data as they are and a
    progress callback. `outline(data, *arguments)`, if given, says what the model will take.
    """

    build: Callable[..., Model]
    arguments: tuple[Hashable, ...] = ()
    takes_gaps: bool = False
    outline: Callable[..., Workload] | None = None

    def model(self, data: Dataset, progress: Progress) -> Model:
        if not self.takes_gaps:
            return self.build(stacked(data, progress), *self.arguments)
        return self.build(data, *self.arguments, progress)

    def workload(self, data: Dataset) -> Workload:
        """Without imputing."""
        if self.outline:
            return self.outline(data, *self.arguments)
        return self.model(_filled_anyhow(data), silent)


def _filled_anyhow(data: Dataset) -> Dataset:
    """As many rows as the stack of completed tables has, with values that are valid and no more."""
    size = stacked_rows(data)
    shares = np.full(size, data.n_rows / size)
    table = data.take(np.arange(size) % data.n_stored, frequencies=shares)
    for name in data.gaps:
        column = data.columns[name]
        table.columns[name] = replace(table.columns[name], values=np.resize(column.observed, size))
    return table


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

    takes_case_control = False

    regressions = False
    """Whether its models are additive, so that linear regressions can stand in for them."""

    patient = True
    """Whether the search "auto" waits minutes for a proof under the user's parent limit."""

    structure_prior = "uniform"
    """The kind that applies where the user's prior is uniform."""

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
        if data.case_control and not self.takes_case_control:
            return f"{self.name} cannot allow for a case-control design; use auto."
        if others := [node for node, one in data.families.items() if not self.takes(FAMILIES[one])]:
            titles = dict.fromkeys(FAMILIES[data.families[node]].title.lower() for node in others)
            return (
                f"{self.name} has no model for {' or '.join(titles)} nodes such as "
                f"{listing(others)}; give them another family, or use auto."
            )
        return self.objection(data)

    @property
    def strictness(self) -> str:
        """The criterion whose price for a parameter is nearest its own. It chooses the forms."""
        return "bic"

    def takes(self, family: Family) -> bool:
        """By default, only a family of one linear model or one table."""
        return family.categorical or family.least_squares

    def objection(self, data: Dataset) -> str | None:
        """Any further refusal of its own."""
        return None

    def impossible_arcs(self, data: Dataset) -> dict[str, Bools]:
        """The arcs it cannot score, by reason, indexed [child, parent] by name."""
        return impossible_arcs(data)

    def penalty(self, data: Dataset) -> Penalty | None:
        """None if `finish` is not of this form; then no parent set is skipped."""
        return Penalty()

    def finish(
        self, data: Dataset, children: Ints, value: Floats, df: Floats, n_parents: Ints
    ) -> Floats:
        return value - (self.penalty(data) or Penalty()).of(children, df, n_parents)

    @property
    def options(self) -> Mapping[str, Any]:
        """Its tuning parameters and their values."""
        return {}

    def with_options(self, options: Mapping[str, Option]) -> "Score":
        """A copy with other values for some of `options`, refusing those out of range."""
        return self
