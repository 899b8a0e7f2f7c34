"""The frozen description of an analysis: the app edits it, the project file stores it."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Self

import pandas as pd

from bnengine.data.dataset import Dataset
from bnengine.data.designs.tiers import suggested_constraints
from bnengine.data.variables import Variables
from bnengine.errors import InputError
from bnengine.graph.constraints import CLASSIC_MAX_PARENTS, Constraints
from bnengine.graph.diagram import Diagram
from bnengine.graph.rules import Change, among_nodes, rules_on_arcs, with_limit
from bnengine.inference.stability.support import ArcSupport, Threshold
from bnengine.scores.base import Option
from bnengine.scores.priors import StructurePrior
from bnengine.scores.registry import get_score
from bnengine.search.result import Problem, Search

if TYPE_CHECKING:  # It brings all the estimators, which a search has no need of.
    from bnengine.inference.effects import Step

Tiers = tuple[tuple[str, ...], ...]

_AFTER_THE_SEARCH = {"later": True}


@dataclass(frozen=True)
class Stability:
    """`method` is a kind of `bootstrap`, or "posterior" for `arc_probabilities`."""

    method: str = "rows"
    replicates: int = 200
    seed: int = 0

    @classmethod
    def of(cls, support: ArcSupport) -> Self:
        """The settings behind a support that was measured outside a study."""
        if support.posterior:
            return cls("posterior", seed=support.seed)
        return cls(support.kind, support.samples, support.seed)


@dataclass(frozen=True)
class Effects:
    """The arguments of `fit_network` and `effects_table`."""

    estimator: str = "auto"
    steps: Mapping[str, "Step"] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, step in self.steps.items():
            if not 0 < step.size < math.inf:
                raise InputError(f'The step for "{name}" must be above 0, but is {step.size:g}.')

    def steps_among(self, nodes: Collection[str]) -> dict[str, "Step"]:
        return {name: step for name, step in self.steps.items() if name in nodes}

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        """The settings behind a table that was made outside a study, as its columns give them."""
        from bnengine.inference.effects import Step

        numeric = table.loc[table["step"].notna(), ["parent", "step", "unit"]]
        steps = {parent: Step(size, unit) for parent, size, unit in numeric.to_numpy().tolist()}
        return cls(next(iter(table["estimator"]), "auto"), steps)


@dataclass(frozen=True)
class Question:
    """A total effect to estimate and keep: the arguments of `total_effect`.

    Args:
        exposure, outcome: two nodes.
        baseline, value: what is compared. By default the first two levels, or the quartiles.
        unavailable: variables that cannot be adjusted for.
        by: a node that precedes the exposure, to estimate the effect in its subgroups.
    """

    exposure: str
    outcome: str
    baseline: str | float | None = None
    value: str | float | None = None
    unavailable: tuple[str, ...] = ()
    by: str | None = None

    def __post_init__(self) -> None:
        names = self.unavailable
        object.__setattr__(self, "unavailable", (names,) if isinstance(names, str) else (*names,))

    def is_about(self, names: Collection[str]) -> bool:
        return all(one in names for one in (self.exposure, self.outcome, self.by or self.exposure))


@dataclass(frozen=True)
class Analysis:
    """Plain data throughout. A field decides the network, unless it is marked as coming later.

    With `suggest_tiers`, the suggested tiers apply as long as the constraints are limits only.
    Of the user's `diagram`, a learned network takes over the unmeasured and selection variables.
    """

    variables: Variables = field(default_factory=Variables)
    constraints: Constraints = field(default_factory=Constraints)
    score: str = "auto"
    score_options: Mapping[str, Option] = field(default_factory=dict)
    prior: StructurePrior = field(default_factory=StructurePrior)
    search: Search = field(default_factory=Search)
    suggest_tiers: bool = True
    diagram: Diagram = field(default_factory=Diagram)
    stability: Stability = field(default_factory=Stability, metadata=_AFTER_THE_SEARCH)
    threshold: Threshold = field(default_factory=Threshold, metadata=_AFTER_THE_SEARCH)
    effects: Effects = field(default_factory=Effects, metadata=_AFTER_THE_SEARCH)
    questions: tuple[Question, ...] = field(default=(), metadata=_AFTER_THE_SEARCH)

    def differences(self, other: "Analysis", stage: str = "network") -> list[str]:
        """The fields that differ: of those that decide the network, or the later one so named."""
        names = NETWORK_SETTINGS if stage == "network" else (stage,)
        ours, theirs = (vars(one) | {"diagram": one.diagram.outer} for one in (self, other))
        return [name for name in names if ours[name] != theirs[name]]

    def among(self, columns: Collection[str]) -> "Analysis":
        """This analysis without the settings that mention other columns."""
        own, columns = columns, set(self.variables.columns(columns))
        start = self.search.start
        fitting = start if start and all(node in columns for node in start.nodes) else None
        return replace(
            self,
            variables=self.variables.among(own),
            constraints=self.constraints.among(columns),
            prior=self.prior.among(columns),
            diagram=self.diagram.among(columns),
            search=replace(self.search, start=fitting),
            effects=replace(self.effects, steps=self.effects.steps_among(columns)),
            questions=tuple(one for one in self.questions if one.is_about(columns)),
        )

    @property
    def is_classic(self) -> bool:
        """Whether the model is abn's. The score and the limit may have been changed since."""
        return not self.variables.design_corrections

    def classic(self) -> "Analysis":
        """abn's model, with plain BIC and four parents unless others have been chosen."""
        rules = self.constraints
        if rules.default_limit is None:
            required = Counter(c for _, c in rules.whitelist if c not in rules.node_limits)
            rules = with_limit(rules, max([CLASSIC_MAX_PARENTS, *required.values()]))
        score = "bic" if self.score == "auto" else self.score
        return replace(self, variables=self.variables.classic(), constraints=rules, score=score)

    def without_classic(self) -> "Analysis":
        """The defaults in place of each setting that is as `classic` makes it."""
        rules, usual = self.constraints, Variables()
        names = "curves", "missing", "design_corrections", "suggest_design"
        four = rules.default_limit == CLASSIC_MAX_PARENTS
        return replace(
            self,
            variables=replace(self.variables, **{name: getattr(usual, name) for name in names}),
            constraints=with_limit(rules, None) if four else rules,
            score="auto" if self.score == "bic" else self.score,
        )

    def suggested_tiers(self, data: Dataset) -> Tiers:
        """Those that apply to these data, if any do."""
        applies = self.suggest_tiers and not rules_on_arcs(self.constraints)
        return suggested_constraints(data).tiers if applies else ()

    def rules(self, data: Dataset) -> Constraints:
        """The constraints, with any suggested tiers."""
        return replace(self.constraints, tiers=self.suggested_tiers(data) or self.constraints.tiers)

    def with_rule(self, data: Dataset, change: Change) -> "Analysis":
        """Any change but that of a limit makes the suggested tiers the user's own."""
        old, suggested = self.rules(data), self.suggested_tiers(data)
        new = among_nodes(old, data.nodes, change)
        if suggested and new.tiers == suggested and not rules_on_arcs(replace(new, tiers=())):
            return replace(self, constraints=replace(new, tiers=()))
        cleared = rules_on_arcs(old) and not rules_on_arcs(new)
        return replace(self, constraints=new, suggest_tiers=self.suggest_tiers and not cleared)

    def problem(self, data: Dataset) -> Problem:
        """Rules on a column that is no longer a node lie dormant until it is one again."""
        dormant = set(data.table_columns) - set(data.nodes)
        rules = self.rules(data)
        return Problem(
            data,
            rules.among(rules.names() - dormant),
            get_score(self.score, **self.score_options),
            self.prior.among(self.prior.names() - dormant),
        )


NETWORK_SETTINGS = tuple(one.name for one in fields(Analysis) if not one.metadata)
