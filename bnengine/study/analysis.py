"""The frozen description of an analysis: the app edits it, the project file stores it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from bnengine.data.dataset import Dataset
from bnengine.data.variables import Variables
from bnengine.graph.constraints import Constraints
from bnengine.scores.base import Option
from bnengine.scores.priors import StructurePrior
from bnengine.scores.registry import get_score
from bnengine.search.result import Problem, Search


@dataclass(frozen=True)
class Analysis:
    """Plain data throughout. A result is out of date when its Analysis differs from the current."""

    variables: Variables = field(default_factory=Variables)
    constraints: Constraints = field(default_factory=Constraints)
    score: str = "bic"
    score_options: Mapping[str, Option] = field(default_factory=dict)
    prior: StructurePrior = field(default_factory=StructurePrior)
    search: Search = field(default_factory=Search)

    def among(self, columns: Collection[str]) -> "Analysis":
        """This analysis without the settings that mention other columns."""
        start = self.search.start
        fitting = start if start and all(node in columns for node in start.nodes) else None
        return replace(
            self,
            variables=self.variables.among(columns),
            constraints=self.constraints.among(columns),
            prior=self.prior.among(columns),
            search=replace(self.search, start=fitting),
        )

    def problem(self, data: Dataset) -> Problem:
        """Rules on a column that is no longer a node lie dormant until it is one again."""
        dormant = set(data.table_columns) - set(data.nodes)
        return Problem(
            data,
            self.constraints.among(self.constraints.names() - dormant),
            get_score(self.score, **self.score_options),
            self.prior.among(self.prior.names() - dormant),
        )
