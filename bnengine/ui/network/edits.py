"""Changing the network on show, by hand or by a rule and a new search, and undoing that."""

from typing import NamedTuple

from bnengine.graph.constraints import Constraints
from bnengine.graph.edits import edited, ruled
from bnengine.graph.network import Arc
from bnengine.study.study import Run, Study
from bnengine.ui.server import jobs, visitor
from bnengine.work import Progress

MOST_STEPS = 50

# "Reverse" is left to the rule, which also learns again.
MOVES = {"add": "Add", "remove": "Remove", "reverse": "Turn round"}


class Edit(NamedTuple):
    """`constraints` are those that a relearning replaced, and None for an edit by hand."""

    title: str
    before: Run
    after: Run
    constraints: Constraints | None = None


def history(run: Run) -> list[Edit]:
    """The steps that led to this run, if it is the one that was changed last."""
    steps = _steps()
    if steps and steps[-1].after.fingerprint != run.fingerprint:
        steps.clear()  # They would keep the rows of a table that has been replaced.
    return list(steps) if steps and steps[-1].after is run else []


def edit(study: Study, run: Run, move: str, arc: Arc) -> None:
    """Score the edited network. A series of edits makes one new run."""
    past, steps = history(run), _steps()
    network = edited(run.result.network, move, arc)
    draft = bool(past) and past[-1].constraints is None and run.support is None

    def work(progress: Progress) -> None:
        after = run.with_network(network, run.label if draft else f"{study.next_label()}, edited")
        progress(1, "Done")
        study.runs = [other for other in study.runs if not (draft and other is run)]
        steps[:] = *past[-MOST_STEPS:], Edit(f"{move} {' → '.join(arc)}", run, study.keep(after))

    jobs.start("Scoring the edited network", work)


def rule(study: Study, run: Run, name: str, arc: Arc) -> None:
    constraints = ruled(study.analysis.constraints, name, arc)
    relearn(study, run, f"{name} {' → '.join(arc)}", constraints)


def relearn(study: Study, run: Run, title: str, constraints: Constraints) -> None:
    past, steps, earlier = history(run), _steps(), study.analysis.constraints
    study.edit(constraints=constraints)

    def work(progress: Progress) -> None:
        steps[:] = *past[-MOST_STEPS:], Edit(title, run, study.learn(progress), earlier)

    jobs.start("Learning the network", work)


def undo(study: Study, run: Run) -> None:
    """An edited run goes, unless it has arc support; a learned one stays among the runs.

    Constraints that the user has changed since are left alone.
    """
    if not history(run):
        return
    step = _steps().pop()
    if step.constraints is None and run.support is None:
        study.runs = [other for other in study.runs if other is not run]
    if step.constraints is not None and study.analysis.constraints == run.analysis.constraints:
        study.edit(constraints=step.constraints)
    study.run = step.before if step.before in study.runs else study.keep(step.before)


def _steps() -> list[Edit]:
    steps: list[Edit] = visitor.scratch().setdefault("network steps", [])
    return steps
