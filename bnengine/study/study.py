"""One study: a table, the analysis planned for it, and the runs so far. It alone changes them."""

from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from typing import Self

import pandas as pd

from bnengine.errors import InputError
from bnengine.graph.edits import edited
from bnengine.graph.network import Arc, Network
from bnengine.graph.rules import Change
from bnengine.inference.stability.support import ArcSupport, problem_of
from bnengine.scores.cache.score_cache import TIE
from bnengine.search.learn import assess, solve
from bnengine.search.result import Result
from bnengine.study import steps
from bnengine.study.analysis import Analysis, Effects, Question, Stability
from bnengine.study.history import Edit
from bnengine.study.pinning import pinned
from bnengine.study.questioning.stages import Questioning
from bnengine.study.record import MOST_RUNS, Record
from bnengine.study.run import Adoption, Run
from bnengine.work import Progress, part, silent


class Study(Questioning):
    """The stages of an analysis, for the app, the command and `save` alike.

    Long methods use the settings that stood when they began, and store nothing if `progress`
    raises. A refusal is an InputError.
    """

    @classmethod
    def of(cls, table: pd.DataFrame, source: str, analysis: Analysis | None = None) -> Self:
        study = cls(Record(analysis=analysis or Analysis()))
        study.load(table, source)
        return study

    def learn(self, progress: Progress = silent) -> Run:
        """Search with the settings as they stand, and show the result."""
        with self._lock:
            table, source, analysis = self._table(), self.source, self.analysis
            self._require_room()
        problem = analysis.problem(table.dataset(analysis.variables))
        run = steps.new_run(solve(problem, analysis.search, progress), analysis, table, source)
        run = steps.with_complete_rows(run, part(progress, 1, 1))
        progress(1, "Done")  # The last chance to cancel.
        return self._keep(run)

    def prove(self, run: Run, progress: Progress = silent) -> None:
        """Go on with the proof that a run's search left. Its network never changes.

        A better one, should the proof find it, is kept as another run and is not shown.
        """
        later = steps.proved_later(run, progress)
        with self._lock:
            now = self.numbered(run.number)
            if later is None or now is None or now.result is not run.result:
                return
            if later.result.network == run.result.network:
                self._put(replace(now, result=later.result))
            elif len(self.runs) < MOST_RUNS:
                number = self.last_number + 1
                self._put(replace(later, number=number, label=f"Run {number}"), last_number=number)

    def better_than(self, run: Run) -> Run | None:
        """The best of the runs that differ from it only in their search, if that scores higher."""
        rivals = (
            other
            for other in self.runs
            if other.origin == "learned"
            and other.fingerprint == run.fingerprint
            and other.analysis.differences(run.analysis) == ["search"]
            and other.result.score > run.result.score + TIE
        )
        return max(rivals, key=lambda other: other.result.score, default=None)

    def add(self, given: Network | Result, label: str = "") -> Run:
        """Keep a network, scored with the settings as they stand, or a result made with them."""
        with self._lock:
            table, source, analysis = self._table(), self.source, self.analysis
        if isinstance(given, Network):
            problem = analysis.problem(table.dataset(analysis.variables))
            given = assess(problem, given, analysis.search)
        return self._keep(steps.new_run(given, analysis, table, source), label=label)

    def relearn(
        self,
        run: Run,
        change: Change,
        title: str,
        progress: Progress = silent,
    ) -> Run:
        """Search as this run did, but for a `change` that is made to the study's rules too."""
        before = self.attach(self.meant(run))
        data = problem_of(before.result).data
        analysis = before.analysis.with_rule(data, change)
        planned = self.analysis.with_rule(data, change)  # A contradiction is heard at once.
        nothing_new = analysis == before.analysis and planned == self.analysis
        if nothing_new and before.origin == "learned":
            return before
        self._require_room()
        result = solve(analysis.problem(data), analysis.search, progress)
        fresh = replace(before, analysis=analysis, adoption=None, support=None)
        fresh = steps.with_result(fresh, result, "learned")
        fresh = steps.with_complete_rows(fresh, part(progress, 1, 1))
        progress(1, "Done")
        with self._lock:
            rules = self.analysis, self.analysis.with_rule(data, change)
            after = self._keep(fresh)
            self.edit(**_rules_of(rules[1]))
            if self.numbered(before.number):  # Unless it was deleted meanwhile.
                self._history.add(Edit(title, before, after.number, rules))
            return after

    def edit_network(self, run: Run, move: str, arc: Arc, progress: Progress = silent) -> Run:
        """`move` is "add", "remove" or "reverse". A series of edits makes one new run."""
        before = self.attach(self.meant(run))
        after = steps.rescored(before, edited(before.result.network, move, arc), "edited")
        progress(1, "Done")
        with self._lock:
            before = self._find(before)  # Stability may have been measured meanwhile.
            after = replace(after, label=before.label)
            after = after.with_support(before.support, before.analysis.stability)
            past = self.edits(before)
            if past and past[-1].settings is None:
                self._put(after, on_show=after.number)
            else:
                after = self._keep(after, ", edited")
            self._history.add(Edit(f"{move} {' → '.join(arc)}", before, after.number))
            return after

    def meant(self, run: Run) -> Run:
        """The run that a click on this one means, since an earlier click may have changed it."""
        with self._lock:
            return self.numbered(self._history.successor(run, self.on_show)) or run

    def edits(self, run: Run) -> list[Edit]:
        """The changes that led to a run and can be undone, the latest last."""
        return self._history.leading_to(run)

    def undo(self) -> None:
        """Take back the last change to the network on show, if there is one.

        An edited run goes, unless it has a support of its own; a learned one stays among the
        runs. Constraints that the user has changed since are left alone.
        """
        with self._lock:
            if (run := self.run) is None or not self.edits(run):
                return
            _, before, _, rules = self._history.edits.pop()
            if before.number == run.number and not rules:
                before = before.with_support(run.support, run.analysis.stability)
                self._put(replace(before, label=run.label))
                return
            if rules and _rules_of(self.analysis) == _rules_of(rules[1]):
                self.edit(**_rules_of(rules[0]))
            goes = not rules and run.support in (None, self._find(before).support)
            runs = tuple(other for other in self.runs if not (goes and other is run))
            self._set(runs=runs, on_show=before.number)

    def measure_stability(
        self, run: Run, executor: Executor | None = None, progress: Progress = silent
    ) -> ArcSupport:
        """Measure the support of each arc, with the stability settings as they stand."""
        run, settings = self.attach(run), self.analysis.stability
        support = steps.support(run.result, settings, executor, progress)
        progress(1, "Done")
        self.set_support(run, support, settings)
        return support

    def set_support(self, run: Run, support: ArcSupport, settings: Stability) -> None:
        """Support belongs to a search, so the other runs of it that have none get it too."""

        def gets_it(other: Run) -> bool:
            return other.number == run.number or (not other.support and other.asks_the_same(run))

        with self._lock:
            runs = (r.with_support(support, settings) if gets_it(r) else r for r in self.runs)
            self._set(runs=tuple(runs))

    def adopt_consensus(self, run: Run) -> Run:
        """Keep and show the network of the arcs whose support reaches the study's threshold."""
        from bnengine.inference.consensus import consensus

        run, threshold = self.attach(run), self.analysis.threshold
        if run.support is None:
            raise InputError("Stability has not been measured. Run a bootstrap first.")
        network = consensus(run.support, threshold.share, threshold.by_direction).network
        adopted = replace(
            steps.rescored(run, network, "consensus"), adoption=Adoption(threshold, run.support)
        )
        return self._keep(adopted, f" (consensus at {threshold.share:.0%})")

    def estimate_effects(self, run: Run, progress: Progress = silent) -> Run:
        """Give a run its direct effects, under the estimator and the units as they stand."""
        run, settings = self.attach(run), self.analysis.effects
        rowless = run.effects is not None and run.result.problem is None
        if (rowless or run.diagnostics is not None) and run.analysis.effects == settings:
            return run
        return self._store_effects(steps.with_effects(run, settings, progress), progress)

    def set_effects(self, run: Run, table: pd.DataFrame) -> None:
        """Give a run a table from `effects_table`, and the study the settings behind it."""
        from bnengine.study.project.schema import EffectsTable

        table = table.filter(EffectsTable.__struct_fields__)  # Nothing else travels with it.
        self.edit(effects=(settings := Effects.of(table)))
        run = self._find(run).without_effects()
        analysis = replace(run.analysis, effects=settings)
        self._store_effects(replace(run, analysis=analysis, effects=table), silent)

    def ask(self, run: Run, question: Question, progress: Progress = silent) -> Run:
        """Estimate a total effect, and keep the question in place of the same without `by`."""
        run = steps.with_answer(self.estimate_effects(run, progress), question, progress)
        with self._lock:
            run, asked = self._store_effects(run, progress), self.analysis.questions
            self.edit(questions=tuple(dict.fromkeys([*asked, question])))
            if question.by:
                self.forget(replace(question, by=None))
            return self.numbered(run.number) or run

    def forget(self, question: Question) -> None:
        """Take a question out of the study, with its answer in every run."""
        with self._lock:
            self.edit(questions=tuple(one for one in self.analysis.questions if one != question))
            self._set(runs=tuple(run.without_answers([question]) for run in self.runs))

    def complete(self, progress: Progress = silent, run: Run | None = None) -> None:
        """Work out what a report has and a run lacks, as far as that can be done.

        The run is the one on show, unless given.
        """
        if (run := run or self.run) is None:
            return
        waiting = self.unanswered(run)
        shares = len(waiting) + 1
        with suppress(InputError):
            self.estimate_effects(run, part(progress, 0, 1 / shares))
        for done, question in enumerate(waiting, 1):
            own = part(progress, done / shares, (done + 1) / shares)
            with suppress(InputError):
                answered = steps.with_answer(self.attach(run), question, own)
                with self._lock:  # Unless it was taken out meanwhile.
                    gone = set(answered.analysis.questions) - set(self.analysis.questions)
                    self._store_effects(answered.without_answers(gone), own)

    def as_for(self, run: Run) -> Self:
        """A copy with this run alone, and with the settings and the data that it had."""
        own = run.fingerprint == self.fingerprint
        record = replace(
            self.record(),
            fingerprint=run.fingerprint,
            analysis=run.analysis,
            private=run.private,
            runs=(run,),
            on_show=run.number,
        )
        twin = type(self)(record)
        twin._loaded = self._loaded if own else None
        return twin

    def repeat(self, run: Run, executor: Executor | None, progress: Progress = silent) -> Run:
        """Put in a run's place one that is worked out afresh, stage by stage, from the table."""
        run, table = self._find(run), self._table()
        if run.fingerprint == table.fingerprint:
            self.edit(variables=pinned(run, table).variables)
        analysis = self.analysis
        fresh = steps.repeated(run, analysis, table, self.source, executor, progress)
        self._put(fresh := replace(fresh, number=run.number, label=run.label))
        fresh = self.check_again(fresh, run.checks, progress)
        for question in analysis.questions:
            fresh = self.ask(fresh, question, progress)
        return fresh

    def _store_effects(self, run: Run, progress: Progress) -> Run:
        """Only the effects are taken from `run`, and only if its network is still the same."""
        progress(1, "Done")
        with self._lock:
            now = self.numbered(run.number)
            if now is not None and now.result.network == run.result.network:
                parts = "analysis", "support", "effects", "curves", "diagnostics", "totals"
                estimated = replace(now, **{name: vars(run)[name] for name in parts})
                self._put(run := estimated.with_support(now.support, now.analysis.stability))
            return run


def _rules_of(analysis: Analysis) -> dict[str, object]:
    return {"constraints": analysis.constraints, "suggest_tiers": analysis.suggest_tiers}
