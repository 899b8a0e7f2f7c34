"""What the Effects page has worked out for the run on show, and the jobs that work it out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from bnengine.inference.diagnostics import diagnostics
from bnengine.inference.effects import Step, choices_in, effects_table
from bnengine.inference.fit import FittedNetwork, fit_network
from bnengine.inference.total_effect import TotalEffect
from bnengine.search.result import Result
from bnengine.study.study import Run
from bnengine.ui.server import jobs, visitor
from bnengine.ui.widgets.bound import remembered
from bnengine.work import Progress, part


@dataclass(eq=False)
class Fit:
    """One estimator's fit and what has been asked of it. `totals` is keyed by the question."""

    fitted: FittedNetwork
    diagnostics: pd.DataFrame
    totals: dict[tuple[object, ...], TotalEffect] = field(default_factory=dict)
    simulated: tuple[object, pd.DataFrame] | None = None


@dataclass(eq=False)
class Workspace:
    """The estimator and the steps are not here: `Run.effects` records them, and is saved."""

    run: Run
    result: Result
    fit: Fit | None = None
    attempted: bool = False
    answers: dict[str, Any] = field(default_factory=dict)

    def estimate(self, estimator: str | None = None) -> None:
        """Start the job that fits the network and stores its table on the run."""
        assert self.result.problem is not None
        data, chosen = self.result.problem.data, estimator or choices_in(self.run.effects)[0]

        def work(progress: Progress) -> None:
            fitted = fit_network(data, self.result.network, chosen, progress=part(progress, 0, 0.8))
            steps = choices_in(self.run.effects)[1]
            table = effects_table(fitted, self.run.support, steps, progress=part(progress, 0.8, 1))
            fit = Fit(fitted, diagnostics(fitted))
            progress(1, "Done")
            self.run.effects, self.fit = table, fit

        self.attempted = True
        jobs.start("Estimating effects", work)

    def rescale(self, steps: Mapping[str, Step]) -> None:
        if self.fit:
            self.run.effects = effects_table(self.fit.fitted, self.run.support, steps)

    def ask(self, widget: Any, label: str, name: str, default: Any, **options: Any) -> Any:
        """A widget whose answer is remembered for this run alone."""
        return remembered(widget, label, f"effects {name}", default, self.answers, **options)


def workspace(run: Run) -> Workspace:
    """Only one is kept, so that old rows can be freed; the data remember the fits themselves."""
    held: Workspace | None = visitor.scratch().get("effects")
    if held is None or (held.run, held.result) != (run, run.result):
        held = visitor.scratch()["effects"] = Workspace(run, run.result)
    return held
