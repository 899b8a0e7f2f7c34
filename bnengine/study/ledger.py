"""The part of a study that keeps its runs, and gives them their rows when they need them."""

from dataclasses import replace

from bnengine.errors import InputError
from bnengine.study import steps
from bnengine.study.keeper import Keeper
from bnengine.study.record import MOST_RUNS
from bnengine.study.run import Run

MOST_DATASETS = 3
_FROM_THE_SEARCH = "result", "versions", "description", "private", "implied"


class Ledger(Keeper):
    """Runs are frozen. A method that takes one finds its latest state by its number.

    It raises InputError if that run has been deleted.
    """

    def attach(self, run: Run) -> Run:
        """The run with its rows, if it has them or they are the ones loaded; else as it is."""
        with self._lock:
            run, table, source = self._find(run), self._loaded, self.source
        if run.result.problem or table is None or run.fingerprint != table.fingerprint:
            return run
        whole = steps.attached(run, table, source)
        with self._lock:
            if self._find(run) is not run:
                return self.attach(run)
            if self.analysis.variables == run.analysis.variables != whole.analysis.variables:
                self.edit(variables=whole.analysis.variables)
            self._put(whole, needed=whole)
            return whole

    def show(self, run: Run) -> None:
        with self._lock:
            self._set(on_show=self._find(run).number)

    def rename(self, run: Run, label: str) -> None:
        label = " ".join(label.split())
        with self._lock:
            if not label or any(r.label == label and r.number != run.number for r in self.runs):
                raise InputError("Each run needs a name of its own.")
            self._put(replace(self._find(run), label=label))

    def delete(self, run: Run) -> None:
        """If it was on show, the latest of the others is shown."""
        with self._lock:
            runs = tuple(other for other in self.runs if other.number != run.number)
            latest = runs[-1].number if runs else None
            self._history.edits.clear()
            self._set(runs=runs, on_show=latest if self.on_show == run.number else self.on_show)

    def _find(self, run: Run) -> Run:
        if (found := self.numbered(run.number)) is None:
            raise InputError(f"{run.label} is no longer among the runs.")
        return found

    def _require_room(self) -> None:
        if len(self.runs) >= MOST_RUNS:
            raise InputError(f"A study holds {MOST_RUNS} runs. Delete some under Network, Runs.")

    def _keep(self, run: Run, remark: str = "", label: str = "") -> Run:
        """Add a run and show it. A search that repeats one leaves it its name and its results."""
        with self._lock:
            for old in self.runs if run.origin == "learned" else ():
                same = old.origin == "learned" and old.result.network == run.result.network
                if same and old.asks_the_same(run) and not old.masked:
                    fresh = {name: vars(run)[name] for name in _FROM_THE_SEARCH}
                    self._put(run := replace(old, **fresh), on_show=old.number)
                    return run
            self._require_room()
            number = self.last_number + 1
            run = replace(run, number=number, label=label or f"Run {number}{remark}")
            self._put(run, on_show=number, last_number=number)
            return run

    def _put(self, run: Run, needed: Run | None = None, **changes: int) -> None:
        """Store a run. Each choice of variables has its own copy of the rows, and few are kept."""
        runs = {other.number: other for other in self.runs} | {run.number: run}
        shown = runs.get(changes.get("on_show", self.on_show or 0))
        by_need = filter(None, [needed, shown, *reversed(runs.values())])
        held = list(dict.fromkeys(r.result.problem.data for r in by_need if r.result.problem))
        for number, other in runs.items():
            if other.result.problem and other.result.problem.data in held[MOST_DATASETS:]:
                runs[number] = other.without_rows()
        self._set(runs=tuple(runs.values()), **changes)
