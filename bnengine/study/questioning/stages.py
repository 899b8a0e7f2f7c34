"""The stages of a study that put a run to the test. Their libraries are imported on first use."""

from dataclasses import replace
from typing import Any

from bnengine.errors import InputError
from bnengine.inference.stability.support import problem_of
from bnengine.study.ledger import Ledger
from bnengine.study.questioning.checks import USUAL_ALPHA, USUAL_FOLDS, Checks, Independences
from bnengine.study.run import Run
from bnengine.work import Progress, part, silent

_MOST_KEPT = 200


class Questioning(Ledger):
    """Each method returns the run with the result among its `checks`."""

    def second_method(
        self,
        run: Run,
        alpha: float = USUAL_ALPHA,
        hidden: bool = False,
        progress: Progress = silent,
    ) -> Run:
        """`pc` on the run's data, under its constraints."""
        from bnengine.independence.pattern import pc

        run = self.attach(run)
        problem = problem_of(run.result)
        pattern = pc(problem.data, problem.constraints, alpha, hidden, progress=progress)
        return self._store_checks(run, progress, pattern=pattern)

    def test_network(self, run: Run, progress: Progress = silent) -> Run:
        """`check_network`, and the arcs that would mend what it rejects."""
        from bnengine.independence.check import LEVEL, check_and_mend

        run = self.attach(run)
        problem = problem_of(run.result)
        table, arcs = check_and_mend(
            problem.data, run.result.network, problem.constraints, progress
        )
        p = table["p_adjusted"]
        counts = len(p), int(p.count()), int((p < LEVEL).sum())
        found = Independences(*counts, table.head(_MOST_KEPT), arcs)
        return self._store_checks(run, progress, independences=found)

    def cross_validate(
        self,
        run: Run,
        node: str,
        folds: int = USUAL_FOLDS,
        seed: int = 0,
        at: float | None = None,
        progress: Progress = silent,
    ) -> Run:
        from bnengine.inference.validation.cross_validation import cross_validate

        run = self.attach(run)
        found = cross_validate(run.result, node, folds, seed, at=at, progress=progress)
        return self._store_checks(run, progress, validation=found)

    def check_again(self, run: Run, earlier: Checks, progress: Progress = silent) -> Run:
        """Put a run to the tests that another was put to."""
        if pattern := earlier.pattern:
            run = self.second_method(run, pattern.alpha, pattern.hidden, part(progress, 0, 0.3))
        if earlier.independences:
            run = self.test_network(run, part(progress, 0.3, 0.4))
        if (old := earlier.validation) and old.node in run.result.network.nodes:
            step = part(progress, 0.4, 1)
            run = self.cross_validate(run, old.node, old.folds, old.seed, old.at, step)
        return run

    def _store_checks(self, run: Run, progress: Progress, **found: Any) -> Run:
        progress(1, "Done")
        with self._lock:
            now = self._find(run)
            if now.result.network != run.result.network and "pattern" not in found:
                raise InputError("The network was changed meanwhile. Please ask again.")
            self._put(now := replace(now, checks=replace(now.checks, **found)))
            return now
