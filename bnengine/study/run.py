"""One network with the settings that made it, and all that has been worked out for it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

import pandas as pd

from bnengine.data.variables import Variables
from bnengine.graph.constraints import Constraints
from bnengine.graph.network import Network
from bnengine.graph.rules import broken_rules, with_limit
from bnengine.inference.stability.support import ArcSupport, Threshold
from bnengine.search.result import Result
from bnengine.study.analysis import Analysis, Question, Stability
from bnengine.study.description import Description
from bnengine.study.implied import Implied
from bnengine.study.privacy.private import Private
from bnengine.study.questioning.checks import Checks

if TYPE_CHECKING:
    from bnengine.inference.total_effect import TotalEffect

Origin = Literal["learned", "edited", "consensus", "given"]


@dataclass(frozen=True, eq=False)
class Adoption:
    """How a consensus was formed. It stands even if stability is measured again."""

    threshold: Threshold
    support: ArcSupport


@dataclass(frozen=True, eq=False)
class Run:
    """Apart from `result.problem` it is plain data and holds no rows.

    Attributes:
        number: identifies it in its study, whatever becomes of its label and its results.
        analysis: each stage's settings as they were when that stage was worked out.
        fingerprint: of the table that it was made from.
        versions: of the software that made it.
        description: of its rows; None in a project of an old format, until they are attached.
        private: the values that it mentions and that must not leave the program.
        adoption: set for a consensus, and for what was edited from one.
        effects: the table for a paper.
        curves, diagnostics: come with it: the curved effects, and each node's remarks.
        totals: the answer to each of `analysis.questions`.
        checks: what a second method, its independences and cross-validation say of it.
        masked: whether it came from a shared file that hides some of its estimates.
        complete_rows: where gaps were imputed, what the search finds in the complete rows alone.
    """

    number: int
    label: str
    origin: Origin
    analysis: Analysis
    fingerprint: str
    result: Result
    versions: Mapping[str, str]
    description: Description | None = None
    private: Private = field(default_factory=Private)
    adoption: Adoption | None = None
    support: ArcSupport | None = None
    effects: pd.DataFrame | None = None
    curves: pd.DataFrame | None = None
    diagnostics: pd.DataFrame | None = None
    totals: tuple["TotalEffect", ...] = ()
    masked: bool = False
    checks: Checks = field(default_factory=Checks)
    implied: Implied = field(default_factory=Implied)
    complete_rows: Network | None = None

    @property
    def constraints(self) -> Constraints:
        """Those in force: the user's own, with what was suggested or implied."""
        rules, limit = self.analysis.constraints, self.implied.limit
        rules = replace(rules, tiers=self.implied.tiers or rules.tiers)
        return rules if limit is None else with_limit(rules, limit)

    @property
    def variables(self) -> Variables:
        """The user's own choices, with the design and the follow-up that were suggested."""
        chosen = self.analysis.variables
        return chosen.filled_in(self.description.suggested) if self.description else chosen

    @property
    def broken_rules(self) -> list[str]:
        """A sentence for each of its own constraints that an edit or a consensus has broken."""
        return broken_rules(self.constraints, self.result.network)

    @property
    def group(self) -> str | None:
        """The column of its clusters."""
        return self.description.group if self.description else self.analysis.variables.group

    def asks_the_same(self, other: "Run") -> bool:
        """Whether the two have the same data, and the same settings up to the search."""
        same_data = self.fingerprint == other.fingerprint
        return same_data and not self.analysis.differences(other.analysis)

    def answer(self, question: Question) -> "TotalEffect | None":
        answers = zip(self.analysis.questions, self.totals, strict=True)
        return next((total for asked, total in answers if asked == question), None)

    def with_support(self, support: ArcSupport | None, settings: Stability) -> "Run":
        effects = self.effects
        if effects is not None:
            from bnengine.inference.effects import with_support

            effects = with_support(effects, support)
        analysis = replace(self.analysis, stability=settings)
        run = replace(self, analysis=analysis, support=support, effects=effects)
        # An answer says how it varies over the bootstrap's networks.
        return run if support is self.support else run.without_answers(analysis.questions)

    def without_answers(self, questions: Collection[Question]) -> "Run":
        answers = zip(self.analysis.questions, self.totals, strict=True)
        kept = {question: total for question, total in answers if question not in questions}
        analysis = replace(self.analysis, questions=tuple(kept))
        return replace(self, analysis=analysis, totals=tuple(kept.values()))

    def without_effects(self) -> "Run":
        analysis = replace(self.analysis, questions=())
        return replace(
            self, analysis=analysis, effects=None, curves=None, diagnostics=None, totals=()
        )

    def without_rows(self) -> "Run":
        if self.result.problem is None:
            return self
        return replace(self, result=replace(self.result, problem=None))
