"""All that is saved of a study, at one moment. Every file that is shared is written from one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bnengine.errors import InputError
from bnengine.graph.view import View
from bnengine.study.analysis import Analysis, Question
from bnengine.study.privacy.private import Private
from bnengine.study.run import Run

# The project format has the same limit.
MOST_RUNS = 500


@dataclass(frozen=True, eq=False)
class Record:
    """
    Attributes:
        source, fingerprint, columns, n_rows: of the table; `source` is a file's name.
        analysis: the settings as they stand, which may be ahead of every run.
        private: the values in those settings that must not leave the program.
        on_show, last_number: numbers of runs. None is ever used twice.
        layout: the places of the nodes, once the user has moved one.
        view: the part of the network that its picture shows.
        masking: whether files hide the levels and counts of few people.
    """

    title: str = ""
    notes: str = ""
    source: str = ""
    fingerprint: str = ""
    columns: tuple[str, ...] = ()
    n_rows: int = 0
    analysis: Analysis = field(default_factory=Analysis)
    private: Private = field(default_factory=Private)
    runs: tuple[Run, ...] = ()
    on_show: int | None = None
    last_number: int = 0
    layout: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    masking: bool = True
    view: View = field(default_factory=View)

    @property
    def empty(self) -> bool:
        return not self.fingerprint

    @property
    def name(self) -> str:
        return self.title.strip() or self.source or "Untitled study"

    @property
    def run(self) -> Run | None:
        """The run on show."""
        return self.numbered(self.on_show)

    def shown(self) -> Run:
        """The run on show; raises InputError if there is none."""
        if (run := self.run) is None:
            raise InputError("No network has been learned yet.")
        return run

    def numbered(self, number: int | None) -> Run | None:
        return next((run for run in self.runs if run.number == number), None)

    def changes(self, run: Run, stage: str = "network") -> list[str]:
        """What is no longer as it was for one stage of a run: "data", or fields of the analysis.

        The stage is "network", "stability" or "effects". Another estimator, say, leaves the
        network up to date.
        """
        other_data = stage == "network" and run.fingerprint != self.fingerprint
        return ["data"] * other_data + self.analysis.differences(run.analysis, stage)

    def is_current(self, run: Run) -> bool:
        return not self.changes(run)

    def is_earlier(self, run: Run) -> bool:
        """Whether the settings have moved on to another run, so that this one is looked back at."""
        later = (other.number > run.number or self.is_current(other) for other in self.runs)
        return not self.is_current(run) and any(later)

    def unanswered(self, run: Run) -> list[Question]:
        return [one for one in self.analysis.questions if one not in run.analysis.questions]

    def lacks_effects(self, run: Run) -> bool:
        """Whether the run has none, or none under the estimator and the units now chosen."""
        return run.effects is None or bool(self.changes(run, "effects"))
