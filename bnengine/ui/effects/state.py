"""The fitted models behind the effects of the run on show, and the job that estimates them."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from bnengine.data.dataset import Dataset
from bnengine.data.review.remedies import Finding
from bnengine.families import FAMILIES
from bnengine.inference.diagnostics import diagnostics
from bnengine.inference.direct.misfits import check_models
from bnengine.inference.fit import FittedNetwork
from bnengine.study import steps
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.server import jobs, visitor
from bnengine.ui.widgets.bound import remembered
from bnengine.work import Progress, part

ESTIMATING = "Estimating effects"


@dataclass(eq=False)
class Fit:
    """One estimator's models, which hold rows and so are not saved."""

    fitted: FittedNetwork
    diagnostics: pd.DataFrame
    misfits: list[Finding]
    simulated: tuple[object, pd.DataFrame] | None = None
    predicted: tuple[object, pd.DataFrame] | None = None


@dataclass(eq=False)
class Workspace:
    """For one network on one Dataset. `answers` are the page's controls, and outlast the run."""

    subject: object
    answers: dict[str, Any] = field(default_factory=dict)
    fit: Fit | None = None
    attempted: object = None

    def is_behind(self, study: Study, run: Run) -> bool:
        """Whether the settings ask for something that can be estimated and has not been."""
        estimator = self.fit.fitted.estimator if self.fit else None
        lacking = study.lacks_effects(run) or run.diagnostics is None
        lacking |= estimator != study.analysis.effects.estimator
        return lacking and run.result.problem is not None

    def catch_up(self, study: Study, run: Run, again: bool = False) -> None:
        """Start the job and run the page again. After Cancel it waits to be asked `again`."""

        def work(progress: Progress) -> None:
            estimated = study.estimate_effects(run, part(progress, 0, 0.6))
            fitted = steps.fitted(estimated, estimated.analysis.effects.estimator)
            if self.fit is None or self.fit.fitted.estimator != fitted.estimator:
                self.fit = Fit(fitted, diagnostics(fitted), check_models(fitted))
            study.complete(part(progress, 0.6, 1), estimated)

        # A question that cannot be answered is tried once, and then left to the user.
        waiting = run.result.problem and study.unanswered(run)
        wanted = study.analysis.effects, study.analysis.questions, id(run.support)
        if not (self.is_behind(study, run) or waiting):
            self.attempted = None
        elif again or self.attempted != wanted:
            self.attempted = wanted
            jobs.start(ESTIMATING, work)

    def ask(self, widget: Any, label: str, name: str, default: Any, **options: Any) -> Any:
        return remembered(widget, label, f"effects {name}", default, self.answers, **options)

    def ask_value(self, data: Dataset, label: str, node: str, default: Any) -> Any:
        """A value that a node can take."""
        column, name = data.columns[node], f"{label} {node}"
        ask = partial(self.ask, label=label, name=name, width=125)
        if column.levels:
            return ask(st.selectbox, default=default, options=column.levels)
        count = FAMILIES[column.family].count
        earlier = self.answers.pop(f"effects {name}", default)  # The family may have changed.
        value = default if isinstance(earlier, str) else earlier
        self.answers[f"effects {name}"] = max(int(value), 0) if count else float(value)
        limits = {"min_value": 0, "step": 1} if count else {"step": 1.0, "format": "%g"}
        return ask(st.number_input, default=None, **limits)


def workspace(run: Run) -> Workspace:
    """Only one is kept, so that old rows can be freed; the data remember the fits themselves."""
    scratch, problem = visitor.shelf().scratch, run.result.problem
    subject = run.number, run.result.network, problem.data if problem else None
    held: Workspace | None = scratch.get("effects")
    if held is None or held.subject != subject:
        held = scratch["effects"] = Workspace(subject, held.answers if held else {})
    return held
