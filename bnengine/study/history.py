"""What can be undone: changes to the network on show, and changes to each setting."""

from collections import defaultdict, deque
from functools import partial
from typing import Any, NamedTuple

from bnengine.study.analysis import Analysis
from bnengine.study.run import Run

MOST_UNDONE = 50


class Edit(NamedTuple):
    """One change to a network: from the run `before` to the one numbered `after`.

    A relearning has the study's `settings` before and after it, and an edit by hand has None.
    """

    title: str
    before: Run
    after: int
    settings: tuple[Analysis, Analysis] | None = None


class History:
    def __init__(self) -> None:
        self.edits: list[Edit] = []
        self.settings: dict[str, deque[Any]] = defaultdict(partial(deque, maxlen=MOST_UNDONE))
        # The settings before and after the classic model was last turned on or off.
        self.classic = Analysis(), Analysis()

    def leading_to(self, run: Run) -> list[Edit]:
        """The edits that made this run, if it is the one that was changed last."""
        return list(self.edits) if self.edits and self.edits[-1].after == run.number else []

    def add(self, edit: Edit) -> None:
        self.edits = [*self.leading_to(edit.before)[1 - MOST_UNDONE :], edit]

    def successor(self, run: Run, on_show: int | None) -> int:
        """The number of the run that a click on this one means: it may have been edited since."""
        edited = any(edit.before.number == run.number for edit in self.edits)
        return self.edits[-1].after if edited and self.edits[-1].after == on_show else run.number
