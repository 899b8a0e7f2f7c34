"""What a click can do to the network on show. Each waits its turn, so that none is lost."""

from functools import partial

from bnengine.graph.edits import edited, ruled
from bnengine.graph.network import Arc
from bnengine.graph.rules import Change, among_nodes
from bnengine.study.run import Run
from bnengine.study.study import Study
from bnengine.ui.server import jobs

_CHANGING = "Changing the network"


def edit(study: Study, run: Run, move: str, arc: Arc) -> None:
    if not jobs.unfinished(_CHANGING):
        edited(study.meant(run).result.network, move, arc)  # A refusal then stands on the page.
    jobs.submit(_CHANGING, partial(study.edit_network, run, move, arc), in_turn=True)


def rule(study: Study, run: Run, name: str, arc: Arc) -> None:
    relearn(study, run, partial(ruled, rule=name, arc=arc), f"{name} {' → '.join(arc)}")


def relearn(study: Study, run: Run, change: Change, title: str) -> None:
    among_nodes(study.meant(run).constraints, run.result.network.nodes, change)
    jobs.submit(_CHANGING, partial(study.relearn, run, change, title), in_turn=True)


def undo(study: Study) -> None:
    """The last change is the one that is still being made, if there is one."""
    if waiting := [job for job in jobs.unfinished(_CHANGING) if not job.cancelled]:
        waiting[-1].cancel()
    else:
        study.undo()
